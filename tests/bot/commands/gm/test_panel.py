"""The GM panel, driven only through its buttons, menus and forms."""

import re

import pytest

from bot.views.common.menus import PAGE_PREFIX
from rules.core.enums import Presence, Weather
from tests.support.forms import get_initial_values, submit_changes
from tests.support.game import SimulatedUser, get_components, get_text

SELECT = "Damage, heal, effects"


class PanelUser(SimulatedUser):
    """Uses only the components of the latest ephemeral message, since public ones can have the same labels."""

    def find_component(self, label):
        message = get_panel_message(self)
        for component in get_components(message):
            if (getattr(component, "label", None) or component.placeholder).startswith(label):
                return message, component
        raise AssertionError(f"no component of the panel has a label that starts with {label!r}")


def get_panel_message(user):
    return next(message for message in reversed(user.get_history()) if message.flags.ephemeral)


def get_panel_text(user):
    return get_text(get_panel_message(user))


async def add_entry(gm, name, placeholder="An NPC", **changes):
    await gm.click_button("Add NPCs")
    return await submit_changes(gm, await gm.select_options(placeholder, name), **changes)


async def submit_button_form(gm, label, **changes):
    return await submit_changes(gm, await gm.click_button(label), **changes)


def list_option_labels(user, placeholder):
    """Return the labels on the current page of a menu, without its page links."""
    options = user.find_component(placeholder)[1].options
    return [option.label for option in options if not option.value.startswith(PAGE_PREFIX)]


async def read_all_pages(user, placeholder):
    labels = list_option_labels(user, placeholder)
    while user.find_component(placeholder)[1].options[-1].label.startswith("More"):
        await user.select_options(placeholder, "More")
        labels += list_option_labels(user, placeholder)
    return labels


async def open_skirmish_panel(game, **options):
    await game.start_skirmish(**options)
    return await game.gm("gm panel")


async def test_gm_runs_a_whole_fight_without_a_command(game, dice):
    gm, aki = game.gm, game.aki
    await gm("help")  # This posts the same start buttons as the welcome message.
    await gm.click_button("Run a game")
    await aki.click_button("Join")
    await aki.select_options("Play as", list_option_labels(aki, "Play as")[0])
    await gm.click_button("GM")
    gm = PanelUser(game, gm.actor, gm.channel)
    panel_id = gm.find_component("Refresh")[0].id

    assert "Bandit 1, Bandit 2" in (await add_entry(gm, "Bandit", count="2")).public
    assert "Sniper" not in (await add_entry(gm, "Sniper", hidden=True)).public
    await submit_button_form(gm, "Begin", first=["Enemies"])
    assert "**Enemies** to act: Bandit ×2" in get_panel_text(gm)

    await gm.select_options(SELECT, "Bandit 1")
    await gm.click_button("Other action")
    response = await gm.select_options("Do something", "Lie flat")
    assert "GM panel" in response.private and "Bandit 1" in response.public
    dice.queue_rolls(attack=100)
    assert "Sniper" not in (await gm.click_button("Volley")).public
    await gm.click_button("Next turn")

    await gm.click_button("Reveal")
    assert "Sniper" in (await gm.select_options("Who appears", "Sniper")).public
    await gm.select_options(SELECT, "Enemies")
    await submit_button_form(gm, "Damage", power="60")
    assert "The fight is decided" in (await gm.click_button("Back")).private
    await gm.click_button("End")
    assert not (await game.load_record()).fight.state.is_over
    assert "The fight is over" in (await gm.click_button("End the fight")).private
    assert await game.sessions.store.journal.load_fight(game.channel.id) is None

    await gm.click_button("Undo")
    await gm.click_button("Undo this")
    assert not (await game.load_record()).fight.state.is_over
    assert gm.find_component("Refresh")[0].id == panel_id


async def test_first_page_has_only_the_controls_that_apply(game):
    await game.gm("fight start")
    assert (await game.gm("gm panel")).labels == ["Add NPCs", "Map", "Refresh", "More"]
    await game.aki("fight join", name="Aki")
    await add_entry(game.gm, "Bandit")
    await submit_button_form(game.gm, "Begin", first=["Players"])
    common_labels = ["Next turn", "Add NPCs", "Map", "Computer", "Undo", "Refresh", "More"]
    assert (await game.gm("gm panel")).labels == common_labels
    await game.gm.click_button("Next turn")
    assert (await game.gm("gm panel")).labels == ["Volley", "Attack", "Manoeuvre", "Other action", *common_labels]


async def test_hidden_npc_ambushes_in_the_players_turn(game, dice):
    await open_skirmish_panel(game)
    await add_entry(game.gm, "Sniper", hidden=True)
    await game.gm.click_button("Ambush")
    response = await game.gm.click_button("Attack!")
    assert "GM panel" in response.private and "Sniper" in response.public
    assert not (await game.get_fighter("Sniper")).hidden


async def test_volley_of_a_selection_leaves_the_other_npcs_to_act(game):
    await open_skirmish_panel(game)
    gm = PanelUser(game, game.gm.actor, game.channel)
    await gm.click_button("Next turn")
    await gm.select_options(SELECT, "Bandit 2")
    assert "**Enemies** to act: Bandit 1\n" in (await gm.click_button("Volley")).private


async def test_surprise_requires_a_side(game):
    await open_skirmish_panel(game, begin=False)
    assert "Pick the side that has surprise" in (await submit_button_form(game.gm, "Begin", surprise=True)).error
    assert "urprise" in (await submit_button_form(game.gm, "Begin", surprise=True, first=["Enemies"])).public
    assert (await game.load_record()).fight.state.acting_side == "Enemies"


async def test_library_reaches_own_shared_and_catalogue_entries(game):
    await game.gm("library create", kind="npc", name="Hermit")
    await game.admin("library create", kind="npc", name="Witch")
    await game.admin("library create", kind="npc", name="Unshared")
    await game.admin("library share", name="Witch")
    await game.gm("fight start")
    await game.gm("gm panel")
    await game.gm.click_button("Add NPCs")
    labels = await read_all_pages(game.gm, "An NPC")
    assert len(labels) > 25 and (labels[0], labels[-1]) == ("Hermit", "Witch") and "Unshared" not in labels
    await submit_changes(game.gm, await game.gm.select_options("An NPC", "Witch"), new_side="Coven", position="-5")
    witch = await game.get_fighter("Witch")
    assert (witch.side, witch.position) == ("Coven", -5)


async def test_encounter_is_scaled_to_the_count(game):
    await game.gm("fight start")
    await game.gm("gm panel")
    await add_entry(game.gm, "Highway robbery", "A whole encounter", count="9")
    assert len((await game.load_record()).fight.fighters) == 9


@pytest.mark.parametrize("count", ["0", "201", "two"])
async def test_invalid_count_is_refused_and_the_input_is_kept(game, count):
    await open_skirmish_panel(game)
    assert "from 1 to 200" in (await add_entry(game.gm, "Wolf", count=count, hidden=True)).error
    form = await game.gm.click_button(game.gm.get_history()[-1].components[0].children[0].label)
    assert get_initial_values(form)["hidden"] is True
    await submit_changes(game.gm, form, count="1")
    assert "GM panel" in get_panel_text(game.gm)
    assert (await game.get_fighter("Wolf")).hidden


async def test_join_requests_are_answered_in_order(game):
    await game.start_skirmish()
    await game.admin("fight join", name="Cleo")
    await game.create_user("Dan")("fight join", name="Dan")
    assert "**Cleo**" in (await game.gm("gm panel")).private
    assert "**Dan**" in (await game.gm.click_button("Let in")).private
    assert "Let in" not in (await game.gm.click_button("Decline")).labels
    assert (await game.get_fighter("Cleo")).presence is Presence.PRESENT
    assert "Dan" not in [fighter.name for fighter in (await game.load_record()).fight.fighters.values()]


async def test_computer_level_and_pause(game):
    await open_skirmish_panel(game)
    await game.gm.click_button("Computer")
    assert "**Enemies** 🤖 hard" in (await game.gm.select_options("Enemies", "Enemies: computer, hard")).private
    assert "Resume" in (await game.gm.click_button("Pause")).labels
    assert (await game.load_record()).access.is_auto_paused
    await game.gm("gm panel")
    assert "Pause" in (await game.gm.click_button("Resume")).labels
    await game.gm.click_button("Computer")
    await game.gm.select_options("Enemies", "Enemies: you play")
    assert (await game.load_record()).access.auto_levels == {}


async def test_pause_applies_to_the_timers_of_the_fight(game):
    await game.gm("fight start", pace="post")
    await game.aki("fight join", name="Aki")
    await game.gm("gm begin")
    await game.gm("gm panel")
    assert "Resume" in (await game.gm.click_button("Pause")).labels
    assert (await game.load_record()).access.pause_reason == "gm"


async def test_damage_heal_away_and_remove_apply_to_the_selection(game):
    await open_skirmish_panel(game)
    await game.gm.select_options(SELECT, "Bandit ×2", "Aki")
    await submit_button_form(game.gm, "Damage", power="5")
    assert "Light wound" in get_panel_text(game.gm)
    assert not (await game.get_fighter("Ben")).wounds
    await game.gm.select_options("Just one", "Aki")
    assert list_option_labels(game.gm, "Heal") == ["Everything", "Light"]
    await game.gm.select_options("Heal", "Light")
    assert not (await game.get_fighter("Aki")).wounds and (await game.get_fighter("Bandit 2")).wounds
    assert "Mark present" in (await game.gm.click_button("Mark away")).labels
    assert "GM panel" in (await game.gm.click_button("Remove")).private
    assert (await game.get_fighter("Aki")).presence is Presence.GONE


async def test_scene_and_vehicle(game):
    await open_skirmish_panel(game)
    await game.gm.click_button("More")
    await submit_button_form(game.gm, "Scene", weather="rain")
    await game.gm.click_button("More")
    await game.gm.click_button("Driving")
    await game.gm.select_options("Who is aboard", "Bandit ×2")
    await submit_changes(game.gm, await game.gm.select_options("Which vehicle", "car"), speed="40")
    await game.gm.click_button("Next turn")
    await game.gm.click_button("More")
    await game.gm.click_button("Driving")
    await game.gm.click_button("Drive")
    assert "car · 80 km/h" in (await game.gm.click_button("80 km/h")).private
    state = (await game.load_record()).fight.state
    (car,) = state.vehicles.values()
    assert (state.weather, car.driver) == (Weather.RAIN, (await game.get_fighter("Bandit 1")).id)
    assert car.speed == 80
    assert (await game.get_fighter("Bandit 2")).vehicle_id == car.id


async def test_history_shows_outcomes_and_rewinds_several_steps(game, dice):
    await game.start_skirmish()
    await game.gm("gm damage", target="Ben", power=5)
    await game.gm("gm scene", weather="rain")
    await game.gm("gm panel")
    text = (await game.gm.click_button("Undo")).private
    assert text.index("rain") < text.index("Light wound") < text.index("begins")
    assert "Undo 6" in (await game.gm.click_button("Older")).labels
    await game.gm.click_button("Back")
    await game.gm.click_button("Undo")
    await game.gm.click_button("Undo 2")
    assert not (await game.get_fighter("Ben")).wounds
    await game.gm.click_button("Undo or redo")
    await game.gm.click_button("Redo this")
    assert (await game.get_fighter("Ben")).wounds
    assert (await game.load_record()).fight.state.weather is Weather.CLEAR


@pytest.mark.parametrize("labels", [["Next turn"], ["Undo", "Undo this"]])
async def test_stale_click_changes_nothing_and_refreshes_the_panel(game, labels):
    await open_skirmish_panel(game)
    for label in labels[:-1]:
        await game.gm.click_button(label)
    message, button = game.gm.find_component(labels[-1])
    await game.aki("do pass")
    await game.ben("do pass")
    step = (await game.load_record()).fight.step
    await game.gm.actor.click(message, custom_id=button.custom_id)
    text = get_text(game.gm.find_component("Refresh")[0])
    assert "The fight has moved on" in text and "**Enemies** to act" in text
    assert (await game.load_record()).fight.step == step


async def test_panel_of_an_earlier_fight_cannot_change_the_next(game):
    await open_skirmish_panel(game)
    await game.gm.click_button("More")
    await game.gm.click_button("End")
    await game.gm.click_button("End the fight")
    await game.gm.click_button("Undo")
    await game.gm("fight start")
    assert "That fight is over" in (await game.gm.click_button("Undo this")).error


async def test_panel_works_after_a_restart(game):
    await open_skirmish_panel(game)
    await game.gm.select_options(SELECT, "Bandit ×2")
    await game.restart_bot()
    await submit_button_form(game.gm, "Damage", power="5")
    assert (await game.get_fighter("Bandit 2")).wounds


@pytest.mark.parametrize(
    "path",
    [[], ["Add NPCs"], ["Computer"], ["Reveal"], ["More"], ["More", "Driving"], ["Undo"], ["More", "End"], [SELECT]],
    ids=str,
)
async def test_every_control_refuses_a_former_gm(game, path):
    await game.start_skirmish()
    await game.gm("gm add", template="Sniper", hidden=True)
    await game.gm("gm damage", target="Bandit", power=5)
    await game.gm("gm effect", target="Bandit", name="Fog", modifier=-1)
    await game.gm("gm share", user=game.admin)
    await game.admin("gm panel")
    for label in path:
        await (game.admin.select_options(label, "Enemies") if label == SELECT else game.admin.click_button(label))
    message, _ = game.admin.find_component("Back" if path else "Refresh")
    await game.gm("gm kick", user=game.admin)
    for component in get_components(message):
        if hasattr(component, "options"):
            response = await game.admin.select_options(component.placeholder, component.options[0].label)
        else:
            response = await game.admin.click_button(component.label)
        assert "GM" in response.error and "Sniper" not in response.error, component


async def test_hidden_fighters_stay_out_of_the_channel(game):
    await open_skirmish_panel(game)
    message_count = len(game.aki.get_history())
    await add_entry(game.gm, "Wolf", count="2", hidden=True, new_side="Pack")
    assert "Hidden: Wolf ×2" in get_panel_text(game.gm)
    await game.gm.select_options(SELECT, "Wolf ×2")
    await submit_button_form(game.gm, "Damage", power="5")
    await submit_button_form(game.gm, "Add effect", name="Rabid", modifier="2")
    await game.gm.select_options("Heal", "Everything")
    await game.gm.select_options("End an effect", "Rabid")
    await game.gm.click_button("Remove")
    await game.gm.click_button("Undo")
    await game.gm.click_button("Undo this")
    assert len(game.aki.get_history()) == message_count
    await game.gm.select_options(SELECT, "Everyone")
    await submit_button_form(game.gm, "Damage", power="1")
    channel_text = "\n".join(map(get_text, game.aki.get_history()))
    assert [word for word in ("Wolf", "Pack", "Rabid") if word in channel_text] == []


@pytest.mark.parametrize("is_grouped", [True, False])
async def test_every_one_of_200_fighters_is_reachable(game, is_grouped):
    await game.gm("fight start")
    group_count = 2 if is_grouped else 40
    for index in range(group_count):
        side = f"{'*' * 30}{index % 10}"
        await game.gm(
            "gm add", name=f"{'_' * 25}{index:02}x", count=200 // group_count, side=side, hidden=index % 3 == 1
        )
    await game.gm("gm begin")
    await game.gm("gm panel")
    fighter_names = {fighter.name for fighter in (await game.load_record()).fight.fighters.values()}
    assert fighter_names <= set(await read_all_pages(game.gm, SELECT))
    await game.gm.click_button("Refresh")
    await game.gm.select_options(SELECT, "Everyone")
    await submit_button_form(game.gm, "Damage", power="5")
    assert fighter_names == set(await read_all_pages(game.gm, "Just one"))
    await game.gm.click_button("Back")
    assert re.search(r"and 19\d more", (await game.gm.click_button("Undo")).private)
    # A page that exceeded a limit would have been sent as several new messages.
    assert (
        sum("Newest first" in get_text(message) or "GM panel" in get_text(message) for message in game.gm.get_history())
        == 1
    )


async def test_panel_uses_the_language_of_the_gm(game):
    await game.start_skirmish()
    game.gm.set_locale("ja")
    assert "GMパネル：ラウンド1" in (await game.gm("gm panel")).private
    await game.gm.click_button("NPC追加")
    response = await submit_changes(game.gm, await game.gm.select_options("NPCを選ぶ", "狼"))
    assert "Wolf" in response.public and "GMパネル" in get_panel_text(game.gm)


async def test_undo_summary_names_a_ruling_and_not_the_attack_that_it_resolved(game):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("attack", as_="Bandit 1", target="Aki")
    await game.gm("gm set", target="Aki", field="unconscious", value="yes")
    assert not (await game.load_record()).fight.state.prompts
    assert "unconscious" in (await game.gm.get_suggestions("gm undo", "steps"))[0]


async def test_undo_summary_omits_speech(game):
    await game.start_skirmish()
    await game.aki("attack", target="Bandit 1", say="Stand aside")
    text = (await game.gm("gm undo")).public
    assert "Aki → Bandit 1" in text and "Stand aside" not in text
