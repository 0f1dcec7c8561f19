"""A reused view holds nothing of its previous message."""

import weakref
from random import Random

from discord import ui

from bot.transport import conversion
from bot.transport.view_pool import ViewPool
from bot.views.common import layout
from bot.views.common.message import ButtonStyle, Message, build_button, build_rows
from tests.bot.transport.test_conversion import assert_contains


def build_random_layout(rng):
    def build_children():
        button = build_button(
            str(rng.random()), str(rng.random()), rng.choice(list(ButtonStyle)[:2]), rng.choice(["", "⚔️", "🎲"])
        )
        choices = [
            layout.build_text(str(rng.random())),
            layout.build_separator(has_line=rng.random() < 0.5),
            layout.build_picture(f"{rng.random()}.png", "Map"),
            *build_rows(button),
        ]
        return rng.sample(choices, rng.randint(1, 2))

    cards = [layout.build_card(*build_children(), colour=rng.choice([None, 1, 2]))] if rng.random() < 0.5 else []
    return [*cards, *build_children()]


async def test_reused_views_show_only_their_own_layout():
    rng, views, message_count = Random(0), set(), 1000
    for _ in range(message_count):
        components = build_random_layout(rng)
        with conversion.release_view(conversion.build_send_arguments(Message(layout=components))) as arguments:
            assert_contains(arguments["view"].to_components(), components)
            assert arguments["view"].is_finished()
            views.add(arguments["view"])
    assert len(views) < 0.8 * message_count


def create_text_pool(max_idle_count):
    return ViewPool(lambda component: ui.TextDisplay(component["content"]), max_idle_count)


def test_view_is_lent_to_one_request_at_a_time():
    pool = create_text_pool(4)
    released_view = pool.acquire_view([layout.build_text("old")])
    pool.release_view(released_view)
    first_view, second_view = (pool.acquire_view([layout.build_text(text)]) for text in "ab")
    assert first_view is released_view
    assert [view.children[0].content for view in (first_view, second_view)] == ["a", "b"]


def test_least_recently_used_view_is_freed_without_the_cycle_collector():
    pool, references = create_text_pool(2), []
    for text_count in (1, 2, 1, 3):
        view = pool.acquire_view([layout.build_text("a")] * text_count)
        references.append(weakref.ref(view))
        pool.release_view(view)
    assert [reference() is not None for reference in references] == [True, False, True, True]
