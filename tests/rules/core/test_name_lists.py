"""Lists of names in which a name may contain a comma."""

import random

import pytest

from rules.core.errors import UserError
from rules.core.name_lists import NameSplitter

SPLITTER = NameSplitter(["Boar, Giant", "Boar", "Giant", "Wolf", "A", "A, B", "B, C", "C", "Tail,"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wolf, boar,giant, Bo", ["Wolf", "boar,giant", "Bo"]),
        ("Boar、Giant、Wolf", ["Boar、Giant", "Wolf"]),
        ("Giant, Boar", ["Giant", "Boar"]),
        ("Boar,, Giant", ["Boar", "Giant"]),
        ("A,, B, C", ["A", "B, C"]),
        ("Tail,, Wolf,", ["Tail,", "Wolf"]),
        ("," * 300, []),
    ],
)
def test_split_takes_the_longest_known_names(text, expected):
    assert SPLITTER.split(text) == expected


def test_an_ambiguous_list_is_refused_with_both_parses():
    with pytest.raises(UserError, match=r"name_list\.ambiguous") as raised:
        SPLITTER.split("Wolf, A, B, C")
    assert raised.value.params == {"first": "Wolf + A + B, C", "second": "Wolf + A, B + C"}


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(UserError, match=r"name_list\.too_long"):
        SPLITTER.split("," * 1001)


def test_suffixes_and_other_separators():
    splitter = NameSplitter(["Boar, Giant", "AC/DC"], ",/", lambda item: item.removesuffix(" x2"))
    assert splitter.split("Boar, Giant x2/AC/DC/Wolf") == ["Boar, Giant x2", "AC/DC", "Wolf"]


def test_split_partial_yields_continued_and_new_names():
    assert list(SPLITTER.split_partial("Wolf, Boar, Gi")) == [(["Wolf"], " Boar, Gi"), (["Wolf", "Boar"], " Gi")]


def test_split_inverts_join():
    generator = random.Random(1)
    for _ in range(200):
        known = [", ".join(generator.choices("abc", k=generator.randint(1, 3))) for _ in range(8)]
        splitter, items = NameSplitter(known), generator.choices(known, k=4)
        assert splitter.split(splitter.join(items)) == items
