"""/rules and /help."""

import msgspec
import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.store.guild_settings import GuildSettings
from bot.views.pages.manual import HelpPage, Topic, render_rules_page
from rules.model import rulebook
from tests.support.game import get_text
from tests.support.rendering import get_rendered_text


@pytest.mark.parametrize("language", LANGUAGES)
async def test_manual_pages_are_selectable_from_the_menu(game, language):
    localizer = get_localizer(language)
    game.aki.set_locale(language)
    for command, placeholder, pages in (("help", "help.pick", HelpPage), ("rules", "manual.pick", Topic)):
        (opened,) = (await game.aki(command)).messages
        for page in reversed(pages):
            (shown,) = (await game.aki.select_options(localizer(placeholder), localizer.translate_enum(page))).messages
            assert shown.id == opened.id and "🏠" not in get_text(shown) and len(get_text(shown)) < 1000


async def test_manual_shows_the_rulebook_of_the_open_fight(game):
    await game.gm("fight start")
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(tables={"aims": {"head": -6}}))
    assert "- Head: −5\n" in (await game.aki("rules", topic="aiming")).private
    aki_in_other_channel = game.aki.in_channel(game.guild.create_text_channel("lobby"))
    for topic in ("aiming", "house"):
        shown = (await aki_in_other_channel("rules", topic=topic)).private
        assert [line for line in shown.split("\n") if line.endswith("🏠")] == ["- Head: −6 🏠"]


def iter_overrides(table):
    """Yield one nested override for each number in `table`."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ({key: override} for override in iter_overrides(value))
        elif type(value) in (int, float):
            yield {key: value + 1}


@pytest.mark.parametrize("language", LANGUAGES)
def test_manual_lists_every_override_as_a_house_rule(language):
    tables = msgspec.to_builtins(rulebook.get_standard_rulebook())
    del tables["ranks"]["scratch"]["days"]  # Unused: scratches are removed when the fight ends.
    unlisted = [
        override
        for override in iter_overrides(tables)
        if "🏠"
        not in get_rendered_text(
            render_rules_page(rulebook.build_rulebook([override]), Topic.HOUSE, get_localizer(language))
        )
    ]
    assert unlisted == []
