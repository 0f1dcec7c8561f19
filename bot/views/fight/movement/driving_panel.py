"""The ephemeral panel of a fighter's driving and chase actions, with their odds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common import condition, layout, menus, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import escape_markdown, format_percent
from bot.views.fight.action_labels import format_action_label
from rules.analysis.chase_options import ChaseOption, RamDamage, list_nearest_vehicles
from rules.mechanics import movement
from rules.model import actions
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle
lazy from bot.views.fight.gm_panel.frame import build_back_button


class _Entry(NamedTuple):
    """The text of an option that costs the action: its `title`, its button's `label` and `emoji`, and `notes`."""

    title: str
    label: str
    emoji: str
    notes: Sequence[str] = ()


def render_driving_panel(
    context: RenderContext,
    fighter: Fighter,
    controlled_fighters: Sequence[Fighter],
    options: Sequence[ChaseOption],
    fighter_page: int = 0,
) -> Message:
    localizer = context.localizer
    components = [layout.build_text(*_generate_heading_lines(context, fighter))]
    if free_options := [option for option in options if option.is_free]:
        components += (layout.build_separator(), *_build_free_controls(context, fighter, free_options))
    if action_options := [option for option in options if not option.is_free]:
        components += (layout.build_separator(), *(_build_section(context, option) for option in action_options))
    if notes := list(_generate_notes(context, fighter, options)):
        components.append(layout.build_text(*(f"-# {note}" for note in notes)))
    if len(controlled_fighters) > 1:
        menu_options = menus.build_entity_options(controlled_fighters, localizer, [fighter.id])
        custom_id = build_custom_id("drive_who", context.fight_id)
        components.append(
            menus.build_paged_menu(custom_id, localizer("panel.fighter"), menu_options, localizer, fighter_page)
        )
    rows = build_rows(build_back_button(context)) if context.fight_view.viewer.is_gm else []
    return Message(layout=[layout.build_card(*components, colour=outcome_style.NEUTRAL_COLOUR), *rows])


def _generate_heading_lines(context: RenderContext, fighter: Fighter) -> Iterator[str]:
    localizer, fight = context.localizer, context.fight_view.fight
    who = escape_markdown(fighter.name)
    if vehicle := fight.state.vehicles.get(fighter.vehicle_id or 0):
        speed, *details = condition.describe_vehicle(replace(vehicle, position=None), localizer)
        role = localizer("driving_panel.driver" if vehicle.driver == fighter.id else "driving_panel.passenger", who=who)
        yield f"### 🚗 {escape_markdown(vehicle.name)} · {speed}"
        yield f"-# {' · '.join((role, *details))}"
    else:
        yield f"### {localizer('driving_panel.on_foot', who=who)}"
    for other in list_nearest_vehicles(fight, fighter):
        offset = movement.get_offset(fight.state, fighter, other) or 0
        if abs(offset) <= fight.rules.chases.level:
            gap = localizer("driving_panel.level")
        else:
            gap = localizer("driving_panel.ahead" if offset > 0 else "driving_panel.behind", gap=abs(offset))
        speed, *details = condition.describe_vehicle(replace(other, position=None), localizer)
        yield f"**{escape_markdown(other.name)}** {gap} · {speed}"
        if details:
            yield f"-# {' · '.join(details)}"


def _generate_notes(context: RenderContext, fighter: Fighter, options: Sequence[ChaseOption]) -> Iterator[str]:
    localizer, fight_view = context.localizer, context.fight_view
    if not options:
        yield localizer("driving_panel.no_options", who=escape_markdown(fighter.name))
    if any(option.is_queued for option in options):
        yield localizer("driving_panel.queued")
    opposed = (option for option in options if isinstance(option.action, actions.Ram | actions.Drive | actions.Attack))
    if any(option.target and not fight_view.knows_defence(option.target) for option in opposed):
        yield localizer("attack_panel.ordinary")


def _build_option_button(
    context: RenderContext, option: ChaseOption, label: str, emoji: str = "", style: ButtonStyle = ButtonStyle.SECONDARY
) -> Component:
    action, turn = option.action, context.fight_view.turn
    custom_id = build_custom_id("drive_do", context.fight_id, turn, action.by, menus.hash_value(action))
    return build_button(label, custom_id, style, "⏳" if option.is_queued else emoji)


def _build_free_controls(context: RenderContext, fighter: Fighter, options: Sequence[ChaseOption]) -> list[Component]:
    localizer, fight = context.localizer, context.fight_view.fight
    vehicle = fight.state.vehicles.get(fighter.vehicle_id or 0)
    speed_buttons, other_buttons = [], []
    for option in options:
        match option.action:
            case actions.SetSpeed(speed=speed):
                label = f"{speed} km/h" if speed else localizer("driving_panel.stop")
                speed_buttons.append(_build_option_button(context, option, label))
            case actions.KeepPace():
                label = localizer("driving_panel.keep_pace", speed=option.speed)
                other_buttons.append(_build_option_button(context, option, label))
            case actions.Overtake(enabled=is_enabled):
                label = localizer("driving_panel.overtake" if is_enabled else "driving_panel.stay_level")
                other_buttons.append(_build_option_button(context, option, label))
            case _:
                label = format_action_label(fight, option.action, localizer)
                other_buttons.append(_build_option_button(context, option, label))
    caption = (
        localizer("driving_panel.speed", cruise=vehicle.cruising_speed)
        if vehicle and speed_buttons
        else localizer("panel.free")
    )
    return [layout.build_text(f"-# {caption}"), *build_rows(*speed_buttons), *build_rows(*other_buttons)]


def _build_section(context: RenderContext, option: ChaseOption) -> Component:
    entry = _describe_option(context, option)
    chance = "" if option.chance is None else f" **{format_percent(option.chance)}**"
    style = ButtonStyle.DANGER if isinstance(option.action, actions.Ram) else ButtonStyle.PRIMARY
    return layout.build_section(
        "\n".join((entry.title + chance, *(f"-# {note}" for note in entry.notes))),
        _build_option_button(context, option, entry.label, entry.emoji, style),
    )


def _describe_option(context: RenderContext, option: ChaseOption) -> _Entry:
    localizer, fight = context.localizer, context.fight_view.fight
    target = escape_markdown(option.target.name) if option.target else ""
    vehicle = fight.state.vehicles.get(fight.fighters[option.action.by].vehicle_id or 0)
    match option.action:
        case actions.Ram() if vehicle and option.target:
            won, lost = (_format_ram_damage(damage, localizer) for damage in option.ram_damages)
            notes = [localizer("driving_panel.ram_won", damage=won), localizer("driving_panel.ram_lost", damage=lost)]
            return _Entry(
                localizer("driving_panel.ram", target=target), localizer("driving_panel.ram_button"), "💥", notes
            )
        case actions.Attack():
            title = localizer("driving_panel.tyre", target=target)
            return _Entry(title, localizer("driving_panel.tyre_button"), "🛞", [localizer("driving_panel.tyre_note")])
        case actions.Leap():
            notes = [localizer("driving_panel.leap_note", speed=option.speed)]
            notes += [localizer("driving_panel.leap_driver")] if _is_driver(vehicle, option) else []
            return _Entry(
                localizer("driving_panel.leap", target=target), localizer("driving_panel.leap_button"), "🤸", notes
            )
        case actions.Drive(rival=int()):
            notes = [localizer("driving_panel.race_note", metres=option.metres), localizer("driving_panel.race_lost")]
            return _Entry(
                localizer("driving_panel.race", target=target), localizer("driving_panel.race_button"), "💨", notes
            )
        case actions.Drive():
            return _Entry(localizer("driving_panel.recover"), localizer("mend.Drive"), "🌀")
    title = escape_markdown(format_action_label(fight, option.action, localizer))
    return _Entry(title, localizer("driving_panel.board_button"), "🚪")


def _is_driver(vehicle: Vehicle | None, option: ChaseOption) -> bool:
    return vehicle is not None and vehicle.driver == option.action.by


def _format_ram_damage(damage: RamDamage, localizer: Localizer) -> str:
    dealt = (
        localizer("driving_panel.wrecks")
        if damage.wrecks_target
        else localizer("driving_panel.deals", damage=damage.dealt)
    )
    taken = (
        localizer("driving_panel.is_wrecked")
        if damage.wrecks_own
        else localizer("driving_panel.takes", damage=damage.taken)
    )
    return localizer.join_list((dealt, taken))
