"""Discord's REST API and gateway on loopback, for tests of the whole process.

    async with LoopbackDiscord([user]) as discord:
        process = await discord.launch_bot(tmp_path, DATABASE_URL=url)
        await discord.wait_until_connected()
        exchange = await discord.run_interaction(interactions.build_command(user, "fight start"))
        discord.inject_fault(ApiFault(Kind.EDIT, status=502, is_after_effect=True))
        process.kill()

Input: build an event with `fake_discord.interactions`, and pass it to `send_interaction`, `run_interaction` or
`send_reaction`.

Output: `api` records every message, exchange, call and command, `error_responses` every failed call, and
`gateway.sessions` every gateway session.

Faults: call `inject_fault` or `gateway.drop_connections`, set a message's `deleted` (10008), or add to
`deleted_channel_ids` (10003) or `forbidden_channel_ids` (403, except for interaction tokens). A second initial response
gets 40060, one after `deadline` seconds 10062, and a wrong token 401.

On exit, the context manager kills the launched processes, and fails if the bot called a route that is not modelled.
"""

import asyncio
import contextlib
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from fake_discord import payloads
from fake_discord.api import ApiError, CallKind, FakeApi
from tests.support.process.gateway import Gateway
from tests.support.process.launcher import API_PATH, GATEWAY_PATH

ROOT = Path(__file__).parents[3]
TOKEN = "loopback.test.token"


@dataclass
class ApiFault:
    """Delays or fails the next `remaining_count` API calls that match `kind` and `channel`. None matches any."""

    kind: CallKind | None = None
    channel: int | None = None
    remaining_count: float = 1
    is_after_effect: bool = False
    """Whether the call takes effect first, so that only its response is affected."""
    delay: float = 0
    """Seconds to wait. Without `status` or `drops_connection`, the call then proceeds normally."""
    drops_connection: bool = False
    """Whether to abort the connection instead of responding."""
    status: int | None = None
    code: int = 0
    retry_after: float = 0.05

    def matches_call(self, call):
        return self.remaining_count > 0 and self.kind in (None, call.kind) and self.channel in (None, call.channel_id)

    async def apply_to_request(self, request):
        await asyncio.sleep(self.delay)
        if self.drops_connection and request.transport:
            request.transport.abort()
        if self.drops_connection or self.status:
            error = ApiError(self.status or 503, self.code, "Injected fault")
            if self.status == 429:
                error.body |= {"retry_after": self.retry_after, "global": False}
            raise error


class LoopbackDiscord:
    """A server on which the bot is a member of the guilds of `users`. It recommends `shard_count` shards."""

    def __init__(self, users=(), *, shard_count=1, deadline=3.0, heartbeat_interval=41.25):
        self.api = FakeApi(deadline=deadline)
        self.guilds = payloads.build_guilds(users)
        self.gateway = Gateway(TOKEN, self.guilds, heartbeat_interval)
        self.deleted_channel_ids = set()
        self.forbidden_channel_ids = set()
        self.error_responses = []
        """(kind, channel, status, code) of each call that got an error response."""
        self._shard_count = shard_count
        self._faults = []
        self._processes = []
        self._unmodelled_routes = []

    async def __aenter__(self):
        app = web.Application(client_max_size=11 * 1024 * 1024)
        app.router.add_get(GATEWAY_PATH, self.gateway.handle_connection)
        app.router.add_get("/attachments/{id}", self._handle_download)
        app.router.add_get(API_PATH + "/gateway/bot", self._handle_gateway_info)
        app.router.add_get(API_PATH + "/users/@me/guilds", self._handle_guild_list)
        app.router.add_route("*", API_PATH + "/{path:.*}", self._handle_api_request)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = self.api.cdn = f"http://{address}"
        self.gateway.url = f"ws://{address}{GATEWAY_PATH}"
        return self

    async def __aexit__(self, *_):
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        await self._runner.cleanup()
        assert not self._unmodelled_routes

    async def launch_bot(self, directory, *arguments, python=sys.executable, **environment):
        """Start `jubyo` in `directory` and return the process. Its output is appended to jubyo.log there."""
        defaults = {
            "LOOPBACK_DISCORD_URL": self.url,
            "DISCORD_TOKEN": TOKEN,
            "DATABASE_URL": f"sqlite+aiosqlite:///{directory / 'jubyo.db'}",
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
        }
        with (directory / "jubyo.log").open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *(python, "-m", "tests.support.process.launcher", *arguments),
                cwd=directory,
                env=os.environ | defaults | environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    async def wait_until(self, condition, timeout=30):
        """Poll `condition` until it is truthy and return its result. Raise TimeoutError after `timeout` seconds."""
        async with asyncio.timeout(timeout):
            while not (result := condition()):
                await asyncio.sleep(0.01)
        return result

    async def wait_until_connected(self):
        await self.wait_until(lambda: len(self.gateway.connected_sessions) >= self._shard_count)

    async def send_interaction(self, interaction):
        exchange, event = self.api.open_interaction(interaction)
        await self.gateway.dispatch_event("INTERACTION_CREATE", event)
        return exchange

    async def run_interaction(self, interaction):
        """Send `interaction`, wait for its initial response or the deadline, and return its exchange."""
        exchange = await self.send_interaction(interaction)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.api.deadline):
                await exchange.answered.wait()
        return exchange

    async def send_reaction(self, reaction):
        await self.gateway.dispatch_event("MESSAGE_REACTION_ADD", reaction)

    def inject_fault(self, fault):
        self._faults.append(fault)
        return fault

    async def _handle_download(self, request):
        return web.Response(body=self.api.uploads[self.url + request.path])

    async def _handle_gateway_info(self, _):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        return _build_response({"url": self.gateway.url, "shards": self._shard_count, "session_start_limit": limit})

    async def _handle_guild_list(self, _):
        return _build_response([guild | {"permissions": guild["roles"][0]["permissions"]} for guild in self.guilds])

    async def _handle_api_request(self, request):
        try:
            body, files = await _read_request(request)
            call = self.api.record_call(request.method, request.path.removeprefix(API_PATH))
        except ConnectionError:  # The bot was killed during the request.
            return web.Response(status=400)
        except NotImplementedError as error:
            self._unmodelled_routes.append(str(error))
            return _build_response({"code": 0, "message": str(error)}, 404)
        try:
            self._authorize_request(request, call)
            fault = next((fault for fault in self._faults if fault.matches_call(call)), ApiFault())
            fault.remaining_count -= 1
            if not fault.is_after_effect:
                await fault.apply_to_request(request)
            response_body = self.api.handle_call(call, body, files)
            if fault.is_after_effect:
                await fault.apply_to_request(request)
        except ApiError as error:
            self.error_responses.append((call.kind, call.channel_id, error.status, error.body["code"]))
            return _build_response(error.body, error.status)
        return _build_response(response_body)

    def _authorize_request(self, request, call):
        uses_bot_token = "token" not in call.path_parameters
        if uses_bot_token and request.headers.get("Authorization") != f"Bot {TOKEN}":
            raise ApiError(401, 0, "401: Unauthorized")
        if call.channel_id in self.deleted_channel_ids:
            raise ApiError(404, 10003, "Unknown Channel")
        if uses_bot_token and call.channel_id in self.forbidden_channel_ids:
            raise ApiError(403, 50013, "Missing Permissions")


async def _read_request(request):
    """Return a request's JSON, and its files by name."""
    if request.content_type != "multipart/form-data":
        return json.loads(await request.read() or "null"), {}
    parts = {part.filename: bytes(await part.read()) async for part in await request.multipart()}
    return json.loads(parts.pop(None)), parts


def _build_response(body, status=200):
    # discord.py takes a 429 without Via for a ban, and makes one call at a time on a route that states no limit.
    headers = {"Via": "1.1 loopback"}
    if status != 429:
        headers |= {"X-RateLimit-Limit": "50", "X-RateLimit-Remaining": "49", "X-RateLimit-Reset-After": "1"}
    if body is None:
        return web.Response(status=204, headers=headers)
    # Bytes, since aiohttp would add a charset to text, and discord.py matches the content type exactly.
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers)
