"""The parts of boards and results that are specific to a match: its opening, its buttons and its ladder records."""

from collections.abc import Iterator

from bot.views.common import buttons, layout
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    ButtonStyle,
    Component,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.sheet import summarize_sheet
from bot.views.common.text import escape_markdown, format_mention
from rules.ai.levels import Level
from rules.core.enums import PLAYERS
from rules.mapgen.presets import get_builtin_maps
from rules.model.catalogue import get_builtin_catalogue
from rules.model.encounters import get_builtin_encounter
from rules.model.fighter import Fighter
from rules.model.matches import DUEL_SIDES, ArenaMatch, DuelMatch


def render_opening(context: RenderContext) -> Message:
    """Render the message above the first board of a match. A challenge notifies the invited user."""
    localizer, match = context.localizer, context.match
    host = _list_player_fighters(context)[0]
    summary = escape_markdown(summarize_sheet(host, localizer))
    sheet_line = f"-# {localizer('sheet.line', label=escape_markdown(host.name), value=summary)}"
    if not isinstance(match, ArenaMatch):
        challenger, opponent = map(format_mention, (*context.get_owner_ids([host.id]), context.invited_user_id))
        challenge = localizer("match.challenge", challenger=challenger, opponent=opponent)
        if match and match.map_name:
            map_name = get_builtin_maps()[match.map_name].get_name(localizer.language)
            challenge += f"\n{localizer('match.duel_map', map=map_name)}"
        return Message(f"{challenge}\n{sheet_line}", mentioned_user_ids=[context.invited_user_id])
    lines = [
        localizer("match.arena", stage=match.stage, level=localizer.translate_enum(Level(match.level))),
        get_builtin_encounter(match.encounter.name).get_description(localizer.language),
        *([localizer("match.deadly")] if match.is_deadly else []),
        localizer("match.first_turn", who=escape_markdown(host.name)),
        sheet_line,
    ]
    if best_stage := match.entrants[host.id].best_stage:
        lines.append(f"-# {localizer('match.best', who=escape_markdown(host.name), stage=best_stage)}")
    return Message(layout=layout.build_text_cards(lines))


def format_first_move_rolls(context: RenderContext, step: int) -> str:
    """Return the rolls for the first move if `step` began a duel, or else an empty string."""
    match = context.match
    if not isinstance(match, DuelMatch) or step != match.begin_step:
        return ""
    rolls_by_side = dict(zip(DUEL_SIDES, match.first_move_rolls, strict=True))
    rolls = (
        f"{escape_markdown(fighter.name)} **{rolls_by_side[fighter.side]}**" for fighter in context.fight_view.fighters
    )
    return context.localizer("match.first_move", rolls=context.localizer.join_list(rolls))


def build_challenge_rows(context: RenderContext) -> list[Component]:
    localizer = context.localizer
    options = [
        MenuOption(sheet.get_name(localizer.language), sheet.name, summarize_sheet(sheet, localizer))
        for sheet in get_builtin_catalogue().ready_made
    ]
    return [
        *build_rows(buttons.build_named_button(context, "accept"), buttons.build_named_button(context, "refuse")),
        build_menu(build_custom_id("accept_as", context.fight_id), localizer("match.accept_as"), options),
    ]


def _list_player_fighters(context: RenderContext) -> list[Fighter]:
    return [fighter for fighter in context.fight_view.fighters if not fighter.npc]


def generate_ladder_lines(context: RenderContext, match: ArenaMatch) -> Iterator[str]:
    """Yield the ladder record of each player after the decided `match`."""
    localizer, won_stage = context.localizer, match.stage if match.winner == PLAYERS else 0
    for fighter in _list_player_fighters(context):
        best_stage, name = match.entrants[fighter.id].best_stage, escape_markdown(fighter.name)
        if won_stage > best_stage:
            yield localizer("match.new_best", who=name, stage=won_stage)
        elif best_stage:
            yield f"-# {localizer('match.best', who=name, stage=best_stage)}"


def build_rematch_buttons(context: RenderContext) -> list[Component]:
    """Return the buttons that start another match after a decided one."""
    match = context.match
    if not isinstance(match, ArenaMatch):
        return [buttons.build_named_button(context, "duel_again")]
    has_won = match.winner == PLAYERS
    rematch_style = ButtonStyle.SECONDARY if has_won else ButtonStyle.PRIMARY
    return [
        *([buttons.build_named_button(context, "next_stage")] if has_won else []),
        build_button(context.localizer("button.rematch"), build_custom_id("rematch", context.fight_id), rematch_style),
        build_button(context.localizer("button.arena_setup"), build_custom_id("arena_setup", match.level)),
    ]
