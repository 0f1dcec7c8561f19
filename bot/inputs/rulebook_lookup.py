"""Loads the rulebook that applies outside a fight. A fight stores its own."""

from bot.interactions.context import InteractionContext
from rules.model import rulebook
from rules.model.rulebook import Rulebook


async def get_guild_rulebook(ctx: InteractionContext) -> Rulebook:
    """Return the guild's rulebook, or the standard rulebook in a direct message."""
    if ctx.interaction.guild_id is None:
        return rulebook.get_standard_rulebook()
    return (await ctx.store.guild_settings.load_settings(ctx.guild_id)).build_rulebook()
