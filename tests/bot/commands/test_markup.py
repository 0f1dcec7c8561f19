"""Markdown and mentions in names are displayed as literal text."""

import pytest
from markdown_it import MarkdownIt

from bot.views.common.text import escape_markdown

MARKUP_NAMES = [
    "@everyone",
    "<@&1>",
    "**x",
    "||x",
    "# x",
    "[a](https://example.com)",
    "`x`",
    "> x",
    "- x",
    "1. x",
    "12. x",
    "12.",
    "a\\",
    "~~x~~",
    "_x_",
]


@pytest.mark.parametrize("name", MARKUP_NAMES)
def test_markup_is_escaped_to_literal_text(name):
    (_, inline, _) = MarkdownIt("commonmark").enable("strikethrough").parse(escape_markdown(name))
    assert [(token.type, token.content.replace("\u200b", "")) for token in inline.children] == [("text", name)]


async def test_markup_in_a_name_mentions_nobody(game):
    await game.start_skirmish()
    for name in MARKUP_NAMES:
        response = await game.gm("gm add", name=name)
        assert escape_markdown(name) in response.public and escape_markdown(name) in game.get_board_text()
        assert not any(
            message.mention_everyone or message.role_mentions or message.mentions for message in response.messages
        )
