"""The editor's panels: an entry with its controls, and the choice of a template."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import batched
from typing import NamedTuple

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common import layout
from bot.views.common.menus import build_paged_menu, hash_value
from bot.views.common.message import (
    ButtonStyle,
    Component,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import format_name
from bot.views.pages.library import OWN_COLOUR, EntrySummary, build_copy_button, build_kind_menu, build_row_key
from rules.core import limits
from rules.core.enums import ABILITIES
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap
from rules.model.catalogue import ArmourSet, Encounter, Shield
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Form, Sheet, Weapon
from rules.model.vehicle import VehicleModel


class TargetType(StrEnum):
    LIBRARY = "l"
    CHARACTER = "c"


class EditorRef(NamedTuple):
    """The state in each `custom_id` of the editor. An empty `form_key` selects a sheet's first form."""

    target_type: TargetType
    id: int
    form_key: str = ""

    def build_custom_id(self, route: str, *arguments: str) -> str:
        return build_custom_id(route, *self, *arguments)


class EditorSection(StrEnum):
    """A group of at most five inputs, which one form edits."""

    ABILITIES = "abilities"
    BODY = "body"
    WEAPONS = "weapons"
    PROTECTION = "protection"
    TRAITS = "traits"
    NAME = "name"
    STATS = "stats"
    HANDLING = "handling"
    GUN = "gun"
    SCENE = "scene"
    MANOEUVRES = "manoeuvres"
    AREA = "area"
    EFFECTS = "effects"
    TARGETS = "targets"
    CHECK = "check"
    USAGE = "usage"


SECTIONS: frozendict[type[NamedRecord], dict[EditorSection, tuple[str, ...]]] = frozendict(
    {
        Sheet: {
            EditorSection.ABILITIES: (*ABILITIES, "damage_bonus", "further"),
            EditorSection.BODY: ("form_name", "natural", "thresholds", "is_animal", "first_form"),
            EditorSection.WEAPONS: ("melee", "ranged", "other_weapons", "first_weapon", "spare"),
            EditorSection.PROTECTION: ("armour_pieces", "armour", "shield", "vitality"),
            EditorSection.TRAITS: ("temperament", "out_at", "flags", "strength"),
            EditorSection.MANOEUVRES: ("manoeuvre_menu", "manoeuvre_names"),
            EditorSection.NAME: ("name", "notes"),
        },
        Encounter: {
            EditorSection.STATS: ("name", "troops", "description", "player_position", "has_fog"),
            EditorSection.SCENE: ("lighting",),
        },
        BattleMap: {EditorSection.STATS: ("name", "cell_size")},
        Weapon: {
            EditorSection.STATS: ("power", "type", "class", "range", "capacity"),
            EditorSection.HANDLING: ("motion", "size", "needs", "durability", "is_natural"),
            EditorSection.GUN: ("calibre", "modes", "ep", "shotgun"),
            EditorSection.AREA: ("blast", "payload"),
            EditorSection.NAME: ("name",),
        },
        CombatManoeuvre: {
            EditorSection.EFFECTS: ("effects", "added_effects", "self_effects"),
            EditorSection.TARGETS: ("affects", "range", "blast"),
            EditorSection.CHECK: ("opposition", "check_abilities", "modifier", "opposing_abilities", "difficulty"),
            EditorSection.USAGE: ("cost", "uses", "once_per_target"),
            EditorSection.NAME: ("name", "summary"),
        },
        ArmourSet: {EditorSection.STATS: ("name", "armour")},
        Shield: {EditorSection.STATS: ("name", "bonus")},
        VehicleModel: {
            EditorSection.STATS: ("name", "seats", "load", "durability", "armour"),
            EditorSection.HANDLING: ("cruise", "acceleration", "braking", "turning", "grade"),
        },
    }
)
"""The input names of each section, by entry type."""
_FORM_SECTIONS = (EditorSection.ABILITIES, EditorSection.BODY)
_SECTION_EMOJI = frozendict(
    zip(
        EditorSection,
        ("💪", "🐾", "🗡️", "🛡️", "🎭", "📝", "📊", "🔧", "🎯", "🌗", "🌀", "💣", "💥", "🎯", "🎲", "⏳"),
        strict=True,
    ),
)


def get_form_key(form: Form) -> str:
    """Return an identifier of `form` that, unlike its index, survives the removal or reordering of other forms."""
    return hash_value(form.name)


def format_section_title(entry: NamedRecord, form_index: int, section: EditorSection, localizer: Localizer) -> str:
    is_form_section = isinstance(entry, Sheet) and section in _FORM_SECTIONS and len(entry.forms) > 1
    subject = entry.forms[form_index] if isinstance(entry, Sheet) and is_form_section else entry
    return localizer(
        "editor.title", section=localizer.translate_enum(section), name=subject.get_name(localizer.language)
    )


def build_edit_rows(ref: EditorRef, localizer: Localizer) -> list[Component]:
    """Return a row with the button that opens `ref` in the editor."""
    return build_rows(build_button(localizer("editor.edit"), ref.build_custom_id("editor"), ButtonStyle.PRIMARY, "✏️"))


def render_editor(
    page: Message, ref: EditorRef, summary: EntrySummary, entry: NamedRecord, form_index: int, localizer: Localizer
) -> Message:
    """Return `page`, which shows `entry`, with the editor's controls below it."""
    buttons = [
        build_button(
            localizer.translate_enum(section),
            ref.build_custom_id("editor_form", section, ""),
            emoji=_SECTION_EMOJI[section],
        )
        for section in SECTIONS[type(entry)]
    ]
    controls = [layout.build_text(f"-# {localizer('editor.autosave')}")]
    controls += (*build_rows(*row) for row in batched(buttons, 2, strict=False))
    if isinstance(entry, Sheet):
        controls = _add_form_controls(controls, ref, entry, form_index, localizer)
    if isinstance(entry, CombatManoeuvre):
        button = build_button(
            localizer("editor.give"), build_custom_id("editor_give_form", ref.id), ButtonStyle.PRIMARY
        )
        controls += (layout.build_separator(), *build_rows(button))
    rows = _build_entry_rows(ref, summary, localizer) if ref.target_type is TargetType.LIBRARY else []
    return replace(page, layout=[*page.layout, layout.build_card(*controls, colour=OWN_COLOUR)], rows=rows)


def _add_form_controls(
    controls: Sequence[Component], ref: EditorRef, sheet: Sheet, form_index: int, localizer: Localizer
) -> list[Component]:
    """Return `controls` with the menu of forms, and the buttons that add and remove one."""
    notice, *section_rows = controls
    menus, buttons = [], []
    if len(sheet.forms) < limits.MAX_FORMS:
        custom_id = build_custom_id("editor_add_form", ref.target_type, ref.id)
        buttons.append(build_button(localizer("editor.add_form"), custom_id, ButtonStyle.PRIMARY))
    if len(sheet.forms) > 1:
        options = [
            MenuOption(
                localizer("editor.form", name=form.get_name(localizer.language) or localizer("character.first_form")),
                get_form_key(form),
                "" if index else localizer("editor.first_form"),
                index == form_index,
            )
            for index, form in enumerate(sheet.forms)
        ]
        custom_id = build_custom_id("editor_select", ref.target_type, ref.id)
        menus.append(build_menu(custom_id, localizer("editor.select_form"), options))
        buttons.append(build_button(localizer("editor.remove_form"), ref.build_custom_id("editor_ask_remove")))
    return [notice, *menus, *section_rows, layout.build_separator(), *build_rows(*buttons)]


def _build_entry_rows(ref: EditorRef, summary: EntrySummary, localizer: Localizer) -> list[Component]:
    share_id = build_custom_id("editor_share", ref.id, not summary.shared)
    return build_rows(
        build_button(localizer("editor.unshare" if summary.shared else "editor.share"), share_id),
        build_copy_button(localizer("editor.duplicate"), summary.kind, build_row_key(ref.id)),
        build_button(localizer("character.delete"), build_custom_id("library_ask_delete", ref.id), ButtonStyle.DANGER),
    )


def render_remove_prompt(ref: EditorRef, form: Form, localizer: Localizer) -> Message:
    custom_id = ref.build_custom_id("editor_remove", hash_value(form))
    buttons = build_rows(
        build_button(localizer("editor.remove_form"), custom_id, ButtonStyle.DANGER),
        build_button(localizer("editor.keep_form"), ref.build_custom_id("editor")),
    )
    return Message(localizer("editor.confirm_remove", name=format_name(form, localizer)), buttons)


def render_templates(kind: str, options: Sequence[MenuOption], page_index: int, localizer: Localizer) -> Message:
    """Render the choice of a new entry's kind and template. `options` are the templates of `kind`."""
    title = localizer("editor.new", kind=localizer(f"kind.{kind}"))
    card = layout.build_card(
        layout.build_text(f"### {title}", localizer("editor.choose_template")),
        build_kind_menu("editor_kind", kind, localizer),
        build_paged_menu(
            build_custom_id("editor_template", kind), localizer("editor.template"), options, localizer, page_index
        ),
        *build_rows(build_copy_button(localizer("editor.blank"), kind, "")),
        colour=OWN_COLOUR,
    )
    return Message(layout=[card])
