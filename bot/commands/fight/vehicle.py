"""/vehicle."""

from functools import partial

from bot.inputs import autocomplete
from bot.interactions.completion import complete_name
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.views.common.text import format_percent
from rules.analysis import chase_options
from rules.core.enums import Manoeuvre
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt, SignedInt
from rules.model import actions
from rules.model.vehicle import Vehicle

router = Router()


def _find_driver_id(fight_context: FightContext, as_: str | None) -> int:
    driver_ids = {vehicle.driver for vehicle in fight_context.fight_view.vehicles.values()}
    return fight_context.resolve_actor(as_, lambda fighter: fighter.id in driver_ids).id


def _find_occupant_id(fight_context: FightContext, as_: str | None) -> int:
    return fight_context.resolve_actor(as_, lambda fighter: fighter.vehicle_id is not None).id


@router.command(
    "vehicle board", allow_speech=True, vehicle=autocomplete.suggest_vehicles, as_=autocomplete.suggest_actors
)
async def board_vehicle(
    ctx: CommandContext, vehicle: str | None = None, drive: bool | None = None, as_: str | None = None
) -> None:
    fight_context = await ctx.get_fight_context()
    fighter, vehicles = fight_context.resolve_actor(as_), list(fight_context.fight_view.vehicles.values())
    if vehicle is not None:
        vehicle_id = fight_context.resolve_vehicle(vehicle).id
    elif fighter.vehicle_id is not None or len(vehicles) == 1:
        vehicle_id = fighter.vehicle_id or vehicles[0].id
    else:
        raise UserError(
            "say_which_vehicle" if vehicles else "no_vehicles",
            suggestions=[candidate.name for candidate in vehicles[:8]],
        )
    await ctx.submit_request(actions.Embark(fighter.id, vehicle_id, drive))


@router.command("vehicle leave", allow_speech=True, as_=autocomplete.suggest_actors)
async def leave_vehicle(ctx: CommandContext, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Disembark(_find_occupant_id(await ctx.get_fight_context(), as_)))


@router.command("vehicle speed", allow_speech=True, as_=autocomplete.suggest_actors)
async def set_speed(ctx: CommandContext, speed: NonNegativeInt, as_: str | None = None) -> None:
    await ctx.submit_request(actions.SetSpeed(_find_driver_id(await ctx.get_fight_context(), as_), speed))


@router.command(
    "vehicle drive", allow_speech=True, against=autocomplete.suggest_vehicles, as_=autocomplete.suggest_actors
)
async def roll_driving_check(
    ctx: CommandContext,
    manoeuvre: Manoeuvre = Manoeuvre.STEADY,
    difficulty: SignedInt = 0,
    against: str | None = None,
    modifier: SignedInt = 0,
    as_: str | None = None,
) -> None:
    fight_context = await ctx.get_fight_context()
    rival_id = None if against is None else fight_context.resolve_vehicle(against).id
    await ctx.submit_request(
        actions.Drive(_find_driver_id(fight_context, as_), manoeuvre, difficulty, rival_id, modifier)
    )


@router.command("vehicle overtake", allow_speech=True, as_=autocomplete.suggest_actors)
async def set_overtaking(ctx: CommandContext, cancel: bool = False, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Overtake(_find_driver_id(await ctx.get_fight_context(), as_), not cancel))


def _find_rival_id(fight_context: FightContext, fighter_id: int, name: str | None) -> int:
    """Return the vehicle called `name` or, by default, the first of `list_nearest_vehicles`."""
    if name is not None:
        return fight_context.resolve_vehicle(name).id
    fight = fight_context.fight_view.fight
    nearest = chase_options.list_nearest_vehicles(fight, fight.fighters[fighter_id])
    # A GM must name a hidden vehicle, because the action reveals it.
    if rival := next((vehicle for vehicle in nearest if not vehicle.hidden), None):
        return rival.id
    raise UserError("chase.no_other_vehicle")


async def _suggest_rivals(
    action_type: type[actions.Ram | actions.Leap], ctx: InteractionContext, query: str
) -> Suggestions:
    """Suggest the other vehicles, each with the chance of `action_type` if that is legal."""
    fight_context = await ctx.get_fight_context()
    fight_view, actor = fight_context.fight_view, autocomplete.guess_actor(ctx, fight_context)
    if actor is None:
        return await autocomplete.suggest_vehicles(ctx, query)

    def format_label(text: str, vehicle: Vehicle) -> str:
        option = chase_options.evaluate_action(fight_view.fight, action_type(actor.id, vehicle.id))
        if option is None or option.chance is None:
            return text
        is_exact = action_type is actions.Leap or fight_view.knows_defence(vehicle)
        key = "chase.chance" if is_exact else "chase.estimate"
        return f"{text} · {ctx.localizer(key, chance=format_percent(option.chance))}"

    entries = [((vehicle.name,), vehicle) for vehicle in fight_view.vehicles.values() if vehicle.id != actor.vehicle_id]
    return [(format_label(text, vehicle), text) for text, vehicle in complete_name(query, entries).items()]


@router.command(
    "vehicle pace", allow_speech=True, target=autocomplete.suggest_vehicles, as_=autocomplete.suggest_actors
)
async def keep_pace(ctx: CommandContext, target: str | None = None, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    driver_id = _find_driver_id(fight_context, as_)
    await ctx.submit_request(actions.KeepPace(driver_id, _find_rival_id(fight_context, driver_id, target)))


@router.command(
    "vehicle ram", allow_speech=True, target=partial(_suggest_rivals, actions.Ram), as_=autocomplete.suggest_actors
)
async def ram_vehicle(
    ctx: CommandContext, target: str | None = None, modifier: SignedInt = 0, as_: str | None = None
) -> None:
    fight_context = await ctx.get_fight_context()
    driver_id = _find_driver_id(fight_context, as_)
    await ctx.submit_request(actions.Ram(driver_id, _find_rival_id(fight_context, driver_id, target), modifier))


@router.command(
    "vehicle leap", allow_speech=True, target=partial(_suggest_rivals, actions.Leap), as_=autocomplete.suggest_actors
)
async def leap_aboard(
    ctx: CommandContext, target: str | None = None, modifier: SignedInt = 0, as_: str | None = None
) -> None:
    fight_context = await ctx.get_fight_context()
    fighter_id = fight_context.resolve_actor(as_).id
    await ctx.submit_request(actions.Leap(fighter_id, _find_rival_id(fight_context, fighter_id, target), modifier))


@router.command("vehicle escape", vehicle=autocomplete.suggest_vehicles)
async def set_escape_gap(ctx: CommandContext, vehicle: str, gap: NonNegativeInt) -> None:
    fight_context = await ctx.get_gm_context()
    await ctx.submit_request(actions.SetEscapeGap(fight_context.resolve_vehicle(vehicle).id, gap))


@router.command("vehicle load", vehicle=autocomplete.suggest_vehicles, as_=autocomplete.suggest_actors)
async def load_cargo(ctx: CommandContext, ep: SignedInt, vehicle: str | None = None, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    await ctx.submit_request(
        actions.Load(
            _find_occupant_id(fight_context, as_),
            ep,
            None if vehicle is None else fight_context.resolve_vehicle(vehicle).id,
        )
    )
