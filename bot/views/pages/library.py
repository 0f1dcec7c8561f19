"""Messages about library entries: one entry in full, or a paginated list."""

from collections.abc import Iterable, Sequence
from itertools import batched, dropwhile, groupby
from operator import not_
from typing import NamedTuple

from msgspec.structs import asdict

from bot.locales import Localizer
from bot.views.common import condition, layout, outcome_style, sheet
from bot.views.common.light import format_light
from bot.views.common.manoeuvres import describe_check, describe_effect
from bot.views.common.menus import build_paged_menu
from bot.views.common.message import (
    ButtonStyle,
    Component,
    File,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
    pack_lines,
)
from bot.views.common.text import (
    append_remarks,
    capitalize_first,
    escape_markdown,
    format_mention,
    format_name,
    format_number,
    format_side,
    format_signed,
    get_utf16_length,
)
from bot.views.images.battle_map.captions import describe_map
from rules.core import limits
from rules.core.enums import Cover, Motion
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap
from rules.model.catalogue import ArmourSet, Encounter, Shield, Troop
from rules.model.manoeuvres import Affects, CombatManoeuvre, Opposition
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet, Weapon
from rules.model.vehicle import VehicleModel

_NAMES_PER_LINE = 12
_MAX_PAGE_LENGTH = 1800
CHARACTER_KIND = "fighter"
"""The kind of a saved character, which the editor shows like a library entry."""
KIND_EMOJI = frozendict(
    npc="👹", encounter="⚔️", map="🗺️", weapon="🗡️", armour="🦺", shield="🛡️", vehicle="🚗", manoeuvre="🌀", fighter="👤"
)
OWN_COLOUR = outcome_style.INFO_COLOUR


class EntrySummary(NamedTuple):
    """An entry as a list shows it. `owner` is a user id, or None for a catalogue entry."""

    kind: str
    name: str
    owner: int | None = None
    shared: bool = False


def _format_ownership(summary: EntrySummary, viewer_id: int, localizer: Localizer) -> str:
    if summary.owner == viewer_id:
        return localizer("library.shared" if summary.shared else "library.private")
    if summary.owner:
        return localizer("library.others", user=format_mention(summary.owner))
    return localizer("library.shipped")


def render_entry(
    rules: Rulebook,
    summary: EntrySummary,
    entry: NamedRecord,
    viewer_id: int,
    localizer: Localizer,
    portrait: File | None = None,
    map_picture: File | None = None,
) -> Message:
    """Render `entry` as a card, with an accent colour if `viewer_id` owns it."""
    caption = [capitalize_first(localizer(f"kind.{summary.kind}"))]
    caption += [] if summary.kind == CHARACTER_KIND else [_format_ownership(summary, viewer_id, localizer)]
    title = f"### {KIND_EMOJI[summary.kind]} {escape_markdown(summary.name)}\n-# {' · '.join(caption)}"
    header = (
        layout.build_section(title, layout.build_thumbnail(portrait.name, portrait.alt_text))
        if portrait
        else layout.build_text(title)
    )
    colour = OWN_COLOUR if summary.owner == viewer_id else outcome_style.NEUTRAL_COLOUR
    lines = dropwhile(not_, _render_stats(rules, entry, localizer))
    first, *others = pack_lines(lines, layout.MAX_LAYOUT_LENGTH - get_utf16_length(title))
    divider = layout.build_picture(map_picture.name, map_picture.alt_text) if map_picture else layout.build_separator()
    cards = [
        layout.build_card(header, divider, layout.build_text(first), colour=colour),
        *layout.build_text_cards(others, colour),
    ]
    return Message(layout=cards, files=[file for file in (portrait, map_picture) if file])


def build_row_key(entry_id: int) -> str:
    """Return the template key of the library row `entry_id`."""
    return f"#{entry_id:x}"


def build_copy_button(label: str, kind: str, template_key: str) -> Component:
    """Return a button that opens the form for a new entry. An empty `template_key` starts from a blank one."""
    return build_button(label, build_custom_id("editor_new_form", kind, template_key))


def build_kind_menu(custom_id: str, selected_kind: str | None, localizer: Localizer) -> Component:
    options = (
        MenuOption(f"{emoji} {capitalize_first(localizer(f'kind.{kind}'))}", kind, "", kind == selected_kind)
        for kind, emoji in KIND_EMOJI.items()
        if kind != CHARACTER_KIND
    )
    return build_menu(custom_id, localizer("editor.kind"), options)


def _format_field(label_key: str, value: object, localizer: Localizer) -> str:
    return sheet.format_labelled_line(localizer(label_key), f"**{value}**", localizer)


def _render_stats(rules: Rulebook, entry: NamedRecord, localizer: Localizer) -> list[str]:
    match entry:
        case Sheet():
            return [
                *condition.describe_health(rules, entry, localizer),
                *sheet.render_sheet_lines(rules, entry, localizer),
            ]
        case Encounter():
            return _render_encounter(entry, localizer)
        case BattleMap():
            return [describe_map(entry, localizer)]
        case Weapon():
            return _render_weapon(entry, localizer)
        case CombatManoeuvre():
            return _render_manoeuvre(entry, localizer)
        case ArmourSet():
            return [_format_field(f"header.{zone}", value, localizer) for zone, value in asdict(entry.armour).items()]
        case Shield():
            return [_format_field("header.bonus", format_signed(entry.bonus), localizer)]
        case _:
            assert isinstance(entry, VehicleModel)
            return _render_vehicle(entry, localizer)


def _render_weapon(weapon: Weapon, localizer: Localizer) -> list[str]:
    damage, *properties = sheet.describe_weapon(weapon, localizer)
    properties.append(localizer.translate_enum(Motion.THRUST if weapon.is_thrusting else Motion.SWING))
    properties.append(localizer("header.is_natural") if weapon.natural else localizer.translate_enum(weapon.size))
    values = {
        "field.power": damage,
        "header.class": localizer.translate_enum(weapon.kind),
        "field.capacity": weapon.capacity,
        "field.ep": weapon.ep,
        "field.durability": weapon.durability,
    }
    lines = [_format_field(key, value, localizer) for key, value in values.items() if value]
    return [*lines, f"-# {localizer.join_list(properties)}"]


def _render_manoeuvre(manoeuvre: CombatManoeuvre, localizer: Localizer) -> list[str]:
    description = manoeuvre.get_description(localizer.language)
    lines = [f"> {escape_markdown(description)}", ""] if description else []
    for title, effects in (
        (localizer("manoeuvre_card.effects"), manoeuvre.effects),
        (localizer("manoeuvre_card.self_effects"), manoeuvre.self_effects),
    ):
        items = [f"- {capitalize_first(describe_effect(effect, localizer))}" for effect in effects]
        lines += (title, *items, "") if items else ()
    range_labels = {0: localizer("manoeuvre_card.reach"), limits.MAX_NUMBER: localizer("manoeuvre_card.unlimited")}
    has_range = manoeuvre.affects not in (Affects.SELF, Affects.HOLDER, Affects.CAPTIVE)
    has_check = manoeuvre.opposition is not Opposition.NONE
    values = {
        "header.affects": localizer.translate_enum(manoeuvre.affects),
        "field.range": has_range and range_labels.get(manoeuvre.range, f"{manoeuvre.range} m"),
        "header.blast": manoeuvre.blast and f"{manoeuvre.blast} m",
        "manoeuvre_card.check": describe_check(manoeuvre, localizer) if has_check else localizer("value.none"),
        "header.cost": localizer.translate_enum(manoeuvre.cost),
        "header.uses": manoeuvre.uses,
        "header.once_per_target": manoeuvre.once_per_target and localizer("value.yes"),
    }
    return [*lines, *(_format_field(key, value, localizer) for key, value in values.items() if value)]


def _render_vehicle(model: VehicleModel, localizer: Localizer) -> list[str]:
    values = {
        "cruise": f"{model.cruise} km/h",
        **{field: format_signed(getattr(model, field)) for field in sheet.VEHICLE_MODIFIER_FIELDS},
        **{field: getattr(model, field) for field in sheet.VEHICLE_CAPACITY_FIELDS},
        "grade": localizer.translate_enum(model.grade),
    }
    return [_format_field(f"field.{field}", value, localizer) for field, value in values.items()]


def _render_encounter(encounter: Encounter, localizer: Localizer) -> list[str]:
    description = encounter.get_description(localizer.language)
    lines = [f"> {escape_markdown(description)}"] if description else []
    lines += (_format_troop(troop, localizer) for troop in encounter.troops)
    if encounter.player_position is not None:
        lines.append(f"-# {localizer('header.player_position')} 📍{format_number(encounter.player_position)} m")
    if encounter.light:
        lines.append(f"-# {format_light(encounter.light, 0, localizer)}")
    if battle_map := encounter.battle_map:
        remarks = [localizer("header.has_fog")] if encounter.has_fog else []
        lines.append(f"-# 🗺️ {append_remarks(describe_map(battle_map, localizer), remarks, localizer)}")
    return lines


def _format_troop(troop: Troop, localizer: Localizer) -> str:
    descriptions = [format_side(troop.effective_side, localizer)] if troop.side or troop.is_neutral else []
    descriptions += [localizer("field.hidden")] if troop.hidden else []
    descriptions += [f"📍{format_number(troop.position)} m"] if troop.position is not None else []
    descriptions += [localizer.translate_enum(troop.cover)] if troop.cover is not Cover.NONE else []
    if troop.cover_durability is not None:
        descriptions.append(f"{localizer('field.cover_durability')} {troop.cover_durability}")
    if troop.vehicle:
        descriptions.append(localizer("library.aboard", vehicle=format_name(troop.vehicle, localizer)))
        descriptions += [f"{troop.speed} km/h"] if troop.speed else []
    descriptions += [localizer("library.leader")] if troop.is_leader else []
    return append_remarks(f"- {format_name(troop.sheet, localizer)} ×{troop.count}", descriptions, localizer)


def format_name_lines(names: Iterable[str], localizer: Localizer) -> list[str]:
    """Return `names` in lines that are short enough never to be split between messages."""
    return [localizer.join_list(batch) for batch in batched(map(escape_markdown, names), _NAMES_PER_LINE, strict=False)]


def render_entry_list(
    heading: str, summaries: Sequence[EntrySummary], kind: str | None, page: int, viewer_id: int, localizer: Localizer
) -> Message:
    """Render page `page` of `summaries`, which must be ordered by kind and owner."""
    blocks: list[str] = []
    for (group_kind, ownership), group in groupby(
        summaries, lambda summary: (summary.kind, _format_ownership(summary, viewer_id, localizer))
    ):
        # A group that spans pages repeats its title on each page.
        title = f"{KIND_EMOJI[group_kind]} **{capitalize_first(localizer(f'kind.{group_kind}'))}** · {ownership}"
        lines = format_name_lines((summary.name for summary in group), localizer)
        blocks += (f"\n{title}\n{names}" for names in pack_lines(lines, _MAX_PAGE_LENGTH - get_utf16_length(title) - 1))
    pages = pack_lines(blocks, _MAX_PAGE_LENGTH + 1) or [""]
    page = min(page, len(pages) - 1)
    buttons = [
        build_button(localizer(key), build_custom_id("library_page", kind, target_page))
        for key, target_page in (("library.previous", page - 1), ("library.next", page + 1))
        if 0 <= target_page < len(pages)
    ]
    new_id = build_custom_id("editor_start", kind or "npc")
    buttons.append(build_button(localizer("editor.create"), new_id, ButtonStyle.PRIMARY))
    footer = [localizer("library.page", page=page + 1, pages=len(pages))] if pages[1:] else []
    return Message("\n".join((heading, pages[page], *footer)), build_rows(*buttons))


def render_list_panel(
    listing: Message, kind: str | None, options: Sequence[MenuOption], menu_page: int, localizer: Localizer
) -> Message:
    """Return `listing` as a card, with a menu of kinds and, if `kind` is set, a menu of its entries, `options`."""
    menus = [build_kind_menu("library_kind", kind, localizer)]
    if kind:
        custom_id = build_custom_id("library_open", kind)
        menus.append(build_paged_menu(custom_id, localizer("editor.open"), options, localizer, menu_page))
    card = layout.build_card(layout.build_text(listing.content), *menus, colour=OWN_COLOUR)
    return Message(layout=[card], rows=listing.rows)
