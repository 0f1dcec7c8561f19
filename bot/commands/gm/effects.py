"""`/gm effect`, and the warning about an effect that cancels itself."""

from collections.abc import Sequence
from functools import partial

from bot.inputs import autocomplete, entry_lookup
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.gm_panel import render_session_home
from bot.interactions.router import Router, Suggestions
from bot.views.common.menus import hash_value
from bot.views.common.message import ButtonStyle, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import escape_markdown
from rules.core import names
from rules.core.enums import EffectScope
from rules.core.errors import UserError
from rules.core.limits import PositiveInt, SignedInt
from rules.model import actions
from rules.model.fighter import Effect, Fighter

router = Router()


async def _suggest_effects(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_gm_context()
    effect_names = dict.fromkeys(
        effect.name for fighter in fight_context.fight_view.fighters for effect in fighter.effects
    )
    return entry_lookup.suggest_names(query, [((name,), name) for name in effect_names])


@router.command("gm effect", target=autocomplete.suggest_groups, name=_suggest_effects)
async def set_effect(
    ctx: CommandContext,
    target: str,
    name: str,
    modifier: SignedInt | None = None,
    rounds: PositiveInt | None = None,
    applies: EffectScope | None = None,
) -> None:
    fight_context = await ctx.get_gm_context()
    target_ids = fight_context.resolve_entity_ids(target, list(fight_context.fight_view.fighters))
    action = actions.SetEffect(target_ids, name, modifier, rounds, applies)
    await ctx.submit_request(action, has_private_options=True)
    await warn_if_cancelling(ctx, fight_context, action)


async def warn_if_cancelling(ctx: CommandContext, fight_context: FightContext, action: actions.SetEffect) -> None:
    """Warn privately if the submitted `action` leaves one modifier on the attacks and defences of opposing sides."""
    if not action.modifier or action.column:
        return
    name, localizer = names.sanitize_text(action.name), ctx.localizer
    effect_key = _hash_effect(name, action.modifier)
    matches = _find_unscoped_effects(fight_context.get_latest_render_context().fight_view.fighters, effect_key)
    if len({fighter.side for fighter, _ in matches if not fighter.is_neutral}) > 1:
        custom_id = build_custom_id("effect_on_attacks", fight_context.record.id, action.rounds, effect_key)
        button = build_button(localizer("effect.limit_to_attacks"), custom_id, ButtonStyle.PRIMARY, "⚔️")
        await ctx.send_ephemeral(Message(localizer("effect.cancels", name=escape_markdown(name)), build_rows(button)))


def _hash_effect(name: str, modifier: int) -> str:
    return hash_value((names.normalize_name(name), modifier))


def _find_unscoped_effects(fighters: Sequence[Fighter], effect_key: str) -> list[tuple[Fighter, Effect]]:
    """Return each effect that applies to every roll and whose `_hash_effect` is `effect_key`, with its fighter."""
    return [
        (fighter, effect)
        for fighter in fighters
        for effect in fighter.effects
        if effect.column is None and _hash_effect(effect.name, effect.modifier) == effect_key
    ]


@router.component("effect_on_attacks")
async def limit_effect_to_attacks(ctx: CommandContext, fight_id: int, rounds: int | None, effect_key: str) -> None:
    fight_context = await ctx.get_gm_context(fight_id)
    matches = _find_unscoped_effects(fight_context.fight_view.fighters, effect_key)
    if not matches:
        raise UserError("effect.changed")
    target_ids, effect = tuple(fighter.id for fighter, _ in matches), matches[0][1]
    action = actions.SetEffect(target_ids, effect.name, effect.modifier, rounds, EffectScope.ATTACK)
    await ctx.submit_request(action, render_panel=partial(render_session_home, fight_context.session))
