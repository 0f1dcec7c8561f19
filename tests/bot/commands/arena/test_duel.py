import pytest

from bot.locales import LANGUAGES, get_localizer
from tests.support.game import get_text


async def start_duel(game):
    """Start a duel in which Aki moves first."""
    await game.aki("duel", opponent=game.ben)
    game.dice.queue_rolls(first_move=[80, 20])
    await game.ben.click_button("Accept")


@pytest.mark.parametrize("language", LANGUAGES)
async def test_a_duel_runs_from_the_challenge_to_a_rematch(game, language):
    localizer = game.switch_to_japanese() if language == "ja" else get_localizer("en")
    await game.ben("character create", name="Hero", brawl=20, weapon="maul", damage_bonus=20)
    await game.aki("help")
    await game.aki.click_button(localizer("button.duel"))
    message, _ = game.aki.find_component(localizer("match.opponent"))
    await game.aki.actor.select(message, [game.ben.actor], custom_id="duel_with")

    game.dice.queue_rolls(first_move=[50, 50, 20, 80], attack=10)
    response = await game.ben.click_button(localizer("button.accept"))
    assert localizer.join_list(["Aki **20**", "Hero **80**"]) in response.public
    assert (await game.get_fighter("Hero")).claim is None
    await game.ben("attack", target="Aki", aim="head")
    response = await game.aki("defend", how="dodge")
    assert localizer("aftermath.won", who="Hero") in response.public

    assert localizer("refusal.match.not_playing") in (await game.gm.click_button(localizer("button.duel_again"))).error
    await game.ben.click_button(localizer("button.duel_again"))
    await game.aki.select_options(localizer("match.accept_as"), "弓使い" if language == "ja" else "Archer")
    assert (await game.get_fighter("Aki")).held_item.weapon.name == "bow"


async def test_only_the_invited_user_answers_a_challenge(game):
    assert "another person" in (await game.aki("duel", opponent=game.aki)).error
    assert (await game.aki("duel", opponent=game.ben)).labels == ["Accept", "Decline"]
    for user, label in [(game.aki, "Accept"), (game.gm, "Accept"), (game.gm, "Decline")]:
        assert f"is for <@{game.ben.id}>" in (await user.click_button(label)).error
    assert "The duel begins when" in (await game.aki("do posture", posture="prone")).error
    assert "declines the duel" in (await game.ben.click_button("Decline")).public
    await game.aki("duel", opponent=game.ben)
    assert "withdraws" in (await game.aki.click_button("Decline")).public


async def test_an_unanswered_challenge_frees_the_channel_in_two_minutes(game):
    await game.aki("duel", opponent=game.ben)
    assert "2 more min" in (await game.gm("fight start")).error
    await game.env.advance_time(121)
    assert "Getting ready" in (await game.gm("fight start")).public


async def test_neither_duellist_controls_the_other(game):
    await start_duel(game)
    assert "have no GM" in (await game.aki("gm damage", target="Ben", power=99)).error
    assert "somebody else's" in (await game.aki("do yield", as_="Ben")).error
    assert "under way" in (await game.aki("arena")).error
    assert "already begun" in (await game.gm("fight join")).error


async def test_undo_needs_the_opponents_consent(game):
    await start_duel(game)
    assert "nothing" in (await game.aki.click_buttons("Menu", "Undo")).error.lower()
    before = (await game.load_record()).fight
    await game.aki("do pass")
    assert f"<@{game.ben.id}>, press **Allow**" in (await game.aki.click_buttons("Menu", "Undo")).public
    assert "Only your opponent" in (await game.aki.click_button("Allow")).error
    assert "this fight's players" in (await game.gm.click_button("Allow")).error
    await game.ben.click_button("Allow")
    after = (await game.load_record()).fight
    assert (after.state, after.fighters) == (before.state, before.fighters)
    assert "nothing" in (await game.ben.click_button("Allow")).error.lower()

    await game.aki("do pass")
    await game.aki.click_buttons("Menu", "Undo")
    await game.ben("do pass")
    assert "has moved on" in (await game.ben.click_button("Allow")).error


@pytest.mark.parametrize(("command", "options"), [("do pass", {}), ("attack", {"target": "Ben"})])
async def test_an_awaited_player_forfeits_after_five_minutes(game, command, options):
    await start_duel(game)
    await game.aki(command, **options)
    assert "still have 5 min" in (await game.aki.click_buttons("Menu", "Claim forfeit")).error
    await game.restart_bot()
    await game.env.advance_time(301)
    assert "not for you" in (await game.ben.click_buttons("Menu", "Claim forfeit")).error
    assert (await game.gm.click_button("Menu")).labels == ["Status", "Nudge"]
    assert "Victory for Aki" in (await game.aki.click_buttons("Menu", "Claim forfeit")).public


async def test_an_erased_duellist_leaves_no_id_and_loses(game):
    await start_duel(game)
    await game.aki("do pass")
    fight_id = (await game.load_record()).id
    confirmation = await game.ben("privacy erase")
    await game.ben.click_button(next(label for label in confirmation.labels if label.startswith("Erase")))
    record, _ = await game.sessions.store.journal.load_fight(game.channel.id, fight_id)
    assert record.access.user_ids == {game.aki.id}
    assert "Ben" not in [fighter.name for fighter in record.fight.fighters.values()]
    assert any("Victory for Aki" in get_text(message) for message in game.aki.get_history())


async def test_a_counter_challenge_refers_to_the_open_challenge(game):
    await game.aki("duel", opponent=game.ben)
    assert f"waiting for <@{game.ben.id}> to press **Accept**" in (await game.ben("duel", opponent=game.aki)).error


async def test_overrides_are_refused_without_spending_the_action(game):
    await start_duel(game)
    for options, expected_reason in [
        ({"modifier": 90}, "no GM to rule"),
        ({"distance": 0}, "The map decides distance and cover"),
        ({"cover": "none"}, "The map decides distance and cover"),
        ({"through": 0}, "The map decides distance and cover"),
    ]:
        assert expected_reason in (await game.aki("attack", target="Ben", **options)).error
    assert "no GM to rule" in (await game.aki("do cover", cover="partial", durability=999)).error
    assert "How do you defend?" in (await game.aki("attack", target="Ben")).public

    await game.aki.click_buttons("Menu", "Undo")
    undo_text = (await game.ben.click_button("Allow")).public
    assert "takes back a step" in undo_text and "GM" not in undo_text


async def test_cover_errors_suggest_no_refused_option(game):
    await game.aki("duel", opponent=game.ben, character="Archer", map="none")
    game.dice.queue_rolls(first_move=[20, 80])
    await game.ben.click_button("Accept")
    await game.ben("do cover", cover="full")
    await game.ben("do pass")
    assert "Attack in melee" in (await game.aki("attack", target="Ben", weapon="bow")).error
    await game.aki.click_button("Attack")
    assert "cannot be shot through" in (await game.aki.click_button("Shoot through cover")).error
    assert "How do you defend?" in (await game.aki("attack", target="Ben", weapon="kick")).public
