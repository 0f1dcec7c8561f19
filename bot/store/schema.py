"""Table definitions. Any change here needs a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()
# A 64-bit key, since an id in a button's custom_id may be that large. SQLite autoincrements only INTEGER columns.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")

# The key-value pairs of `MetadataStore`.
notes = Table(
    "notes",
    metadata,
    Column("key", String, primary_key=True),
    Column("value", Text, nullable=False),
)

servers = Table(
    "servers",
    metadata,
    Column("guild", BigInteger, primary_key=True, autoincrement=False),
    Column("settings", Text, nullable=False),
)

rulebooks = Table(
    "rulebooks",
    metadata,
    Column("hash", String, primary_key=True),
    Column("tables", Text, nullable=False),
)

fights = Table(
    "fights",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("guild", BigInteger, nullable=False, index=True),
    Column("channel", BigInteger, nullable=False, index=True),
    # The channel id while the fight is open, otherwise NULL. Uniqueness allows one open fight per channel.
    Column("open_in", BigInteger, unique=True),
    Column("started", BigInteger, nullable=False),
    Column("rulebook", String, ForeignKey("rulebooks.hash"), nullable=False),
    Column("step", Integer, nullable=False),
    # Whether a restart must resume the fight: it has undelivered results, a stale board or running timers.
    Column("unsettled", Boolean, nullable=False),
    Column("stage", Text, nullable=False),  # FightState
    Column("history", Text, nullable=False),  # UndoPosition
    Column("desk", Text, nullable=False),  # DeliveryState
    Column("seating", Text, nullable=False),  # AccessControl
)

fighters = Table(
    "fighters",
    metadata,
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="CASCADE"), primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("fighter", Text, nullable=False),
)

fight_map_parts = Table(
    "fight_map_parts",
    metadata,
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="CASCADE"), primary_key=True),
    Column("key", String, primary_key=True),
    Column("part", Text, nullable=False),  # MapPart
)

steps = Table(
    "steps",
    metadata,
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("interaction", BigInteger),
    Column("author", BigInteger, nullable=False),
    Column("at", BigInteger, nullable=False),
    # The parent step, which undo reaches after this one, or 0.
    Column("under", Integer, nullable=False),
    Column("open_numbers", Boolean, nullable=False),
    Column("events", Text, nullable=False),
    Column("images", Text, nullable=False),  # PatchPair
    UniqueConstraint("interaction", "fight", name="one_step_an_interaction"),
)

characters = Table(
    "characters",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("guild", BigInteger, nullable=False),
    Column("owner", BigInteger, nullable=False),
    Column("key", String, nullable=False),
    Column("name", String, nullable=False),
    Column("current", Boolean, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="SET NULL"), index=True),
    Column("sheet", Text, nullable=False),
    UniqueConstraint("guild", "owner", "key", name="one_character_a_name"),
    # Old fights refer to characters by id, so the id of a deleted character must never be reused.
    sqlite_autoincrement=True,
)

parties = Table(
    "parties",
    metadata,
    Column("gm", BigInteger, primary_key=True),
    Column("character", _SERIAL, ForeignKey("characters.id", ondelete="CASCADE"), primary_key=True),
    Index("ix_parties_character", "character"),
)

library = Table(
    "library",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("guild", BigInteger, nullable=False),
    Column("owner", BigInteger, nullable=False),
    Column("kind", String, nullable=False),
    Column("key", String, nullable=False),
    Column("name", String, nullable=False),
    Column("shared", Boolean, nullable=False),
    Column("entry", Text, nullable=False),
    UniqueConstraint("guild", "owner", "kind", "key", name="one_entry_a_name"),
    sqlite_autoincrement=True,
)

secrets = Table(
    "secrets",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("guild", BigInteger, index=True),
    Column("channel", BigInteger, nullable=False),
    Column("owner", BigInteger, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Index("ix_secrets_place", "channel", "owner"),
    sqlite_autoincrement=True,
)

# The highest arena stage that each user has won, by guild and level.
ladder_records = Table(
    "ladder_records",
    metadata,
    Column("guild", BigInteger, primary_key=True),
    Column("owner", BigInteger, primary_key=True),
    Column("level", String, primary_key=True),
    Column("best_stage", Integer, nullable=False),
)

images = Table(
    "images",
    metadata,
    Column("guild", BigInteger, primary_key=True),
    Column("hash", String, primary_key=True),
    Column("owner", BigInteger, nullable=False, index=True),
    Column("size", Integer, nullable=False),  # The bytes charged to the quotas.
    Column("at", BigInteger, nullable=False),
    # A fight that is known to refer to the image, so that the cleanup need not search the journal again.
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="SET NULL"), index=True),
    Column("data", LargeBinary, nullable=False),
)

queued_actions = Table(
    "queued_actions",
    metadata,
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="CASCADE"), primary_key=True),
    Column("interaction", BigInteger, primary_key=True),
    Column("guild", BigInteger, nullable=False),
    Column("owner", BigInteger, nullable=False),
    Column("entry", Text, nullable=False),  # QueuedAction
)

# The users who get a direct message when a fight waits for them.
reminders = Table(
    "reminders",
    metadata,
    Column("fight", BigInteger, ForeignKey("fights.id", ondelete="CASCADE"), primary_key=True),
    Column("owner", BigInteger, primary_key=True),
    Column("guild", BigInteger, nullable=False),
    Column("language", String, nullable=False),
    Column("last_turn", Integer, nullable=False),
    Column("last_prompt", BigInteger, nullable=False),
    Column("refused_at", BigInteger, nullable=False),
)
