"""/arena, and the buttons that start an arena fight."""

from functools import partial

from msgspec.structs import replace

from bot.commands.arena.map_option import resolve_map_choice, suggest_maps
from bot.inputs import entry_lookup, match_entry
from bot.inputs.character_lookup import list_join_sources, suggest_join_sources
from bot.inputs.match_entry import Source
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.component_dispatch import get_selected_values
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router, Suggestions
from bot.sessions.requests import EnterMatch, StartMatch
from bot.store.characters import CharacterSummary
from bot.store.fights import ladder
from bot.views.common import menus
from bot.views.common.message import MAX_OPTIONS, MenuOption
from bot.views.common.sheet import summarize_sheet
from bot.views.fight.match_panels import render_arena_setup
from rules.ai.levels import Level
from rules.core import names
from rules.core.enums import PLAYERS, Presence
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.mapgen.match_maps import get_arena_map_name, has_vehicles
from rules.model.catalogue import Encounter, get_builtin_catalogue
from rules.model.matches import ArenaMatch
lazy from rules.ai.difficulty import EncounterDifficulty
lazy from rules.ai.ladder import select_encounter

router = Router()

_SEED_COUNT = 2**31


def _list_encounters(ctx: InteractionContext) -> list[NameEntry[Encounter]]:
    return [
        ((encounter.get_name(ctx.localizer.language), *encounter.aliases), encounter)
        for encounter in get_builtin_catalogue().encounters
    ]


async def _suggest_encounters(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, _list_encounters(ctx))


@router.command("arena", allow_dm=True, character=suggest_join_sources, encounter=_suggest_encounters, map=suggest_maps)
async def start_arena(
    ctx: CommandContext,
    character: str | None = None,
    difficulty: Level = Level.NORMAL,
    encounter: str | None = None,
    map: str | None = None,
) -> None:
    encounters, map_choice = get_builtin_catalogue().encounters, resolve_map_choice(ctx, map)
    if encounter is not None:
        encounters = (names.find_match(encounter, _list_encounters(ctx), "encounter"),)
        if map_choice and has_vehicles(encounters[0]):
            raise UserError("match.chase_on_map", encounter=encounters[0].label)
    await _start_stage(ctx, await match_entry.resolve_source(ctx, character), difficulty, 1, encounters, map_choice)


@router.component("arena")
async def handle_arena_button(ctx: CommandContext) -> None:
    await start_arena(ctx)


@router.component("rematch")
async def start_rematch(ctx: CommandContext, fight_id: int) -> None:
    match, source = await _get_previous_match(ctx, fight_id)
    entry = await match_entry.build_entry(ctx, source, match.level)
    await _submit_start(ctx, replace(match, entrants={}, winner=None), entry)


@router.component("next_stage")
async def start_next_stage(ctx: CommandContext, fight_id: int) -> None:
    match, source = await _get_previous_match(ctx, fight_id, must_have_stayed=True)
    if match.winner != PLAYERS:
        raise UserError("stale.button")
    encounters = tuple(other for other in get_builtin_catalogue().encounters if other.name != match.encounter.name)
    map_choice = match.map_name if match.is_map_chosen else None
    await _start_stage(ctx, source, Level(match.level), match.stage + 1, encounters, map_choice)


async def _get_previous_match(
    ctx: CommandContext, fight_id: int, *, must_have_stayed: bool = False
) -> tuple[ArenaMatch, Source]:
    """Return the match `fight_id` and the user's character in it. Raise `UserError` if they did not play in it,
    or if `must_have_stayed` is true and they left it.
    """
    record = (await ctx.get_fight_context_by_id(fight_id)).record
    match, fighter = record.access.match, record.find_owned_fighter(ctx.user_id)
    if not isinstance(match, ArenaMatch):
        raise UserError("stale.button")
    if fighter is None:
        raise UserError("match.not_yours")
    if must_have_stayed and fighter.presence is Presence.GONE:
        raise UserError("match.left_early")
    return match, await match_entry.resolve_source(ctx, entrant=match.entrants[fighter.id])


async def _start_stage(
    ctx: CommandContext,
    source: Source,
    level: Level,
    stage: int,
    encounters: tuple[Encounter, ...],
    map_choice: str | None = None,
) -> None:
    encounters = tuple(encounter for encounter in encounters if not (map_choice and has_vehicles(encounter)))
    await match_entry.check_channel_available(ctx)
    entry, rules = await match_entry.build_entry(ctx, source, level), await get_guild_rulebook(ctx)
    seed = ctx.sessions.dice.roll_total("encounter", sides=_SEED_COUNT)
    job = partial(select_encounter, rules, entry.sheet, encounters, level, stage, seed, map_choice=map_choice)
    rating = await ctx.sessions.opponent.workers.run_job(ctx.queue_id, job)
    is_deadly = rating.difficulty is EncounterDifficulty.DEADLY
    match = ArenaMatch(
        level.value,
        stage,
        rating.encounter.label,
        rating.encounter.npc_count,
        is_deadly,
        is_map_chosen=map_choice is not None,
        map_name=get_arena_map_name(rating.encounter, map_choice),
    )
    await _submit_start(ctx, match, entry)


async def _submit_start(ctx: CommandContext, match: ArenaMatch, entry: EnterMatch) -> None:
    language = (await ctx.store.guild_settings.load_settings(ctx.scope_id)).language or ctx.localizer.language
    await match_entry.start_fight(ctx, StartMatch(match.encounter.get_name(language), language, match, entry))


async def _list_sources(ctx: CommandContext) -> dict[str, Source]:
    """Return as many of the user's characters as fit in a menu, then every ready-made sheet, by menu value."""
    sources = [source for _, source in await list_join_sources(ctx)]
    template_count = len(get_builtin_catalogue().ready_made)
    sources = [*sources[:-template_count][: MAX_OPTIONS - template_count], *sources[-template_count:]]
    return {
        f"c{source.id:x}" if isinstance(source, CharacterSummary) else f"r{menus.hash_value(source.name)}": source
        for source in sources
    }


@router.component("arena_setup")
async def show_setup(ctx: CommandContext, level: Level) -> None:
    localizer = ctx.localizer
    options = [
        MenuOption(source.name, value, localizer("panel.saved"))
        if isinstance(source, CharacterSummary)
        else MenuOption(source.get_name(localizer.language), value, summarize_sheet(source, localizer))
        for value, source in (await _list_sources(ctx)).items()
    ]
    best_stage = await ladder.load_best_stage(ctx.store.database, ctx.scope_id, ctx.user_id, level)
    await ctx.responder.show_panel(render_arena_setup(level, best_stage, options, localizer))


@router.component("arena_as")
async def handle_setup_selection(ctx: CommandContext, level: Level) -> None:
    if (source := (await _list_sources(ctx)).get(get_selected_values(ctx)[0])) is None:
        raise UserError("character.gone")
    await _start_stage(ctx, match_entry.name_source(ctx, source), level, 1, get_builtin_catalogue().encounters)
