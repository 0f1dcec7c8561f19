"""The text form of manoeuvre effects, and manoeuvres in hand-written files."""

import json

import pytest
from msgspec.structs import replace

from bot.formats.effect_text import EFFECT_TYPES, format_effect, parse_effect
from bot.formats.manoeuvre_cells import parse_list_field
from bot.locales import LANGUAGES, get_localizer
from rules.core.enums import DamageType, EffectScope, Payload, Size, WeaponClass
from rules.core.errors import UserError
from rules.model import manoeuvres as model
from rules.model.manoeuvre_authoring import SAMPLE_EFFECTS, get_manoeuvre_templates
from rules.model.manoeuvres import Affects, CombatManoeuvre, Opposition
from tests.support.files import create_workbook, get_import_error, import_file

BLOW_AND_PRONE = (model.BlowEffect(12), model.PostureEffect())
ATTACK_PENALTY = (model.ModifierEffect(-2, EffectScope.ATTACK, 3),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("blow 12 crushing, prone", BLOW_AND_PRONE),
        ("A crushing blow of 12; knocked prone.", BLOW_AND_PRONE),
        ("12 crushing\nposture", BLOW_AND_PRONE),
        ("一撃 12 叩き、転倒", BLOW_AND_PRONE),
        ("威力１２の打撃，転倒させる", BLOW_AND_PRONE),
        ("-2 to attacks for 3 rounds", ATTACK_PENALTY),
        ("modifier: 3 rounds −2 attack", ATTACK_PENALTY),
        ("modifier -2 3 attacks", ATTACK_PENALTY),
        ("３ラウンドの間攻撃にー２", ATTACK_PENALTY),
        ("攻撃 -2 3ﾗｳﾝﾄﾞ", ATTACK_PENALTY),
        ("+1 all rolls", (model.ModifierEffect(1),)),
        ("blow non-lethal", (model.BlowEffect(nonlethal=True),)),
        ("damage 5 (cutting)", (model.BlowEffect(5, DamageType.CUTTING),)),
        ("no defence, +2 defence", (model.DefencelessEffect(), model.ModifierEffect(2, EffectScope.DEFENCE))),
        ("push 2, smoke", (model.PushEffect(2), model.SmokeEffect())),
        ("improvise Beer mug 2 small", (model.ImproviseEffect("Beer mug", 2, size=Size.SMALL),)),
        ("即席武器　丸太７", (model.ImproviseEffect("丸太", 7),)),
    ],
)
def test_effect_text_is_parsed(text, expected):
    assert parse_list_field("effects", text) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("fireball", "effect_text.unknown"),
        ("12", "effect_text.unknown"),
        ("penalty 2", "effect_text.unknown"),
        ("blow 12 fire", "effect_text.invalid"),
        ("blow 2d6", "effect_text.invalid"),
        ("blow 1.5", "effect_text.invalid"),
        ("blow cutting", "effect_text.invalid"),
        ("blow 12 prone", "effect_text.invalid"),
        ("blow 12 cutting crushing", "effect_text.invalid"),
        ("stun 2 rounds", "effect_text.invalid"),
        ("stun disarm", "effect_text.invalid"),
        ("attacks 2 rounds", "effect_text.invalid"),
        ("push 11", "effect_text.out_of_range"),
        ("blow -1", "effect_text.out_of_range"),
    ],
)
def test_invalid_effect_text_is_refused(text, reason):
    with pytest.raises(UserError) as raised:
        parse_effect(text)
    assert raised.value.reason == reason


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_effect_type_has_a_text_form_that_round_trips(language):
    localizer = get_localizer(language)
    assert set(map(type, SAMPLE_EFFECTS)) == set(EFFECT_TYPES.values())
    assert tuple(parse_effect(format_effect(effect, localizer)) for effect in SAMPLE_EFFECTS) == SAMPLE_EFFECTS
    examples = {tag: text for tag in EFFECT_TYPES if (text := localizer.phrases.get(f"effect_example.{tag}"))}
    assert [model.get_effect_tag(parse_effect(text)) for text in examples.values()] == list(examples)


def test_every_template_is_valid():
    assert tuple(map(model.validate_manoeuvre, get_manoeuvre_templates())) == get_manoeuvre_templates()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("blow 5,,,", (Affects.ENEMY, Opposition.DEFENCE, ("brawl",), 0)),
        ("blow 5,10,3,", (Affects.AREA, Opposition.DIFFICULTY, ("shoot",), 3)),
        ("blow 5,,,none", (Affects.ENEMY, Opposition.NONE, (), 0)),
        ("smoke,,,", (Affects.AREA, Opposition.DIFFICULTY, ("brawl",), 2)),
        ("treat,,,", (Affects.ALLY, Opposition.NONE, (), 0)),
        ("+2 attacks,,,", (Affects.SELF, Opposition.NONE, (), 0)),
    ],
)
def test_blank_cells_are_inferred_from_the_effects(cells, expected):
    (manoeuvre,) = import_file(f"name,effects,range,radius,opposed by\nTrick,{cells}").content.manoeuvres
    assert (manoeuvre.affects, manoeuvre.opposition, manoeuvre.abilities, manoeuvre.blast) == expected


def test_workbook_row_may_name_a_manoeuvre_of_a_later_row_or_a_template():
    rows = [
        ["データ種別", "名前", "特殊行動", "動物の体", "効果", "判定に使う能力", "description"],
        ["NPC", "竜", "尾撃、遠吠え", "はい"],
        ["特殊行動", "尾撃", "", "", "一撃 12 叩き、転倒", "軽業", "なぎ払う"],
    ]
    result = import_file(create_workbook(library=rows), "library.xlsx")
    tail = CombatManoeuvre("尾撃", opposition=Opposition.DEFENCE, abilities=("acrobatics",), effects=BLOW_AND_PRONE)
    (dragon,) = result.content.npcs
    assert dragon.manoeuvres == (replace(tail, description="なぎ払う"), get_manoeuvre_templates()[1])
    assert dragon.forms[0].animal and not result.ignored


def test_weapon_table_with_cost_and_effects_columns_stays_a_weapon_table():
    result = import_file("name,power,cost,effects,uses\nflail,6,15 gp,ignores shields,3")
    assert [weapon.power for weapon in result.content.weapons] == [6]
    assert result.ignored == ("cost", "effects", "uses")


def test_weapon_with_a_blast_radius_and_no_class_is_thrown():
    (weapon,) = import_file("name,range,blast radius,payload\nflash,15,4,stun").content.weapons
    assert (weapon.kind, weapon.blast, weapon.payload) == (WeaponClass.THROWN, 4, Payload.STUN)


@pytest.mark.parametrize(
    ("cells", "reason", "column"),
    [
        ("hold,all enemies,,", "manoeuvre.invalid.effect", "Effect"),
        ("stun,enemy,3,", "manoeuvre.invalid.blast", "Radius"),
        ("stun,area,3,defence", "manoeuvre.invalid.opposition", "Opposed by"),
        ("blow,area,3,", "manoeuvre.invalid.no_power", "Effect"),
        ("blow 1; blow 2,,,", "manoeuvre.invalid.several_blows", "Effect"),
        (",enemy,,", "manoeuvre.invalid.no_effect", "Effect"),
        ("stunn,,,", "effect_text.invalid", "Effect"),
    ],
)
def test_error_names_the_row_and_column(cells, reason, column):
    error = get_import_error(f"Name,Effect,Affects,Radius,Opposed by\nTrick,{cells}")
    assert (error.reason, error.params["row"], error.params["column"]) == (reason, 2, column)


def test_json_effects_are_coerced_by_their_tag_and_validated_on_a_sheet():
    trick = {"name": "Trick", "effects": [{"effect": "modifier", "modifier": "-2", "scope": "攻撃", "rounds": "3"}]}
    assert import_file(json.dumps({"format": 1, "manoeuvres": [trick]})).content.manoeuvres[0].effects == ATTACK_PENALTY
    document = {"format": 1, "npcs": [{"name": "Imp", "manoeuvres": [trick | {"affects": "area"}]}]}
    assert get_import_error(json.dumps(document)).reason == "manoeuvre.invalid.blast"
