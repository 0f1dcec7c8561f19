"""Measures an attack in one guild while the computer plays arena fights in many others, and their maps are drawn."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

from benchmarks.baseline_workloads import create_users, time_floor
from benchmarks.baselines.floor_baseline import FloorBot
from benchmarks.bot_runner import RunningBot, run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing
from bot.jobs.processes import ProcessRunner
from bot.sessions.requests import EnterMatch, Requester, StartMatch
from bot.views.images.battle_map import picture
from bot.views.images.battle_map.scene import MapScene
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from rules.ai.levels import Level
from rules.mapgen.match_maps import get_arena_map_name, has_vehicles
from rules.model.catalogue import get_builtin_catalogue
from rules.model.matches import ArenaMatch, Entrant

_ARRIVAL_INTERVAL_SECONDS = 0.01
_FLOOR_SAMPLE_COUNT = 300
_MAX_NPC_COUNT = 6
_ROUND_TIMEOUT_SECONDS = 300


async def _play_arena_fights(running_bot: RunningBot, user: UserContext, rng: Random, is_warm: asyncio.Event) -> None:
    """Play arena fights on maps against hard NPCs until cancelled. The player passes or defends without delay.

    `is_warm` is set after the computer's first turn.
    """
    (fake_discord, sessions), catalogue = running_bot, get_builtin_catalogue()
    encounters = [encounter for encounter in catalogue.encounters if not has_vehicles(encounter)]
    while True:
        session = await sessions.get_session(user.guild_id, user.channel_id)
        if session.record is None or session.record.fight.state.is_over:
            # This skips the rating by which /arena chooses an encounter, so that the load is turns and pictures.
            encounter, npc_count = rng.choice(encounters), rng.randint(2, _MAX_NPC_COUNT)
            map_name = get_arena_map_name(encounter, None)
            match = ArenaMatch(Level.HARD.value, 1, encounter.label, npc_count, map_name=map_name)
            request = StartMatch(encounter.name, "en", match, EnterMatch(rng.choice(catalogue.ready_made), Entrant()))
            await sessions.submit_request(user.guild_id, user.channel_id, Requester(user.user_id), request)
            continue
        fight = session.record.fight
        path, options = ("defend", {"how": "best"}) if fight.state.prompts else ("do pass", {})
        await fake_discord.run_interaction(interactions.build_command(user, path, **options))
        if session.record.fight.step == fight.step:
            raise RuntimeError(f"/{path} was refused at step {fight.step} of an arena fight")
        await sessions.opponent.wait_for_turns(session)
        is_warm.set()


@contextmanager
def _count_jobs(search_runner: ProcessRunner) -> Iterator[Counter[str]]:
    """Yield a live count of the turn searches that succeed, and of the maps that are drawn rather than cached."""
    counts: Counter[str] = Counter()
    run_job, render_map = search_runner.run_job, picture.render_map

    async def count_search[T](guild_id: int, job: Callable[[], T]) -> T:
        result = await run_job(guild_id, job)
        counts["turns"] += 1
        return result

    def count_picture(scene: MapScene, images: Mapping[str, bytes]) -> bytes:
        data = render_map(scene, images)
        counts["pictures"] += 1
        return data

    with patch.object(search_runner, "run_job", count_search), patch.object(picture, "render_map", count_picture):
        yield counts


async def _time_attacks(scenario: FightScenario, is_finished: Callable[[int], bool]) -> Timing:
    """Time attacks until `is_finished(attack_count)`, each from its arrival, so that waiting for the loop counts."""
    with Timing().measure_time() as timing:
        while not is_finished(len(timing.latencies)):
            arrival_time = time.perf_counter() + _ARRIVAL_INTERVAL_SECONDS
            await asyncio.sleep(_ARRIVAL_INTERVAL_SECONDS)
            action = await scenario.play_action()
            if action.is_attack:
                assert action.exchange.latency is not None
                timing.latencies.append(action.exchange.sent_at + action.exchange.latency - arrival_time)
    return timing


async def measure_isolation(
    directory: Path, seed: int, arena_count: int = 50, rounds: int = 5, attack_count: int = 200
) -> BenchmarkResults:
    """Compare the p99 of attacks under load with the median of the floor without load.

    A round lasts for at least `attack_count` attacks, `arena_count` computer turns and `arena_count` pictures, so a
    load that stops raises `TimeoutError`.
    """
    gm, *players = users = create_users(1 + arena_count)
    floor_attacks = [interactions.build_command(gm, "attack", target="Raider 1")] * _FLOOR_SAMPLE_COUNT
    timings, total_counts = [], Counter[str]()

    def is_round_finished(counts: Counter[str], timed_count: int) -> bool:
        return timed_count >= attack_count and min(counts["turns"], counts["pictures"]) >= arena_count

    async with FakeDiscord(FloorBot(directory / "isolation-floor.db"), [gm]) as floor_discord:
        floor_latencies = (await time_floor(floor_discord, floor_attacks)).latencies
        async with run_bot(directory / "isolation.db", users, seed) as running_bot, asyncio.TaskGroup() as task_group:
            scenario = await FightScenario(running_bot, gm, seed).start_fight(FIGHTER_COUNT)
            events = [asyncio.Event() for _ in players]
            tasks = [
                task_group.create_task(_play_arena_fights(running_bot, user, Random(f"{seed} {user.user_id}"), event))
                for user, event in zip(players, events, strict=True)
            ]
            for event in events:
                await event.wait()
            for _ in range(rounds):
                with _count_jobs(running_bot.sessions.opponent.workers.search_runner) as counts:
                    async with asyncio.timeout(_ROUND_TIMEOUT_SECONDS):
                        timings.append(await _time_attacks(scenario, partial(is_round_finished, counts)))
                total_counts += counts
            for task in tasks:
                task.cancel()
        floor_latencies += (await time_floor(floor_discord, floor_attacks)).latencies
    timing, floor_ms = Timing.merge_all(timings), 1000 * statistics.median(floor_latencies)
    rates = {f"isolation_{name}_a_second": count / timing.seconds for name, count in total_counts.items()}
    return BenchmarkResults(
        {"isolation_p99_vs_floor": timing.p99_ms / floor_ms},
        {"attack beside arena fights": timing},
        {"isolation_floor_ms": floor_ms, **rates},
    )
