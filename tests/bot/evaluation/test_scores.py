from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.evaluation.cases import Attempt, Case, Remark
from bot.evaluation.matching import near_pairs, one_to_one
from bot.evaluation.runner import CaseResult
from bot.evaluation.scores import overall, score


def remark(line, **more):
    return Remark(**{"path": "a.py", "from_line": line, "note": "x"} | more)


def scored(findings, right, labels, **spent):
    case = Case(id="x", repo="x", base="a", head="b", valid=[remark(1)] * labels)
    attempt = Attempt(findings=[remark(1)] * findings, **spent)
    return score(CaseResult(case, attempt, [(n, n) for n in range(right)]), defects_only=False)


def test_near_means_the_same_file_and_side_within_the_tolerance():
    findings = [*map(remark, (6, 7, 11, 15, 16)), remark(11, path="b.py"), remark(11, side="left")]
    assert near_pairs(findings, [remark(10, to_line=12)], 3) == [(1, 0), (2, 0), (3, 0)]


def test_a_name_is_the_same_however_its_accents_are_spelt():
    assert near_pairs([remark(1, path="caf\u00e9.py")], [remark(1, path="cafe\u0301.py")], 0) == [(0, 0)]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=9, unique=True))
def test_matching_uses_nothing_twice_and_cannot_be_bettered(pairs):
    def is_one_to_one(chosen):
        return len({f for f, _ in chosen}) == len({label for _, label in chosen}) == len(chosen)

    matched = one_to_one(pairs)
    assert set(matched) <= set(pairs) and is_one_to_one(matched)
    assert not any(map(is_one_to_one, combinations(pairs, len(matched) + 1)))


def test_the_interval_is_seeded_and_agrees_with_the_binomial():
    cases = [scored(1, n % 2, 1, seconds=n) for n in range(100)]
    figures = overall(cases, seed=0).figures

    assert figures["recall"].value == 0.5
    assert figures["recall"].interval == pytest.approx((0.40, 0.60), abs=0.015)
    assert figures == overall(cases, seed=0).figures != overall(cases, seed=1).figures


def test_what_is_undefined_or_unreported_is_not_a_number():
    silent = overall([scored(0, 0, 2, cost=1), scored(0, 0, 1)], seed=0).figures
    assert [silent[name].value for name in ("precision", "recall", "f1", "cost")] == [None, 0, 0, None]
    assert overall([scored(1, 1, 1)], seed=0).figures["f1"].interval is None
    assert overall([], seed=0).figures["f1"].value is None
