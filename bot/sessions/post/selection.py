"""Decides which queued actions are kept and which one runs next, and whom a fight is waiting for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.sessions.opponent.selection import is_played_automatically
from bot.store.fights.record import FightRecord
from bot.store.play_by_post import QueueEntry
from rules.core.errors import UserError
from rules.engine.action_queue import list_target_ids
from rules.mechanics import turns
from rules.model.fight import Prompt
from rules.model.fighter import Fighter

MAX_ENTRIES_PER_USER = 25
MAX_ENTRIES_PER_FIGHTER = 4


class Waits(NamedTuple):
    """The fighters of one user that the turn waits for, and the prompts that the user has to answer."""

    fighters: list[Fighter]
    prompts: list[Prompt]


def controls_fighter(record: FightRecord, user_id: int, fighter_id: int) -> bool:
    """Return whether `user_id` owns the fighter, or is a GM and the fighter has no owner."""
    owner_id = record.access.owners.get(fighter_id)
    return user_id in record.access.gm_ids if owner_id is None else owner_id == user_id


def retain_entries(
    record: FightRecord, entries: Iterable[QueueEntry], stun_rounds: Mapping[int, int]
) -> Iterator[QueueEntry]:
    """Yield those of `entries` whose fighter is still the user's, is on the field, and has yet to take that turn.

    An entry whose round is in `stun_rounds` moves to the next round.
    """
    for entry in entries:
        queued = entry.queued
        if stun_rounds.get(queued.fighter_id, 0) >= queued.round:
            queued = replace(queued, round=stun_rounds[queued.fighter_id] + 1)
        fighter = record.fight.fighters.get(queued.fighter_id)
        if (
            entry.fight_id == record.id
            and not record.fight.state.is_over
            and fighter is not None
            and fighter.is_on_field
            and not fighter.is_dead
            and fighter.last_acted_round < queued.round
            and controls_fighter(record, entry.user_id, fighter.id)
        ):
            yield entry._replace(queued=queued)


def list_sequence(entries: Iterable[QueueEntry], user_id: int, fighter_id: int) -> list[QueueEntry]:
    """Return the confirmed entries of `user_id` for `fighter_id` in the order that they run: free actions first."""
    sequence = (
        entry
        for entry in entries
        if (entry.user_id, entry.queued.fighter_id) == (user_id, fighter_id) and entry.queued.status != "offered"
    )
    return sorted(sequence, key=lambda entry: not entry.queued.is_free)


def add_entry(entries: Sequence[QueueEntry], new_entry: QueueEntry) -> list[QueueEntry]:
    """Return `entries` with `new_entry`, which replaces the user's offer.

    If it is confirmed, it also replaces its fighter's failed entries, and the one with the same role: the action that
    spends the turn, or the same type of free action or free manoeuvre.
    """
    user_id, queued = new_entry.user_id, new_entry.queued
    entries = [entry for entry in entries if (entry.user_id, entry.queued.status) != (user_id, "offered")]
    if queued.status != "offered":
        sequence = list_sequence(entries, user_id, queued.fighter_id)
        replaced = [entry for entry in sequence if entry.queued.has_failed or entry.queued.role == queued.role]
        entries = [entry for entry in entries if entry not in replaced]
        if len(sequence) - len(replaced) >= MAX_ENTRIES_PER_FIGHTER:
            raise UserError("queue.fighter_limit", limit=MAX_ENTRIES_PER_FIGHTER)
        if sum(entry.user_id == user_id for entry in entries) >= MAX_ENTRIES_PER_USER:
            raise UserError("queue.user_limit", limit=MAX_ENTRIES_PER_USER)
    return [*entries, new_entry]


def is_turn_open(record: FightRecord, entry: QueueEntry) -> bool:
    state, fighters = record.fight.state, record.fight.fighters
    fighter = fighters.get(entry.queued.fighter_id)
    return fighter is not None and state.round >= entry.queued.round and turns.is_ready(state, fighters, fighter)


def is_held(record: FightRecord, entry: QueueEntry) -> bool:
    """Return whether a GM's pause, or an undo that no step has followed, keeps `entry` from running by itself."""
    is_suspended = record.access.pause_reason == "gm" or bool(record.history.redo_stack)
    return is_suspended and not record.is_unchanged_since(entry.queued.released_step)


def _iter_due_entries(record: FightRecord, entries: Iterable[QueueEntry]) -> Iterator[QueueEntry]:
    return (
        entry
        for entry in entries
        if entry.queued.status == "queued" and is_turn_open(record, entry) and not is_held(record, entry)
    )


def find_next_entry(record: FightRecord, entries: Sequence[QueueEntry]) -> QueueEntry | None:
    """Return the entry to run now. Fighters go in the order that they queued.

    One that has to answer a prompt, or whose target has to, waits for the result.
    """
    defender_ids = {prompt.defender_id for prompt in record.fight.state.prompts}
    for due_entry in _iter_due_entries(record, entries):
        sequence = list_sequence(entries, due_entry.user_id, due_entry.queued.fighter_id)
        target_ids = [*list_target_ids(entry.queued.decode_action()) for entry in sequence]
        if defender_ids.isdisjoint((due_entry.queued.fighter_id, *target_ids)):
            return sequence[0]
    return None


def has_blocked_actions(record: FightRecord, entries: Sequence[QueueEntry]) -> bool:
    """Return whether an entry is due. After `find_next_entry` has returned None, only prompts block it."""
    return any(_iter_due_entries(record, entries))


def get_waits(record: FightRecord, entries: Sequence[QueueEntry], user_id: int) -> Waits:
    """Return what the fight needs from `user_id` in person: neither a queued action nor the computer supplies it."""
    state, fighters = record.fight.state, record.fight.fighters

    def needs_user(fighter: Fighter) -> bool:
        return controls_fighter(record, user_id, fighter.id) and not is_played_automatically(record, fighter)

    queued_ids = {entry.queued.fighter_id for entry in _iter_due_entries(record, entries)}
    awaited_fighters = turns.list_awaited_fighters(state, fighters)
    return Waits(
        [fighter for fighter in awaited_fighters if fighter.id not in queued_ids and needs_user(fighter)],
        [prompt for prompt in state.prompts if needs_user(fighters[prompt.defender_id])],
    )
