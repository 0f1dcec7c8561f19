"""The accent colour and heading of a card that reports an outcome."""

from collections.abc import Iterable

from bot.views.common import layout
from bot.views.common.message import Component
from rules.core.enums import Rank

NEUTRAL_COLOUR = 0x80848E
DEFENDED_COLOUR = 0x4F9DDE
SUCCESS_COLOUR = 0x3BA55D
FAILURE_COLOUR = 0xED4245
WARNING_COLOUR = 0xF0A232
INFO_COLOUR = 0x5865F2
SECRET_COLOUR = 0x9B6BDF
RANK_COLOURS = frozendict(
    {
        Rank.UNHURT: NEUTRAL_COLOUR,
        Rank.SCRATCH: 0xF2DC6B,
        Rank.LIGHT: 0xF5B83D,
        Rank.MEDIUM: 0xF07F2E,
        Rank.SERIOUS: FAILURE_COLOUR,
        Rank.DYING: 0xB3203A,
        Rank.DEAD: 0x7A1230,
    }
)
_MAX_HEADING_LENGTH = 80


def format_heading(line: str) -> str:
    """Return `line` as a heading, unless it is too long to read as one."""
    return f"### {line}" if len(line) <= _MAX_HEADING_LENGTH else line


def build_outcome_cards(lines: Iterable[str], colour: int) -> list[Component]:
    """Return `lines` as cards of `colour`, with the first line as the heading."""
    outcome, *other_lines = lines
    return layout.build_text_cards((format_heading(outcome), *other_lines), colour)


def get_success_colour(*, is_success: bool) -> int:
    return SUCCESS_COLOUR if is_success else FAILURE_COLOUR
