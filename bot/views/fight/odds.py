"""The odds of an attack, and a ranking of its aims."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from math import ceil

from bot.locales import Localizer
from bot.views.common import layout, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from bot.views.common.text import capitalize_first, format_name, format_percent
from bot.views.fight.attack_panel import format_attack_heading, format_bystander_warnings
from bot.views.fight.movement.labels import format_target_line
from rules.analysis.odds import Odds
from rules.core.enums import Aim, Defence, WeaponClass
from rules.core.record import EntityRef
from rules.engine.target_lines import TargetLine
from rules.mechanics import weapons
from rules.model.actions import Attack

_BAR_LENGTH = 10


def render_odds(
    context: RenderContext,
    action: Attack,
    target_odds: Sequence[Odds],
    aim_odds: Sequence[Odds],
    target_lines: Mapping[int, TargetLine],
    *,
    bystander_chances: Mapping[EntityRef, Fraction],
    assumes_loaded: bool,
) -> Message:
    localizer, fight_view = context.localizer, context.fight_view
    item = weapons.select_weapon(fight_view.rules, fight_view.fight.fighters[action.by], action.weapon)
    lines = [format_attack_heading(context, action, item, sum(odds.bullets for odds in target_odds))]
    if assumes_loaded:
        key = "odds.once_nocked" if item.weapon.kind is WeaponClass.BOW else "odds.once_loaded"
        lines.append(localizer(key, weapon=format_name(item.weapon, localizer)))
    if not all(
        fight_view.knows_defence(entity) for target_id in action.targets if (entity := fight_view.get_entity(target_id))
    ):
        lines.append(f"-# {localizer('odds.ordinary')}")
    for odds in target_odds:
        heading, *outcomes = _render_outcomes(odds, localizer, is_vehicle=odds.target.id in fight_view.vehicles)
        line = target_lines.get(odds.target.id)
        lines += (heading, *([f"📏 {format_target_line(line, localizer)}", ""] if line else ()), *outcomes)
    lines += format_bystander_warnings(bystander_chances, localizer)
    components = layout.build_text_cards(lines, outcome_style.NEUTRAL_COLOUR)
    if aim_odds:
        components += layout.build_text_cards(_render_aim_ranking(aim_odds, localizer), outcome_style.NEUTRAL_COLOUR)
    return Message(layout=components)


def _render_outcomes(odds: Odds, localizer: Localizer, *, is_vehicle: bool) -> list[str]:
    defence = localizer("odds.undefended") if odds.defence is Defence.NONE else localizer.translate_enum(odds.defence)
    who = format_name(odds.target, localizer)
    lines = [
        outcome_style.format_heading(localizer("odds.hit", chance=_format_chance(odds.hit), who=who, defence=defence))
    ]
    if odds.strays:
        lines.append(f"-# {localizer('odds.strays', chance=_format_chance(odds.strays))}")
    if odds.aim is Aim.TYRE:
        return [*lines, localizer("odds.punctures", chance=_format_chance(odds.disables))]
    if is_vehicle:
        return [*lines, localizer("odds.wrecks", chance=_format_chance(odds.stops))]
    lines.append(localizer("odds.wounds"))
    lines += (
        f"{_format_bar(chance)} {capitalize_first(localizer.translate_enum(rank))} {_format_chance(chance)}"
        for rank, chance in odds.ranks.items()
        if chance
    )
    effects = {"odds.disables": odds.disables, "odds.disarms": odds.disarms, "odds.stops": odds.stops}
    return [
        *lines,
        "",
        localizer("odds.effects"),
        *(
            localizer(key, chance=_format_chance(chance))
            for key, chance in effects.items()
            if chance or key == "odds.disables"
        ),
    ]


def _render_aim_ranking(aim_odds: Sequence[Odds], localizer: Localizer) -> list[str]:
    """Return a numbered entry for each group of aims with equal odds. `aim_odds` is in descending order."""
    lines = [outcome_style.format_heading(localizer("odds.aims", who=format_name(aim_odds[0].target, localizer)))]
    groups = groupby(aim_odds, lambda odds: (odds.harm, odds.hit))
    for position, ((expected_harm, hit_chance), tied_odds) in enumerate(groups, start=1):
        parts = capitalize_first(
            localizer.join_list(localizer.translate_enum(odds.aim) for odds in tied_odds if odds.aim)
        )
        entry = localizer("odds.aim", harm=f"{float(expected_harm):.2f}", aims=parts, chance=_format_chance(hit_chance))
        lines.append(f"{position}. {entry}")
    return [*lines, "", f"-# {localizer('odds.measure')}"]


def _format_bar(chance: Fraction) -> str:
    filled_count = ceil(chance * _BAR_LENGTH)
    return "▰" * filled_count + "▱" * (_BAR_LENGTH - filled_count)


def _format_chance(chance: Fraction) -> str:
    return format_percent(chance, decimal_places=1)
