import json

import pytest
from sqlalchemy import select

from bot.locales import LANGUAGES, get_localizer
from bot.store.schema import ladder_records
from rules.core.enums import PLAYERS
from rules.model.catalogue import get_builtin_catalogue
from tests.support.game import SimulatedUser, is_board, read_files


async def win_fight(user):
    """Defeat the only rat."""
    user.game.dice.queue_rolls(attack=10)
    return await user("attack", target="Cellar rat")


async def list_records(game):
    rows = await game.sessions.store.database.fetch_rows(select(ladder_records))
    return sorted((row.guild, row.owner, row.level, row.best_stage) for row in rows)


@pytest.mark.parametrize("language", LANGUAGES)
async def test_a_newcomer_finishes_a_fight_by_tapping(game, language):
    localizer, user = get_localizer(language), game.aki.set_locale("ja" if language == "ja" else "en-US")
    game.env.settle_timeout = 60
    await user("help")
    response = await user.click_button(localizer("button.arena"))
    assert localizer("match.first_turn", who="Aki") in response.public
    assert (await game.load_record()).fight.state.acting_side == PLAYERS
    for _ in range(80):
        if (stored := await game.sessions.store.journal.load_fight(game.channel.id)) is None:
            break
        if stored[0].fight.state.prompts:
            await user.click_button(localizer("button.always"))
        else:
            panel = await user.click_button(localizer("button.attack"))
            await user.click_button(panel.labels[0] if panel.labels else localizer("button.pass"))
    assert stored is None
    assert localizer("match.first_turn", who="Aki") in (await user.click_button(localizer("button.rematch"))).public


async def test_options_select_the_character_level_and_encounter(game):
    game.env.settle_timeout = 60
    response = await game.aki("arena", character="Archer", difficulty="easy", encounter="山奥")
    assert "Mountain stronghold" in response.public and "The odds are against you" in response.public
    assert "🤖 easy" in response.public and "bow" in response.public
    assert "Vermin" in await game.aki.get_suggestions("arena", "encounter", "ver")
    assert "Nowhere" in (await game.aki("arena", encounter="Nowhere")).error


async def test_winning_climbs_the_ladder_and_keeps_the_best(game, set_encounter):
    await game.aki("arena", character="Guardian", difficulty="hard")
    response = await win_fight(game.aki)
    assert (
        "Victory for Aki\n-# Ended in round 1" in response.public and "A new best for Aki: fight 1" in response.public
    )
    assert response.labels == ["Details", "Next fight", "Rematch", "New ladder", "Log"]
    assert "not in that fight" in (await game.ben.click_button("Next fight")).error

    response = await game.aki.click_button("Next fight")
    assert "fight 2 (hard)" in response.public and "axe" in response.public and "best: fight 1" in response.public
    _, _, encounters, level, stage, _ = set_encounter.jobs[-1].args
    assert (level, stage) == ("hard", 2) and "Vermin" not in [encounter.name for encounter in encounters]
    await win_fight(game.aki)

    assert "Your best: fight 2" in (await game.aki.click_button("New ladder")).private
    assert "fight 1 (hard)" in (await game.aki.select_options("Fight as", "Duellist")).public
    assert "Aki's best: fight 2" in (await win_fight(game.aki)).public
    assert await list_records(game) == [(game.guild.id, game.aki.id, "hard", 2)]


@pytest.mark.parametrize("command", ["do yield", "fight leave"])
async def test_giving_up_is_a_defeat_with_a_rematch(game, set_encounter, command):
    await game.aki("arena")
    response = await game.aki(command)
    assert "Defeat: the Enemies win" in response.public and response.labels == ["Rematch", "New ladder", "Log"]
    assert await list_records(game) == [] and not any(map(is_board, game.channel.history()))
    assert "Cellar rat" in (await game.aki.click_button("Rematch")).public
    assert len(set_encounter.jobs) == 1


async def test_a_hidden_npc_appears_instead_of_the_fight_ending(game, set_encounter):
    set_encounter("Ambush at dusk", 2)
    await game.aki("character create", name="Aki", brawl=20, weapon="maul", damage_bonus=20)
    assert "Cutthroat" not in (await game.aki("arena")).public
    game.dice.queue_rolls(attack=[10, 100])
    response = await game.aki("attack", target="Bandit")
    assert not (await game.get_fighter("Bandit")).is_fighting, response
    assert (await game.get_fighter("Cutthroat")).is_fighting


async def test_a_copy_fights_and_the_saved_character_stays_free(game, set_encounter):
    await game.aki("character create", name="Hero", weapon="sword", notes="diary")
    other_channel = game.guild.create_text_channel("other")
    gm, aki = game.gm.in_channel(other_channel), game.aki.in_channel(other_channel)
    await gm("fight start")
    await aki("fight join")
    await gm("gm damage", target="Hero", power=9, part="torso")
    (saved,) = await game.sessions.store.characters.list_characters(game.guild.id, game.aki.id)

    await game.aki("arena")
    copy = await game.get_fighter("Hero")
    assert (copy.claim, copy.wounds, copy.notes) == (None, (), "")
    await game.aki("do drop")
    await game.aki("do yield")
    assert await game.sessions.store.characters.list_characters(game.guild.id, game.aki.id) == [saved]


async def test_nobody_has_gm_powers(game, set_encounter):
    response = await game.admin("arena")
    assert response.labels == ["Attack", "Move", "Manoeuvre", "Other action", "Pass", "Status", "Join"]
    for command, options in [
        ("gm next", {}),
        ("gm undo", {}),
        ("gm forecast", {}),
        ("gm heal", {"target": "Admin"}),
        ("setup takeover", {}),
    ]:
        assert "have no GM" in (await game.admin(command, **options)).error
    assert "brawl" not in (await game.admin("status", fighter="Cellar rat")).private
    assert "somebody else's" in (await game.admin("do pass", as_="Cellar rat")).error
    assert "closes this fight" in (await game.admin("setup close")).public
    assert "have no GM" in (await game.admin("gm undo")).error


async def test_the_arena_neither_imposes_nor_lifts_the_library_restriction(game, set_encounter):
    await game.aki("arena")
    assert "brawl" in (await game.aki("library show", name="Knight")).private
    other_channel = game.guild.create_text_channel("other")
    await game.gm.in_channel(other_channel)("fight start")
    await game.aki.in_channel(other_channel)("fight join", brawl=1)
    assert f"<#{other_channel.id}>" in (await game.aki("library show", name="Knight")).error


async def test_a_friend_joins_with_a_share_of_npcs_and_leaves_with_it(game, set_encounter):
    set_encounter("Hungry pack", 1)
    await game.aki("arena", map="none")
    assert (await game.ben("arena")).labels == ["Join"]
    await game.ben.click_button("Join")
    await game.ben.select_options(get_localizer("en")("panel.play_as"), "Archer")
    fighters = (await game.load_record()).fight.fighters.values()
    assert [(fighter.npc, fighter.position) for fighter in fighters if fighter.is_fighting] == [
        (False, 0),
        (True, 20),
    ] * 2
    assert "already" in (await game.ben("fight join", character="Guardian")).error

    await game.ben("fight leave")
    assert sum(fighter.is_fighting for fighter in (await game.load_record()).fight.fighters.values()) == 2
    assert "cannot come back" in (await game.ben("fight join")).error
    for user in (game.gm, game.admin):
        await user("fight join", character="Guardian")
    assert "at most 4 players" in (await game.create_user("Cho")("fight join")).error


async def test_an_absent_friend_forfeits(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", character="Archer")
    assert "waiting for another player" in (await game.aki.click_buttons("Menu", "Claim forfeit")).error
    await game.aki("do pass")
    await game.env.advance_time(301)
    assert "**Ben** has been away too long" in (await game.aki.click_buttons("Menu", "Claim forfeit")).public
    assert not (await game.get_fighter("Ben")).is_on_field


@pytest.mark.parametrize("command", ["fight start", "arena", "duel"])
async def test_only_an_idle_match_is_replaced(game, set_encounter, command):
    options = {"opponent": game.gm} if command == "duel" else {}
    await game.aki("arena")
    old_id = (await game.load_record()).id
    await game.env.advance_time(500)
    assert "nobody plays for 2 more min" in (await game.ben(command, **options)).error
    await game.env.advance_time(101)
    assert "closed, to make way" in (await game.ben(command, **options)).public
    assert (await game.load_record()).id != old_id


async def test_a_lone_player_restarts_by_command_but_not_by_a_second_tap(game, set_encounter):
    await game.aki("help")
    await game.aki.click_button("Arena")
    await game.aki("help")
    assert "under way" in (await game.aki.click_button("Arena")).error
    assert "closed, to make way" in (await game.aki("arena")).public


async def test_a_fight_with_a_gm_is_never_replaced(game, set_encounter):
    await game.gm("fight start")
    await game.env.advance_time(86400)
    assert "already open" in (await game.aki("arena")).error
    assert "already open" in (await game.aki("duel", opponent=game.ben)).error
    assert not set_encounter.jobs


class DirectMessageActor:
    """Adapts a simcord user to the interface of a guild member, whose commands take a channel."""

    def __init__(self, user):
        self.id, self.click, self.select, self.account = user.id, user.click, user.select, user

    def slash(self, channel, command, **options):
        return self.account.slash(command, **options)


class DirectMessageUser(SimulatedUser):
    def get_history(self):
        return self.channel.history(viewer=self.actor.account)


async def test_the_arena_works_in_a_direct_message_and_after_a_restart(game, set_encounter):
    account = game.aki.actor.user
    user = DirectMessageUser(game, DirectMessageActor(account), account.dm_channel)
    for command in ("status", "do pass"):
        assert "`/arena` starts one" in (await user(command)).error
    assert (await user("arena")).labels == ["Attack", "Move", "Manoeuvre", "Other action", "Pass", "Status"]
    await game.restart_bot()
    for command, options in [("status", {}), ("odds", {"target": "Cellar rat"}), ("check", {"ability": "brawl"})]:
        response = await user(command, **options)
        assert "Aki" in response.public + response.private and "⛔" not in response.private
    for label in ("Status", "Other action", "Attack"):
        assert "Aki" in (await user.click_button(label)).private
    game.dice.queue_rolls(attack=100)
    await user("do pass")
    await user("defend", how="dodge")
    assert "Victory" in (await win_fight(user)).public
    assert await read_files(await user.click_button("Log"))
    assert await list_records(game) == [(0, user.id, "normal", 1)]


@pytest.mark.parametrize("scope", ["privacy", "setup"])
async def test_ladder_records_are_exported_and_erased(game, set_encounter, scope):
    await game.admin("arena")
    await win_fight(game.admin)
    assert "Arena records: **1**" in (await game.admin("privacy show")).private
    (data,) = (await read_files(await game.admin(f"{scope} export"))).values()
    (record,) = (record for record in map(json.loads, data.splitlines()) if record["record"] == "ladder_record")
    assert (record["owner"], record["level"], record["best_stage"]) == (str(game.admin.id), "normal", 1)
    confirmation = await game.admin(f"{scope} erase")
    await game.admin.click_button(next(label for label in confirmation.labels if label.startswith("Erase")))
    assert await list_records(game) == []


@pytest.mark.parametrize("encounter", get_builtin_catalogue().encounters, ids=lambda encounter: encounter.name)
async def test_every_encounter_opens_on_the_players_turn(game, set_encounter, encounter):
    set_encounter(encounter.name, encounter.npc_count)
    assert encounter.description in (await game.aki("arena")).public
    record = await game.load_record()
    assert (record.fight.step, record.fight.state.acting_side) == (1, PLAYERS)


async def test_a_friend_who_has_left_does_not_block_a_restart(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", character="Archer")
    assert "under way" in (await game.aki("arena")).error
    departure_text = (await game.ben("fight leave")).public
    assert "Cellar rat 2 is removed" in departure_text and "GM" not in departure_text
    assert "under way" in (await game.ben("arena")).error
    assert "you go first" in (await game.aki("arena")).public


async def test_an_erased_player_leaves_and_the_friend_continues(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", character="Guardian")
    await game.ben("privacy erase")
    await game.ben.click_button("Erase my data")
    fighters = (await game.load_record()).fight.fighters.values()
    assert [fighter.name for fighter in fighters if fighter.is_fighting] == ["Aki", "Cellar rat"]
    assert "Victory for Aki\n" in (await win_fight(game.aki)).public


async def test_a_defeated_player_is_not_referred_to_a_gm(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", character="Guardian")
    await game.ben("do yield")
    assert (await game.ben("do pass")).error.endswith("is out of this fight.")


async def test_vehicle_overrides_are_refused(game, set_encounter):
    set_encounter("Getaway car", 2)
    await game.aki("arena")
    assert "no GM to rule" in (await game.aki("vehicle load", ep=1, vehicle="car")).error
    for options in [{"modifier": 90}, {"difficulty": -90}]:
        assert "no GM to rule" in (await game.aki("vehicle drive", **options)).error


async def test_a_friend_who_has_left_cannot_start_the_next_stage(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", character="Archer")
    await game.ben("fight leave")
    await win_fight(game.aki)
    assert "You left that fight" in (await game.ben.click_button("Next fight")).error
    assert "fight 2 (" in (await game.aki.click_button("Next fight")).public


async def test_join_button_refuses_an_existing_player(game, set_encounter):
    await game.aki("arena")
    assert "already" in (await game.aki.click_button("Join")).error


async def test_a_fighter_made_from_typed_numbers_is_saved_unhurt(game, set_encounter):
    await game.aki("arena")
    await game.ben("fight join", name="Typed", brawl=4, weapon="pistol")
    game.dice.queue_rolls(attack=[10, 10])
    await game.ben("attack", target="Cellar rat 2")
    assert "Save as a character" in (await game.aki("attack", target="Cellar rat")).labels
    assert "no fighter to save" in (await game.aki.click_button("Save as a")).error
    assert "**Typed** is now one of your characters, unhurt" in (await game.ben.click_button("Save as a")).private
    (saved,) = await game.sessions.store.characters.list_characters(game.guild.id, game.ben.id)
    (pistol,) = saved.sheet.gear
    assert (saved.sheet.forms[0].brawl, pistol.loaded) == (4, pistol.weapon.capacity)
