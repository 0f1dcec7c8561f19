"""The state of the attack panel: its initial attack, its valid choices, and its encoding in a `custom_id`."""

from msgspec.structs import replace

from bot.commands.fight import panels
from bot.interactions.component_dispatch import parse_argument
from bot.interactions.fight_context import FightContext
from bot.views.common import menus
from bot.views.fight.attack_panel import MAX_TARGETS, AttackDraft, AttackMethod
from rules.analysis.friendly_fire import is_friendly_target
from rules.core import limits
from rules.core.enums import Aim, FireMode, ItemLocation
from rules.core.errors import UserError
from rules.engine import attack_candidates
from rules.engine.action_queue import project_next_turn
from rules.engine.target_lines import is_attackable, measure_targets
from rules.model.actions import Attack
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item

_AIMS = (None, *Aim)
_MODES = tuple(FireMode)


def build_default_attack(fight_context: FightContext, attacker: Fighter, target_id: int | None = None) -> Attack:
    """Return the attack that the panel opens with.

    On a map, its target is `target_id`, else the last one if that can be attacked, else the easiest to attack.
    """
    action, fight_view = _build_repeated_attack(fight_context, attacker), fight_context.fight_view
    if fight_view.state.battle_map is None:
        return action
    weapon = _select_item(_list_offered_weapons(fight_view.rules, attacker), action).weapon
    last_ids = (
        action.targets if attacker.last_attack and set(action.targets) <= set(attacker.last_attack.targets) else ()
    )
    lines = measure_targets(project_next_turn(fight_view.fight, attacker.id), attacker, weapon, last_ids)
    if target_id in lines:
        return replace(action, targets=(target_id,))
    return replace(
        action, targets=tuple(key for key in last_ids if key in lines and is_attackable(lines[key])) or tuple(lines)[:1]
    )


def _select_item(items: list[Item], action: Attack) -> Item:
    return next((item for item in items if item.weapon.name == action.weapon), items[0])


def _build_repeated_attack(fight_context: FightContext, attacker: Fighter) -> Attack:
    """Return the attacker's last attack, with defaults for defeated or friendly targets and a swapped-out weapon."""
    fight_view, last_attack = fight_context.fight_view, attacker.last_attack
    targets = fight_view.list_targets(attacker)
    # `list_targets` puts fighting enemies first.
    default_ids = tuple(
        target.id
        for target in targets[:1]
        if isinstance(target, Fighter) and target.is_fighting and target.is_enemy_of(attacker)
    )
    if last_attack is None:
        return Attack(attacker.id, default_ids)
    active_ids = {
        target.id
        for target in targets
        if target.id in last_attack.targets
        and (not isinstance(target, Fighter) or target.is_fighting)
        and not is_friendly_target(fight_view.fight, attacker, target)
    }
    target_ids = tuple(target_id for target_id in last_attack.targets if target_id in active_ids) or default_ids
    held_item = attacker.held_item
    for item in _list_offered_weapons(fight_view.rules, attacker):
        is_swapped_out = held_item is not None and (item.place is not ItemLocation.HELD or held_item.is_improvised)
        if item.weapon.name == last_attack.weapon and not is_swapped_out:
            return Attack(
                attacker.id, target_ids, last_attack.weapon, last_attack.aim, last_attack.mode, last_attack.bullets
            )
    return Attack(attacker.id, target_ids, aim=last_attack.aim)


def build_draft(fight_context: FightContext, action: Attack) -> AttackDraft:
    """Return the draft of `action`, with each choice that is no longer valid reset to its default."""
    fight_view, rules = fight_context.fight_view, fight_context.fight_view.rules
    attacker = panels.require_controlled_fighter(fight_context, action.by)
    items = _list_offered_weapons(rules, attacker)
    selected_item = _select_item(items, action)
    mode = action.mode if action.mode in attack_candidates.list_fire_modes(selected_item) else FireMode.SINGLE

    targets_by_id = {target.id: target for target in fight_view.list_targets(attacker)}
    targets = [targets_by_id[target_id] for target_id in dict.fromkeys(action.targets) if target_id in targets_by_id]
    targets = targets[: MAX_TARGETS if mode is FireMode.AUTO else 1]
    target_count = max(1, len(targets))

    bullets = None
    if mode is FireMode.AUTO:
        bullets = action.bullets or attack_candidates.get_default_bullet_count(rules, selected_item, target_count)
    methods = [
        AttackMethod(item, option.mode, option.bullets)
        for item in items
        for option in attack_candidates.list_fire_options(
            rules, item, target_count, extra_bullet_count=bullets if item is selected_item else None
        )
    ]
    aims = attack_candidates.list_aims(rules, mode, targets)
    has_cover = any(
        attack_candidates.can_shoot_through_cover(attacker, selected_item, target, fight_view.state)
        for target in targets
    )
    action = replace(
        action,
        targets=tuple(target.id for target in targets),
        weapon=selected_item.weapon.name,
        mode=mode,
        bullets=bullets,
        aim=action.aim if action.aim in aims else None,
        pierce=action.pierce and has_cover,
        through=action.through if has_cover else None,
    )
    friendly_targets = [target for target in targets if is_friendly_target(fight_view.fight, attacker, target)]
    method = AttackMethod(selected_item, mode, bullets)
    lines = measure_targets(
        project_next_turn(fight_view.fight, attacker.id), attacker, selected_item.weapon, action.targets
    )
    return AttackDraft(action, attacker, targets, method, methods, aims, has_cover, friendly_targets, lines)


def _list_offered_weapons(rules: Rulebook, attacker: Fighter) -> list[Item]:
    """Return the usable weapons or, if there are none, all weapons, so that the panel can show why they fail."""
    usable_items = attack_candidates.list_usable_weapons(rules, attacker)
    return usable_items or attack_candidates.list_distinct_weapons(rules, attacker)


def encode_attack(action: Attack) -> str:
    """Encode `action` as dot-separated hexadecimal fields: weapon hash, attacker, aim, mode, bullets, cover, targets.

    The cover field is 0 to shoot past cover, 1 to shoot through it, or 2 plus the durability that the user entered.
    """
    cover_code = int(action.pierce) if action.through is None else action.through + 2
    aim_index, mode_index = _AIMS.index(action.aim), _MODES.index(action.mode)
    numbers = (action.by, aim_index, mode_index, action.bullets or 0, cover_code, *action.targets)
    return ".".join((menus.hash_value(action.weapon), *(f"{number:x}" for number in numbers)))


def decode_attack(fight_context: FightContext, text: str) -> Attack:
    """Invert `encode_attack`. Raise `UserError` if `text` is malformed or its attacker or weapon is gone."""
    weapon_hash, *fields = text.split(".")
    try:
        numbers = (parse_argument(int, field) for field in fields)
        attacker_id, aim_index, mode_index, bullets, cover_code, *target_ids = numbers
        attacker = panels.require_controlled_fighter(fight_context, attacker_id)
        items = attack_candidates.list_distinct_weapons(fight_context.fight_view.rules, attacker)
        (weapon_name,) = (item.weapon.name for item in items if menus.hash_value(item.weapon.name) == weapon_hash)
        aim, mode = _AIMS[aim_index], _MODES[mode_index]
    except ValueError, IndexError:
        raise UserError("stale.button") from None
    action = Attack(attacker_id, tuple(target_ids), weapon_name, aim, mode, bullets or None, pierce=cover_code == 1)
    return limits.validate_record(replace(action, through=cover_code - 2 if cover_code > 1 else None))
