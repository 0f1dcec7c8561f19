"""The cards of a step's result."""

import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.views.common import layout, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from bot.views.common.pagination import split_message
from bot.views.common.text import get_utf16_length
from bot.views.events.result_cards import insert_diagram, render_result_cards
from rules.core.enums import Cover, CriticalResult, DamageType, Defence, Part, Rank
from rules.core.record import EntityRef, NamedRecord
from rules.model.cells import Cell
from rules.model.events import (
    AttackRolled,
    BlowLanded,
    CheckResult,
    ConditionChanged,
    CriticalRolled,
    FightDecided,
    Modifier,
    VehicleDamaged,
)
from rules.model.fight import Fight
from rules.model.rulebook import get_standard_rulebook
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer

AKI, THUG = EntityRef(1, "Aki"), EntityRef(2, "Thug", npc=True)


def render_cards(events, language="en", **context_fields):
    fight_view = FightView(Fight(get_standard_rulebook()), Viewer())
    context = RenderContext(get_localizer(language), fight_view, 7, (), {}, **context_fields)
    return render_result_cards(context, events)


def list_lines(components):
    texts = (component["content"] for component in layout.walk_components(components) if "content" in component)
    return "\n".join(texts).splitlines()


def build_attack(roll, *, hit, chance=None, attacker=AKI, defence=Defence.DODGE, **fields):
    check = CheckResult((Modifier("brawl", 5),), None, None, chance, (roll,), int(hit and "stray" not in fields))
    fields = {"part": Part.LEFT_ARM if hit else None} | fields
    return AttackRolled(attacker, THUG, NamedRecord("sword"), defence, check, hit, **fields)


def build_blow(rank, merged_rank=None, penalty=0):
    return BlowLanded(THUG, Part.LEFT_ARM, DamageType.CUTTING, 8, None, rank, merged_rank or rank, penalty)


def test_card_of_a_hit_has_the_outcome_first_and_each_fact_once():
    disabled = ConditionChanged(THUG, "disabled", Part.LEFT_ARM)
    events = [build_attack(12, hit=True), build_blow(Rank.MEDIUM, penalty=-3), disabled]
    (card,) = render_cards(events, has_narration=False)
    assert card["accent_color"] == outcome_style.RANK_COLOURS[Rank.MEDIUM]
    assert list_lines([card]) == [
        "### 🩸 **Medium wound**",
        "**Left arm disabled.**",
        "**Aki → Thug** · sword",
        "🎯 **Hit: left arm**",
        "📉 Total wound penalty **−3**",
        "-# 🎲 12 · low enough (chance hidden)",
        "-# brawl 5 vs Dodge ?",
    ]


@pytest.mark.parametrize(
    ("consequences", "heading"),
    [
        ([build_blow(Rank.UNHURT)], "No harm"),
        ([build_blow(Rank.LIGHT, Rank.MEDIUM)], "Medium wound"),
        ([build_blow(Rank.SERIOUS), build_blow(Rank.SCRATCH)], "Serious wound"),
        ([build_blow(Rank.SCRATCH), CriticalRolled(THUG, 3, CriticalResult.DIES)], "Dead"),
        ([ConditionChanged(THUG, "dropped", item=NamedRecord("knife"))], "Disarmed"),
        ([VehicleDamaged(THUG, 8, 3, 5, 9, 30)], "5 damage"),
    ],
)
def test_heading_is_the_gravest_outcome(consequences, heading):
    assert list_lines(render_cards([build_attack(12, hit=True), *consequences]))[0].endswith(f"**{heading}**")


@pytest.mark.parametrize(
    ("attack", "expected"),
    [
        (build_attack(88, hit=False), "🎲 88 · too high (chance hidden)"),
        (build_attack(88, hit=False, chance=30), "🎲 88 · needed 30 or less"),
        # A near miss reads as any other hit, since it would disclose the chance.
        (build_attack(31, hit=True, stray="strayed"), "-# 🎲 31 · low enough (chance hidden)"),
    ],
)
def test_roll_is_compared_with_the_chance_or_its_absence(attack, expected):
    assert expected in list_lines(render_cards([attack]))


def test_narration_depends_only_on_the_public_rolls_and_can_be_disabled():
    def list_quotes(roll, **context_fields):
        lines = list_lines(render_cards([build_attack(roll, hit=False)], **context_fields))
        return [line for line in lines if line.startswith("> ")]

    quotes = [*list_quotes(roll) for roll in range(1, 41)]
    assert len(set(quotes)) == 40 and list_quotes(6) == [quotes[5]]
    assert list_quotes(5, has_narration=False) == []


def test_volley_is_one_card_that_folds_misses():
    misses = [build_attack(90 + index, hit=False, attacker=EntityRef(index, f"Imp {index}")) for index in range(6)]
    events = [*misses[:3], build_attack(12, hit=True), build_blow(Rank.LIGHT), *misses[3:], FightDecided("Players")]
    card, decision = render_cards(events, has_narration=False)
    assert card["accent_color"] == outcome_style.RANK_COLOURS[Rank.LIGHT] and "One side is left" in decision["content"]
    assert list_lines([card]) == [
        "### ⚔️ 1 of 7 attacks hit",
        "🩸 **Light wound** · Aki → Thug",
        "-# sword · left arm · 🎲 12",
        "💨 **Dodged** ×6 · Imp 0, Imp 1, Imp 2 and 3 more → Thug",
        "-# 🎲 90 91 92 93 94 95",
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_volley_of_200_hits_fits_the_limits_and_omits_none(language):
    attackers = [EntityRef(index, f"{'😀' * 30}{index:03}") for index in range(200)]
    events = [*(build_attack(1, hit=True, attacker=attacker), build_blow(Rank.LIGHT)) for attacker in attackers]
    pages = split_message(Message(layout=render_cards(events, language=language)))
    texts = ["\n".join(list_lines(page.layout)) for page in pages]
    assert all(get_utf16_length(text) <= layout.MAX_LAYOUT_LENGTH for text in texts)
    assert all(f"{attacker.name} → Thug" in "".join(texts) for attacker in attackers)


def test_diagram_goes_into_the_card_that_reports_the_lost_part():
    disabled = ConditionChanged(THUG, "disabled", Part.LEFT_ARM)
    cards = render_cards([build_attack(88, hit=False), build_attack(12, hit=True), build_blow(Rank.MEDIUM), disabled])
    cards_with_diagram = insert_diagram(cards, layout.build_picture("body.png"))
    assert [layout.get_file_names([card]) for card in cards_with_diagram] == [set(), {"body.png"}]
    assert list_lines(cards_with_diagram) == list_lines(cards)


def test_shot_on_a_map_names_its_cells_and_cover():
    attack = build_attack(88, hit=False, shot_cells=(Cell(2, 2), Cell(7, 6)), map_cover=Cover.PARTIAL)
    assert "-# 📍C3 → H7 (partial cover)" in list_lines(render_cards([attack]))
