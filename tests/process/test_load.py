"""Crash, concurrency, burst and soak tests. `--long` runs them at full size, and `-s` prints their measurements.

JUBYO_KILLS overrides the number of kills.
"""

import asyncio
import os
import random
import re
import signal
import statistics
import sys
import threading
import time
from pathlib import Path

import pytest

from bot.views.fight.prompts import DEFENCE_EMOJI
from fake_discord import interactions
from fake_discord.payloads import generate_snowflake
from tests.support.process import disk_faults
from tests.support.process.background_audit import audit_background_work
from tests.support.process.fight_driver import FightDriver, create_gm_contexts, get_content, is_accepted
from tests.support.process.queue_driver import MapFightDriver, QueueFightDriver

QUEUE_CONFIGURATIONS = (
    *((QueueFightDriver, is_automatic) for is_automatic in (False, True)),
    *((MapFightDriver, is_automatic) for is_automatic in (False, True, True, True)),
)
MIXED_WORK_KEYS = (
    *("queued, confirmed", "queued, applied", "computer turns"),
    *("map computer turns", "map moves", "fog updates", "board pictures"),
)


async def start_mixed_fights(bot, plain_count, queue_configurations):
    """Return `plain_count` `FightDriver`s, and a driver for each `(class, is_automatic)` of `queue_configurations`."""
    plain_drivers = await bot.start_fights(plain_count)
    gm_contexts = create_gm_contexts(plain_count + len(queue_configurations))[plain_count:]
    queue_drivers = [
        await driver_class(bot.discord, gm, is_automatic=is_automatic).start_fight()
        for gm, (driver_class, is_automatic) in zip(gm_contexts, queue_configurations, strict=True)
    ]
    return plain_drivers, queue_drivers


def format_counts(counts):
    """Return one line for each of `counts`, except the counts of events, whose keys are capitalized."""
    return "".join(f"\n  {key}: {count}" for key, count in sorted(counts.items()) if key.islower())


def check_minimum_counts(counts, minimum, keys):
    assert {key: counts[key] for key in keys if counts[key] < minimum} == {}


async def test_sigkill_loses_no_announced_step(bot, is_long_run):
    kill_count, rng = int(os.environ.get("JUBYO_KILLS", "200" if is_long_run else "3")), random.Random(1)
    await bot.start_process()
    plain_drivers, queue_drivers = await start_mixed_fights(bot, 2, QUEUE_CONFIGURATIONS)
    drivers = plain_drivers + queue_drivers
    automatic_map_drivers = [driver for driver in queue_drivers if driver.is_automatic and driver.has_map]

    async def wait_for_computer_turn():
        """Wait until the computer attacks on a map, which needs a worker process and the map's libraries."""
        start_id = generate_snowflake()
        await bot.discord.wait_until(lambda: any(driver.last_prompt_id > start_id for driver in automatic_map_drivers))

    for kill_index in range(kill_count):
        async with bot.generate_load(drivers):
            # The other kills occur while the process resumes its fights and starts its workers.
            if waits_for_computer := kill_index % 4 == 0:
                await wait_for_computer_turn()
            delay = rng.uniform(0.02, 1.5 if waits_for_computer else 0.4)
            # Kill from a thread: this event loop also serves the API, so it would only kill between calls.
            threading.Timer(delay, os.kill, (bot.process.pid, signal.SIGKILL)).start()
            await bot.process.wait()
        await bot.start_process()
    counts = await audit_background_work(bot.database_url, queue_drivers)
    for driver in drivers:
        await driver.assert_playable()

    counts += await bot.audit_database()
    print(f"\n{kill_count} kills:{format_counts(counts)}")
    assert counts["announced"] > 32 + kill_count and counts["unanswered, applied"] + counts["unanswered, not applied"]
    check_minimum_counts(counts, kill_count / 4, MIXED_WORK_KEYS)
    assert "Traceback" not in bot.log


async def test_concurrent_defences_resolve_each_prompt_once(bot, is_long_run):
    round_count, request_count = 50 if is_long_run else 3, 20
    await bot.start_process()
    plain_drivers, queue_drivers = await start_mixed_fights(bot, 4, QUEUE_CONFIGURATIONS)
    discord, drivers = bot.discord, plain_drivers + queue_drivers

    async def build_other_requests(driver, rng):
        """Return the requests that race with the defences."""
        if driver in plain_drivers:
            return [driver.build_damage(target, rng.randint(1, 5)) for target in ("Aki", "Bandit") * 2]
        requests = [driver.build_damage(target, 1) for target in ("Aki", "Bandit")]
        if click := await driver.request_offer():
            requests += (click, click)
        if driver.has_map:
            requests.append(driver.build_move())
        # Otherwise the computer's next turn races with the next round's preparation.
        if driver.is_automatic and rng.random() < 0.7:
            requests.append(driver.build_auto_level("off"))
        return requests

    async def race_for_prompt(driver, rng):
        other_requests = await build_other_requests(driver, rng)
        prompt = await driver.create_prompt()
        custom_ids = prompt.custom_ids[:-1]
        defence_builders = [
            lambda: interactions.build_button_click(driver.player, prompt, rng.choice(custom_ids)),
            lambda: interactions.build_button_click(driver.gm, prompt, rng.choice(custom_ids)),
            lambda: interactions.build_reaction(driver.player, prompt, DEFENCE_EMOJI["dodge"]),
        ]
        # /defend names no prompt, so it could validly answer the computer's next attack.
        if not driver.is_automatic:
            defence_builders.append(driver.build_defence_command)
        defence_count = request_count - len(other_requests)
        defences = [defence_builders[index % len(defence_builders)]() for index in range(defence_count)]
        requests = rng.sample(defences + other_requests, request_count)
        exchanges = await asyncio.gather(
            *(
                discord.send_reaction(request) if "emoji" in request else driver.run_interaction(request)
                for request in requests
            )
        )
        accepted_requests = [
            request for request, exchange in zip(requests, exchanges, strict=True) if exchange and is_accepted(exchange)
        ]
        assert all(exchange is None or exchange.reply for exchange in exchanges)
        assert sum(request in defences for request in accepted_requests) <= 1
        await discord.wait_until(lambda: prompt not in driver.list_prompts())

    async def run_races(driver):
        rng = random.Random(driver.channel_id)
        for _ in range(round_count):
            await race_for_prompt(driver, rng)

    await asyncio.gather(*map(run_races, drivers))

    counts = await audit_background_work(bot.database_url, queue_drivers) + await bot.audit_database()
    race_count = round_count * len(drivers)
    print(f"\n{race_count * request_count} concurrent requests for {race_count} prompts:{format_counts(counts)}")
    # The computer may have declared one more attack after each fight's last race.
    assert 0 <= counts["AttackDeclared"] - race_count <= sum(driver.is_automatic for driver in drivers)
    assert counts["by_reaction"] and counts["BlowLanded"] > race_count
    check_minimum_counts(counts, round_count, MIXED_WORK_KEYS)
    assert "Traceback" not in bot.log


async def test_200_concurrent_fights_respond_on_a_slow_disk(bot, is_long_run):
    bot.database_url = f"sqlite:///{bot.directory / 'jubyo.db'}"
    disk_faults.set_faults(bot.directory)
    await bot.start_process(is_throttled=True)
    drivers = await bot.start_fights(200)
    disk_faults.set_faults(bot.directory, sync_seconds=0.005)

    async def run_burst(name, build_interaction):
        exchanges = await asyncio.gather(
            *map(bot.discord.run_interaction, [build_interaction(driver) for driver in drivers])
        )
        failures = [exchange for exchange in exchanges if not is_accepted(exchange) or exchange.original.is_ephemeral]
        assert [get_content(exchange) for exchange in failures] == []
        latencies_ms = sorted(1000 * exchange.latency for exchange in exchanges)
        print(f"\n{name}: median {statistics.median(latencies_ms):.0f} ms, slowest {latencies_ms[-1]:.0f} ms", end="")

    await run_burst("200 attacks", FightDriver.build_npc_attack)
    await run_burst("200 defences", FightDriver.build_defence)
    if is_long_run:
        await bot.stop_process()
        await bot.start_process(is_throttled=True)
        await run_burst("200 blows straight after a restart", FightDriver.build_damage)
    assert (await bot.audit_database())["AttackRolled"] == 200


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
async def test_memory_usage_is_bounded(bot, is_long_run):
    """Play whole fights in more channels than the session cache holds."""
    batch_count, batch_size, channel_count = (150, 20, 400) if is_long_run else (9, 10, 30)
    process = await bot.start_process(CACHED_FIGHTS=str(channel_count // 4))
    gm_contexts, rss_samples, start_time = create_gm_contexts(channel_count), [], time.monotonic()

    async def play_fight(gm):
        driver = await FightDriver(bot.discord, gm).start_fight()
        for _ in range(10):
            assert (await driver.play_next_action()).reply
        await driver.end_fight()

    for batch_index in range(batch_count):
        indexes = range(batch_index * batch_size, (batch_index + 1) * batch_size)
        await asyncio.gather(*(play_fight(gm_contexts[index % channel_count]) for index in indexes))
        rss_samples.append(int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024)

    _, middle_median, last_median = (
        statistics.median(rss_samples[third * batch_count // 3 :][: batch_count // 3]) for third in range(3)
    )
    print(f"\n{len(bot.discord.api.exchanges)} interactions in {time.monotonic() - start_time:.0f} s; MiB by tenth:")
    print(*(f"{size:.1f}" for size in (*rss_samples[:: max(1, batch_count // 10)], rss_samples[-1])))
    assert last_median - middle_median < 5
    assert "Traceback" not in bot.log
