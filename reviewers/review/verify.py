"""One verifying pass over all the candidates of a change."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import PhaseStarted
from reviewers.agent.loop import Agent, AgentStopped
from reviewers.agent.roles import VERIFIER
from reviewers.agent.state import AgentState
from reviewers.base.text import tokens_in
from reviewers.findings.finding import Dropped, Finding
from reviewers.review.cache import ChunkResult
from reviewers.review.investigate import investigate
from reviewers.review.tools import CandidateVerdict, Rule

Fate = Finding | Dropped


async def verify(
    context: AgentContext, results: dict[str, ChunkResult], reported: Sequence[Finding], share: int
) -> dict[str, ChunkResult]:
    """The results that had candidates, with each candidate settled or dropped."""
    pending = {key: result for key, result in results.items() if result.candidates}
    candidates = sorted(
        {f for result in pending.values() for f in result.candidates}, key=lambda f: (f.rank, f.title)
    )
    fates = await _fates(context, candidates, reported, share) if candidates else {}
    return {
        key: replace(
            result,
            candidates=(),
            findings=(
                *result.findings,
                *(f for c in result.candidates if isinstance(f := fates[c], Finding)),
            ),
            dropped=tuple(fate for c in result.candidates if isinstance(fate := fates[c], Dropped)),
        )
        for key, result in pending.items()
    }


async def _fates(
    context: AgentContext, candidates: list[Finding], reported: Sequence[Finding], share: int
) -> dict[Finding, Fate]:
    depth, first = context.config.depth, dict[object, Finding]()
    # Lenses that say the same words about the same line need no model to merge them.
    originals = {
        f: twin
        for f in candidates
        if (twin := first.setdefault((f.path, f.side, f.line, f.title), f)) is not f
    }
    distinct, verdicts = list(first.values()), dict[int, CandidateVerdict]()
    triage_share = share // 3 if depth == "deep" else share
    if depth != "quick":
        context.emit(PhaseStarted("verify"))
        verdicts = await _ask_verifier(context, distinct, reported, triage_share)
    fates = {finding: _fate(finding, verdicts.get(number)) for number, finding in enumerate(distinct, 1)}
    for duplicate, original in (originals | _originals(distinct, verdicts)).items():
        lost, kept = fates.get(duplicate), fates[original]
        lenses = lost.lenses if isinstance(lost, Finding) else duplicate.lenses
        if isinstance(kept, Finding):
            fates[original] = replace(kept, lenses=tuple(sorted({*kept.lenses, *lenses})))
        fates[duplicate] = Dropped(duplicate, "a duplicate of another finding")
    if depth == "deep":
        survivors = [fate for fate in fates.values() if isinstance(fate, Finding) and fate.is_defect]
        tested = await investigate(context, survivors, share - triage_share)
        fates = {
            f: tested.get(fate, fate) if isinstance(fate, Finding) else fate for f, fate in fates.items()
        }
    return fates


async def _ask_verifier(
    context: AgentContext, candidates: list[Finding], reported: Sequence[Finding], share: int
) -> dict[int, CandidateVerdict]:
    model, shown = context.models.capable, candidates
    text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, shown, reported)
    # Past its budget it sees the gravest; the rest stay unverified.
    while len(shown) > 1 and tokens_in(text) > min(share, model.context_tokens) * 2 // 3:
        shown = shown[: len(shown) * 2 // 3]
        text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, shown, reported)
    budget, state = Budget(share, 2, context.config.limits.seconds), AgentState(context.change, context.graph)
    try:
        ruling = await Agent("verifier", VERIFIER, model, state, budget, context).run(text)
    except AgentStopped:
        return {}
    assert isinstance(ruling, Rule)
    # To save output, it need not mention a remark that stays a remark.
    silent = {
        n: CandidateVerdict(id=n, verdict="low") for n, finding in enumerate(shown, 1) if finding.is_remark
    }
    return silent | {verdict.id: verdict for verdict in ruling.verdicts if 1 <= verdict.id <= len(shown)}


def _originals(candidates: list[Finding], verdicts: dict[int, CandidateVerdict]) -> dict[Finding, Finding]:
    """Each duplicate's original. That must itself stay, or two could drop each other."""
    originals = {}
    for number, verdict in verdicts.items():
        original = verdicts.get(verdict.duplicate_of or 0)
        if original and original.id != number and original.duplicate_of in (None, 0, original.id):
            originals[candidates[number - 1]] = candidates[original.id - 1]
    return originals


def _fate(finding: Finding, verdict: CandidateVerdict | None) -> Fate:
    if not verdict:
        return replace(finding, verified=False)
    if verdict.verdict == "noise":
        return Dropped(finding, verdict.reason or "the verifier found it to be noise")
    return replace(finding, severity=verdict.verdict)
