"""The ephemeral panel on which a user composes an attack."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bot.locales import Localizer
from bot.views.common import condition, layout, manoeuvre_buttons, menus, move_buttons, outcome_style, sheet
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, MenuOption, Message, build_button, build_rows
from bot.views.common.text import (
    capitalize_first,
    escape_markdown,
    format_name,
    format_name_list,
    format_percent,
    format_signed,
)
from bot.views.events import cards
from bot.views.fight import errors
from bot.views.fight.movement.labels import format_target_line
from rules.analysis.friendly_fire import is_allied_target
from rules.analysis.odds import AimChance
from rules.core.enums import Aim, FireMode, ItemLocation
from rules.core.errors import UserError
from rules.core.record import EntityRef
from rules.engine.target_lines import TargetLine
from rules.mechanics import hit_locations, movement
from rules.model.actions import Attack
from rules.model.fighter import Fighter
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle
lazy from bot.views.fight.gm_panel.frame import build_back_button

MAX_TARGETS = 4
"""The number of target ids that fit in a `custom_id`."""
UNAIMED = "-"
SPEECH_CONTROL = "say"


class AttackMethod(NamedTuple):
    """A weapon with a fire mode."""

    item: Item
    mode: FireMode = FireMode.SINGLE
    bullets: int | None = None

    @property
    def option_value(self) -> str:
        return menus.hash_value((self.item.weapon.name, self.mode.value, self.bullets))


class AttackDraft(NamedTuple):
    """The attack composed so far, and its alternatives.

    `has_cover` is whether there is cover to shoot through. `friendly_targets` are its allies and neutrals.
    On a map, `target_lines` has the selected and the nearest targets, the easiest to attack first.
    """

    action: Attack
    attacker: Fighter
    targets: Sequence[Fighter | Vehicle]
    method: AttackMethod
    available_methods: Sequence[AttackMethod]
    aims: Sequence[Aim]
    has_cover: bool
    friendly_targets: Sequence[Fighter | Vehicle]
    target_lines: Mapping[int, TargetLine]


class AttackChances(NamedTuple):
    """The probability of hitting each target, of each aim at the first, and of hitting a target's captive instead."""

    by_target: Sequence[Fraction]
    by_aim: Mapping[Aim | None, AimChance]
    by_bystander: Mapping[EntityRef, Fraction]


def render_attack_panel(
    context: RenderContext,
    draft: AttackDraft,
    ready_fighters: Sequence[Fighter],
    chances_or_error: AttackChances | UserError,
    get_custom_id: Callable[[str], str],
    open_page: tuple[str, int] = ("", 0),
) -> Message:
    """Render the panel for `draft`, with its chances or the error that prevents the attack.

    `get_custom_id` returns a control's `custom_id` from its key. `open_page` is the `(key, page)` of the menu that
    shows a page other than its first.
    """
    localizer, action = context.localizer, draft.action
    colour, aim_chances = outcome_style.WARNING_COLOUR, {}
    buttons: list[Component] = []
    if not action.targets:
        is_alone = context.fight_view.state.fog and not draft.target_lines
        no_enemy = localizer("move_panel.no_enemy", who=escape_markdown(draft.attacker.name))
        status_lines = [no_enemy if is_alone else localizer("panel.pick_target")]
    elif isinstance(chances_or_error, UserError):
        error_message = errors.render_error(chances_or_error, localizer, context)
        status_lines = [error_message.content]
        buttons += (*row["components"] for row in error_message.rows)
    else:
        colour = colour if draft.friendly_targets or chances_or_error.by_bystander else outcome_style.NEUTRAL_COLOUR
        aim_chances = dict(chances_or_error.by_aim)
        status_lines = _format_chances(context, draft, chances_or_error)
        buttons.append(_build_submit_button(context, draft.attacker, get_custom_id("go")))
        if not draft.friendly_targets:
            buttons.append(build_button(localizer("speech.attack"), get_custom_id(SPEECH_CONTROL), emoji="💬"))
    is_piercing = action.pierce or action.through is not None
    if draft.has_cover:
        label = localizer("panel.unpierce" if is_piercing else "panel.pierce")
        buttons.append(build_button(label, get_custom_id("wall"), emoji="🧱"))
    if draft.attacker.cell:
        buttons.append(move_buttons.build_panel_button(context, draft.attacker.id))
    if context.fight_view.viewer.is_gm:
        buttons.append(build_back_button(context))
    lines = [*_format_summary(context, draft, is_piercing=is_piercing), *status_lines]
    controls = _build_menus(context, draft, ready_fighters, aim_chances, get_custom_id, open_page)
    alternatives = [
        *(
            button
            for button in manoeuvre_buttons.build_escape_buttons(context, draft.attacker)
            if button not in buttons
        ),
        *manoeuvre_buttons.build_area_weapon_buttons(context, draft.attacker),
    ]
    if draft.method.item.is_improvised:
        # This panel has replaced the manoeuvre panel, where the user may want to subdue with the new weapon.
        alternatives += manoeuvre_buttons.build_panel_buttons(context, draft.attacker)
    controls += (*build_rows(*buttons), *build_rows(*alternatives))
    return Message(
        layout=[layout.build_card(layout.build_text(*lines), layout.build_separator(), *controls, colour=colour)]
    )


def _build_submit_button(context: RenderContext, attacker: Fighter, custom_id: str) -> Component:
    if context.fight_view.round and not context.fight_view.can_act(attacker):
        return build_button(context.localizer("button.queue"), custom_id, ButtonStyle.PRIMARY, "⏳")
    return build_button(context.localizer("panel.strike"), custom_id, ButtonStyle.DANGER, "⚔️")


def render_ally_confirmation(
    context: RenderContext, draft: AttackDraft, get_custom_id: Callable[[str], str]
) -> Message:
    """Ask whether to attack `draft.friendly_targets`. The first button returns to the panel."""
    localizer, is_all_neutral = context.localizer, not _list_friendly_names(context, draft, is_neutral=False)
    text = layout.build_text(
        outcome_style.format_heading(
            localizer("scene.neutral_question" if is_all_neutral else "attack_panel.ally_question")
        ),
        format_attack_heading(context, draft.action, draft.method.item, draft.action.bullets or 1),
        *_format_friendly_warnings(context, draft),
    )
    rows = build_rows(
        build_button(localizer("attack_panel.back"), get_custom_id("back"), ButtonStyle.PRIMARY),
        build_button(localizer("attack_panel.confirm"), get_custom_id("sure"), ButtonStyle.DANGER, "⚔️"),
    )
    return Message(layout=[layout.build_card(text, *rows, colour=outcome_style.WARNING_COLOUR)])


def _list_friendly_names(context: RenderContext, draft: AttackDraft, *, is_neutral: bool) -> list[str]:
    """Return the escaped names of those `draft.friendly_targets` that are neutral, or of those that are not."""
    fight = context.fight_view.fight
    return [
        escape_markdown(target.name)
        for target in draft.friendly_targets
        if is_allied_target(fight, draft.attacker, target) != is_neutral
    ]


def _format_friendly_warnings(context: RenderContext, draft: AttackDraft) -> list[str]:
    localizer, attacker_name = context.localizer, escape_markdown(draft.attacker.name)
    return [
        localizer(key, names=format_name_list(names, localizer), who=attacker_name)
        for key, is_neutral in (("attack_panel.ally_warning", False), ("scene.neutral_warning", True))
        if (names := _list_friendly_names(context, draft, is_neutral=is_neutral))
    ]


def _format_summary(context: RenderContext, draft: AttackDraft, *, is_piercing: bool) -> list[str]:
    localizer = context.localizer
    lines = [format_attack_heading(context, draft.action, draft.method.item, draft.action.bullets or 1)]
    descriptions = condition.describe_fighter(context.fight_view, draft.attacker, localizer)
    weapon_name = format_name(draft.method.item.weapon, localizer)
    if descriptions := [description for description in descriptions if description != weapon_name]:
        lines.append(f"-# {' · '.join(descriptions)}")
    if len(draft.targets) == 1 and (line := draft.target_lines.get(draft.targets[0].id)):
        lines.append(f"📏 {format_target_line(line, localizer)}")
    lines += [localizer("panel.piercing")] if is_piercing else []
    lines += [localizer("panel.reveals", who=escape_markdown(draft.attacker.name))] if draft.attacker.hidden else []
    return lines + _format_friendly_warnings(context, draft)


def _build_menus(
    context: RenderContext,
    draft: AttackDraft,
    ready_fighters: Sequence[Fighter],
    aim_chances: Mapping[Aim | None, AimChance],
    get_custom_id: Callable[[str], str],
    open_page: tuple[str, int],
) -> list[Component]:
    """Return each menu that offers a choice, under its title, which Discord hides once an option is selected."""
    localizer, action = context.localizer, draft.action
    max_targets = MAX_TARGETS if action.mode is FireMode.AUTO else 1
    has_fire_modes = any(method.mode is not FireMode.SINGLE for method in draft.available_methods)
    menus_by_key = {
        "by": (localizer("panel.fighter"), menus.build_entity_options(ready_fighters, localizer, [action.by])),
        "at": (
            localizer("panel.targets" if max_targets > 1 else "panel.target", most=max_targets),
            _build_target_options(context, draft),
        ),
        "use": (
            localizer("panel.weapon_and_mode" if has_fire_modes else "panel.weapon"),
            _build_method_options(draft, localizer),
        ),
        "aim": (localizer("panel.aim"), _build_aim_options(context, draft, aim_chances)),
    }
    components: list[Component] = []
    for key, (title, options) in menus_by_key.items():
        if not all(option.is_selected for option in options) or (key == "at" and len(options) > 1):
            page, max_values = menus.get_page_index(key, open_page), max_targets if key == "at" else 1
            components += (
                layout.build_text(f"-# {title}"),
                menus.build_paged_menu(get_custom_id(key), title, options, localizer, page, max_values),
            )
    return components


def format_attack_heading(context: RenderContext, action: Attack, item: Item, bullet_count: int) -> str:
    localizer, fight_view = context.localizer, context.fight_view
    attacker, *targets = (
        escape_markdown(entity.name)
        for entity_id in (action.by, *action.targets)
        if (entity := fight_view.get_entity(entity_id))
    )
    method_text = cards.format_attack_method(item.weapon, action.aim, action.mode, bullet_count, localizer)
    return f"**{attacker} → {localizer.join_list(targets) or '?'}** · {method_text}"


def _format_chances(context: RenderContext, draft: AttackDraft, chances: AttackChances) -> list[str]:
    localizer = context.localizer
    if len(draft.targets) > 1:
        lines = [
            localizer("panel.chance_on", chance=format_percent(chance), who=escape_markdown(target.name))
            for target, chance in zip(draft.targets, chances.by_target, strict=True)
        ]
    else:
        lines = [outcome_style.format_heading(localizer("panel.chance", chance=format_percent(chances.by_target[0])))]
    lines += format_bystander_warnings(chances.by_bystander, localizer)
    if not all(map(context.fight_view.knows_defence, draft.targets)):
        lines.append(f"-# {localizer('attack_panel.ordinary')}")
    return lines


def format_bystander_warnings(chances: Mapping[EntityRef, Fraction], localizer: Localizer) -> list[str]:
    return [
        localizer("odds.hits_bystander", chance=format_percent(chance), who=format_name(bystander, localizer))
        for bystander, chance in chances.items()
    ]


def _build_target_options(context: RenderContext, draft: AttackDraft) -> list[MenuOption]:
    targets = context.fight_view.list_targets(draft.attacker)
    ranks = {target_id: rank for rank, target_id in enumerate(draft.target_lines)}
    targets.sort(key=lambda target: ranks.get(target.id, len(ranks)))

    def describe_target(option: MenuOption, target: Fighter | Vehicle) -> str:
        if line := draft.target_lines.get(target.id):
            return f"{format_target_line(line, context.localizer)} · {option.description}"
        distance = movement.get_distance(context.fight_view.state, draft.attacker, target)
        return option.description if distance is None else f"{option.description} · {distance} m"

    options = menus.build_entity_options(targets, context.localizer, draft.action.targets)
    return [
        option._replace(description=describe_target(option, target))
        for option, target in zip(options, targets, strict=True)
    ]


def _build_method_options(draft: AttackDraft, localizer: Localizer) -> list[MenuOption]:
    options = []
    for method in draft.available_methods:
        weapon = method.item.weapon
        label = weapon.get_name(localizer.language)
        if method.mode is not FireMode.SINGLE:
            label = localizer(f"card.{method.mode}", weapon=label, bullets=method.bullets)
        descriptions = [] if method.item.place is ItemLocation.HELD else [localizer.translate_enum(method.item.place)]
        descriptions.append(sheet.describe_weapon(weapon, localizer)[0])
        options.append(
            MenuOption(capitalize_first(label), method.option_value, " · ".join(descriptions), method == draft.method)
        )
    return options


def _build_aim_options(
    context: RenderContext, draft: AttackDraft, chances: Mapping[Aim | None, AimChance]
) -> list[MenuOption]:
    localizer = context.localizer
    target = next((entity for entity in draft.targets if isinstance(entity, Fighter)), Fighter())
    is_estimate = bool(draft.targets) and not context.fight_view.knows_defence(draft.targets[0])
    options = []
    for aim in (None, *draft.aims):
        label, descriptions = localizer("panel.unaimed"), []
        if aim:
            penalty = hit_locations.get_aim_modifier(context.fight_view.rules, draft.attacker, target, aim).value
            label = capitalize_first(localizer.translate_enum(aim)) + (f" {format_signed(penalty)}" if penalty else "")
        if aim in chances:
            descriptions.append(_describe_aim_chance(chances[aim], localizer, is_estimate=is_estimate))
        if aim and aim.part and target.is_disabled(aim.part):
            descriptions.append(localizer("drawn.disabled"))
        options.append(MenuOption(label, aim or UNAIMED, " · ".join(descriptions), aim is draft.action.aim))
    return options


def _describe_aim_chance(chance: AimChance, localizer: Localizer, *, is_estimate: bool) -> str:
    key = "attack_panel.aim_estimate" if is_estimate else "attack_panel.aim_chance"
    text = localizer(key, chance=format_percent(chance.hit))
    if chance.on_target == chance.hit:
        return text
    return localizer("attack_panel.on_target", hit=text, chance=format_percent(chance.on_target))
