import pytest
from msgspec.structs import replace

from rules.model.actions import LoadMap
from rules.model.battle_map import BattleMap
from tests.support.map_game import submit_gm_action

TWO_ROOMS = BattleMap(
    "Two rooms",
    rows=(
        "....#.....",
        "11..+..22.",
        "....#.....",
        "..=.#.....",
        "....#.....",
    ),
)


@pytest.fixture(autouse=True)
def extend_settle_timeout(game):
    """An upload starts a child process and draws a first picture, which may exceed 5 seconds on a busy machine."""
    game.env.settle_timeout = 60


@pytest.fixture
def start_map_fight(game):
    """Return a function that starts a skirmish on `TWO_ROOMS`: Aki in D2, Ben in A4, and bandits in H2 and I2."""

    async def start(*, has_fog=False, begin=True, **map_fields):
        await game.start_skirmish(begin=False)
        await submit_gm_action(game, LoadMap(replace(TWO_ROOMS, **map_fields), has_fog))
        for name, cell in (("Aki", "D2"), ("Ben", "A4"), ("Bandit 1", "J5"), ("Bandit 2", "I2"), ("Bandit 1", "H2")):
            await game.gm("map place", fighter=name, cell=cell)
        if begin:
            await game.gm("gm begin", first="Players")

    return start
