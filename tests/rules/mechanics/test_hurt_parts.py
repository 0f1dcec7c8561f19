"""The `hurt` field, which lists the body parts that have been wounded."""

from random import Random

from rules.core.enums import Aim, Part, Rank
from rules.dice.sources import RandomDice
from rules.mechanics import healing
from rules.model.actions import ApplyDamage, EditField, Heal
from rules.model.fighter import Claim
from rules.model.sheet import Armour
from tests.support.sample_fights import apply_actions, build_fight, make_sheet

AKI = make_sheet("Aki", armour=Armour(head=9))


def create_wounded_fight():
    fight, (aki_id, _) = build_fight([AKI], [make_sheet("Foe")])
    blows = ((4, Aim.LEFT_ARM), (4, Aim.HEAD), (1, Aim.TORSO), (1, Aim.LEFT_ARM))
    return apply_actions(fight, *(ApplyDamage((aki_id,), power, part=aim) for power, aim in blows)), aki_id


def test_hurt_lists_each_wounded_part_once():
    fight, aki_id = create_wounded_fight()
    assert fight.fighters[aki_id].hurt == (Part.LEFT_ARM, Part.TORSO)


def test_hurt_is_cleared_with_the_last_wound():
    fight, aki_id = create_wounded_fight()
    assert apply_actions(fight, Heal((aki_id,), Rank.LIGHT)).fighters[aki_id].hurt
    for action in (Heal((aki_id,)), EditField((aki_id,), "wounds", ())):
        assert apply_actions(fight, action).fighters[aki_id].hurt == ()


def test_hurt_persists_between_fights_until_the_wounds_heal():
    fight, aki_id = create_wounded_fight()
    character = healing.merge_into_character(AKI, fight.fighters[aki_id])
    healed = apply_actions(fight, Heal((aki_id,))).fighters[aki_id]
    assert (
        healing.merge_into_fighter(healed, character, Claim(1, 1)).hurt == character.hurt == (Part.LEFT_ARM, Part.TORSO)
    )
    assert healing.pass_days(fight.rules, character, 1, RandomDice(Random(0)))[0].hurt == ()
