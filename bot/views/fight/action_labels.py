"""Localized labels for the action candidates that the action panel offers."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.locales import Localizer
from rules.core.record import NamedRecord
from rules.engine.action_specs import get_spec
from rules.mechanics import movement
from rules.model import actions
from rules.model.fight import Fight


class _LabelParts(NamedTuple):
    """`variant` selects the phrase `deed.<key>.<variant>`, and `object_name` fills its placeholder."""

    object_name: str = ""
    variant: str = ""


def format_action_label(fight: Fight, action: actions.FighterAction, localizer: Localizer) -> str:
    object_name, variant = _get_label_parts(fight, action, localizer)
    phrase_key = f"deed.{get_spec(type(action)).key}"
    return localizer(f"{phrase_key}.{variant}" if variant else phrase_key, thing=object_name)


def format_distance_change(fight: Fight, action: actions.FighterAction) -> str:
    """Return the distance to the destination before and after `action`, or "" if it is not a move toward an entity."""
    if not isinstance(action, actions.Move) or action.toward is None or action.metres is None:
        return ""
    destination = fight.state.vehicles.get(action.toward) or fight.fighters[action.toward]
    distance = movement.get_distance(fight.state, fight.fighters[action.by], destination) or 0
    return f"{distance} → {max(0, distance - action.metres)} m"


def list_pickup_names(fight: Fight, action: actions.PickUp, language: str) -> tuple[str, ...]:
    """Return the display name of the weapon, with its owner's name if it is another fighter's, and then its aliases."""
    owner = fight.fighters[action.owner or action.by]
    weapon = _find_label((item.weapon for item in owner.gear), action.weapon)
    owner_suffix = "" if owner.id == action.by else f" ({owner.name})"
    return weapon.get_name(language) + owner_suffix, *weapon.aliases


def _get_label_parts(fight: Fight, action: actions.FighterAction, localizer: Localizer) -> _LabelParts:
    fighter, vehicles, language = fight.fighters[action.by], fight.state.vehicles, localizer.language
    match action:
        case actions.Draw() | actions.Drop():
            return _LabelParts(_find_label((item.weapon for item in fighter.gear), action.weapon).get_name(language))
        case actions.PickUp():
            return _LabelParts(list_pickup_names(fight, action, language)[0])
        case actions.Transform():
            return _LabelParts(_find_label(fighter.forms, action.form).get_name(language))
        case actions.TakePosture():
            return _LabelParts(variant=action.posture)
        case actions.TakeCover():
            return _LabelParts(variant=action.cover)
        case actions.Defend():
            return _LabelParts(localizer.translate_enum(action.how))
        case actions.Move(metres=int(metres), toward=int(entity_id)):
            is_run = metres > movement.get_remaining_distance(fight.rules, fight.state, fighter)
            destination = vehicles.get(entity_id) or fight.fighters[entity_id]
            return _LabelParts(destination.name, "away" if metres < 0 else "run" if is_run else "")
        case actions.Embark():
            return _LabelParts(vehicles[action.vehicle].name, "drive" if action.drive else "")
        case actions.SetSpeed():
            return _LabelParts(str(action.speed))
        case actions.Drive(rival=int(rival_id)):
            return _LabelParts(vehicles[rival_id].name, "chase")
        case actions.Drive():
            return _LabelParts(localizer.translate_enum(action.manoeuvre))
        case actions.Overtake(enabled=False):
            return _LabelParts(variant="cancel")
    return _LabelParts()


def _find_label(labels: Iterable[NamedRecord], name: str | None) -> NamedRecord:
    return next(label for label in labels if label.name == name)
