"""Range, cover and fire modes (G1 to G5, G7)."""

from rules.core import limits
from rules.core.enums import Cover, FireMode, WeaponClass
from rules.core.errors import UserError
from rules.mechanics import weapons
from rules.mechanics.conditions import smoke
from rules.mechanics.maps import queries
from rules.model.actions import Attack, Move, Nock, Reload
from rules.model.fight import FightState, Strike
from rules.model.fighter import Fighter
from rules.model.rulebook import RangeBand, Rulebook
from rules.model.sheet import Item, Weapon
from rules.model.vehicle import Vehicle

_MIN_AUTO_ROUNDS = 2
_ROUNDS_PER_HIT = 3
_POINTS_PER_HIT = 10


def get_hit_limit(bullet_count: int) -> int:
    """G5. Return the maximum hit count for `bullet_count` rounds of full auto at one target."""
    return -(-bullet_count // _ROUNDS_PER_HIT)


def get_hit_thresholds(chance: int, bullet_count: int) -> tuple[int, ...]:
    """G5. Return the highest d100 roll that scores one hit, two hits and so on. There is always at least one."""
    return tuple(range(chance, -1, -_POINTS_PER_HIT)[: get_hit_limit(bullet_count)])


def get_burst_rounds(rules: Rulebook) -> int:
    """G4. Return the rounds in a burst. A stored rulebook can exceed `limits.MAX_BULLETS`."""
    return min(rules.shooting.burst_rounds, limits.MAX_BULLETS)


def get_default_auto_rounds(rules: Rulebook) -> int:
    """G5. Return the default rounds of full auto. A stored rulebook can exceed `limits.MAX_BULLETS`."""
    return min(rules.shooting.auto_bullets, limits.MAX_BULLETS)


def allocate_bullets(rules: Rulebook, item: Item, action: Attack) -> list[int]:
    """G4, G5. Return the rounds fired at each target. Only full auto has several targets, and splits evenly."""
    weapon, target_count = item.weapon, len(action.targets)
    if action.mode is not FireMode.SINGLE and (weapon.kind is not WeaponClass.GUN or action.mode not in weapon.modes):
        raise UserError("bad_mode", weapon=weapon.label, mode=action.mode)
    if action.mode is not FireMode.AUTO:
        rounds = get_burst_rounds(rules) if action.mode is FireMode.BURST else 1
        if target_count != 1 or action.bullets not in (None, rounds):
            raise UserError("bad_mode.not_auto")
        return [rounds]
    min_bullets, max_per_target = max(_MIN_AUTO_ROUNDS, target_count), rules.switches.auto_max
    bullet_count = action.bullets
    if bullet_count is None:
        available = min(item.loaded, max_per_target * target_count) if max_per_target else item.loaded
        bullet_count = max(min_bullets, min(get_default_auto_rounds(rules), available))
    if bullet_count < min_bullets:
        raise UserError("bad_mode.too_few", fewest=min_bullets)
    if max_per_target and bullet_count > max_per_target * target_count:
        raise UserError("bad_mode.too_many", most=max_per_target)
    return [bullet_count // target_count + (index < bullet_count % target_count) for index in range(target_count)]


def check_loaded(attacker: Fighter, item: Item, rounds: int) -> None:
    weapon = item.weapon
    if weapon.kind is WeaponClass.BOW and not item.loaded:
        raise UserError("not_nocked", suggested_action=Nock(attacker.id), weapon=weapon.label)
    if weapon.kind is WeaponClass.GUN and item.loaded < rounds:
        suggested_action = Reload(attacker.id) if weapons.can_refill(attacker, item) else None
        reason = "no_ammo.too_few" if item.loaded else "no_ammo" if suggested_action else "no_ammo.no_spare"
        raise UserError(
            reason, suggested_action=suggested_action, weapon=weapon.label, loaded=item.loaded, rounds=rounds
        )


def get_maximum_range(rules: Rulebook, weapon: Weapon) -> int:
    """G1. Return the greatest distance, in metres, at which the ranged `weapon` can attack."""
    return rules.ranges[-1].times * weapon.range


def get_range_band(rules: Rulebook, weapon: Weapon, distance: int | None, suggested_move: Move | None) -> RangeBand:
    """G1. Return the range band for `distance`, or the first if it is None. Raise `UserError` beyond the last."""
    for band in rules.ranges:
        if distance is None or distance <= band.times * weapon.range:
            return band
    max_distance = get_maximum_range(rules, weapon)
    raise UserError(
        "out_of_range", suggested_action=suggested_move, weapon=weapon.label, distance=distance, most=max_distance
    )


def resolve_cover(state: FightState, attacker: Fighter, target: Fighter | Vehicle, strike: Strike) -> tuple[bool, int]:
    """G2, V5, M5, X8. Return whether the cover penalty applies, and the armour of any cover that is penetrated."""
    if state.smoke and strike.cover is None and smoke.is_line_blocked(state, attacker, target):
        raise UserError("no_line.smoke", target=target.label)
    cover, durability, vehicle_armour = Cover.NONE, None, 0
    if isinstance(target, Fighter):
        cover, durability = target.effective_cover, target.cover_durability
        if target.vehicle_id is not None and target.vehicle_id != attacker.vehicle_id:
            vehicle_armour = state.vehicles[target.vehicle_id].armour
            durability = max(vehicle_armour, durability or 0)
            cover = Cover.FULL if cover is Cover.FULL else Cover.PARTIAL
    map_cover = queries.get_cover(state, attacker, target) if state.battle_map else None
    cover = strike.cover or map_cover or cover
    if strike.cover_durability is not None:
        return False, max(strike.cover_durability, vehicle_armour)
    if cover is Cover.NONE:
        return False, 0
    if strike.pierce:
        if map_cover:
            durability = queries.measure_durability(state, attacker, target)
        if durability is None:
            raise UserError("no_line.how_thick")
        return False, durability
    if cover is Cover.FULL and map_cover and not strike.cover:
        raise UserError("no_line.map", suggested_action=Move(attacker.id, toward=target.id), target=target.label)
    if cover is Cover.FULL:
        raise UserError("no_line")
    return True, 0
