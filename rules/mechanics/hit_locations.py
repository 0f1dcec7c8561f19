"""Aim modifiers and hit locations (L1 to L3)."""

from rules.core.enums import Aim, Part
from rules.core.errors import UserError
from rules.dice.sources import Dice
from rules.mechanics.checks import get_chance
from rules.model.events import Modifier
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet, Weapon

_LUCKY_MARGIN = -4


def check_aim(rules: Rulebook, target: Sheet, aim: Aim | None) -> None:
    if aim is Aim.TYRE:
        raise UserError("cannot_aim.tyre")
    if aim is not None and not rules.switches.locations:
        raise UserError("cannot_aim.locations_off")
    if aim is Aim.WEAPON and target.held_item is None:
        raise UserError("cannot_aim.no_weapon")


def get_aim_modifier(rules: Rulebook, attacker: Sheet, target: Sheet, aim: Aim) -> Modifier:
    """L1, L2. Return the to-hit modifier for `aim`. The side that faces the attacker's main hand is the near side."""
    if aim is Aim.TYRE:
        return Modifier("aim.tyre", rules.chases.tyre)
    part = aim.part
    if part is None:
        return Modifier("aim.random", 0)
    if part is Part.WEAPON:
        aim_key = f"{target.held_item.weapon.size if target.held_item else 'long'}_weapon"
    elif part.kind in ("arm", "hand", "leg"):
        aim_key = f"{'near' if part.side == attacker.off_hand_side else 'far'}_{part.kind}"
    else:
        aim_key = "eye_slit" if aim.slit else part.kind
    return Modifier(f"aim.{aim_key}", rules.aims[aim_key])


def get_near_miss_threshold(rules: Rulebook, weapon: Weapon, aim: Aim | None, margin: int) -> int:
    """L3. Return the highest roll that fails by 1 and still hits the torso, or 0 if `aim` allows no near miss."""
    if aim is Aim.VITALS or (aim in (Aim.BRAIN, Aim.HEAD) and not weapon.is_thrusting):
        return get_chance(rules, margin + 1)
    return 0


def get_on_target_threshold(rules: Rulebook, aim: Aim | None, margin: int) -> int:
    """L3. Return the highest roll that hits the aimed part. A successful roll above it is a lucky hit."""
    if margin >= _LUCKY_MARGIN or aim in (None, Aim.RANDOM, Aim.TORSO, Aim.TYRE) or not rules.switches.lucky_hits_stray:
        return 100
    return max(0, 10 + 2 * (margin - _LUCKY_MARGIN))


def roll_side(dice: Dice) -> str:
    return "left" if dice.roll_total("side", count=1, sides=2) == 1 else "right"


def roll_part(rules: Rulebook, dice: Dice, target: Sheet, near_side: str) -> tuple[Part, int]:
    """L1. Roll a random hit location, and return the part and the roll."""
    roll = dice.roll_total("location", count=3, sides=6)
    proximity, _, kind = rules.location_results[roll].rpartition("_")
    if kind == "weapon" and target.held_item is None:
        return Part.TORSO, roll
    if proximity:
        far_side = "right" if near_side == "left" else "left"
        return Part(f"{near_side if proximity == 'near' else far_side}_{kind}"), roll
    return Part(f"{roll_side(dice)}_{kind}" if kind in ("hand", "foot", "eye") else kind), roll
