"""Create the tables of uploaded images, queued actions, reminders and map parts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "images",
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("fight", sa.BigInteger(), sa.ForeignKey("fights.id", ondelete="SET NULL")),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("guild", "hash"),
    )
    op.create_index("ix_images_owner", "images", ["owner"])
    op.create_index("ix_images_fight", "images", ["fight"])
    op.create_table(
        "queued_actions",
        sa.Column("fight", sa.BigInteger(), sa.ForeignKey("fights.id", ondelete="CASCADE"), nullable=False),
        sa.Column("interaction", sa.BigInteger(), nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("fight", "interaction"),
    )
    op.create_table(
        "reminders",
        sa.Column("fight", sa.BigInteger(), sa.ForeignKey("fights.id", ondelete="CASCADE"), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("language", sa.String(), nullable=False),
        sa.Column("last_turn", sa.Integer(), nullable=False),
        sa.Column("last_prompt", sa.BigInteger(), nullable=False),
        sa.Column("refused_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("fight", "owner"),
    )
    op.create_table(
        "fight_map_parts",
        sa.Column("fight", sa.BigInteger(), sa.ForeignKey("fights.id", ondelete="CASCADE"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("fight", "key"),
    )
