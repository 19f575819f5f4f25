import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", sa.Column("usage_key", sa.Text()))
    op.add_column("runs", sa.Column("usage_sample", sa.Text()))
    op.create_index("runs_by_usage_key", "runs", ["usage_key", "started_at"])
