"""What a typed or suggested name resolves to: accents, commas, and entries that share a name."""

import pytest

from tests.support.characters import list_saved_sheets, load_library


async def get_choices(user, command, option, query):
    return {
        choice["name"]: choice["value"]
        for choice in await user.actor.autocomplete(user.channel, command, option, query)
    }


async def share_entry(user, kind, name, **options):
    await user("library create", kind=kind, name=name, **options)
    assert "⛔" not in (await user("library share", name=name)).private


@pytest.mark.parametrize(
    ("name", "typed"), [("Ka'ren", "Ka’ren"), ("Ka’ren", "Ka'ren"), ("Renée", "Renee"), ("Renee", "Renée")]
)
async def test_a_target_matches_without_exact_accents_or_apostrophes(game, name, typed):
    await game.start_skirmish()
    await game.gm("gm add", name=name)
    assert f"Aki → {name}" in (await game.aki("attack", target=typed)).public


@pytest.mark.parametrize("sends_label", [False, True])
@pytest.mark.parametrize(
    ("typed", "label", "expected"),
    [
        ("Bandit 1, Hound", "Bandit 1, Hound, Grey · ", ["Bandit 1", "Hound, Grey"]),
        ("Hound, Gr", "Hound, Grey · ", ["Hound, Grey"]),
        ("Hound, Gr", "Hound,, Grey · ", ["Hound", "Grey"]),
    ],
)
async def test_a_suggested_list_hits_the_fighters_in_its_label(game, typed, label, expected, sends_label):
    await game.start_skirmish()
    fighter_names = ("Bandit 1", "Hound, Grey", "Hound", "Grey", "Greybeard")
    for name in fighter_names[1:]:
        await game.gm("gm add", name=name, side="Wild, Grey")
    choices = await get_choices(game.gm, "gm damage", "target", typed)
    (selected_label,) = (choice for choice in choices if choice.startswith(label))
    await game.gm("gm damage", target=selected_label if sends_label else choices[selected_label], power=4)
    assert [name for name in fighter_names if (await game.get_fighter(name)).wounds] == expected


async def test_an_ambiguous_list_is_refused_with_both_parses(game):
    await game.gm("fight start")
    for name in ("A", "A, B", "B, C", "C"):
        await game.gm("gm add", name=name)
    assert "“A + B, C” or “A, B + C”" in (await game.gm("gm damage", target="A, B, C", power=4)).error


async def test_a_group_is_not_suggested_under_the_name_of_one_fighter(game):
    await game.gm("fight start")
    for _ in range(2):
        await game.gm("gm add", name="Rat")
    assert await game.gm.get_suggestions("gm damage", "target", "Rat") == ["Rat · Enemies", "Rat 2 · Enemies"]


async def test_weapons_armour_and_troops_may_contain_commas(game):
    gm = game.gm
    await gm("library create", kind="weapon", name="Mace, flanged", power=7)
    await gm("library create", kind="armour", name="Cap, iron", armour="9/0/0")
    (weapons,) = (await get_choices(gm, "character create", "weapon", "knife, Mace")).values()
    await gm("character create", name="Guard", weapon=weapons, armour="Cap, iron, leather")
    (guard,) = await list_saved_sheets(gm)
    assert ([item.weapon.name for item in guard.gear], guard.armour.head) == (["knife", "Mace, flanged"], 9)
    await gm("character equip", remove=weapons)
    assert (await list_saved_sheets(gm))[0].gear == ()

    await gm("library create", kind="npc", name="Boar, Giant", brawl=4)
    (troops,) = (await get_choices(gm, "library create", "troops", "Wolf x3, Boar, G")).keys() & {
        "Wolf x3, Boar, Giant"
    }
    await gm("library create", kind="encounter", name="Sty", troops=f"{troops} x2; Bear")
    (encounter,) = (await load_library(gm)).encounters
    assert [(troop.sheet.name, troop.count) for troop in encounter.troops] == [
        ("Wolf", 3),
        ("Boar, Giant", 2),
        ("Bear", 1),
    ]


@pytest.mark.parametrize("locale", ["en-US", "ja"])
@pytest.mark.parametrize(
    ("shared_name", "typed", "expected"),
    [
        ("knife", "knife", ["knife"]),
        ("ナイフ", "ナイフ", ["knife"]),
        ("knight's lance", "kni", ["knife"]),
        ("knife, pistol", "knife, pistol", ["knife", "pistol"]),
    ],
)
async def test_the_catalogue_precedes_a_shared_entry(game, locale, shared_name, typed, expected):
    await share_entry(game.aki, "weapon", shared_name, power=99)
    await game.gm.set_locale(locale)("character create", name="Guard", weapon=typed)
    (guard,) = await list_saved_sheets(game.gm)
    assert [item.weapon.name for item in guard.gear if item.weapon.power != 99] == expected


@pytest.mark.parametrize("sends_label", [False, True])
async def test_a_shared_entry_with_a_taken_name_is_reachable_and_shows_its_owner(game, sends_label):
    await share_entry(game.aki, "npc", "Ogre lord", brawl=1)
    await share_entry(game.ben, "npc", "Ogre lord", brawl=2)
    await game.gm("fight start")
    choices = await get_choices(game.gm, "gm add", "template", "Ogre lord")
    assert list(choices) == ["Ogre lord", "Ogre lord #1 · 🌐 shared by Aki", "Ogre lord #2 · 🌐 shared by Ben"]
    for (label, value), owner, brawl in zip(choices.items(), (None, game.aki, game.ben), (9, 1, 2), strict=True):
        template = label if sends_label else value
        response = await game.gm("gm add", template=template, name=f"Foe{brawl}")
        assert (await game.get_fighter(f"Foe{brawl}")).form.brawl == brawl
        assert (f"shared by <@{owner.id}>" in response.private) if owner else ("shared" not in response.private)
        assert (f"<@{owner.id}>" if owner else "catalogue") in (await game.gm("library show", name=template)).private
    await game.gm("library create", kind="npc", name="Ogre lord", brawl=3)
    await game.gm("gm add", template="Ogre l", name="Own")
    assert (await game.get_fighter("Own")).form.brawl == 3


async def test_a_shared_entry_of_another_kind_does_not_take_a_catalogue_name(game):
    await share_entry(game.aki, "vehicle", "knife")
    assert (await game.gm("library show", name="knife")).private.startswith("### 🗡️ knife\n-# Weapon")
    assert f"<@{game.aki.id}>" in (await game.gm("library show", name="knife (vehicle)")).private
