"""`linepin eval`: score reviews, ours or another tool's, against labelled changes."""

import sys
from argparse import Namespace
from asyncio import Semaphore, gather, to_thread
from contextlib import AsyncExitStack

from bot.cli.exit_codes import DONE, INCOMPLETE
from bot.evaluation.cases import Attempt, Case, load_attempts, load_cases
from bot.evaluation.clones import LocalChange, find_changes
from bot.evaluation.folder import open_output_folder
from bot.evaluation.judge import Judge
from bot.evaluation.runner import CaseResult, CaseRunner
from bot.evaluation.scorecard import EvaluationMethod, Scorecard
from bot.evaluation.trial import Trial
from bot.settings.engine import ModelSpecs, Settings, load_settings
from bot.settings.models import connect_models
from reviewers.agent.events import Event, TokensSpent
from reviewers.base.errors import InputError
from reviewers.base.text import count, printable
from reviewers.llm.model import ModelSpec, Usage


async def run(arguments: Namespace) -> int:
    settings = load_settings(Settings)
    cases = load_cases(arguments.cases)
    given_findings = _load_given_findings(arguments, cases)
    reviewer_specs, judge_specs = _choose_models(arguments, settings)
    changes: dict[str, LocalChange] = {}
    if judge_specs or not given_findings:
        changes = await to_thread(_find_changes, arguments, cases)

    judge_events: list[Event] = []
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(open_output_folder(arguments.out))
        reviewer_models = await stack.enter_async_context(connect_models(reviewer_specs))
        judge_models = await stack.enter_async_context(connect_models(judge_specs))
        source = given_findings or Trial.from_arguments(arguments, settings.config, reviewer_models)
        if isinstance(source, Trial):
            folder.resume(source.settings)
        judge = Judge(judge_models.capable, settings.config, judge_events.append) if judge_models else None
        runner = CaseRunner(source, judge, arguments.tolerance, folder, changes)
        results = await _run_cases(runner, cases, arguments.jobs)

    judging = sum((event.usage for event in judge_events if isinstance(event, TokensSpent)), Usage())
    card = Scorecard(_describe_method(runner, arguments), results, judging)
    print(card.as_json() if arguments.format == "json" else card.as_text())
    return INCOMPLETE if card.unscored else DONE


def _load_given_findings(arguments: Namespace, cases: list[Case]) -> dict[str, Attempt] | None:
    if not arguments.findings:
        return None
    if arguments.model or arguments.depth or arguments.rules:
        raise InputError("--findings runs no review, so it takes no --model, --depth or --rules")
    attempts = load_attempts(arguments.findings)
    if not any(case.id in attempts for case in cases):
        raise InputError(f"{arguments.findings} has none of the cases' ids, such as {cases[0].id!r}")
    return attempts


def _choose_models(arguments: Namespace, settings: Settings) -> tuple[ModelSpecs | None, ModelSpecs | None]:
    """The reviewer's models, and the judge's."""
    if not (arguments.findings or arguments.model or settings.model):
        raise InputError("give --model or set LINEPIN_MODEL; `none` measures the model-free checks alone")
    if not arguments.judge:  # an empty override would mean the reviewer's own model
        raise InputError("--judge is empty; expected `none`, or provider:name")
    reviewer_specs = None if arguments.findings else settings.model_specs(arguments.model)
    try:
        judge_specs = settings.model_specs(arguments.judge)
    except InputError as error:
        raise InputError(str(error).replace("--model", "--judge", 1)) from error
    _ensure_one_provider_has_the_key([*(reviewer_specs or ()), *(judge_specs or ())], settings)
    return reviewer_specs, judge_specs


def _ensure_one_provider_has_the_key(specs: list[ModelSpec], settings: Settings) -> None:
    """Refuse to send the model's URL and key to two providers.

    Each lookup of models gives them to only one, but the reviewer's and the judge's can choose differently.
    """
    key = settings.model_key.get_secret_value() if settings.model_key else None
    providers = {spec.provider for spec in specs if spec.url or (key and spec.key == key)}
    if len(providers) > 1:
        raise InputError(
            "LINEPIN_MODEL_URL and LINEPIN_MODEL_KEY would go to two providers; "
            "set LINEPIN_MODEL to a model of the one that they belong to"
        )


def _find_changes(arguments: Namespace, cases: list[Case]) -> dict[str, LocalChange]:
    if not arguments.repos:
        raise InputError("--repos must name the folder of clones; reviewers and the judge read the code")
    return find_changes(cases, arguments.repos)


async def _run_cases(runner: CaseRunner, cases: list[Case], jobs: int) -> list[CaseResult]:
    """Run `jobs` cases at a time, with a line of progress for each."""
    slots = Semaphore(jobs)

    async def run_case(number: int, case: Case) -> CaseResult:
        async with slots:
            result = await runner.run(case)
        outcome = result.failure or count(len(result.attempt.findings), "finding")
        print(printable(f"[{number}/{len(cases)}] {case.id}: {outcome}"), file=sys.stderr)
        return result

    return await gather(*(run_case(number, case) for number, case in enumerate(cases, 1)))


def _describe_method(runner: CaseRunner, arguments: Namespace) -> EvaluationMethod:
    source = runner.source
    return EvaluationMethod(
        reviewer=source.settings if isinstance(source, Trial) else {"findings": str(arguments.findings)},
        judge=runner.judge.model.name if runner.judge else None,
        tolerance=arguments.tolerance,
        score=arguments.score,
        seed=arguments.seed,
    )
