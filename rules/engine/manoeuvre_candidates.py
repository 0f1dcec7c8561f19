"""The manoeuvres to consider for a fighter. The handler decides which are legal."""

from collections.abc import Iterator

from rules.engine.attack_candidates import list_targets
from rules.mechanics import turns
from rules.mechanics.manoeuvre_actions import usage
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import UseManoeuvre
from rules.model.fight import Fight, get_position
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre, Cost, HoldEffect, find_effect

MAX_NAMED_TARGETS = 3


def generate_manoeuvre_uses(fight: Fight, fighter: Fighter) -> Iterator[UseManoeuvre]:
    """Yield each available manoeuvre of `fighter` with each of its sensible targets. Cells are not enumerated."""
    for manoeuvre in list_available_manoeuvres(fight, fighter):
        for target_ids in generate_target_ids(fight, fighter, manoeuvre):
            yield UseManoeuvre(fighter.id, manoeuvre.name, target_ids)


def list_available_manoeuvres(fight: Fight, fighter: Fighter) -> list[CombatManoeuvre]:
    """Return the manoeuvres that `fighter` has uses of, and the action for."""
    is_ready = turns.is_ready(fight.state, fight.fighters, fighter)
    return [
        manoeuvre
        for manoeuvre in (lookup.list_manoeuvres(fight.rules, fighter) if fight.state.round else ())
        if (is_ready or manoeuvre.cost is Cost.FREE) and usage.get_remaining_uses(fighter, manoeuvre) != 0
    ]


def generate_target_ids(fight: Fight, fighter: Fighter, manoeuvre: CombatManoeuvre) -> Iterator[tuple[int, ...]]:
    """Yield each `target_ids` to consider: enemies for a hostile manoeuvre, and everyone else for a friendly one.

    A hold may take a neutral. An area without positions names the first few enemies, or one.
    """
    affects = manoeuvre.affects
    if affects not in (Affects.ALLY, Affects.ENEMY, Affects.AREA):
        yield ()
        return
    others = [other for other in list_targets(fight, fighter) if isinstance(other, Fighter)]
    if affects is Affects.ALLY:
        yield from ((other.id,) for other in others if not other.is_enemy_of(fighter))
        return
    enemies = [other for other in others if other.is_enemy_of(fighter) and other.is_fighting]
    if affects is Affects.AREA:
        unplaced = [enemy for enemy in enemies if enemy.cell is None and get_position(fight.state, enemy) is None]
        if len(unplaced) > 1:
            yield tuple(enemy.id for enemy in unplaced[:MAX_NAMED_TARGETS])
        if not (manoeuvre.range or unplaced):
            yield ()
            return
    yield from ((enemy.id,) for enemy in enemies)
    if find_effect(manoeuvre.effects, HoldEffect):
        yield from ((other.id,) for other in others if other.is_neutral)
