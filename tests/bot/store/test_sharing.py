"""What several workers share through the database. Each object here stands for one worker."""

import asyncio
import time

import pytest
from sqlalchemy import event, select
from sqlalchemy.exc import OperationalError

from bot.server.heartbeat import Heartbeat
from bot.store.chores import Chores
from bot.store.pacing import Pacing
from bot.store.retention import Retention
from bot.store.run_tables import DAY_SECONDS
from bot.store.slots import ModelSlots
from bot.store.tables import model_slots, pulls, spend, write_turns
from bot.store.workers import Workers
from handlers.github.payloads import Repo
from handlers.pull.state import Controls
from reviewers.review.cache import ChunkResult
from reviewers.review.recording import Run


def rows(store, *columns):
    with store.engine.connect() as connection:
        return sorted(connection.execute(select(*columns)))


def cut_next_statement(store):
    def restart(*_):
        raise OperationalError("", None, ConnectionResetError())

    event.listen(store.engine, "before_cursor_execute", restart, once=True)


async def test_a_statement_that_a_restart_cuts_off_costs_no_unit_its_review(store):
    cut_next_statement(store)
    assert await store.ledger.reserve("monday", {"server": 100}, 60) is None
    cut_next_statement(store)
    async with ModelSlots(store.engine, "a", 1).hold():
        assert rows(store, model_slots) == [(0, "a")]
    cut_next_statement(store)
    await store.ledger.adjust("monday", ["server"], -50)
    cut_next_statement(store)
    store.review_cache("1-1").keep({"key": ChunkResult()})

    assert rows(store, spend.c.tokens) == [(60,)], "a refund in doubt is not made again"
    assert store.review_cache("1-1").recall(["key"]) == {"key": ChunkResult()}


async def test_model_calls_stay_within_one_limit(store):
    workers, in_flight, peaks = [ModelSlots(store.engine, name, 2) for name in "abc"], [], []
    two_at_once = asyncio.Event()

    async def call(slots):
        async with slots.hold():
            in_flight.append(slots)
            peaks.append(len(in_flight))
            if len(in_flight) == 2:
                two_at_once.set()
            await two_at_once.wait()
            await asyncio.sleep(0.02)
            in_flight.pop()

    await asyncio.gather(*map(call, workers * 3))

    assert (max(peaks), len(peaks), rows(store, model_slots)) == (2, 9, [])


async def test_a_slot_that_was_never_released_is_swept_but_one_in_use_is_not(store):
    slots = ModelSlots(store.engine, "a", 1)
    async with slots.hold():
        with store.engine.begin() as connection:
            connection.execute(model_slots.insert().values(slot=7, worker="a"))
        await slots.sweep()
        assert rows(store, model_slots) == [(0, "a")]


async def test_each_write_of_an_installation_books_a_turn_of_its_own(store):
    before = time.time()

    await asyncio.gather(*(Pacing(store.engine).await_turn(1, interval=0.05) for _ in range(6)))

    assert rows(store, write_turns.c.next_at)[0].next_at >= before + 6 * 0.05


async def test_one_worker_does_a_chore_for_all(store):
    claims = await asyncio.gather(*(Chores(store.engine).claim("sweep", 60) for _ in range(4)))
    await Chores(store.engine).finish("sweep", 1234)

    assert sum(claim is not None for claim in claims) == 1
    assert await Chores(store.engine).claim("sweep", 0) == 1234


async def test_a_worker_that_is_not_beating_may_not_post(store):
    heartbeat = Heartbeat(Workers(store.engine), takeover_seconds=5)
    await Workers(store.engine).join(heartbeat.id, alone=False)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(heartbeat.confirm(), 0.05)

    beating = asyncio.create_task(heartbeat.keep_beating())
    await heartbeat.confirm()
    beating.cancel()


async def test_retention_keeps_what_is_recent_and_what_is_still_open(store):
    repo, retention = Repo(id=1, full_name="a/b", installation=1), Retention(store.engine)
    await store.pulls.save_controls(repo, 1, Controls(closed=True))
    await store.pulls.save_controls(repo, 2, Controls(paused=True))
    await store.ledger.reserve("2001-01-01", {"server": 9}, 1)
    await store.ledger.reserve("9001-01-01", {"server": 9}, 1)
    await store.runs.save(Run("a/b", "scope", 1, 1), [])
    store.review_cache("1-1").keep({"key": ChunkResult()})

    def kept():
        with store.engine.connect() as connection:
            runs = connection.exec_driver_sql("SELECT count(*) FROM runs").scalar()
        return (
            [row.number for row in rows(store, pulls.c.number)],
            runs,
            len(store.review_cache("1-1").recall(["key"])),
        )

    await retention.delete_before(time.time() - DAY_SECONDS)
    assert (kept(), rows(store, spend.c.day)) == (([1, 2], 1, 1), [("9001-01-01",)])
    await retention.delete_before(time.time() + DAY_SECONDS)
    assert kept() == ([2], 0, 0)
    await retention.delete_before(time.time() + 400 * DAY_SECONDS)
    assert kept() == ([], 0, 0)
