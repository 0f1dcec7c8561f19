"""`/roll`."""

from bot.commands.general import secret_rolls
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router, Suggestions
from bot.views.common.message import Message
from bot.views.common.outcome_style import build_outcome_cards
from bot.views.common.text import strip_markdown, truncate_text
from rules.core import names
from rules.core.errors import UserError
from rules.dice import expressions
lazy from bot.views.pages import rolls

router = Router()


async def _list_roll_labels(ctx: InteractionContext) -> list[tuple[str, int]]:
    stored_rolls = await ctx.store.secret_rolls.list_rolls(ctx.channel_id, ctx.user_id)
    return [
        (truncate_text(strip_markdown(secret_roll.text[:200]).replace("\n", " · "), 100), secret_roll.id)
        for secret_roll in stored_rolls
    ]


async def _suggest_secret_rolls(ctx: InteractionContext, query: str) -> Suggestions:
    return [
        (label, str(roll_id))
        for label, roll_id in await _list_roll_labels(ctx)
        if names.normalize_name(query) in names.normalize_name(label)
    ]


async def _parse_roll_id(ctx: InteractionContext, text: str) -> int:
    """Return the id of the secret roll that `text` names, or 0.

    Discord sends a suggestion's label instead of its value once a command is edited.
    """
    matching_ids = [
        roll_id
        for label, roll_id in await _list_roll_labels(ctx)
        if names.normalize_name(label) == names.normalize_name(text)
    ]
    return matching_ids[0] if len(matching_ids) == 1 else names.parse_integer(text) or 0


@router.command("roll", allow_dm=True, reveal=_suggest_secret_rolls)
async def roll_dice(
    ctx: CommandContext, dice: str | None = None, secret: bool = False, reveal: str | None = None
) -> None:
    if reveal is not None:
        if dice is not None:
            raise UserError("roll.both")
        await secret_rolls.reveal_secret_roll(ctx, await _parse_roll_id(ctx, reveal))
        return
    result = expressions.roll_expression(dice or "", ctx.sessions.dice)
    public_text = rolls.render_roll(result, await ctx.get_public_localizer())
    if secret or result.is_secret:
        await secret_rolls.save_secret_roll(ctx, rolls.render_roll(result, ctx.localizer), public_text)
    else:
        await ctx.send_public(
            Message(layout=build_outcome_cards(public_text.split("\n"), rolls.get_roll_colour(result)))
        )
