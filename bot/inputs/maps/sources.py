"""Resolves a map's name or file to a `BattleMap`, and saves a map to the library."""

import re
import secrets
from functools import partial

from msgspec.structs import replace

from bot.inputs import entry_lookup
from bot.inputs.entry_lookup import MAP_GENERATORS, MapGenerator, Source
from bot.inputs.file_executor import Upload
from bot.inputs.image_upload import convert_upload, store_image
from bot.interactions.completion import complete_name
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Suggestions
from bot.sessions.maps.pictures import run_map_job
from rules.core import names
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.mapgen.generator import DEFAULT_SIZE, MapStyle, generate_map
from rules.model.battle_map import BattleMap
lazy from bot.formats.maps import importing

MAX_RANDOM_SEED = 99_999
MAX_SEED = 999_999_999
_SEED_SUFFIX = re.compile(r"(.+?)[ #]*([0-9]{1,9})")

type MapSize = tuple[int, int]


async def list_map_sources(ctx: InteractionContext) -> list[NameEntry[Source]]:
    """Return the user's own maps, the built-in maps and generators, then the maps that other users share."""
    return await entry_lookup.list_entries(ctx, "maps", MAP_GENERATORS)


def _match_seeded_generator(text: str, entries: list[NameEntry[Source]]) -> MapGenerator | None:
    """Return the generator that `text` names with a seed, as in `cave 42`, unless an entry has exactly that name."""
    key, match = names.normalize_name(text), _SEED_SUFFIX.fullmatch(names.normalize_characters(text))
    if match is None or any(key in map(names.normalize_name, aliases) for aliases, _ in entries):
        return None
    generators = [
        source
        for aliases, source in entry_lookup.list_builtin_entries((MAP_GENERATORS,), "en")
        if isinstance(source, MapGenerator)
        and source.style is not MapStyle.BLANK
        and any(names.normalize_name(match[1]) in names.normalize_name(name) for name in aliases)
    ]
    return replace(generators[0], seed=int(match[2])) if len(generators) == 1 else None


async def suggest_maps(ctx: InteractionContext, query: str) -> Suggestions:
    entries = await list_map_sources(ctx)
    if generator := _match_seeded_generator(query, entries):
        return [(f"{generator.get_name(ctx.localizer.language)} {generator.seed}",) * 2]
    return await entry_lookup.add_owner_labels(ctx, complete_name(query, entries))


async def resolve_map_source(ctx: InteractionContext, text: str) -> Source:
    entries = await list_map_sources(ctx)
    return _match_seeded_generator(text, entries) or entry_lookup.resolve_source(ctx, text, entries, "map")


async def load_map_source(ctx: CommandContext, source: Source, size: MapSize | None, *, has_fog: bool) -> BattleMap:
    if isinstance(source, MapGenerator):
        return await _run_generator(ctx, source, size or DEFAULT_SIZE, has_fog=has_fog)
    if size:
        raise UserError("map.size_unused")
    battle_map = await entry_lookup.load_for_use(ctx, source)
    assert isinstance(battle_map, BattleMap)
    return battle_map


async def _run_generator(ctx: CommandContext, generator: MapGenerator, size: MapSize, *, has_fog: bool) -> BattleMap:
    """Return a generated map. Its public name includes the seed, unless players could use that to see through fog."""
    seed = 1 + secrets.randbelow(MAX_RANDOM_SEED) if generator.seed is None else generator.seed
    battle_map = await run_map_job(ctx.queue_id, partial(generate_map, generator.style, seed, size))
    is_seeded = generator.style is not MapStyle.BLANK
    if is_seeded and generator.seed is None:
        preset = f"{generator.get_name(ctx.localizer.language)} {seed}"
        ctx.notices.append(ctx.localizer("map_report.seed", preset=preset, width=size[0], height=size[1]))
    suffix = f" {seed}" if is_seeded and not has_fog else ""
    return replace(battle_map, name=generator.name + suffix, ja=generator.ja + suffix)


async def import_map(ctx: CommandContext, attachment: Upload, size: MapSize | None) -> BattleMap:
    """Return the map in `attachment`, after storing its background."""
    read_map = partial(importing.read_map, filename=attachment.filename, size=size)
    battle_map, background = await convert_upload(ctx, attachment, read_map)
    if size and size != (battle_map.width, battle_map.height):
        raise UserError("map.size_unused")
    return replace(battle_map, background=await store_image(ctx, background.data)) if background else battle_map


async def save_map(ctx: CommandContext, battle_map: BattleMap, name: str | None, *, should_replace: bool) -> str:
    """Add `battle_map` to the user's library, and return its name there, which defaults to its own."""
    name = names.sanitize_text(name or battle_map.get_name(ctx.localizer.language) or ctx.localizer("kind.map"))
    entries = [replace(battle_map, name=name, ja="")]
    try:
        await ctx.store.library.add_entries(ctx.guild_id, ctx.user_id, entries, replace=should_replace)
    except UserError as error:
        if error.reason == "library.would_replace":
            raise UserError("map.name_taken", name=name) from None
        raise
    return name
