"""Drives the real bot through simcord, with a real database.

response = await game.gm("gm add", name="Bandit")  # Captures every message sent in response.
assert "Bandit" in response.public
await game.aki.click_button("Attack")  # Uses the latest visible message with that button.
"""

import os
import uuid
from contextlib import asynccontextmanager

import discord
from sqlalchemy import make_url

from bot.app import create_bot
from bot.locales import LANGUAGES, get_localizer
from bot.store.database import Database
from bot.views.common.layout import walk_components
from tests.support.settlement import patch_settlement

BOARD_ROUTES = ("gm_panel:", "status:", "accept:")
"""Every board has a button with one of these routes, and no other public message has."""


@asynccontextmanager
async def create_test_database(directory):
    """Yield the URL of a new database: on the server at JUBYO_TEST_POSTGRES if set, else SQLite in `directory`."""
    server_url = os.environ.get("JUBYO_TEST_POSTGRES")
    if not server_url:
        yield f"sqlite+aiosqlite:///{directory / 'jubyo.db'}"
        return
    name, admin_database = f"jubyo_{uuid.uuid4().hex}", Database(server_url)
    async with admin_database.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        await connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        await connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    await admin_database.close()


def is_internal_error(text):
    """Return whether `text` contains the message, in any language, that reports an unexpected exception."""
    return any(get_localizer(language)("refusal.fault") in text for language in LANGUAGES)


def _walk_components(components):
    for component in components:
        yield component
        yield from _walk_components(getattr(component, "children", ()))
        if accessory := getattr(component, "accessory", None):
            yield accessory


def get_text(message):
    embeds = (f"{embed.title or ''}\n{embed.description or ''}" for embed in message.embeds)
    texts = (item.content for item in _walk_components(message.components) if isinstance(item, discord.TextDisplay))
    return "\n".join(filter(None, (message.content, *embeds, *texts)))


def get_body_text(body):
    """Return the text of a message's JSON `body`: its content, or its text displays."""
    texts = (component.get("content") for component in walk_components(body.get("components") or ()))
    return "\n".join(filter(None, (body.get("content"), *texts)))


def get_components(message):
    """Return the buttons and menus of `message`."""
    return [component for component in _walk_components(message.components) if hasattr(component, "custom_id")]


async def read_files(response):
    """Return the contents of the attachments in `response`, by file name."""
    return {file.filename: await file.read() for message in response.messages for file in message.attachments}


def list_alt_texts(game):
    """Return the alt text of every uploaded file. It is read from the requests, since simcord's messages omit it."""
    bodies = (request.json for request in game.env.http_requests if isinstance(request.json, dict))
    return [file["description"] for body in bodies for file in body.get("data", body).get("attachments", ())]


def _get_snapshot(message):
    return get_text(message), repr(message.components)


def is_board(message):
    custom_ids = (component.custom_id for component in get_components(message))
    return not message.flags.ephemeral and any(custom_id.startswith(BOARD_ROUTES) for custom_id in custom_ids)


class CapturedResponse:
    """The messages that one interaction or reaction created or edited."""

    def __init__(self, result, messages):
        self.result = result
        self.messages = messages
        self.public = "\n".join(get_text(message) for message in messages if not message.flags.ephemeral)
        self.private = "\n".join(get_text(message) for message in messages if message.flags.ephemeral)
        components = [*get_components(message) for message in messages]
        self.labels = [component.label for component in components if hasattr(component, "label")]

    @property
    def error(self):
        """The text of a refusal. Asserts that it is ephemeral, the only output, and not an internal error."""
        text = self._get_error_text()
        assert not is_internal_error(text), f"expected a refusal, got an internal error: {self!r}"
        return text

    @property
    def internal_error(self):
        """The text that reports an unexpected exception. Asserts that it is ephemeral and the only output."""
        text = self._get_error_text()
        assert is_internal_error(text), f"expected an internal error, got a refusal: {self!r}"
        return text

    def _get_error_text(self):
        assert self.private.startswith("⛔") and not self.public, f"expected only an ephemeral error: {self!r}"
        return self.private

    def __repr__(self):
        return f"CapturedResponse(public={self.public!r}, private={self.private!r})"


class SimulatedUser:
    """A guild member in one channel. Call it with a command path and options to run a slash command."""

    def __init__(self, game, actor, channel):
        self.game, self.actor, self.channel, self.id = game, actor, channel, actor.id

    def in_channel(self, channel):
        """Return this user acting in `channel`."""
        return SimulatedUser(self.game, self.actor, channel)

    def set_locale(self, locale):
        self.game.locales[self.id] = locale
        return self

    def get_history(self):
        return self.channel.history(viewer=self.actor)

    def find_component(self, label):
        """Return the latest (message, component) whose button label or menu placeholder starts with `label`."""
        for message in reversed(self.get_history()):
            for component in get_components(message):
                if (getattr(component, "label", None) or component.placeholder).startswith(label):
                    return message, component
        raise AssertionError(f"no component has a label that starts with {label!r}")

    async def _capture_response(self, operation, source_message=None):
        """Await `operation`. Capture the new messages, and `source_message` if it was edited and is not a board."""
        before = {message.id: _get_snapshot(message) for message in self.get_history()}
        result = await operation
        assert result is None or result.acknowledged, "the interaction was not acknowledged"

        def is_edited_source(message):
            is_source = source_message is not None and message.id == source_message.id
            return is_source and not is_board(source_message) and before[message.id] != _get_snapshot(message)

        messages = [message for message in self.get_history() if message.id not in before or is_edited_source(message)]
        return CapturedResponse(result, messages)

    async def __call__(self, command, /, **options):
        options = {
            key.rstrip("_"): value.actor if isinstance(value, SimulatedUser) else value
            for key, value in options.items()
        }
        return await self._capture_response(self.actor.slash(self.channel, command, **options))

    async def click_buttons(self, *labels):
        """Click each of `labels` in turn, as in `click_buttons("GM", "Next")`, and return the last response."""
        return [await self.click_button(label) for label in labels][-1]

    async def click_button(self, label):
        message, component = self.find_component(label)
        return await self._capture_response(self.actor.click(message, custom_id=component.custom_id), message)

    async def select_options(self, placeholder, *labels):
        message, component = self.find_component(placeholder)
        values = [
            next(option.value for option in component.options if option.label.startswith(label)) for label in labels
        ]
        return await self._capture_response(self.actor.select(message, values, custom_id=component.custom_id), message)

    async def submit_form(self, form_response, **values):
        return await self._capture_response(self.actor.submit_modal(form_response.result, values))

    async def add_reaction(self, message, emoji):
        return await self._capture_response(self.actor.react(message, emoji))

    async def get_suggestions(self, command, option, query="", /, **options):
        options = {key.rstrip("_"): value for key, value in options.items()}
        choices = await self.actor.autocomplete(self.channel, command, option, query, **options)
        return [choice["name"] for choice in choices]


class GameFixture:
    """A guild with one text channel. `admin` has Manage Server; `gm`, `aki` and `ben` are ordinary members."""

    def __init__(self, env, settings, dice, monkeypatch):
        self.env, self.settings, self.dice, self.locales = env, settings, dice, {}
        patch_settlement(env, monkeypatch)
        self.guild = env.create_guild()
        self.channel = self.guild.create_text_channel("table")
        self.gm, self.aki, self.ben = (self.create_user(name) for name in ("GM", "Aki", "Ben"))
        manager_role = self.guild.create_role("Managers", permissions=discord.Permissions(manage_guild=True))
        self.admin = self.create_user("Admin", roles=[manager_role])

    def create_user(self, name, **options):
        return SimulatedUser(self, self.guild.add_member(self.env.create_user(name), **options), self.channel)

    def switch_to_japanese(self):
        for user in (self.gm, self.aki, self.ben, self.admin):
            user.set_locale("ja")
        return get_localizer("ja")

    @property
    def sessions(self):
        return self.env.bot.sessions

    async def restart_bot(self):
        """Simulate a crash and a restart: the old bot is not shut down or flushed first."""
        old_sessions = self.sessions
        await self.env.restart_bot(create_bot(self.settings, self.dice))
        await old_sessions.opponent.close()
        await old_sessions.store.database.close()

    async def load_record(self, channel=None):
        """Load the record of the open fight in `channel` from the database."""
        record, _ = await self.sessions.store.journal.load_fight((channel or self.channel).id)
        return record

    async def get_fighter(self, name, channel=None):
        fight = (await self.load_record(channel)).fight
        (fighter,) = (fighter for fighter in fight.fighters.values() if fighter.name == name)
        return fighter

    def get_board(self, channel=None):
        """Return the latest board in `channel`."""
        return next(message for message in reversed((channel or self.channel).history()) if is_board(message))

    def get_board_text(self, channel=None):
        return get_text(self.get_board(channel))

    async def start_skirmish(self, *, begin=True, **bandit_options):
        """Start a fight of Aki (sword) and Ben (pistol) against two bandits. `bandit_options` go to /gm add."""
        await self.gm("fight start")
        await self.aki("fight join", name="Aki", brawl=5, acrobatics=4, weapon="sword")
        await self.ben("fight join", name="Ben", shoot=4, acrobatics=3, weapon="pistol, knife")
        await self.gm("gm add", **{"name": "Bandit", "count": 2, "brawl": 3, "weapon": "knife", **bandit_options})
        if begin:
            await self.gm("gm begin", first="Players")
