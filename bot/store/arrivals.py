import time

from sqlalchemy import Engine

from bot.store.database import insert_into
from bot.store.tables import arrivals
from handlers.events.triggers import Trigger


def place_in_line(engine: Engine, trigger: Trigger) -> int:
    """A number that grows with each new delivery. DBOS's own clock can have whole seconds only."""
    with engine.begin() as connection:
        insert = insert_into(connection, arrivals).values(
            delivery=trigger.id,
            installation=trigger.repo.installation,
            repository_id=trigger.repo.id,
            stored_at=time.time(),
        )
        keep_first = insert.on_conflict_do_update(index_elements=["delivery"], set_={"delivery": trigger.id})
        return int(connection.execute(keep_first.returning(arrivals.c.place)).scalar_one())
