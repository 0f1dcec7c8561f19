"""/move."""

from bot.commands.fight import panels
from bot.commands.fight.movement.panel import show_panel
from bot.inputs import autocomplete
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.sessions.maps.pictures import run_map_job
from bot.views.fight.movement import labels
from rules.core import names
from rules.core.errors import UserError
from rules.core.limits import SignedInt
from rules.engine.move_options import list_move_options
from rules.mechanics.maps.queries import Navigator
from rules.model.actions import Move, MoveTo
from rules.model.cells import Cell, match_cell
from rules.model.fighter import Fighter

router = Router()


def _match_typed_cell(fight_context: FightContext, text: str) -> Cell | None:
    """Return the cell that `text`, or the suggestion label `text`, names, unless a fighter has exactly that name."""
    name = text.partition(" · ")[0].strip()
    return None if fight_context.fight_view.find_by_name(name) else match_cell(name)


def _list_cell_suggestions(fight_context: FightContext, fighter: Fighter, query: str) -> Suggestions:
    """Return the typed cell with the length of its path, then the destinations whose label contains `query`."""
    context, fight = fight_context.render_context, fight_context.fight_view.fight
    localizer, options = context.localizer, list_move_options(fight, fighter)
    labels_by_cell: dict[str, str] = {}
    for destination in options.destinations:
        name, purpose = destination.cell.name, labels.format_purpose(context, destination)
        label = " · ".join((name, purpose, *labels.list_details(destination, localizer)))
        if names.normalize_name(query) in names.normalize_name(f"{name} {purpose}"):
            labels_by_cell.setdefault(name, label)
    cell, battle_map = _match_typed_cell(fight_context, query), fight.state.battle_map
    if cell and battle_map and fighter.cell and battle_map.contains_cell(cell):
        route = Navigator(fight.state, fight.fighters, fighter).find_route(cell)
        details = [f"{route.metres} m"] if route else [localizer("move_panel.no_path")]
        if route and fight.state.round and route.metres > options.walk_metres:
            details.append(localizer("move_panel.run" if route.metres <= options.run_metres else "move_panel.too_far"))
        labels_by_cell = {cell.name: " · ".join((cell.name, *details))} | labels_by_cell
    return [(label, name) for name, label in labels_by_cell.items()]


async def _suggest_destinations(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_fight_context()
    suggestions: Suggestions = ()
    if fight_context.fight_view.state.battle_map and (fighter := autocomplete.guess_actor(ctx, fight_context)):
        suggestions = await run_map_job(ctx.queue_id, lambda: _list_cell_suggestions(fight_context, fighter, query))
    return [*suggestions, *await autocomplete.suggest_targets(ctx, query)]


@router.command(
    "move",
    allow_dm=True,
    allow_speech=True,
    to=_suggest_destinations,
    toward=autocomplete.suggest_entities,
    as_=autocomplete.suggest_actors,
)
async def move_fighter(
    ctx: CommandContext,
    to: str | None = None,
    metres: SignedInt | None = None,
    toward: str | None = None,
    as_: str | None = None,
) -> None:
    """Move to a cell, or toward a fighter. With neither on a map, show the Move panel."""
    fight_context = await ctx.get_fight_context()
    if to is not None and toward is not None:
        raise UserError("map.two_destinations")
    if fight_context.fight_view.state.battle_map and (to, metres, toward, ctx.speech) == (None, None, None, ""):
        fighter = fight_context.resolve_actor(as_) if as_ else panels.list_controlled_fighters(fight_context)[0]
        await show_panel(ctx, fight_context, fighter)
        return
    fighter = fight_context.resolve_actor(as_)
    if cell := to and _match_typed_cell(fight_context, to):
        if metres is not None:
            raise UserError("map.metres_with_cell")
        await ctx.submit_request(MoveTo(fighter.id, cell))
        return
    name = toward if to is None else to
    await ctx.submit_request(Move(fighter.id, metres, None if name is None else fight_context.resolve_entity(name).id))
