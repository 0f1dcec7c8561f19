"""Every export imports back unchanged."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.formats.ccfolia import write_ccfolia
from bot.formats.entry_index import NameSources
from bot.formats.exporting import write_characters, write_library
from bot.formats.import_result import ImportResult
from bot.formats.importing import read_characters, read_library, read_pasted_characters
from bot.formats.validation import normalize_ability_name
from bot.locales import LANGUAGES
from rules.core.enums import (
    RANKS,
    Cover,
    DamageType,
    EffectScope,
    FireMode,
    ItemLocation,
    LimbRequirement,
    Motion,
    Part,
    Payload,
    Rank,
    RecoveryStatus,
    Size,
    Temperament,
    TerrainGrade,
    WeaponClass,
)
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.mechanics import wounds
from rules.model.catalogue import ArmourSet, Catalogue, Encounter, Shield, Troop, get_builtin_catalogue
from rules.model.manoeuvre_authoring import SAMPLE_EFFECTS, list_shipped_manoeuvres
from rules.model.manoeuvres import (
    Affects,
    BlowEffect,
    CombatManoeuvre,
    Cost,
    ImproviseEffect,
    ModifierEffect,
    Opposition,
    validate_manoeuvre,
)
from rules.model.sheet import Armour, Form, Injury, Item, Sheet, Weapon, Wound
from rules.model.vehicle import VehicleModel
from tests.support.files import create_workbook

EDGE_CASE_NAMES = [
    *("=1+1", "+x", "-x", "@x", "'=x", "'", "＝1", "007", ".357", "-", "none", "なし", "name", "格闘", "Total", "# x"),
    *("a,b", "a、b", "a;b", '"', "{", '{"a":1}', "a (3)", "a ×2", "a: 1", "sword", "剣", "Bandit", "---", "ﾀﾛｳ"),
]
deterministic = settings(
    derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
texts = st.text("abZ 19,;:|()'\"=-{}\\×剣髙ｱé🐺", min_size=1, max_size=10).map(str.strip).filter(normalize_name)
names = st.sampled_from(EDGE_CASE_NAMES) | texts
optional_names = st.just("") | names
amounts = st.integers(0, 20) | st.just(100_000)
signed_integers = st.integers(-100_000, 100_000)
abilities = st.integers(0, 99)


def unique_tuples(elements, max_size=3, min_size=0, key=lambda entry: normalize_name(entry.name)):
    return st.lists(elements, min_size=min_size, max_size=max_size, unique_by=key).map(tuple)


def unique_dictionaries(keys, values):
    return unique_tuples(st.tuples(keys, values), key=lambda pair: normalize_name(pair[0])).map(dict)


weapons = st.sampled_from(get_builtin_catalogue().weapons) | st.builds(
    Weapon,
    name=names,
    ja=optional_names,
    kind=st.sampled_from(WeaponClass),
    power=amounts,
    type=st.sampled_from(DamageType),
    motion=st.sampled_from(Motion),
    size=st.sampled_from(Size),
    needs=st.sampled_from(LimbRequirement),
    natural=st.booleans(),
    durability=st.none() | amounts,
    range=amounts,
    calibre=optional_names,
    capacity=amounts,
    ep=amounts,
    modes=unique_tuples(st.sampled_from(FireMode), key=str),
    shotgun=st.booleans(),
    blast=st.integers(0, 100),
    payload=st.sampled_from(Payload),
)


def is_valid_manoeuvre(manoeuvre):
    with suppress(UserError):
        return validate_manoeuvre(manoeuvre)
    return False


modifiers = st.integers(-100, 100)
descriptions = optional_names.map(lambda text: " ".join(text.split()))
ability_names = st.lists(names.map(normalize_ability_name), min_size=1, max_size=2).map(tuple)
effects = st.one_of(
    st.sampled_from(SAMPLE_EFFECTS),
    st.builds(BlowEffect, st.none() | amounts, st.sampled_from(DamageType), st.booleans()),
    st.builds(ModifierEffect, modifiers, st.none() | st.sampled_from(EffectScope), st.integers(1, 100)),
    st.builds(ImproviseEffect, names, amounts, optional_names, st.sampled_from(Size), st.sampled_from(LimbRequirement)),
)
manoeuvres = st.sampled_from(list_shipped_manoeuvres()) | st.builds(
    CombatManoeuvre,
    name=names,
    ja=optional_names,
    cost=st.sampled_from(Cost),
    affects=st.sampled_from(Affects),
    opposition=st.sampled_from(Opposition),
    abilities=ability_names,
    modifier=modifiers,
    against=st.just(()) | ability_names,
    difficulty=modifiers,
    range=amounts,
    uses=st.none() | st.integers(1, 100),
    once_per_target=st.booleans(),
    people_only=st.booleans(),
    effects=st.lists(effects, max_size=2).map(tuple),
    self_effects=st.lists(effects, max_size=1).map(tuple),
    description=descriptions,
    description_ja=descriptions,
).map(lambda manoeuvre: replace(manoeuvre, blast=3 if manoeuvre.affects is Affects.AREA else 0)).filter(
    is_valid_manoeuvre
)
items = weapons.flatmap(
    lambda weapon: st.builds(
        Item,
        st.just(replace(weapon, natural=False)),
        st.sampled_from([ItemLocation.CARRIED, ItemLocation.CARRIED, ItemLocation.BROKEN, ItemLocation.DROPPED]),
        st.integers(0, weapon.max_loaded),
    )
)
armours = st.builds(Armour, amounts, amounts, amounts)
forms = st.builds(
    Form,
    name=optional_names,
    ja=optional_names,
    brawl=abilities,
    shoot=abilities,
    acrobatics=abilities,
    further=unique_dictionaries(names, abilities),
    thresholds=st.none() | st.lists(amounts, min_size=6, max_size=6).map(sorted).map(tuple),
    damage_bonus=signed_integers,
    natural=unique_tuples(weapons.map(lambda weapon: replace(weapon, natural=True)), 2),
    animal=st.booleans(),
)
limbs = st.sampled_from([part for part in Part if part.is_limb])
injuries = (
    st.builds(Injury, limbs, st.sampled_from([RecoveryStatus.UNROLLED, RecoveryStatus.TREATMENT]), st.just(0))
    | st.builds(Injury, limbs, st.just(RecoveryStatus.DAYS), st.integers(1, 12))
    | st.just(Injury(Part.LEFT_EYE, RecoveryStatus.BLIND))
)
characters = st.builds(
    Sheet,
    name=names,
    ja=optional_names,
    forms=unique_tuples(forms, min_size=1),
    armour=armours,
    shield=st.none() | amounts,
    vitality=st.none() | st.integers(1, 30),
    strength=st.none() | amounts,
    left_handed=st.booleans(),
    out_at=st.none() | st.sampled_from(Rank),
    gear=st.lists(items, max_size=3).map(tuple),
    spare=unique_dictionaries(optional_names, amounts),
    wounds=st.lists(st.builds(Wound, st.sampled_from(RANKS), st.integers(1, 30)), max_size=3).map(wounds.sort_wounds),
    disabled=unique_tuples(injuries, key=lambda injury: injury.part),
    hurt=unique_tuples(st.sampled_from(Part), key=str),
    scars=amounts,
    temperament=st.none() | st.sampled_from(Temperament),
    finishes_fallen=st.booleans(),
    manoeuvres=unique_tuples(manoeuvres, 2),
    notes=st.lists(names | st.just("--- Jubyo ---"), max_size=3).map("\n".join),
)


@st.composite
def draw_library(draw):
    npcs = draw(unique_tuples(characters, 2, 1))
    troops = st.builds(
        Troop,
        st.sampled_from(npcs) | st.sampled_from(get_builtin_catalogue().npcs),
        st.integers(1, 50),
        st.none() | names,
        st.booleans(),
        st.none() | signed_integers,
        st.sampled_from(Cover),
        st.none() | amounts,
        st.none() | st.sampled_from(get_builtin_catalogue().vehicles),
        st.integers(0, 60),
        st.booleans(),
    ) | st.builds(Troop, st.sampled_from(npcs), st.integers(1, 50), st.none(), st.just(False), st.none())
    vehicle_fields = (
        amounts,
        amounts,
        st.integers(1, 9),
        signed_integers,
        signed_integers,
        signed_integers,
        amounts,
        amounts,
        st.sampled_from(TerrainGrade),
    )
    return Catalogue(
        weapons=draw(unique_tuples(weapons)),
        armour=draw(unique_tuples(st.builds(ArmourSet, names, optional_names, armours))),
        shields=draw(unique_tuples(st.builds(Shield, names, optional_names, amounts))),
        vehicles=draw(unique_tuples(st.builds(VehicleModel, names, optional_names, *vehicle_fields))),
        npcs=npcs,
        manoeuvres=draw(st.just(npcs[0].manoeuvres) | unique_tuples(manoeuvres)),
        encounters=draw(
            unique_tuples(
                st.builds(
                    Encounter,
                    names,
                    optional_names,
                    st.lists(troops, max_size=3).map(tuple),
                    descriptions,
                    descriptions,
                    st.none() | signed_integers,
                )
            )
        ),
    )


EXPORTS = [("json", "en"), *(("csv", language) for language in LANGUAGES)]
CONFLICTING_SOURCES = NameSources(
    Catalogue(
        weapons=tuple(replace(weapon, power=99) for weapon in get_builtin_catalogue().weapons),
        npcs=tuple(replace(npc, scars=9) for npc in get_builtin_catalogue().npcs),
    )
)


@deterministic
@given(unique_tuples(characters, min_size=1))
def test_characters_round_trip_despite_conflicting_library_names(party):
    for file_format, language in EXPORTS:
        result = read_characters(
            write_characters(party, file_format, language), f"party.{file_format}", CONFLICTING_SOURCES
        )
        assert result == ImportResult(party, file_format)
    for sheet in party:
        assert read_pasted_characters(write_ccfolia(sheet), CONFLICTING_SOURCES) == ImportResult((sheet,), "ccfolia")


@deterministic
@given(draw_library())
def test_library_round_trips(library):
    for file_format, language in EXPORTS:
        result = read_library(
            write_library(library, file_format, language), f"library.{file_format}", CONFLICTING_SOURCES
        )
        assert result == ImportResult(library, file_format)


@pytest.mark.parametrize(("file_format", "language"), EXPORTS)
def test_builtin_catalogue_round_trips(file_format, language):
    library = replace(
        get_builtin_catalogue(), ready_made=(), npcs=get_builtin_catalogue().npcs + get_builtin_catalogue().ready_made
    )
    assert read_library(write_library(get_builtin_catalogue(), file_format, language), "x").content == library


@pytest.mark.parametrize("language", LANGUAGES)
def test_csv_export_saved_as_a_workbook_round_trips(language):
    library = replace(get_builtin_catalogue(), ready_made=())
    rows = csv.reader(io.StringIO(write_library(library, "csv", language).decode("utf-8-sig")))
    workbook = create_workbook(Library=[[cell.removeprefix("'") for cell in row] for row in rows])
    assert read_library(workbook, "library.xlsx").content == library


@pytest.mark.parametrize("text", EDGE_CASE_NAMES)
def test_exported_cells_are_not_formulas(text):
    party = (Sheet(text, forms=(Form(text, further={text: 1}),), spare={text: 1}, notes=text),)
    data = write_characters(party, "csv", "en")
    cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) for cell in row]
    assert data.startswith(b"\xef\xbb\xbf")
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]
    assert read_characters(data, "party.csv").content == party


def test_changes_made_in_ccfolia_are_read():
    clipboard = json.loads(write_ccfolia(get_builtin_catalogue().ready_made[3]))
    assert clipboard["data"]["params"][0] == {"label": "格闘", "value": "2"}
    clipboard["data"]["params"][0]["value"] = "７"
    clipboard["data"]["status"][0]["value"] = 1
    (sheet,) = read_pasted_characters(json.dumps(clipboard)).content
    assert (sheet.forms[0].brawl, sheet.gear[0].loaded) == (7, 1)


def test_an_export_that_could_not_be_imported_is_refused():
    party = [Sheet(f"N{number}", notes="あ" * 1000) for number in range(400)]
    with pytest.raises(UserError, match=r"file\.export_too_big"):
        write_characters(party, "csv", "en")
