"""The `/gm` commands that begin, advance, pause, undo and end a fight."""

from typing import Annotated

from msgspec import Meta

from bot.inputs import autocomplete
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.gm_panel import has_timers
from bot.interactions.router import Router, Suggester, Suggestions
from bot.sessions.requests import PauseAuto, ResumeAuto, RewindSteps, TogglePause
from bot.sessions.undo import list_steps
from bot.store.fights.record import FightRecord
from bot.views.common.message import MAX_OPTIONS, ButtonStyle, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import format_side, strip_markdown
from bot.views.events import event_text
from rules.ai.levels import Level
from rules.core import limits, names
from rules.core.errors import UserError
from rules.engine.dispatch import simulate_action
from rules.engine.step_summary import summarize_step
from rules.engine.volley import list_attackers
from rules.mechanics.context import RuleContext
from rules.model import actions
from rules.model.events import Event

router = Router()

FighterCount = Annotated[int, Meta(ge=1, le=limits.MAX_FIGHTERS)]


@router.command(
    "gm begin", first=autocomplete.suggest_belligerent_sides, surprise=autocomplete.suggest_belligerent_sides
)
async def begin_fight(ctx: CommandContext, first: str | None = None, surprise: str | None = None) -> None:
    fight_context = await ctx.get_gm_context()
    action = actions.Begin(*(None if side is None else fight_context.resolve_side(side) for side in (first, surprise)))
    await ctx.submit_request(action)
    await explain_hidden_first_side(ctx, fight_context, action)


async def explain_hidden_first_side(ctx: CommandContext, fight_context: FightContext, action: actions.Begin) -> None:
    """Tell the GM if the side that `action` puts first is wholly hidden, because its turn is then skipped."""
    first_side = action.surprise or action.first
    if first_side and first_side not in fight_context.public_context.fight_view.state.sides:
        await ctx.send_ephemeral(ctx.localizer("story.spring_it", side=format_side(first_side, ctx.localizer)))


@router.component("begin")
async def handle_begin_button(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.Begin())


@router.command("gm next")
async def end_turn(ctx: CommandContext) -> None:
    await ctx.submit_request(actions.EndTurn(), turn=(await ctx.get_gm_context()).fight_view.turn)


@router.component("next")
async def handle_next_button(ctx: CommandContext, fight_id: int, turn: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.EndTurn(), turn=turn)


@router.command("gm volley", attackers=autocomplete.suggest_groups, target=autocomplete.suggest_groups)
async def start_volley(
    ctx: CommandContext, attackers: str | None = None, target: str | None = None, count: FighterCount | None = None
) -> None:
    fight_context = await ctx.get_gm_context()
    attacker_ids: tuple[int, ...] = ()
    if attackers is not None:
        # Hidden fighters are included only if `attackers` does not resolve among the visible ones.
        try:
            attacker_ids = fight_context.resolve_entity_ids(
                attackers, [fighter for fighter in fight_context.fight_view.fighters if not fighter.hidden]
            )
        except UserError:
            attacker_ids = fight_context.resolve_entity_ids(attackers, list(fight_context.fight_view.fighters))
    volley = actions.Volley(attacker_ids, () if target is None else fight_context.resolve_entity_ids(target), count)
    # The label of a selected suggestion counts the hidden members of a group, so the options are private.
    await ctx.submit_request(await plan_volley(ctx, fight_context, volley), has_private_options=attackers is not None)


@router.component("volley")
async def handle_volley_button(ctx: CommandContext, fight_id: int, turn: int) -> None:
    fight_context = await ctx.get_gm_context(fight_id)
    if turn != fight_context.fight_view.turn:
        raise UserError("stale.turn")
    await ctx.submit_request(await plan_volley(ctx, fight_context, actions.Volley()), turn=turn)


async def plan_volley(ctx: CommandContext, fight_context: FightContext, volley: actions.Volley) -> actions.PlayTurn:
    """Return the computer opponent's plan for `volley`, at its side's automatic level or else at normal."""
    fight = fight_context.record.fight
    # This raises the reason for a refusal before the search starts.
    await fight_context.run_query(lambda: simulate_action(fight, volley))
    attackers = list_attackers(RuleContext(fight, ctx.sessions.dice), volley.attackers)[: volley.count]
    level = Level(fight_context.record.access.auto_levels.get(attackers[0].side, Level.NORMAL))
    attacker_ids = [fighter.id for fighter in attackers]
    return await ctx.sessions.opponent.workers.plan_turn(
        fight_context.session, fight, attacker_ids, level, volley.targets
    )


@router.command("gm pause")
async def toggle_pause(ctx: CommandContext) -> None:
    await ctx.submit_request(build_pause_request(await ctx.get_gm_context()))


def build_pause_request(fight_context: FightContext) -> TogglePause | PauseAuto | ResumeAuto:
    """Return the request that toggles the timers and the computer, or raise `UserError` if there are neither."""
    access = fight_context.record.access
    if has_timers(fight_context.session) or access.pause_reason:
        return TogglePause()
    if access.auto_levels:
        return ResumeAuto() if access.is_auto_paused else PauseAuto()
    raise UserError("no_timers")


async def read_step_events(
    ctx: InteractionContext, record: FightRecord, first_depth: int, max_count: int, *, redo: bool
) -> list[tuple[Event, ...]]:
    """Return the events of up to `max_count` steps in the order of undo or redo. The nearest has a depth of 1."""
    history = ctx.store.undo_history
    headers = await list_steps(history, record, first_depth + max_count - 1, redo=redo)
    headers = [header for header in headers if not header.is_adjustment][first_depth - 1 :]
    return [events async for events in history.read_events(record.id, headers)]


def _make_step_suggester(*, redo: bool) -> Suggester:
    async def suggest_steps(ctx: InteractionContext, query: str) -> Suggestions:
        record = (await ctx.get_latest_fight_context()).require_gm().record
        first_depth = min(max(names.parse_integer(query) or 1, 1), limits.MAX_FIGHTERS_EVER)
        summaries = map(summarize_step, await read_step_events(ctx, record, first_depth, MAX_OPTIONS, redo=redo))
        return [
            (f"{depth}: {strip_markdown(event_text.summarize_event(summary, ctx.localizer))}", depth)
            for depth, summary in enumerate(summaries, first_depth)
        ]

    return suggest_steps


@router.command("gm undo", steps=_make_step_suggester(redo=False))
async def undo_steps(ctx: CommandContext, steps: limits.PositiveInt | None = None) -> None:
    fight_context = await ctx.get_latest_fight_context()
    # A manager can close a fight without being its GM, and so can undo that one step.
    is_manager_reopening = fight_context.fight_view.is_over and ctx.can_manage_guild and steps in (None, 1)
    # The label of a picked suggestion, and the count itself, can reveal hidden steps.
    await ctx.submit_request(
        RewindSteps(steps or 1), has_private_options=steps is not None, is_privileged=is_manager_reopening
    )


@router.command("gm redo", steps=_make_step_suggester(redo=True))
async def redo_steps(ctx: CommandContext, steps: limits.PositiveInt | None = None) -> None:
    await ctx.get_gm_context()
    await ctx.submit_request(RewindSteps(steps or 1, is_redo=True), has_private_options=steps is not None)


@router.command("gm end")
async def end_fight(ctx: CommandContext) -> None:
    await prompt_end(ctx, (await ctx.get_gm_context()).render_context.fight_id)


@router.component("end")
async def prompt_end(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    confirm_button = build_button(
        ctx.localizer("button.finish"), build_custom_id("finish", fight_id), ButtonStyle.DANGER, "🏁"
    )
    await ctx.send_ephemeral(Message(ctx.localizer("story.sure_to_end"), build_rows(confirm_button)))


@router.component("finish")
async def confirm_end(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_gm_context(fight_id)
    await ctx.submit_request(actions.EndFight())
