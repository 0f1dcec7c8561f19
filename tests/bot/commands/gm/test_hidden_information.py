"""Hidden fighters and NPC numbers are not disclosed to players."""

from bot.store.guild_settings import GuildSettings
from tests.support.game import get_text


async def test_hidden_npc_numbers_are_gm_only_until_opened(game, dice):
    await game.start_skirmish(brawl=7, armour="3")
    dice.queue_rolls(attack=[12, 99])
    card = (await game.aki("attack", target="Bandit 1")).public
    assert "brawl 5 vs Parry ?" in card and "Medium wound" in card
    player_text = card + (await game.aki.click_button("Details")).private
    assert not [secret for secret in ("brawl 7", "%", "armour −", "7 damage") if secret in player_text]
    gm_text = (await game.gm.click_button("Details")).private
    assert all(text in gm_text for text in ("brawl 7", "30%", "power 8 → armour −3 → cutting ×1.5 → 7 damage"))
    assert not (await game.gm("gm set", target="Bandit", field="acrobatics", value="2")).public
    await game.sessions.save_guild_settings(game.guild.id, GuildSettings(open_numbers=True))
    assert "Dodge (acrobatics 2, against a gun −5) → 90%" in (await game.ben("attack", target="Bandit 2")).public


async def test_hidden_fighter_is_invisible_until_it_attacks(game):
    await game.start_skirmish()
    added = await game.gm("gm add", name="Lurker", side="Shadows", weapon="knife", hidden=True)
    assert "Lurker" in added.private and not added.public
    assert not (await game.gm("gm damage", target="Lurker", power=1)).public
    assert "Lurker" not in (await game.aki("attack", target="Lurke")).error.replace("“Lurke”", "")
    assert not [label for label in await game.aki.get_suggestions("attack", "target", "Lu") if "Lurker" in label]
    assert "Shadows" not in await game.aki.get_suggestions("fight join", "side")
    for _ in range(2):
        await game.gm("gm next")
    assert "Round 2" in game.get_board_text()
    assert not [
        message for message in game.aki.get_history() if "Lurker" in get_text(message) or "Shadows" in get_text(message)
    ]
    assert "Lurker" not in game.get_board_text()
    response = await game.gm("attack", as_="Lurker", target="Aki")
    assert response.result.ephemeral and "**Lurker** appears" in response.public and "Lurker" in game.get_board_text()


async def test_hidden_fighter_reserves_no_name_suffix(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Bandit", hidden=True)
    assert "**Bandit 3**" in (await game.gm("gm add", name="Bandit")).public
    assert "**Bandit 4** appears" in (await game.gm("gm reveal")).public


async def test_hidden_acrobatics_is_not_revealed_by_movement(game):
    await game.start_skirmish(acrobatics=7, position=500)
    await game.gm("gm set", target="Players", field="position", value="0")
    await game.gm("gm next")
    assert "moves 20 m" in (await game.gm("move", as_="Bandit 1", toward="Aki")).public
    assert "Bandit 2** moves 80 m" in (await game.gm("gm volley")).public


async def test_hidden_surprise_side_gets_ephemeral_instructions(game):
    await game.start_skirmish(begin=False, hidden=True)
    response = await game.gm("gm begin", surprise="Enemies")
    assert "Strike now" in response.private and "Enemies" not in response.public
    assert "press **Ambush**" in (await game.gm("gm volley")).error
    assert "Bandit 1 → " in (await game.gm("gm volley", attackers="Bandit")).public


async def test_hidden_template_name_of_a_renamed_vehicle_is_omitted(game):
    await game.gm("fight start")
    await game.gm("library create", kind="vehicle", name="Secret tank", cruise=40, seats=2, durability=90)
    added = await game.gm("gm vehicle", model="Secret tank", name="Van")
    assert added.result.ephemeral and "Van" in added.public and "Secret" not in added.public


async def test_hidden_and_visible_damage_are_reported_separately(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", hidden=True)
    response = await game.gm("gm damage", target="Enemies", power=5)
    assert "Lurker" in response.private and "Bandit" not in response.private
    assert response.public.count("Light wound") == 2 and "Lurker" not in response.public
