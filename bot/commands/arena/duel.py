"""/duel, and the buttons of a duel."""

from typing import Any

import discord

from bot.commands.arena.map_option import resolve_map_choice, suggest_maps
from bot.inputs import match_entry
from bot.inputs.character_lookup import suggest_join_sources
from bot.interactions.component_dispatch import get_selected_values
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.modes.matches import check_undoable
from bot.sessions.requests import ConsentToUndo, DeclineDuel, ForfeitAbsent, StartMatch
from bot.views.fight import match_panels
from rules.core.errors import UserError
from rules.engine.step_summary import summarize_step
from rules.mapgen.match_maps import get_duel_map_name
from rules.model.matches import DuelMatch, Entrant
from rules.visibility.redaction import redact_events

router = Router()


@router.command("duel", character=suggest_join_sources, map=suggest_maps)
async def start_duel(
    ctx: CommandContext, opponent: discord.User, character: str | None = None, map: str | None = None
) -> None:
    source = await match_entry.resolve_source(ctx, character)
    await _send_challenge(ctx, opponent.id, source, resolve_map_choice(ctx, map), is_bot=opponent.bot)


@router.component("duel")
async def show_opponent_menu(ctx: CommandContext) -> None:
    if ctx.interaction.guild_id is None:
        raise UserError("server_only")
    await ctx.send_ephemeral(match_panels.render_opponent_menu(ctx.localizer))


@router.component("duel_with")
async def handle_opponent_selection(ctx: CommandContext) -> None:
    data: Any = ctx.interaction.data
    user = data.get("resolved", {}).get("users", {}).get(get_selected_values(ctx)[0])
    if user is None:
        raise UserError("stale.button")
    await _send_challenge(ctx, int(user["id"]), await match_entry.resolve_source(ctx), is_bot=user.get("bot", False))


@router.component("duel_again")
async def start_rematch(ctx: CommandContext, fight_id: int) -> None:
    record = (await ctx.get_fight_context_by_id(fight_id)).record
    match, fighter = record.access.match, record.find_owned_fighter(ctx.user_id)
    if match is None or fighter is None:
        raise UserError("match.not_playing")
    opponent_id = next(iter(record.access.user_ids - {ctx.user_id}), None)
    if opponent_id is None:
        raise UserError("stale.button")
    source = await match_entry.resolve_source(ctx, entrant=match.entrants[fighter.id])
    await _send_challenge(ctx, opponent_id, source, match.map_name)


async def _send_challenge(
    ctx: CommandContext,
    opponent_id: int,
    source: match_entry.Source,
    map_choice: str | None = None,
    *,
    is_bot: bool = False,
) -> None:
    if is_bot or opponent_id == ctx.user_id:
        raise UserError("match.bad_opponent")
    entry = await match_entry.build_entry(ctx, source)
    title = (await ctx.get_public_localizer())("match.duel")
    match = DuelMatch(map_name=get_duel_map_name(map_choice))
    await match_entry.start_fight(ctx, StartMatch(title, ctx.localizer.language, match, entry, opponent_id))


@router.component("accept")
async def accept_challenge(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    await ctx.submit_request(await match_entry.build_entry(ctx, await match_entry.resolve_source(ctx)))


@router.component("accept_as")
async def accept_with_template(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    source = await match_entry.resolve_source(ctx, entrant=Entrant(template=get_selected_values(ctx)[0]))
    await ctx.submit_request(await match_entry.build_entry(ctx, source))


@router.component("refuse")
async def decline_challenge(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    await ctx.submit_request(DeclineDuel())


@router.component("forfeit")
async def claim_forfeit(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    await ctx.submit_request(ForfeitAbsent())


@router.component("ask_undo")
async def request_undo(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    record, context = fight_context.record, fight_context.public_context
    if (fighter := record.find_owned_fighter(ctx.user_id)) is None:
        raise UserError("match.not_playing")
    check_undoable(record)
    (entry,) = await ctx.store.journal.read_entries(record.id, record.history.head_step, record.history.head_step)
    events = redact_events(entry.events, context.fight_view.viewer)
    summary = summarize_step(events) if events else None
    await ctx.send_public(match_panels.render_undo_request(context, fighter, record.fight.step, summary))


@router.component("allow_undo")
async def allow_undo(ctx: CommandContext, fight_id: int, step: int, asker_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    await ctx.submit_request(ConsentToUndo(step, asker_id))
