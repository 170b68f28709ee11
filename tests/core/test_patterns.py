import re

import pytest

from memtend.core.patterns import lazy_pattern


def test_a_pattern_is_compiled_with_its_flags_at_its_first_use():
    assert lazy_pattern("a+", re.IGNORECASE).findall("aA b a") == ["aA", "a"]
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.match("")
