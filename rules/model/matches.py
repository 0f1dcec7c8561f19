"""The stored state of a match: a fight that has no GM. Undo does not affect it."""

from rules.core.record import NamedRecord, Record

DUEL_SIDES = ("duel_red", "duel_blue")
"""The challenger's side, then the opponent's."""
MAX_ARENA_PLAYERS = 4


class Entrant(Record, frozen=True):
    """The origin of a player's fighter: the saved `character_id`, or else the ready-made sheet named `template`.

    `best_stage` is the player's ladder record on joining. `npc_ids` are the NPCs that a late join added.
    """

    character_id: int | None = None
    template: str = ""
    best_stage: int = 0
    npc_ids: tuple[int, ...] = ()


class BaseMatch(Record, frozen=True, kw_only=True):
    """`entrants` is keyed by fighter id. `winner` is the winning side, "" for a draw, or None if it is undecided.

    `map_name` is the English name of the built-in map, or "" if there is none.
    """

    entrants: dict[int, Entrant] = {}
    winner: str | None = None
    map_name: str = ""


class ArenaMatch(BaseMatch, frozen=True, tag="arena"):
    """Stage `stage` of the ladder at `level`, with `npc_count` NPCs of a built-in `encounter` for each player.

    If `is_map_chosen`, the next stage keeps `map_name` instead of using its encounter's default.
    """

    level: str
    stage: int
    encounter: NamedRecord
    npc_count: int
    is_deadly: bool = False
    is_map_chosen: bool = False


class DuelMatch(BaseMatch, frozen=True, tag="duel"):
    """`begin_step` accepted the challenge, and `first_move_rolls` has the roll of each of `DUEL_SIDES` in that step."""

    begin_step: int = 0
    first_move_rolls: tuple[int, ...] = ()


type Match = ArenaMatch | DuelMatch
