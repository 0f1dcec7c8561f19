"""The private, per-user rows of an open fight: queued actions and subscriptions to reminders."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Executable, delete, exists, insert, select, union, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.fights.journal import EVENTS_CODEC, has_event
from bot.store.fights.record import FightRecord
from bot.store.schema import fights, queued_actions, reminders, steps
from rules.engine.action_queue import QueuedAction
from rules.model.events import ConditionChanged, RoundBegan, StepsRewound

_STUN_SEARCH_STEP_COUNT = 50
_QUEUED_ACTION_CODEC: DocumentCodec[QueuedAction] = DocumentCodec(QueuedAction)
_HAS_RUN = exists().where(steps.c.fight == queued_actions.c.fight, steps.c.interaction == queued_actions.c.interaction)


class QueueEntry(NamedTuple):
    """`id` is that of the interaction that composed the action. Its step has the same id, which the journal accepts
    only once, so an entry cannot run twice even if a crash prevents its deletion.
    """

    id: int
    fight_id: int
    user_id: int
    queued: QueuedAction


class Reminder(NamedTuple):
    """A user's subscription. `last_turn` and `last_prompt_id` are the open waits that need no message, or 0.

    `refused_at` is the Unix time at which Discord refused a direct message, which suspends the subscription, or 0.
    """

    fight_id: int
    user_id: int
    language: str
    last_turn: int = 0
    last_prompt_id: int = 0
    refused_at: int = 0


class PlayByPostStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load_entries(self, fight_id: int) -> list[QueueEntry]:
        """Return the fight's entries that have not run, oldest first."""
        query = select(queued_actions).where(queued_actions.c.fight == fight_id, ~_HAS_RUN)
        return [
            QueueEntry(row.interaction, fight_id, row.owner, _QUEUED_ACTION_CODEC.decode(row.entry))
            for row in await self._database.fetch_rows(query.order_by(queued_actions.c.interaction))
        ]

    async def write_entries(
        self, guild_id: int, removed: Collection[QueueEntry], added: Collection[QueueEntry]
    ) -> None:
        columns = queued_actions.c
        await self._execute_writes(
            *(
                delete(queued_actions).where(columns.fight == entry.fight_id, columns.interaction == entry.id)
                for entry in removed
            ),
            *(
                insert(queued_actions).values(
                    fight=entry.fight_id,
                    interaction=entry.id,
                    guild=guild_id,
                    owner=entry.user_id,
                    entry=encode_document(entry.queued),
                )
                for entry in added
            ),
        )

    async def load_stun_rounds(self, record: FightRecord) -> dict[int, int]:
        """Return, by fighter id, the latest round whose action a stun cost, since the last undo or redo.

        Only the last `_STUN_SEARCH_STEP_COUNT` steps are searched.
        """
        query = select(steps.c.events).where(
            steps.c.fight == record.id,
            steps.c.number > record.fight.step - _STUN_SEARCH_STEP_COUNT,
            has_event(ConditionChanged) | has_event(RoundBegan) | has_event(StepsRewound),
        )
        rows = await self._database.fetch_rows(query.order_by(steps.c.number.desc()))
        round_number = record.fight.state.round
        stun_rounds: dict[int, int] = {}
        for event in (*reversed(EVENTS_CODEC.decode(row.events)) for row in rows):
            match event:
                case StepsRewound():
                    break
                case RoundBegan():
                    round_number = event.round - 1
                case ConditionChanged(condition="stun_over"):
                    stun_rounds.setdefault(event.subject.id, round_number)
        return stun_rounds

    async def load_reminders(self, fight_id: int) -> list[Reminder]:
        query = select(
            *reminders.c["fight", "owner", "language", "last_turn", "last_prompt", "refused_at"],
        ).where(reminders.c.fight == fight_id)
        return [Reminder._make(row) for row in await self._database.fetch_rows(query)]

    async def add_reminder(self, record: FightRecord, reminder: Reminder) -> None:
        columns = _build_reminder_columns(reminder)
        statement = self._database.build_insert(reminders).values(
            fight=record.id, owner=reminder.user_id, guild=record.guild_id, **columns
        )
        await self._execute_writes(statement.on_conflict_do_update(index_elements=["fight", "owner"], set_=columns))

    async def update_reminder(self, reminder: Reminder) -> bool:
        """Save `reminder`, and return whether it still exists. Any process may delete it, from a direct message."""
        statement = (
            update(reminders)
            .where(reminders.c.fight == reminder.fight_id, reminders.c.owner == reminder.user_id)
            .values(_build_reminder_columns(reminder))
        )
        return bool(await self._database.execute_write(statement))

    async def delete_reminder(self, fight_id: int, user_id: int) -> None:
        await self._execute_writes(delete(reminders).where(reminders.c.fight == fight_id, reminders.c.owner == user_id))

    async def delete_obsolete_rows(self) -> None:
        """Delete the rows of ended fights, and the entries that have run."""
        await self._execute_writes(
            *(
                delete(table).where(exists().where(fights.c.id == table.c.fight, fights.c.open_in.is_(None)))
                for table in (queued_actions, reminders)
            ),
            delete(queued_actions).where(_HAS_RUN),
        )

    async def list_channels(self) -> list[tuple[int, int]]:
        """Return the guild id and channel id of each fight that has an entry or a subscription."""
        fight_ids = union(select(queued_actions.c.fight), select(reminders.c.fight))
        query = select(fights.c.guild, fights.c.channel).where(fights.c.id.in_(fight_ids))
        return [(row.guild, row.channel) for row in await self._database.fetch_rows(query)]

    async def _execute_writes(self, *statements: Executable) -> None:
        async def execute_statements(connection: AsyncConnection) -> None:
            for statement in statements:
                await connection.execute(statement)

        await self._database.writer.run_transaction(execute_statements)


def _build_reminder_columns(reminder: Reminder) -> dict[str, object]:
    return {
        "language": reminder.language,
        "last_turn": reminder.last_turn,
        "last_prompt": reminder.last_prompt_id,
        "refused_at": reminder.refused_at,
    }
