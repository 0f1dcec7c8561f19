"""Undo and redo across saved characters, ended fights and hidden steps."""

from random import Random

import pytest

from rules.core.enums import Presence, Rank
from tests.support.characters import create_wounded_character, end_fight, get_saved_character
from tests.support.game import is_internal_error


@pytest.fixture
async def game_with_characters(game):
    """Begin a fight of the saved characters Aki and Ben against an ogre."""
    await game.gm("fight start")
    for user, name in ((game.aki, "Aki"), (game.ben, "Ben")):
        await user("character create", name=name, weapon="pistol", spare="9mm 20")
        await user("fight join")
    await game.gm("gm add", name="Ogre")
    await game.gm("gm begin", first="Players")
    return game


async def get_state(game):
    fight = (await game.load_record()).fight
    return fight.state, fight.fighters


async def list_present(game):
    return [fighter.name for fighter in (await game.load_record()).fight.fighters.values() if fighter.is_on_field]


@pytest.mark.parametrize("departure", ["leave", "remove", "withdraw", "end", "close"])
async def test_undo_of_a_departure_restores_the_saved_sheet(game_with_characters, departure):
    game = game_with_characters
    initial_state, initial_sheet = await get_state(game), (await get_saved_character(game.aki, "Aki")).sheet
    await game.gm("gm damage", target="Aki", power=100)
    await {
        "leave": lambda: game.aki("fight leave"),
        "remove": lambda: game.gm("gm remove", target="Aki"),
        "withdraw": lambda: game.aki("character withdraw"),
        "end": lambda: end_fight(game.gm),
        "close": lambda: game.admin("setup close"),
    }[departure]()
    assert (await get_saved_character(game.aki, "Aki")).sheet.is_dead
    await game.restart_bot()

    assert "takes back 2 steps" in (await game.gm("gm undo", steps=2)).public
    character = await get_saved_character(game.aki, "Aki")
    assert (await get_state(game), character.sheet, character.channel_id) == (
        initial_state,
        initial_sheet,
        game.channel.id,
    )

    await game.gm("gm redo", steps=2)
    character = await get_saved_character(game.aki, "Aki")
    assert character.sheet.is_dead and character.fight_id is None


async def test_undo_of_a_join_releases_the_character_unchanged(game_with_characters):
    game = game_with_characters
    initial_sheet = (await get_saved_character(game.ben, "Ben")).sheet
    await game.gm("gm damage", target="Ben", power=8)
    await game.ben("fight leave")
    await game.gm("gm undo", steps=5)
    character = await get_saved_character(game.ben, "Ben")
    assert (character.sheet, character.fight_id, await list_present(game)) == (initial_sheet, None, ["Aki"])
    await game.gm("gm redo")
    assert (await get_saved_character(game.ben, "Ben")).channel_id == game.channel.id


@pytest.mark.parametrize("change", ["edited", "deleted", "in another fight"])
async def test_undo_skips_an_unavailable_character(game_with_characters, change):
    game = game_with_characters
    await game.gm("gm damage", target="Aki, Ben", power=8)
    await game.ben("fight leave")
    if change == "edited":
        await game.ben("character edit", brawl=9)
    elif change == "deleted":
        await game.ben("character delete", character="Ben")
        await game.ben.click_button("Delete")
    else:
        other_channel = game.guild.create_text_channel("other")
        await game.gm.in_channel(other_channel)("fight start")
        await game.ben.in_channel(other_channel)("fight join")
    expected = await game.sessions.store.characters.list_characters(game.guild.id, game.ben.id)

    response = await game.gm("gm undo", steps=2)
    assert "takes back 2 steps" in response.public and "Ben stays home" in response.public
    assert await list_present(game) == ["Aki", "Ogre"] and not (await game.get_fighter("Aki")).wounds
    assert await game.sessions.store.characters.list_characters(game.guild.id, game.ben.id) == expected

    await game.gm("gm redo", steps=2)
    assert (await game.get_fighter("Aki")).worst_rank is Rank.MEDIUM
    assert await game.sessions.store.characters.list_characters(game.guild.id, game.ben.id) == expected


async def test_skipped_character_is_not_awaited(game_with_characters):
    game = game_with_characters
    await game.aki("do pass")
    await game.ben("fight leave")
    await game.ben("character edit", brawl=9)
    assert "Enemies to act" in (await game.gm("gm undo")).public
    await game.gm("gm undo")
    state, _ = await get_state(game)
    assert (state.round, state.acting_side, (await game.get_fighter("Aki")).last_acted_round) == (1, "Players", 0)


@pytest.mark.parametrize("seed", range(3))
async def test_claims_match_the_fight_after_any_sequence(game_with_characters, seed):
    game, random = game_with_characters, Random(seed)
    commands = [
        lambda: game.gm("gm undo", steps=random.randint(1, 3)),
        lambda: game.gm("gm undo"),
        lambda: game.gm("gm redo", steps=random.randint(1, 2)),
        lambda: game.gm("gm next"),
        lambda: game.gm("gm damage", target="Ben", power=4),
        lambda: game.ben("fight leave"),
        lambda: game.ben("fight join"),
        lambda: game.ben("character edit", brawl=random.randint(0, 9)),
    ]
    for _ in range(80):
        assert not is_internal_error((await random.choice(commands)()).private)
        record, character = await game.load_record(), await get_saved_character(game.ben, "Ben")
        claim_count = sum(
            fighter.presence is not Presence.GONE and fighter.claim.character_id == character.id
            for fighter in record.fight.fighters.values()
            if fighter.claim
        )
        assert claim_count == (character.fight_id is not None)
        assert record == (await game.sessions.get_session(game.guild.id, game.channel.id)).record


async def test_undo_reopens_an_ended_fight_until_another_starts(game):
    await game.start_skirmish()
    await end_fight(game.gm)
    assert "Only a GM" in (await game.aki("gm undo")).error
    assert "fight is over" in (await game.gm.get_suggestions("gm undo", "steps"))[0]
    response = await game.gm("gm undo")
    assert "open again" in response.public and "Attack" in response.labels
    assert "Aki → Bandit 1" in (await game.aki("attack", target="Bandit 1")).public

    await end_fight(game.gm)
    await game.gm("fight start", title="Second")
    assert "nothing to undo" in (await game.gm("gm undo")).error
    await end_fight(game.gm)
    await game.restart_bot()
    await game.gm("gm undo")
    assert (await game.load_record()).fight.state.title == "Second"


async def test_manager_can_undo_only_the_close(game):
    await game.start_skirmish()
    await game.admin("setup close")
    assert "open again" in (await game.admin("gm undo")).public
    assert "Only a GM" in (await game.admin("gm undo")).error


async def test_undo_of_a_hidden_step_is_ephemeral(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", hidden=True)
    for command in ("gm undo", "gm redo"):
        response = await game.gm(command)
        assert not response.public and "Lurker" in response.private


async def test_public_undo_omits_hidden_steps_and_options(game):
    await game.start_skirmish()
    await game.gm("gm damage", target="Aki", power=4)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm set", target="Aki, Bandit 1", field="brawl", value="9")
    response = await game.gm("gm undo", steps=3)
    assert response.result.ephemeral and "3 steps" in response.private and "Lurker" in response.private
    assert (
        "2 steps" in response.public and "Lurker" not in response.public and "Bandit 1 · brawl" not in response.public
    )


async def test_multi_fighter_step_summary_names_every_fighter(game):
    await game.start_skirmish(count=3)
    await game.gm("gm next")
    await game.gm("gm volley")
    labels = await game.gm.get_suggestions("gm undo", "steps")
    assert labels[0] == "1: 3 fighters act: Bandit 1, Bandit 2, Bandit 3"
    assert labels[3].endswith("(likewise Bandit 2, Bandit 3)")
    assert "3 fighters act: Bandit 1, Bandit 2, Bandit 3" in (await game.gm("gm undo")).public


@pytest.mark.parametrize("has_begun", [False, True])
async def test_character_withdrawn_before_begin_rejoins_with_its_edited_sheet(game, has_begun):
    await create_wounded_character(game, wounds="medium")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.aki("character withdraw")
    await game.aki("character edit", spare="9mm 60", brawl=8)
    await game.aki("character rest", days=7)
    if has_begun:
        await game.gm("gm add", name="Ogre")
        await game.gm("gm begin")
    await game.aki("fight join")
    if has_begun:
        await game.gm.click_button("Let")
    assert (await game.get_fighter("Aki")).form.brawl == 8
    await end_fight(game.gm)
    sheet = (await get_saved_character(game.aki, "Aki")).sheet
    assert (sheet.spare, sheet.wounds) == ({"9mm": 60}, ())


async def test_rounds_added_during_a_fight_stay_on_the_saved_sheet(game_with_characters):
    game = game_with_characters
    await game.aki("fight leave")
    await game.aki("character edit", spare="9mm 60")
    await game.aki("fight join")
    await game.gm.click_button("Let")
    assert (await game.get_fighter("Aki")).spare == {"9mm": 20}
    await game.gm("gm set", target="Aki", field="spare", value="15")
    await end_fight(game.gm)
    assert (await get_saved_character(game.aki, "Aki")).sheet.spare == {"9mm": 55}


async def test_skipped_character_is_restored_once_available(game_with_characters):
    game, other_channel = game_with_characters, game_with_characters.guild.create_text_channel("other")
    await game.gm("gm damage", target="Aki", power=4)
    await game.gm("gm damage", target="Ogre", power=4)
    await end_fight(game.gm)
    await game.gm.in_channel(other_channel)("fight start")
    await game.aki.in_channel(other_channel)("fight join")
    assert "Aki stays home" in (await game.gm("gm undo")).public
    await game.gm.in_channel(other_channel)("gm undo")
    assert "stays home" not in (await game.gm("gm undo", steps=2)).public
    character = await get_saved_character(game.aki, "Aki")
    assert (character.channel_id, character.sheet.wounds) == (game.channel.id, ())
    assert await list_present(game) == ["Aki", "Ben", "Ogre"]
    response = await game.gm("gm redo", steps=3)
    assert "fight is over" in response.public and "▶️" not in response.public


async def test_wound_taken_before_begin_is_saved(game):
    await game.aki("character create", name="Aki")
    await game.gm("fight start")
    await game.aki("fight join")
    await game.gm("gm damage", target="Aki", power=8)
    await game.aki("fight leave")
    assert (await get_saved_character(game.aki, "Aki")).sheet.worst_rank is Rank.MEDIUM
