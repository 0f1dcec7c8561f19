"""The fight as one side knows it, with assumed numbers in place of hidden ones."""

from functools import cache
from itertools import chain

from msgspec.structs import replace

from rules.model.catalogue import get_builtin_catalogue
from rules.model.fight import Fight
from rules.model.fighter import Effect, Fighter
from rules.model.manoeuvres import ModifierEffect
from rules.model.sheet import Armour, Item
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer

_ASSUMED_ABILITY = 4
_ASSUMED_ARMOUR = Armour(head=1, body=2, limbs=1)
_ASSUMED_POWER = 6


def project_fight(fight: Fight, side: str, *, open_numbers: bool) -> tuple[Fight, bool]:
    """Return the projection of `fight` for `side`, and whether it contains assumed numbers."""
    owned_ids = frozenset(fighter.id for fighter in fight.fighters.values() if fighter.side == side)
    viewer = Viewer(owned_ids=owned_ids, open_numbers=open_numbers)
    projection = FightView(fight, viewer).fight
    known_fighters = [fighter for fighter in projection.fighters.values() if viewer.knows_numbers(fighter)]
    assumed_fighters = {
        fighter.id: _assume_numbers(fighter, known_fighters)
        for fighter in projection.fighters.values()
        if not viewer.knows_numbers(fighter)
    }
    return replace(projection, fighters=projection.fighters | assumed_fighters), bool(assumed_fighters)


def _assume_numbers(fighter: Fighter, known_fighters: list[Fighter]) -> Fighter:
    """Return `fighter` as a lightly armoured professional. Its placeholder zeros would make it look harmless."""
    form = replace(fighter.form, brawl=_ASSUMED_ABILITY, shoot=_ASSUMED_ABILITY, acrobatics=_ASSUMED_ABILITY)
    return replace(
        fighter,
        forms=(form,),
        armour=_ASSUMED_ARMOUR,
        gear=tuple(map(_assume_power, fighter.gear)),
        effects=tuple(_assume_modifier(effect, known_fighters) for effect in fighter.effects),
    )


def _assume_modifier(effect: Effect, known_fighters: list[Fighter]) -> Effect:
    """Return `effect` with the modifier of its manoeuvre, if that is built in or belongs to one of `known_fighters`."""
    own_manoeuvres = (manoeuvre for fighter in known_fighters for manoeuvre in fighter.manoeuvres)
    for manoeuvre in chain(own_manoeuvres, get_builtin_catalogue().manoeuvres):
        for source in (*manoeuvre.effects, *manoeuvre.self_effects) if manoeuvre.name == effect.name else ():
            if isinstance(source, ModifierEffect) and source.scope is effect.column:
                return replace(effect, modifier=source.modifier)
    return effect


def _assume_power(item: Item) -> Item:
    power = _get_catalogue_powers().get(item.weapon.name, _ASSUMED_POWER)
    return replace(item, weapon=replace(item.weapon, power=power))


@cache
def _get_catalogue_powers() -> dict[str, int]:
    return {weapon.name: weapon.power for weapon in get_builtin_catalogue().weapons}
