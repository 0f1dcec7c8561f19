"""`/gm panel`, and the GM panel's controls for turns, join requests, the computer, the scene and the end."""

from bot.commands.gm import auto, turns
from bot.commands.gm.panel.base import build_enum_options, get_panel, open_panel, read_enum
from bot.interactions.component_dispatch import get_form_values, get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import ResumeAuto
from bot.views.common.forms import FormLayout
from bot.views.common.message import MenuOption, build_checkbox, build_radio_input, build_select_input
from bot.views.common.text import get_side_label
from rules.core import limits
from rules.core.enums import NEUTRAL, Light, Surface, Weather
from rules.core.errors import UserError
from rules.model import actions
lazy from bot.views.fight.gm_panel import pages
lazy from bot.views.fight.gm_panel.fighters import list_ready_npcs
lazy from bot.views.fight.gm_panel.links import render_links

router = Router()


@router.command("gm panel")
async def open_latest_panel(ctx: CommandContext) -> None:
    await show_home(ctx, (await ctx.get_latest_fight_context()).record.id)


@router.component("gm_panel")
async def show_home(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id, allow_ended=True) as panel:
        await panel.show_home()


@router.component("gm_more")
async def show_links(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.show_page(render_links(panel.context))


@router.component("gm_light")
async def set_light(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.SetScene(light=parse_argument(Light, get_selected_values(ctx)[0])))


async def _build_begin_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    localizer, state = ctx.localizer, (await get_panel(ctx, fight_id)).context.fight_view.state
    if not (sides := [side for side in state.sides if side != NEUTRAL]):
        raise UserError("nobody_here")
    options = (MenuOption(get_side_label(side, localizer), side) for side in sides)
    return FormLayout(
        localizer("gm_panel.begin_title"),
        [
            build_select_input("first", localizer("gm_panel.first"), options, hint=localizer("gm_panel.first_hint")),
            build_checkbox("surprise", localizer("gm_panel.surprise")),
        ],
    )


@router.form("gm_begin_form", _build_begin_layout)
async def begin_fight(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values = get_form_values(ctx)
        side = values.get("first")
        if "surprise" in values and side is None:
            raise UserError("gm_panel.surprise_needs_side", box="first")
        action = actions.Begin(surprise=side) if "surprise" in values else actions.Begin(first=side)
        await panel.submit_request(action)
        await turns.explain_hidden_first_side(ctx, panel.fight_context, action)


@router.component("gm_next")
async def end_turn(ctx: CommandContext, fight_id: int, turn: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.EndTurn(), turn=turn)


@router.component("gm_volley")
async def start_volley(ctx: CommandContext, fight_id: int, turn: int, encoded_keys: str) -> None:
    """Let the computer play the selected NPCs once, or every awaited NPC if `encoded_keys` is empty."""
    async with open_panel(ctx, fight_id) as panel:
        ready_npcs = list_ready_npcs(panel.context, panel.require_selection(encoded_keys)) if encoded_keys else []
        attackers = [fighter for fighter in ready_npcs if not fighter.is_neutral]
        if turn != panel.context.fight_view.turn or (encoded_keys and not attackers):
            raise UserError("stale.turn")
        volley = actions.Volley(tuple(fighter.id for fighter in attackers))
        await panel.submit_request(await turns.plan_volley(ctx, panel.fight_context, volley), turn=turn)


@router.component("gm_admit")
async def answer_join_request(ctx: CommandContext, fight_id: int, fighter_id: int, is_admitted: bool) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.AnswerJoinRequest(fighter_id, is_admitted))


@router.component("gm_auto")
async def show_auto_levels(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        record = panel.fight_context.record
        sides = list(dict.fromkeys((*auto.list_playable_sides(record), *record.access.auto_levels)))
        await panel.show_page(pages.render_auto(panel.context, sides[: limits.MAX_SIDES]))


@router.component("gm_level")
async def set_auto_level(ctx: CommandContext, fight_id: int, side: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        level = parse_argument(auto.AutoLevel, get_selected_values(ctx)[0])
        auto.check_side_playable(panel.fight_context.record, side, level)
        await panel.submit_request(auto.build_level_request((side,), level))


@router.component("gm_pause")
async def set_paused(ctx: CommandContext, fight_id: int, should_pause: bool) -> None:
    async with open_panel(ctx, fight_id) as panel:
        record = panel.fight_context.record
        if should_pause == bool(record.access.pause_reason or record.access.is_auto_paused):
            raise UserError("stale.button")
        # An undo pauses only the computer, and toggling would then pause the timers too.
        is_only_auto_paused = record.access.is_auto_paused and not record.access.pause_reason
        request = ResumeAuto() if is_only_auto_paused else turns.build_pause_request(panel.fight_context)
        await panel.submit_request(request, step=record.fight.step)


async def _build_scene_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    localizer, state = ctx.localizer, (await get_panel(ctx, fight_id)).context.fight_view.state
    return FormLayout(
        localizer("gm_panel.scene"),
        [
            build_radio_input(
                "surface",
                localizer("gm_panel.surface"),
                build_enum_options(Surface, state.surface, localizer),
                description=localizer("gm_panel.scene_hint"),
            ),
            build_radio_input(
                "weather", localizer("gm_panel.weather"), build_enum_options(Weather, state.weather, localizer)
            ),
        ],
    )


@router.form("gm_scene_form", _build_scene_layout)
async def set_scene(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(
            actions.SetScene(read_enum(ctx, "surface", Surface), read_enum(ctx, "weather", Weather))
        )


@router.component("gm_end")
async def prompt_end(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.show_page(pages.render_end_confirmation(panel.context))


@router.component("gm_finish")
async def end_fight(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.EndFight())
