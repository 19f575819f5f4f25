"""Verifying all the candidates of a change in one pass: rating them, and dropping noise and duplicates."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import PhaseStarted
from reviewers.agent.loop import Agent, AgentStopped
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.base.text import estimate_tokens
from reviewers.findings import identity
from reviewers.findings.finding import SEVERITIES, Candidate, Dropped, RatedCandidate, Ruling
from reviewers.review.investigate import investigate
from reviewers.review.verdicts import CandidateVerdict, GiveVerdicts

VERIFIER: Role[AgentState, GiveVerdicts] = Role("verifier", tools=(), final_tools=(GiveVerdicts,))


async def verify(
    context: AgentContext, candidates: Iterable[Candidate], reported: Sequence[Candidate], share: int
) -> dict[Candidate, Ruling]:
    """Rule on every candidate. Twins share one ruling, and those that get no verdict stay unverified.

    A quick review asks no model; a deep one also investigates each defect.
    """
    twins = identity.group_twins(
        sorted(candidates, key=lambda candidate: (candidate.sort_key, candidate.title))
    )
    if not twins:
        return {}
    distinct = [reduce(identity.absorb, group) for group in twins.values()]

    depth = context.config.depth
    verifier_tokens = share // 3 if depth == "deep" else share
    verdicts: dict[int, CandidateVerdict] = {}
    if depth != "quick":
        context.emit(PhaseStarted("verify"))
        verdicts = await _ask_verifier(context, distinct, reported, verifier_tokens)

    rulings: dict[int, Ruling] = {}
    for number, candidate in enumerate(distinct, 1):
        verdict = verdicts.get(number)
        rulings[number] = verdict.apply_to(candidate) if verdict else candidate.rated(verified=False)
    merged, survivors = _merge_duplicates(rulings, verdicts)
    if depth == "deep":
        merged |= await _investigate_merged(context, merged, rulings, survivors, share - verifier_tokens)
    return {twin: merged[number] for number, group in enumerate(twins.values(), 1) for twin in group}


async def _ask_verifier(
    context: AgentContext, candidates: list[Candidate], reported: Sequence[Candidate], tokens: int
) -> dict[int, CandidateVerdict]:
    """The verdicts by candidate number; none if the verifier fails.

    If the candidates do not all fit, it sees the most severe, and the rest stay unverified.
    """
    model = context.models.capable
    brief_tokens = min(tokens, model.context_tokens) // 2
    shown = candidates
    while True:
        text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, shown, reported)
        if len(shown) == 1 or estimate_tokens(text) <= brief_tokens:
            break
        shown = shown[: len(shown) * 2 // 3]

    budget = Budget(tokens, rounds=0, seconds=context.config.limits.seconds)
    try:
        conclusion = await Agent("verifier", VERIFIER, model, AgentState(context, budget)).run(text)
    except AgentStopped as stop:
        context.verifier_failure = str(stop)
        return {}
    # To save output, it need not mention a remark that stays a remark.
    implied = {
        number: CandidateVerdict(id=number, verdict="low")
        for number, candidate in enumerate(shown, 1)
        if not candidate.is_defect
    }
    given = {verdict.id: verdict for verdict in conclusion.verdicts if 1 <= verdict.id <= len(shown)}
    return implied | given


def _merge_duplicates(
    unmerged: dict[int, Ruling], verdicts: dict[int, CandidateVerdict]
) -> tuple[dict[int, Ruling], dict[int, int]]:
    """Merge the candidates that the verifier called duplicates, each pair into its more severe member.

    Each was rated on its own, and keeps that rating. One that lies elsewhere stays, and names the other.
    Returns the new rulings, and for each duplicate the number of the candidate that now stands for it.
    """
    rulings = dict(unmerged)
    merged_into: dict[int, int] = {}

    def survivor(number: int) -> int:
        while number in merged_into:
            number = merged_into[number]
        return number

    for verdict in verdicts.values():
        if verdict.duplicate_of is None or verdict.duplicate_of not in verdicts:
            continue
        numbers = [survivor(verdict.duplicate_of), survivor(verdict.id)]
        members = {n: ruling for n in numbers if isinstance(ruling := rulings[n], RatedCandidate)}
        if len(members) < 2:
            continue
        kept, duplicate = sorted(members, key=lambda number: SEVERITIES.index(members[number].severity))
        if identity.may_absorb(members[kept], members[duplicate]):
            rulings[kept] = identity.absorb(members[kept], members[duplicate])
            rulings[duplicate] = Dropped(members[duplicate].as_candidate(), "a duplicate of another finding")
            merged_into[duplicate] = kept
        else:
            rulings[duplicate] = replace(members[duplicate], shares_cause_with=members[kept].title)
    return rulings, {duplicate: survivor(duplicate) for duplicate in merged_into}


async def _investigate_merged(
    context: AgentContext,
    merged: dict[int, Ruling],
    unmerged: dict[int, Ruling],
    survivors: dict[int, int],
    tokens: int,
) -> dict[int, Ruling]:
    """Investigate the defects. Where one is refuted or lowered, its duplicates get a hearing of their own."""
    spent_before = context.usage.tokens
    outcomes = await _investigate_defects(context, merged, tokens)
    tokens_left = tokens - (context.usage.tokens - spent_before)

    uncovered: dict[int, Ruling] = {}
    for number, survivor in survivors.items():
        duplicate = unmerged[number]
        outcome = outcomes.get(survivor, merged[survivor])
        assert isinstance(duplicate, RatedCandidate)
        if isinstance(outcome, Dropped) or duplicate.is_worse_than(outcome):
            uncovered[number] = duplicate
    return outcomes | uncovered | await _investigate_defects(context, uncovered, tokens_left)


async def _investigate_defects(
    context: AgentContext, rulings: dict[int, Ruling], tokens: int
) -> dict[int, Ruling]:
    """New rulings for the candidates that were kept as defects."""
    defects = {
        number: ruling
        for number, ruling in rulings.items()
        if isinstance(ruling, RatedCandidate) and ruling.is_defect
    }
    outcomes = await investigate(context, list(defects.values()), tokens)
    return {number: outcomes.get(defect, defect) for number, defect in defects.items()}
