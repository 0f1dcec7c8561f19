"""Enumerates a fighter's legal actions.

`fight` may be the full state or a viewer's projection (`FightView.fight`). A projection is judged by its placeholder
numbers, so the result is exact only for a fighter whose numbers the viewer knows.
"""

from collections.abc import Iterator

from rules.engine.action_specs import ACTION_SPECS, get_spec
from rules.engine.dispatch import is_allowed
from rules.model.actions import FighterAction
from rules.model.fight import Fight


def generate_candidates(fight: Fight, fighter_id: int, *action_types: type[FighterAction]) -> Iterator[FighterAction]:
    """Lazily yield the fighter's candidates of `action_types` (default: all), without checking that they are legal.

    A search that applies every candidate anyway should use this and catch `UserError`.
    """
    fighter = fight.fighters.get(fighter_id)
    if fighter is None or not fighter.is_on_field:
        return
    for spec in map(get_spec, action_types) if action_types else ACTION_SPECS:
        yield from spec.generate_candidates(fight, fighter)


def generate_legal_actions(
    fight: Fight, fighter_id: int, *action_types: type[FighterAction]
) -> Iterator[FighterAction]:
    """Lazily yield the fighter's candidates of `action_types` (default: all) that `apply_action` accepts."""
    return (action for action in generate_candidates(fight, fighter_id, *action_types) if is_allowed(fight, action))
