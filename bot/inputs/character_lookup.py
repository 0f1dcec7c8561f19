"""Resolves a name to one of the user's characters or to a ready-made sheet."""

from collections.abc import Iterable

from bot.inputs import entry_lookup
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from bot.store.characters import Character, CharacterSummary
from rules.core import limits, names
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.model import catalogue
from rules.model.sheet import Sheet


def build_character_entries(summaries: Iterable[CharacterSummary]) -> list[NameEntry[CharacterSummary]]:
    return [((summary.name,), summary) for summary in summaries]


def find_character(summaries: Iterable[CharacterSummary], name: str | None = None) -> CharacterSummary | None:
    """Return the character that matches `name` or, if `name` is None, the current character, if any."""
    if name is None:
        return next((summary for summary in summaries if summary.is_current), None)
    return names.find_match(name, build_character_entries(summaries), "character")


async def get_own_character(ctx: InteractionContext, name: str | None) -> Character:
    """Return the user's character that matches `name`, or their current character if `name` is None."""
    summaries = await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id)
    if not summaries:
        raise UserError("character.none")
    summary = find_character(summaries, name) or summaries[0]
    return await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, summary.id)


async def get_unclaimed_character(ctx: InteractionContext, name: str | None) -> Character:
    """Return the result of `get_own_character`, or raise `UserError` if a fight has claimed it."""
    character = await get_own_character(ctx, name)
    character.check_unclaimed()
    return character


async def _list_own_entries(ctx: InteractionContext) -> list[NameEntry[CharacterSummary]]:
    summaries = await ctx.store.characters.list_summaries(ctx.scope_id, ctx.user_id)
    return build_character_entries(sorted(summaries, key=lambda summary: not summary.is_current))


async def suggest_own_characters(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, await _list_own_entries(ctx))


async def list_join_sources(ctx: InteractionContext) -> list[NameEntry[CharacterSummary | Sheet]]:
    """Return the sheets that the user can join as or copy: their characters, then the ready-made sheets."""
    ready_made = catalogue.get_builtin_catalogue().ready_made
    return [
        *await _list_own_entries(ctx),
        *(((sheet.get_name(ctx.localizer.language), *sheet.aliases), sheet) for sheet in ready_made),
    ]


async def suggest_join_sources(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, await list_join_sources(ctx))


def get_display_name(ctx: InteractionContext) -> str:
    """Return the user's name in the guild, as the default name of a fighter."""
    for name in (ctx.interaction.user.display_name, ctx.interaction.user.name):
        if names.normalize_name(name):
            return names.sanitize_text(name[: limits.MAX_NAME_LENGTH])
    return str(ctx.user_id)
