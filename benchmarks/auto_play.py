"""Benchmarks of the computer opponent through the bot: the latency of a turn, and the error of the forecast."""

import asyncio
import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple, cast
from unittest.mock import patch

from benchmarks.baseline_workloads import create_users, time_floor
from benchmarks.baselines.floor_baseline import FloorBot
from benchmarks.bot_runner import RunningBot, run_bot
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing, compute_median_ratio
from bot.app import Jubyo
from bot.views.images.battle_map import picture
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.interactions import Value
from fake_discord.payloads import UserContext
from rules.ai.playouts import MAX_ROUNDS
from rules.core.enums import ENEMIES, PLAYERS
from rules.mechanics import turns
from rules.model.catalogue import get_builtin_catalogue
from rules.model.fight import Fight

_FLOOR_SAMPLES = 20
_CONCURRENT_FIGHTS = 3
_MAP_STYLES = ("Random forest", "Random dungeon", "Random warehouse", "Random streets")


class Matchup(NamedTuple):
    """The names of the players' ready-made characters, and the catalogue name of each NPC.

    `map_preset` and `map_size` are options of `/map load`.
    """

    characters: Sequence[str]
    npcs: Sequence[str]
    map_preset: str = ""
    map_size: str = ""


FORECAST_MATCHUPS = (
    Matchup(["Duellist"], ["Guard", "Guard"]),
    Matchup(["Gunslinger"], ["Gangster", "Gangster"], "Warehouse"),
    Matchup(["Gunslinger"], ["Mercenary"]),
    Matchup(["Archer"], ["Guard"], "Forest road"),
)
"""Each is close, since a one-sided fight is trivial to forecast, and small, so that many can be played."""


class _ChannelDriver:
    """One channel's fight, driven by slash commands."""

    def __init__(self, running_bot: RunningBot, gm: UserContext) -> None:
        self._fake_discord, self._sessions = running_bot
        self._gm = gm

    async def run_command(self, path: str, user: UserContext | None = None, /, **options: Value) -> Fight:
        """Run a command as `user` or the GM, and return the fight after the automatic turns that follow it."""
        await self._fake_discord.run_interaction(interactions.build_command(user or self._gm, path, **options))
        session = await self._sessions.get_session(self._gm.guild_id, self._gm.channel_id)
        await self._sessions.opponent.wait_for_turns(session)
        assert session.record
        return session.record.fight

    async def set_up_fight(self, matchup: Matchup, level: str, *, has_prompts: bool) -> Fight:
        await self.run_command("fight start")
        for number, character in enumerate(matchup.characters, 1):
            player = replace(self._gm, user_id=self._gm.user_id + (number << 22))
            await self.run_command("fight join", player, character=character)
            if not has_prompts:
                await self.run_command("defend", player, how="best", always=True)
        for npc in dict.fromkeys(matchup.npcs):
            await self.run_command("gm add", template=npc, count=matchup.npcs.count(npc))
        if matchup.map_preset:
            size_option = {"size": matchup.map_size} if matchup.map_size else {}
            assert (await self.run_command("map load", preset=matchup.map_preset, **size_option)).state.battle_map
        fight = await self.run_command("gm auto", level=level)
        assert len(fight.fighters) == len(matchup.characters) + len(matchup.npcs)
        return fight

    async def play_fight(self) -> bool:
        """Play the players' side with `/gm volley`, as the forecast does. Return whether that side wins."""
        fight = await self.run_command("gm begin")
        while len(turns.get_fighting_sides(fight.fighters)) > 1 and fight.state.round <= MAX_ROUNDS:
            previous_step, fight = fight.step, await self.run_command("gm volley", attackers=PLAYERS)
            assert fight.step > previous_step
        return turns.get_fighting_sides(fight.fighters) == {PLAYERS}


async def measure_turn_latency(directory: Path, seed: int, rounds: int = 20) -> BenchmarkResults:
    """Time the command that ends the turn of 4 players, until the turn of 10 hard NPCs and its prompts are posted.

    Each fight is on a new generated map of 40 × 30 cells, so no line of fire is cached.
    """
    users, rng, catalogue = create_users(rounds), Random(seed), get_builtin_catalogue()
    turn_timing, pairs = Timing(), []
    async with (
        run_bot(directory / "auto.db", users, seed) as running_bot,
        FakeDiscord(FloorBot(directory / "auto_floor.db"), users) as floor_discord,
    ):
        for user in users:
            characters = [sheet.name for sheet in rng.sample(catalogue.ready_made, 4)]
            npcs = rng.choices([sheet.name for sheet in rng.sample(catalogue.npcs, 4)], k=10)
            preset = f"{rng.choice(_MAP_STYLES)} {rng.randrange(1000)}"
            driver = _ChannelDriver(running_bot, user)
            await driver.set_up_fight(Matchup(characters, npcs, preset, "40x30"), "hard", has_prompts=True)
            await driver.run_command("gm begin", first=PLAYERS)
            with turn_timing.measure_time():
                start_time = time.perf_counter()
                fight = await driver.run_command("gm next")
                turn_timing.latencies.append(time.perf_counter() - start_time)
            assert all(fighter.last_acted_round for fighter in fight.fighters.values() if fighter.side == ENEMIES)
            attacks = [interactions.build_command(user, "attack", target=npcs[0]) for _ in range(_FLOOR_SAMPLES)]
            floor_timing = await time_floor(floor_discord, attacks)
            pairs.append((1000 * turn_timing.latencies[-1], floor_timing.median_ms))
    return BenchmarkResults({"ai_turn_vs_floor": compute_median_ratio(pairs)}, {"turn of 10 hard NPCs": turn_timing})


# Drawing each step's map would take most of the run, and does not affect its result.
@patch.object(picture, "render_map", lambda *_: b"picture")
async def measure_forecast_error(directory: Path, seed: int, fight_count: int = 350) -> BenchmarkResults:
    """Compare the players' forecast win chance with `fight_count` fights of each matchup, each in its own channel.

    `forecast_noise` is the error that sampling alone is expected to give.
    """
    users = iter(all_users := create_users(len(FORECAST_MATCHUPS) * (fight_count + 1)))
    errors, noises, details = [], [], {}
    async with run_bot(directory / "forecast.db", all_users, seed, board_interval=0) as running_bot:
        forecast_runner = cast(Jubyo, running_bot.fake_discord.client).forecast_runner
        slots = asyncio.Semaphore(_CONCURRENT_FIGHTS)

        async def play_matchup(matchup: Matchup) -> bool:
            async with slots:
                driver = _ChannelDriver(running_bot, next(users))
                await driver.set_up_fight(matchup, "normal", has_prompts=False)
                return await driver.play_fight()

        for matchup in FORECAST_MATCHUPS:
            user = next(users)
            fight = await _ChannelDriver(running_bot, user).set_up_fight(matchup, "normal", has_prompts=False)
            forecast = await forecast_runner.run_forecast(user.guild_id, user.user_id, fight)
            expected = forecast.get_fraction(forecast.wins[PLAYERS])
            actual = statistics.fmean(await asyncio.gather(*map(play_matchup, [matchup] * fight_count)))
            variance = expected * (1 - expected) * (1 / fight_count + 1 / forecast.playout_count)
            errors.append(100 * abs(expected - actual))
            noises.append(100 * math.sqrt(2 * variance / math.pi))
            details[
                f"{', '.join(matchup.characters)} against {', '.join(matchup.npcs)} {matchup.map_preset}".strip()
            ] = {
                "forecast": round(expected, 3),
                "playouts": forecast.playout_count,
                "played": round(actual, 3),
            }
    return BenchmarkResults(
        {"forecast_error": statistics.mean(errors)},
        details={"forecast_noise": statistics.mean(noises), "forecast_matchups": details},
    )
