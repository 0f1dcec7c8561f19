"""The `/gm` commands that add, remove and reveal fighters and vehicles, and set the scene."""

from msgspec.structs import replace

from bot.commands.gm.turns import FighterCount
from bot.inputs import autocomplete, entry_lookup, sheet_options
from bot.interactions.completion import complete_name
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.sessions.publisher import JOIN_CLOSED_KEY
from rules.core import names
from rules.core.enums import Light, Presence, Surface, Weather
from rules.core.errors import UserError
from rules.core.limits import AbilityScore, NonNegativeInt, SignedInt
from rules.core.record import NamedRecord
from rules.model import actions
from rules.model.catalogue import Encounter, Troop
from rules.model.encounters import build_add_action
from rules.model.sheet import Sheet
from rules.model.vehicle import VehicleModel

router = Router()


@router.command(
    "gm add",
    template=entry_lookup.make_entry_suggester("npcs", "encounters"),
    side=autocomplete.suggest_sides,
    weapon=sheet_options.suggest_gear,
    armour=sheet_options.suggest_armour,
)
async def add_npcs(
    ctx: CommandContext,
    name: str | None = None,
    count: FighterCount = 1,
    template: str | None = None,
    side: str | None = None,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    weapon: str | None = None,
    armour: str | None = None,
    hidden: bool = False,
    position: SignedInt | None = None,
    thresholds: str | None = None,
) -> None:
    """Add NPCs. The other options override the fields of `template`, for every NPC if it is an encounter."""
    fight_context = await ctx.get_gm_context()
    if name is None and template is None:
        raise UserError("say_name")
    entry = Sheet() if template is None else await entry_lookup.resolve_entry(ctx, template, "npcs", "encounters")
    if isinstance(entry, Sheet) and name is not None:
        entry = replace(entry, name=names.sanitize_text(name), ja="")
    action = build_add_action(convert_to_encounter(entry), fight_context.public_context.localizer.language, count)
    form_fields = {
        "brawl": brawl,
        "shoot": shoot,
        "acrobatics": acrobatics,
        "thresholds": thresholds and sheet_options.parse_thresholds(thresholds),
    }
    troops = []
    for troop in action.troops:
        sheet = await sheet_options.apply_sheet_options(
            ctx, fight_context.fight_view.rules, troop.sheet, weapon=weapon, armour=armour, **form_fields
        )
        troops.append(replace(troop, sheet=sheet))
    action = override_placement(
        fight_context, replace(action, troops=tuple(troops)), side, is_hidden=hidden, position=position
    )
    await ctx.submit_request(action, has_private_options=True)


def convert_to_encounter(entry: NamedRecord) -> Encounter:
    """Return `entry` if it is an encounter, or else an encounter of the one NPC `entry`."""
    if isinstance(entry, Sheet):
        return Encounter(troops=(Troop(entry),))
    assert isinstance(entry, Encounter)
    return entry


def override_placement(
    fight_context: FightContext,
    action: actions.AddNpcs,
    side: str | None = None,
    *,
    is_hidden: bool = False,
    position: int | None = None,
) -> actions.AddNpcs:
    """Return `action` with each side name resolved, and with the given arguments applied to every troop."""
    if position is not None and (action.battle_map or fight_context.fight_view.state.battle_map):
        raise UserError("map.decides_position")
    troops = (
        replace(
            _resolve_troop_side(fight_context, troop, side),
            hidden=is_hidden or troop.hidden,
            position=troop.position if position is None else position,
        )
        for troop in action.troops
    )
    return replace(action, troops=tuple(troops))


def _resolve_troop_side(fight_context: FightContext, troop: Troop, side: str | None) -> Troop:
    """Return `troop` on the side that `side` names. A saved `troop.side` is an ordinary side, whatever its name."""
    if resolved_side := fight_context.resolve_or_name_side(side or None):
        return troop.replace_side(resolved_side)
    return replace(troop, side=fight_context.resolve_or_name_side(troop.side or None, allow_neutral=False))


@router.command("gm remove", target=autocomplete.suggest_groups)
async def remove_entities(ctx: CommandContext, target: str) -> None:
    fight_context = await ctx.get_gm_context()
    candidates = [*fight_context.list_entities(), *fight_context.fight_view.list_absent(Presence.WAITING)]
    await ctx.submit_request(actions.RemoveEntities(fight_context.resolve_entity_ids(target, candidates)))


async def _suggest_hidden(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_gm_context()
    entries = fight_context.list_groups([entity for entity in fight_context.list_entities() if entity.hidden])
    return [(text, text) for text in complete_name(query, entries, fight_context.create_entity_name_splitter())]


@router.command("gm reveal", target=_suggest_hidden)
async def reveal_entities(ctx: CommandContext, target: str | None = None) -> None:
    fight_context = await ctx.get_gm_context()
    hidden_entities = [entity for entity in fight_context.list_entities() if entity.hidden]
    if not hidden_entities:
        raise UserError("nobody_hidden")
    target_ids = (
        tuple(entity.id for entity in hidden_entities)
        if target is None
        else fight_context.resolve_entity_ids(target, hidden_entities)
    )
    await ctx.submit_request(actions.RevealEntities(target_ids), has_private_options=True)


@router.component("admit")
async def accept_join_request(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.AnswerJoinRequest(fighter_id), closed_phrase_key=JOIN_CLOSED_KEY)


@router.component("decline")
async def decline_join_request(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.AnswerJoinRequest(fighter_id, welcome=False), closed_phrase_key=JOIN_CLOSED_KEY)


@router.command(
    "gm vehicle",
    model=entry_lookup.make_entry_suggester("vehicles"),
    driver=autocomplete.suggest_fighters,
    crew=autocomplete.suggest_groups,
)
async def add_vehicle(
    ctx: CommandContext,
    model: str,
    name: str | None = None,
    driver: str | None = None,
    crew: str | None = None,
    speed: NonNegativeInt = 0,
    position: SignedInt | None = None,
) -> None:
    fight_context = await ctx.get_gm_context()
    entry = name_vehicle_model(fight_context, await entry_lookup.resolve_entry(ctx, model, "vehicles"), name)
    crew_ids = () if crew is None else fight_context.resolve_entity_ids(crew, list(fight_context.fight_view.fighters))
    driver_id = None if driver is None else fight_context.resolve_fighter(driver).id
    # A public answer would show the name of the library entry, which may be private.
    await ctx.submit_request(
        actions.AddVehicle(entry, driver_id, crew_ids, speed, position), has_private_options=name is not None
    )


def name_vehicle_model(fight_context: FightContext, model: NamedRecord, name: str | None = None) -> VehicleModel:
    """Return `model` named `name` or, by default, with its name in the fight's public language."""
    assert isinstance(model, VehicleModel)
    language = fight_context.public_context.localizer.language
    return replace(model, name=model.get_name(language) if name is None else names.sanitize_text(name))


@router.component("crash")
async def apply_crash_damage(ctx: CommandContext, fight_id: int, vehicle_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.ApplyCrashDamage(vehicle_id))


@router.command("gm scene")
async def set_scene(
    ctx: CommandContext, surface: Surface | None = None, weather: Weather | None = None, light: Light | None = None
) -> None:
    await ctx.get_gm_context()
    await ctx.submit_request(actions.SetScene(surface, weather, light))
