"""House rules as an uploaded TOML file."""

import json

import pytest

from bot.formats.house_rules import read_house_rules, read_standard_tables
from rules.core.errors import UserError
from rules.model.rulebook import build_rulebook, get_standard_rulebook


def test_standard_tables_survive_a_json_round_trip():
    assert build_rulebook([json.loads(json.dumps(read_house_rules(read_standard_tables())))]) == get_standard_rulebook()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
def test_japanese_encodings_and_full_width_characters_are_accepted(encoding):
    text = '# 卓のルール\r\n[switches]\r\nauto_max　=　"６"\r\n'
    text += '[ordinary]\r\nnatural = [{ name = " 頭突き", power = 2 }]\r\n'
    assert read_house_rules(text.encode(encoding)) == {
        "switches": {"auto_max": 6},
        "ordinary": {"natural": [{"name": "頭突き", "power": 2, "natural": True}]},
    }


@pytest.mark.parametrize(
    ("text", "reason", "params"),
    [
        ('[locations]\n"3-17" = "torso"', "table.gap", {"table": "locations", "rolls": [18]}),
        ('[criticals]\n"3-18" = "scar"\n"4" = "dies"', "table.overlap", {"table": "criticals", "rolls": [4]}),
        ("[switches]\nlocation = false", "field.unknown", {"field": "switches.location"}),
        ('[body]\nskull = "thick"', "file.bad_number", {"field": "body.skull", "text": "thick"}),
        ("[body]\nskull = 2020-01-01", "field.wrong", {"field": "body.skull"}),
        ("[body]\nskull = = 1\nblinding = 2", "file.bad_toml", {"line": 2}),
        ("[body]\nskull = [", "file.bad_toml", {"line": 2}),
        pytest.param("a = " + "[" * 100_000, "file.too_complex", {}, id="nested"),
        pytest.param("a." * 100_000 + "a = 1", "file.too_complex", {}, id="dotted"),
    ],
)
def test_invalid_file_error_names_the_field_or_line(text, reason, params):
    with pytest.raises(UserError) as caught:
        read_house_rules(text.encode())
    assert (caught.value.reason, caught.value.params) == (reason, params)


@pytest.mark.parametrize(
    ("text", "field", "limit"),
    [
        ("[shooting]\nauto_bullets = 1001", "shooting.auto_bullets", 1000),
        ("[shooting]\nburst_rounds = 999999", "shooting.burst_rounds", 100),
        ('[switches]\nauto_max = "2000"', "switches.auto_max", 1000),
        ("[states]\nprone = { melee = -101 }", "states.prone.melee", -100),
        ("[[ranges]]\ntimes = 5000\nto_hit = 0\ndivisor = 1", "ranges[0].times", 1000),
    ],
)
def test_out_of_range_error_names_the_limit(text, field, limit):
    with pytest.raises(UserError, match="too_big" if limit > 0 else "too_small") as caught:
        read_house_rules(text.encode())
    assert caught.value.params == {"field": field, "limit": limit}


def test_an_ambiguous_encoding_that_affects_only_comments_is_accepted():
    assert read_house_rules("# 騎士\n[body]\nskull = 5".encode("cp932")) == {"body": {"skull": 5}}
