"""The gateway of `LoopbackDiscord`: sessions, shards, heartbeats and resuming."""

import contextlib
import json
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web
from discord.gateway import DiscordWebSocket

from fake_discord import payloads

AUTHENTICATION_FAILED = 4004


@dataclass(eq=False)
class GatewaySession:
    shard: tuple[int, int]
    request: web.Request
    socket: web.WebSocketResponse | None = None
    events: list[str] = field(default_factory=list)
    """Every dispatched event, for replay on a resume. An event's sequence number is its index plus 1."""
    is_resumable: bool = True
    resume_count: int = 0

    def owns_guild(self, guild_id):
        return (int(guild_id) >> 22) % self.shard[1] == self.shard[0]

    def record_event(self, event, data):
        self.events.append(
            json.dumps({"op": DiscordWebSocket.DISPATCH, "t": event, "s": len(self.events) + 1, "d": data})
        )
        return self.events[-1]


class Gateway:
    def __init__(self, token, guilds, heartbeat_interval):
        self.url = None
        self.sessions = []
        self.heartbeat_count = 0
        self._token = token
        self._guilds = guilds
        self._heartbeat_interval = heartbeat_interval

    @property
    def connected_sessions(self):
        return [session for session in self.sessions if session.socket is not None]

    async def dispatch_event(self, event, data):
        """Send `event` to its guild's shard. A disconnected shard receives it only by resuming."""
        guild_id = data.get("guild_id") or data["id"]
        recipients = [session for session in self.sessions if session.is_resumable and session.owns_guild(guild_id)]
        for session in recipients:
            text = session.record_event(event, data)
            if session.socket is not None:
                with contextlib.suppress(ConnectionError):
                    await session.socket.send_str(text)

    def drop_connections(self, *, is_resumable=True):
        """Abort every connection without a closing handshake."""
        for session in self.connected_sessions:
            session.socket, session.is_resumable = None, is_resumable
            if transport := session.request.transport:
                transport.abort()

    async def handle_connection(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            with contextlib.suppress(ConnectionError):
                await socket.send_json(
                    {"op": DiscordWebSocket.HELLO, "d": {"heartbeat_interval": self._heartbeat_interval * 1000}}
                )
                async for frame in socket:
                    if frame.type is WSMsgType.TEXT:
                        await self._handle_frame(request, socket, **frame.json())
        finally:
            for session in self.sessions:
                if session.socket is socket:
                    session.socket = None
        return socket

    async def _handle_frame(self, request, socket, op, d):
        if op == DiscordWebSocket.HEARTBEAT:
            self.heartbeat_count += 1
            await socket.send_json({"op": DiscordWebSocket.HEARTBEAT_ACK})
        elif op in (DiscordWebSocket.IDENTIFY, DiscordWebSocket.RESUME) and d["token"] != self._token:
            await socket.close(code=AUTHENTICATION_FAILED)
        elif op == DiscordWebSocket.IDENTIFY:
            await self._replay_events(self._create_session(request, tuple(d.get("shard", (0, 1)))), socket, 0)
        elif op == DiscordWebSocket.RESUME:
            session = self.sessions[int(d["session_id"])]
            if session.is_resumable:
                session.request = request
                session.resume_count += 1
                session.record_event("RESUMED", {})
                await self._replay_events(session, socket, d["seq"])
            else:
                await socket.send_json({"op": DiscordWebSocket.INVALIDATE_SESSION, "d": False})

    def _create_session(self, request, shard):
        for previous_session in self.sessions:
            if previous_session.shard == shard and previous_session.socket is None:
                previous_session.is_resumable = False
        session = GatewaySession(shard, request)
        guilds = [guild for guild in self._guilds if session.owns_guild(guild["id"])]
        resume_fields = {"session_id": str(len(self.sessions)), "resume_gateway_url": self.url}
        session.record_event("READY", payloads.build_ready(guilds, shard) | resume_fields)
        for guild in guilds:
            session.record_event("GUILD_CREATE", guild)
        self.sessions.append(session)
        return session

    async def _replay_events(self, session, socket, sequence):
        session.socket = None
        while sequence < len(session.events):  # Events recorded during the replay must be sent in order.
            await socket.send_str(session.events[sequence])
            sequence += 1
        session.socket = socket
