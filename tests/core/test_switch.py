import pytest

from memtend.core.switch import read_switch


@pytest.mark.parametrize(
    ("values", "meaning"),
    [
        ([True, 1, "ON", " yes ", "Y", "enabled"], True),
        ([False, 0, "Off", "no\n", "n", "disabled"], False),
        (["maybe", "", 2, [], {"on": True}], None),
    ],
)
def test_a_switch_is_on_off_or_neither_whatever_its_default(values, meaning):
    assert {read_switch(v, unset=unset) for v in values for unset in (True, False)} == {meaning}


def test_a_switch_that_is_not_set_has_its_default():
    assert [read_switch(None, unset=unset) for unset in (True, False, None)] == [True, False, None]
