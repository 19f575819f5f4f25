"""Durable jobs on DBOS. A trigger passes three queues:

intake  serial for each pull request, and quick, so that a cancel or a push reaches the running review
line    serial for each pull request; holds its place, and waits out an outage, without using a worker
work    a free worker draws an installation by lot, and runs that one's oldest job

Handlers are idempotent, so a workflow needs no finer steps. The names, arguments and steps of
workflows are a stored format: an upgrade resumes them.
"""

import asyncio
import contextvars
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, WorkflowHandleAsync
from dbos import error as errors
from sqlalchemy import Engine

from bot.server import git_cache
from bot.server.metrics import JOB_TIME, JOB_WAIT, JOBS, JOBS_RUNNING
from bot.store.arrivals import place_in_line
from bot.store.database import OUTAGES, threaded
from bot.store.retention import Retention
from bot.store.sqlite_turns import CONNECT_ARGUMENTS, urgent
from handlers.dispatch import handle
from handlers.events.triggers import Trigger, Uninstalled
from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.intake import take_in
from handlers.pull.services import Services
from reviewers.base.digest import digest

log = logging.getLogger(__name__)
INTAKE, LINE, WORK = "intake", "line", "work"
# By default DBOS versions jobs by our source code, and any upgrade would strand the queued ones.
_JOB_FORMAT = "1"
_PASSING = (GitHubUnavailable, *OUTAGES)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 600
_UNTIL_IT_PASSES: dict[str, Any] = {
    "retries_allowed": True,
    "should_retry": lambda error: isinstance(error, _PASSING),
    "interval_seconds": _FIRST_PAUSE_SECONDS,
    "max_interval_seconds": _LONGEST_PAUSE_SECONDS,
    "max_attempts": 150,  # about a day
}
_DEATHS_OF_ONE_JOB = 20  # then it is taken for the cause of them
_UNFINISHED = ["PENDING", "ENQUEUED", "DELAYED"]
_BATCH = 500
Stored = dict[str, Any]

# DBOS finds workflows by name, so they cannot close over these.
_engine: Engine
_services: Services
_attempts: int
_running: set[str] = set()
_watching: dict[str, asyncio.Task[None]] = {}


async def start(engine: Engine, services: Services, worker: str, max_reviews: int, attempts: int) -> None:
    global _engine, _services, _attempts
    _engine, _services, _attempts = engine, services, attempts
    DBOS(
        config={
            "name": "linepin",
            "system_database_url": engine.url.render_as_string(hide_password=False),
            "db_engine_kwargs": {"connect_args": dict(CONNECT_ARGUMENTS)} if engine.name == "sqlite" else {},
            "sys_db_pool_size": 8,
            "use_listen_notify": False,  # we send no messages
            "application_version": _JOB_FORMAT,
            "executor_id": worker,
            "serializer": DBOSPortableJSONSerializer(),  # the default pickles exceptions, tokens and all
            "log_level": "WARNING",
        }
    )
    DBOS.launch()  # on the event loop, so that workflows run on it
    for serial in (INTAKE, LINE):
        await DBOS.register_queue_async(serial, partition_concurrency=1, on_conflict="always_update")
    await DBOS.register_queue_async(
        WORK,
        worker_concurrency=max_reviews,
        partition_worker_concurrency=max_reviews,  # any limit on a partition makes DBOS draw lots
        on_conflict="always_update",
    )


async def drain() -> None:
    """Take no more jobs, and wait for those that this process is working on."""
    # DBOS stops its queues first. It would then wait for workflows that only hold a place in line.
    threading.Thread(target=DBOS.destroy, kwargs={"workflow_completion_timeout_sec": 10**6}).start()
    while True:
        await asyncio.sleep(0.1)
        if not _running:
            return


@threaded
def recover(worker: str) -> None:
    if DBOS.recover_workflows([worker]):
        for queue in (INTAKE, LINE, WORK):
            DBOS.wake_queue(queue)


@threaded
def count_waiting() -> int:
    return len(_ids(status="ENQUEUED"))


@threaded
def delete_finished_before(moment: float) -> None:
    _delete_all(completed_before=datetime.fromtimestamp(moment, UTC).isoformat())


@threaded
def accept(delivery: Trigger | Uninstalled) -> None:
    """Returns once it is stored. A repeated delivery has the same id, and is dropped."""
    urgent.set(True)  # in this call's own context: GitHub is waiting for the answer
    if isinstance(delivery, Uninstalled):
        with SetWorkflowID(f"uninstall-{delivery.id}"), SetEnqueueOptions(queue_partition_key=delivery.id):
            DBOS.enqueue_workflow(INTAKE, _uninstall, delivery.installation)
    else:
        place = place_in_line(_engine, delivery)
        with _as_job(INTAKE, delivery, place):
            DBOS.enqueue_workflow(INTAKE, _intake, delivery.model_dump(mode="json"), place)
    DBOS.wake_queue(INTAKE)


async def schedule(trigger: Trigger, delay: float) -> None:
    """Called from inside a step, where DBOS starts no workflow: so from a context of its own."""
    place = await asyncio.to_thread(place_in_line, _engine, trigger)
    await asyncio.create_task(_enqueue(LINE, _line, trigger, place, delay), context=contextvars.Context())


@contextmanager
def _as_job(
    queue: str, trigger: Trigger, place: int, delay: float | None = None, attempt: int = 0
) -> Iterator[None]:
    installation = trigger.repo.installation
    partition = str(installation) if queue == WORK else trigger.key
    with (
        SetWorkflowID(f"{installation}-{queue}-{trigger.number}-{trigger.id}-{attempt}"),
        SetEnqueueOptions(queue_partition_key=partition, priority=place, delay_seconds=delay),
    ):
        yield


async def _enqueue(
    queue: str,
    workflow: Callable[[Stored, int], Coroutine[Any, Any, Any]],
    trigger: Trigger,
    place: int,
    delay: float | None = None,
    attempt: int = 0,
) -> Any:
    with _as_job(queue, trigger, place, delay or None, attempt):
        job = await DBOS.enqueue_workflow_async(queue, workflow, trigger.model_dump(mode="json"), place)
    DBOS.wake_queue(queue)
    return job


def _wake_soon(queue: str) -> None:
    """The next job can start only once DBOS has recorded the end of this one."""
    for delay in (0.02, 0.2):
        asyncio.get_running_loop().call_later(delay, DBOS.wake_queue, queue)


@DBOS.workflow(name="intake")
async def _intake(trigger: Stored, place: int) -> None:
    for admitted in await _take_in(trigger):
        await _enqueue(LINE, _line, Trigger.model_validate(admitted), place)
    _wake_soon(INTAKE)


@DBOS.step(name="take_in", **_UNTIL_IT_PASSES)
async def _take_in(trigger: Stored) -> list[Stored]:
    admitted = await take_in(_services, Trigger.model_validate(trigger))
    return [each.model_dump(mode="json") for each in admitted]


@DBOS.workflow(name="line")
async def _line(stored: Stored, place: int) -> None:
    trigger = Trigger.model_validate(stored)
    for attempt in range(_attempts):
        job = await _enqueue(WORK, _work, trigger, place, attempt=attempt)
        outcome, asked_for = await _result_of(job)
        if outcome != "postponed":
            break
        await DBOS.sleep_async(max(asked_for, min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS)))
    # Clearing up is tried for as long as the outage lasts, but does not follow its own failure.
    if outcome == "postponed" or (outcome == "failed" and trigger.kind != "abandoned"):
        clearing_up = {"id": f"abandoned-{digest(trigger.id)}", "kind": "abandoned", "command": None}
        await _enqueue(LINE, _line, trigger.model_copy(update=clearing_up), place)
    _wake_soon(LINE)


async def _result_of(job: WorkflowHandleAsync[tuple[str, float]]) -> tuple[str, float]:
    """Polls slowly, since it may be hours; a job that ends in this process cuts that short."""
    watching = asyncio.create_task(_await_end(job.workflow_id), context=contextvars.Context())
    _watching[job.workflow_id] = watching
    await asyncio.wait([watching])
    _watching.pop(job.workflow_id, None)
    try:
        return await job.get_result(polling_interval_sec=0.01)
    except errors.DBOSAwaitedWorkflowMaxRecoveryAttemptsExceeded:
        return "failed", 0


async def _await_end(job: str) -> None:
    with suppress(errors.DBOSException):
        await (await DBOS.retrieve_workflow_async(job)).get_result(polling_interval_sec=1)


@DBOS.workflow(name="work", max_recovery_attempts=_DEATHS_OF_ONE_JOB)
async def _work(trigger: Stored, place: int) -> tuple[str, float]:
    result = await _handle(trigger)
    if watching := _watching.get(str(DBOS.workflow_id)):
        watching.cancel()
    _wake_soon(WORK)
    return result


@DBOS.step(name="handle", preemptible=True)
async def _handle(stored: Stored) -> tuple[str, float]:
    """The outcome, and how long GitHub asked us to wait. An error's text is never stored."""
    trigger, outcome, wait = Trigger.model_validate(stored), "done", 0.0
    kind = trigger.command.verb if trigger.command else trigger.kind
    JOB_WAIT.observe(time.time() - trigger.received_at)
    _running.add(job := str(DBOS.workflow_id))
    try:
        with JOBS_RUNNING.track_inprogress(), JOB_TIME.time():
            await handle(_services, trigger)
    except _PASSING as error:
        outcome, wait = "postponed", getattr(error, "retry_after", None) or 0
        log.warning("%s", error)
    except Exception as error:
        outcome = "failed"
        log.error("%s", error, exc_info=not isinstance(error, GitHubRefused))
    finally:
        _running.discard(job)
    JOBS.labels(kind, outcome).inc()
    log.info("job %s: %s", kind, outcome)
    return outcome, wait


@DBOS.workflow(name="uninstall")
async def _uninstall(installation: int) -> None:
    await _erase(installation)


@DBOS.step(name="erase", **_UNTIL_IT_PASSES)
async def _erase(installation: int) -> None:
    prefix = f"{installation}-"
    while unfinished := await asyncio.to_thread(_ids, workflow_id_prefix=prefix, status=_UNFINISHED):
        await DBOS.cancel_workflows_async(unfinished)
        await asyncio.sleep(3)  # each worker notices within a second, and stores how its run ended
    await asyncio.to_thread(_delete_all, workflow_id_prefix=prefix)
    await Retention(_engine).delete_installation(installation)
    await asyncio.to_thread(git_cache.remove, _services.mirrors, [installation])
    log.info("deleted the data of installation %d", installation)


def _ids(**filters: Any) -> list[str]:
    return [job.workflow_id for job in DBOS.list_workflows(load_input=False, load_output=False, **filters)]


def _delete_all(**filters: Any) -> None:
    while batch := _ids(limit=_BATCH, **filters):
        DBOS.delete_workflows(batch)
