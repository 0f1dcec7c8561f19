"""/fight timers, and the Timers button with its panel and form."""

from bot.inputs.durations import parse_duration
from bot.interactions.component_dispatch import get_form_values, get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.sessions.deadlines import get_guild_timers, get_timers
from bot.sessions.post.pace import TIMERS_BY_PACE, Pace
from bot.sessions.requests import SetTimers
from bot.store.fights.timers import MAX_TIMER_SECONDS, MIN_TIMER_SECONDS, Timers
from bot.store.guild_settings import GuildSettings
from bot.views.common.context import RenderContext
from bot.views.common.durations import format_duration, format_timers
from bot.views.common.forms import FormLayout
from bot.views.common.message import MenuOption, Message, build_text_input
from bot.views.fight.timers_panel import render_timers_panel
from rules.core.errors import UserError

router = Router()

_GUILD_PRESET = "server"


@router.command("fight timers")
async def set_timers(ctx: CommandContext, turn: str | None = None, defence: str | None = None) -> None:
    if turn is None and defence is None:
        await _show_panel(ctx, await ctx.get_gm_context())
    else:
        await ctx.submit_request(SetTimers(_parse_timers(await ctx.get_gm_context(), turn, defence)))


@router.component("timers")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    await _show_panel(ctx, await ctx.get_gm_context(fight_id))


@router.component("timers_preset")
async def apply_preset(ctx: CommandContext, fight_id: int) -> None:
    fight_context, value = await ctx.get_gm_context(fight_id), get_selected_values(ctx)[0]
    await _submit_timers(
        ctx, fight_context, None if value == _GUILD_PRESET else TIMERS_BY_PACE[parse_argument(Pace, value)]
    )


async def _build_form_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    fight_context, localizer = await ctx.get_gm_context(fight_id), ctx.localizer
    timers = get_timers(fight_context.record, fight_context.session.guild_settings)
    inputs = [
        build_text_input(
            name, label, value=format_duration(seconds, localizer), description=localizer("timers.hint"), required=True
        )
        for name, label, seconds in (
            ("turn", localizer("timers.turn_box"), timers.turn_seconds),
            ("defence", localizer("timers.defence_box"), timers.defence_seconds),
        )
    ]
    return FormLayout(localizer("button.timers"), inputs)


@router.form("timers_form", _build_form_layout)
async def apply_form(ctx: CommandContext, fight_id: int) -> None:
    fight_context, values = await ctx.get_gm_context(fight_id), get_form_values(ctx)
    await _submit_timers(ctx, fight_context, _parse_timers(fight_context, values.get("turn"), values.get("defence")))


def _parse_timers(fight_context: FightContext, turn: str | None, defence: str | None) -> Timers:
    """Return the timers in effect, with each of `turn` and `defence` that is given."""
    timers = get_timers(fight_context.record, fight_context.session.guild_settings)
    return Timers(
        timers.turn_seconds if turn is None else _parse_timer("turn", turn),
        timers.defence_seconds if defence is None else _parse_timer("defence", defence),
    )


def _parse_timer(input_name: str, text: str) -> int:
    with attribute_errors_to_input(input_name):
        seconds = parse_duration(text)
        if seconds and not MIN_TIMER_SECONDS <= seconds <= MAX_TIMER_SECONDS:
            raise UserError("duration.out_of_range", text=text, least=MIN_TIMER_SECONDS)
        return seconds


async def _submit_timers(ctx: CommandContext, fight_context: FightContext, timers: Timers | None) -> None:
    settings = fight_context.session.guild_settings
    await ctx.submit_request(
        SetTimers(timers), render_panel=lambda context, _: _render_panel(context, timers, settings)
    )


async def _show_panel(ctx: CommandContext, fight_context: FightContext) -> None:
    """Send the panel as a new message, so that the panel whose button opened it stays in place."""
    await ctx.send_ephemeral(
        _render_panel(
            fight_context.render_context, fight_context.record.access.timers, fight_context.session.guild_settings
        )
    )


def _render_panel(context: RenderContext, own_timers: Timers | None, settings: GuildSettings) -> Message:
    localizer = context.localizer

    def build_preset(label: str, value: str, timers: Timers) -> MenuOption:
        return MenuOption(label, value, format_timers(timers.turn_seconds, timers.defence_seconds, localizer))

    presets = [
        *(build_preset(localizer.translate_enum(pace), pace, timers) for pace, timers in TIMERS_BY_PACE.items()),
        build_preset(localizer("timers.server"), _GUILD_PRESET, get_guild_timers(settings)),
    ]
    timers = own_timers or get_guild_timers(settings)
    return render_timers_panel(
        context, timers.turn_seconds, timers.defence_seconds, presets, is_own=own_timers is not None
    )
