"""Text for a ram or a leap and all of its consequences. The log and the result cards share it."""

from collections.abc import Iterator, Sequence

from bot.locales import Localizer
from bot.views.common.text import format_name
from bot.views.events import calculations, cards
from rules.model.events import (
    CheckRolled,
    ConditionChanged,
    DamageApplied,
    Event,
    VehicleDamaged,
)


def render_check(event: CheckRolled, consequences: Sequence[Event], localizer: Localizer) -> cards.TextBlock:
    """Return the subject, the roll with its outcome, and then the effects."""
    assert event.vehicle
    heading = localizer(
        "chase.ram" if event.purpose == "ram" else "chase.leap",
        who=format_name(event.subject, localizer),
        target=format_name(event.vehicle, localizer),
    )
    outcome = f"{calculations.format_rolls(event.check)} · {format_outcome(event, localizer)}"
    check_text = calculations.format_check(event.check, localizer)
    lines = [heading, outcome, *_generate_effect_lines(consequences, localizer)]
    return cards.TextBlock(lines, [check_text] if check_text else [])


def format_outcome(event: CheckRolled, localizer: Localizer) -> str:
    if event.purpose == "ram":
        return localizer("chase.ram_won" if event.check.successes else "chase.ram_lost")
    return localizer("chase.leap_won" if event.check.successes else "chase.leap_lost")


def _generate_effect_lines(events: Sequence[Event], localizer: Localizer) -> Iterator[str]:
    """Yield a line for each vehicle's damage or condition, then one for each fighter's blow with its own effects."""
    blow_indexes = [index for index, event in enumerate(events) if isinstance(event, DamageApplied)]
    vehicle_events = [event for event in events if _concerns_vehicle(event)]
    for event in vehicle_events:
        match event:
            case VehicleDamaged():
                yield localizer(
                    "chase.damaged",
                    who=format_name(event.subject, localizer),
                    damage=event.damage,
                    total=event.total,
                    durability=event.durability,
                )
            case ConditionChanged(condition="wrecked"):
                yield localizer("story.wrecked", who=format_name(event.subject, localizer))
            case CheckRolled():
                (result,) = cards.list_effect_lines([event], localizer)
                yield localizer("chase.control", who=format_name(event.subject, localizer), result=result)
            case _:
                yield from cards.list_effect_lines([event], localizer)
    for start, stop in zip(blow_indexes, [*blow_indexes[1:], len(events)], strict=False):
        blow, *effects = (event for event in events[start:stop] if not _concerns_vehicle(event))
        assert isinstance(blow, DamageApplied)
        assert blow.part
        yield localizer(
            "chase.impact",
            who=format_name(blow.subject, localizer),
            part=localizer.translate_enum(blow.part),
            effects=localizer("joiner.sentences").join(cards.list_effect_lines(effects, localizer)),
        )


def _concerns_vehicle(event: Event) -> bool:
    if isinstance(event, ConditionChanged):
        return event.condition in ("wrecked", "out_of_control")
    return isinstance(event, VehicleDamaged) or (isinstance(event, CheckRolled) and event.purpose == "control")
