"""/status, and the Status button."""

from msgspec.structs import replace

from bot.inputs import autocomplete
from bot.inputs.character_lookup import get_own_character, suggest_own_characters
from bot.inputs.character_sheet import show_sheet
from bot.interactions.component_dispatch import get_selected_values, parse_argument
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import Entity, FightContext
from bot.interactions.router import Router, Suggestions
from bot.sessions.rendering.image_renderer import render_fighter_diagram
from bot.sessions.roleplay import load_portrait
from bot.views.fight.status import render_fighter, render_roster, render_vehicle
from rules.core.errors import UserError
from rules.engine.target_lines import TargetLine, measure_targets
from rules.model.fighter import Fighter

router = Router()


async def _suggest_subjects(ctx: InteractionContext, query: str) -> Suggestions:
    if await ctx.find_fight_context():
        return await autocomplete.suggest_entities(ctx, query)
    return await suggest_own_characters(ctx, query)


@router.command("status", allow_dm=True, fighter=_suggest_subjects)
async def show_status(ctx: CommandContext, fighter: str | None = None) -> None:
    """Show `fighter`. By default, show the user's only fighter, or else the roster."""
    # A direct message has no saved characters to show instead.
    fight_context = await (ctx.find_fight_context() if ctx.interaction.guild_id else ctx.get_fight_context())
    if fight_context is None:
        await show_sheet(ctx, await get_own_character(ctx, fighter))
    elif fighter is not None:
        await _show_entity(ctx, fight_context, fight_context.resolve_entity(fighter), 0)
    elif len(fighters := fight_context.list_controlled_fighters()) == 1 and not fight_context.fight_view.viewer.is_gm:
        await _show_entity(ctx, fight_context, fighters[0], 0)
    else:
        await ctx.send_ephemeral(render_roster(fight_context.render_context, 0, await _measure_lines(fight_context)))


@router.component("status")
async def handle_status_button(ctx: CommandContext, fight_id: int) -> None:
    await show_roster_page(ctx, fight_id, 0)


@router.component("roll_call")
async def show_roster_page(ctx: CommandContext, fight_id: int, page: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await ctx.responder.show_panel(
        render_roster(fight_context.render_context, page, await _measure_lines(fight_context))
    )


@router.component("look")
async def handle_entity_selection(ctx: CommandContext, fight_id: int, page: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    if (entity := fight_context.fight_view.get_entity(parse_argument(int, get_selected_values(ctx)[0]))) is None:
        raise UserError("gone")
    await _show_entity(ctx, fight_context, entity, page)


async def _show_entity(ctx: CommandContext, fight_context: FightContext, entity: Entity, page: int) -> None:
    render_context = fight_context.render_context
    if isinstance(entity, Fighter):
        diagram = await render_fighter_diagram(render_context, entity)
        portrait = await load_portrait(ctx.store.images, ctx.scope_id, entity.portrait, entity.name)
        fighter = await _add_own_notes(ctx, fight_context, entity)
        line = (await _measure_lines(fight_context, entity.id)).get(entity.id)
        await ctx.responder.show_panel(render_fighter(render_context, fighter, diagram, portrait, page, line))
    else:
        await ctx.responder.show_panel(render_vehicle(render_context, entity, page))


async def _measure_lines(fight_context: FightContext, *required_ids: int) -> dict[int, TargetLine]:
    """Return the lines of fire from the user's fighter, if they own exactly one and it is on a map."""
    fight_view = fight_context.fight_view
    fighters = list(filter(None, map(fight_view.get_fighter, fight_view.viewer.owned_ids)))
    if len(fighters) != 1 or fighters[0].cell is None:
        return {}
    return await fight_context.run_query(lambda: measure_targets(fight_view.fight, fighters[0], None, required_ids))


async def _add_own_notes(ctx: CommandContext, fight_context: FightContext, fighter: Fighter) -> Fighter:
    """Return `fighter` with its notes if it is the user's saved character. Control alone gives no access."""
    stored = fight_context.record.fight.fighters[fighter.id]
    if stored.claim is None or stored.notes == fighter.notes:
        return fighter
    own_ids = {summary.id for summary in await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id)}
    return replace(fighter, notes=stored.notes) if stored.claim.character_id in own_ids else fighter
