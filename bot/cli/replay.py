"""`linepin replay`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bot.cli import INCOMPLETE
from bot.cli.formats import as_json
from bot.cli.terminal import print_report
from bot.evaluation.replay import EstimateTotal, Replayed, Totals, replay
from bot.evaluation.trial import Trial
from bot.settings.engine import Settings, load
from bot.settings.models import bound_models
from reviewers.base.errors import InputError
from reviewers.base.secrets import mask
from reviewers.base.text import count, priced, printable, shorten
from reviewers.git.history import latest_changes
from reviewers.git.repository import Repository


async def run(arguments: Namespace) -> int:
    settings, done = load(Settings), []
    addresses = settings.model_specs(arguments.model)
    if arguments.estimate and not addresses:
        raise InputError("--estimate needs a model to price: give --model or set LINEPIN_MODEL")
    with Repository(Path.cwd()) as repository:
        changes = latest_changes(repository, arguments.last)
        if not changes:
            raise InputError("this branch has no commits yet")
        async with bound_models(addresses) as models:
            trial = Trial.of(arguments, settings.config, models)
            for change in changes:
                done.append(
                    await replay(
                        trial, repository, change, estimate=arguments.estimate, confirmed=arguments.large
                    )
                )
                if arguments.format == "text":
                    _print_change(done[-1])
    totals = Totals.of(done)
    if arguments.format == "json":
        print(
            json.dumps({"changes": [_plain(change) for change in done], "totals": asdict(totals)}, indent=2)
        )
    else:
        print(*_conclusion(totals, arguments, had_model=bool(addresses)), sep="\n")
    return INCOMPLETE if totals.incomplete else 0


def _title(replayed: Replayed) -> str:
    return shorten(mask(replayed.change.message).partition("\n")[0], 100)


def _plain(replayed: Replayed) -> dict[str, Any]:
    quote = replayed.quote
    return {
        "commit": replayed.change.scope.head,
        "title": _title(replayed),
        "error": replayed.error,
        "size": quote and asdict(quote.size),
        "gate": quote and quote.exceeded,
        "estimate": quote and asdict(EstimateTotal.of([replayed])),
        "seconds": replayed.seconds,
        "review": replayed.report and json.loads(as_json(replayed.report)),
    }


def _print_change(replayed: Replayed) -> None:
    print(printable(f"== {replayed.change.scope.head[:12]} {_title(replayed)}"))
    if quote := replayed.quote:
        size = f"{count(quote.size.files, 'file')}, {count(quote.size.lines, 'changed line')}"
        gate = f"would have asked: {', '.join(quote.exceeded)}" if quote.exceeded else "would not have asked"
        print(f"{size}. The gate {gate}.")
    if replayed.report:
        print_report(replayed.report)
    elif replayed.error:
        print(printable(f"Not reviewed: {replayed.error}"))
    else:
        print(f"Not reviewed. Estimate: {_estimated(EstimateTotal.of([replayed]))}.")
    print(flush=True)


def _conclusion(totals: Totals, arguments: Namespace, *, had_model: bool) -> Iterator[str]:
    yield f"{count(totals.changes, 'change')}; the gate would have asked about {totals.gate_asks}."
    if not arguments.estimate:
        found = f"{count(totals.defects, 'defect')}, {count(totals.optional_remarks, 'optional remark')}"
        verb = "reviewed" if had_model else "given the model-free checks only"
        yield f"{totals.reviewed} {verb} in {totals.seconds:.1f} s: {found}."
    if totals.usage.calls:
        yield f"Spent: {count(totals.usage.calls, 'call')}, {priced(totals.usage.tokens, totals.usage.cost)}."
    if had_model:
        yield f"Estimate within the gate: {_estimated(totals.estimate_within_gate)}."
    if had_model and totals.gate_asks:
        yield f"Estimate behind the gate: {_estimated(totals.estimate_behind_gate)}."
    if totals.gate_asks and not (arguments.large or arguments.estimate):
        yield "--large reviews the changes behind the gate too."
    if totals.incomplete:
        yield f"Incomplete: {count(totals.incomplete, 'change')} failed, as shown above."


def _estimated(estimate: EstimateTotal) -> str:
    return f"{priced(estimate.tokens, estimate.cost)}, ceiling {count(estimate.ceiling, 'token')}"
