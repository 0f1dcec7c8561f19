"""The aftermath, which replaces the board when a fight ends: the winner, and each fighter's condition and best blow."""

from collections.abc import Iterator, Mapping
from itertools import batched
from typing import NamedTuple

from bot.views.common import anatomy, buttons, condition, layout, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import Component, Message, build_rows
from bot.views.common.pagination import select_fitting_entries
from bot.views.common.text import (
    escape_markdown,
    format_clock,
    format_name,
    format_name_list,
    format_side,
    get_utf16_length,
)
from bot.views.fight import matches
from rules.analysis.best_blows import Blow
from rules.core.enums import RecoveryStatus
from rules.core.record import EntityRef
from rules.mechanics import healing
from rules.model.fight import get_elapsed_seconds
from rules.model.fighter import Fighter
from rules.model.matches import ArenaMatch

_VICTORY_COLOUR = 0xF1C40F
_MAX_NPCS = 3
_BUTTONS_PER_ROW = 2
_MAX_LISTED_NAMES = 4


class FightOutcome(NamedTuple):
    """What the final state of a fight lacks: each fighter's best blow, and the winner or else those who escaped."""

    best_blows: Mapping[int, Blow] = frozendict()
    winning_side: str | None = None
    escaped: tuple[EntityRef, ...] = ()


def render_aftermath(context: RenderContext, outcome: FightOutcome) -> Message | None:
    """Render the aftermath as one message, or return None if the match was declined or abandoned."""
    match, fight_view = context.match, context.fight_view
    if match and match.winner is None:
        return None
    winner = match.winner if match else outcome.winning_side if fight_view.round else None
    players = [fighter for fighter in fight_view.fighters if not fighter.npc]
    winners = [fighter for fighter in players if fighter.side == winner]
    header = "\n".join(_generate_heading_lines(context, outcome, winner, winners))
    advice = "" if match else "\n".join(_generate_advice_lines(context, players))
    entries = [_format_fighter(context, fighter, outcome) for fighter in (*players, *_list_best_npcs(context, outcome))]
    body = _join_entries(context, entries, layout.MAX_LAYOUT_LENGTH - get_utf16_length(header + advice))
    card = layout.build_card(
        layout.build_text(header),
        *(*(layout.build_separator(), layout.build_text(text)) for text in (body, advice) if text),
        colour=_VICTORY_COLOUR if winners else outcome_style.NEUTRAL_COLOUR,
    )
    actions = [
        *(matches.build_rematch_buttons(context) if match else _build_recovery_buttons(context, players)),
        *([buttons.build_named_button(context, "save_fighter")] if list_saveable_fighters(context) else []),
        buttons.build_named_button(context, "log"),
    ]
    rows = [*build_rows(*row) for row in batched(actions, _BUTTONS_PER_ROW, strict=False)]
    return Message(rows=rows, layout=[card])


def list_saveable_fighters(context: RenderContext) -> list[Fighter]:
    """Return the players' fighters that are no saved character: in a match, only those made from typed numbers."""
    fighters = [
        fighter
        for fighter in context.fight_view.fighters
        if not (fighter.npc or fighter.claim) and fighter.id in context.owner_ids_by_fighter
    ]
    if context.match is None:
        return [fighter for fighter in fighters if not fighter.is_dead]
    entrants = context.match.entrants
    return [fighter for fighter in fighters if not (entrants[fighter.id].character_id or entrants[fighter.id].template)]


def _generate_heading_lines(
    context: RenderContext, outcome: FightOutcome, winner: str | None, winners: list[Fighter]
) -> Iterator[str]:
    localizer, state = context.localizer, context.fight_view.state
    if winners and context.match:
        names = [escape_markdown(fighter.name) for fighter in winners]
        heading = localizer("aftermath.won", who=format_name_list(names, localizer))
    elif winner:
        key = "aftermath.lost" if isinstance(context.match, ArenaMatch) else "aftermath.won"
        heading = localizer(key, who=format_side(winner, localizer))
    elif outcome.escaped:
        names = [format_name(fighter, localizer) for fighter in outcome.escaped]
        heading = localizer("aftermath.escaped", who=format_name_list(names, localizer, _MAX_LISTED_NAMES))
    else:
        heading = localizer("aftermath.draw" if context.match else "aftermath.over")
    yield f"## {heading}"
    clock = format_clock(get_elapsed_seconds(state.round + 1))
    duration = localizer("aftermath.duration", round=state.round, time=clock) if state.round else ""
    if subtitle := " · ".join(filter(None, (duration, escape_markdown(state.title)))):
        yield f"-# {subtitle}"
    if isinstance(context.match, ArenaMatch):
        yield from matches.generate_ladder_lines(context, context.match)


def _list_best_npcs(context: RenderContext, outcome: FightOutcome) -> list[Fighter]:
    npcs = [fighter for fighter in context.fight_view.fighters if fighter.npc and fighter.id in outcome.best_blows]
    return sorted(npcs, key=lambda npc: outcome.best_blows[npc.id].severity, reverse=True)[:_MAX_NPCS]


def _format_fighter(context: RenderContext, fighter: Fighter, outcome: FightOutcome) -> str:
    localizer = context.localizer
    lines = [f"**{escape_markdown(fighter.name)}** {condition.format_wound_track(fighter)}"]
    # The fighters of a match are copies, whose wounds are not saved.
    keeps_wounds = not (context.match or fighter.npc or fighter.is_dead)
    health = condition.describe_health_or_unhurt(
        context.fight_view.rules, fighter, localizer, show_recovery=keeps_wounds
    )
    if not keeps_wounds:
        lines[0] += f" {health[0]}"
    if blow := outcome.best_blows.get(fighter.id):
        lines.append(
            localizer(
                "aftermath.best_blow",
                rank=localizer.translate_enum(blow.rank),
                target=format_name(blow.target, localizer),
                part=anatomy.select_localizer(localizer, blow.target.animal).translate_enum(blow.part),
                weapon=format_name(blow.weapon, localizer),
            )
        )
    if keeps_wounds:
        lines.append(localizer("aftermath.home", health=localizer.join_list(health)))
    return "\n".join(lines)


def _join_entries(context: RenderContext, entries: list[str], max_length: int) -> str:
    """Join as many of `entries` as fit in `max_length`, with a blank line after each, then the count of the rest."""
    texts = select_fitting_entries(entries, max_length, separator_length=2)
    if omitted_count := len(entries) - len(texts):
        texts.append(context.localizer("aftermath.more", count=omitted_count))
    return "\n\n".join(texts)


def _generate_advice_lines(context: RenderContext, players: list[Fighter]) -> Iterator[str]:
    """Yield who has an injury that needs treatment, and how each kind is treated."""
    localizer = context.localizer

    def join_names(fighters: list[Fighter]) -> str:
        return format_name_list([escape_markdown(fighter.name) for fighter in fighters], localizer, _MAX_LISTED_NAMES)

    survivors = [fighter for fighter in players if not fighter.is_dead]
    untreated = [fighter for fighter in survivors if healing.needs_treatment(fighter)]
    blinded = [
        fighter for fighter in survivors if any(injury.mending is RecoveryStatus.BLIND for injury in fighter.disabled)
    ]
    if saved_fighters := [fighter for fighter in untreated if fighter.claim]:
        yield localizer("aftermath.treat", names=join_names(saved_fighters))
    if unsaved_fighters := [fighter for fighter in untreated if not fighter.claim]:
        yield localizer("aftermath.save_and_treat", names=join_names(unsaved_fighters))
    if blinded:
        yield localizer("aftermath.treat_eye", names=join_names(blinded))


def _build_recovery_buttons(context: RenderContext, players: list[Fighter]) -> Iterator[Component]:
    """Yield the GM's buttons that apply to the saved characters among `players`."""
    saved_fighters = [fighter for fighter in players if fighter.claim and not fighter.is_dead]
    if any(map(healing.needs_treatment, saved_fighters)):
        yield buttons.build_named_button(context, "treat")
    if any(fighter.wounds or fighter.disabled for fighter in saved_fighters):
        yield buttons.build_named_button(context, "days")
