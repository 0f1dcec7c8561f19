"""Groups a user's characters, library NPCs and fighters by name, for `/portrait` and `/say`."""

from collections import defaultdict
from dataclasses import dataclass, field

from bot.inputs import entry_lookup
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from rules.core import names
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.model.sheet import Sheet


@dataclass
class Persona:
    """Whatever the user may edit under one name: a character, a library NPC, and fighters in this channel."""

    name: str = ""
    character_id: int | None = None
    npc_entry_id: int | None = None
    fighter_ids: set[int] = field(default_factory=set)
    is_own_fighter: bool = False
    is_current_character: bool = False


async def _list_personas(ctx: InteractionContext) -> list[NameEntry[Persona]]:
    personas: defaultdict[str, Persona] = defaultdict(Persona)

    def get_persona(name: str) -> Persona:
        persona = personas[names.normalize_name(name)]
        persona.name = persona.name or name
        return persona

    if fight_context := await ctx.find_fight_context():
        fight_view = fight_context.fight_view
        for fighter in fight_view.fighters if fight_view.viewer.is_gm else fight_context.list_controlled_fighters():
            get_persona(fighter.group or fighter.name).fighter_ids.add(fighter.id)
            persona = get_persona(fighter.name)
            persona.fighter_ids.add(fighter.id)
            persona.is_own_fighter |= fighter.id in fight_view.viewer.owned_ids
    for summary in await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id):
        persona = get_persona(summary.name)
        persona.character_id, persona.is_current_character = summary.id, summary.is_current
    for header in await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, ("npcs",)):
        if header.owner_id == ctx.user_id:
            get_persona(header.name).npc_entry_id = header.id
    return [((persona.name,), persona) for persona in personas.values()]


async def suggest_personas(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, await _list_personas(ctx))


async def resolve_persona(ctx: InteractionContext, name: str | None) -> Persona:
    """Return the persona `name`. The default is the user's only fighter here, or else their current character."""
    entries = await _list_personas(ctx)
    if not entries:
        raise UserError("character.none")
    if name is not None:
        return names.find_match(name, entries, "character")
    personas = [persona for _, persona in entries]
    defaults = [persona for persona in personas if persona.is_own_fighter] or [
        persona for persona in personas if persona.is_current_character
    ]
    if len(defaults) != 1:
        raise UserError("persona.unnamed", suggestions=[persona.name for persona in (defaults or personas)[:8]])
    return defaults[0]


async def load_npc(ctx: InteractionContext, entry_id: int) -> Sheet:
    sheet = await ctx.store.library.get_entry(ctx.guild_id, ctx.user_id, entry_id)
    assert isinstance(sheet, Sheet)
    return sheet
