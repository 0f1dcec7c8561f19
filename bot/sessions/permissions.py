"""Authorization of requests and changes to access control. Both run under the session's lock."""

from msgspec.structs import replace

from bot.sessions.requests import (
    AccessRequest,
    AddGm,
    AssignFighters,
    BanUser,
    Requester,
    SessionRequest,
    TakeOver,
    TogglePause,
)
from bot.store.fights.record import ERASED_USER_ID, AccessControl, FightRecord
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.model.actions import Attack, FighterAction, Join
from rules.model.events import AccessChanged, EntityAdded, Event

MAX_GMS = 20
MAX_BANS = 200
MAX_JOINED_FIGHTERS = 6
MAX_JOINED_FIGHTERS_EVER = 20


def authorize_request(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    """Raise `UserError` unless `requester` may submit `request` to the fight of `record`."""
    access, user_id = record.access, requester.user_id
    if isinstance(request, Join):
        _check_join(record, user_id, request)
    if requester.is_privileged or user_id in access.gm_ids:
        return
    access.check_not_banned(user_id)
    if isinstance(request, FighterAction):
        if access.owners.get(request.by) != user_id:
            raise UserError("not_yours")
        if isinstance(request, Attack) and request.defence is not None:
            raise UserError("gm_only.unaware")
        if isinstance(request, Attack) and record.fight.state.battle_map:
            for option in ("distance", "cover", "through"):
                if getattr(request, option) is not None:
                    raise UserError("map.gm_overrides", option=option)
    elif not isinstance(request, Join) or request.approved:
        raise access.build_gm_only_error()
    else:
        _check_player_quota(record, user_id, request)


def _check_player_quota(record: FightRecord, user_id: int, join: Join) -> None:
    """Keep one player from using up the fight's limits on fighters and sides."""
    owned_fighters = [
        fighter
        for fighter_id, fighter in record.fight.fighters.items()
        if record.access.owners.get(fighter_id) == user_id
    ]
    if (
        sum(fighter.presence is not Presence.GONE and not fighter.npc for fighter in owned_fighters)
        >= MAX_JOINED_FIGHTERS
    ):
        raise UserError("too_many.own_fighters", limit=MAX_JOINED_FIGHTERS)
    if join.returning is None and sum(not fighter.npc for fighter in owned_fighters) >= MAX_JOINED_FIGHTERS_EVER:
        raise UserError("too_many.own_arrivals", limit=MAX_JOINED_FIGHTERS_EVER)


def _check_join(record: FightRecord, user_id: int, join: Join) -> None:
    owners = record.access.owners
    if join.returning is not None and owners.get(join.returning) != user_id:
        # A saved character's owner may reclaim it from the user who last controlled it.
        previous_fighter = record.fight.fighters.get(join.returning)
        if not (
            previous_fighter
            and previous_fighter.claim
            and join.claim
            and previous_fighter.claim.character_id == join.claim.character_id
        ):
            raise UserError("not_yours")
    for fighter in record.fight.fighters.values():
        is_present = fighter.presence is not Presence.GONE
        if (
            is_present
            and owners.get(fighter.id) == user_id
            and normalize_name(fighter.group) == normalize_name(join.sheet.name)
        ):
            raise UserError(
                "already_joined.waiting" if fighter.presence is Presence.WAITING else "already_joined", who=fighter.ref
            )


def update_access(
    access: AccessControl, requester: Requester, request: SessionRequest, events: tuple[Event, ...]
) -> AccessControl:
    """Return `access` after `request`: a joining user owns the new fighter, and any user request ends an idle pause."""
    if isinstance(request, Join):
        arrival = next(event for event in events if isinstance(event, EntityAdded))
        access = replace(access, owners={**access.owners, arrival.subject.id: requester.user_id})
    return replace(access, pause_reason=None) if access.pause_reason == "idle" and requester.user_id else access


def change_access(
    record: FightRecord, requester: Requester, request: AccessRequest
) -> tuple[AccessControl, tuple[Event, ...]]:
    """Return the access control after `request`, and the events that report the change."""
    access = record.access
    match request:
        case AddGm(user_id):
            if user_id in access.gm_ids:
                raise UserError("already_gm", user=user_id)
            if len(access.gm_ids) >= MAX_GMS:
                raise UserError("too_many.gms", limit=MAX_GMS)
            return _lift_ban(replace(access, gm_ids=(*access.gm_ids, user_id)), user_id), (
                AccessChanged("shared", user_id),
            )
        case AssignFighters(fighter_ids, user_id):
            fighters = [record.fight.fighters.get(fighter_id) for fighter_id in fighter_ids]
            if not all(fighters):
                raise UserError("gone")
            access = replace(access, owners={**access.owners, **dict.fromkeys(fighter_ids, user_id)})
            events = tuple(AccessChanged("assigned", user_id, fighter.ref) for fighter in fighters if fighter)
            return _lift_ban(access, user_id), events
        case BanUser(user_id):
            if user_id in (access.lead_gm, requester.user_id):
                raise UserError("cannot_kick", user=user_id)
            if len(access.banned_user_ids) >= MAX_BANS:
                raise UserError("too_many.bans", limit=MAX_BANS)
            return replace(
                access,
                gm_ids=tuple(gm_id for gm_id in access.gm_ids if gm_id != user_id),
                owners={fighter_id: owner_id for fighter_id, owner_id in access.owners.items() if owner_id != user_id},
                banned_user_ids=tuple(dict.fromkeys((*access.banned_user_ids, user_id))),
            ), (AccessChanged("kicked", user_id),)
        case TakeOver():
            other_ids = (gm_id for gm_id in access.gm_ids if gm_id not in (requester.user_id, ERASED_USER_ID))
            access = _lift_ban(replace(access, gm_ids=(requester.user_id, *other_ids)), requester.user_id)
            return access, (AccessChanged("taken_over", requester.user_id),)
        case TogglePause(is_idle=True):
            return replace(access, pause_reason="idle"), (AccessChanged("idle"),)
        case TogglePause():
            event = AccessChanged("resumed" if access.pause_reason else "paused")
            return replace(access, pause_reason=None if access.pause_reason else "gm"), (event,)


def _lift_ban(access: AccessControl, user_id: int) -> AccessControl:
    """Return `access` without a ban on `user_id`. Giving a user a role in the fight lifts their ban."""
    return replace(
        access, banned_user_ids=tuple(banned_id for banned_id in access.banned_user_ids if banned_id != user_id)
    )
