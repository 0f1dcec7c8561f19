"""`/library`: creating, sharing and using entries."""

import pytest

from bot.locales import get_localizer
from rules.core.enums import DamageType, FireMode, Rank
from rules.core.errors import UserError
from rules.model.catalogue import Catalogue, Shield
from tests.support.characters import click_copied_button, load_library, read_exported_file
from tests.support.game import SimulatedUser

ENTRY_GONE = get_localizer("en")("refusal.library.gone")


async def create_sample_entries(gm):
    for kind, name, options in (
        ("weapon", "Zapper", {"class_": "gun", "power": 9, "range": 40, "capacity": 6, "calibre": "cell"}),
        ("armour", "Chitin", {"armour": "1/4/2"}),
        ("shield", "Door", {"bonus": 4}),
        ("vehicle", "Cart", {"cruise": 20, "seats": 3, "durability": 15, "grade": "off_road"}),
        ("npc", "Lich", {"from_": "Knight", "brawl": 17, "weapon": "Zapper, Door", "armour": "Chitin"}),
        ("encounter", "Crypt", {"troops": "Lich、狼×２"}),
    ):
        response = await gm("library create", kind=kind, name=name, **options)
        assert response.private.startswith("✅") and not response.public
    for name, field, value in (
        ("Zapper", "fire modes", "burst, フルオート"),
        ("Zapper", "ep", "2"),
        ("Cart", "turning", "−2"),
        ("Cart", "armour", "3"),
        ("Lich", "out at", "dying"),
        ("Lich", "左利き", "はい"),
    ):
        assert (await gm("library edit", name=name, field=field, value=value)).private.startswith("✅")
    await gm("library edit", name="Lich", field="brawl", value="3", form="mist")
    return await load_library(gm)


async def test_each_kind_is_created_outside_a_fight_and_used_in_one(game):
    gm = game.gm
    library = await create_sample_entries(gm)
    (gun,), (cart,), (lich,) = library.weapons, library.vehicles, library.npcs
    assert (gun.type, gun.modes, gun.ep) == (DamageType.BULLET, (FireMode.BURST, FireMode.AUTO), 2)
    assert (cart.turning, cart.armour, lich.out_at, lich.left_handed, lich.shield) == (-2, 3, Rank.DYING, True, 4)
    assert [form.brawl for form in lich.forms] == [17, 3]
    assert "Wolf ×2" in (await gm("library show", name="Crypt")).private
    assert "catalogue" in (await gm("library show", name="剣")).private
    assert "full auto" in await gm.get_suggestions("library edit", "value", name="Zapper", field="fire modes")
    assert "braking" in await gm.get_suggestions("library edit", "field", name="Cart")

    await gm("fight start")
    await gm("gm add", template="Crypt")
    await gm("gm vehicle", model="Cart", driver="Lich")
    assert (await game.get_fighter("Lich")).held_item.weapon.name == "Zapper" and "Cart" in game.get_board_text()


async def test_an_encounter_is_taken_from_the_callers_own_fight(game):
    await game.start_skirmish()
    await game.gm("gm add", template="Sniper", hidden=True, side="Third")
    await game.gm("gm damage", target="Bandit 1", power=8)
    assert "troops" in (await game.aki("library create", kind="encounter", name="Peek")).error
    await game.gm("library create", kind="encounter", name="Again")
    (encounter,) = (await load_library(game.gm)).encounters
    assert [
        (troop.sheet.name, troop.count, troop.side, troop.hidden, troop.sheet.wounds) for troop in encounter.troops
    ] == [
        ("Bandit", 2, None, False, ()),
        ("Sniper", 1, "Third", True, ()),
    ]


@pytest.mark.parametrize(
    ("command", "options", "expected_error"),
    [
        ("create", {"kind": "shield", "name": "door"}, "already has"),
        ("create", {"kind": "npc", "name": "X", "power": 3}, "does not apply"),
        ("create", {"kind": "weapon", "name": "X", "class_": "gun", "range": 5}, "capacity"),
        ("create", {"kind": "encounter", "name": "X", "troops": "Wolf x150, Bear x51"}, "200"),
        ("create", {"kind": "encounter", "name": "X", "troops": "Wolf x0"}, "at least 1"),
        ("create", {"kind": "encounter", "name": "X", "troops": "Unicorn"}, "Unicorn"),
        ("edit", {"name": "Door", "field": "bonus", "value": "-1"}, "at least 0"),
        ("edit", {"name": "Door", "field": "brawl", "value": "1"}, "no field"),
        ("edit", {"name": "sword", "field": "power", "value": "99"}, "not yours"),
    ],
)
async def test_a_bad_entry_is_refused(game, command, options, expected_error):
    await game.gm("library create", kind="shield", name="Door", bonus=4)
    assert expected_error in (await game.gm(f"library {command}", **options)).error
    assert await load_library(game.gm) == Catalogue(shields=(Shield("Door", bonus=4),))


@pytest.mark.parametrize("locale", ["en-US", "ja"])
@pytest.mark.parametrize("format_", ["json", "csv"])
async def test_a_library_exports_and_imports_back(game, format_, locale):
    library = await create_sample_entries(game.gm.set_locale(locale))
    file = await read_exported_file(await game.gm("library export", format=format_))
    await game.ben("library import", file=file)
    assert await load_library(game.ben) == library
    await game.ben("library edit", name="Door", field="bonus", value="1")
    assert "replace:True" in (await game.ben("library import", file=file)).error
    assert "Replaced" in (await game.ben("library import", file=file, replace=True)).private
    assert await load_library(game.ben) == library


async def collect_lich_access(user):
    """Return the set of outcomes, True for success, of every command and suggestion that reads the Lich."""
    await user("fight start")
    responses = [
        await user("library show", name="Lich"),
        await user("library export", name="Lich"),
        await user("gm add", template="Lich"),
        await user("library create", kind="npc", name="Copy", from_="Lich"),
        await user("library create", kind="encounter", name="Band", troops="Lich"),
        await user("character import", file=("a.csv", b"name,weapons\nThief,Zapper\n")),
    ]
    options = (
        ("library show", "name"),
        ("library create", "from"),
        ("library create", "troops"),
        ("gm add", "template"),
    )
    for response in responses:
        if response.private.startswith("⛔"):
            assert "Lich" in response.error or "Zapper" in response.error
    return {
        *(not response.private.startswith("⛔") for response in responses),
        *["Lich" in "".join(await user.get_suggestions(command, option, "Lic")) for command, option in options],
        "Lich" in (await user("library list")).private,
    }


async def test_an_entry_is_private_until_shared_and_only_its_owner_changes_it(game):
    gm, ben = game.gm, game.ben
    library = await create_sample_entries(gm)
    await gm("library delete", name="Lich")
    assert await collect_lich_access(ben) == {False}
    for name in ("Lich", "Zapper"):
        await gm("library share", name=name)
    assert await collect_lich_access(ben) == {True}

    for command, options in (("edit", {"field": "brawl", "value": "0"}), ("share", {"shared": False}), ("delete", {})):
        assert "not yours" in (await ben(f"library {command}", name="Lich", **options)).error
        assert "Lich" not in "".join(await ben.get_suggestions(f"library {command}", "name"))
    assert ENTRY_GONE in (await click_copied_button(ben, gm, "Delete")).error

    other_guild = game.env.create_guild()
    other_guild_gm = SimulatedUser(
        game, other_guild.add_member(gm.actor.user), other_guild.create_text_channel("table")
    )
    assert await collect_lich_access(other_guild_gm) == {False}
    assert ENTRY_GONE in (await click_copied_button(other_guild_gm, gm, "Delete")).error
    assert await load_library(gm) == library

    await gm("library share", name="Lich", shared=False)
    assert "“Lich”" in (await ben("library show", name="Lich")).error
    await gm.click_button("Delete")
    assert (await load_library(gm)).npcs == ()


async def test_a_name_of_two_kinds_needs_a_kind_suffix(game):
    for kind in ("npc", "vehicle"):
        await game.gm("library create", kind=kind, name="Tank")
    assert "Tank (vehicle)" in (await game.gm("library delete", name="Tank")).error
    assert "Cruising speed" in (await game.gm("library show", name="Tank (vehicle)")).private


async def test_an_edit_that_lost_a_race_changes_nothing(game):
    await game.gm("library create", kind="shield", name="Door", bonus=4)
    store, owner_key = game.sessions.store.library, (game.guild.id, game.gm.id)
    (door,) = await store.list_headers(*owner_key, ("shields",))
    with pytest.raises(UserError, match=r"library\.changed"):
        await store.save_entry(*owner_key, door.id, Shield("Door", bonus=3), Shield("Gate", bonus=3))


async def test_a_full_library_is_listed_in_pages(game):
    gm, prefixes = game.gm, [f"N{index:03}" for index in range(500)]
    rows = "".join(f"{prefix}{'*' * 28},1\n" for prefix in prefixes)
    assert "400 more" in (await gm("library import", file=("a.csv", f"name,brawl\n{rows}".encode()))).private
    assert "500" in (await gm("library create", kind="shield", name="Door")).error
    pages = [await gm("library list", kind="npc")]
    while "Next page" in pages[-1].labels:
        pages.append(await gm.click_button("Next page"))
    page_text = "".join(page.private for page in pages)
    assert [name for name in (*prefixes, "Ogre lord") if name not in page_text] == [] and "sword" not in page_text


async def test_editing_troops_keeps_the_sheets_and_placement_of_existing_troops(game):
    gm = game.gm
    await gm("fight start")
    await gm("gm add", name="Lookout", brawl=6, side="Third", hidden=True, position=30)
    await gm("gm add", template="Wolf", brawl=11, position=5)
    await gm("gm add", template="Sniper")
    await gm("library create", kind="encounter", name="Ambush")
    assert await gm.get_suggestions("library edit", "value", "Look", name="Ambush", field="troops") == ["Lookout"]
    await gm("library edit", name="Ambush", field="troops", value="Look x3, 狼×2, Bear")
    (encounter,) = (await load_library(gm)).encounters
    assert [
        (troop.sheet.name, troop.count, troop.side, troop.hidden, troop.position) for troop in encounter.troops
    ] == [
        ("Lookout", 3, "Third", True, 30),
        ("Wolf", 2, None, False, 5),
        ("Bear", 1, None, False, None),
    ]
    assert [troop.sheet.forms[0].brawl for troop in encounter.troops[:2]] == [6, 11]


async def test_a_new_weapons_class_is_inferred_or_asked_for(game):
    assert "Say which with `class`" in (await game.gm("library create", kind="weapon", name="A", range=9)).error
    response = await game.gm("library create", kind="weapon", name="A", class_="bow", range=9, capacity=2)
    assert "“capacity” means nothing" in response.error
    await game.gm("library create", kind="weapon", name="A", range=9, capacity=2)
    (weapon,) = (await load_library(game.gm)).weapons
    assert (weapon.kind, weapon.type) == ("gun", "bullet")


async def test_a_weapon_changes_class_one_field_at_a_time(game):
    await game.gm("library create", kind="weapon", name="Rod", power=3)
    for field, value, notice, expected in (
        ("range", "20", "“range” has no effect", ("melee", 20, 0)),
        ("capacity", "6", None, ("gun", 20, 6)),
        ("class", "bow", "“capacity” was cleared", ("bow", 20, 0)),
        ("class", "melee", "“range” was cleared", ("melee", 0, 0)),
    ):
        response = await game.gm("library edit", name="Rod", field=field, value=value)
        assert (notice in response.private) if notice else ("⚠️" not in response.private)
        (weapon,) = (await load_library(game.gm)).weapons
        assert (weapon.kind, weapon.range, weapon.capacity) == expected
