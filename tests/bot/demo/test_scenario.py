import pytest

from bot.locales import LANGUAGES, get_localizer
from tests.support.game import get_body_text

MAX_CLICK_COUNT = 150


async def finish_fight(page, localizer):
    """Click the highlighted button of the newest message that has one, until the other modes are offered."""
    for _ in range(MAX_CLICK_COUNT):
        if page.list_messages()[-1]["content"] == localizer("demo.other_modes"):
            return
        buttons = [button for button in page.list_buttons() if button["style"] in (1, 4)]
        await page.click_button(buttons[-1]["label"])
    pytest.fail(f"the fight did not end within {MAX_CLICK_COUNT} clicks")


@pytest.mark.parametrize("language", LANGUAGES)
async def test_one_user_finishes_the_opening_fight_with_buttons_and_starts_a_rematch(open_page, language):
    localizer = get_localizer(language)
    async with open_page(language) as page:
        welcome, opening, _ = page.list_messages()
        assert welcome["content"] == localizer("demo.welcome")
        assert localizer("match.first_turn", who=localizer("demo.first")) in get_body_text(opening)

        await page.click_button(localizer("button.attack"))
        assert "⛔" not in page.get_text(), "the first attack must be in range"
        await finish_fight(page, localizer)
        await page.click_button(localizer("button.rematch"))
        assert localizer("match.first_turn", who=localizer("demo.first")) in get_body_text(page.list_messages()[-2])


async def test_duel_and_game_start_from_the_buttons_offered_after_the_fight(open_page):
    async with open_page() as page:
        await finish_fight(page, get_localizer("en"))
        await page.click_button("Duel")
        await page.select_option(page.get_viewer_id("Ben"))
        await page.switch_viewer("Ben")
        assert "challenges" in page.list_messages()[-2]["content"]

        await page.click_button("Decline")
        await page.click_button("Run a game")
        assert f"<@{page.get_viewer_id('Ben')}> is the GM" in get_body_text(page.list_messages()[-1])
