"""Pairing findings with labels."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from bot.evaluation.cases import Remark
from bot.evaluation.matching import near_pairs, one_to_one


def remark(line, path="a.py", **more):
    return Remark(path=path, from_line=line, note="x", **more)


def test_near_means_the_same_file_and_side_within_the_tolerance():
    findings = [*map(remark, (6, 7, 11, 15, 16)), remark(11, path="b.py"), remark(11, side="left")]
    assert near_pairs(findings, [remark(10, to_line=12)], 3) == [(1, 0), (2, 0), (3, 0)]


def test_a_name_is_the_same_however_its_accents_are_spelt():
    assert near_pairs([remark(1, path="caf\u00e9.py")], [remark(1, path="cafe\u0301.py")], 0) == [(0, 0)]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=9, unique=True))
def test_matching_uses_nothing_twice_and_cannot_be_bettered(pairs):
    def is_one_to_one(chosen):
        findings = {finding for finding, _ in chosen}
        labels = {label for _, label in chosen}
        return len(findings) == len(labels) == len(chosen)

    matched = one_to_one(pairs)
    assert set(matched) <= set(pairs)
    assert is_one_to_one(matched)
    assert not any(map(is_one_to_one, combinations(pairs, len(matched) + 1)))
