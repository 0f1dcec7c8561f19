"""The part of Details that tells a GM why the computer opponent chose each action."""

from collections.abc import Iterator

from bot.locales import Localizer
from bot.views.common.text import append_remarks, format_name
from bot.views.events import cards, event_text
from rules.model.events import Alternative, Choice, PlannedMove, TurnExplained

_MAX_CHOICES = 20
_MAX_ALTERNATIVES = 3


def render_explanation(event: TurnExplained, localizer: Localizer) -> Iterator[str]:
    yield localizer("explain.heading", level=localizer(f"level.{event.level}"))
    for choice in event.choices[:_MAX_CHOICES]:
        yield from _render_choice(choice, localizer)
    if len(event.choices) > _MAX_CHOICES:
        yield localizer("explain.omitted", count=len(event.choices) - _MAX_CHOICES)
    if any(choice.alternatives for choice in event.choices):
        yield localizer("explain.measure")


def _render_choice(choice: Choice, localizer: Localizer) -> Iterator[str]:
    remarks = [localizer.translate_enum(choice.temperament)] if choice.temperament else []
    if choice.win_percent is not None:
        remarks.append(localizer("explain.win_chance", chance=choice.win_percent))
    name = localizer("explain.fighter", who=format_name(choice.fighter, localizer))
    reason = "fallback" if choice.chosen_index is None else choice.reason
    moves = [move for move in choice.moves if choice.chosen_index is not None]
    yield localizer(f"explain.{reason}", who=append_remarks(name, remarks, localizer))
    yield from (_format_move(move, localizer) for move in moves if not move.is_after_action)
    for index, alternative in enumerate(choice.alternatives):
        if index < _MAX_ALTERNATIVES or index == choice.chosen_index:
            key = "explain.chosen" if index == choice.chosen_index else "explain.alternative"
            yield localizer(key, score=f"{alternative.score:+.1f}", text=_format_alternative(alternative, localizer))
    yield from (_format_move(move, localizer) for move in moves if move.is_after_action)


def _format_move(move: PlannedMove, localizer: Localizer) -> str:
    key = "explain.move_after" if move.is_after_action else "explain.move"
    return localizer(key, cell=move.cell.name, purpose=localizer(f"move_purpose.{move.purpose}"))


def _format_alternative(alternative: Alternative, localizer: Localizer) -> str:
    if attack := alternative.attack:
        return localizer(
            "explain.attack",
            target=format_name(attack.target, localizer),
            means=cards.format_attack_method(attack.weapon, attack.aim, attack.mode, attack.bullets, localizer),
            hit=attack.hit_percent,
            stop=attack.stop_percent,
        )
    if alternative.example:
        return event_text.summarize_event(alternative.example, localizer)
    return localizer("explain.check")
