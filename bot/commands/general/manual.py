"""`/help` and `/rules`."""

from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.component_dispatch import get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
lazy from bot.views.pages.manual import HelpPage, Topic, render_help_page, render_rules_page

router = Router()


@router.command("help", allow_dm=True)
async def show_help(ctx: CommandContext) -> None:
    await ctx.send_ephemeral(render_help_page(HelpPage.START, ctx.localizer))


@router.component("help")
async def select_help_page(ctx: CommandContext) -> None:
    await ctx.responder.show_panel(
        render_help_page(parse_argument(HelpPage, get_selected_values(ctx)[0]), ctx.localizer)
    )


@router.command("rules", allow_dm=True)
async def show_rules(ctx: CommandContext, topic: Topic = Topic.CHECKS) -> None:
    """Show `topic` from the open fight's rulebook, which is fixed at its start, or else from the guild's."""
    fight_context = await ctx.find_fight_context()
    rulebook = fight_context.fight_view.rules if fight_context else await get_guild_rulebook(ctx)
    await ctx.responder.show_panel(render_rules_page(rulebook, topic, ctx.localizer))


@router.component("rules")
async def select_rules_topic(ctx: CommandContext) -> None:
    await show_rules(ctx, parse_argument(Topic, get_selected_values(ctx)[0]))
