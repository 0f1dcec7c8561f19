"""GM edits and healing, the end of a fight, and recovery over time."""

import pytest

from rules.core.enums import Aim, ItemLocation, Part, Posture, Rank, RecoveryStatus
from rules.core.errors import UserError
from rules.mechanics import healing, weapons, wounds
from rules.model import events, rulebook
from rules.model.actions import ApplyDamage, EditField, EndFight, Heal
from rules.model.sheet import Injury, Sheet, Weapon, Wound
from rules.visibility.redaction import Viewer, redact_events
from tests.support.dice import ScriptedDice
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

RULES = rulebook.get_standard_rulebook()
AKI, ORC = make_sheet("Aki", "pistol"), make_troop("Orc")


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("brawl", 100, "field.too_big"),
        ("vitality", 0, "field.too_small"),
        ("posture", "flying", "field.wrong"),
        ("loaded", 16, "field.too_big"),
        ("thresholds", [0, 5, 4, 12, 20, 30], "thresholds_fall"),
        ("disabled", ["torso"], "cannot_disable"),
        ("name", " ", "text.blank"),
        ("cruise", 1, "field.unknown"),
    ],
)
def test_an_edit_with_an_invalid_value_is_rejected(field, value, reason):
    assert RulesFixture(AKI, ORC).get_error_reason(EditField(("Aki",), field, value)) == reason


def test_an_edit_applies_the_side_effects_of_the_new_value():
    game = (
        RulesFixture(AKI, make_sheet("Ben", "club"), ORC)
        .set_fields("Aki", unconscious=True)
        .set_fields("Ben", disabled=["right_arm"])
    )
    assert game["Aki"].posture is Posture.PRONE and not game["Aki"].held_item and not game["Ben"].held_item
    assert game.set_fields("Ben", acted=True).turn == (1, ["Orc"])
    assert game.set_fields("Orc", name="Aki").turn == (1, ["Aki 2"])


@pytest.mark.parametrize("weapon", [Weapon("axe"), Weapon("claws", natural=True)])
def test_setting_a_new_weapon_puts_away_the_held_one(weapon):
    fighter = RulesFixture(AKI, ORC).set_fields("Aki", weapon=weapon)["Aki"]
    assert fighter.gear[0].place is ItemLocation.CARRIED
    assert weapons.select_weapon(RULES, fighter, None).weapon == weapon


def test_edits_to_private_npc_fields_are_redacted():
    game = RulesFixture(AKI, ORC).set_fields("Orc", brawl=7, posture="prone")
    assert [event.field for event in redact_events(game.last_events, Viewer())] == ["posture"]
    assert len(redact_events(game.last_events, Viewer(open_numbers=True))) == 2


def test_healing_removes_one_wound_or_all_damage():
    game = RulesFixture(AKI, ORC).set_fields("Orc", wounds=["light", "serious"], disabled=["left_eye"], out=True)
    assert game.apply_action(Heal(("Orc",), Rank.SERIOUS))["Orc"].worst_rank is Rank.LIGHT
    assert game.apply_action(Heal(("Orc",))).get_error_reason(Heal(("Orc",))) == "nothing_to_heal"
    assert game["Orc"].is_fighting and not game["Orc"].disabled


def test_ending_the_fight_clears_temporary_state_before_the_character_merge():
    game = (
        RulesFixture(AKI, ORC)
        .set_fields("Aki", wounds=["scratch", "medium"], loaded=3, brawl=9, unconscious=True)
        .apply_action(EndFight())
    )
    assert not game["Aki"].unconscious
    character = healing.merge_into_character(AKI, game["Aki"])
    assert character.wounds == (Wound(Rank.MEDIUM, 7),) and character.forms == AKI.forms
    assert [(item.place, item.loaded) for item in character.gear] == [(ItemLocation.CARRIED, 3)]


def test_a_part_is_rolled_for_again_only_if_it_was_disabled_again():
    injuries = (Injury(Part.LEFT_ARM, RecoveryStatus.TREATMENT), Injury(Part.LEFT_HAND, RecoveryStatus.DAYS, 4))
    game = RulesFixture(make_sheet("Aki", disabled=injuries), ORC).apply_action(
        ApplyDamage(("Aki",), 5, part=Aim.LEFT_HAND), EndFight(), recovery=10
    )
    assert [event.part for event in game.get_events(events.RecoveryRolled)] == [Part.LEFT_HAND]
    assert game["Aki"].disabled == injuries[:1]


def pass_days(sheet, days):
    return healing.pass_days(RULES, sheet, days, ScriptedDice())[0]


def test_each_wound_and_part_has_its_own_healing_time():
    initial_wounds = tuple(wounds.create_wound(RULES, rank) for rank in (Rank.LIGHT, Rank.MEDIUM, Rank.DYING))
    injuries = (Injury(Part.LEFT_ARM, RecoveryStatus.DAYS, 7), Injury(Part.LEFT_LEG, RecoveryStatus.TREATMENT))
    rested_sheet = pass_days(Sheet(wounds=initial_wounds, disabled=injuries), 6)
    assert rested_sheet.wounds == (Wound(Rank.MEDIUM, 1), Wound(Rank.DYING)) and len(rested_sheet.disabled) == 2
    assert pass_days(rested_sheet, 1) == Sheet(wounds=initial_wounds[2:], disabled=injuries[1:])


def test_a_promoted_wound_resets_its_healing_time():
    assert wounds.add_wound(RULES, (Wound(Rank.MEDIUM, 1),), Rank.MEDIUM)[0] == (Wound(Rank.SERIOUS, 30),)


def test_treatment_leaves_one_serious_wound_and_restores_an_eye_only_by_name():
    eye = Injury(Part.LEFT_EYE, RecoveryStatus.BLIND)
    injuries = (eye, Injury(Part.LEFT_LEG, RecoveryStatus.TREATMENT))
    treated = healing.treat_wounds(RULES, Sheet(wounds=(Wound(Rank.SERIOUS, 2), Wound(Rank.DYING)), disabled=injuries))
    assert treated == Sheet(wounds=(Wound(Rank.SERIOUS, 30),), disabled=(eye,))
    with pytest.raises(UserError, match="nothing_to_treat"):
        healing.treat_wounds(RULES, treated)
    assert not healing.treat_wounds(RULES, treated, Part.LEFT_EYE).disabled
