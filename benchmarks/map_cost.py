"""The latency of a ranged attack and of a move among 20 fighters and 500 walls."""

from contextlib import suppress
from pathlib import Path
from random import Random
from typing import override
from unittest.mock import patch

from benchmarks.baseline_workloads import create_users, time_floor
from benchmarks.baselines.floor_baseline import FloorBot
from benchmarks.bot_runner import run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing, compute_median_ratio
from bot.sessions.maps import pictures
from bot.sessions.requests import Requester
from fake_discord.client import FakeDiscord
from fake_discord.payloads import Json
from rules.core.enums import WeaponClass
from rules.core.errors import UserError
from rules.model.actions import LoadMap, PlaceFighters
from rules.model.battle_map import BattleMap, Segment
from rules.model.cells import Cell
from rules.model.fighter import Fighter

_WIDTH, _HEIGHT, _WALL_COUNT = 40, 30, 500
_ACTIONS_PER_ROUND = 200


def generate_walled_map(rng: Random, width: int, height: int, wall_count: int) -> BattleMap:
    """Return a map with `wall_count` scattered walls, each one cell long."""
    corners = [(rng.randrange(width), rng.randrange(height)) for _ in range(wall_count)]
    walls = tuple(Segment(x, y, *rng.choice(((x + 1, y), (x, y + 1)))) for x, y in corners)
    return BattleMap(rows=("." * width,) * height, walls=walls)


class _MapScenario(FightScenario):
    """Fighters with a loaded ranged weapon shoot, through cover if need be, and the others move."""

    async def scatter_fighters(self) -> None:
        """Move every fighter to a random cell, so that no cached line or path is reused."""
        requester, fight = Requester(self.gm.user_id), self.record.fight
        free_indexes = sorted(
            set(range(_WIDTH * _HEIGHT))
            - {fighter.cell.row * _WIDTH + fighter.cell.column for fighter in fight.fighters.values() if fighter.cell}
        )
        indexes = self._rng.sample(free_indexes, len(fight.fighters))
        actions = [
            *(
                []
                if fight.state.battle_map
                else [LoadMap(generate_walled_map(self._rng, _WIDTH, _HEIGHT, _WALL_COUNT))]
            ),
            *(
                PlaceFighters((fighter_id,), Cell(index % _WIDTH, index // _WIDTH))
                for fighter_id, index in zip(fight.fighters, indexes, strict=True)
            ),
        ]
        for action in actions:
            with suppress(UserError):  # A fighter's start cell may be occupied.
                await self._sessions.submit_request(self.gm.guild_id, self.gm.channel_id, requester, action)

    @override
    def _choose_fighter_action(self, fighter: Fighter, target: Fighter) -> Json:
        item = fighter.held_item
        if item is None or item.weapon.kind is WeaponClass.MELEE:
            if fighter.movement_used.round == self.record.fight.state.round:
                return self._build_command(fighter, "do pass")
            return self._build_command(fighter, "move", toward=target.name)
        if item.weapon.max_loaded and not item.loaded:
            return super()._choose_fighter_action(fighter, target)
        return self._build_command(fighter, "attack", target=target.name, through=3)


@patch.object(pictures, "has_picture", lambda _: False)
async def measure_map_latency(directory: Path, seed: int, rounds: int = 20) -> BenchmarkResults:
    """Compare the median latency of the slower of an attack and a move with that of the floor baseline.

    Boards have no picture here: `map_render` measures that.
    """
    users = create_users(4)
    timings: dict[str, list[Timing]] = {"attack": [], "move": []}
    floor_timings = []
    async with (
        run_bot(directory / "map.db", users, seed, board_interval=1e9, board_edits_a_second=1e9) as running_bot,
        FakeDiscord(FloorBot(directory / "map_floor.db"), users) as floor_discord,
    ):
        scenarios = [_MapScenario(running_bot, user, seed) for user in users]
        for scenario in scenarios:
            await scenario.start_fight(FIGHTER_COUNT)
        for round_index in range(rounds):
            scenario, attacks = scenarios[round_index % len(scenarios)], []
            round_timings = {name: Timing() for name in timings}
            for action_index in range(_ACTIONS_PER_ROUND):
                if action_index % (2 * FIGHTER_COUNT) == 0:
                    await scenario.scatter_fighters()
                with Timing().measure_time() as action_timing:
                    action = await scenario.play_action()
                if action.is_committed and (name := action.interaction["data"].get("name")) in timings:
                    action_timing.add_exchange(action.exchange)
                    round_timings[name] = Timing.merge_all((round_timings[name], action_timing))
                    attacks += [action.interaction] if action.is_attack else []
            for name, timing in round_timings.items():
                timings[name].append(timing)
            floor_timings.append(await time_floor(floor_discord, attacks))
    ratios = {
        name: compute_median_ratio(
            (timing.median_ms, floor.median_ms) for timing, floor in zip(series, floor_timings, strict=True)
        )
        for name, series in timings.items()
    }
    return BenchmarkResults(
        {"map_attack_vs_floor": max(ratios.values())},
        {f"{name} on a map": Timing.merge_all(series) for name, series in timings.items()},
        {f"map_{name}_ratio": ratio for name, ratio in ratios.items()},
    )
