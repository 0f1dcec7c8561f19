"""`/gm suggest`, and the button that adds a suggested encounter."""

import secrets
from functools import partial
from random import Random

from bot.commands.gm.roster import override_placement
from bot.commands.gm.sources import get_source_key, resolve_source_key
from bot.inputs import entry_lookup
from bot.inputs.npc_access import check_npc_access, is_npc_access_restricted
from bot.interactions.context import CommandContext
from bot.interactions.gm_panel import render_session_home
from bot.interactions.router import Router
from bot.sessions.opponent.workers import RATING_LIMITS
from bot.simulation_worker import rate_encounters
from bot.views.fight.suggestions import Suggestion, render_suggestions
from rules.ai.levels import Level
from rules.core import limits
from rules.core.enums import ENEMIES
from rules.core.errors import UserError
from rules.model.catalogue import Encounter
from rules.model.encounters import build_add_action
lazy from rules.ai.difficulty import EncounterDifficulty, scale_encounter

router = Router()

_MAX_CANDIDATES = 12
_SUGGESTION_COUNT = 3


@router.command("gm suggest")
async def suggest_encounters(ctx: CommandContext, difficulty: EncounterDifficulty = EncounterDifficulty.FAIR) -> None:
    record = (await ctx.get_gm_context()).record
    if not any(fighter.is_belligerent and not fighter.npc for fighter in record.fight.fighters.values()):
        raise UserError("suggest.no_party")
    seed, sources = secrets.randbits(63), await _list_sources(ctx)
    sources = Random(seed).sample(sources, min(len(sources), _MAX_CANDIDATES))
    ctx.responder.defer_response()
    encounters = [await _load_encounter(ctx, source) for source in sources]
    level = Level(record.access.auto_levels.get(ENEMIES, Level.NORMAL))
    timeout_seconds = min(_SUGGESTION_COUNT * ctx.sessions.settings.forecast_seconds, RATING_LIMITS.timeout_seconds / 2)
    job = partial(
        rate_encounters, record.fight, encounters, difficulty, level, seed, _SUGGESTION_COUNT, timeout_seconds
    )
    ratings = await ctx.sessions.opponent.workers.run_job(ctx.guild_id, job)
    if not ratings:
        raise UserError("suggest.no_encounters")
    suggestions = [Suggestion(get_source_key(sources[index]), rating) for index, rating in ratings.items()]
    await ctx.send_ephemeral(render_suggestions(record.id, suggestions, difficulty, level, ctx.localizer))


async def _list_sources(ctx: CommandContext) -> list[entry_lookup.Source]:
    """Return the user's own encounters and, unless their access is restricted, the catalogue's."""
    sources = [source for _, source in await entry_lookup.list_entries(ctx, "encounters")]
    max_rank = 0 if await is_npc_access_restricted(ctx) else 1
    if allowed_sources := [source for source in sources if entry_lookup.get_rank(ctx, source) <= max_rank]:
        return allowed_sources
    await check_npc_access(ctx, ctx.localizer("suggest.catalogue"))
    return []


async def _load_encounter(ctx: CommandContext, source: entry_lookup.Source) -> Encounter:
    encounter = await entry_lookup.load_entry(ctx, source)
    assert isinstance(encounter, Encounter)
    return encounter


@router.component("add_suggested")
async def add_suggested_encounter(ctx: CommandContext, fight_id: int, head_count: int, source_key: str) -> None:
    fight_context = await ctx.get_gm_context(fight_id)
    source = await resolve_source_key(ctx, "encounters", source_key)
    encounter = scale_encounter(await _load_encounter(ctx, source), min(head_count, limits.MAX_FIGHTERS))
    action = build_add_action(encounter, fight_context.public_context.localizer.language)
    await ctx.submit_request(
        override_placement(fight_context, action), render_panel=partial(render_session_home, fight_context.session)
    )
