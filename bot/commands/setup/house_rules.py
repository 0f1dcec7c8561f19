"""`/setup rules` and `/setup tables`, which set house rules as switches and as a file of tables."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import discord
from msgspec import Meta
from msgspec.structs import asdict, replace

from bot.commands.setup.settings import require_manager
from bot.inputs.file_executor import get_question_attachment, read_upload, run_in_thread
from bot.interactions.component_dispatch import get_form_selections, get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.store.guild_settings import GuildSettings
from bot.views.common.forms import FormLayout
from bot.views.common.layout import build_text, build_text_cards
from bot.views.common.menus import hash_value
from bot.views.common.message import File, Message, build_button, build_custom_id, build_rows
from rules.core import limits
from rules.core.errors import UserError
lazy from bot.formats.coercion import parse_value
lazy from bot.formats.encodings import LegacyEncoding
lazy from bot.formats.house_rules import read_house_rules, read_standard_tables, write_tables
lazy from bot.formats.import_result import annotate_field
lazy from bot.views.pages.house_rules import BOOLEAN_INPUT, build_switch_layout
lazy from bot.views.pages.server import describe_house_rules

router = Router()

BulletCount = Annotated[int, Meta(ge=0, le=limits.MAX_BULLETS)]


class UnaimedHit(StrEnum):
    TORSO = "torso"
    RANDOM = "random"


class PenaltyRule(StrEnum):
    WORST = "worst"
    SUM = "sum"


class TableSet(StrEnum):
    STANDARD = "standard"
    PRESENT = "present"


@router.command("setup rules")
async def set_switches(
    ctx: CommandContext,
    locations: bool | None = None,
    unaimed: UnaimedHit | None = None,
    wound_penalty: PenaltyRule | None = None,
    lucky_hits_stray: bool | None = None,
    auto_max: BulletCount | None = None,
    manoeuvres: bool | None = None,
) -> None:
    guild_id = require_manager(ctx)
    options = {
        "locations": locations,
        "unaimed": unaimed and unaimed.value,
        "wound_penalty": wound_penalty and wound_penalty.value,
        "lucky_hits_stray": lucky_hits_stray,
        "manoeuvres": manoeuvres,
    }
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if auto_max is not None:
        changes["auto_max"] = auto_max or None
    if not changes:
        await ctx.send_ephemeral(_render_house_rules(ctx, await ctx.store.guild_settings.load_settings(guild_id)))
        return
    async with ctx.store.guild_settings.lock_settings(guild_id) as settings:
        confirmation = await _save_house_rules(ctx, replace(settings, switches=settings.switches | changes))
    await ctx.send_ephemeral(confirmation)


def _build_layout(ctx: CommandContext, settings: GuildSettings) -> FormLayout:
    """Return the form for the switches. Its `custom_id` has their hash, which detects a concurrent change."""
    switches = settings.build_rulebook().switches
    custom_id = build_custom_id("house_rules_form", hash_value(switches))
    return build_switch_layout(switches, ctx.localizer)._replace(custom_id=custom_id)


async def _load_layout(ctx: CommandContext, _: str) -> FormLayout:
    return _build_layout(ctx, await ctx.store.guild_settings.load_settings(require_manager(ctx)))


def _read_switch(ctx: CommandContext, switch: str, current_value: object) -> object:
    if isinstance(current_value, bool):
        return switch in get_form_selections(ctx, BOOLEAN_INPUT)
    text = get_form_values(ctx).get(switch, "")
    with attribute_errors_to_input(switch), annotate_field(ctx.localizer(f"switch_name.{switch}")):
        if switch == "auto_max":
            return parse_value(text or "0", BulletCount) or None
        return parse_argument(UnaimedHit if switch == "unaimed" else PenaltyRule, text).value


@router.form("house_rules_form", _load_layout)
async def submit_switches(ctx: CommandContext, initial_hash: str) -> None:
    async with ctx.store.guild_settings.lock_settings(require_manager(ctx)) as settings:
        switches = settings.build_rulebook().switches
        if hash_value(switches) != initial_hash:
            raise UserError("house_rules.conflict")
        changes = {
            switch: value
            for switch, current_value in asdict(switches).items()
            if (value := _read_switch(ctx, switch, current_value)) != current_value
        }
        confirmation = await _save_house_rules(ctx, replace(settings, switches=settings.switches | changes))
    await ctx.responder.show_panel(confirmation)


@router.command("setup tables")
async def manage_tables(
    ctx: CommandContext, file: discord.Attachment | None = None, download: TableSet | None = None, reset: bool = False
) -> None:
    guild_id = require_manager(ctx)
    if sum(map(bool, (file, download, reset))) > 1:
        raise UserError("one_table_option")
    if file:
        await _upload_tables(ctx, file, None)
    elif reset:
        await _replace_tables(ctx, {})
    else:
        settings = (
            GuildSettings() if download is TableSet.STANDARD else await ctx.store.guild_settings.load_settings(guild_id)
        )
        await ctx.send_ephemeral(
            Message(ctx.localizer("setup.download"), files=[await _build_tables_file(guild_id, settings)])
        )


@router.component("tables_encoding")
async def upload_with_encoding(ctx: CommandContext, encoding: LegacyEncoding) -> None:
    require_manager(ctx)
    await _upload_tables(ctx, get_question_attachment(ctx), encoding)


async def _upload_tables(ctx: CommandContext, file: discord.Attachment, encoding: LegacyEncoding | None) -> None:
    async def load_parser() -> Callable[[bytes], dict[str, Any]]:
        return partial(read_house_rules, encoding=encoding)

    overrides = await read_upload(ctx, file, load_parser, partial(build_custom_id, "tables_encoding"))
    if overrides is not None:
        await _replace_tables(ctx, overrides)


async def _replace_tables(ctx: CommandContext, overrides: dict[str, Any]) -> None:
    """Replace the guild's tables with `overrides`, and reply with the old tables as a file so that none is lost."""
    async with ctx.store.guild_settings.lock_settings(ctx.guild_id) as settings:
        old_files = [await _build_tables_file(ctx.guild_id, settings)] if settings.tables else []
        # The last write wins, so a switch in the file replaces one set by `/setup rules`.
        switches = {
            name: value for name, value in settings.switches.items() if name not in overrides.get("switches", ())
        }
        confirmation = await _save_house_rules(ctx, replace(settings, tables=overrides, switches=switches))
    if old_files:
        notice = build_text(f"-# {ctx.localizer('setup.dropped')}")
        confirmation = replace(confirmation, layout=[*confirmation.layout, notice], files=old_files)
    await ctx.send_ephemeral(confirmation)


def _render_house_rules(ctx: CommandContext, settings: GuildSettings) -> Message:
    button = build_button(ctx.localizer("house_rules.change"), build_custom_id("house_rules_form", ""))
    lines = describe_house_rules(settings.build_rulebook(), ctx.localizer)
    return Message(layout=build_text_cards(lines), rows=build_rows(button))


async def _save_house_rules(ctx: CommandContext, settings: GuildSettings) -> Message:
    """Save `settings` and return the confirmation."""
    # Building the rulebook validates it, so that must precede the save.
    page = _render_house_rules(ctx, settings)
    await ctx.sessions.save_guild_settings(ctx.guild_id, settings)
    return replace(page, content=ctx.localizer("setup.saved_rules"))


async def _build_tables_file(guild_id: int, settings: GuildSettings) -> File:
    """Return the tables of `settings` as a TOML file. Unmodified standard tables keep their comments."""
    write = partial(write_tables, settings.build_rulebook())
    job = write if settings.tables or settings.switches else read_standard_tables
    return File("tables.toml", await run_in_thread(guild_id, job))
