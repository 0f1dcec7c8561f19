"""/do, and the suggested-action button on error messages."""

import msgspec

from bot.inputs import autocomplete, entry_lookup
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.views.fight.action_labels import list_pickup_names
from rules.core import limits, names
from rules.core.enums import Cover, Posture
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt
from rules.core.names import NameEntry
from rules.engine.action_specs import SPECS_BY_KEY
from rules.engine.candidates import generate_pickups
from rules.model import actions
from rules.model.fighter import Fighter

router = Router()


async def _get_actor_id(ctx: CommandContext, as_: str | None) -> int:
    return (await ctx.get_fight_context()).resolve_actor(as_).id


@router.command("do reload", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def reload_gun(ctx: CommandContext, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Reload(await _get_actor_id(ctx, as_)))


@router.command("do nock", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def nock_arrow(ctx: CommandContext, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Nock(await _get_actor_id(ctx, as_)))


@router.command(
    "do draw", allow_dm=True, allow_speech=True, weapon=autocomplete.suggest_weapons, as_=autocomplete.suggest_actors
)
async def draw_weapon(ctx: CommandContext, weapon: str | None = None, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    fighter = fight_context.resolve_actor(as_)
    await ctx.submit_request(actions.Draw(fighter.id, fight_context.resolve_weapon_name(fighter, weapon)))


@router.command(
    "do drop", allow_dm=True, allow_speech=True, weapon=autocomplete.suggest_weapons, as_=autocomplete.suggest_actors
)
async def drop_weapon(ctx: CommandContext, weapon: str | None = None, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    fighter = fight_context.resolve_actor(as_)
    await ctx.submit_request(actions.Drop(fighter.id, fight_context.resolve_weapon_name(fighter, weapon)))


def _list_dropped_weapons(fight_context: FightContext, fighter: Fighter) -> list[NameEntry[actions.PickUp]]:
    fight, language = fight_context.fight_view.fight, fight_context.render_context.localizer.language
    return [(list_pickup_names(fight, action, language), action) for action in generate_pickups(fight, fighter)]


async def _suggest_dropped_weapons(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_fight_context()
    return entry_lookup.suggest_names(
        query, _list_dropped_weapons(fight_context, autocomplete.get_selected_actor(ctx, fight_context))
    )


@router.command(
    "do pickup", allow_dm=True, allow_speech=True, weapon=_suggest_dropped_weapons, as_=autocomplete.suggest_actors
)
async def pick_up_weapon(ctx: CommandContext, weapon: str | None = None, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    fighter = fight_context.resolve_actor(as_)
    await ctx.submit_request(
        actions.PickUp(fighter.id)
        if weapon is None
        else names.find_match(weapon, _list_dropped_weapons(fight_context, fighter), "weapon")
    )


@router.command("do posture", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def take_posture(ctx: CommandContext, posture: Posture, as_: str | None = None) -> None:
    await ctx.submit_request(actions.TakePosture(await _get_actor_id(ctx, as_), posture))


@router.command("do cover", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def take_cover(
    ctx: CommandContext, cover: Cover, durability: NonNegativeInt | None = None, as_: str | None = None
) -> None:
    await ctx.submit_request(actions.TakeCover(await _get_actor_id(ctx, as_), cover, durability))


def _list_forms(ctx: InteractionContext, fighter: Fighter) -> list[NameEntry[str]]:
    return [((form.get_name(ctx.localizer.language), *form.aliases), form.name) for form in fighter.forms if form.name]


async def _suggest_forms(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(
        query, _list_forms(ctx, autocomplete.get_selected_actor(ctx, await ctx.get_fight_context()))
    )


@router.command("do transform", allow_dm=True, allow_speech=True, form=_suggest_forms, as_=autocomplete.suggest_actors)
async def change_form(ctx: CommandContext, form: str | None = None, as_: str | None = None) -> None:
    fighter = (await ctx.get_fight_context()).resolve_actor(as_)
    form_name = (
        names.find_match(form, _list_forms(ctx, fighter), "form")
        if form is not None and len(fighter.forms) > 1
        else None
    )
    await ctx.submit_request(actions.Transform(fighter.id, form_name))


@router.command("do yield", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def yield_fight(ctx: CommandContext, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Yield(await _get_actor_id(ctx, as_)))


@router.command("do other", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def perform_other_action(ctx: CommandContext, text: str, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Other(await _get_actor_id(ctx, as_), text))


@router.command("do pass", allow_dm=True, allow_speech=True, as_=autocomplete.suggest_actors)
async def pass_action(ctx: CommandContext, as_: str | None = None) -> None:
    await ctx.submit_request(actions.Pass(await _get_actor_id(ctx, as_)))


@router.component("mend")
async def submit_suggested_action(
    ctx: CommandContext, fight_id: int, turn: int, action_key: str, encoded_fields: str
) -> None:
    """Decode the action from its button and submit it, with the same permission checks as any other request."""
    await ctx.get_fight_context(fight_id)
    spec = SPECS_BY_KEY.get(action_key)
    if spec is None or not spec.is_suggestible:
        raise UserError("stale.button")
    try:
        values = msgspec.json.decode(encoded_fields, type=list[int | str | bool | None])
        fields = dict(zip(spec.action_type.__struct_fields__, values, strict=True))
        action = limits.convert_value(fields, spec.action_type)
    except ValueError, msgspec.MsgspecError, UserError:
        raise UserError("stale.button") from None
    await ctx.submit_request(action, turn=turn)
