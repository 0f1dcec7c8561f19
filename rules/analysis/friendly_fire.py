"""Detection of attacks on allies and neutrals."""

from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle


def is_friendly_target(fight: Fight, attacker: Fighter, target: Fighter | Vehicle) -> bool:
    """Return whether `target` is an ally of `attacker` or a neutral, or is a vehicle that carries one."""
    return any(
        fighter.is_neutral or fighter.side == attacker.side for fighter in _list_endangered_fighters(fight, target)
    )


def is_allied_target(fight: Fight, attacker: Fighter, target: Fighter | Vehicle) -> bool:
    """Return whether `target` is on the side of `attacker`, or is a vehicle that carries a fighter of that side."""
    return any(fighter.side == attacker.side for fighter in _list_endangered_fighters(fight, target))


def _list_endangered_fighters(fight: Fight, target: Fighter | Vehicle) -> list[Fighter]:
    if isinstance(target, Fighter):
        return [target]
    return [fighter for fighter in fight.fighters.values() if fighter.vehicle_id == target.id and not fighter.is_dead]
