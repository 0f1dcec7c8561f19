"""Builds a user's entry into a match, and frees a channel that an abandoned match occupies."""

from msgspec.structs import replace

from bot.inputs.character_lookup import find_character, get_display_name, list_join_sources
from bot.interactions.context import CommandContext
from bot.sessions.modes.matches import check_replaceable
from bot.sessions.requests import CloseAbandoned, EnterMatch, Requester, StartFight
from bot.store.characters import CharacterSummary
from bot.store.fights import ladder
from rules.core import names
from rules.model.catalogue import get_builtin_catalogue
from rules.model.matches import Entrant
from rules.model.sheet import Sheet

type Source = CharacterSummary | Sheet


async def resolve_source(ctx: CommandContext, name: str | None = None, entrant: Entrant | None = None) -> Source:
    """Return the character `name`, or that of `entrant`, or the current one, or else the first ready-made sheet."""
    candidates = await list_join_sources(ctx)
    if name is not None:
        return name_source(ctx, names.find_match(name, candidates, "character"))
    summaries = [source for _, source in candidates if isinstance(source, CharacterSummary)]
    templates = get_builtin_catalogue().ready_made
    previous_sources: list[Source] = [
        *(summary for summary in summaries if entrant and summary.id == entrant.character_id),
        *(template for template in templates if entrant and template.name == entrant.template),
    ]
    return name_source(ctx, next(iter(previous_sources), None) or find_character(summaries) or templates[0])


def name_source(ctx: CommandContext, source: Source) -> Source:
    """Return `source`, with the user's name if it is a ready-made sheet."""
    return replace(source, name=get_display_name(ctx)) if isinstance(source, Sheet) else source


async def build_entry(ctx: CommandContext, source: Source, level: str | None = None) -> EnterMatch:
    """Return the entry of an unhurt copy of `source`, with the user's ladder record at `level` if that is given."""
    if isinstance(source, CharacterSummary):
        sheet = (await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, source.id)).sheet
        entrant = Entrant(source.id)
    else:
        # A renamed ready-made sheet keeps its Japanese name.
        template_names = (template.name for template in get_builtin_catalogue().ready_made if template.ja == source.ja)
        sheet, entrant = source, Entrant(template=next(template_names, ""))
    if level:
        best_stage = await ladder.load_best_stage(ctx.store.database, ctx.scope_id, ctx.user_id, level)
        entrant = replace(entrant, best_stage=best_stage)
    return EnterMatch(replace(sheet, wounds=(), disabled=(), notes=""), entrant)


def _build_close_request(ctx: CommandContext) -> CloseAbandoned:
    """A typed command may replace the user's own match. A button may not, since a second tap can be an accident."""
    return CloseAbandoned(may_close_own=ctx.interaction.message is None)


async def check_channel_available(ctx: CommandContext) -> None:
    """Raise `UserError` if `start_fight` would refuse, so that the caller can skip its preparation."""
    if fight_context := await ctx.find_fight_context():
        if fight_context.record.access.match is None:
            raise fight_context.record.access.build_fight_open_error()
        await check_replaceable(fight_context.record, ctx.user_id, _build_close_request(ctx), ctx.store)


async def start_fight(ctx: CommandContext, request: StartFight) -> None:
    """Submit `request`, after closing the channel's match if that is abandoned."""
    fight_context = await ctx.find_fight_context()
    if fight_context and fight_context.record.access.match:
        await ctx.sessions.submit_request(
            ctx.scope_id,
            ctx.channel_id,
            Requester(ctx.user_id),
            _build_close_request(ctx),
            fight_id=fight_context.record.id,
        )
    await ctx.submit_request(request)
