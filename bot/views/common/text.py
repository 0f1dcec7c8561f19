"""Formatting of names, numbers and lists for messages."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from bot.locales import Localizer
from rules.core.record import EntityRef, NamedRecord

# The last alternative is for invitations, which Discord links without a scheme.
_MARKUP = re.compile(r"[\\*_~`|<>\[\]]|:(?! )|^\s*[#+-]|^\s*\d+\.(?= |$)|\.(?=[A-Za-z]{2,3}/)")
_RENDERED_MARKUP = re.compile(r"\\(.)|\*\*|__|~~")


@lru_cache(maxsize=16384)
def escape_markdown(text: str) -> str:
    """Escape user `text` so that Discord shows it literally, with no markup, link, emoji code or mention."""
    return _escape_line(text)


def escape_paragraphs(text: str) -> str:
    """As `escape_markdown`, for a long `text` of several lines. It is not cached."""
    return "\n".join(map(_escape_line, text.split("\n")))


def _escape_line(text: str) -> str:
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", text).replace("@", "@\u200b")


def format_name(named: EntityRef | NamedRecord, localizer: Localizer) -> str:
    return escape_markdown(named.name if isinstance(named, EntityRef) else named.get_name(localizer.language))


def get_side_label(side: str, localizer: Localizer) -> str:
    """Return the unescaped name of `side`, for a button or an autocomplete choice."""
    return localizer.phrases.get(f"side.{side}", side)


def format_side(side: str, localizer: Localizer) -> str:
    return escape_markdown(get_side_label(side, localizer))


def format_number(value: float) -> str:
    return f"{value:g}".replace("-", "−") if isinstance(value, float) else str(value).replace("-", "−")


def format_signed(value: int) -> str:
    return f"+{value}" if value >= 0 else f"−{-value}"


def format_percent(fraction: float | Fraction, decimal_places: int = 0) -> str:
    """Format `fraction` as a rounded percentage that is 0% or 100% only if it is exactly 0 or 1."""
    step = Fraction(1, 100 * 10**decimal_places)
    if 0 < fraction < step:
        return f"<{float(step) * 100:g}%"
    if 1 - step < fraction < 1:
        return f">{float(1 - step) * 100:g}%"
    return f"{round(float(fraction) * 100, decimal_places):g}%"


def format_clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


def format_mention(user_id: int) -> str:
    """Return the mention of `user_id`, or a silhouette for 0, which stands for an erased user."""
    return f"<@{user_id}>" if user_id else "👤"


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def get_utf16_length(text: str) -> int:
    """Return the length of `text` in UTF-16 units, the upper bound of how Discord counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def truncate_text(text: str, limit: int) -> str:
    """Return `text` truncated with an ellipsis to at most `limit` UTF-16 units."""
    if 2 * len(text) <= limit or get_utf16_length(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def format_name_list(names: Sequence[str], localizer: Localizer, max_count: int = 12) -> str:
    """Join `names`. If there are more than `max_count`, end with the count of those omitted."""
    if len(names) <= max_count:
        return localizer.join_list(names)
    return localizer("joiner.more", names=localizer.join_list(names[: max_count - 1]), count=len(names) - max_count + 1)


def append_remarks(text: str, remarks: Sequence[str], localizer: Localizer) -> str:
    """Return `text` followed by any `remarks` in parentheses."""
    return text + localizer("card.remarks", remarks=localizer.join_list(remarks)) if remarks else text


def format_countdown(deadline: int) -> str:
    return f"<t:{deadline}:R>"


def strip_markdown(text: str) -> str:
    """Convert rendered `text` to plain text, for fields in which Discord parses no markup."""
    return _RENDERED_MARKUP.sub(lambda match: match[1] or "", text).replace("@\u200b", "@")
