"""What discord.py sends for the views' plain data."""

import weakref

import pytest

from bot.locales import get_localizer
from bot.transport import conversion
from bot.views.common import forms, layout
from bot.views.common.message import ButtonStyle, File, MenuOption, Message, build_button, build_menu, build_rows
from bot.views.common.pagination import split_message
from tests.support.discord_limits import build_payload, check_message


def assert_contains(actual, expected):
    """Assert that the JSON value `actual` equals `expected`, apart from keys that discord.py adds."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected


def test_rows_keep_their_layout_and_fields():
    rows = [
        *build_rows(build_button("Attack", "attack:1", ButtonStyle.DANGER, "⚔️")),
        *build_rows(*(build_button(str(index), f"page:{index}") for index in range(6))),
        build_menu("target:1", "Target", [MenuOption("Aki", "1", "Players", True), MenuOption("Ben", "2")], 2),
    ]
    assert_contains(build_payload(Message("Choose", rows))["components"], rows)


@pytest.mark.parametrize("route", forms.LAYOUTS)
async def test_modal_keeps_its_fields_and_is_stopped(route):
    form = forms.build_form(route, get_localizer("en"), {"name": "Aki", "text": "Hide"})
    modal = conversion.build_modal(form)
    assert_contains(modal.to_dict(), form)
    assert modal.is_finished()


async def test_view_is_stopped():
    assert conversion.build_view(build_rows(build_button("Attack", "attack:1"))).is_finished()


@pytest.mark.parametrize("has_card", [False, True])
def test_released_view_is_freed_without_the_cycle_collector(has_card):
    rows = build_rows(build_button("Attack", "attack:1"))
    message = (
        Message(layout=[layout.build_card(layout.build_picture("a.png"), *rows)]) if has_card else Message("Hit", rows)
    )
    with conversion.release_view(conversion.build_send_arguments(message)) as arguments:
        references = list(map(weakref.ref, (arguments["view"], *arguments["view"].walk_children())))
    arguments.clear()
    assert [reference() for reference in references] == [None] * (5 if has_card else 2)


def test_file_keeps_its_data_and_truncates_its_alt_text():
    (file,) = conversion.build_send_arguments(Message(files=[File("body.png", b"png", "a" * 2000)]))["files"]
    assert (file.filename, file.fp.read(), file.description) == ("body.png", b"png", "a" * 1024)


def test_unsupported_component_is_rejected():
    with pytest.raises(ValueError, match="Unsupported component type"):
        conversion.build_view([{"type": 1, "components": [{"type": 6, "custom_id": "role"}]}])


def test_layout_follows_the_content_and_precedes_the_rows():
    card = layout.build_card(
        layout.build_section("Aki", layout.build_thumbnail("aki.png", "Portrait")),
        layout.build_separator(),
        *build_rows(build_button("Details", "details:1")),
        colour=0xFF0000,
    )
    rows = build_rows(build_button("Attack", "attack:1"))
    files = [File("aki.png", b"png", "Portrait"), File("map.png", b"png", "Map"), File("log.txt", b"text")]
    payload = build_payload(Message("Round 1", rows, files=files, layout=[card]))
    check_message(payload)
    unplaced_files = [layout.build_picture("map.png", "Map"), layout.build_download("log.txt")]
    assert_contains(payload["components"], [layout.build_text("Round 1"), card, *unplaced_files, *rows])


def test_edit_of_a_layout_message_stays_a_layout():
    arguments = conversion.build_edit_arguments(Message("Closed"), has_layout=True)
    assert (arguments["content"], arguments["embeds"]) == (None, [])
    assert arguments["view"].to_components() == [layout.build_text("Closed")]


def test_long_layout_is_split_with_each_file_on_its_page():
    cards = [
        layout.build_card(layout.build_section("x" * length, layout.build_thumbnail(f"{index}.png")))
        for index, length in enumerate([3000, 3000, *[1] * 12])
    ]
    files = [File(f"{index}.png", b"png") for index in range(len(cards))]
    pages = split_message(Message(files=files, layout=cards))
    assert [len(page.layout) for page in pages] == [1, 10, 3]
    for page in pages:
        check_message(build_payload(page))
