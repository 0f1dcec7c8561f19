"""The Attack button and its panel."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from bot.commands.fight import attack_draft, panels
from bot.commands.fight.queue import submit_or_queue
from bot.interactions.component_dispatch import get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common.forms import FormLayout, build_form
from bot.views.common.message import Message, build_custom_id
from bot.views.events import speech
from bot.views.fight import attack_panel
from rules.analysis.odds import OddsCalculator
from rules.core import limits, names
from rules.core.enums import Aim
from rules.core.errors import UserError
from rules.engine.action_queue import project_next_turn
from rules.engine.move_options import suggest_approach
from rules.model.actions import Attack
from rules.model.fight import Fight
from rules.model.fighter import Fighter

router = Router()


@router.component("attack")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    ready_fighters = panels.require_ready_fighters(fight_context, panels.list_controlled_fighters(fight_context))
    await _show_default_panel(ctx, fight_context, ready_fighters[0])


@router.component("attack_as")
async def open_panel_as(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await _show_default_panel(ctx, fight_context, panels.require_controlled_fighter(fight_context, fighter_id))


@router.component("draft")
async def handle_control(ctx: CommandContext, fight_id: int, turn: int, control: str, encoded_attack: str) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    action = attack_draft.decode_attack(fight_context, encoded_attack)
    build_draft = partial(attack_draft.build_draft, fight_context, action)
    if control == "go" and (draft := await fight_context.run_query(build_draft)).friendly_targets:
        get_custom_id = partial(_build_control_id, fight_context, draft.action)
        await ctx.responder.show_panel(
            attack_panel.render_ally_confirmation(fight_context.render_context, draft, get_custom_id)
        )
    elif control in ("go", "sure"):
        await submit_or_queue(ctx, fight_context, action, turn)
    elif control == "back":
        await _show_panel(ctx, fight_context, action)
    elif control == "wall":
        await _toggle_cover(ctx, fight_context, action)
    else:
        values, page = get_menu_selection(ctx)
        if values:
            action = await fight_context.run_query(partial(_apply_selection, fight_context, action, control, values))
        await _show_panel(ctx, fight_context, action, (control, page))


@router.component("through")
async def submit_durability(ctx: CommandContext, fight_id: int, turn: int, encoded_attack: str) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    action = attack_draft.decode_attack(fight_context, encoded_attack)
    with attribute_errors_to_input("durability"):
        action = _set_cover_durability(action, get_form_values(ctx).get("durability", ""))
    await _show_panel(ctx, fight_context, action)


async def _build_speech_layout(ctx: CommandContext, *_: object) -> FormLayout:
    return FormLayout(ctx.localizer("speech.attack"), [speech.build_speech_input(ctx.localizer)])


@router.form("attack_form", _build_speech_layout)
async def submit_with_speech(ctx: CommandContext, fight_id: int, turn: int, encoded_attack: str) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    await submit_or_queue(ctx, fight_context, attack_draft.decode_attack(fight_context, encoded_attack), turn)


def _apply_selection(fight_context: FightContext, action: Attack, control: str, values: list[str]) -> Attack:
    match control:
        case "by":
            return attack_draft.build_default_attack(
                fight_context,
                panels.require_controlled_fighter(fight_context, parse_argument(int, values[0])),
            )
        case "at":
            # An entered durability applied only to the previous target's cover.
            return replace(action, targets=tuple(parse_argument(int, value) for value in values), through=None)
        case "aim":
            return replace(action, aim=None if values[0] == attack_panel.UNAIMED else parse_argument(Aim, values[0]))
        case "use":
            for method in attack_draft.build_draft(fight_context, action).available_methods:
                if method.option_value == values[0]:
                    return replace(action, weapon=method.item.weapon.name, mode=method.mode, bullets=method.bullets)
    raise UserError("stale.button")


async def _toggle_cover(ctx: CommandContext, fight_context: FightContext, action: Attack) -> None:
    """Toggle shooting through cover, and show a form if the cover's durability is unknown."""
    toggled = replace(action, pierce=not action.pierce and action.through is None, through=None)
    chances_or_error = await fight_context.run_query(lambda: _get_hit_chances(fight_context.fight_view.fight, toggled))
    if isinstance(chances_or_error, UserError) and chances_or_error.reason == "no_line.how_thick":
        if fight_context.record.access.match:
            raise chances_or_error
        custom_id = build_custom_id(
            "through",
            fight_context.render_context.fight_id,
            fight_context.fight_view.turn,
            attack_draft.encode_attack(action),
        )
        await ctx.responder.show_form(build_form(custom_id, ctx.localizer))
    else:
        await _show_panel(ctx, fight_context, toggled)


def _set_cover_durability(action: Attack, text: str) -> Attack:
    if (durability := names.parse_integer(text)) is None:
        raise UserError("not_a_number", field="cover_durability", text=text[:20])
    return limits.validate_record(replace(action, through=durability))


def _build_control_id(fight_context: FightContext, action: Attack, control: str) -> str:
    fight_id, turn = fight_context.render_context.fight_id, fight_context.fight_view.turn
    if control == attack_panel.SPEECH_CONTROL:
        return build_custom_id("attack_form", fight_id, turn, attack_draft.encode_attack(action))
    return build_custom_id("draft", fight_id, turn, control, attack_draft.encode_attack(action))


async def _show_panel(
    ctx: CommandContext, fight_context: FightContext, action: Attack, menu_page: tuple[str, int] = ("", 0)
) -> None:
    await ctx.responder.show_panel(
        await fight_context.run_query(lambda: render_panel(fight_context, action, menu_page))
    )


async def _show_default_panel(ctx: CommandContext, fight_context: FightContext, attacker: Fighter) -> None:
    await ctx.responder.show_panel(
        await fight_context.run_query(partial(render_default_panel, fight_context, attacker))
    )


def render_default_panel(fight_context: FightContext, attacker: Fighter) -> Message:
    return render_panel(fight_context, attack_draft.build_default_attack(fight_context, attacker))


def render_panel(fight_context: FightContext, action: Attack, menu_page: tuple[str, int] = ("", 0)) -> Message:
    """Render the panel for `action`. It measures the map, so call it through `FightContext.run_query`."""
    draft = attack_draft.build_draft(fight_context, action)
    panels.require_ready_fighters(fight_context, [draft.attacker])
    ready_fighters = panels.require_ready_fighters(fight_context, panels.list_controlled_fighters(fight_context))
    chances_or_error = _get_hit_chances(fight_context.fight_view.fight, draft.action, (None, *draft.aims))
    return attack_panel.render_attack_panel(
        fight_context.render_context,
        draft,
        ready_fighters,
        chances_or_error,
        partial(_build_control_id, fight_context, draft.action),
        menu_page,
    )


def _get_hit_chances(
    fight: Fight, action: Attack, aims: Sequence[Aim | None] = ()
) -> attack_panel.AttackChances | UserError:
    """Return the chances of `action` and of each of `aims`, or the error that makes `action` illegal."""
    try:
        calculator = OddsCalculator(project_next_turn(fight, action.by), action)
    except UserError as error:
        return suggest_approach(fight, action, error)
    return attack_panel.AttackChances(
        calculator.hit_chances, calculator.get_aim_chances(aims), calculator.bystander_chances
    )
