"""`linepin eval`."""

import sys
from argparse import Namespace
from asyncio import Semaphore, gather, to_thread
from contextlib import AsyncExitStack

from bot.cli import INCOMPLETE
from bot.evaluation.cases import Attempt, Case, load_attempts, load_cases
from bot.evaluation.clones import LocalChange, locate
from bot.evaluation.folder import open_folder
from bot.evaluation.judge import Judge
from bot.evaluation.runner import CaseResult, Runner
from bot.evaluation.scorecard import Method, Scorecard
from bot.evaluation.trial import Trial
from bot.settings.engine import Settings, load
from bot.settings.models import bound_models
from reviewers.agent.events import Event, Spent
from reviewers.base.errors import InputError
from reviewers.base.text import count, printable
from reviewers.llm.endpoint import ModelSpec
from reviewers.llm.model import Usage

Addresses = tuple[ModelSpec, ModelSpec] | None


async def run(arguments: Namespace) -> int:
    settings, cases = load(Settings), load_cases(arguments.cases)
    given = _given_findings(arguments, cases)
    reviewing, judging = _addresses(arguments, settings)
    located = await to_thread(_locate, arguments, cases) if judging or not given else {}
    events: list[Event] = []
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(open_folder(arguments.out))
        models, judges = [await stack.enter_async_context(bound_models(a)) for a in (reviewing, judging)]
        source = given or Trial.of(arguments, settings.config, models)
        if isinstance(source, Trial):
            folder.resume(source.settings)
        judge = Judge(judges.capable, settings.config, events.append) if judges else None
        results = await _run_all(
            Runner(source, judge, arguments.tolerance, folder, located), cases, arguments.jobs
        )

    reviewer = source.settings if isinstance(source, Trial) else {"findings": str(arguments.findings)}
    judged_by = judge.model.name if judge else None
    method = Method(reviewer, judged_by, arguments.tolerance, arguments.score, arguments.seed)
    card = Scorecard(method, results, sum((e.usage for e in events if isinstance(e, Spent)), Usage()))
    print(card.as_json() if arguments.format == "json" else card.as_text())
    return INCOMPLETE if card.unscored else 0


async def _run_all(runner: Runner, cases: list[Case], jobs: int) -> list[CaseResult]:
    slots = Semaphore(jobs)

    async def run_one(number: int, case: Case) -> CaseResult:
        async with slots:
            result = await runner.run(case)
        outcome = result.failure or count(len(result.attempt.findings), "finding")
        print(printable(f"[{number}/{len(cases)}] {case.id}: {outcome}"), file=sys.stderr)
        return result

    return await gather(*(run_one(number, case) for number, case in enumerate(cases, 1)))


def _given_findings(arguments: Namespace, cases: list[Case]) -> dict[str, Attempt] | None:
    if not arguments.findings:
        return None
    if arguments.model or arguments.depth or arguments.rules:
        raise InputError("--findings runs no review, so it takes no --model, --depth or --rules")
    attempts = load_attempts(arguments.findings)
    if not any(case.id in attempts for case in cases):
        raise InputError(f"{arguments.findings} has none of the cases' ids, such as {cases[0].id!r}")
    return attempts


def _locate(arguments: Namespace, cases: list[Case]) -> dict[str, LocalChange]:
    if not arguments.repos:
        raise InputError("--repos must name the folder of clones; reviewers and the judge read the code")
    return locate(cases, arguments.repos)


def _addresses(arguments: Namespace, settings: Settings) -> tuple[Addresses, Addresses]:
    """The reviewer's and the judge's."""
    if not (arguments.findings or arguments.model or settings.model):
        raise InputError("give --model or set LINEPIN_MODEL; `none` measures the model-free checks alone")
    if not arguments.judge:  # an empty override would mean the reviewer's own model
        raise InputError("--judge is empty; expected `none`, or provider:name")
    reviewing = None if arguments.findings else settings.model_specs(arguments.model)
    try:
        judging = settings.model_specs(arguments.judge)
    except InputError as error:
        raise InputError(str(error).replace("--model", "--judge", 1)) from error
    # Each lookup alone gives the URL and the key to one provider, but two can choose differently.
    key = settings.model_key.get_secret_value() if settings.model_key else None
    in_use = (*(reviewing or ()), *(judging or ()))
    if len({address.provider for address in in_use if address.url or (key and address.key == key)}) > 1:
        raise InputError(
            "LINEPIN_MODEL_URL and LINEPIN_MODEL_KEY would go to two providers; "
            "set LINEPIN_MODEL to a model of the one that they belong to"
        )
    return reviewing, judging
