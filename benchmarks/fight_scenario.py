"""A seeded fight that generates its own slash commands and button clicks indefinitely."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from benchmarks.bot_runner import RunningBot
from benchmarks.timing import Timing
from bot.sessions.session import ChannelSession
from bot.store.fights.record import FightRecord
from fake_discord import interactions
from fake_discord.api import Exchange
from fake_discord.interactions import Value
from fake_discord.payloads import Json, Message, UserContext
from rules.core.enums import ENEMIES, PLAYERS, FireMode, ItemLocation, WeaponClass
from rules.model.fighter import Fighter

FIGHTER_COUNT = 20
_CHARACTER_TEMPLATES = ("Duellist", "Guardian", "Archer", "Gunslinger", "Wolfkin")
_NPC_TEMPLATES = ("Thug", "Bandit", "Wolf", "Guard", "Gangster", "Mercenary", "Knight")
_NAMES = {"en-US": ("Hero", "Ally", "Raider"), "ja": ("勇者", "味方", "山賊")}
_AIMS = ("head", "torso", "left arm", "right arm", "left leg", "right leg", "random")


class ActionResult(NamedTuple):
    """`is_committed` is false if the action was rejected. `is_mid_turn` is true if the turn did not end."""

    interaction: Json
    exchange: Exchange
    is_committed: bool
    is_mid_turn: bool

    @property
    def is_attack(self) -> bool:
        return self.is_committed and self.interaction["data"].get("name") == "attack"


class FightScenario:
    """Two sides of equal size. Players own a quarter of the fighters, and half of those get defence prompts."""

    def __init__(self, running_bot: RunningBot, gm: UserContext, seed: int | Random) -> None:
        """`seed` is combined with the channel id, unless it is a generator that several scenarios share."""
        self._fake_discord, self._sessions = running_bot
        self._rng = seed if isinstance(seed, Random) else Random(f"{seed} {gm.channel_id}")
        locale = self._rng.choice(list(_NAMES))
        self.gm = replace(gm, locale=locale, guild_locale=locale)
        self._session: ChannelSession | None = None
        self._was_rejected = False
        self._last_messages: list[Message] = []

    async def start_fight(self, fighter_count: int) -> FightScenario:
        rng, gm, (hero, ally, raider) = self._rng, self.gm, _NAMES[self.gm.locale]
        await self._fake_discord.run_interaction(interactions.build_command(gm, "fight start"))
        player_count = fighter_count // 4
        for number in range(player_count):
            player = replace(gm, user_id=gm.user_id + ((number + 1) << 22))
            name = f"{hero} {number + 1}"
            await self._fake_discord.run_interaction(
                interactions.build_command(player, "fight join", character=rng.choice(_CHARACTER_TEMPLATES), name=name)
            )
            if number % 2:
                await self._fake_discord.run_interaction(
                    interactions.build_command(player, "defend", how="best", always=True)
                )
        for name, side, count in (
            (ally, PLAYERS, fighter_count // 2 - player_count),
            (raider, ENEMIES, fighter_count // 2),
        ):
            templates = rng.sample(_NPC_TEMPLATES, min(count, 4))
            for index, template in enumerate(templates):
                template_count = len(range(index, count, len(templates)))
                await self._fake_discord.run_interaction(
                    interactions.build_command(
                        gm, "gm add", template=template, name=name, side=side, count=template_count
                    )
                )
        await self._fake_discord.run_interaction(interactions.build_command(gm, "gm begin"))
        fight = (await self.load_fight()).record.fight
        assert fight.state.round
        assert len(fight.fighters) == fighter_count
        return self

    async def load_fight(self) -> FightScenario:
        """Attach to the channel's existing fight."""
        self._session = await self._sessions.get_session(self.gm.guild_id, self.gm.channel_id)
        self.gm = replace(self.gm, user_id=self.record.access.lead_gm)
        return self

    @property
    def session(self) -> ChannelSession:
        assert self._session
        return self._session

    @property
    def record(self) -> FightRecord:
        assert self.session.record
        return self.session.record

    async def play_action(self) -> ActionResult:
        before, interaction = self.record.fight, self.choose_interaction()
        exchange = await self._fake_discord.run_interaction(interaction)
        after = self.record.fight
        self._was_rejected, self._last_messages = after.step == before.step, exchange.messages
        return ActionResult(interaction, exchange, not self._was_rejected, after.state.turn == before.state.turn)

    def choose_interaction(self) -> Json:
        """Return a plausible next interaction for the current state."""
        fight = self.record.fight
        if fight.state.prompts:
            return self._choose_defence(fight.fighters[fight.state.prompts[0].defender_id])
        # This method runs inside the timed section, so it inspects as few fighters as possible.
        state, fighters = fight.state, list(fight.fighters.values())
        ready_fighters = (
            fighter
            for fighter in fighters
            if fighter.last_acted_round < state.round and fighter.side == state.acting_side and fighter.is_awaited
        )
        opponents = [fighter for fighter in fighters if fighter.side != state.acting_side]
        fighter = next(ready_fighters, None)
        target = next((opponent for _ in range(2) if (opponent := self._rng.choice(opponents)).is_fighting), None)
        if fighter is None or target is None:
            return interactions.build_command(self.gm, "gm heal", target=f"{PLAYERS}, {ENEMIES}")
        if self._was_rejected:
            return self._build_command(fighter, "do pass")
        if fighter.disabled:
            return interactions.build_command(self.gm, "gm heal", target=fighter.name)
        return self._choose_fighter_action(fighter, target)

    def _choose_defence(self, defender: Fighter) -> Json:
        for message in self._last_messages:
            choices = [
                custom_id
                for custom_id in message.custom_ids
                if custom_id.startswith("defend:") and custom_id.endswith(":")
            ]
            if choices:
                return interactions.build_button_click(
                    self._get_controller(defender), message, self._rng.choice(choices)
                )
        return self._build_command(defender, "defend", how="best")

    def _choose_fighter_action(self, fighter: Fighter, target: Fighter) -> Json:
        held_item, rng = fighter.held_item, self._rng
        if held_item is None and any(item.place is ItemLocation.DROPPED for item in fighter.gear):
            return self._build_command(fighter, "do pickup")
        options: dict[str, Value] = {"target": target.name}
        if held_item:
            if held_item.weapon.max_loaded and not held_item.loaded:
                return self._build_command(
                    fighter, "do nock" if held_item.weapon.kind is WeaponClass.BOW else "do reload"
                )
            if held_item.weapon.max_loaded:
                options["distance"] = rng.randint(1, held_item.weapon.range)
            if held_item.weapon.modes and held_item.loaded >= 10:
                options["mode"] = rng.choice((FireMode.SINGLE, *held_item.weapon.modes)).value
            if rng.random() < 0.3:
                options["weapon"] = held_item.weapon.name
        if options.get("mode", FireMode.SINGLE) == FireMode.SINGLE and rng.random() < 0.4:
            options["aim"] = rng.choice(_AIMS)
        return self._build_command(fighter, "attack", **options)

    def _build_command(self, fighter: Fighter, path: str, **options: Value) -> Json:
        if fighter.npc:
            options["as"] = fighter.name
        return interactions.build_command(self._get_controller(fighter), path, **options)

    def _get_controller(self, fighter: Fighter) -> UserContext:
        return self.gm if fighter.npc else replace(self.gm, user_id=self.record.access.owners[fighter.id])


async def time_concurrent_fights(scenarios: Sequence[FightScenario], action_count: int) -> Timing:
    """Time `action_count` actions in each scenario. A rejected action adds to the time but not to the count."""

    async def play_fight(scenario: FightScenario) -> None:
        for _ in range(action_count):
            if (action := await scenario.play_action()).is_committed:
                timing.add_exchange(action.exchange)

    with Timing().measure_time() as timing:
        await asyncio.gather(*map(play_fight, scenarios))
    return timing
