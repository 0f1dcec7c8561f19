"""A stored fight, with the state that undo does not affect: access control, undo position and delivery progress."""

from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from bot.store.fights.timers import NO_DEADLINES, Deadlines, Timers
from rules.core.errors import UserError
from rules.core.record import Record
from rules.model.events import Event
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.matches import Match
from rules.visibility.redaction import Viewer

ERASED_USER_ID = 0
"""Replaces the id of a user who has erased their data: as an author, in an event, and as a fight's only GM."""


class AccessControl(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    """The GMs, owners and banned users of a fight.

    `owners` maps fighter ids to user ids. The GMs control the fighters that have no owner. `auto_levels` maps
    each side that the computer plays to its level, and `is_auto_paused` suspends all of those sides.

    A fight with a `match` has no GM. `invited_user_id` is the challenged user of a duel.

    `timers` replace those of the guild, and only then are `deadlines` stored.
    """

    gm_ids: tuple[int, ...] = field(name="gms")
    language: str
    owners: dict[int, int] = {}
    banned_user_ids: tuple[int, ...] = field(default=(), name="banned")
    pause_reason: Literal["gm", "idle"] | None = field(default=None, name="paused")
    auto_levels: dict[str, str] = {}
    is_auto_paused: bool = False
    match: Match | None = None
    invited_user_id: int = 0
    timers: Timers | None = None
    deadlines: Deadlines = NO_DEADLINES

    @property
    def lead_gm(self) -> int:
        """The user id of the first GM, who controls every fighter that has no owner. A match has none."""
        return self.gm_ids[0]

    @property
    def user_ids(self) -> set[int]:
        return {*self.gm_ids, *self.owners.values(), *self.banned_user_ids, *filter(None, [self.invited_user_id])}

    def build_fight_open_error(self) -> UserError:
        return UserError("match.open") if self.match else UserError("fight_open", user=self.lead_gm)

    def build_gm_only_error(self) -> UserError:
        if self.match:
            return UserError("match.no_gm")
        return UserError("no_gm") if self.lead_gm == ERASED_USER_ID else UserError("gm_only", user=self.lead_gm)

    def check_not_banned(self, user_id: int) -> None:
        """Raise `UserError` if `user_id` is banned from the fight."""
        if user_id in self.banned_user_ids:
            raise UserError("banned")

    @cached_property
    def _fighter_ids_by_owner(self) -> dict[int, frozenset[int]]:
        fighter_ids_by_owner: dict[int, set[int]] = {}
        for fighter_id, user_id in self.owners.items():
            fighter_ids_by_owner.setdefault(user_id, set()).add(fighter_id)
        return {user_id: frozenset(fighter_ids) for user_id, fighter_ids in fighter_ids_by_owner.items()}

    def get_viewer(self, user_id: int, *, open_numbers: bool) -> Viewer:
        return Viewer(user_id in self.gm_ids, self._fighter_ids_by_owner.get(user_id, frozenset()), open_numbers)


class UndoPosition(Record, frozen=True):
    """`head_step` is the step that undo would revert, or 0. Redo pops steps from the end of `redo_stack`.

    `cosmetic_step_count` counts the latest consecutive steps that only add speech or change a portrait.
    """

    head_step: int = field(default=0, name="top")
    redo_stack: tuple[int, ...] = field(default=(), name="redo")
    cosmetic_step_count: int = 0


class DeliveryState(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What the channel has received: steps up to `last_delivered_step`, the board, prompts and join requests."""

    last_delivered_step: int = field(default=0, name="shown")
    board_message_id: int | None = field(default=None, name="board")
    prompt_message_ids: dict[int, int] = field(default={}, name="prompts")
    join_message_ids: dict[int, int] = {}


class FightRecord(Struct, frozen=True):
    id: int
    guild_id: int
    channel_id: int
    fight: Fight
    access: AccessControl
    history: UndoPosition = UndoPosition()

    @property
    def last_change_step(self) -> int:
        """The number of the latest step that is not cosmetic."""
        return self.fight.step - self.history.cosmetic_step_count

    def is_unchanged_since(self, step: int) -> bool:
        """Return whether every step after `step` is cosmetic."""
        return self.last_change_step <= step <= self.fight.step

    def find_owned_fighter(self, user_id: int) -> Fighter | None:
        """Return the first fighter that `user_id` owns. In a match, a user owns at most one."""
        owners = self.access.owners
        return next((fighter for fighter in self.fight.fighters.values() if owners.get(fighter.id) == user_id), None)


class JournalEntry(Record, frozen=True):
    """One step of the journal. `author_id` is 0 for a timer or an erased user, and `timestamp` is in Unix seconds."""

    number: int
    author_id: int
    timestamp: int
    events: tuple[Event, ...]
    open_numbers: bool = False
