"""Properties that every screen shares, in a full fight with markup in its names and a hidden fighter."""

import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.views.common.text import escape_markdown
from tests.support.game import get_components, get_text, is_internal_error

PLAYER_NAME, NPC_NAME, HIDDEN_NAME = "**A||_@everyone", "`B~~[c](d) <@&1>", "Lurker"


@pytest.mark.parametrize("language", LANGUAGES)
async def test_screens_of_a_full_fight_escape_names_and_omit_hidden_fighters(game, language):
    localizer = game.switch_to_japanese() if language == "ja" else get_localizer("en")
    await game.gm("fight start")
    await game.aki("fight join", name=PLAYER_NAME, brawl=9, weapon="sword")
    await game.gm("gm add", name=HIDDEN_NAME, hidden=True)
    for index in range(4):
        await game.gm("gm add", name=f"{NPC_NAME}{'x' * index}", count=49, weapon="knife")
    await game.gm("gm begin", first="Players")
    assert len((await game.load_record()).fight.fighters) == 198

    def get_labels(*names):
        return [localizer(f"button.{name}") for name in names]

    game.dice.queue_rolls(attack=10)
    responses = [
        await game.aki.click_button(label) for label in get_labels("menu", "join", "status", "other", "attack")
    ]
    responses.append(await game.aki("odds", target=f"{NPC_NAME} 1"))
    responses.append(await game.aki("attack", target=f"{NPC_NAME} 1"))
    responses.append(await game.aki.click_button(localizer("button.details")))
    responses.append(await game.gm.click_buttons(*get_labels("gm_panel", "volley")))
    responses.append(await game.aki("defend", how="parry"))
    responses.append(await game.gm("gm end"))
    responses.append(await game.gm.click_button(localizer("button.finish")))

    assert [response for response in responses if not response.messages or "⛔" in response.private] == []
    for message in game.gm.get_history() + game.aki.get_history():
        text = get_text(message)
        assert PLAYER_NAME not in text and NPC_NAME not in text and not is_internal_error(text)
        assert not (message.mention_everyone or message.role_mentions)
    player_history = game.aki.get_history()
    player_text = "\n".join(map(get_text, player_history))
    assert escape_markdown(PLAYER_NAME) in player_text and escape_markdown(NPC_NAME) in player_text
    options = [
        *getattr(component, "options", ()) for message in player_history for component in get_components(message)
    ]
    assert HIDDEN_NAME not in player_text + repr(options)


@pytest.mark.parametrize("label", ["Other action", "Join", "Details"])
async def test_panel_is_a_card(game, label):
    await game.start_skirmish()
    await game.aki("attack", target="Bandit 1")
    await game.ben.click_button("Menu")
    (message,) = (await game.ben.click_button(label)).messages
    assert not message.content and [component.type.name for component in message.components] == ["container"]


async def test_prompt_has_one_line_for_each_method_of_attack(game):
    await game.admin("setup rules", manoeuvres=False)
    await game.start_skirmish(count=5)
    await game.gm("gm next")
    text = (await game.gm("gm volley", target="Aki")).public
    assert "5 attacks incoming" in text and text.count("→ Aki") == 1
    assert "**Bandit 1, Bandit 2 and 3 more → Aki** · knife" in text
