"""Compare two texts word by word, with no model."""

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.by_content import compare_content
from memtend.judge.verify.by_literals import compare_literals
from memtend.judge.verify.by_marks import compare_marks
from memtend.judge.verify.by_numbers import compare_numbers
from memtend.judge.verify.by_places import compare_places
from memtend.judge.verify.suspicion import Suspicion


def compare_words(both: Alignment) -> list[Suspicion]:
    """Every difference that may change the meaning, but for those that the author declared."""
    comparisons = (
        compare_literals,
        compare_numbers,
        compare_marks,
        compare_content,
        compare_places,
    )
    found = (suspicion for compare in comparisons for suspicion in compare(both))
    return [suspicion for suspicion in found if not both.declared.issuperset(suspicion.words)]
