"""Create the initial tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "library",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("guild", "owner", "kind", "key", name="one_entry_a_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "notes",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "rulebooks",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("tables", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hash"),
    )
    op.create_table(
        "secrets",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=True),
        sa.Column("channel", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_secrets_guild"), "secrets", ["guild"], unique=False)
    op.create_index("ix_secrets_place", "secrets", ["channel", "owner"], unique=False)
    op.create_table(
        "servers",
        sa.Column("guild", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("guild"),
    )
    op.create_table(
        "fights",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("channel", sa.BigInteger(), nullable=False),
        sa.Column("open_in", sa.BigInteger(), nullable=True),
        sa.Column("started", sa.BigInteger(), nullable=False),
        sa.Column("rulebook", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("unsettled", sa.Boolean(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("history", sa.Text(), nullable=False),
        sa.Column("desk", sa.Text(), nullable=False),
        sa.Column("seating", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["rulebook"],
            ["rulebooks.hash"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("open_in"),
    )
    op.create_index(op.f("ix_fights_channel"), "fights", ["channel"], unique=False)
    op.create_index(op.f("ix_fights_guild"), "fights", ["guild"], unique=False)
    op.create_table(
        "characters",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("guild", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("fight", sa.BigInteger(), nullable=True),
        sa.Column("sheet", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["fight"], ["fights.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("guild", "owner", "key", name="one_character_a_name"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_characters_fight"), "characters", ["fight"], unique=False)
    op.create_table(
        "fighters",
        sa.Column("fight", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("fighter", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["fight"], ["fights.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fight", "id"),
    )
    op.create_table(
        "steps",
        sa.Column("fight", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("interaction", sa.BigInteger(), nullable=True),
        sa.Column("author", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("under", sa.Integer(), nullable=False),
        sa.Column("open_numbers", sa.Boolean(), nullable=False),
        sa.Column("events", sa.Text(), nullable=False),
        sa.Column("images", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["fight"], ["fights.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fight", "number"),
        sa.UniqueConstraint("interaction", "fight", name="one_step_an_interaction"),
    )
    op.create_table(
        "parties",
        sa.Column("gm", sa.BigInteger(), nullable=False),
        sa.Column("character", _SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["character"], ["characters.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("gm", "character"),
    )
    op.create_index("ix_parties_character", "parties", ["character"], unique=False)
