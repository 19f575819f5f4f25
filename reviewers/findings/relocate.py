"""Relocating findings together, so that those on copies of the same code stay apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reviewers.base.text import squeeze
from reviewers.change.change import Change
from reviewers.findings.anchor import Anchor, pin, relocate
from reviewers.findings.finding import Finding

_MAX_COPIES = 50
Spot = tuple[str, int]


def relocate_all(findings: Sequence[Finding], change: Change) -> list[Finding | None]:
    """Each finding where its code is now, or None if that is gone."""
    placed = {f: relocate(f, change) for f in findings}
    groups: dict[object, dict[Finding, Finding]] = defaultdict(dict)
    for finding, moved in placed.items():
        if moved:
            groups[moved.path, moved.side, squeeze(moved.code)][finding] = moved
    for group in groups.values():
        if len(set(map(_spot, group.values()))) < len(set(map(_spot, group))):
            copies = _share_out(group, _copies(group, change))
            for finding, moved in group.items():
                copy = copies.get(_spot(finding))
                placed[finding] = pin(moved, change, copy) if copy else None
    return [placed[finding] for finding in findings]


def _copies(group: dict[Finding, Finding], change: Change) -> list[Anchor]:
    """The places that fit one of these findings equally well."""
    first = next(iter(group.values()))
    opening = squeeze(first.code.partition("\n")[0])
    lines = [n for n, line in enumerate(change.lines(first.path, first.side), 1) if squeeze(line) == opening]
    unlike = {finding.above: finding for finding in group}.values()
    found = (relocate(replace(f, start_line=n), change) for f in unlike for n in lines[:_MAX_COPIES])
    places = (*group.values(), *(f for f in found if f and f.path == first.path))
    return sorted({Anchor(f.side, f.start_line, f.line, True) for f in places})


def _share_out(group: dict[Finding, Finding], copies: list[Anchor]) -> dict[Spot, Anchor]:
    spots = sorted(set(map(_spot, group)))
    if len(spots) == len(copies):
        return dict(zip(spots, copies, strict=True))
    # With too few copies left, a closed finding gives way: in doubt, a defect stays open.
    shared: dict[Spot, Anchor] = {}
    for finding in sorted(group, key=lambda f: (group[f].above != f.above, f.state != "open")):
        if copies and _spot(finding) not in shared:
            shared[_spot(finding)] = nearest = min(
                copies, key=lambda c: abs(c.start - group[finding].start_line)
            )
            copies.remove(nearest)
    return shared


def _spot(finding: Finding) -> Spot:
    return finding.path, finding.start_line
