"""Computes the change that a request makes to a fight, without writing to the database."""

from functools import partial
from secrets import randbits
from typing import NamedTuple

from msgspec.structs import replace

from bot.sessions import permissions
from bot.sessions.requests import AccessRequest, Requester, StartFight
from bot.sessions.rules_runner import run_rules
from bot.store.database import Database
from bot.store.fights import claims, patches
from bot.store.fights.claims import ClaimUpdate
from bot.store.fights.record import AccessControl, FightRecord, UndoPosition
from rules.core.record import Action
from rules.dice.sources import Dice
from rules.engine.dispatch import apply_action
from rules.model.actions import EndFight
from rules.model.events import AccessChanged, Event, FightOpened
from rules.model.fight import Fight, FightState
from rules.model.rulebook import Rulebook


class Transition(NamedTuple):
    record: FightRecord
    events: tuple[Event, ...]
    parent: int = 0
    patches: patches.PatchPair = patches.NO_PATCHES
    claims: ClaimUpdate | None = None


def open_fight(
    guild_id: int, channel_id: int, rules: Rulebook, requester: Requester, request: StartFight
) -> Transition:
    fight = Fight(rules, FightState(request.title), {}, step=1)
    return Transition(
        FightRecord(randbits(56), guild_id, channel_id, fight, AccessControl((requester.user_id,), request.language)),
        (FightOpened(request.title),),
    )


async def apply_game_action(
    record: FightRecord, requester: Requester, action: Action, database: Database, dice: Dice
) -> Transition:
    fight, events = await run_rules(record, [action], partial(apply_action, record.fight, action, dice))
    if requester.is_privileged and isinstance(action, EndFight):
        events = (AccessChanged("closed", requester.user_id), *events)
    changed_ids = patches.find_changed_fighters(record.fight, fight)
    before, after = patches.compute_patches(record.fight, fight, changed_ids)
    claim_update = None
    if claim_changes := claims.find_claim_changes(record.fight, fight, changed_ids):
        claim_update = ClaimUpdate(database, record)
        await claim_update.apply_action(fight, claim_changes)
        before, after = (
            replace(before, characters=claim_update.old_states),
            replace(after, characters=claim_update.new_states),
        )
    access = permissions.update_access(record.access, requester, action, events)
    new_record = FightRecord(record.id, record.guild_id, record.channel_id, fight, access, UndoPosition(fight.step))
    return Transition(new_record, events, record.history.head_step, (before, after), claim_update)


def build_settings_step(record: FightRecord) -> Transition:
    """Return an empty step for a change of access, timers or automatic sides. It cannot be undone, and ends redo."""
    fight = replace(record.fight, step=record.fight.step + 1)
    return Transition(replace(record, fight=fight, history=UndoPosition(record.history.head_step)), ())


def apply_access_request(record: FightRecord, requester: Requester, request: AccessRequest) -> Transition:
    access, events = permissions.change_access(record, requester, request)
    return build_settings_step(replace(record, access=access))._replace(events=events)
