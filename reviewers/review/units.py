"""Dividing a change into what is already reviewed and units of work, one for each subagent."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from reviewers.agent.roles import prompts_digest
from reviewers.base.config import Config, Depth
from reviewers.base.digest import digest
from reviewers.change.change import Change
from reviewers.git.diff import FileDiff
from reviewers.llm.model import Models
from reviewers.review.cache import ChunkResult, ReviewCache
from reviewers.review.chunks import split, weight
from reviewers.review.tiers import Tier, tier_of

DEPTHS: tuple[Depth, ...] = get_args(Depth)  # the shallowest first
FIXED_PROMPT_TOKENS = 1500
_PIECE_TOKENS = 12_000  # reviews get worse on more, long before contexts fill
_SHARED_UNIT_TOKENS = 6000
_FILES_IN_A_UNIT = 25


@dataclass(frozen=True)
class Unit:
    name: str
    pieces: dict[str, FileDiff]  # by the key that each one's result is remembered under
    tier: Tier

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece.path for piece in self.pieces.values()))

    @cached_property
    def tokens(self) -> int:
        return sum(map(weight, self.pieces.values()))

    @property
    def evidence_tokens(self) -> int:
        return min(1200 + self.tokens * 3 // 2, 4500)


@dataclass(frozen=True)
class WorkPlan:
    change: Change
    pieces: dict[str, FileDiff]
    reused: dict[str, ChunkResult]
    oversized: dict[str, ChunkResult]
    units: tuple[Unit, ...]

    @property
    def remaining(self) -> list[FileDiff]:
        return [piece for unit in self.units for piece in unit.pieces.values()]


def plan_work(
    change: Change, config: Config, models: Models | None, memory: ReviewCache, *, whole: bool
) -> WorkPlan:
    """With `whole`, files outside the scope count too if they need no work."""
    context = min(models.capable.context_tokens, models.fast.context_tokens) if models else 10**9
    room = context * 4 // 5 - FIXED_PROMPT_TOKENS
    limit = max(100, min(_PIECE_TOKENS, room // 2))
    files = [file for file in change.files if file.in_scope or whole]
    named = _by_content([piece for file in files for piece in split(file, limit)], config)
    setups = [
        setup_digest(replace(config, depth=depth), models) for depth in DEPTHS[DEPTHS.index(config.depth) :]
    ]
    pieces, reused = {f"{setups[0]}-{name}": piece for name, piece in named.items()}, dict[str, ChunkResult]()
    for setup in setups:  # a closer reading serves too
        keys = {f"{setup}-{name}": key for name, key in zip(named, pieces, strict=True)}
        for stored, result in memory.recall(list(keys)).items():
            if moved := result.moved_to(change):
                reused[keys[stored]] = moved

    unread = {piece.path for key, piece in pieces.items() if key not in reused}
    scope = {piece.path for piece in pieces.values() if piece.in_scope or piece.path not in unread}
    pieces = {key: piece for key, piece in pieces.items() if piece.path in scope}
    change = replace(
        change, files=tuple(replace(f, in_scope=f.in_scope or f.path in scope) for f in change.files)
    )

    too_long = ChunkResult(failure="it has a line too long for the model's context")
    oversized = {key: too_long for key, piece in pieces.items() if weight(piece) > room}
    todo = {key: piece for key, piece in pieces.items() if key not in reused and key not in oversized}
    total = sum(map(weight, todo.values()))
    # Larger changes get larger units, so that one wave of subagents covers them.
    capacity = min(limit, max(_SHARED_UNIT_TOKENS, total // (config.limits.subagents - 1 or 1)))
    units = _pack(todo, capacity, by_tier=bool(models and models.fast is not models.capable))
    return WorkPlan(change, pieces, {key: reused[key] for key in pieces if key in reused}, oversized, units)


def setup_digest(config: Config, models: Models | None) -> str:
    names = (models.capable.name, models.fast.name) if models else None
    return digest(names, config.depth, config.language, config.skills, prompts_digest())


def _by_content(pieces: list[FileDiff], config: Config) -> dict[str, FileDiff]:
    """A key holds a piece's content and its rules but no line number, so a rebase keeps it."""
    keyed, copies = {}, Counter[str]()
    for piece in pieces:
        rules = [rule.text for rule in config.instructions_for(piece.path)]
        key = digest(rules, piece.path, [row.kind + row.text for row in piece.rows()])
        copies[key] += 1
        keyed[f"{key}-{copies[key]}"] = piece
    return keyed


def _pack(pieces: dict[str, FileDiff], capacity: int, *, by_tier: bool) -> tuple[Unit, ...]:
    """Neighbours in the tree share a unit, so the fixed prompt is not paid for each small file."""
    tiers = {key: tier_of(piece) for key, piece in pieces.items()}
    groups: list[list[str]] = []
    used = 0
    for key in sorted(pieces, key=lambda key: (by_tier and tiers[key].name, pieces[key].path)):
        size = weight(pieces[key])
        full = not groups or used + size > capacity or len(groups[-1]) == _FILES_IN_A_UNIT
        if full or (by_tier and tiers[groups[-1][0]].name != tiers[key].name):
            groups.append([])
            used = 0
        groups[-1].append(key)
        used += size
    return tuple(
        Unit(f"unit {number}", {key: pieces[key] for key in keys}, min(tiers[key] for key in keys))
        for number, keys in enumerate(groups, 1)
    )
