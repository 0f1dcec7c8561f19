"""Formatting of timers."""

from bot.locales import Localizer


def format_duration(seconds: int, localizer: Localizer) -> str:
    """Return `seconds` exactly, in days, hours, minutes and seconds, or the phrase for a timer that is off."""
    parts = []
    for key, unit_seconds in (
        ("duration.days", 86400),
        ("duration.hours", 3600),
        ("duration.minutes", 60),
        ("duration.seconds", 1),
    ):
        count, seconds = divmod(seconds, unit_seconds)
        if count:
            parts.append(localizer.pluralize(key, count))
    return localizer("duration.joiner").join(parts) or localizer("duration.off")


def format_timers(turn_seconds: int, defence_seconds: int, localizer: Localizer) -> str:
    return localizer(
        "timers.summary",
        turn=format_duration(turn_seconds, localizer),
        defence=format_duration(defence_seconds, localizer),
    )
