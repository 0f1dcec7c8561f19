"""Answering an attack: by button, by /defend, or by reaction."""

import contextlib

import discord

from bot.inputs import autocomplete
from bot.interactions.context import BotServices, CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import Requester
from bot.store.privacy.user_tables import DM_GUILD_ID
from bot.views.fight import prompts
from rules.core.enums import Standing
from rules.core.errors import UserError
from rules.model.actions import Defend

router = Router()

_DELIVERY_TIMEOUT_SECONDS = 10.0
_MAX_SUGGESTIONS = 8
# Some keyboards append a variation selector to an emoji, and others omit it.
_DEFENCES_BY_EMOJI = frozendict(
    {emoji.rstrip("\ufe0f"): Standing(defence) for defence, emoji in prompts.DEFENCE_EMOJI.items()}
)


@router.command("defend", allow_dm=True, as_=autocomplete.suggest_actors)
async def choose_defence(ctx: CommandContext, how: Standing, always: bool = False, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    fight_view = fight_context.fight_view
    defender_ids = list(dict.fromkeys(prompt.defender_id for prompt in fight_view.prompts))
    is_standing_choice = always or how is Standing.ASK
    if (
        as_ is None
        and fight_view.viewer.is_gm
        and not is_standing_choice
        and not any(fighter.id in defender_ids for fighter in fight_context.list_controlled_fighters())
    ):
        # A GM who controls no prompted fighter answers for the only prompted one.
        if len(defender_ids) != 1:
            names = [fighter.name for fighter in map(fight_view.get_fighter, defender_ids) if fighter]
            raise UserError("say_who" if defender_ids else "nobody_waiting", suggestions=names[:_MAX_SUGGESTIONS])
        await ctx.submit_request(Defend(defender_ids[0], how))
    else:
        defender = fight_context.resolve_actor(as_, lambda fighter: fighter.id in defender_ids)
        await ctx.submit_request(Defend(defender.id, how, always))


@router.component("defend")
async def answer_prompt(ctx: CommandContext, fight_id: int, prompt_id: int, defence: Standing, always: bool) -> None:
    for prompt in (await ctx.get_fight_context(fight_id)).fight_view.prompts:
        if prompt.id == prompt_id:
            request = Defend(prompt.defender_id, defence, always, prompt_id)
            await ctx.submit_request(request, closed_phrase_key="prompt.closed")
            return
    raise UserError("stale.prompt")


@router.component("guard")
async def show_prompt(ctx: CommandContext, fight_id: int) -> None:
    """Handle the board's Defend button: show a prompt that the user may answer, preferring their own fighter's."""
    fight_context = await ctx.get_fight_context(fight_id)
    viewer, open_prompts = fight_context.fight_view.viewer, fight_context.fight_view.prompts
    own_prompts = [prompt for prompt in open_prompts if prompt.defender_id in viewer.owned_ids]
    allowed_prompts = own_prompts or (open_prompts if viewer.is_gm else ())
    if not allowed_prompts:
        raise UserError("nobody_waiting")
    await ctx.send_ephemeral(prompts.render_prompt(fight_context.render_context, allowed_prompts[0]))


async def handle_reaction(services: BotServices, bot_user_id: int, reaction: discord.RawReactionActionEvent) -> None:
    """Answer the prompt that `reaction` is on. A reaction has no ephemeral response, so `UserError` is ignored."""
    defence = _DEFENCES_BY_EMOJI.get((reaction.emoji.name or "").rstrip("\ufe0f"))
    if defence is None or reaction.user_id == bot_user_id or reaction.message_author_id not in (None, bot_user_id):
        return
    session = await services.sessions.get_session(reaction.guild_id or DM_GUILD_ID, reaction.channel_id)
    if reaction.message_id not in session.delivery.prompt_message_ids.values():
        # A user can react to a prompt before the HTTP response with its message id arrives.
        await session.delivery.wait_for_delivery(_DELIVERY_TIMEOUT_SECONDS)
    if (record := session.record) is None:
        return
    for prompt in record.fight.state.prompts:
        if session.delivery.prompt_message_ids.get(prompt.id) == reaction.message_id:
            with contextlib.suppress(UserError):
                services.rate_limiter.check_limit(reaction.user_id)
                action = Defend(prompt.defender_id, defence, prompt=prompt.id)
                await services.sessions.submit_request(
                    session.guild_id, session.channel_id, Requester(reaction.user_id), action, fight_id=record.id
                )
