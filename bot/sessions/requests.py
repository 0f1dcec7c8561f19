"""Requests that a session accepts besides game actions, and who submits them."""

from typing import NamedTuple

from bot.store.fights.timers import Timers
from rules.core.record import Action, Record
from rules.model.matches import Entrant, Match
from rules.model.sheet import Sheet


class Requester(NamedTuple):
    """`is_privileged` skips authorization: for timers, and for commands that have done their own check.

    `speech` is sanitized text that the acting fighter says in the same step.
    """

    user_id: int
    interaction_id: int | None = None
    is_privileged: bool = False
    speech: str = ""


TIMER_REQUESTER = Requester(0, is_privileged=True)


class StartFight(Record, frozen=True):
    title: str
    language: str


class StartTimedFight(StartFight, frozen=True):
    timers: Timers


class SetTimers(Record, frozen=True):
    """Give the fight its own `timers`, or with None those of its guild."""

    timers: Timers | None


class RewindSteps(Record, frozen=True):
    step_count: int = 1
    is_redo: bool = False


class AddGm(Record, frozen=True):
    user_id: int


class AssignFighters(Record, frozen=True):
    fighter_ids: tuple[int, ...]
    user_id: int


class BanUser(Record, frozen=True):
    user_id: int


class TakeOver(Record, frozen=True):
    pass


class TogglePause(Record, frozen=True):
    """Pause or resume the timers. `is_idle` marks the automatic pause after a round with no user request."""

    is_idle: bool = False


class SetAutoLevel(Record, frozen=True):
    """Let the computer play `sides` at `level`, or stop it if `level` is empty."""

    sides: tuple[str, ...]
    level: str


class PauseAuto(Record, frozen=True):
    """Pause the automatic sides. `is_at_limit` marks the pause after too many steps with no user request."""

    is_at_limit: bool = False


class ResumeAuto(Record, frozen=True):
    pass


class EnterMatch(Record, frozen=True):
    """Join an arena fight, or accept a duel, with a fighter made from `sheet`."""

    sheet: Sheet
    entrant: Entrant


class StartMatch(StartFight, frozen=True):
    match: Match
    entry: EnterMatch
    invited_user_id: int = 0


class DeclineDuel(Record, frozen=True):
    pass


class CloseAbandoned(Record, frozen=True):
    """Close an idle match. With `may_close_own`, a match whose only player is the requester need not be idle."""

    may_close_own: bool


class ForfeitAbsent(Record, frozen=True):
    """Remove the other players for whom the match has waited too long."""


class ConsentToUndo(Record, frozen=True):
    """Grant the undo that the player of fighter `asker_id` requested when the duel was at `step`."""

    step: int
    asker_id: int


class Speak(Record, frozen=True):
    """Make fighter `by` say `Requester.speech`, without acting."""

    by: int


class SetPortrait(Record, frozen=True):
    """`portrait` is the hash of a stored image, or empty to remove it."""

    fighter_ids: tuple[int, ...]
    portrait: str


CosmeticRequest = Speak | SetPortrait
MatchRequest = EnterMatch | DeclineDuel | CloseAbandoned | ForfeitAbsent | ConsentToUndo
AutoRequest = SetAutoLevel | PauseAuto | ResumeAuto
AccessRequest = AddGm | AssignFighters | BanUser | TakeOver | TogglePause
SessionRequest = (
    Action | StartFight | RewindSteps | SetTimers | MatchRequest | AutoRequest | AccessRequest | CosmeticRequest
)
