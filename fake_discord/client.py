"""Drives a discord.py client in this process, with only Discord's network replaced.

    async with FakeDiscord(client, [user]) as fake_discord:
        exchange = await fake_discord.run_interaction(interactions.build_command(user, "attack", target="orc"))
        prompt = exchange.messages[0]
        await fake_discord.run_interaction(interactions.build_button_click(user, prompt, prompt.custom_ids[0]))
        print(exchange.latency, fake_discord.api.calls)

Events go through discord.py's own parsers, and each request is serialised as it would be for sending.
"""

import asyncio
import contextvars
import json
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, cast

import discord
from discord.http import Route
from discord.webhook.async_ import AsyncWebhookAdapter, async_context

from fake_discord import payloads
from fake_discord.api import ApiError, Exchange, FakeApi
from fake_discord.payloads import Json, UserContext


class PendingInteraction(NamedTuple):
    exchange: Exchange
    handled: asyncio.Future[Any]
    """Done when the client's callbacks have returned. Their background tasks may still be running."""


class FakeDiscord:
    """Fills the client's cache with the guilds and channels of `user_contexts`. Requests take `round_trip_seconds`."""

    def __init__(
        self,
        client: discord.Client,
        user_contexts: Iterable[UserContext] = (),
        *,
        max_messages: int = 4,
        round_trip_seconds: float = 0,
    ) -> None:
        self.client = client
        self.api = FakeApi(max_messages=max_messages)
        self._guilds = payloads.build_guilds(user_contexts)
        self._round_trip_seconds = round_trip_seconds
        adapter = AsyncWebhookAdapter()  # type: ignore[no-untyped-call]
        vars(adapter).update(request=self._handle_request)
        vars(client.http).update(request=self._handle_request, get_from_cdn=self._download_attachment)
        # discord.py finds the adapter in a context variable, which every task of this client inherits from here.
        self._context = contextvars.copy_context()
        self._context.run(async_context.set, adapter)

    async def __aenter__(self) -> Self:
        try:
            await asyncio.create_task(self._log_in(), context=self._context.copy())
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.create_task(self.client.close(), context=self._context.copy())

    def send_interaction(self, interaction: Json) -> PendingInteraction:
        """Deliver `interaction`. Await `exchange.answered.wait()` for its response, or `handled` for its end."""
        exchange, event = self.api.open_interaction(interaction)
        return PendingInteraction(exchange, self.dispatch_event("INTERACTION_CREATE", event))

    async def run_interaction(self, interaction: Json) -> Exchange:
        """Deliver `interaction` and wait for its handler. Raise `RuntimeError` if there was no response."""
        exchange, handled = self.send_interaction(interaction)
        await handled
        if exchange.reply is None:
            raise RuntimeError(f"The bot never answered {interaction['data']}")
        return exchange

    async def send_reaction(self, reaction: Json) -> None:
        await self.dispatch_event("MESSAGE_REACTION_ADD", reaction)

    def dispatch_event(self, event: str, data: Json) -> asyncio.Future[Any]:
        """Deliver a gateway event, and return a future for the tasks that discord.py starts for it."""
        started_tasks: list[asyncio.Task[Any]] = []

        def create_recorded_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
            started_tasks.append(asyncio.Task(coroutine, loop=loop, **options))
            return started_tasks[-1]

        loop = asyncio.get_running_loop()
        original_factory = loop.get_task_factory()
        loop.set_task_factory(create_recorded_task)
        try:
            self._context.run(self.client._connection.parsers[event], data)
        finally:
            loop.set_task_factory(original_factory)
        return asyncio.gather(*started_tasks)

    async def _log_in(self) -> None:
        await self.client.login("fake-token")
        state = self.client._connection
        state.guild_ready_timeout = 0.01
        if isinstance(self.client, discord.AutoShardedClient):
            self.client.shard_count = 1
            vars(state).update(shard_count=1, shard_ids=[0])
        self.dispatch_event("READY", payloads.build_ready(self._guilds))
        for guild in self._guilds:
            self.dispatch_event("GUILD_CREATE", guild)
        self._guilds.clear()
        await self.client.wait_until_ready()

    async def _handle_request(
        self, route: Route, session: object = None, *, files: Sequence[discord.File] | None = None, **request: Any
    ) -> Any:
        """Replace both `HTTPClient.request` and the webhook adapter's, which name their arguments differently."""
        if form := request.get("form") or request.get("multipart"):
            body = json.loads(next(part["value"] for part in form if part["name"] == "payload_json"))
        else:
            body = request.get("json", request.get("payload"))
            discord.utils._to_json(body)
        call = self.api.record_call(route.method, route.url.removeprefix(Route.BASE))
        try:
            response_body = self.api.handle_call(call, body, {file.filename: file.fp.read() for file in files or ()})
        except ApiError as error:
            response = cast(Any, SimpleNamespace(status=error.status, reason=str(error)))
            raise (discord.NotFound if error.status == 404 else discord.HTTPException)(response, error.body) from None
        await asyncio.sleep(self._round_trip_seconds)
        return response_body

    async def _download_attachment(self, url: str) -> bytes:
        await asyncio.sleep(self._round_trip_seconds)
        return self.api.uploads[url]
