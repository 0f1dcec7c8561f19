"""Plays a fight in which the player queues attacks, against a GM or the computer, with or without a map."""

import contextlib
from dataclasses import replace
from random import Random

from discord import Permissions

from fake_discord import interactions
from tests.support.process.fight_driver import FightDriver, find_custom_id, get_content

_COMPUTER_TURN_TIMEOUT_SECONDS = 5
_MAX_ATTEMPTS = 4
# A critical hit could kill the player's fighter, and a manoeuvre immobilize it. Either invalidates a queue entry.
_HOUSE_RULES = b"[switches]\nlocations = false\nmanoeuvres = false"
_MAP_ROWS = (
    "1....#.....#.....",
    ".....#.....#.....",
    ".....+.....+.....",
    ".....#.....#.....",
    "....2#.....#.....",
)
# The centre cell and the corner cells of each room of `_MAP_ROWS`.
_ROOMS = (("C3", ("A1", "E1", "A5", "E5")), ("I3", ("G1", "K1", "G5", "K5")), ("O3", ("M1", "Q1", "M5", "Q5")))


class QueueFightDriver(FightDriver):
    """If `is_automatic`, the computer plays the bandit.

    The player never replaces a pending queue entry, so every confirmed entry must run or remain stored.
    """

    def __init__(self, discord, gm, *, is_automatic):
        super().__init__(discord, gm)
        self.is_automatic = is_automatic
        self.last_prompt_id = 0

    async def start_fight(self):
        upload = self.discord.api.add_upload("rules.toml", _HOUSE_RULES)
        manager = replace(self.gm, permissions=self.gm.permissions | Permissions(manage_guild=True).value)
        await self.run_accepted_interaction(interactions.build_command(manager, "setup tables", file=upload))
        return await super().start_fight()

    async def play_next_action(self):
        """Play one round from any state: queue the player's attack, let the bandit attack, and defend."""
        if click := await self.request_offer():
            await self.run_interaction(click)
        await self._request_prompt()
        # A fighter with an open prompt cannot queue, so the computer must not attack before the next round's offer.
        if self.is_automatic:
            await self.run_interaction(self.build_auto_level("off"))
        await self.run_interaction(self.build_defence_command())

    async def create_prompt(self):
        for _ in range(_MAX_ATTEMPTS):
            if prompt := await self._request_prompt():
                return prompt
            await self.request_offer()
        raise AssertionError(f"no attack created a prompt in {_MAX_ATTEMPTS} attempts")

    async def assert_playable(self):
        await self.run_interaction(self.build_defence_command())
        await self.request_offer()
        await self.create_prompt()
        await self.run_accepted_interaction(self.build_defence_command())

    async def request_offer(self):
        """Attack until that is out of turn, and return the unsent click on the Queue button.

        Return None if an entry remains pending, or if the player's fighter has an open prompt.
        """
        for _ in range(_MAX_ATTEMPTS):
            await self.run_interaction(self.build_heal())
            if await self._has_pending_entry():
                continue
            await self.prepare_attack()
            for message in (await self.run_interaction(self.build_player_attack())).messages:
                if custom_id := find_custom_id(message, "queue_offer:"):
                    return interactions.build_button_click(self.player, message, custom_id)
                if find_custom_id(message, "defend:"):
                    return None
        return None

    async def prepare_attack(self):
        """Called before each attack of the player. Without a map, there is nothing to prepare."""

    def build_auto_level(self, level):
        return self.build_gm_command("gm auto", level=level)

    async def _has_pending_entry(self):
        (panel,) = (await self.run_interaction(interactions.build_command(self.player, "queue"))).messages
        assert "could not act" not in get_content(panel), get_content(panel)
        return any(custom_id.endswith(":cancel") for custom_id in panel.custom_ids)

    async def _request_prompt(self):
        """Command the bandit's attack, or wait for the computer's. Return the open prompt, or None."""
        if self.is_automatic:
            await self.run_interaction(self.build_auto_level("normal"))
            with contextlib.suppress(TimeoutError):
                await self.discord.wait_until(self._find_open_prompt, _COMPUTER_TURN_TIMEOUT_SECONDS)
        else:
            await self.run_interaction(self.build_npc_attack())
        if prompt := self._find_open_prompt():
            self.last_prompt_id = prompt.id
        return prompt

    def _find_open_prompt(self):
        """Return the latest prompt, unless an attack's result follows it: its buttons are removed asynchronously."""
        for message in reversed(self.discord.api.list_messages(self.channel_id)):
            if message.is_ephemeral:
                continue
            if find_custom_id(message, "defend:"):
                return message
            if find_custom_id(message, "details:") and "🎲" in get_content(message):
                break
        return None


class MapFightDriver(QueueFightDriver):
    """Plays on a map with fog. In each round the GM moves both fighters to a random room."""

    has_map = True

    def __init__(self, discord, gm, *, is_automatic):
        super().__init__(discord, gm, is_automatic=is_automatic)
        self._rng = Random(gm.channel_id)
        _, self._corners = _ROOMS[0]

    async def start_fight(self):
        await super().start_fight()
        upload = self.discord.api.add_upload("rooms.txt", "\n".join(_MAP_ROWS).encode())
        await self.run_accepted_interaction(self.build_gm_command("map load", file=upload, fog=True))
        return self

    async def prepare_attack(self):
        """Separate the fighters, so that an attack includes a move. Sometimes reset the fog's memory first."""
        centre, self._corners = self._rng.choice(_ROOMS)
        if self._rng.random() < 0.3:
            await self.run_interaction(self.build_gm_command("map fog", enabled=False))
            await self.run_interaction(self.build_gm_command("map fog", enabled=True))
        await self.run_interaction(self.build_gm_command("map place", fighter="Aki, Bandit", cell=centre))
        corner = self._rng.choice(self._corners)
        await self.run_interaction(self.build_gm_command("map place", fighter="Aki", cell=corner))
        await self.run_interaction(self.build_move())

    def build_move(self):
        """Return the player's move to a random corner of the current room."""
        return interactions.build_command(self.player, "move", to=self._rng.choice(self._corners))
