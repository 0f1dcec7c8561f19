"""The demo's guild, its opening fight, and the messages that guide a newcomer."""

import discord
import simcord

from bot.locales import Localizer
from bot.transport.conversion import build_send_arguments
from bot.views.common.buttons import build_start_rows
from bot.views.common.message import Message


class DemoScenario:
    """`viewers` are the members that the page can view as. The first one plays the opening fight."""

    def __init__(self, env: simcord.Env, localizer: Localizer) -> None:
        self._env = env
        self._localizer = localizer
        env.backend.bot_user.name = "Jubyo"
        guild = env.create_guild(localizer("demo.server"))
        self.channel = guild.create_text_channel(localizer("demo.channel"), topic=localizer("demo.topic"))
        gm_role = guild.create_role("GM", permissions=discord.Permissions(manage_guild=True))
        self.viewers = [
            guild.add_member(env.create_user(localizer("demo.first"))),
            guild.add_member(env.create_user("GM"), roles=[gm_role]),
            guild.add_member(env.create_user(localizer("demo.second"))),
        ]

    async def start_arena(self) -> None:
        await self._send_message(Message(self._localizer("demo.welcome")))
        await self.viewers[0].slash(self.channel, "arena", encounter="Hungry pack")

    async def offer_other_modes(self) -> None:
        """Post the buttons that start each mode, if the last message ends an arena fight or a duel."""
        last_message = self.channel.last_message
        assert last_message
        components = discord.ui.LayoutView.from_message(last_message).walk_children()
        routes = {
            (item.custom_id or "").partition(":")[0] for item in components if isinstance(item, discord.ui.Button)
        }
        if routes & {"rematch", "duel_again"}:
            await self._send_message(Message(self._localizer("demo.other_modes"), build_start_rows(self._localizer)))

    async def _send_message(self, message: Message) -> None:
        await self._env.bot.get_partial_messageable(self.channel.id).send(**build_send_arguments(message))
