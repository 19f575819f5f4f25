"""The text of a subagent's first request. What units share comes first, so providers cache it."""

import re
from collections.abc import Iterable, Sequence

from reviewers.base.config import Config, Instruction
from reviewers.base.text import numbered, printable, shorten
from reviewers.change.change import Change
from reviewers.findings.excerpts import cited_code
from reviewers.findings.finding import Finding
from reviewers.graph.evidence import Snippet
from reviewers.graph.impact import Impact

_RULES_CHARACTERS = 8000
_DESCRIPTION_CHARACTERS = 3000
_OTHER_FILES = 30
_RISKS = 8
_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(rules|question|task)\b)", re.IGNORECASE)


def section(tag: str, *parts: str) -> str:
    """Code decides what is a rule or a request: text inside a section cannot open one."""
    text = _OUR_TAGS.sub("<\N{ZERO WIDTH SPACE}", "\n".join(filter(None, parts)))
    return f"<{tag}>\n{text}\n</{tag}>" if text else ""


def join(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def rules(config: Config, instructions: Sequence[Instruction]) -> str:
    """Short rules stay whole; long ones share what is left of the budget."""
    left, texts = _RULES_CHARACTERS, {}
    for index, rule in enumerate(sorted(instructions, key=lambda rule: len(rule.text))):
        texts[rule] = shorten(rule.text, max(1, left // (len(instructions) - index)))
        left -= len(texts[rule])
    language = f"Write for people in {config.language}." if config.language else ""
    return section("rules", language, *(f"[source: {rule.source}]\n{texts[rule]}" for rule in instructions))


def diff_within(change: Change, characters: int) -> str:
    """As many whole files as fit, the rest by name."""
    shown, paths = [], []
    for file in change.reviewable:
        if len(text := file.render()) <= characters:
            shown.append(text)
            paths.append(file.path)
            characters -= len(text)
    return join(other_files(change, paths), section("diff", *shown))


def description(change: Change) -> str:
    return section("description", shorten(change.description, _DESCRIPTION_CHARACTERS))


def other_files(change: Change, own: Sequence[str]) -> str:
    others = [printable(file.path) for file in change.files if file.path not in own]
    more = f"and {len(others) - _OTHER_FILES} more" if len(others) > _OTHER_FILES else ""
    return section("also_changed", *others[:_OTHER_FILES], more)


def impact(risks: Sequence[Impact]) -> str:
    rows = [f"{risk.symbol} in {printable(risk.path)}: {', '.join(risk.why)}. {risk.check}" for risk in risks]
    return section(
        "impact", *(rows[:_RISKS] or ["No existing symbol changes its contract: keep to the hunks."])
    )


def evidence(change: Change, snippets: Iterable[Snippet]) -> str:
    parts, path = [], None
    for snippet in sorted(snippets, key=lambda snippet: (snippet.path, snippet.start)):
        heading = "" if snippet.path == path else f"### {printable(snippet.path)}\n"
        lines = change.lines(snippet.path)[snippet.start - 1 : snippet.end]
        parts.append(f"{heading}({snippet.why})\n{numbered(lines, snippet.start)}")
        path = snippet.path
    return section("evidence", *parts)


def place(finding: Finding) -> str:
    removed = " (removed code)" if finding.side == "LEFT" else ""
    return f"{printable(finding.path)}:{finding.start_line}{removed}"


def candidates(findings: Sequence[Finding]) -> str:
    rows = (
        f"[{number}] {place(f)} ({'remark' if f.is_remark else f.severity}) {f.title}: {f.body}".removesuffix(
            ": "
        )
        for number, f in enumerate(findings, 1)
    )
    return section("candidates", *rows)


def for_verifier(
    change: Change, config: Config, findings: Sequence[Finding], reported: Sequence[Finding] = ()
) -> str:
    cited_rules = {finding.rule for finding in findings}
    return join(
        description(change),
        rules(config, [rule for rule in config.instructions if rule.source in cited_rules]),
        section("code", *cited_code(change, findings)),
        section("already_reported", *(f"{place(f)} {f.title}" for f in reported[:40])),
        candidates(findings),
    )


def already_reported(findings: Sequence[Finding]) -> str:
    """Findings that people have seen or will see. Those that a reviewer may close carry their id."""
    closable = [finding for finding in findings if finding.from_model and finding.state == "open"]
    rows = [
        f"[{f.id}] {place(f)} {f.title}: {shorten(f.body, 240)}" if f in closable else f"{place(f)} {f.title}"
        for f in findings[:40]
    ]
    closing = " If the code now fixes one that has an [id], put the id in `fixed`." if closable else ""
    return section("already_reported", f"Do not repeat these.{closing}" if rows else "", *rows)
