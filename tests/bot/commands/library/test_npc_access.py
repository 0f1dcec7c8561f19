"""Access to NPCs: a player in a fight with hidden numbers reads only their own, and notes stay with their owner."""

import pytest

from tests.support.characters import click_copied_button, end_fight, load_library, read_exported_file

RESTRICTED = "only your own NPCs, encounters and saved maps"


async def is_restricted(user):
    text = (await user("library show", name="Ogre lord")).private
    assert (RESTRICTED in text) != ("catalogue" in text)
    return RESTRICTED in text


@pytest.mark.parametrize("name", ["Ogre lord", "Lich"])
async def test_every_path_to_an_npc_is_refused_in_another_channel(game, name):
    await game.gm("library create", kind="npc", name="Lich", brawl=17)
    await game.gm("library create", kind="encounter", name="Crypt", troops="Lich")
    for shared_name in ("Lich", "Crypt"):
        await game.gm("library share", name=shared_name)
    await game.aki("library create", kind="npc", name="Pet")
    await game.aki("library create", kind="encounter", name="Pack", troops="Pet")
    original_library = await load_library(game.aki)
    await game.start_skirmish()
    aki = game.aki.in_channel(game.guild.create_text_channel("other"))
    await aki("fight start")
    for command, options in (
        ("library show", {"name": name}),
        ("library show", {"name": "Crypt"}),
        ("library export", {"name": name}),
        ("library create", {"kind": "npc", "name": "Copy", "from_": name}),
        ("library create", {"kind": "encounter", "name": "Copy", "from_": "Crypt"}),
        ("library create", {"kind": "encounter", "name": "Copy", "troops": name}),
        ("library edit", {"name": "Pack", "field": "troops", "value": f"Pet, {name}"}),
        ("gm add", {"template": name}),
        ("gm add", {"template": "Crypt"}),
    ):
        error = (await aki(command, **options)).error
        assert RESTRICTED in error and f"<#{game.channel.id}>" in error
    assert await load_library(game.aki) == original_library
    assert "**Pet** enters" in (await aki("gm add", template="Pack")).public
    assert (await aki("library show", name="sword")).private.startswith("### 🗡️ sword")
    assert not await is_restricted(game.gm)


async def test_the_restriction_outlasts_leaving_and_ends_with_the_fight(game):
    await game.start_skirmish()
    await game.aki("fight leave")
    assert await is_restricted(game.aki)
    await game.gm("gm kick", user=game.ben)
    assert not await is_restricted(game.ben)
    await end_fight(game.gm)
    assert not await is_restricted(game.aki)


async def test_open_numbers_and_being_a_gm_lift_the_restriction(game):
    await game.start_skirmish()
    await game.gm("gm share", user=game.ben)
    assert (await is_restricted(game.aki), await is_restricted(game.ben)) == (True, False)
    await game.admin("setup numbers", numbers="open")
    assert not await is_restricted(game.aki)


@pytest.mark.parametrize("fighter", ["Aki", "Bandit"])
async def test_an_assignee_is_restricted_until_they_decline(game, fighter):
    await game.start_skirmish()
    assignee = game.admin.in_channel(game.guild.create_text_channel("other"))
    for _ in range(2):
        await game.gm("gm assign", fighter=fighter, user=assignee)
        assert await is_restricted(assignee)
        message_count = len(game.channel.history())
        response = await assignee.click_button("Hand back")
        assert f"<#{game.channel.id}>" in response.private and not response.public
        announcement = game.channel.history()[message_count].content
        assert fighter in announcement and f"is now played by <@{game.gm.id}>" in announcement
        assert assignee.id not in (await game.load_record()).access.owners.values()
        assert not await is_restricted(assignee)


async def test_an_assignee_who_has_acted_cannot_decline(game):
    await game.start_skirmish()
    await game.gm("gm assign", fighter="Aki", user=game.admin)
    assert await is_restricted(game.admin)
    assert "already acted" in (await click_copied_button(game.ben, game.admin, "Hand back")).error
    assert "no fighter to hand back" in (await click_copied_button(game.aki, game.admin, "Hand back")).error
    await game.admin("attack", target="Bandit 1")
    assert "already acted" in (await game.admin.click_button("Hand back")).error
    response = await game.admin("library show", name="Ogre lord")
    assert RESTRICTED in response.error and response.labels == []


async def test_an_assigned_fighter_whose_arrival_is_undone_restricts_nobody(game):
    await game.gm("fight start")
    await game.gm("gm add", name="Rat")
    await game.gm("gm assign", fighter="Rat", user=game.admin)
    assert await is_restricted(game.admin)
    await game.gm("gm undo")
    assert not await is_restricted(game.admin)


@pytest.mark.parametrize("is_owner", [True, False])
async def test_only_the_owner_gets_the_notes_of_a_shared_npc(game, is_owner):
    await game.gm("library create", kind="npc", name="Lich")
    await game.gm("library edit", name="Lich", field="notes", value="Fears bells")
    await game.gm("library create", kind="encounter", name="Crypt", troops="Lich")
    for name in ("Lich", "Crypt"):
        await game.gm("library share", name=name)
    reader, expected_notes = (game.gm, "Fears bells") if is_owner else (game.ben, "")

    text = (await reader("library show", name="Lich")).private
    assert text.startswith("### 👹 Lich") and ("Fears bells" in text) == is_owner
    for name in ("Lich", "Crypt"):
        _, data = await read_exported_file(await reader("library export", name=name))
        assert (b"Fears bells" in data) == is_owner

    await reader("library create", kind="npc", name="Copy", from_="Lich")
    await reader("library create", kind="encounter", name="Copy", from_="Crypt")
    await reader("library create", kind="encounter", name="Listed", troops="Lich")
    await reader("library import", file=("a.csv", b"kind,name,troops\nencounter,Imported,Lich\n"))
    library = await load_library(reader)
    assert {npc.notes for npc in library.npcs} == {expected_notes}
    notes_by_name = {encounter.name: encounter.troops[0].sheet.notes for encounter in library.encounters}
    assert [notes_by_name[name] for name in ("Copy", "Listed", "Imported")] == [expected_notes] * 3

    await reader("fight start")
    for template in ("Lich", "Crypt"):
        await reader("gm add", template=template)
    assert [fighter.notes for fighter in (await game.load_record()).fight.fighters.values()] == [expected_notes] * 2
