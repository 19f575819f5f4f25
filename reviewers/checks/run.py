import asyncio
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from reviewers.checks import bidi, conflicts, data, leaks, linters, references, signatures, syntax
from reviewers.checks.results import CheckResult, Hint, Unchecked
from reviewers.findings.anchor import Anchor, pin
from reviewers.findings.finding import Finding
from reviewers.graph.graph import Graph

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    findings: list[Finding]
    leads: list[Hint]
    failures: dict[str, str]  # by path


async def run_checks(graph: Graph) -> Checked:
    change = graph.change
    checks = {m.__name__: partial(m.check, change) for m in (linters, leaks, conflicts, bidi, data)}
    checks |= {m.__name__: partial(m.check, graph) for m in (references, signatures, syntax)}

    def run(module: str, check: Callable[[], Iterable[CheckResult]]) -> list[CheckResult]:
        try:
            return list(check())
        except Exception:  # the other checks and the reviewers still have their say
            log.exception("%s crashed", module)
            reason = f"the {module.rpartition('.')[2]} check crashed"
            return [Unchecked(file.path, reason) for file in change.reviewable]

    batches = await asyncio.gather(*(asyncio.to_thread(run, *item) for item in checks.items()))
    results = [result for batch in batches for result in batch]
    findings = [result for result in results if isinstance(result, Finding)]
    # A file with conflict markers fails every parser; the markers are the one cause.
    conflicted = {finding.path for finding in findings if finding.origin == "check:conflicts"}
    findings = [
        f for f in findings if f.path not in conflicted or f.origin in ("check:conflicts", "check:secrets")
    ]
    return Checked(
        [pin(f, change, Anchor(f.side, f.start_line, f.line, whole=True)) for f in findings],
        [result for result in results if isinstance(result, Hint)],
        {result.path: result.reason for result in results if isinstance(result, Unchecked)},
    )
