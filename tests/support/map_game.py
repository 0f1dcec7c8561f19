"""Fights on a map, played through `GameFixture`."""

from unittest.mock import patch

from bot.sessions.requests import Requester
from rules.model import actions
from rules.model.battle_map import BattleMap
from rules.model.cells import parse_cell

YARD = (
    "1111....#......2",
    "........#......2",
    "...=....#.......",
    "........+.......",
    "........#.......",
    "........########",
    *("................",) * 4,
)
"""An open yard with crates at D3, and a room to the east whose only door, at I4, is closed."""


async def submit_gm_action(game, action, channel=None):
    """Submit `action` as the GM of the `GameFixture` `game`, and wait for its result and board.

    simcord waits only for tasks that descend from an event, so a listener submits it during an autocomplete request.
    """
    channel = channel or game.channel

    async def submit_action(interaction):
        await game.sessions.submit_request(game.guild.id, channel.id, Requester(game.gm.id, interaction.id), action)

    with patch.object(game.env.bot, "on_interaction", submit_action, create=True):
        await game.gm.in_channel(channel).get_suggestions("move", "as")


async def place_fighters(game, cell_names, channel=None):
    for name, cell_name in cell_names.items():
        fighter = await game.get_fighter(name, channel)
        await submit_gm_action(game, actions.PlaceFighters((fighter.id,), parse_cell(cell_name)), channel)


async def start_map_skirmish(game, rows, cell_names, *, has_fog=False, **bandit_options):
    """Start `GameFixture.start_skirmish` on the map `rows`, with the fighters of `cell_names` in those cells."""
    await game.start_skirmish(begin=False, **bandit_options)
    await submit_gm_action(game, actions.LoadMap(BattleMap("Yard", rows=tuple(rows))))
    await place_fighters(game, cell_names)
    if has_fog:
        await submit_gm_action(game, actions.SetFog(True))
    await game.gm("gm begin", first="Players")
