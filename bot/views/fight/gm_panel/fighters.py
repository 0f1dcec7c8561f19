"""The GM panel's pages about selected fighters and vehicles, and about the hidden ones."""

from collections.abc import Iterator, Sequence

from bot.views.common import condition, menus, move_buttons
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_text
from bot.views.common.message import ButtonStyle, Component, MenuOption, Message, build_custom_id, build_rows
from bot.views.common.text import capitalize_first, escape_markdown, format_name_list, get_side_label
from bot.views.fight.gm_panel import selection as selections
from bot.views.fight.gm_panel.frame import build_route_button, join_entries, render_page
from bot.views.fight.gm_panel.selection import Selection
from rules.core import names
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Part, Rank
from rules.core.record import NamedRecord
from rules.model.events import Event
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

HEAL_ALL_VALUE = "*"
_MAX_DESCRIBED_ENTITIES = 5
_MAX_DESCRIPTION_LENGTH = 1500


def format_selection(context: RenderContext, selection: Selection) -> str:
    """Return the unescaped names of the groups and vehicles in `selection`."""
    labels = [*map(selections.get_group_label, selections.group_fighters(selection.fighters))]
    labels += (entity.name for entity in selection.entities if isinstance(entity, Vehicle))
    return format_name_list(labels, context.localizer, 4)


def describe_entity(context: RenderContext, entity: Fighter | Vehicle) -> str:
    localizer = context.localizer
    descriptions = (
        condition.describe_fighter(context.fight_view, entity, localizer)
        if isinstance(entity, Fighter)
        else condition.describe_vehicle(entity, localizer)
    )
    hidden_labels = [localizer("field.hidden")] if entity.hidden else []
    details = localizer.join_list([*hidden_labels, *descriptions])
    track = f" {condition.format_wound_track(entity)}" if isinstance(entity, Fighter) else ""
    return f"**{escape_markdown(entity.name)}**{track}" + (f"\n-# {details}" if details else "")


def render_selection(
    context: RenderContext, selection: Selection, events: Sequence[Event] = (), menu_page: tuple[str, int] = ("", 0)
) -> Message:
    """Render the controls that apply to `selection`, which is not empty. `menu_page` is one menu's route and page."""
    localizer, entities = context.localizer, selection.entities

    def build_selection_id(route: str) -> str:
        return build_custom_id(route, context.fight_id, selection.encoded_keys)

    def build_menu_rows(route: str, placeholder: str, options: Sequence[MenuOption]) -> list[Component]:
        page = menus.get_page_index(route, menu_page)
        return (
            [menus.build_paged_menu(build_selection_id(route), placeholder, options, localizer, page)]
            if options
            else []
        )

    descriptions = [describe_entity(context, entity) for entity in entities[:_MAX_DESCRIBED_ENTITIES]]
    member_options = menus.build_entity_options(entities, localizer) if len(entities) > 1 else []
    return render_page(
        context,
        escape_markdown(format_selection(context, selection)),
        build_text(join_entries(descriptions, len(entities), _MAX_DESCRIPTION_LENGTH, localizer)),
        *build_rows(*_build_action_buttons(context, selection)),
        *build_rows(*_build_ruling_buttons(context, selection)),
        *build_menu_rows("gm_heal", localizer("gm_panel.heal"), _list_heal_options(context, selection)),
        *build_menu_rows(
            "gm_end_effect", localizer("gm_panel.end_effect"), _list_effect_options(selection, localizer.language)
        ),
        *build_menu_rows("gm_side", localizer("scene.change_side"), list_side_options(context, selection)),
        *build_menu_rows("gm_member", localizer("gm_panel.member"), member_options),
        buttons=[build_route_button(context, localizer("gm_panel.remove"), "🗑️", "gm_remove", selection.encoded_keys)],
        events=events,
    )


def list_ready_npcs(context: RenderContext, selection: Selection) -> list[Fighter]:
    """Return the unowned fighters of `selection` that can act, including hidden ones only if none is visible."""
    fighters = [fighter for fighter in selection.fighters if fighter.id not in context.owner_ids_by_fighter]
    return list(filter(context.fight_view.can_act, [fighter for fighter in fighters if not fighter.hidden] or fighters))


def _build_action_buttons(context: RenderContext, selection: Selection) -> Iterator[Component]:
    localizer, turn = context.localizer, context.fight_view.turn
    if not (ready_npcs := list_ready_npcs(context, selection)):
        return
    if not all(fighter.is_neutral for fighter in ready_npcs):
        label, keys = localizer("button.volley"), selection.encoded_keys
        yield build_route_button(context, label, "🏹", "gm_volley", turn, keys, style=ButtonStyle.PRIMARY)
    if len(selection.entities) == 1:
        yield build_route_button(context, localizer("button.attack"), "⚔️", "attack_as", ready_npcs[0].id)
        if ready_npcs[0].cell:
            yield move_buttons.build_panel_button(context, ready_npcs[0].id)
        yield build_action_panel_button(context, localizer("button.other"), ready_npcs[0].id)


def build_action_panel_button(context: RenderContext, label: str, fighter_id: int) -> Component:
    return build_route_button(context, label, "", "deed", context.fight_view.turn, fighter_id, "back")


def _build_ruling_buttons(context: RenderContext, selection: Selection) -> Iterator[Component]:
    localizer, keys, fighters = context.localizer, selection.encoded_keys, selection.fighters
    if not all(isinstance(entity, Fighter) and entity.is_dead for entity in selection.entities):
        yield build_route_button(context, localizer("gm_panel.damage"), "💥", "gm_damage_form", keys)
    if fighters:
        yield build_route_button(context, localizer("gm_panel.effect"), "✨", "gm_effect_form", keys)
    if context.fight_view.rules.switches.manoeuvres and have_same_manoeuvres(selection):
        yield build_route_button(context, localizer("editor_section.manoeuvres"), "🌀", "gm_manoeuvres_form", keys)
    if any(entity.hidden for entity in selection.entities):
        yield build_route_button(context, localizer("gm_panel.reveal"), "👁️", "gm_reveal", keys)
    if any(fighter.away for fighter in fighters):
        yield build_route_button(context, localizer("gm_panel.present"), "🙋", "gm_away", 0, keys)
    elif fighters and all(fighter.id in context.owner_ids_by_fighter for fighter in fighters):
        yield build_route_button(context, localizer("gm_panel.away"), "💤", "gm_away", 1, keys)


def have_same_manoeuvres(selection: Selection) -> bool:
    """Return whether `selection` has fighters, all with the same manoeuvres, so that one form can edit them."""
    fighters = selection.fighters
    return bool(fighters) and all(fighter.manoeuvres == fighters[0].manoeuvres for fighter in fighters)


def _list_heal_options(context: RenderContext, selection: Selection) -> list[MenuOption]:
    localizer, fighters = context.localizer, selection.fighters
    injuries = {*(wound.rank for fighter in fighters for wound in fighter.wounds)} | {
        injury.part for fighter in fighters for injury in fighter.disabled
    }
    has_other_damage = any(
        entity.incapacity if isinstance(entity, Fighter) else entity.damage or entity.out_of_control
        for entity in selection.entities
    )
    if not (injuries or has_other_damage):
        return []
    return [
        MenuOption(localizer("gm_panel.heal_all"), HEAL_ALL_VALUE),
        *(
            MenuOption(capitalize_first(localizer.translate_enum(member)), member.value)
            for member in (*Rank, *Part)
            if member in injuries
        ),
    ]


def list_side_options(context: RenderContext, selection: Selection) -> list[MenuOption]:
    """Return an option for each side that a fighter of `selection` is not on."""
    localizer, sides = context.localizer, dict.fromkeys((*context.fight_view.state.sides, PLAYERS, ENEMIES, NEUTRAL))
    return [
        MenuOption(get_side_label(side, localizer), side, localizer("scene.neutral_hint") if side == NEUTRAL else "")
        for side in sides
        if any(fighter.side != side for fighter in selection.fighters)
    ]


def get_effects_by_value(selection: Selection) -> dict[str, NamedRecord]:
    """Return the names of each effect in `selection`, by the value of its menu option."""
    labels = {
        effect.name: NamedRecord(effect.name, effect.ja) for fighter in selection.fighters for effect in fighter.effects
    }
    return {menus.hash_value(names.normalize_name(name)): label for name, label in labels.items()}


def _list_effect_options(selection: Selection, language: str) -> list[MenuOption]:
    return [MenuOption(label.get_name(language), value) for value, label in get_effects_by_value(selection).items()]


def render_hidden(context: RenderContext, menu_page: int = 0) -> Message:
    """Render the page that reveals hidden fighters, of which there is at least one."""
    localizer = context.localizer
    custom_id = build_custom_id("gm_reveal_menu", context.fight_id)
    placeholder = localizer("gm_panel.select_hidden")
    return render_page(
        context,
        f"👁️ {localizer('gm_panel.reveal')}",
        build_text(localizer("gm_panel.reveal_hint")),
        selections.build_selection_menu(context, custom_id, placeholder, page=menu_page, is_hidden_only=True),
    )
