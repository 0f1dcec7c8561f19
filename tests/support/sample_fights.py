"""Builders for small fights that use the built-in catalogue."""

from random import Random

from msgspec.structs import replace

from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.model import actions
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.fight import Fight
from rules.model.rulebook import build_rulebook
from rules.model.sheet import Form, Item, Sheet


def make_sheet(name, weapon=None, *, brawl=0, shoot=0, acrobatics=0, **sheet_fields):
    gear = tuple(Item(entry) for entry in get_builtin_catalogue().weapons if entry.name == weapon)
    assert len(gear) == bool(weapon)
    return Sheet(name, forms=(Form(brawl=brawl, shoot=shoot, acrobatics=acrobatics),), gear=gear, **sheet_fields)


def get_builtin_sheet(name):
    return next(
        sheet for sheet in (*get_builtin_catalogue().ready_made, *get_builtin_catalogue().npcs) if sheet.name == name
    )


def apply_actions(fight, *action_sequence):
    for action in action_sequence:
        fight, _ = apply_action(fight, action, RandomDice(Random(0)))
    return fight


def build_fight(players, enemies, **switches):
    """Return a fight that has not begun, and the ids of `players` and `enemies` in order."""
    troops = tuple(enemy if isinstance(enemy, Troop) else Troop(enemy) for enemy in enemies)
    fight = apply_actions(
        Fight(build_rulebook([{"switches": switches}])), *map(actions.Join, players), actions.AddNpcs(troops)
    )
    return fight, list(fight.fighters)


def update_fighter(fight, fighter_id, **changes):
    return replace(fight, fighters={**fight.fighters, fighter_id: replace(fight.fighters[fighter_id], **changes)})
