"""One access policy for each mode. A policy runs under the session's lock."""

from collections.abc import Callable

from bot.sessions import permissions, roleplay
from bot.sessions.requests import (
    CloseAbandoned,
    ConsentToUndo,
    CosmeticRequest,
    DeclineDuel,
    EnterMatch,
    ForfeitAbsent,
    MatchRequest,
    Requester,
    ResumeAuto,
    SessionRequest,
)
from bot.store.fights.record import FightRecord
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.core.record import Action
from rules.engine.manoeuvre_candidates import MAX_NAMED_TARGETS
from rules.model.actions import Attack, Drive, FighterAction, Load, TakeCover, UseManoeuvre
from rules.model.matches import MAX_ARENA_PLAYERS, ArenaMatch, DuelMatch

type AccessPolicy = Callable[[FightRecord, Requester, SessionRequest], None]


def authorize_request(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    """Raise `UserError` unless the policy of the fight's mode lets `requester` submit `request`."""
    if isinstance(request, CosmeticRequest):
        roleplay.authorize_request(record, requester, request)
    else:
        _POLICIES_BY_MATCH_TYPE[type(record.access.match)](record, requester, request)


def _authorize_with_gm(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    if isinstance(request, MatchRequest):
        raise UserError("stale.button")
    permissions.authorize_request(record, requester, request)


def _authorize_in_arena(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    """Anyone may join once, up to `MAX_ARENA_PLAYERS`. Joining adds NPCs, so it cannot be repeated."""
    if isinstance(request, EnterMatch):
        check_arena_joinable(record, requester.user_id)
    else:
        _authorize_in_match(record, requester, request)


def check_arena_joinable(record: FightRecord, user_id: int) -> None:
    """Raise `UserError` if `user_id` has already joined the arena fight `record`, or it is full."""
    if (fighter := record.find_owned_fighter(user_id)) is not None:
        raise UserError("match.has_left" if fighter.presence is Presence.GONE else "already_joined", who=fighter.ref)
    if len(record.access.owners) >= MAX_ARENA_PLAYERS:
        raise UserError("match.full", limit=MAX_ARENA_PLAYERS)


def _authorize_in_duel(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    """Only the invited user may accept, and no fighter acts before that."""
    invited_id, is_duellist = record.access.invited_user_id, requester.user_id in record.access.user_ids
    if isinstance(request, EnterMatch | DeclineDuel):
        if record.fight.state.round:
            raise UserError("match.duel_begun")
        if requester.user_id != invited_id and not (is_duellist and isinstance(request, DeclineDuel)):
            raise UserError("match.not_invited", user=invited_id)
    elif isinstance(request, ConsentToUndo):
        if not is_duellist:
            raise UserError("match.not_playing")
        if record.access.owners.get(request.asker_id) == requester.user_id:
            raise UserError("match.own_undo")
    elif isinstance(request, FighterAction | ForfeitAbsent) and not record.fight.state.round:
        raise UserError("match.not_accepted", user=invited_id)
    else:
        _authorize_in_match(record, requester, request)


def _authorize_in_match(record: FightRecord, requester: Requester, request: SessionRequest) -> None:
    """A player controls their own fighter. A manager's privilege covers game actions, but no takeover or undo."""
    if isinstance(request, CloseAbandoned) or requester.user_id == 0:
        return
    if isinstance(request, ForfeitAbsent | ResumeAuto):
        fighter = record.find_owned_fighter(requester.user_id)
        if fighter is None or not fighter.is_on_field:
            raise UserError("match.not_playing")
    elif isinstance(request, FighterAction):
        permissions.authorize_request(record, requester, request)
        if _has_overrides(request):
            raise UserError("match.no_overrides")
        if isinstance(request, UseManoeuvre) and len(request.target_ids) > MAX_NAMED_TARGETS:
            raise UserError("match.too_many_targets", limit=MAX_NAMED_TARGETS)
    elif not (requester.is_privileged and isinstance(request, Action)):
        raise record.access.build_gm_only_error()


def _has_overrides(action: FighterAction) -> bool:
    """Return whether `action` has a user-supplied value that affects its outcome and that only a GM could verify."""
    match action:
        case Attack():
            return bool(action.modifier) or (action.distance, action.cover, action.through) != (None, None, None)
        case UseManoeuvre():
            return bool(action.modifier)
        case Drive():
            return bool(action.modifier or action.difficulty)
        case TakeCover():
            return action.durability is not None
        case _:
            return isinstance(action, Load)


_POLICIES_BY_MATCH_TYPE: frozendict[type, AccessPolicy] = frozendict(
    {type(None): _authorize_with_gm, ArenaMatch: _authorize_in_arena, DuelMatch: _authorize_in_duel}
)
