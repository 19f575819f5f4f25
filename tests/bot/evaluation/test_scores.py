"""Rates, means and their intervals."""

import pytest

from bot.evaluation.cases import Attempt, Case, Remark
from bot.evaluation.runner import CaseResult
from bot.evaluation.scores import score_case, score_overall

REMARK = Remark(path="a.py", from_line=1, note="x")


def scored(findings, right, labels, **spent):
    case = Case(id="x", repo="x", base="a", head="b", valid=[REMARK] * labels)
    attempt = Attempt(findings=[REMARK] * findings, **spent)
    pairs = [(index, index) for index in range(right)]
    return score_case(CaseResult(case, attempt, pairs), defects_only=False)


def test_the_interval_is_seeded_and_agrees_with_the_binomial():
    cases = [scored(1, n % 2, 1, seconds=n) for n in range(100)]
    figures = score_overall(cases, seed=0).figures

    assert figures["recall"].value == 0.5
    assert figures["recall"].interval == pytest.approx((0.40, 0.60), abs=0.015)
    assert figures == score_overall(cases, seed=0).figures != score_overall(cases, seed=1).figures


def test_what_is_undefined_or_unreported_is_not_a_number():
    silent = score_overall([scored(0, 0, 2, cost=1), scored(0, 0, 1)], seed=0).figures
    assert [silent[name].value for name in ("precision", "recall", "f1", "cost")] == [None, 0, 0, None]
    assert score_overall([scored(1, 1, 1)], seed=0).figures["f1"].interval is None
    assert score_overall([], seed=0).figures["f1"].value is None
