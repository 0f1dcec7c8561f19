"""/queue and /fight reminders, the Queue buttons, and the queue panel."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from bot.commands.fight import panels
from bot.inputs import autocomplete
from bot.interactions.component_dispatch import parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.sessions.post import selection
from bot.sessions.post.queue import Edit
from bot.store.play_by_post import QueueEntry
from bot.views.common.message import Message
from bot.views.events import speech
from bot.views.fight.queue_panel import QueuePanel, render_queue_panel
from rules.core.errors import UserError
from rules.engine import action_queue
from rules.engine.action_queue import Fallback, QueuedAction
from rules.model.actions import FighterAction, Pass
from rules.model.fighter import Fighter

router = Router()


@router.command("queue", allow_dm=True, as_=autocomplete.suggest_actors)
async def show_queue(ctx: CommandContext, cancel: bool = False, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    fighter = _select_fighter(fight_context) if as_ is None else fight_context.resolve_actor(as_)
    panels.require_controlled_fighter(fight_context, fighter.id)
    if cancel:
        await _cancel_sequence(ctx, fight_context, fighter)
    else:
        await _show_panel(ctx, fight_context.record.id, fighter.id)


@router.component("queue")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    await _show_panel(ctx, fight_id, _select_fighter(await ctx.get_fight_context(fight_id)).id)


@router.component("queue_offer")
async def accept_offer(ctx: CommandContext, fight_id: int, entry_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    for entry in fight_context.session.post.entries:
        if (entry.id, entry.user_id) == (entry_id, ctx.user_id):
            await _confirm_entry(ctx, fight_context, entry)
            return
    raise UserError("queue.stale_offer")


@router.component("queue_edit")
async def handle_control(ctx: CommandContext, fight_id: int, fighter_id: int, control: str) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    fighter, page = panels.require_controlled_fighter(fight_context, fighter_id), 0
    match control:
        case "cancel":
            await _cancel_sequence(ctx, fight_context, fighter)
            return
        case "pass":
            await submit_or_queue(ctx, fight_context, Pass(fighter_id))
            return
        case "run":
            step = fight_context.record.fight.step
            await _update_sequence(
                ctx, fight_context, fighter, lambda queued: replace(queued, status="queued", released_step=step)
            )
        case "remind" | "mute":
            await _set_reminders(ctx, fight_context, is_enabled=control == "remind")
        case "fighter" | "fallback":
            values, page = get_menu_selection(ctx)
            if values and control == "fighter":
                fighter_id = parse_argument(int, values[0])
            elif values:
                await _set_fallback(ctx, fight_context, fighter, values[0])
        case _:
            raise UserError("stale.button")
    await _show_panel(ctx, fight_id, fighter_id, (control, page))


async def submit_or_queue(
    ctx: CommandContext, fight_context: FightContext, action: FighterAction, turn: int | None = None
) -> None:
    """Submit `action` if its fighter may act now. Otherwise queue it, for a button that has said that it will."""
    fight = fight_context.fight_view.fight
    if action_queue.project_next_turn(fight, action.by) is fight:
        await ctx.submit_request(action, turn=turn)
        return
    queued = await fight_context.run_query(lambda: action_queue.build_queued_action(fight, action))
    queued = replace(queued, speech=ctx.speech)
    await _confirm_entry(
        ctx, fight_context, QueueEntry(ctx.interaction.id, fight_context.record.id, ctx.user_id, queued)
    )


@router.command("fight reminders")
async def set_reminders(ctx: CommandContext, enabled: bool = True) -> None:
    await _set_reminders(ctx, await ctx.get_fight_context(), is_enabled=enabled)
    await ctx.send_ephemeral(ctx.localizer("reminder.started" if enabled else "reminder.stopped"))


@router.component("reminder_stop")
async def stop_reminders(ctx: CommandContext, fight_id: int) -> None:
    """Handle the button of a direct message. It uses only the database, since another process may serve the fight."""
    await ctx.store.play_by_post.delete_reminder(fight_id, ctx.user_id)
    await ctx.send_ephemeral(ctx.localizer("reminder.stopped"))


async def _set_reminders(ctx: CommandContext, fight_context: FightContext, *, is_enabled: bool) -> None:
    record = fight_context.record
    if not is_enabled:
        await ctx.store.play_by_post.delete_reminder(record.id, ctx.user_id)
        return
    if not record.guild_id:
        raise UserError("server_only")
    viewer = fight_context.fight_view.viewer
    if not (viewer.is_gm or viewer.owned_ids):
        record.access.check_not_banned(ctx.user_id)
        raise UserError("no_fighter")
    await ctx.sessions.post.reminders.subscribe_user(fight_context.session, record, ctx.user_id, ctx.localizer.language)


def _select_fighter(fight_context: FightContext) -> Fighter:
    """Return the user's fighter with a failed entry, or else one with any entry, or else the first."""
    queued_actions = [
        entry.queued for entry in fight_context.session.post.entries if entry.user_id == fight_context.user_id
    ]
    failed_ids = {queued.fighter_id for queued in queued_actions if queued.has_failed}
    queued_ids = {queued.fighter_id for queued in queued_actions if queued.status == "queued"}
    return min(
        panels.list_controlled_fighters(fight_context),
        key=lambda fighter: (fighter.id not in failed_ids, fighter.id not in queued_ids),
    )


async def _confirm_entry(ctx: CommandContext, fight_context: FightContext, entry: QueueEntry) -> None:
    """Queue `entry`. It inherits the fallback of the fighter's sequence."""
    fighter = panels.require_controlled_fighter(fight_context, entry.queued.fighter_id)

    def add_entry(entries: Sequence[QueueEntry]) -> list[QueueEntry]:
        sequence = selection.list_sequence(entries, ctx.user_id, fighter.id)
        if any(other.id == entry.id for other in sequence):
            return list(entries)
        previous = sequence[-1].queued if sequence else entry.queued
        queued = replace(
            entry.queued, status="queued", fallback=previous.fallback, fallback_target_id=previous.fallback_target_id
        )
        return selection.add_entry(entries, entry._replace(queued=queued))

    removed_entries = await _edit_entries(ctx, fight_context, add_entry)
    await _show_panel(ctx, entry.fight_id, fighter.id)
    await _return_speech(ctx, fighter, removed_entries)


async def _cancel_sequence(ctx: CommandContext, fight_context: FightContext, fighter: Fighter) -> None:
    def remove_sequence(entries: Sequence[QueueEntry]) -> list[QueueEntry]:
        sequence = _require_sequence(entries, ctx.user_id, fighter)
        return [entry for entry in entries if entry not in sequence]

    removed_entries = await _edit_entries(ctx, fight_context, remove_sequence)
    await _show_panel(ctx, fight_context.record.id, fighter.id)
    await _return_speech(ctx, fighter, removed_entries)


async def _set_fallback(ctx: CommandContext, fight_context: FightContext, fighter: Fighter, value: str) -> None:
    """Set the fallback from the menu's `value`, which also retries a sequence that has failed."""
    fallback, target_id = (Fallback(value), None) if value in Fallback else (Fallback.ASK, parse_argument(int, value))
    if target_id is not None and fight_context.fight_view.get_fighter(target_id) is None:
        raise UserError("gone")
    await _update_sequence(
        ctx,
        fight_context,
        fighter,
        lambda queued: replace(queued, status="queued", fallback=fallback, fallback_target_id=target_id),
    )


async def _update_sequence(
    ctx: CommandContext, fight_context: FightContext, fighter: Fighter, update: Callable[[QueuedAction], QueuedAction]
) -> None:
    def update_entries(entries: Sequence[QueueEntry]) -> list[QueueEntry]:
        sequence = _require_sequence(entries, ctx.user_id, fighter)
        return [entry._replace(queued=update(entry.queued)) if entry in sequence else entry for entry in entries]

    await _edit_entries(ctx, fight_context, update_entries)


def _require_sequence(entries: Sequence[QueueEntry], user_id: int, fighter: Fighter) -> list[QueueEntry]:
    if sequence := selection.list_sequence(entries, user_id, fighter.id):
        return sequence
    raise UserError("queue.empty", who=fighter.ref)


async def _edit_entries(ctx: CommandContext, fight_context: FightContext, edit: Edit) -> list[QueueEntry]:
    """Apply `edit`, run whatever is then due, and return the entries that `edit` removed."""
    session, post = fight_context.session, ctx.sessions.post
    removed_entries = await post.queue.edit_entries(session, fight_context.record.id, edit)
    post.schedule_update(session)
    await post.wait_for_updates(session)
    return removed_entries


async def _return_speech(ctx: CommandContext, fighter: Fighter, removed_entries: Iterable[QueueEntry]) -> None:
    """Show the speech of each confirmed entry in `removed_entries`, so that the user does not lose the text."""
    for entry in removed_entries:
        if entry.queued.speech and entry.queued.status != "offered":
            notes = [ctx.localizer("queue.unspoken")]
            await ctx.send_ephemeral(speech.render_card(fighter.name, entry.queued.speech, None, notes))


async def _show_panel(
    ctx: CommandContext, fight_id: int, fighter_id: int, open_page: tuple[str, int] = ("", 0)
) -> None:
    """Show the queue in the fight's current state, which an action that has just run may have changed or ended."""
    fight_context = await ctx.get_fight_context_by_id(fight_id)
    record, fighter = fight_context.record, fight_context.fight_view.get_fighter(fighter_id)
    if record.fight.state.is_over or fighter is None:
        await ctx.responder.show_panel(Message(ctx.localizer("queue.finished")))
        return
    panels.require_controlled_fighter(fight_context, fighter_id)
    sequence = selection.list_sequence(fight_context.session.post.entries, ctx.user_id, fighter_id)
    queued_actions = [entry.queued for entry in sequence]
    reminder = await ctx.sessions.post.reminders.find_reminder(fight_id, ctx.user_id)
    is_refused = reminder is not None and bool(reminder.refused_at)
    panel = QueuePanel(
        fighter,
        fight_context.list_controlled_fighters(),
        queued_actions,
        await fight_context.run_query(lambda: action_queue.find_error(fight_context.fight_view.fight, queued_actions)),
        is_waiting=any(
            selection.is_turn_open(record, entry) and (entry.queued.has_failed or selection.is_held(record, entry))
            for entry in sequence
        ),
        has_reminders=(reminder is not None and not is_refused) if record.guild_id else None,
        are_reminders_refused=is_refused,
    )
    await ctx.responder.show_panel(render_queue_panel(fight_context.render_context, panel, open_page))
