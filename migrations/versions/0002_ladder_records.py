"""Create the table of each player's best stage in the arena."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "ladder_records",
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("level", sa.String(), nullable=False),
        sa.Column("best_stage", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("guild", "owner", "level"),
    )
