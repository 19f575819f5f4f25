"""Verifying all the candidates of a change in one pass: rating them, and dropping noise and duplicates."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import PhaseStarted
from reviewers.agent.loop import Agent, AgentStopped
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.base.text import estimate_tokens
from reviewers.findings.finding import Dropped, Finding
from reviewers.review.cache import ChunkResult
from reviewers.review.investigate import investigate
from reviewers.review.verdicts import CandidateVerdict, GiveVerdicts

VERIFIER: Role[AgentState, GiveVerdicts] = Role("verifier", tools=(), final_tools=(GiveVerdicts,))
_VERIFIER_ROUNDS = 2  # the second only repairs a malformed answer

_Decisions = dict[Finding, Finding | Dropped]  # what became of each candidate


async def verify(
    context: AgentContext, results: dict[str, ChunkResult], reported: Sequence[Finding], share: int
) -> dict[str, ChunkResult]:
    """Return the results that had candidates, with each candidate made a finding or dropped."""
    pending = {key: result for key, result in results.items() if result.candidates}
    if not pending:
        return {}
    candidates = {candidate for result in pending.values() for candidate in result.candidates}
    most_severe_first = sorted(candidates, key=lambda candidate: (candidate.sort_key, candidate.title))
    decisions = await _decide(context, most_severe_first, reported, share)
    return {key: _apply_decisions(result, decisions) for key, result in pending.items()}


def _apply_decisions(result: ChunkResult, decisions: _Decisions) -> ChunkResult:
    decided = [decisions[candidate] for candidate in result.candidates]
    kept = tuple(decision for decision in decided if isinstance(decision, Finding))
    dropped = tuple(decision for decision in decided if isinstance(decision, Dropped))
    return replace(result, candidates=(), findings=result.findings + kept, dropped=dropped)


async def _decide(
    context: AgentContext, candidates: list[Finding], reported: Sequence[Finding], share: int
) -> _Decisions:
    """Decide on every candidate. A quick review asks no model; a deep one also investigates each defect."""
    depth = context.config.depth
    exact_duplicates = _exact_duplicates(candidates)
    distinct = [candidate for candidate in candidates if candidate not in exact_duplicates]

    verifier_tokens = share // 3 if depth == "deep" else share
    verdicts: dict[int, CandidateVerdict] = {}
    if depth != "quick":
        context.emit(PhaseStarted("verify"))
        verdicts = await _ask_verifier(context, distinct, reported, verifier_tokens)
    decisions = {
        candidate: _apply_verdict(candidate, verdicts.get(number))
        for number, candidate in enumerate(distinct, 1)
    }
    duplicates = exact_duplicates | _duplicates_named_in(verdicts, distinct)
    for duplicate, original in duplicates.items():
        _merge(decisions, duplicate, into=original)

    if depth == "deep":
        decisions |= await _investigate_defects(context, decisions, share - verifier_tokens)
    return decisions


async def _ask_verifier(
    context: AgentContext, candidates: list[Finding], reported: Sequence[Finding], tokens: int
) -> dict[int, CandidateVerdict]:
    """The verdicts by candidate number; none if the verifier fails.

    If the candidates do not all fit, it sees the most severe, and the rest stay unverified.
    """
    model = context.models.capable
    brief_tokens = min(tokens, model.context_tokens) * 2 // 3
    shown = candidates
    while True:
        text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, shown, reported)
        if len(shown) == 1 or estimate_tokens(text) <= brief_tokens:
            break
        shown = shown[: len(shown) * 2 // 3]

    budget = Budget(tokens, _VERIFIER_ROUNDS, context.config.limits.seconds)
    try:
        conclusion = await Agent("verifier", VERIFIER, model, AgentState(context, budget)).run(text)
    except AgentStopped:
        return {}
    # To save output, it need not mention a remark that stays a remark.
    implied = {
        number: CandidateVerdict(id=number, verdict="low")
        for number, candidate in enumerate(shown, 1)
        if candidate.is_remark
    }
    given = {verdict.id: verdict for verdict in conclusion.verdicts if 1 <= verdict.id <= len(shown)}
    return implied | given


def _apply_verdict(candidate: Finding, verdict: CandidateVerdict | None) -> Finding | Dropped:
    if not verdict:
        return replace(candidate, verified=False)
    if verdict.verdict == "noise":
        return Dropped(candidate, verdict.reason or "the verifier found it to be noise")
    return replace(candidate, severity=verdict.verdict)


def _exact_duplicates(candidates: list[Finding]) -> dict[Finding, Finding]:
    """Map each candidate that repeats an earlier one's line and title to that one. This needs no model."""
    originals: dict[tuple[str, str, int, str], Finding] = {}
    duplicates = {}
    for candidate in candidates:
        key = (candidate.path, candidate.side, candidate.line, candidate.title)
        if key in originals:
            duplicates[candidate] = originals[key]
        else:
            originals[key] = candidate
    return duplicates


def _duplicates_named_in(
    verdicts: dict[int, CandidateVerdict], candidates: list[Finding]
) -> dict[Finding, Finding]:
    """Map each candidate that the verifier called a duplicate to its original.

    An original must not itself be a duplicate, or two candidates could drop each other.
    """
    duplicates = {}
    for number, verdict in verdicts.items():
        original = verdicts.get(verdict.duplicate_of or 0)
        if original and original.id != number and original.duplicate_of in (None, 0, original.id):
            duplicates[candidates[number - 1]] = candidates[original.id - 1]
    return duplicates


def _merge(decisions: _Decisions, duplicate: Finding, *, into: Finding) -> None:
    """Drop a duplicate, and credit its original to the lenses that found either."""
    merged_so_far = decisions.get(duplicate)  # it may have absorbed duplicates of its own
    lenses = merged_so_far.lenses if isinstance(merged_so_far, Finding) else duplicate.lenses
    original = decisions[into]
    if isinstance(original, Finding):
        decisions[into] = replace(original, lenses=tuple(sorted({*original.lenses, *lenses})))
    decisions[duplicate] = Dropped(duplicate, "a duplicate of another finding")


async def _investigate_defects(context: AgentContext, decisions: _Decisions, tokens: int) -> _Decisions:
    """New decisions for the candidates that were kept as defects."""
    defects = {
        candidate: decision
        for candidate, decision in decisions.items()
        if isinstance(decision, Finding) and decision.is_defect
    }
    outcomes = await investigate(context, list(defects.values()), tokens)
    return {candidate: outcomes.get(defect, defect) for candidate, defect in defects.items()}
