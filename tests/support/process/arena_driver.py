"""Plays an arena fight on a map through `LoopbackDiscord`."""

import asyncio

from fake_discord import interactions
from tests.support.process.fight_driver import FightDriver, find_custom_id, is_accepted

_FIGHT_TIMEOUT_SECONDS = 180
_POLL_INTERVAL_SECONDS = 0.1


class ArenaDriver(FightDriver):
    async def play_fight(self, **options):
        """Run /arena with `options`, and play until the fight is decided. Return its aftermath message."""
        await self.run_accepted_interaction(self._build_player_command("arena", **options))
        async with asyncio.timeout(_FIGHT_TIMEOUT_SECONDS):
            while not (aftermaths := self._list_messages_with_route("rematch:")):
                await self._play_turn()
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
        return aftermaths[0]

    async def _play_turn(self):
        """Answer a prompt, or attack the first suggested target. If the attack is impossible, pass."""
        if self.list_prompts():
            await self.run_interaction(self.build_defence())
        completion = await self.discord.run_interaction(
            interactions.build_autocomplete(self.player, "attack", "target")
        )
        for choice in completion.reply["data"]["choices"][:1] if completion.reply else ():
            exchange = await self.run_interaction(self._build_player_command("attack", target=choice["value"]))
            if is_accepted(exchange) or any(find_custom_id(message, "queue_offer:") for message in exchange.messages):
                return
        await self.run_interaction(self._build_player_command("do pass"))

    def _build_player_command(self, path, /, **options):
        return interactions.build_command(self.player, path, **options)
