"""/manoeuvre and its autocomplete."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from bot.commands.fight.manoeuvres import options
from bot.inputs import autocomplete, enum_options
from bot.interactions.completion import complete_name, create_splitter
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.views.common import condition
from bot.views.fight.manoeuvres import labels
from rules.analysis.manoeuvre_offers import OfferFinder, takes_target
from rules.core import names
from rules.core.errors import UserError
from rules.core.limits import SignedInt
from rules.model.actions import UseManoeuvre
from rules.model.cells import match_cell
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre

router = Router()


async def _suggest_manoeuvres(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest the manoeuvres that are legal now, each with its chance against its nearest target."""
    fight_context, language = await ctx.get_fight_context(), ctx.localizer.language
    if (user := autocomplete.guess_actor(ctx, fight_context)) is None:
        return []
    offers = await fight_context.run_query(lambda: OfferFinder(fight_context.fight_view.fight, user.id).list_offers())
    completions = complete_name(query, [(options.list_aliases(offer.manoeuvre, language), offer) for offer in offers])
    return [(labels.format_offer(fight_context.render_context, offer), text) for text, offer in completions.items()]


async def _suggest_targets(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_fight_context()
    user, name = autocomplete.guess_actor(ctx, fight_context), autocomplete.get_option_value(ctx, "name")
    if user is None or not name:
        return await autocomplete.suggest_targets(ctx, query)
    manoeuvre = options.resolve_manoeuvre(fight_context, user, name)
    manoeuvre = options.find_ally_variant(fight_context, user, manoeuvre) or manoeuvre
    if not takes_target(manoeuvre):
        return []
    return await fight_context.run_query(partial(_list_target_suggestions, fight_context, user, manoeuvre, query))


def _list_target_suggestions(
    fight_context: FightContext, user: Fighter, manoeuvre: CombatManoeuvre, query: str
) -> Suggestions:
    """Return the legal targets that match `query`, with their chances. An area takes a cell or a list of names."""
    context, finder = fight_context.render_context, OfferFinder(fight_context.fight_view.fight, user.id)
    is_area, has_map = manoeuvre.affects is Affects.AREA, finder.fight.state.battle_map is not None
    entries: list[names.NameEntry[Fighter]] = [
        ((target.name,), target) for target in finder.list_sensible_targets(manoeuvre)
    ]
    splitter = create_splitter(entries) if is_area and not has_map else None
    choices = [
        (
            text,
            UseManoeuvre(user.id, manoeuvre.name, (target.id,)),
            condition.list_status_labels(target, context.localizer),
        )
        for text, target in complete_name(query, entries, splitter).items()
    ]
    if is_area and has_map and (cell := match_cell(query)):
        choices.insert(0, (cell.name, UseManoeuvre(user.id, manoeuvre.name, cell=cell), []))
    suggestions = []
    for text, action, details in choices:
        with suppress(UserError):
            chance = labels.format_chance(context, finder.build_offer(action))
            # A label can come back as the option's value, where a comma in `details` would start another item.
            suggestions.append((" · ".join(filter(None, (text, chance, *(() if splitter else details)))), text))
    return suggestions


@router.command(
    "manoeuvre",
    allow_dm=True,
    allow_speech=True,
    name=_suggest_manoeuvres,
    target=_suggest_targets,
    weapon=autocomplete.suggest_weapons,
    aim=autocomplete.suggest_aims,
    as_=autocomplete.suggest_actors,
)
async def submit_manoeuvre(
    ctx: CommandContext,
    name: str,
    target: str | None = None,
    modifier: SignedInt = 0,
    as_: str | None = None,
    weapon: str | None = None,
    aim: str | None = None,
) -> None:
    fight_context = await ctx.get_fight_context()
    user = fight_context.resolve_actor(as_)
    manoeuvre = options.resolve_manoeuvre(fight_context, user, name)
    if target is None:
        action = await fight_context.run_query(partial(options.build_default_action, fight_context, user, manoeuvre))
    else:
        action = options.build_action(fight_context, user, manoeuvre, target)
    weapon_name, parsed_aim = (
        fight_context.resolve_weapon_name(user, weapon),
        enum_options.parse_aim(aim, ctx.localizer),
    )
    await ctx.submit_request(replace(action, modifier=modifier, weapon=weapon_name, aim=parsed_aim))
