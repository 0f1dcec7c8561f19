"""The line of description on an attack's card."""

from itertools import product

import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.views.events.narration import narrate_attack
from rules.core.enums import CriticalResult, DamageType, Defence, FireMode, Part, Rank
from rules.core.record import EntityRef, NamedRecord
from rules.model.events import AttackRolled, BlowLanded, CheckResult, ConditionChanged, CriticalRolled, Modifier

ATTACKER, TARGET = EntityRef(1, "Aki"), EntityRef(2, "{Th*ug}")
ENGLISH = get_localizer("en")


def build_attack(*, hit, defence=Defence.DODGE, ability="brawl", **fields):
    check = CheckResult(ability and (Modifier(ability, 1),), None, None, None, (50,), int(hit))
    return AttackRolled(ATTACKER, TARGET, NamedRecord("sword"), defence, check, hit, **fields)


def build_blow(rank=Rank.LIGHT, part=Part.TORSO, damage_type=DamageType.CUTTING):
    return BlowLanded(TARGET, part, damage_type, 8, None, rank, rank, 0)


MISS_FIELDS_BY_STYLE = {
    "melee": {},
    "missile": {"ability": "shoot"},
    "gun": {"ability": None, "rounds_left": 0},
    "automatic": {"mode": FireMode.BURST, "rounds_left": 3},
    "unknown": {"ability": None},
}
CONSEQUENCES_BY_REACTION = {
    "arm": [build_blow(Rank.MEDIUM, Part.LEFT_HAND), ConditionChanged(TARGET, "disabled", Part.LEFT_HAND)],
    "leg": [build_blow(Rank.MEDIUM, Part.LEFT_LEG), ConditionChanged(TARGET, "disabled", Part.LEFT_LEG)],
    "out": [build_blow(Rank.SERIOUS), ConditionChanged(TARGET, "out")],
    "dead": [build_blow(Rank.SCRATCH, Part.HEAD), CriticalRolled(TARGET, 3, CriticalResult.DIES)],
    "dying": [build_blow(Rank.DYING), ConditionChanged(TARGET, "out")],
}


def list_variants(name, localizer=ENGLISH, part=""):
    return localizer(f"narration.{name}", attacker="Aki", target="{Th\\*ug}", part=part).splitlines()


def collect_lines(attack, consequences, localizer=ENGLISH):
    return {narrate_attack(attack, consequences, seed, localizer) for seed in range(49)}


def combine_variants(localizer, *names, part=""):
    variant_lists = (list_variants(name, localizer, part) for name in names)
    return set(map(localizer("joiner.sentences").join, product(*variant_lists)))


@pytest.mark.parametrize("language", LANGUAGES)
def test_miss_follows_the_weapon_class_and_the_defence(language):
    localizer = get_localizer(language)
    for (style, fields), defence in product(MISS_FIELDS_BY_STYLE.items(), Defence):
        lines = collect_lines(build_attack(hit=False, defence=defence, **fields), [], localizer)
        assert lines == combine_variants(localizer, f"opening.{style}", f"defence.{defence}")
    lines = collect_lines(build_attack(hit=False, driver=ATTACKER), [], localizer)
    assert lines == combine_variants(localizer, "opening.melee", "defence.swerve")


@pytest.mark.parametrize("language", LANGUAGES)
def test_hit_follows_the_damage_type_part_and_rank(language):
    localizer = get_localizer(language)
    for damage_type, rank in product(DamageType, Rank):
        lines = collect_lines(build_attack(hit=True), [build_blow(rank, Part.LEFT_ARM, damage_type)], localizer)
        severity = "minor" if rank in (Rank.UNHURT, Rank.SCRATCH, Rank.LIGHT) else "major"
        names = f"impact.{damage_type}.{severity}", f"reaction.{rank}"
        assert lines == combine_variants(localizer, *names, part=localizer("narration.part.left_arm"))
        assert len(lines) >= 20


@pytest.mark.parametrize("reaction", CONSEQUENCES_BY_REACTION)
def test_reaction_follows_the_gravest_consequence(reaction):
    lines = collect_lines(build_attack(hit=True), CONSEQUENCES_BY_REACTION[reaction])
    assert all(line.endswith(tuple(list_variants(f"reaction.{reaction}"))) for line in lines)


@pytest.mark.parametrize(("part", "name"), [(Part.WEAPON, "impact.weapon"), (None, "impact.vehicle")])
def test_hit_without_a_blow_describes_the_weapon_or_vehicle(part, name):
    assert collect_lines(build_attack(hit=True, part=part), []) == set(list_variants(name))


@pytest.mark.parametrize(("part", "area"), [(Part.BRAIN, "head"), (Part.VITALS, "chest"), (Part.LEFT_EYE, "face")])
def test_organ_is_named_by_the_area_around_it(part, area):
    assert all(f"'s {area}" in line for line in collect_lines(build_attack(hit=True), [build_blow(part=part)]))
