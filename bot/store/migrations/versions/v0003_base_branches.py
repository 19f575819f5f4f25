import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("pulls", sa.Column("base", sa.Text()))

    pulls = sa.table("pulls", *map(sa.column, ("repository_id", "number", "state", "base")))
    connection = op.get_bind()
    keys = connection.execute(sa.select(pulls.c.repository_id, pulls.c.number)).all()
    for repository_id, number in keys:  # one at a time, since a state can be large
        row = sa.and_(pulls.c.repository_id == repository_id, pulls.c.number == number)
        state = connection.scalar(sa.select(pulls.c.state).where(row))
        version = json.loads(state)["version"] if state else None
        if version:
            connection.execute(pulls.update().where(row).values(base=version[1]))
