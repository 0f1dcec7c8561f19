"""The `custom_id`s of the manoeuvre panel, and the buttons with which other messages lead to it."""

from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, build_button, build_custom_id
from bot.views.common.text import capitalize_first
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import UseManoeuvre
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre

MAX_TARGETS = 5
"""The number of target ids that fit in a `custom_id`."""
_MAX_AREA_BUTTONS = 3


def encode_action(action: UseManoeuvre) -> str:
    """Encode `action` as dot-separated fields: name hash, cell, and the hexadecimal ids of its user and targets."""
    ids = (f"{entity_id:x}" for entity_id in (action.by, *action.target_ids))
    return ".".join((menus.hash_value(action.name), action.cell.name if action.cell else "", *ids))


def build_control_id(context: RenderContext, control: str, action: UseManoeuvre) -> str:
    return build_custom_id("manoeuvre_use", context.fight_id, context.fight_view.turn, control, encode_action(action))


def build_list_id(context: RenderContext, fighter_id: int) -> str:
    return build_custom_id("manoeuvre_as", context.fight_id, fighter_id)


def build_panel_buttons(context: RenderContext, fighter: Fighter) -> list[Component]:
    """Return a button that opens the manoeuvre panel of `fighter`, if manoeuvres can be used."""
    if not (context.fight_view.rules.switches.manoeuvres and context.fight_view.round):
        return []
    return [build_button(context.localizer("button.manoeuvre"), build_list_id(context, fighter.id), emoji="🤼")]


def build_escape_button(context: RenderContext, fighter: Fighter, manoeuvre: CombatManoeuvre) -> Component:
    custom_id = build_control_id(context, "go", UseManoeuvre(fighter.id, manoeuvre.name))
    return build_button(manoeuvre.get_name(context.localizer.language), custom_id, ButtonStyle.PRIMARY, "💪")


def build_escape_buttons(context: RenderContext, fighter: Fighter) -> list[Component]:
    """Return a button with which `fighter` tries to break free, if it is held and can act."""
    if fighter.holder_id is None or not context.fight_view.can_act(fighter):
        return []
    manoeuvres = lookup.list_manoeuvres(context.fight_view.rules, fighter)
    return [build_escape_button(context, fighter, entry) for entry in manoeuvres if entry.affects is Affects.HOLDER][:1]


def build_area_weapon_buttons(context: RenderContext, fighter: Fighter) -> list[Component]:
    """Return a button for each of the first area weapons of `fighter`, which opens its page of the panel."""
    rules = context.fight_view.rules
    return [
        build_button(
            capitalize_first(manoeuvre.get_name(context.localizer.language)),
            build_control_id(context, "open", UseManoeuvre(fighter.id, manoeuvre.name)),
            emoji="💣",
        )
        for manoeuvre in lookup.list_manoeuvres(rules, fighter)
        if manoeuvre.blast and lookup.find_area_item(rules, fighter, manoeuvre.name)
    ][:_MAX_AREA_BUTTONS]
