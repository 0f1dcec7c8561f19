"""Fuzzes every option, custom_id, menu, form and file, without the validation that Discord's client applies.

For any input, the bot responds within Discord's limits and logs no error, and a refusal is ephemeral and changes no
stored data. JUBYO_SEEDS sets the number of seeds.
"""

import os
from dataclasses import replace
from random import Random

import discord
import pytest
from discord import AppCommandOptionType, ComponentType
from sqlalchemy import select

from bot.app import create_bot
from bot.commands import registry
from bot.formats.exporting import write_characters, write_library
from bot.formats.house_rules import read_standard_tables
from bot.store import schema
from fake_discord import interactions, payloads
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from rules.model.catalogue import get_builtin_catalogue
from tests.support import discord_limits
from tests.support.game import is_internal_error

GM = UserContext(permissions=payloads.MEMBER_PERMISSIONS | discord.Permissions(manage_guild=True).value)
PLAYER = replace(GM, user_id=GM.user_id + 1, locale="ja", permissions=payloads.MEMBER_PERMISSIONS)
NON_PLAYER = replace(PLAYER, user_id=GM.user_id + 2, locale="fr")
MALFORMED_TEXTS = [
    *(
        "",
        " ",
        "\u3000",
        "\u200b",
        "\x00",
        "a\nb",
        "\u202e",
        ",",
        ",,,",
        ":",
        "::",
        "-",
        "%",
        "{x}",
        "{",
        "\\",
        "'",
        '"',
    ),
    *("@everyone", "<@&1>", "**x", "||x", "=1+1", "'; DROP TABLE fights; --", "../x", "𠮷" * 32, "ﷺ" * 32, "*" * 32),
    *("0", "-1", "１２", "ー2", "1.5", "1e9", "²", "9" * 30, "NaN", "1/2/3", "-1 -1 -1", "1 2 3 4 5 6", "x0", "x-1"),
    *("1001d6", "d0", "1d6/0", "(" * 99, "x" * 33, "x" * 300, "x" * 6000, "Bandit x999", "none", "null", "[]"),
]
PLAUSIBLE_TEXTS = [
    *("Aki", "Bandit", "Bandit 1", "Lurker", "Enemies", "car", "sword", "pistol", "brawl", "head", "Hero", "Wolf"),
    *("name", "side", "speed", "armour", "wounds", "disabled", "spare", "weapon", "5", "3d6", "yes"),
]
NUMBERS = [0, 1, -1, 2, 10, 99, 100, 200, 201, 100_000, 100_001, -100_001, 2**53, -(2**53)]
CUSTOM_ID_ARGUMENTS = [
    "",
    "0",
    "1",
    "-1",
    "zz",
    "f" * 17,
    "7fffffffffffffff",
    "101",
    "dodge",
    "[1]",
    "Draw",
    "\x00",
    "１",
]
SAMPLE_FILES = [
    *(("a." + kind, write_characters(get_builtin_catalogue().ready_made, kind, "ja")) for kind in ("json", "csv")),
    *(("b." + kind, write_library(get_builtin_catalogue(), kind, "en")) for kind in ("json", "csv")),
    ("c.toml", read_standard_tables()),
    ("d.xlsx", b"PK\x03\x04" + bytes(60)),
]


def iter_leaf_commands(commands, path=()):
    for command in commands:
        options = command.get("options") or []
        if options and AppCommandOptionType(options[0]["type"]) in (
            AppCommandOptionType.subcommand,
            AppCommandOptionType.subcommand_group,
        ):
            yield from iter_leaf_commands(options, (*path, command["name"]))
        else:
            yield " ".join((*path, command["name"])), options


class InputFuzzer:
    """Sends generated interactions, and collects the components and forms in the responses to fuzz them too."""

    def __init__(self, fake_discord, rng):
        self.fake_discord, self.rng, self.refusal_count = fake_discord, rng, 0
        self.components, self.forms = {}, {}

    def generate_text(self):
        return self.rng.choice(self.rng.choice((MALFORMED_TEXTS, PLAUSIBLE_TEXTS)))

    def generate_file(self):
        name, data = self.rng.choice(SAMPLE_FILES)
        offset, length = self.rng.randrange(len(data)), self.rng.randint(1, 8)
        patch = self.rng.choice((b"", b"-1", b"\xff\xfe", b'"', b"9" * 20, b"\x00", b"\n", self.rng.randbytes(length)))
        return self.fake_discord.api.add_upload(
            name, self.rng.choice((data[:offset], data[:offset] + patch + data[offset + length :], b""))
        )

    def generate_option_value(self, option):
        rng = self.rng
        if option.get("choices") and rng.random() < 0.8:
            return rng.choice(option["choices"])["value"]
        return {
            AppCommandOptionType.string: self.generate_text,
            AppCommandOptionType.integer: lambda: rng.choice(NUMBERS[: rng.choice((5, None))]),
            AppCommandOptionType.number: lambda: rng.choice((*NUMBERS, 0.001, 1.5)),
            AppCommandOptionType.boolean: lambda: rng.random() < 0.5,
            AppCommandOptionType.user: lambda: interactions.User(
                rng.choice((GM.user_id, NON_PLAYER.user_id + 9, payloads.BOT_ID))
            ),
            AppCommandOptionType.role: lambda: interactions.Role(GM.guild_id),
            AppCommandOptionType.attachment: self.generate_file,
        }[AppCommandOptionType(option["type"])]()

    def generate_input_value(self, component):
        if component["type"] == ComponentType.text_input.value:
            return self.generate_text()
        if component["type"] == ComponentType.checkbox.value:
            return self.rng.random() < 0.5
        if component["type"] == ComponentType.file_upload.value:
            return [self.generate_file()]
        option_values = [option["value"] for option in component["options"]]
        value = self.rng.choice(self.rng.choice((option_values, option_values, CUSTOM_ID_ARGUMENTS)))
        return value if component["type"] == ComponentType.radio_group.value else [value]

    async def dump_tables(self):
        tables = (table for table in schema.metadata.sorted_tables if table is not schema.steps)
        queries = (
            select(*(column for column in table.c if column.name not in ("desk", "unsettled"))) for table in tables
        )
        # A refusal stores its offer to queue the action. Only a confirmed entry has a status.
        is_confirmed = schema.queued_actions.c.entry.contains('"status":')
        queries = (
            query.where(is_confirmed) if schema.queued_actions in query.get_final_froms() else query
            for query in queries
        )
        return [set(await self.fake_discord.client.sessions.store.database.fetch_rows(query)) for query in queries]

    async def wait_for_background_writes(self):
        """Wait for the automatic turns, queued actions and reminder updates that earlier interactions started."""
        sessions = self.fake_discord.client.sessions
        for session in list(sessions.cache):
            previous_step = -1
            # An automatic turn can make a queued action due, and vice versa.
            while previous_step != (step := session.record.fight.step if session.record else None):
                previous_step = step
                await sessions.opponent.wait_for_turns(session)
                await sessions.post.wait_for_updates(session)

    async def send_and_check(self, interaction):
        await self.wait_for_background_writes()
        before = await self.dump_tables()
        exchange = await self.fake_discord.run_interaction(interaction)
        discord_limits.check_payload(exchange.reply)
        if "title" in exchange.reply.get("data", {}):
            self.forms[exchange.reply["data"]["custom_id"].partition(":")[0]] = exchange.reply["data"]
        for message in exchange.messages:
            content = message.body.get("content") or ""
            assert not is_internal_error(content), interaction["data"]
            self.record_components(message)
            if content.startswith("⛔"):
                self.refusal_count += 1
                assert message.body["flags"] & payloads.EPHEMERAL and await self.dump_tables() == before, interaction[
                    "data"
                ]

    def record_components(self, message):
        for component in payloads.iter_components(message.body):
            self.components[component["custom_id"].partition(":")[0], component["type"]] = (message, component)

    async def set_up_fight(self):
        """Start and populate a fight. It is called repeatedly, since valid generated input can end the fight."""
        for user, path, options in [
            (GM, "fight start", {}),
            (PLAYER, "character create", {"name": "Hero", "brawl": 3}),
            (GM, "library create", {"kind": "npc", "name": "Wolf"}),
            (PLAYER, "fight join", {"name": "Aki", "weapon": "pistol, sword"}),
            (GM, "gm add", {"name": "Bandit", "count": 2}),
            (GM, "gm add", {"name": "Lurker", "hidden": True}),
            (GM, "gm vehicle", {"model": "car"}),
            (GM, "gm begin", {}),
            (GM, "fight board", {}),
        ]:
            await self.send_and_check(interactions.build_command(user, path, **options))

    async def fuzz_command(self, path, options):
        for user in (GM, GM, PLAYER, NON_PLAYER):
            values = {
                option["name"]: self.generate_option_value(option)
                for option in options
                if option["required"] or self.rng.random() < 0.3
            }
            await self.send_and_check(interactions.build_command(user, path, **values))
            for option in (option for option in options if option.get("autocomplete") and user is GM):
                other_values = {name: value for name, value in values.items() if name != option["name"]}
                await self.send_and_check(
                    interactions.build_autocomplete(user, path, option["name"], self.generate_text(), **other_values)
                )

    def mutate_custom_id(self, custom_id):
        parts = custom_id.split(":")
        if self.rng.random() < 0.6:
            parts[self.rng.randrange(len(parts))] = self.rng.choice(CUSTOM_ID_ARGUMENTS)
        return ":".join(parts)[:100]

    async def fuzz_components(self):
        rng = self.rng
        for message, component in list(self.components.values()):
            for user in (GM, PLAYER):
                custom_id = self.mutate_custom_id(component["custom_id"])
                if component["type"] == ComponentType.button.value:
                    await self.send_and_check(interactions.build_button_click(user, message, custom_id))
                else:
                    values = [*(option["value"] for option in component.get("options", ())), *CUSTOM_ID_ARGUMENTS]
                    await self.send_and_check(
                        interactions.build_menu_selection(
                            user, message, custom_id, *rng.sample(values, rng.randint(0, 2))
                        )
                    )
        for form in list(self.forms.values()):
            inputs = (label["component"] for label in form["components"] if "component" in label)
            values = {component["custom_id"]: self.generate_input_value(component) for component in inputs}
            await self.send_and_check(
                interactions.build_modal_submission(
                    rng.choice((GM, PLAYER)), form | {"custom_id": self.mutate_custom_id(form["custom_id"])}, values
                )
            )

    async def fuzz_routes(self):
        message, _ = next(iter(self.components.values()))
        record = (await self.fake_discord.client.sessions.get_session(GM.guild_id, GM.channel_id)).record
        for name, _, argument_types in registry.build_router().components.values():
            arguments = [
                f"{record.id if record else 0:x}",
                *(self.rng.choice(CUSTOM_ID_ARGUMENTS) for _ in argument_types),
            ][: len(argument_types)]
            await self.send_and_check(
                interactions.build_button_click(self.rng.choice((GM, PLAYER)), message, ":".join((name, *arguments)))
            )


@pytest.mark.parametrize("seed", range(int(os.environ.get("JUBYO_SEEDS", "1"))))
async def test_bad_input_is_refused_cleanly(settings, dice, caplog, seed):
    async with FakeDiscord(create_bot(settings, dice), [GM]) as fake_discord:
        fuzzer = InputFuzzer(fake_discord, Random(seed))
        commands = list(iter_leaf_commands(fake_discord.api.commands))
        fuzzer.rng.shuffle(commands)
        for index, (path, options) in enumerate(commands):
            if index % 8 == 0:
                await fuzzer.fuzz_components()
                await fuzzer.set_up_fight()
            await fuzzer.fuzz_command(path, options)
        await fuzzer.fuzz_routes()
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []
    assert fuzzer.refusal_count > 100
