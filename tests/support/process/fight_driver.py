"""Plays a fight through `LoopbackDiscord`, using only the messages in its channel."""

import itertools
from dataclasses import replace

from fake_discord import interactions
from fake_discord.api import Exchange
from fake_discord.payloads import UserContext
from tests.support.game import BOARD_ROUTES, get_body_text, is_internal_error

# Parsing every message of a long load test for each defence would take quadratic time.
_RECENT_MESSAGE_COUNT = 100


def create_gm_contexts(count):
    """Return a GM's context in each of `count` guilds. Consecutive guilds belong to consecutive shards."""
    return [UserContext((1 << 50) + (index << 22), (2 << 50) + index, (3 << 50) + 2 * index) for index in range(count)]


def get_content(source):
    """Return the content of `source`, a message, or of all the messages of `source`, an exchange."""
    messages = source.messages if isinstance(source, Exchange) else [source]
    return "\n".join(get_body_text(message.body) for message in messages)


def find_custom_id(message, prefix):
    return next((custom_id for custom_id in message.custom_ids if custom_id.startswith(prefix)), None)


def is_error(exchange):
    """Return whether the response is an ephemeral error: a refusal or an internal error."""
    return get_content(exchange).startswith("⛔") and exchange.messages[0].is_ephemeral


def is_refused(exchange):
    return is_error(exchange) and not is_internal_error(get_content(exchange))


def is_accepted(exchange):
    return exchange.reply is not None and bool(get_content(exchange)) and not is_error(exchange)


def get_refusal(exchange):
    """Return the text of the response, asserting that it is a refusal."""
    assert is_refused(exchange), f"expected a refusal: {get_content(exchange)!r}"
    return get_content(exchange)


class FightDriver:
    """A GM and one player in the channel of `gm`. The `build_*` methods return an interaction without sending it."""

    is_automatic = has_map = False

    def __init__(self, discord, gm):
        self.discord, self.channel_id = discord, gm.channel_id
        self.gm, self.player = gm, replace(gm, user_id=gm.user_id + 1)
        self._action_builders = itertools.cycle(
            (self.build_heal, self.build_npc_attack, self.build_defence, self.build_player_attack, self.build_damage)
        )

    async def run_interaction(self, interaction):
        """Send `interaction` and return its exchange. If the response is deferred, wait for its content."""
        exchange = await self.discord.run_interaction(interaction)
        if exchange.reply:
            await self.discord.wait_until(lambda: get_content(exchange))
        return exchange

    async def run_accepted_interaction(self, interaction):
        exchange = await self.run_interaction(interaction)
        assert is_accepted(exchange), get_content(exchange)

    async def start_fight(self):
        """Begin a fight of Aki against a bandit, on the bandit's turn. Return `self`."""
        for interaction in (
            self.build_gm_command("fight start"),
            interactions.build_command(self.player, "fight join", name="Aki", brawl=4, acrobatics=3),
            self.build_gm_command("gm add", name="Bandit", brawl=4),
            self.build_gm_command("gm begin", first="Enemies"),
        ):
            await self.run_accepted_interaction(interaction)
        return self

    async def end_fight(self):
        await self.run_accepted_interaction(await self.request_end())

    async def request_end(self):
        """Run /gm end, and return the unsent click on its confirmation button."""
        (confirmation,) = (await self.run_interaction(self.build_gm_command("gm end"))).messages
        return interactions.build_button_click(self.gm, confirmation, confirmation.custom_ids[0])

    async def add_npc(self, name):
        await self.run_interaction(self.build_gm_command("gm add", name=name))

    async def play_next_action(self):
        """Send the next interaction of a fixed cycle, whether or not it is legal now."""
        return await self.run_interaction(next(self._action_builders)())

    async def create_prompt(self):
        """Advance the fight from any state until the bandit attacks, and return the defence prompt."""
        for _ in range(6):
            await self.run_interaction(self.build_heal())
            if is_accepted(exchange := await self.run_interaction(self.build_npc_attack())) and self.list_prompts():
                return self.list_prompts()[-1]
            await self.run_interaction(self.build_gm_command("gm next"))
        raise AssertionError(f"no attack created a prompt in 6 turns: {get_content(exchange)}")

    async def assert_playable(self):
        """Assert that an attack can be declared and defended."""
        await self.create_prompt()
        await self.run_accepted_interaction(self.build_defence())

    async def wait_for_board(self, name):
        """Wait until the latest board lists the fighter `name`."""
        await self.discord.wait_until(lambda: self.list_boards() and name in get_content(self.list_boards()[-1]))

    def list_public_messages(self):
        messages = self.discord.api.list_messages(self.channel_id)
        return [message for message in messages if not (message.is_ephemeral or message.is_deleted)]

    def list_boards(self):
        return self._list_messages_with_route(BOARD_ROUTES)

    def list_prompts(self):
        return self._list_messages_with_route("defend:")

    def _list_messages_with_route(self, prefixes):
        return [
            message
            for message in self.list_public_messages()
            if any(custom_id.startswith(prefixes) for custom_id in message.custom_ids)
        ]

    def has_public_message(self, *texts):
        """Return whether one public message contains all of `texts`."""
        return any(all(text in get_content(message) for text in texts) for message in self.list_public_messages())

    def build_gm_command(self, path, /, **options):
        return interactions.build_command(self.gm, path, **{name.rstrip("_"): value for name, value in options.items()})

    def build_heal(self):
        return self.build_gm_command("gm heal", target="Aki, Bandit")

    def build_npc_attack(self):
        return self.build_gm_command("attack", as_="Bandit", target="Aki")

    def build_defence(self):
        """Return a click on the latest prompt's Dodge button, or /gm next if there is no prompt."""
        for message in reversed(self.list_public_messages()[-_RECENT_MESSAGE_COUNT:]):
            if custom_id := find_custom_id(message, "defend:"):
                return interactions.build_button_click(self.player, message, custom_id)
        return self.build_gm_command("gm next")

    def build_defence_command(self):
        return interactions.build_command(self.player, "defend", how="dodge")

    def build_player_attack(self):
        return interactions.build_command(self.player, "attack", target="Bandit")

    def build_damage(self, target="Bandit", power=4):
        return self.build_gm_command("gm damage", target=target, power=power, part="torso")
