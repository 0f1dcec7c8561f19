"""Secret rolls, which are shown only to their author, who can reveal them later unchanged."""

from discord.utils import utcnow

from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.store.secret_rolls import MAX_STORED_ROLLS, SecretRoll
from bot.views.common import outcome_style
from bot.views.common.message import Component, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import format_mention
from rules.core.errors import UserError

router = Router()

_COUNT_WINDOW_SECONDS = 3600


async def save_secret_roll(ctx: CommandContext, private_text: str, public_text: str) -> None:
    """Reply with `private_text`, and store `public_text` for a later reveal.

    `public_text` is empty for a roll that involves a hidden fighter, which cannot be revealed.
    """
    components = []
    if public_text:
        timestamp = int(utcnow().timestamp())
        roll_id = await ctx.store.secret_rolls.add_roll(
            ctx.interaction.guild_id, ctx.channel_id, ctx.user_id, timestamp, public_text
        )
        components = build_rows(
            build_button(ctx.localizer("button.reveal"), build_custom_id("reveal", roll_id), emoji="👁️")
        )
    await ctx.send_ephemeral(Message(layout=_build_cards(private_text, ctx.localizer("secret.kept")), rows=components))


def _build_cards(text: str, note: str) -> list[Component]:
    return outcome_style.build_outcome_cards((*text.split("\n"), f"-# {note}"), outcome_style.SECRET_COLOUR)


async def _post_secret_roll(ctx: CommandContext, secret: SecretRoll, stored_rolls: list[SecretRoll]) -> None:
    """Post `secret` with the count of other recent `stored_rolls`, which exposes picking the best of many."""
    localizer = await ctx.get_public_localizer()
    heading = localizer("secret.revealed", user=format_mention(ctx.user_id), at=f"<t:{secret.timestamp}:f>")
    other_count = sum(
        roll.id != secret.id and roll.timestamp >= secret.timestamp - _COUNT_WINDOW_SECONDS for roll in stored_rolls
    )
    # If every stored roll is in the window, earlier ones may have been deleted.
    key = "secret.others_at_least" if other_count == MAX_STORED_ROLLS - 1 else "secret.others"
    await ctx.send_public(Message(heading, layout=_build_cards(secret.text, localizer(key, count=other_count))))


@router.component("reveal")
async def reveal_secret_roll(ctx: CommandContext, roll_id: int) -> None:
    stored_rolls = await ctx.store.secret_rolls.list_rolls(ctx.channel_id, ctx.user_id)
    for secret in stored_rolls:
        if secret.id == roll_id:
            await _post_secret_roll(ctx, secret, stored_rolls)
            return
    raise UserError("stale.secret")
