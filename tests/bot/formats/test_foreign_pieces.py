"""CCFOLIA pieces made for other games."""

import pytest

from bot.formats.import_result import ImportResult
from bot.formats.importing import read_pasted_characters
from rules.model.sheet import Armour, Form, Sheet
from tests.support.files import create_piece


def create_params(*pairs):
    return {"params": [{"label": label, "value": value} for label, value in pairs]}


@pytest.mark.parametrize(
    ("data", "expected", "ignored"),
    [
        ({"status": [{"label": "負傷", "value": 0, "max": 24}]}, {}, ("負傷",)),
        ({"status": [{"label": "負傷", "value": 3, "max": 3}]}, {}, ("負傷",)),
        ({"status": [{"label": "防御力", "value": 1, "max": 50}]}, {}, ("防御力",)),
        ({"status": [{"label": "防御力", "value": 1, "max": 0}]}, {"armour": Armour(1, 1, 1)}, ()),
        (create_params(("ダメージ修正", "+1D6"), ("格闘", "4")), {"forms": (Form(brawl=4),)}, ("ダメージ修正",)),
        (create_params(("射撃", "120"), ("武器", "光線銃"), ("名前", "別名")), {}, ("名前", "武器", "射撃")),
        (create_params(("軽傷", "3"), ("重傷", "9")), {}, ("軽傷", "重傷")),
        (create_params(("DEX", "9"), ("dex", "8")), {"forms": (Form(further={"DEX": 9}),)}, ("dex",)),
    ],
)
def test_invalid_value_is_reported_as_ignored(data, expected, ignored):
    result = read_pasted_characters(create_piece(**data))
    assert result == ImportResult((Sheet("見習い", **expected),), "ccfolia", ignored)


def test_truncated_and_unsupported_fields_are_reported():
    piece = create_piece(name="名" * 40, memo="生" * 1250, commands="CC<=45 【回避】", initiative=12, iconUrl=None)
    result = read_pasted_characters(piece)
    assert result.content == (Sheet("名" * 32, notes="生" * 1000),)
    assert result.omitted_fields == ("name", "memo", "commands", "initiative")
