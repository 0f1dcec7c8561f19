"""The workloads that the two baseline bots are timed on."""

import asyncio
from collections.abc import Iterable, Sequence
from random import Random

from benchmarks.timing import Timing
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import Json, UserContext


def create_users(count: int, channels_per_guild: int = 1) -> list[UserContext]:
    """Return `count` users, each in a different channel."""
    first_user = UserContext()
    return [
        UserContext(
            first_user.guild_id + (index // channels_per_guild << 22),
            first_user.channel_id + (index << 22),
            first_user.user_id + index,
        )
        for index in range(count)
    ]


async def time_floor(floor_discord: FakeDiscord, attacks: Iterable[Json]) -> Timing:
    """Time the floor baseline on `attacks`, the interactions that the bot received, so both parse the same options."""
    with Timing().measure_time() as timing:
        for attack in attacks:
            timing.add_exchange(await floor_discord.run_interaction(attack))
    return timing


async def start_plain_fights(plain_discord: FakeDiscord, users: Iterable[UserContext], fighter_count: int) -> None:
    for user in users:
        await plain_discord.run_interaction(interactions.build_command(user, "start", fighters=fighter_count))


async def time_plain(
    plain_discord: FakeDiscord, users: Sequence[UserContext], fighter_count: int, attacks: int, rng: Random
) -> Timing:
    """Time `attacks` attacks in each fight, with all fights running concurrently."""

    async def play_fight(user: UserContext) -> None:
        for _ in range(attacks):
            attacker, target = (f"fighter {number}" for number in rng.sample(range(fighter_count), 2))
            command = interactions.build_command(user, "attack", attacker=attacker, target=target)
            timing.add_exchange(await plain_discord.run_interaction(command))

    with Timing().measure_time() as timing:
        await asyncio.gather(*map(play_fight, users))
    return timing
