"""The panels, buttons and menus of a fight."""

import pytest

from bot.commands.fight.nudge import COOLDOWN_SECONDS
from bot.locales import get_localizer
from rules.core.enums import Aim, FireMode, Posture, Presence, Standing
from tests.support.game import get_components, get_text, list_alt_texts


def list_option_labels(user, placeholder):
    return [option.label for option in user.find_component(placeholder)[1].options]


def list_default_labels(user, placeholder):
    return [option.label for option in user.find_component(placeholder)[1].options if option.default]


def get_visible_text(response):
    """Return the text and the serialized components of every message in `response`."""
    return "\n".join(
        f"{get_text(message)} {[item.to_dict() for item in get_components(message)]}" for message in response.messages
    )


@pytest.mark.parametrize("language", ["en", "ja"])
async def test_fight_is_playable_with_components_only(game, language):
    localizer = game.switch_to_japanese() if language == "ja" else get_localizer("en")
    await game.gm("fight start")
    players = {"Aki": game.aki, "Ben": game.ben}
    for player, character_name in zip(
        players.values(), {"en": ("Duellist", "Archer"), "ja": ("剣士", "弓使い")}[language], strict=True
    ):
        await player.click_button(localizer("button.join"))
        await player.select_options(localizer("panel.play_as"), character_name)
    await game.gm("gm add", name="Bandit", count=2, weapon="knife")
    await game.gm("gm begin", first="Players")
    clicked_labels = set()
    for _ in range(60):
        fight = (await game.load_record()).fight
        if not any(fighter.is_fighting for fighter in fight.fighters.values() if fighter.npc):
            break
        if fight.state.prompts:
            defender = players[fight.fighters[fight.state.prompts[0].defender_id].name]
            await defender.click_button(localizer("defence.dodge"))
        elif fight.state.acting_side == "Enemies":
            await game.gm("gm volley")
        else:
            next_fighter = next(
                fighter
                for fighter in fight.fighters.values()
                if fighter.is_awaited and fighter.last_acted_round < fight.state.round
            )
            board = game.get_board()
            await players[next_fighter.name].actor.click(board, label=localizer("button.attack"))
            components = get_components(players[next_fighter.name].get_history()[-1])
            label = next(component.label for component in components if hasattr(component, "label"))
            clicked_labels.add(label)
            assert next_fighter.name in (await players[next_fighter.name].click_button(label)).public
    assert not any(fighter.is_fighting for fighter in fight.fighters.values() if fighter.npc)
    assert clicked_labels == {localizer("panel.strike"), localizer("mend.Nock")}


async def test_attack_panel_preselects_the_last_attack(game, dice):
    await game.start_skirmish()
    await game.aki.click_button("Attack")
    await game.aki.select_options("Target", "Bandit 2")
    await game.aki.select_options("Aim", "Left arm −2")
    await game.restart_bot()
    dice.queue_rolls(attack=100)
    first = await game.aki.click_button("Attack!")
    assert "**Aki → Bandit 2** · sword at the left arm" in first.public and "Attack!" not in first.labels
    await game.gm("gm next")
    await game.gm("gm next")

    await game.aki.click_button("Attack")
    dice.queue_rolls(attack=100)
    assert "**Aki → Bandit 2** · sword at the left arm" in (await game.aki.click_button("Attack!")).public

    await game.gm("gm damage", target="Bandit 2", power=15)
    await game.gm("gm next")
    await game.gm("gm next")
    await game.aki.click_button("Attack")
    assert list_default_labels(game.aki, "Target") == ["Bandit 1"]


async def test_hit_chance_follows_the_selection(game):
    await game.start_skirmish()
    assert "ordinary opponent" in (await game.aki.click_button("Attack")).private
    await game.gm("gm next")
    assert "**30%** to hit" in (await game.gm.click_button("Attack")).private
    assert "**50%** to hit" in (await game.gm.select_options("Target", "Ben")).private
    assert "**30%** to hit" in (await game.gm.select_options("Aim", "Left leg")).private
    assert "**Bandit 2 → Aki**" in (await game.gm.select_options("Who acts", "Bandit 2")).private


async def test_full_auto_clears_an_incompatible_aim(game):
    await game.start_skirmish(begin=False, count=40)
    cho = game.create_user("Cho")
    await cho("fight join", name="Cho", weapon="assault rifle")
    await game.gm("gm begin", first="Players")
    await cho.click_button("Attack")
    await cho.select_options("Aim", "Head")
    await cho.select_options("Weapon", "Assault rifle, full auto ×10")
    assert list_option_labels(cho, "Aim") == ["No aim", "Torso", "Random"]
    await cho.select_options("Targets", "Bandit 2", "More")
    await cho.select_options("Targets", "Bandit 2", "Bandit 40")
    assert "Cho → Bandit 40" in (await cho.click_button("Attack!")).public
    last_attack = (await game.get_fighter("Cho")).last_attack
    assert (len(last_attack.targets), last_attack.mode, last_attack.bullets, last_attack.aim) == (
        2,
        FireMode.AUTO,
        10,
        None,
    )


async def test_attack_panel_shows_a_refusal_with_its_suggested_action(game):
    await game.start_skirmish()
    await game.ben.click_button("Attack")
    response = await game.ben.select_options("Weapon", "Knife")
    assert "not in hand" in response.private and response.labels == ["Draw"]
    assert "draws the knife" in (await game.ben.click_button("Draw")).public
    assert "Queue" in (await game.ben.click_button("Attack")).labels


async def test_shooting_through_cover_prompts_for_a_missing_durability(game, dice):
    await game.start_skirmish()
    await game.gm("gm set", target="Bandit 1", field="cover", value="full")
    assert (await game.ben.click_button("Attack")).labels == ["Shoot through cover"]
    response = await game.ben.click_button("Shoot through")
    await game.ben.submit_form(response, durability="２")
    dice.queue_rolls(attack=1)
    assert "through cover of 2" in (await game.ben.click_button("Attack!")).public


async def test_stale_panels_are_refused(game):
    await game.start_skirmish()
    await game.aki.click_button("Other action")
    await game.aki.click_button("Attack")
    await game.gm("gm next")
    await game.gm("gm next")
    step = (await game.load_record()).fight.step
    assert "turn is over" in (await game.aki.click_button("Attack!")).error
    assert "turn is over" in (await game.aki.select_options("Aim", "Head")).error
    assert "turn is over" in (await game.aki.select_options("Do something", "Sit")).error
    assert (await game.load_record()).fight.step == step
    await game.gm("gm end")
    await game.gm.click_button("End the fight")
    assert "fight is over" in (await game.aki.click_button("Attack!")).error


async def test_action_panel_lists_only_legal_actions(game):
    await game.start_skirmish()
    await game.ben.click_button("Other action")
    labels = list_option_labels(game.ben, "Do something")
    assert {"Draw the knife", "Drop the pistol", "Lie flat"} <= set(labels)
    assert not {"Reload", "Nock an arrow", "Stand up"} & set(labels)
    await game.ben.select_options("Do something", "Lie flat")
    await game.ben.click_button("Other action")
    await game.ben.select_options("How you defend", "Defence: My best")
    ben = await game.get_fighter("Ben")
    assert (ben.posture, ben.standing_order) == (Posture.PRONE, Standing.BEST)
    await game.ben.click_button("Other action")
    response = await game.ben.select_options("Do something", "Something else")
    assert "**Ben**: plays dead" in (await game.ben.submit_form(response, text="plays dead")).public
    assert "already acted" in (await game.ben.click_button("Other action")).private
    (option,) = (item for item in game.ben.find_component("Do something")[1].options if item.label == "Stand up")
    assert "next turn" in option.description


async def test_move_menu_moves_fighters_and_vehicles(game):
    await game.start_skirmish(position=50)
    await game.gm("gm set", target="Aki", field="position", value="0")
    await game.gm("gm vehicle", model="car", name="Van", driver="Ben")
    await game.aki.click_button("Other action")
    await game.aki.select_options("Move", "Run toward Bandit 1")
    assert (await game.get_fighter("Aki")).position == 50
    await game.ben.click_button("Other action")
    assert "km/h" in (await game.ben.select_options("Move", "Go at")).public
    assert "Aboard: Ben" in (await game.aki("status", fighter="Van")).private


async def test_rejoining_by_panel_restores_the_fighter(game):
    await game.start_skirmish()
    await game.gm("gm damage", target="Aki", power=8)
    before = await game.get_fighter("Aki")
    await game.aki.click_button("Other action")
    assert not (await game.aki.select_options("Do something", "Leave the fight")).public
    await game.aki.click_button("Leave the fight")
    assert (await game.get_fighter("Aki")).presence is Presence.GONE
    await game.aki.click_buttons("Menu", "Join")
    await game.aki.select_options("Play as", "Come back as Aki")
    await game.gm.click_button("Let in")
    after = await game.get_fighter("Aki")
    assert (after.id, after.wounds, after.presence) == (before.id, before.wounds, Presence.PRESENT)


async def test_join_menu_paginates_characters(game):
    for number in range(30):
        await game.aki("character create", name=f"Hero {number:02}")
    await game.gm("fight start")
    await game.aki.click_button("Join")
    await game.aki.select_options("Play as", "More")
    assert "**Hero 28** joins" in (await game.aki.select_options("Play as", "Hero 28")).public


async def test_pass_prompts_for_a_fighter_only_if_ambiguous(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm.click_button("Pass")
    assert "turn of Players" in (await game.gm.select_options("Who acts", "Bandit 1")).error
    assert "**Aki** passes" in (await game.aki.click_button("Pass")).public
    await game.ben.click_button("Pass")
    await game.gm.click_buttons("Menu", "Pass")
    assert list_option_labels(game.gm, "Who acts") == ["Bandit 1", "Bandit 2"]
    assert "**Bandit 2** passes" in (await game.gm.select_options("Who acts", "Bandit 2")).public


async def test_nudge_mentions_only_awaited_players(game):
    await game.start_skirmish()
    await game.aki.click_button("Pass")
    (nudge,) = (await game.aki.click_buttons("Menu", "Nudge")).messages
    assert [user.id for user in nudge.mentions] == [game.ben.id]
    assert "just been nudged" in (await game.gm.click_buttons("Menu", "Nudge")).error
    await game.ben.click_button("Pass")
    await game.gm("gm volley", target="Aki")
    await game.env.advance_time(COOLDOWN_SECONDS)
    (nudge,) = (await game.ben.click_buttons("Menu", "Nudge")).messages
    assert [user.id for user in nudge.mentions] == [game.aki.id] and "defence" in nudge.content


async def test_volley_of_twelve_npcs_takes_one_click_per_player(game):
    await game.admin("setup rules", manoeuvres=False)
    await game.start_skirmish(count=12, brawl=0, weapon="none")
    await game.gm("gm next")
    response = await game.gm("gm volley")
    record = await game.load_record()
    attacked_user_ids = {record.access.owners[prompt.defender_id] for prompt in record.fight.state.prompts}
    assert attacked_user_ids
    for player in (player for player in (game.aki, game.ben) if player.id in attacked_user_ids):
        (prompt,) = (message for message in response.messages if [user.id for user in message.mentions] == [player.id])
        await player.actor.click(prompt, label="Always my best")
    fight = (await game.load_record()).fight
    assert (fight.state.round, fight.state.prompts) == (2, ())
    assert (
        sum(
            fighter.last_acted_round == 1 and fighter.last_attack is not None
            for fighter in fight.fighters.values()
            if fighter.npc
        )
        == 12
    )


async def test_panels_paginate_200_fighters_with_markup_names(game):
    await game.start_skirmish(name="*_" * 14, count=198, position=30)
    await game.gm("gm set", target="Aki", field="position", value="0")
    all_names = {fighter.name for fighter in (await game.load_record()).fight.fighters.values()}
    await game.aki.click_button("Attack")
    target_labels = set(list_option_labels(game.aki, "Target"))
    while "More ▶" in list_option_labels(game.aki, "Target"):
        await game.aki.select_options("Target", "More")
        target_labels |= set(list_option_labels(game.aki, "Target"))
    assert all_names - target_labels == {"Aki"}
    await game.aki.click_button("Other action")
    await game.aki.select_options("Move", "More")
    await game.aki.click_button("Status")
    listed_names = []
    while (page := list_option_labels(game.aki, "Look closer"))[0] not in listed_names:
        listed_names += page
        await game.aki.click_button("More")
    assert sorted(listed_names) == sorted(all_names)
    await game.gm("gm next")
    await game.gm.click_button("Menu")
    for label in ("Pass", "Other action", "Attack"):
        await game.gm.click_button(label)
        assert (await game.gm.select_options("Who acts", "More")).private
    assert "and 195 more" in (await game.aki.click_buttons("Menu", "Nudge")).public


async def test_player_panels_omit_hidden_information(game):
    await game.start_skirmish(brawl=77, armour="66", weapon="knife, revolver", position=5)
    await game.gm("gm add", name="Lurker", hidden=True, side="Cult", position=3)
    await game.gm("gm vehicle", model="car", name="Hearse", driver="Lurker")
    await game.gm("gm set", target="Aki", field="position", value="0")
    responses = [
        await game.aki.click_buttons("Menu", label) for label in ("Other action", "Status", "Nudge", "Join", "Attack")
    ]
    responses += [
        await game.aki.select_options("Look closer", "Bandit 1"),
        await game.aki("status", fighter="Bandit 2"),
    ]
    for response in responses:
        text = get_visible_text(response)
        assert response.messages and not [secret for secret in ("Lurker", "Cult", "Hearse") if secret in text]
    assert not [
        secret for secret in ("77", "66", "revolver") if secret in responses[-1].private + responses[-2].private
    ]
    assert "no fighter called" in (await game.aki("status", fighter="Lurker")).error
    assert "brawl **77**" in (await game.gm("status", fighter="Bandit 2")).private


async def test_owner_of_a_hidden_passenger_can_open_its_panels(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", count=2, hidden=True, weapon="pistol")
    await game.gm("gm vehicle", model="car", name="Hearse", driver="Lurker 1", crew="Lurker 2")
    cho = game.create_user("Cho")
    await game.gm("gm assign", fighter="Lurker 2", user=cho)
    for label in ("Other action", "Status", "Attack"):
        response = await cho.click_button(label)
        assert "Lurker 2" in response.private and "Lurker 1" not in get_visible_text(response)


async def test_status_has_an_image_with_matching_text(game):
    assert "/character create" in (await game.aki("status")).error
    await game.aki("character create", name="Mio", brawl=7)
    assert "brawl **7**" in (await game.aki("status")).private
    await game.start_skirmish()
    await game.gm("gm damage", target="Aki", power=10, part=Aim.LEFT_ARM.value)
    response = await game.aki("status")
    assert response.messages[0].attachments and "🚫 left arm" in response.private and not response.public
    assert "Disabled: left arm" in list_alt_texts(game)[-1]


async def test_attack_panel_preselects_no_ally(game):
    await game.start_skirmish()
    await game.gm("gm damage", target="Bandit", power=15)
    response = await game.aki.click_button("Attack")
    assert (
        "Pick a target" in response.private and response.labels == [] and list_default_labels(game.aki, "Target") == []
    )
    assert (await game.aki.select_options("Target", "Bandit 1")).labels == ["Attack!", "Say and attack"]


async def test_attack_panel_combines_weapon_aim_targets_and_cover(game):
    await game.start_skirmish(weapon="assault rifle, knife")
    await game.gm("gm vehicle", model="car", name="Van", driver="Ben")
    await game.gm("gm next")
    await game.gm.click_button("Attack")
    await game.gm.select_options("Weapon", "Assault rifle, full auto ×30")
    await game.gm.select_options("Aim", "Random")
    response = await game.gm.select_options("Targets", "Aki", "Ben", "Van")
    assert response.private.count("🎯") == 3 and response.labels == [
        "Attack!",
        "Say and attack",
        "Shoot through cover",
        "Back",
    ]
    await game.gm.click_button("Shoot through")
    await game.gm.click_button("Attack!")
    assert [prompt.strikes[0].pierce for prompt in (await game.load_record()).fight.state.prompts] == [True, True]
    assert "attack to answer first" in (await game.aki.click_button("Attack")).error
