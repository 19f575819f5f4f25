"""Measuring the work, pricing it and fixing its ceiling, before any of it is done."""

import math
from dataclasses import asdict, dataclass

from reviewers.base.config import Config, Size
from reviewers.base.digest import digest
from reviewers.llm.model import Models
from reviewers.review.deep import LENSES
from reviewers.review.report import Estimate, History
from reviewers.review.units import FIXED_PROMPT_TOKENS, Unit, WorkPlan, setup_digest

_OUTPUT_TOKENS = 500  # what a reviewer typically writes for a unit
# The typical cost of a unit, in first requests: later rounds resend it, and the verifier rereads parts.
_TYPICAL_REQUESTS = {"quick": 1.0, "standard": 1.5, "deep": 7.0}
_SHARES = {"quick": 1, "standard": 1, "deep": 6}
_LIMIT_NAMES = {"files": "files", "lines": "changed lines", "bytes": "bytes", "commits": "commits"}


@dataclass(frozen=True)
class Shares:
    """The ceiling, divided so that no unit can spend another's tokens."""

    units: dict[str, int]
    verifier: int

    @property
    def ceiling(self) -> int:
        return sum(self.units.values()) + self.verifier


def share_out(work: WorkPlan, config: Config) -> Shares:
    factor = _SHARES[config.depth]
    wanted = {unit.name: factor * (30_000 + 4 * (unit.tokens + unit.evidence_tokens)) for unit in work.units}
    unverified = sum(len(result.candidates) for result in work.reused.values())
    verifier = factor * (16_000 + sum(3000 + unit.tokens for unit in work.units) + 1000 * unverified)
    if not wanted and not unverified:
        return Shares({}, 0)
    scale = min(1, config.limits.review_tokens / (sum(wanted.values()) + verifier))
    verifier = int(verifier * scale)
    left, shares = config.limits.review_tokens - verifier, {}
    for unit in work.units:
        # Under a tight ceiling, some units reviewed is better than all of them starved.
        shares[unit.name] = min(
            left, max(int(wanted[unit.name] * scale), factor * (_first_request(unit) + 3000))
        )
        left -= shares[unit.name]
    return Shares(shares, verifier)


def estimate_for(work: WorkPlan, config: Config, models: Models | None, history: History) -> Estimate:
    change, remaining = work.change, work.remaining
    rows = [row for piece in remaining for row in piece.rows("+-")]
    size = Size(
        files=len({piece.path for piece in remaining}),
        lines=len(rows),
        bytes=sum(len(row.text.encode()) + 1 for row in rows),
        commits=max(0, change.commits - history.commits) if remaining and not work.reused else 0,
    )
    gate = _gate_at_depth(config)
    exceeded = tuple(
        f"{value:,} {_LIMIT_NAMES[name]} (limit {limit:,})"
        for name, value in asdict(size).items()
        if value > (limit := getattr(gate, name))
    )
    ceiling = share_out(work, config).ceiling if models else 0
    tokens, cost = _estimate(work, config, models) if models else (0, 0.0)
    if tokens > ceiling:
        tokens, cost = ceiling, cost and cost * ceiling / tokens
    # The ceiling follows from these. Its present value would not do: it falls as units finish,
    # and a confirmed review must resume after a crash.
    bound = (change.subject, change.base.revision, change.head.revision, sorted(change.paths))
    token = digest(bound, config.limits.review_tokens, config.instructions, setup_digest(config, models))
    return Estimate(size, exceeded, tokens, cost, ceiling, f"{token[:6]}-{token[6:12]}")


def _gate_at_depth(config: Config) -> Size:
    """Each lens of a deep review reads the whole change, so it asks that much sooner."""
    gate, readers = config.gate, len(LENSES) if config.depth == "deep" else 1
    files, lines, size = (math.ceil(limit / readers) for limit in (gate.files, gate.lines, gate.bytes))
    return Size(files, lines, size, gate.commits)


def _first_request(unit: Unit) -> int:
    return FIXED_PROMPT_TOKENS + unit.tokens + unit.evidence_tokens


def _estimate(work: WorkPlan, config: Config, models: Models) -> tuple[int, float | None]:
    requests, tokens, prices = _TYPICAL_REQUESTS[config.depth], 0, []
    for unit in work.units:
        model = models.capable if unit.tier.name == "hard" and config.depth != "quick" else models.fast
        sent = int(requests * (_first_request(unit) - unit.evidence_tokens // 3))
        written = int(requests * _OUTPUT_TOKENS)
        tokens += sent + written
        prices.append(model.price(sent, written))
    return tokens, None if None in prices else sum(filter(None, prices))
