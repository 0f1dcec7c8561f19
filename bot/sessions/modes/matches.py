"""Applies an authorized request to an open match."""

from functools import partial
from math import ceil

from discord.utils import utcnow
from msgspec.structs import replace

from bot.sessions import permissions, undo
from bot.sessions.modes import entry, steps
from bot.sessions.requests import (
    CloseAbandoned,
    ConsentToUndo,
    DeclineDuel,
    EnterMatch,
    ForfeitAbsent,
    MatchRequest,
    Requester,
    RewindSteps,
)
from bot.sessions.rules_runner import run_fight_job, run_rules
from bot.sessions.transitions import Transition
from bot.store import Store
from bot.store.fights.record import FightRecord
from rules.core.errors import UserError
from rules.core.record import Action
from rules.dice.sources import Dice
from rules.mechanics import turns
from rules.model.actions import EndFight, Leave, RemoveEntities
from rules.model.events import AccessChanged
from rules.model.fighter import Fighter
from rules.model.matches import DuelMatch

ABANDON_TIMEOUT_SECONDS = 600
CHALLENGE_TIMEOUT_SECONDS = 120
FORFEIT_TIMEOUT_SECONDS = 300


async def apply_request(
    record: FightRecord, requester: Requester, request: Action | MatchRequest, store: Store, dice: Dice
) -> Transition:
    transition = await _build_transition(record, requester, request, store, dice)
    access = permissions.update_access(transition.record.access, requester, request, transition.events)
    return transition._replace(record=replace(transition.record, access=access))


async def _build_transition(
    record: FightRecord, requester: Requester, request: Action | MatchRequest, store: Store, dice: Dice
) -> Transition:
    match request:
        case EnterMatch():
            job = partial(entry.enter_match, record, requester, request, dice)
            return await run_fight_job(record, job)
        case EndFight():
            return steps.close_match(record, AccessChanged("closed", requester.user_id))
        case DeclineDuel():
            is_invited = requester.user_id == record.access.invited_user_id
            return steps.close_match(
                record, AccessChanged("declined" if is_invited else "withdrawn", requester.user_id)
            )
        case CloseAbandoned():
            await check_replaceable(record, requester.user_id, request, store)
            return steps.close_match(record, AccessChanged("abandoned"))
        case ForfeitAbsent():
            absent = await _list_absent_fighters(record, requester.user_id, store)
            events = [AccessChanged("forfeited", fighter=fighter.ref) for fighter in absent]
            return steps.apply_match_actions(record, _build_leave_actions(record, absent), dice, events)
        case ConsentToUndo():
            check_undoable(record)
            if not record.is_unchanged_since(request.step):
                raise UserError("match.stale_undo")
            return await undo.rewind_steps(record, requester, RewindSteps(), store, dice)
        case Leave() if (fighter := record.fight.fighters[request.by]).is_on_field:
            return steps.apply_match_actions(record, _build_leave_actions(record, [fighter]), dice)
        case _:
            return await run_rules(record, [request], partial(steps.apply_match_actions, record, [request], dice))


def _build_leave_actions(record: FightRecord, fighters: list[Fighter]) -> list[Action]:
    """Return the actions that remove `fighters`. The NPCs that they added go too, if another player still fights."""
    assert record.access.match
    all_fighters, entrants = record.fight.fighters, record.access.match.entrants
    actions: list[Action] = [Leave(fighter.id) for fighter in fighters]
    npcs = [
        *(all_fighters[npc_id] for npc_id in entrants[fighter.id].npc_ids if npc_id in all_fighters)
        for fighter in fighters
    ]
    has_other_player = any(
        all_fighters[fighter_id].is_fighting and all_fighters[fighter_id] not in fighters for fighter_id in entrants
    )
    npc_ids = tuple(npc.id for npc in npcs if npc.is_fighting or npc.hidden)
    return [*actions, RemoveEntities(npc_ids)] if npc_ids and has_other_player else actions


async def _get_remaining_minutes(record: FightRecord, timeout_seconds: int, store: Store) -> int:
    """Return the minutes, rounded up, until the last change is `timeout_seconds` old, or 0 if it is."""
    (last_entry,) = await store.journal.read_entries(record.id, record.last_change_step, record.last_change_step)
    return max(0, ceil((last_entry.timestamp + timeout_seconds - utcnow().timestamp()) / 60))


async def check_replaceable(record: FightRecord, user_id: int, request: CloseAbandoned, store: Store) -> None:
    """Raise `UserError` unless the match is idle, or `request` allows replacing one that only `user_id` plays in."""
    fighters, owners = record.fight.fighters, record.access.owners
    player_ids = {owner_id for fighter_id, owner_id in owners.items() if fighters[fighter_id].is_on_field}
    if request.may_close_own and player_ids == {user_id}:
        return
    timeout_seconds = ABANDON_TIMEOUT_SECONDS if record.fight.state.round else CHALLENGE_TIMEOUT_SECONDS
    if minutes := await _get_remaining_minutes(record, timeout_seconds, store):
        if not record.fight.state.round:
            raise UserError("match.challenge_open", user=record.access.invited_user_id, minutes=minutes)
        is_joinable = not isinstance(record.access.match, DuelMatch) and record.find_owned_fighter(user_id) is None
        raise UserError("match.joinable" if is_joinable else "match.active", minutes=minutes)


async def _list_absent_fighters(record: FightRecord, user_id: int, store: Store) -> list[Fighter]:
    """Return the other players' fighters that the match has awaited for too long. Raise `UserError` if none is."""
    state, fighters = record.fight.state, record.fight.fighters
    defenders = {prompt.defender_id: fighters[prompt.defender_id] for prompt in state.prompts}
    awaited = list(defenders.values()) or turns.list_awaited_fighters(state, fighters)
    absent = [fighter for fighter in awaited if not fighter.npc]
    if not absent or any(record.access.owners.get(fighter.id) == user_id for fighter in absent):
        raise UserError("match.nobody_absent")
    if minutes := await _get_remaining_minutes(record, FORFEIT_TIMEOUT_SECONDS, store):
        raise UserError("match.too_early", minutes=minutes)
    return absent


def check_undoable(record: FightRecord) -> None:
    """Raise `UserError` unless `record` is a duel with a step after the one that began it."""
    match = record.access.match
    if not isinstance(match, DuelMatch) or not 0 < match.begin_step < record.history.head_step:
        raise UserError("cannot_undo", most=0)
