"""A refused form names the invalid box, and reopens with its input."""

import pytest

from bot.interactions.rate_limit import RateLimiter
from bot.locales import LANGUAGES, get_localizer
from bot.views.common import forms
from bot.views.common.message import Message
from tests.support import discord_limits

CHARACTER_VALUES = {"name": "**Rin** `", "brawl": "5", "shoot": "2", "gear": " sword "}


def get_values(form_response):
    inputs = (box["component"] for box in form_response.result.modal["components"])
    return {text_input["custom_id"]: text_input["value"] for text_input in inputs if text_input.get("value")}


@pytest.mark.parametrize(
    ("box", "text", "label"),
    [("shoot", "x", "Shoot"), ("brawl", "-1", "Brawl"), ("gear", "zzz", "Weapons"), ("name", "Taken", "Name")],
)
async def test_refusal_names_the_box_and_reopens_the_form_after_a_restart(game, box, text, label):
    await game.aki("character create", name="Taken")
    values = CHARACTER_VALUES | {box: text}
    refused = await game.aki.submit_form(await game.aki("character create"), **values)
    assert f"Check the box **{label}**." in refused.error
    await game.restart_bot()
    reopened = await game.aki.click_button("Reopen the form")
    assert get_values(reopened) == values
    assert (
        get_localizer("en")("character.created") in (await game.aki.submit_form(reopened, **CHARACTER_VALUES)).private
    )


async def test_longest_pasted_text_is_restored_exactly(game):
    text = (' \n{"a": ["```", "@everyone", "“剣”\\"]}\t' * 200)[:3999] + "\n"
    refused = await game.aki.submit_form(await game.aki("character import", replace=True), text=text)
    assert "JSON is broken at line 3" in refused.error
    reopened = await game.aki.set_locale("ja").click_button("Reopen the form")
    assert get_values(reopened) == {"text": text}
    assert reopened.result.modal["custom_id"] == "character_paste:1"


async def test_rate_limit_refusal_keeps_the_input(game):
    form_response = await game.aki("character create")
    rate_limiter, game.env.bot.rate_limiter = game.env.bot.rate_limiter, RateLimiter(0)
    error = (await game.aki.submit_form(form_response, **CHARACTER_VALUES)).error
    assert get_localizer("en")("refusal.too_fast").partition("{")[0] in error and "Check the box" not in error
    game.env.bot.rate_limiter = rate_limiter
    assert get_values(await game.aki.click_button("Reopen the form")) == CHARACTER_VALUES


async def test_unexpected_error_keeps_the_input(game, monkeypatch):
    async def raise_error(*arguments):
        raise OSError("disk full")

    monkeypatch.setattr(game.sessions.store.characters, "add_characters", raise_error)
    refused = await game.aki.submit_form(await game.aki("character create"), **CHARACTER_VALUES)
    assert get_localizer("en")("refusal.fault") in refused.internal_error
    with pytest.raises(AssertionError, match="expected a refusal"):
        _ = refused.error
    assert [str(error) for error in game.env.errors] == ["disk full"]
    assert get_values(await game.aki.click_button("Reopen the form")) == CHARACTER_VALUES


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("route", forms.LAYOUTS)
def test_every_full_form_fits_in_a_refusal(route, language):
    localizer = get_localizer(language)
    layout = forms.LAYOUTS[route](localizer)
    labels = enumerate(layout.labels_by_name.items())
    values = {name: str(index) * label["component"]["max_length"] for index, (name, label) in labels}
    body = discord_limits.build_payload(forms.attach_input(Message("⛔"), route, layout, values, localizer))
    discord_limits.check_message(body)
    assert forms.read_input([layout], body["embeds"]) == values


@pytest.mark.parametrize("text", ["“Stop.”", "「待て。」"])
async def test_refusal_adds_no_quotation_marks_to_speech(game, text):
    await game.start_skirmish()
    (message,) = (await game.aki("attack", target="Nobody", say=text)).messages
    assert [embed.footer.text.strip("\N{ZERO WIDTH SPACE}") for embed in message.embeds] == [text]
    assert get_values(await game.aki.click_button(get_localizer("en")("speech.edit"))) == {"say": text}
