import base64

import discord
import pytest
from markdown_it import MarkdownIt

from bot.interactions.rate_limit import RateLimiter
from bot.locales import LANGUAGES, get_localizer
from bot.sessions.requests import Requester, Speak
from bot.sessions.roleplay import MAX_SPEECH_LINES, sanitize_speech
from bot.views.common.message import File
from bot.views.common.text import escape_paragraphs
from bot.views.events.speech import render_card
from tests.support.characters import read_exported_file
from tests.support.forms import get_initial_values, submit_changes
from tests.support.game import get_text, read_files
from tests.support.pictures import create_picture, get_dominant_channel

WORDS = "Stand aside"


async def read_log(user, log_format="html"):
    return (await read_exported_file(await user("fight log", format=log_format)))[1].decode()


def get_kept_text(response):
    return "".join(embed.footer.text[1:-1] for message in response.messages for embed in message.embeds)


async def test_an_attack_shows_its_speech_and_portrait_in_its_own_message(game):
    await game.start_skirmish()
    await game.aki("portrait set", picture=("aki.png", create_picture("blue")))
    game.dice.queue_rolls(attack=100)
    response = await game.aki("attack", target="Bandit 1", say=WORDS)
    (message,) = response.messages
    assert get_text(message).startswith(f"### Aki\n{WORDS}\n") and "Bandit 1" in get_text(message)
    assert get_dominant_channel((await read_files(response))["portrait.webp"]) == "blue"


async def test_speech_is_posted_once_when_an_attack_waits_for_a_defence(game):
    await game.start_skirmish()
    await game.gm("gm next")
    assert WORDS in (await game.gm("attack", target="Aki", as_="Bandit 1", say=WORDS)).public
    assert WORDS not in (await game.aki.click_button("Dodge")).public


@pytest.mark.parametrize(
    ("command", "options"), [("do pass", {}), ("do posture", {"posture": "prone"}), ("do other", {"text": "waves"})]
)
async def test_other_actions_carry_speech_and_undo_does_not_repeat_it(game, command, options):
    await game.start_skirmish()
    assert WORDS in (await game.aki(command, say=WORDS, **options)).public
    undo_text = (await game.gm("gm undo")).public
    assert "Aki" in undo_text and WORDS not in undo_text
    assert 'class="card speech undone"' in await read_log(game.ben)


async def test_say_works_out_of_turn_and_changes_nothing_that_undo_or_redo_sees(game):
    await game.start_skirmish()
    before = (await game.load_record()).fight
    await game.aki("do pass")
    after = (await game.load_record()).fight
    assert (await game.gm("say", text=WORDS, as_="Bandit 2")).public == f"### 💬 Bandit 2\n{WORDS}"
    await game.gm("gm undo")
    assert (await game.load_record()).fight.fighters == before.fighters
    await game.aki("say", text="Wait")
    await game.restart_bot()
    await game.gm("gm redo")
    assert (await game.load_record()).fight.fighters == after.fighters
    assert "speech undone" not in await read_log(game.ben)


@pytest.mark.parametrize("language", LANGUAGES)
async def test_the_form_takes_several_lines_and_keeps_them_after_an_error(game, language):
    localizer = game.switch_to_japanese() if language == "ja" else get_localizer("en")
    await game.start_skirmish()
    text = "一行目\n\nline two"
    refusal = await submit_changes(game.gm, await game.gm("say"), say=text)
    assert "Bandit 1" in refusal.error and localizer("speech.speaker") in refusal.error
    form = await game.gm.click_button(localizer("form.reopen"))
    assert text in (await submit_changes(game.gm, form, **{"as": "Bandit 1"})).public


async def test_the_action_panel_opens_the_form(game):
    await game.start_skirmish()
    await game.aki.click_button("Other")
    assert WORDS in (await submit_changes(game.aki, await game.aki.click_button("Say"), say=WORDS)).public


@pytest.mark.parametrize("character", ["*", "@", "😀", "あ"])
async def test_the_longest_speech_fits_in_one_card(game, character):
    await game.start_skirmish()
    await game.aki("portrait set", picture=("aki.png", create_picture()))
    for user in (game.aki, game.ben):
        (message,) = (await user("say", text=character * 1500)).messages
        assert get_text(message).count(character) == 1500


@pytest.mark.parametrize(
    ("lead", "separator", "remainder"),
    [("“Stop.” She waits.", " ", "word " * 40 + "end"), ("「待て。」", "", "あ" * 200), ("One", "\n\n", "x" * 200)],
    ids=["english", "japanese", "paragraphs"],
)
def test_only_the_first_sentences_of_a_long_speech_are_beside_the_portrait(lead, separator, remainder):
    (card,) = render_card("Aki", lead + separator + remainder, File("portrait.webp", b"")).layout
    section, text = card["components"]
    assert (section["components"][0]["content"], text["content"]) == (f"### Aki\n{lead}", remainder)


async def test_speech_is_posted_without_its_portrait_where_the_bot_may_not_attach_files(game):
    channel = game.guild.create_text_channel(
        "plain", overwrites={game.guild.default_role: discord.PermissionOverwrite(attach_files=False)}
    )
    gm = game.gm.in_channel(channel)
    await gm("fight start")
    await gm("gm add", name="Bandit")
    await gm("portrait set", name="Bandit", picture=("bandit.png", create_picture()))
    await game.sessions.submit_request(
        game.guild.id, channel.id, Requester(gm.id, speech=WORDS), Speak((await game.get_fighter("Bandit", channel)).id)
    )
    (message,) = (message for message in channel.history() if WORDS in get_text(message))
    assert not message.attachments


async def test_a_refused_action_keeps_its_speech_across_a_restart(game):
    await game.start_skirmish()
    text = "*あ😀 " * 299 + "end"
    refusal = await game.aki("attack", target="Nobody", say=text)
    assert "Nobody" in refusal.error and get_kept_text(refusal) == text
    await game.restart_bot()
    assert get_initial_values(await game.aki.click_button("Copy or post")) == {"say": text, "as": ""}


async def test_the_suggested_action_of_a_refusal_carries_its_speech(game):
    await game.start_skirmish()
    await game.ben("do drop", weapon="pistol")
    refusal = await game.ben("attack", target="Bandit 1", weapon="pistol", say=WORDS)
    assert WORDS in (await game.ben.click_button(refusal.labels[0])).public


async def test_a_hidden_fighters_speech_stays_private_until_its_attack_reveals_it(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", hidden=True, weapon="knife")
    await game.gm("portrait set", name="Lurker", picture=("lurker.png", create_picture()))
    response = await game.gm("say", text=WORDS, as_="Lurker")
    assert not response.public and WORDS in response.private and "Hidden" in response.private
    await game.gm("gm next")
    response = await game.gm("do posture", posture="prone", as_="Lurker", say=WORDS)
    assert not response.public and WORDS in response.private
    player_log = await read_log(game.aki)
    assert WORDS not in player_log and "Lurker" not in player_log and "base64" not in player_log
    assert (await read_log(game.gm)).count(WORDS) == 2
    assert "Surprise" in (await game.gm("attack", target="Aki", as_="Lurker", say="Surprise")).public


async def test_only_a_fighters_player_or_a_gm_speaks_as_it(game):
    await game.start_skirmish()
    assert get_localizer("en")("refusal.not_yours") in (await game.aki("say", text=WORDS, as_="Ben")).error
    assert get_localizer("en")("refusal.no_fighter") in (await game.admin("say", text=WORDS)).error
    assert get_localizer("en")("refusal.text.blank") in (await game.aki("say", text="\u202e ")).error


async def test_say_outside_a_fight_uses_a_saved_character_or_npc(game):
    assert get_localizer("en")("refusal.character.none") in (await game.aki("say", text=WORDS)).error
    await game.aki("character create", name="Hero")
    await game.aki("library create", kind="npc", name="Innkeeper")
    assert (await game.aki("say", text=WORDS)).public == f"### 💬 Hero\n{WORDS}"
    assert await game.aki.get_suggestions("say", "as") == ["Hero", "Innkeeper"]
    assert "Innkeeper" in (await game.aki("say", text=WORDS, as_="inn")).public


async def test_speech_is_rate_limited_but_actions_without_it_are_not(game):
    await game.start_skirmish()
    game.env.bot.roleplay_limiter = RateLimiter(1)
    await game.aki("say", text="One")
    refusal = await game.aki("do pass", say=WORDS)
    assert "seconds" in refusal.error and get_kept_text(refusal) == WORDS
    assert "Aki" in (await game.aki("do pass")).public
    assert WORDS in (await game.ben("say", text=WORDS)).public


async def test_speech_neither_voids_a_duels_undo_request_nor_delays_a_forfeit(game):
    await game.aki("duel", opponent=game.ben)
    game.dice.queue_rolls(first_move=[80, 20])
    await game.ben.click_button("Accept")
    before = (await game.load_record()).fight
    await game.aki("do pass")
    await game.aki.click_buttons("Menu", "Undo")
    await game.ben("say", text="Just this once")
    await game.ben.click_button("Allow")
    assert (await game.load_record()).fight.fighters == before.fighters
    await game.env.advance_time(301)
    await game.aki("say", text="Still here")
    await game.ben.click_buttons("Menu", "Claim forfeit")
    assert game.sessions.cache.find_session(game.channel.id).record.fight.state.is_over


async def test_the_logs_keep_speech_as_text_and_embed_each_portrait_once(game):
    await game.start_skirmish()
    response = await game.aki("portrait set", picture=("aki.png", create_picture()))
    encoded = base64.b64encode((await read_files(response))["portrait.webp"]).decode()
    for text in ("<script>**x**</script>\n\n# two", WORDS):
        await submit_changes(game.aki, await game.aki("say"), say=text)
    page, markdown = await read_log(game.ben), await read_log(game.ben, "md")
    assert page.count(encoded) == 1 and page.count('class="portrait portrait-') == 2
    assert "&lt;script&gt;**x**&lt;/script&gt;\n\n# two" in page and "<script>" not in page
    assert "&lt;script&gt;**x**&lt;/script&gt;<br />\n# two" in MarkdownIt().render(markdown)


def test_every_line_of_a_speech_stays_literal():
    lines = ["a", "# b", "-# c", "> d", "1. e", "[f](https://example.com)", "<@1> @everyone", "```", "discord.gg/x"]
    escaped = escape_paragraphs("\n".join(lines))
    (_, inline, _) = MarkdownIt().parse(escaped)
    assert [token.content.replace("\u200b", "") for token in inline.children if token.type != "softbreak"] == lines
    assert not any(text in escaped for text in ("discord.gg/", "https://", "@everyone", "\n-#"))


def test_sanitizing_bounds_the_lines_and_keeps_the_words():
    assert sanitize_speech("\n\u3000a\u202eb \r\n\n\n\n👨\u200d👩\n") == "\u3000a b\n\n👨\u200d👩"
    text = sanitize_speech("x\n" * 700)
    assert (text.count("\n"), text.count("x")) == (MAX_SPEECH_LINES - 1, 700)
