"""An evaluation's outcome, for programs and for people."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.evaluation.cases import Remark
from bot.evaluation.runner import CaseResult
from bot.evaluation.scores import (
    RESAMPLES,
    SPENDING,
    Figure,
    Group,
    Scored,
    by_language,
    by_severity,
    overall,
    score,
)
from reviewers.base.text import count, priced, printable
from reviewers.llm.model import Usage

_RATES = {"precision": "precision %", "recall": "recall %", "f1": "F1"}
_SPENDING_FORMATS = dict(zip(SPENDING, (".1f", ",.0f", ",.0f", ".3f", ".1f"), strict=True))


@dataclass(frozen=True)
class Method:
    reviewer: dict[str, Any]
    judge: str | None
    tolerance: int
    score: str
    seed: int


class Scorecard:
    def __init__(self, method: Method, results: Sequence[CaseResult], judging: Usage) -> None:
        self.method, self.judging = method, judging
        self.unscored = [result for result in results if result.failure]
        self.scored = [score(r, defects_only=method.score == "defects") for r in results if not r.failure]
        self.overall = overall(self.scored, method.seed)
        self.languages = by_language(self.scored, method.seed)
        self.severities = by_severity(self.scored, method.seed)
        self.known_wrong = sum(case.known_wrong for case in self.scored)

    def as_json(self) -> str:
        card = {
            "status": "incomplete" if self.unscored else "complete",
            "method": vars(self.method) | {"resamples": RESAMPLES},
            "overall": _plain_group(self.overall) | {"known_wrong": self.known_wrong},
            "languages": {name: _plain_group(group) for name, group in self.languages.items()},
            "severities": {name: _plain_group(group) for name, group in self.severities.items()},
            "judging": vars(self.judging),
            "unscored": {result.case.id: result.failure for result in self.unscored},
            "cases": {case.case.id: _plain_case(case) for case in self.scored},
        }
        return json.dumps(card, indent=2)

    def as_text(self) -> str:
        groups = [("all", self.overall), *self.languages.items()]
        graded = [(f"severity {name}", group) for name, group in self.severities.items()]
        tables = [_rates_table([*groups, *graded]), _spending_table(groups)] if self.scored else []
        sections = [self._method(), *tables, self._conclusion()]
        return "\n\n".join("\n".join(map(printable, lines)) for lines in sections)

    def _method(self) -> Iterator[str]:
        method = self.method
        named = ("findings", "model", "depth", "rules")
        yield "Reviewer: " + ", ".join(f"{k} {v}" for k in named if (v := method.reviewer.get(k)))
        place = f"same file, within {count(method.tolerance, 'line')}"
        if method.judge:
            yield f"Matching: {place}, and the same problem according to {method.judge} (model-labelled)"
        else:
            yield f"Matching: location only ({place}). No judge read the findings, so this flatters them."
        yield f"Scoring: {'defects only' if method.score == 'defects' else 'defects and optional remarks'}"
        yield f"In brackets: 95% intervals from {RESAMPLES:,} resamples of the cases, seed {method.seed}"

    def _conclusion(self) -> Iterator[str]:
        if any(case.case.rejected for case in self.scored):
            yield f"Findings that repeat a rejected label: {self.known_wrong}"
        if self.judging.calls:
            spent = priced(self.judging.tokens, self.judging.cost)
            yield f"Judging, in this run: {count(self.judging.calls, 'call')}, {spent}"
        yield from (f"Not scored: {result.case.id}: {result.failure}" for result in self.unscored)
        share = f"{len(self.scored)} of {count(len(self.scored) + len(self.unscored), 'case')} scored"
        yield (
            f"Incomplete: {share}; the figures leave out the rest."
            if self.unscored
            else f"Complete: {share}."
        )


def _plain_group(group: Group) -> dict[str, Any]:
    figures = {name: vars(figure) for name, figure in group.figures.items()}
    return {"cases": group.cases, **group.tally._asdict(), **figures}


def _plain_case(case: Scored) -> dict[str, Any]:
    def plain(remark: Remark) -> Mapping[str, Any]:
        return remark.model_dump(exclude_none=True)

    return {
        "matched": [{"finding": plain(finding), "label": plain(label)} for finding, label in case.matched],
        "unmatched": [plain(finding) for finding in case.unmatched],
        "missed": [plain(label) for label in case.missed],
        **case.attempt.model_dump(include=set(SPENDING)),
    }


def _rates_table(groups: Sequence[tuple[str, Group]]) -> Iterator[str]:
    rows = [
        [
            name,
            str(group.cases),
            f"{group.tally.right}/{group.tally.findings}",
            f"{group.tally.found}/{group.tally.labels}",
            *(_shown(group.figures[rate], ".1f", scale=100) for rate in _RATES),
        ]
        for name, group in groups
    ]
    return _table([["", "cases", "findings right", "labels found", *_RATES.values()], *rows])


def _spending_table(groups: Sequence[tuple[str, Group]]) -> Iterator[str]:
    rows = [
        [name, *(_shown(group.figures[kind], form) for kind, form in _SPENDING_FORMATS.items())]
        for name, group in groups
    ]
    return _table([["mean a case", "calls", "input tokens", "output tokens", "US dollars", "seconds"], *rows])


def _shown(figure: Figure, form: str, scale: int = 1) -> str:
    if figure.value is None:
        return "-"
    ends = "-".join(format(end * scale, form) for end in figure.interval or ())
    return format(figure.value * scale, form) + (f" ({ends})" if ends else "")


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
