"""`/check`, inside or outside a fight."""

from msgspec.structs import replace

from bot.commands.general import secret_rolls
from bot.inputs import autocomplete, character_lookup, entry_lookup
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router, Suggestions
from bot.locales import Localizer, get_aliases
from bot.sessions.requests import Requester
from bot.store.fights.journal import StepChange
from bot.views.common import buttons, outcome_style
from bot.views.common.message import Message, build_rows
from bot.views.common.text import capitalize_first
from bot.views.events import roll_cards
from rules.core import limits, names
from rules.core.errors import UserError
from rules.core.limits import SignedInt
from rules.core.names import NameEntry
from rules.engine.dispatch import apply_action
from rules.mechanics import checks
from rules.model import rulebook
from rules.model.actions import MakeCheck
from rules.model.events import CheckRolled, Event
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.sheet import Form, Sheet
from rules.visibility.redaction import redact_events

router = Router()


def _list_abilities(form: Form, localizer: Localizer) -> list[NameEntry[str]]:
    common = [(get_aliases(f"ability.{ability}", localizer.language), ability) for ability in checks.COMMON_ABILITIES]
    return [*common, *(((ability,), ability) for ability in form.further)]


def _parse_ability(text: str, form: Form, localizer: Localizer) -> str:
    """Return the ability of `form` that matches `text`, or `text` as a literal score."""
    if (number := names.parse_integer(text)) is None or text in form.further:
        return names.find_match(text, _list_abilities(form, localizer), "ability")
    if not 0 <= number <= limits.MAX_ABILITY:
        raise UserError(
            "field.too_big" if number > 0 else "field.too_small",
            field="ability",
            limit=limits.MAX_ABILITY if number > 0 else 0,
        )
    return str(number)


async def _find_sheet(ctx: InteractionContext, name: str | None) -> Sheet | None:
    """Return the sheet of the character called `name` or, if `name` is None, of the current character."""
    summaries = await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id) if ctx.interaction.guild_id else []
    summary = character_lookup.find_character(summaries, name)
    return (await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, summary.id)).sheet if summary else None


async def _find_roller_context(ctx: InteractionContext, as_: str | None) -> FightContext | None:
    """Return the context of the channel's open fight, if the user can roll for a fighter in it."""
    fight_context = await ctx.find_fight_context()
    if fight_context is None:
        return None
    is_named_by_gm = as_ is not None and fight_context.fight_view.viewer.is_gm
    return fight_context if is_named_by_gm or fight_context.list_controlled_fighters() else None


async def _suggest_abilities(ctx: InteractionContext, query: str) -> Suggestions:
    as_ = autocomplete.get_option_value(ctx, "as")
    try:
        fight_context = await _find_roller_context(ctx, as_)
        form = (
            fight_context.resolve_actor(as_).form
            if fight_context
            else (await _find_sheet(ctx, as_) or Sheet()).forms[0]
        )
    except UserError:
        form = Form()
    return entry_lookup.suggest_names(query, _list_abilities(form, ctx.localizer))


async def _suggest_difficulties(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.find_fight_context()
    difficulties = (fight_context.fight_view.rules if fight_context else rulebook.get_standard_rulebook()).difficulties
    suggestions = [
        (f"{value} {capitalize_first(ctx.localizer(f'difficulty.{name}'))}", value)
        for name, value in difficulties.items()
    ]
    number = names.parse_integer(query)
    exact = []
    if number is not None and number not in difficulties.values() and abs(number) <= limits.MAX_NUMBER:
        exact.append((str(number), number))
    return [*exact, *sorted(suggestions, key=lambda suggestion: suggestion[1] != number)]


async def _suggest_rollers(ctx: InteractionContext, query: str) -> Suggestions:
    if await _find_roller_context(ctx, query):
        return await autocomplete.suggest_actors(ctx, query)
    return entry_lookup.suggest_names(
        query,
        character_lookup.build_character_entries(await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id)),
    )


@router.command(
    "check",
    allow_dm=True,
    ability=_suggest_abilities,
    difficulty=_suggest_difficulties,
    against=autocomplete.suggest_fighters,
    as_=_suggest_rollers,
    their_ability=_suggest_abilities,
)
async def roll_check(
    ctx: CommandContext,
    ability: str,
    difficulty: SignedInt = 0,
    against: str | None = None,
    modifier: SignedInt = 0,
    secret: bool = False,
    action: bool = False,
    as_: str | None = None,
    their_ability: str | None = None,
) -> None:
    fight_context = await _find_roller_context(ctx, as_)
    check_action = MakeCheck(0, ability, difficulty, modifier=modifier, secret=secret, action=action)
    is_literal_score = names.parse_integer(ability) is not None and as_ is None and against is None and not action
    if fight_context is None or (is_literal_score and not _has_own_fighter(fight_context)):
        await _roll_outside_fight(ctx, check_action, against, as_)
        return
    fighter = fight_context.resolve_actor(as_)
    check_action = replace(check_action, by=fighter.id, ability=_parse_ability(ability, fighter.form, ctx.localizer))
    if against is not None:
        opponent = fight_context.resolve_fighter(against)
        opponent_ability = (
            None
            if their_ability is None
            else names.find_match(their_ability, _list_abilities(opponent.form, ctx.localizer), "ability")
        )
        if opponent_ability is None and names.parse_integer(ability) is not None:
            raise UserError("say_their_ability")
        check_action = replace(check_action, opponent=opponent.id, against=opponent_ability)
    if not secret:
        # A literal score for an NPC is one of its hidden numbers.
        change = await ctx.submit_request(
            check_action, has_private_options=fighter.npc and names.parse_integer(ability) is not None
        )
    else:
        change = await ctx.sessions.submit_request(
            ctx.scope_id,
            ctx.channel_id,
            Requester(ctx.user_id, ctx.interaction.id),
            check_action,
            fight_id=fight_context.render_context.fight_id,
        )
        await _save_secret_check(ctx, fight_context, change)
    if against is not None and not fight_context.fight_view.viewer.is_gm and (secret or fighter.hidden):
        await _announce_unpublished_check(ctx, fight_context, change)


def _has_own_fighter(fight_context: FightContext) -> bool:
    owned_ids = fight_context.fight_view.viewer.owned_ids
    return any(fighter.id in owned_ids for fighter in fight_context.list_controlled_fighters())


async def _announce_unpublished_check(ctx: CommandContext, fight_context: FightContext, change: StepChange) -> None:
    """Repeated opposed checks disclose the opponent's ability, so the GMs are told of each one that is not posted."""
    render_context = fight_context.public_context
    details = buttons.build_named_button(render_context, "details", change.entry.number)
    await ctx.send_public(Message(render_context.localizer("secret.opposed"), build_rows(details)))


async def _save_secret_check(ctx: CommandContext, fight_context: FightContext, change: StepChange) -> None:
    (check_event,) = (replace(event, secret=False) for event in change.entry.events if isinstance(event, CheckRolled))
    public_context = fight_context.public_context
    await secret_rolls.save_secret_roll(
        ctx,
        _format_check(redact_events([check_event], fight_context.fight_view.viewer), ctx.localizer),
        _format_check(redact_events([check_event], public_context.fight_view.viewer), public_context.localizer),
    )


async def _roll_outside_fight(ctx: CommandContext, action: MakeCheck, against: str | None, as_: str | None) -> None:
    """Roll `action` in a temporary fight with one fighter. `against` must be a number."""
    is_literal_score = names.parse_integer(action.ability) is not None and as_ is None
    sheet = None if is_literal_score else await _find_sheet(ctx, as_)
    if sheet is None and not is_literal_score:
        raise UserError("no_character_to_check")
    opponent_score = 0 if against is None else names.parse_integer(against)
    if opponent_score is None:
        raise UserError("no_opponent")
    sheet = sheet or Sheet(name=ctx.interaction.user.display_name)
    fighter = Fighter(name=sheet.name, forms=sheet.forms, vitality=sheet.vitality, wounds=sheet.wounds)
    action = replace(
        action,
        ability=_parse_ability(action.ability, fighter.form, ctx.localizer),
        difficulty=action.difficulty + opponent_score,
    )
    rules = await get_guild_rulebook(ctx)
    _, events = apply_action(
        Fight(rules, fighters={0: fighter}), limits.validate_record(replace(action, secret=False)), ctx.sessions.dice
    )
    public_localizer = await ctx.get_public_localizer()
    if action.secret:
        private_text, public_text = _format_check(events, ctx.localizer), _format_check(events, public_localizer)
        await secret_rolls.save_secret_roll(ctx, private_text, public_text)
    else:
        card = _build_check_card(events, public_localizer)
        await ctx.send_public(Message(layout=outcome_style.build_outcome_cards(card.lines, card.colour)))


def _build_check_card(events: tuple[Event, ...], localizer: Localizer) -> roll_cards.RollCard:
    (check_event,) = (event for event in events if isinstance(event, CheckRolled))
    return roll_cards.build_roll_card(check_event, (), localizer)


def _format_check(events: tuple[Event, ...], localizer: Localizer) -> str:
    """Return the text of the check in `events`, or an empty string if redaction has removed it."""
    return "\n".join(_build_check_card(events, localizer).lines) if events else ""
