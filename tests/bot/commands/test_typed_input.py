"""Normalization and matching of typed aims and fighter names."""

import pytest

from rules.core.enums import Part


@pytest.mark.parametrize("aim", ["右腕", "Right Arm", "right_arm", "ｒｉｇｈｔ　ａｒｍ", "right arm −4"])
async def test_aim_is_normalized(game, dice, aim):
    await game.start_skirmish()
    dice.queue_rolls(attack=1)
    await game.aki("attack", target="bandit　１", aim=aim)
    assert (await game.get_fighter("Bandit 1")).is_disabled(Part.RIGHT_ARM)


async def test_names_match_exactly_then_by_unique_prefix(game):
    await game.start_skirmish(count=10)
    for name in ("Dan", "Daniel", "タロウ", "2"):
        await game.gm("gm add", name=name)
    for query, expected in [
        ("dan", "Dan"),
        ("dani", "Daniel"),
        ("ﾀﾛｳ", "タロウ"),
        ("2", "2"),
        ("Bandit 1", "Bandit 1"),
    ]:
        assert f"Aki → {expected}**" in (await game.aki("attack", target=query)).public
        await game.gm("gm undo")
    assert "Dan, Daniel" in (await game.aki("attack", target="da")).error
    assert "Did you mean: Dan, Daniel?" in (await game.aki("attack", target="Danial")).error
    assert (await game.get_fighter("Aki")).last_acted_round == 0


async def test_fighter_names_are_validated_and_never_reused(game):
    await game.start_skirmish()
    await game.gm("gm remove", target="Bandit 2")
    assert "**Bandit 3**" in (await game.gm("gm add", name="Bandit")).public
    assert "**Aki 2**" in (await game.gm("gm add", name="Aki")).public
    assert "most is 32" in (await game.gm("gm add", name="x" * 33)).error
    assert "blank" in (await game.gm("gm add", name="\u3164")).error
