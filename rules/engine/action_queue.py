"""Actions that are queued for a fighter's next turn, and the fallback for a target that is gone by then.

These functions accept a viewer's projection, so that a fallback never selects a hidden fighter.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum, auto
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from rules.core.errors import UserError
from rules.core.record import Record
from rules.engine.action_specs import SPECS_BY_KEY, get_spec
from rules.engine.dispatch import is_allowed, simulate_action
from rules.mechanics import movement, turns
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import Attack, FighterAction, Pass, UseManoeuvre
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects

OUT_OF_TURN_REASONS = ("not_your_turn", "already_acted")
"""The reasons of the errors that waiting for the fighter's next turn resolves."""
_TARGET_FIELDS = ("targets", "target_ids", "toward", "opponent")
_MAX_FALLBACK_CANDIDATES = 8


class Fallback(StrEnum):
    ASK = auto()
    NEAREST = auto()
    PASS = auto()


class QueuedAction(Record, frozen=True):
    """An action, as the key of its `ActionSpec` and its fields, for the fighter's first turn in `round` or later.

    Attributes:
        is_free: Whether it leaves the fighter's action unspent. Free actions run first.
        defeated_ids: The targets that were already out of the fight when it was queued, and so are not gone.
        fallback_target_id: The replacement for a target that is gone. It takes precedence over `fallback`.
        status: "offered" until the user confirms it. If it is refused, "failed", and "reported" once the user is told.
        released_step: The step at which the user asked to run it despite an undo or a pause.
        speech: The text that the fighter says in the same step.
    """

    key: str
    fields: dict[str, Any]
    round: int
    is_free: bool = False
    defeated_ids: tuple[int, ...] = ()
    fallback: Fallback = Fallback.ASK
    fallback_target_id: int | None = None
    status: Literal["offered", "queued", "failed", "reported"] = "offered"
    released_step: int = 0
    speech: str = ""

    @property
    def fighter_id(self) -> int:
        return int(self.fields["by"])

    @property
    def role(self) -> tuple[str, ...]:
        """A fighter's sequence has one action in each role: all that spend the turn share one, and free ones do not."""
        return (self.key, self.fields.get("name", "")) if self.is_free else ()

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "reported")

    def decode_action(self) -> FighterAction:
        action: FighterAction = msgspec.convert(self.fields, SPECS_BY_KEY[self.key].action_type)
        return action


def project_next_turn(fight: Fight, fighter_id: int) -> Fight:
    """Return `fight` as if the fighter's next turn had opened, or `fight` itself if the fighter may act now."""
    state, fighter = fight.state, fight.fighters.get(fighter_id)
    if fighter is None or not state.round or fighter.incapacity or turns.is_ready(state, fight.fighters, fighter):
        return fight
    return replace(fight, state=replace(state, round=state.round + 1, acting_side=fighter.side, previous_turn=None))


def build_queued_action(fight: Fight, action: FighterAction) -> QueuedAction:
    """Return `action` for its fighter's next turn, whether or not it is legal at present."""
    fighter = fight.fighters[action.by]
    return QueuedAction(
        get_spec(type(action)).key,
        msgspec.json.decode(msgspec.json.encode(action)),
        max(fight.state.round, fighter.last_acted_round + 1),
        _is_free_action(fight, action),
        tuple(target_id for target_id in list_target_ids(action) if not _is_active(fight, target_id)),
    )


def _is_free_action(fight: Fight, action: FighterAction) -> bool:
    """Return whether `action` leaves its fighter's next action unspent.

    One that is illegal at present, such as opening a door that a queued move reaches, is free unless a fighter who has
    acted gets the error `already_acted` for it.
    """
    fight = project_next_turn(_clear_prompts(fight), action.by)
    fighter = fight.fighters[action.by]
    with suppress(UserError):
        fighter_after = simulate_action(fight, action).fighters.get(action.by, fighter)
        return fighter_after.last_acted_round == fighter.last_acted_round
    spent_fighter = replace(fighter, last_acted_round=fight.state.round)
    try:
        simulate_action(replace(fight, fighters={**fight.fighters, fighter.id: spent_fighter}), action)
    except UserError as error:
        return error.reason != "already_acted"
    return True


def _clear_prompts(fight: Fight) -> Fight:
    return replace(fight, state=replace(fight.state, prompts=()))


def list_target_ids(action: FighterAction) -> tuple[int, ...]:
    value = getattr(action, field) if (field := _find_target_field(action)) else ()
    return value if isinstance(value, tuple) else (value,)


def list_enemies(fight: Fight, fighter: Fighter) -> list[Fighter]:
    """Return the fighting enemies of `fighter`, nearest first."""

    def get_sort_key(enemy: Fighter) -> float:
        distance = movement.get_distance(fight.state, fighter, enemy)
        return math.inf if distance is None else distance

    enemies = (other for other in fight.fighters.values() if other.is_enemy_of(fighter) and other.is_fighting)
    return sorted(enemies, key=get_sort_key)


def is_for_ally(fight: Fight, action: FighterAction) -> bool:
    """Return whether `action` is a manoeuvre that helps its target, so that no enemy may replace that."""
    return isinstance(action, UseManoeuvre) and any(
        manoeuvre.name == action.name and manoeuvre.affects is Affects.ALLY
        for manoeuvre in lookup.list_manoeuvres(fight.rules, fight.fighters[action.by])
    )


def resolve_action(fight: Fight, queued: QueuedAction) -> FighterAction:
    """Return the action to submit: without the targets that are gone or, if none remains, the fallback.

    Raise `UserError` if the fallback is to ask the user, or if it has no target either.
    """
    action = queued.decode_action()
    target_ids = list_target_ids(action)
    remaining_ids = tuple(
        target_id
        for target_id in target_ids
        if _is_active(fight, target_id) or (target_id in queued.defeated_ids and _is_present(fight, target_id))
    )
    if remaining_ids == target_ids:
        return action
    if remaining_ids:
        return _replace_targets(action, remaining_ids)
    if is_for_ally(fight, action):
        if queued.fallback is Fallback.PASS:
            return Pass(action.by)
    elif queued.fallback_target_id is not None:
        if _is_active(fight, queued.fallback_target_id):
            return _retarget_action(action, queued.fallback_target_id)
    elif queued.fallback is Fallback.PASS:
        return Pass(action.by)
    elif queued.fallback is Fallback.NEAREST and (enemies := list_enemies(fight, fight.fighters[action.by])):
        candidates = [_retarget_action(action, enemy.id) for enemy in enemies[:_MAX_FALLBACK_CANDIDATES]]
        return next((candidate for candidate in candidates if is_allowed(fight, candidate)), candidates[0])
    raise UserError("queue.target_gone")


def find_error(fight: Fight, sequence: Iterable[QueuedAction]) -> UserError | None:
    """Return the error that one fighter's `sequence` would raise if its turn opened in the present state, if any."""
    fight = _clear_prompts(fight)
    for queued in sequence:
        fight = project_next_turn(fight, queued.fighter_id)
        try:
            action = resolve_action(fight, queued)
            fight = simulate_action(fight, action).build_fight()
        except UserError as error:
            return error
        if isinstance(action, Pass):
            break
    return None


def _find_target_field(action: FighterAction) -> str | None:
    return next((field for field in _TARGET_FIELDS if getattr(action, field, None) is not None), None)


def _replace_targets(action: FighterAction, target_ids: tuple[int, ...]) -> FighterAction:
    field = _find_target_field(action)
    assert field, f"{action!r} has no target"
    return replace(action, **{field: target_ids if isinstance(getattr(action, field), tuple) else target_ids[0]})


def _retarget_action(action: FighterAction, target_id: int) -> FighterAction:
    """Return `action` against `target_id`, without the overrides that described its original target."""
    if isinstance(action, Attack):
        action = replace(action, distance=None, cover=None, through=None, pierce=False, defence=None)
    return _replace_targets(action, (target_id,))


def _is_present(fight: Fight, entity_id: int) -> bool:
    fighter = fight.fighters.get(entity_id)
    return entity_id in fight.state.vehicles if fighter is None else fighter.is_on_field and not fighter.is_dead


def _is_active(fight: Fight, entity_id: int) -> bool:
    if vehicle := fight.state.vehicles.get(entity_id):
        return not vehicle.is_wrecked
    return entity_id in fight.fighters and fight.fighters[entity_id].is_fighting
