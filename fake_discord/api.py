"""An in-memory model of Discord's REST API, independent of the transport."""

import asyncio
import itertools
import math
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple
from urllib.parse import unquote
from weakref import WeakValueDictionary

from discord import InteractionResponseType

from fake_discord import payloads
from fake_discord.payloads import EPHEMERAL, LOADING, Attachment, Json, Message

_MAX_KEPT_FILE_BYTES = 1024


class CallKind(StrEnum):
    REPLY = auto()
    """The initial response to an interaction."""
    FOLLOWUP = auto()
    REPLY_EDIT = auto()
    """An edit through an interaction's token, whether of its reply or of a follow-up."""
    REPLY_DELETE = auto()
    POST = auto()
    EDIT = auto()
    DELETE = auto()
    REACTION = auto()
    SYNC = auto()
    FETCH = auto()


class ApiError(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"code": code, "message": message}


@dataclass(eq=False)
class Exchange:
    """One interaction, and all that the bot has sent under its token."""

    id: int
    channel_id: int
    source: Message | None
    sent_at: float = field(default_factory=time.perf_counter)
    latency: float | None = None
    """Seconds until the initial response."""
    reply: Json | None = None
    """The initial response: its `type`, and `data` that holds a message, a modal or the choices."""
    original: Message | None = None
    """The message that the initial response created or updated."""
    is_source_updated: bool = False
    followups: list[Message] = field(default_factory=list)
    answered: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def messages(self) -> list[Message]:
        """The messages that the bot has sent or changed. A deferred update alone changes none."""
        is_changed = self.original and (self.original is not self.source or self.is_source_updated)
        return [self.original, *self.followups] if self.original and is_changed else self.followups


class ApiCall(NamedTuple):
    kind: CallKind
    channel_id: int | None
    path_parameters: dict[str, str]
    handler: Callable[[FakeApi, ApiCall, Any], Any]


class FakeApi:
    """`max_messages` bounds memory: that many messages per channel, no old versions, and only recent interactions."""

    def __init__(self, *, max_messages: int | None = None, deadline: float = math.inf) -> None:
        self.deadline = deadline
        self.cdn = "https://cdn.invalid"
        self.call_counts: Counter[CallKind] = Counter()
        self.commands: list[Json] = []
        self.uploads: dict[str, bytes] = {}
        self.exchanges: deque[Exchange] = deque(maxlen=None if max_messages is None else 250 * max_messages)
        self._max_messages = max_messages
        self._tokens: WeakValueDictionary[str, Exchange] = WeakValueDictionary()
        self._channels: defaultdict[int, dict[int, Message]] = defaultdict(dict)

    def list_messages(self, channel: int) -> list[Message]:
        """List a channel's messages, oldest first, private and deleted ones included."""
        return sorted(self._channels[channel].values(), key=lambda message: message.id)

    def add_upload(self, filename: str, data: bytes) -> Attachment:
        """Return an attachment that can be passed to a command."""
        file = self._create_attachment(filename, data)
        self.uploads[file.url] = data
        return file

    def open_interaction(self, interaction: Json) -> tuple[Exchange, Json]:
        """Start an interaction's clock, and return it with its INTERACTION_CREATE."""
        channel_id = int(interaction["channel_id"])
        source = None
        if source_payload := interaction.get("message"):
            source_id = int(source_payload["id"])
            source = self._channels[channel_id].get(source_id) or Message(source_id, channel_id, [source_payload])
        exchange = Exchange(payloads.generate_snowflake(), channel_id, source)
        token = f"t{exchange.id}"
        self._tokens[token] = exchange
        self.exchanges.append(exchange)
        return exchange, interaction | {"id": str(exchange.id), "token": token}

    def record_call(self, method: str, path: str) -> ApiCall:
        """Route and count a request, without executing it."""
        for route_method, pattern, kind, handler in _ROUTES:
            if route_method == method and (match := pattern.fullmatch(path)):
                self.call_counts[kind] += 1
                path_parameters = match.groupdict()
                if exchange := self._tokens.get(path_parameters.get("token", "")):
                    return ApiCall(kind, exchange.channel_id, path_parameters, handler)
                return ApiCall(
                    kind,
                    int(path_parameters["channel"]) if "channel" in path_parameters else None,
                    path_parameters,
                    handler,
                )
        raise NotImplementedError(f"{method} {path} is not modelled")

    def handle_call(self, call: ApiCall, body: Any, files: Mapping[str, bytes]) -> Any:
        """Execute `call` and return its response. `files` are recorded in `body`, under the key `files`."""
        if files:
            body.get("data", body)["files"] = list(itertools.starmap(self._attach_reply_file, files.items()))
        return call.handler(self, call, body)

    def _create_attachment(self, filename: str, data: bytes) -> Attachment:
        file_id = payloads.generate_snowflake()
        return Attachment(file_id, filename, f"{self.cdn}/attachments/{file_id}", data)

    def _attach_reply_file(self, filename: str, data: bytes) -> Attachment:
        """The bot downloads its own small attachments again. Keeping large ones would distort memory figures."""
        return (
            self.add_upload(filename, data)
            if len(data) <= _MAX_KEPT_FILE_BYTES
            else self._create_attachment(filename, data)
        )

    def _store_message(self, message: Message) -> Message:
        channel = self._channels[message.channel_id]
        channel[message.id] = channel.pop(message.id, message)
        if self._max_messages is not None and len(channel) > self._max_messages:
            del channel[next(iter(channel))]
        return message

    def _create_message(self, channel: int, body: Json) -> Message:
        return self._store_message(Message(payloads.generate_snowflake(), channel, [body]))

    def _add_version(self, message: Message, changes: Json) -> Message:
        # An edit cannot change whether a message is ephemeral.
        flags = (changes.get("flags") or message.flags) & ~(EPHEMERAL | LOADING) | message.flags & EPHEMERAL
        message.versions.append(message.body | changes | {"flags": flags})
        if self._max_messages is not None:
            del message.versions[:-1]
        return self._store_message(message)

    def _get_acknowledged_exchange(self, call: ApiCall) -> Exchange:
        exchange = self._tokens.get(call.path_parameters["token"])
        if exchange is None or exchange.reply is None:
            raise ApiError(404, 10015, "Unknown Webhook")
        return exchange

    def _find_message(self, call: ApiCall) -> Message:
        message_id = call.path_parameters["message"]
        if "token" in call.path_parameters:
            exchange = self._get_acknowledged_exchange(call)
            own_messages = {str(message.id): message for message in (exchange.original, *exchange.followups) if message}
            message = exchange.original if message_id == "@original" else own_messages.get(message_id)
        else:
            channel = int(call.path_parameters["channel"])
            evicted_message = None if self._max_messages is None else Message(int(message_id), channel, [{}])
            message = self._channels[channel].get(int(message_id), evicted_message)
        if message is None or message.is_deleted or (message.is_ephemeral and "token" not in call.path_parameters):
            raise ApiError(404, 10008, "Unknown Message")
        return message

    def _handle_callback(self, call: ApiCall, body: Json) -> Json:
        exchange = self._tokens.get(call.path_parameters["token"])
        if exchange is not None and exchange.reply is not None:
            raise ApiError(400, 40060, "Interaction has already been acknowledged.")
        if exchange is None or (latency := time.perf_counter() - exchange.sent_at) > self.deadline:
            raise ApiError(404, 10062, "Unknown interaction")
        data = body.get("data") or {}
        match InteractionResponseType(body["type"]):
            case InteractionResponseType.channel_message:
                exchange.original = self._create_message(exchange.channel_id, data)
            case InteractionResponseType.deferred_channel_message:
                exchange.original = self._create_message(exchange.channel_id, {"flags": data.get("flags", 0) | LOADING})
            case InteractionResponseType.message_update | InteractionResponseType.deferred_message_update:
                if exchange.source is None or exchange.source.is_deleted:
                    raise ApiError(404, 10008, "Unknown Message")
                exchange.original = self._add_version(exchange.source, data) if data else exchange.source
                exchange.is_source_updated = bool(data)
        exchange.reply, exchange.latency = body, latency
        exchange.answered.set()
        response: Json = {"interaction": {"id": str(exchange.id)}, "resource": {"type": body["type"]}}
        if message := exchange.original:
            response["interaction"] |= {
                "response_message_id": str(message.id),
                "response_message_loading": bool(message.flags & LOADING),
                "response_message_ephemeral": message.is_ephemeral,
            }
            response["resource"]["message"] = payloads.build_message(message)
        return response

    def _handle_followup(self, call: ApiCall, body: Json) -> Json:
        exchange = self._get_acknowledged_exchange(call)
        if (deferral := exchange.original) and deferral.flags & LOADING and not deferral.is_deleted:
            # The first follow-up to a deferral replaces it, and inherits its visibility.
            return payloads.build_message(self._add_version(deferral, body))
        exchange.followups.append(self._create_message(exchange.channel_id, body))
        return payloads.build_message(exchange.followups[-1])

    def _handle_post(self, call: ApiCall, body: Json) -> Json:
        channel = int(call.path_parameters["channel"])
        if body.get("enforce_nonce"):
            for recent_message in itertools.islice(reversed(self._channels[channel].values()), 100):
                if recent_message.body.get("nonce") == body["nonce"]:
                    return payloads.build_message(recent_message)
        return payloads.build_message(self._create_message(channel, body))

    def _handle_edit(self, call: ApiCall, body: Json) -> Json:
        message = self._find_message(call)
        if (exchange := self._tokens.get(call.path_parameters.get("token", ""))) and message is exchange.source:
            exchange.is_source_updated = True
        return payloads.build_message(self._add_version(message, body))

    def _handle_create_dm(self, _: ApiCall, body: Json) -> Json:
        """Return a direct message channel whose id is that of its recipient."""
        user_id = int(body["recipient_id"])
        return {"id": str(user_id), "type": 1, "recipients": [payloads.build_user(user_id)]}

    def _handle_get_member(self, call: ApiCall, _: None) -> Json:
        return payloads.build_member(payloads.UserContext(user_id=int(call.path_parameters["user"])))

    def _handle_get_message(self, call: ApiCall, _: None) -> Json:
        return payloads.build_message(self._find_message(call))

    def _handle_delete(self, call: ApiCall, _: None) -> None:
        self._find_message(call).is_deleted = True

    def _handle_add_reaction(self, call: ApiCall, _: None) -> None:
        reactions, emoji = self._find_message(call).reactions, unquote(call.path_parameters["emoji"])
        if emoji not in reactions:
            reactions.append(emoji)

    def _handle_remove_reaction(self, call: ApiCall, _: None) -> None:
        message, emoji = self._find_message(call), call.path_parameters["emoji"]
        message.reactions = [reaction for reaction in message.reactions if emoji and reaction != unquote(emoji)]

    def _handle_command_sync(self, _: ApiCall, body: list[Json]) -> list[Json]:
        identity = {"application_id": str(payloads.BOT_ID), "description": ""}
        self.commands = [identity | command | {"id": str(payloads.generate_snowflake())} for command in body]
        return self.commands


_WEBHOOK = r"/webhooks/\d+/(?P<token>[^/]+)"
_WEBHOOK_MESSAGE = _WEBHOOK + r"/messages/(?P<message>[^/]+)"
_MESSAGES = r"/channels/(?P<channel>\d+)/messages"
_MESSAGE = _MESSAGES + r"/(?P<message>\d+)"
_COMMANDS = r"/applications/\d+(/guilds/\d+)?/commands"
_ROUTES: list[tuple[str, re.Pattern[str], CallKind, Callable[[FakeApi, ApiCall, Any], Any]]] = [
    ("POST", re.compile(r"/interactions/\d+/(?P<token>[^/]+)/callback"), CallKind.REPLY, FakeApi._handle_callback),
    ("POST", re.compile(_WEBHOOK), CallKind.FOLLOWUP, FakeApi._handle_followup),
    ("POST", re.compile(_MESSAGES), CallKind.POST, FakeApi._handle_post),
    ("POST", re.compile("/users/@me/channels"), CallKind.FETCH, FakeApi._handle_create_dm),
    ("PATCH", re.compile(_MESSAGE), CallKind.EDIT, FakeApi._handle_edit),
    ("PATCH", re.compile(_WEBHOOK_MESSAGE), CallKind.REPLY_EDIT, FakeApi._handle_edit),
    ("DELETE", re.compile(_MESSAGE), CallKind.DELETE, FakeApi._handle_delete),
    ("DELETE", re.compile(_WEBHOOK_MESSAGE), CallKind.REPLY_DELETE, FakeApi._handle_delete),
    ("PUT", re.compile(_MESSAGE + r"/reactions/(?P<emoji>[^/]+)/@me"), CallKind.REACTION, FakeApi._handle_add_reaction),
    (
        "DELETE",
        re.compile(_MESSAGE + r"/reactions(/(?P<emoji>[^/]+)(/@me)?)?"),
        CallKind.REACTION,
        FakeApi._handle_remove_reaction,
    ),
    ("PUT", re.compile(_COMMANDS), CallKind.SYNC, FakeApi._handle_command_sync),
    ("GET", re.compile(_MESSAGE), CallKind.FETCH, FakeApi._handle_get_message),
    ("GET", re.compile(_WEBHOOK_MESSAGE), CallKind.FETCH, FakeApi._handle_get_message),
    ("GET", re.compile(_COMMANDS), CallKind.FETCH, lambda api, *_: api.commands),
    ("GET", re.compile(r"/guilds/\d+/members/(?P<user>\d+)"), CallKind.FETCH, FakeApi._handle_get_member),
    ("GET", re.compile("/users/@me"), CallKind.FETCH, lambda *_: payloads.build_user(payloads.BOT_ID)),
    (
        "GET",
        re.compile(r"/users/(?P<user>\d+)"),
        CallKind.FETCH,
        lambda _api, call, _body: payloads.build_user(int(call.path_parameters["user"])),
    ),
    ("GET", re.compile("(/oauth2)?/applications/@me"), CallKind.FETCH, lambda *_: payloads.build_application()),
]
