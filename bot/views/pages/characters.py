"""Messages about saved characters: a sheet, a list, and the result of rest, treatment or resupply for a party."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common import condition
from bot.views.common.message import ButtonStyle, Component, File, Message, build_button, build_custom_id, build_rows
from bot.views.common.sheet import build_sheet_cards, describe_spare_rounds, render_sheet_lines
from bot.views.common.text import escape_markdown, format_mention, format_name_list
from bot.views.events import event_text
from rules.model.events import Event
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet

_PRESET_DAY_COUNTS = (1, 7, 30)


class SavedCharacter(Protocol):
    """A stored character. `channel_id` is the id of the channel in which it is fighting, if any."""

    @property
    def owner_id(self) -> int: ...
    @property
    def is_current(self) -> bool: ...
    @property
    def channel_id(self) -> int | None: ...
    @property
    def sheet(self) -> Sheet: ...


def format_character_line(
    rules: Rulebook,
    character: SavedCharacter,
    localizer: Localizer,
    viewer_id: int | None = None,
    display_name: str | None = None,
) -> str:
    """Return the name and state of `character`. Its owner sees whether it is current; others see its owner."""
    title = _format_title(character, viewer_id, display_name)
    if character.channel_id:
        return f"{title} · {_format_channel(character, localizer)}"
    return " · ".join(
        (title, *condition.describe_health_or_unhurt(rules, character.sheet, localizer, show_recovery=True))
    )


def _format_title(character: SavedCharacter, viewer_id: int | None, display_name: str | None = None) -> str:
    title = f"**{escape_markdown(display_name or character.sheet.name)}**"
    if character.owner_id != viewer_id:
        return f"{title} {format_mention(character.owner_id)}"
    return f"⭐ {title}" if character.is_current else title


def _format_channel(character: SavedCharacter, localizer: Localizer) -> str:
    return localizer("character.fighting", channel=f"<#{character.channel_id}>")


def render_character(
    rules: Rulebook,
    character: SavedCharacter,
    localizer: Localizer,
    viewer_id: int,
    diagram: File,
    portrait: File | None,
) -> Message:
    """Render the sheet of `character`. Only its owner sees its notes."""
    header_lines = (
        _format_title(character, viewer_id),
        *([_format_channel(character, localizer), localizer("character.as_it_joined")] if character.channel_id else []),
        *condition.describe_health_or_unhurt(rules, character.sheet, localizer, show_recovery=True),
    )
    sheet = character.sheet if character.owner_id == viewer_id else replace(character.sheet, notes="")
    body_lines = render_sheet_lines(rules, sheet, localizer)
    cards = build_sheet_cards(sheet, header_lines, body_lines, diagram, portrait)
    return Message(layout=cards, files=[diagram, *filter(None, [portrait])])


def format_supplies(character: SavedCharacter, localizer: Localizer) -> str:
    gear = character.sheet.gear
    weapons = (condition.format_weapon(item, localizer) for item in gear)
    title = f"**{escape_markdown(character.sheet.name)}** {format_mention(character.owner_id)}"
    return " · ".join((title, *weapons, *describe_spare_rounds(character.sheet.spare, localizer)))


def render_party_update(
    heading: str,
    rolls: Sequence[Event],
    lines: Sequence[str],
    localizer: Localizer,
    *,
    unchanged: Sequence[SavedCharacter] = (),
    in_fight: Sequence[SavedCharacter] = (),
) -> Message:
    notes = [
        localizer(key, names=format_party_names(characters, localizer))
        for key, characters in (("party.unchanged", unchanged), ("party.busy", in_fight))
        if characters
    ]
    return Message(
        "\n".join((heading, *(event_text.summarize_event(roll, localizer) for roll in rolls), *lines, *notes))
    )


def format_party_names(party: Sequence[SavedCharacter], localizer: Localizer) -> str:
    return format_name_list([escape_markdown(character.sheet.name) for character in party], localizer)


def render_days_prompt(
    party: Sequence[SavedCharacter], fight_id: int, party_version: int, localizer: Localizer
) -> Message:
    preset_buttons = (
        build_button(
            localizer.pluralize("party.span", days),
            build_custom_id("days_pass", fight_id, party_version, days),
            ButtonStyle.PRIMARY,
        )
        for days in _PRESET_DAY_COUNTS
    )
    custom_button = build_button(localizer("party.other"), build_custom_id("days_other", fight_id, party_version))
    return Message(
        localizer("party.how_long", names=format_party_names(party, localizer)),
        build_rows(*preset_buttons, custom_button),
    )


def build_delete_button(custom_id: str, localizer: Localizer) -> list[Component]:
    return build_rows(build_button(localizer("character.delete"), custom_id, ButtonStyle.DANGER, "🗑️"))


def render_deleted(name: str, localizer: Localizer) -> Message:
    return Message(localizer("character.deleted", name=escape_markdown(name)))
