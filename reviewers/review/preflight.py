"""Measuring the work, pricing it and fixing its ceiling, before any of it is done."""

import math
from dataclasses import asdict, dataclass
from typing import NamedTuple

from reviewers.base.config import Config, Size
from reviewers.base.digest import digest
from reviewers.change.change import Change
from reviewers.llm.model import Models
from reviewers.review.deep import LENSES
from reviewers.review.report import Estimate, History
from reviewers.review.units import FIXED_PROMPT_TOKENS, Unit, WorkPlan, setup_digest

_OUTPUT_TOKENS = 500  # what a reviewer typically writes for a unit
# The typical cost of a unit, in first requests: later rounds resend it, and the verifier rereads parts.
_TYPICAL_REQUESTS = {"quick": 1.0, "standard": 1.5, "deep": 7.0}
_SHARE_FACTORS = {"quick": 1, "standard": 1, "deep": 6}
_LIMIT_NAMES = {"files": "files", "lines": "changed lines", "bytes": "bytes", "commits": "commits"}


@dataclass(frozen=True)
class Shares:
    """The token ceiling, divided so that no unit can spend another's tokens."""

    units: dict[str, int]  # by the unit's name
    verifier: int

    @property
    def ceiling(self) -> int:
        return sum(self.units.values()) + self.verifier


class _TypicalSpend(NamedTuple):
    tokens: int
    cost: float | None  # None where a model's price is unknown


def divide_ceiling(work: WorkPlan, config: Config, history: History) -> Shares:
    """Give each unit and the verifier what it may need, scaled down to fit the limit for a review."""
    unverified = sum(len(result.candidates) for result in work.reused.values())
    unverified += sum(finding.awaits_verifier for finding in history.findings)
    if config.depth == "quick":
        unverified = 0
    if not work.units and not unverified:
        return Shares({}, 0)

    factor = _SHARE_FACTORS[config.depth]
    wanted = {unit.name: factor * (30_000 + 4 * (unit.tokens + unit.evidence_tokens)) for unit in work.units}
    verifier_wanted = factor * (16_000 + sum(3000 + unit.tokens for unit in work.units) + 1000 * unverified)
    scale = min(1, config.limits.review_tokens / (sum(wanted.values()) + verifier_wanted))

    verifier = int(verifier_wanted * scale)
    left = config.limits.review_tokens - verifier
    shares = {}
    for unit in work.units:
        # Under a tight ceiling, some units reviewed is better than all of them starved.
        least_useful = factor * (_first_request_tokens(unit) + 3000)
        share = max(int(wanted[unit.name] * scale), least_useful)
        shares[unit.name] = min(left, share)
        left -= shares[unit.name]
    return Shares(shares, verifier)


def estimate_work(work: WorkPlan, config: Config, models: Models | None, history: History) -> Estimate:
    """Measure and price the remaining work, and hold its size against the gate."""
    size = _remaining_size(work, history)
    ceiling = 0
    spend = _TypicalSpend(tokens=0, cost=0.0)
    if models:
        ceiling = divide_ceiling(work, config, history).ceiling
        spend = _typical_spend(work, config, models, ceiling)
    return Estimate(
        size=size,
        exceeded=_exceeded_limits(size, _gate_at_depth(config)),
        estimated_tokens=spend.tokens,
        estimated_cost=spend.cost,
        ceiling=ceiling,
        token=_confirmation_token(work.change, config, models),
    )


def _remaining_size(work: WorkPlan, history: History) -> Size:
    chunks = work.remaining
    rows = [row for chunk in chunks for row in chunk.rows("+-")]
    new_commits = max(0, work.change.commits - history.commits)
    return Size(
        files=len({chunk.path for chunk in chunks}),
        lines=len(rows),
        bytes=sum(len(row.text.encode()) + 1 for row in rows),
        commits=new_commits if chunks and not work.reused else 0,
    )


def _gate_at_depth(config: Config) -> Size:
    """The gate's limits, divided among the lenses of a deep review, each of which reads the whole change."""
    readers = len(LENSES) if config.depth == "deep" else 1
    return Size(
        files=math.ceil(config.gate.files / readers),
        lines=math.ceil(config.gate.lines / readers),
        bytes=math.ceil(config.gate.bytes / readers),
        commits=config.gate.commits,
    )


def _exceeded_limits(size: Size, gate: Size) -> tuple[str, ...]:
    limits = asdict(gate)
    return tuple(
        f"{value:,} {_LIMIT_NAMES[name]} (limit {limits[name]:,})"
        for name, value in asdict(size).items()
        if value > limits[name]
    )


def _confirmation_token(change: Change, config: Config, models: Models | None) -> str:
    """The token that confirms this change under these settings, and no other.

    It holds what the ceiling follows from, and not the ceiling itself: that falls as units finish,
    and a confirmed review must resume after a crash.
    """
    identity = (change.subject, change.base.revision, change.head.revision, sorted(change.paths))
    token = digest(identity, config.limits.review_tokens, config.instructions, setup_digest(config, models))
    return f"{token[:6]}-{token[6:12]}"


def _typical_spend(work: WorkPlan, config: Config, models: Models, ceiling: int) -> _TypicalSpend:
    """What units of these sizes usually take, up to the ceiling."""
    requests = _TYPICAL_REQUESTS[config.depth]
    tokens = 0
    prices = []
    for unit in work.units:
        model = models.capable if unit.tier.name == "hard" and config.depth != "quick" else models.fast
        sent = int(requests * (_first_request_tokens(unit) - unit.evidence_tokens // 3))
        written = int(requests * _OUTPUT_TOKENS)
        tokens += sent + written
        prices.append(model.price(sent, written))

    cost = None if None in prices else sum(price for price in prices if price)
    if cost and tokens > ceiling:
        cost = cost * ceiling / tokens
    return _TypicalSpend(min(tokens, ceiling), cost)


def _first_request_tokens(unit: Unit) -> int:
    return FIXED_PROMPT_TOKENS + unit.tokens + unit.evidence_tokens
