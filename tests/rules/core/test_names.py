"""Parsing and matching of user-entered names and numbers."""

import pytest

from rules.core import names
from rules.core.errors import UserError

ENTRIES = [((name,), name) for name in ("Daniel", "Dan", "Bandit 10", "Bandit 1", "タロウ", "2", "Right Arm")]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dan", "Dan"),
        ("DANI", "Daniel"),
        ("bandit　１", "Bandit 1"),
        ("ﾀﾛｳ", "タロウ"),
        ("たろう", "タロウ"),
        ("2", "2"),
        ("right_arm", "Right Arm"),
    ],
)
def test_exact_name_or_unique_prefix_matches(query, expected):
    assert names.find_match(query, ENTRIES, "fighter") == expected


@pytest.mark.parametrize(
    ("query", "reason", "suggestions"),
    [
        ("band", "ambiguous", ["Bandit 10", "Bandit 1"]),
        ("タロー", "unknown", ["タロウ"]),
        ("", "unknown.nothing_like", []),
    ],
)
def test_ambiguous_or_unknown_name_raises_with_suggestions(query, reason, suggestions):
    with pytest.raises(UserError) as raised:
        names.find_match(query, ENTRIES, "fighter")
    assert (raised.value.reason, raised.value.params["suggestions"]) == (reason, suggestions)


def test_rank_matches_lists_the_exact_match_first():
    assert names.rank_matches("dan", ENTRIES) == ["Dan", "Daniel"]


@pytest.mark.parametrize(("query", "number"), [("−2", -2), ("ー2", -2), ("＋３", 3), ("1,000", 1000), ("1,0", None)])
def test_parse_integer_accepts_variant_characters(query, number):
    assert names.parse_integer(query) == number


def test_sanitize_text_removes_control_characters_and_limits_length():
    assert names.sanitize_text(" ＠Aki\n\u202eB ") == "＠Aki B"
    with pytest.raises(UserError, match="too_long"):
        names.sanitize_text("x" * 33)


@pytest.mark.parametrize(
    ("query", "known_names", "expected"),
    [
        ("Ka’ren", ["Ka'ren", "Karen"], "Ka'ren"),
        ("Ka'ren", ["Ka’ren"], "Ka’ren"),
        ("Ka´ren", ["Ka'ren"], "Ka'ren"),
        ("Ka’ren", ["Ka'ren", "Ka’ren"], "Ka’ren"),
        ("Renee", ["Renee 2", "Renée"], "Renée"),
        ("Renée", ["Renee"], "Renee"),
        ("Renee", ["Renée", "Renee"], "Renee"),
        ("Renée", ["Renee", "Renée"], "Renée"),
        ("Bjorn", ["Bjørn"], "Bjørn"),
        ("emi", ["Émile"], "Émile"),
        ("カ", ["ガイ", "カイ"], "カイ"),
        ("ﾊﾟﾝ", ["ハン", "バン", "パン"], "パン"),
    ],
)
def test_accents_and_apostrophes_match_loosely_unless_a_name_is_exact(query, known_names, expected):
    entries = [((name,), name) for name in known_names]
    assert names.find_match(query, entries, "fighter") == names.rank_matches(query, entries)[0] == expected


@pytest.mark.parametrize(
    ("query", "known_names", "reason"),
    [("カ", ["ガ"], "unknown"), ("Renee", ["Renée", "Renèe"], "ambiguous"), ("Rene", ["Renée", "Renek"], "ambiguous")],
)
def test_loose_matching_requires_a_unique_match(query, known_names, reason):
    with pytest.raises(UserError, match=reason):
        names.find_match(query, [((name,), name) for name in known_names], "fighter")


def test_the_stored_key_keeps_accents_and_apostrophes():
    assert names.normalize_name("Renée Ka’ren、が") == "renéeka’ren、ガ"
