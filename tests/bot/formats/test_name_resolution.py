"""Which entry a name in a cell refers to, and the class of an imported weapon."""

import pytest

from bot.formats.entry_index import NameSources
from bot.formats.exporting import write_library
from rules.core.enums import DamageType, WeaponClass
from rules.model.catalogue import ArmourSet, Catalogue
from rules.model.sheet import Armour, Item, Sheet, Weapon
from tests.support.files import WEAPONS, get_import_error, import_file

OWN_LIBRARY = Catalogue(
    weapons=(Weapon("katana", power=14), Weapon("Mace, flanged"), Weapon("Mace"), Weapon("hook, line")),
    armour=(ArmourSet("Plate, half", armour=Armour(1, 5, 1)),),
    npcs=(Sheet("Boar, Giant"), Sheet("Boar"), Sheet("Giant")),
)
SHARED_LIBRARY = Catalogue(weapons=(Weapon("knife", power=50), Weapon("Mace", power=50), Weapon("whip", power=2)))
SOURCES = NameSources(OWN_LIBRARY, {7: SHARED_LIBRARY})


def test_the_order_is_file_then_own_library_then_catalogue_then_shared():
    text = 'kind,name,power,weapons\nweapon,Mace,3,\nNPC,Ann,,"Mace, katana, katana [catalogue], knife, whip"'
    result = import_file(text, sources=SOURCES)
    expected = [
        Weapon("Mace", power=3),
        OWN_LIBRARY.weapons[0],
        WEAPONS["katana"],
        WEAPONS["knife"],
        SHARED_LIBRARY.weapons[2],
    ]
    assert [item.weapon for item in result.content.npcs[0].gear] == expected
    assert (result.report.shared, result.report.overriding) == ({(7, "whip")}, {"katana"})


def test_lists_take_the_longest_names():
    text = 'kind,name,weapons,armour,troops\nNPC,Ann,"Mace, flanged, pistol (7)","Plate, half",\n'
    content = import_file(text + 'encounter,Sty,,,"Boar, Giant x2, Boar"', sources=SOURCES).content
    assert content.npcs[0].gear == (Item(OWN_LIBRARY.weapons[1]), Item(WEAPONS["pistol"], loaded=7))
    assert content.npcs[0].armour == Armour(1, 5, 1)
    assert [(troop.sheet.name, troop.count) for troop in content.encounters[0].troops] == [
        ("Boar, Giant", 2),
        ("Boar", 1),
    ]


@pytest.mark.parametrize("other_names", [(), ("hook, line",)])
def test_adjacent_names_in_an_export_are_not_merged(other_names):
    weapons = tuple(map(Weapon, ("hook", "line", *other_names)))
    library = Catalogue(weapons=weapons, npcs=(Sheet("Ann", gear=tuple(map(Item, weapons[:2]))),))
    assert import_file(write_library(library, "csv", "en"), sources=SOURCES).content == library


def test_a_weapon_with_a_range_and_capacity_is_a_gun():
    (musket,) = import_file("name,power,range,capacity\nmusket,9,50,1").content.weapons
    assert (musket.kind, musket.type) == (WeaponClass.GUN, DamageType.BULLET)


def test_a_weapon_with_only_a_range_needs_a_class():
    error = get_import_error("name,power,range\nsling,3,30")
    assert (error.reason, error.params["row"], error.params["column"]) == ("library.class_required", 2, "class")


def test_a_json_melee_weapon_with_a_range_is_kept_and_reported():
    """An export omits the default class, so inferring one would change it."""
    result = import_file('{"format": 1, "weapons": [{"name": "musket", "range": 50, "capacity": 1}]}')
    assert result.content.weapons == (Weapon("musket", range=50, capacity=1),)
    assert result.report.melee_with_range == {"musket"}
