"""A fighter: a sheet and its state in one fight."""

from msgspec import field

from rules.core.enums import (
    NEUTRAL,
    PLAYERS,
    Aim,
    Cover,
    Defence,
    EffectScope,
    FireMode,
    ModifierColumn,
    Part,
    Posture,
    Presence,
    Rank,
    Standing,
)
from rules.core.record import EntityRef, Record
from rules.model.cells import Cell
from rules.model.manoeuvres import ManoeuvreUsage, Stance, StanceKind
from rules.model.sheet import Form, Injury, Sheet, Wound


def are_hostile(side: str, other_side: str) -> bool:
    """S2. Return whether the fighters of `side` and of `other_side` are enemies."""
    return side != other_side and NEUTRAL not in (side, other_side)


class Claim(Record, frozen=True):
    """The ID of the saved `character` that a fighter was created from, and its `revision` at that time.

    `withheld` counts, by calibre, the character's spare rounds that the fighter was not allowed to bring.
    """

    character_id: int = field(name="character")
    revision: int
    withheld: dict[str, int] = {}


class Effect(Record, frozen=True):
    """A named modifier from a GM or a manoeuvre. It applies to the scope `column`, or to every roll if that is None.

    It expires at the start of the turn of `side` in round `until`, or never if `until` is None. `ja` is the
    Japanese name, if any.
    """

    name: str
    modifier: int
    column: EffectScope | None = None
    until: int | None = None
    side: str = ""
    ja: str = ""

    def applies_to(self, column: ModifierColumn) -> bool:
        return self.column is None or column in self.column.columns


class MovementUsed(Record, frozen=True):
    """The distance that a fighter has moved in `round`. `ran` is whether it spent its action on running.

    `is_halted` is whether its last move on a map ended in an enemy's reach (M3).
    """

    round: int = 0
    metres: int = 0
    ran: bool = False
    is_halted: bool = False


class LastAttack(Record, frozen=True):
    """The options of a fighter's previous attack, used as defaults for the next. `targets` holds entity IDs."""

    targets: tuple[int, ...]
    weapon: str
    aim: Aim | None = None
    mode: FireMode = FireMode.SINGLE
    bullets: int | None = None


class DefencePlan(Record, frozen=True):
    """The defence that the computer opponent chose against each kind of attack. None selects the best defence."""

    melee: Defence | None = None
    ranged: Defence | None = None
    blast: Defence | None = None


class ConditionSnapshot(Record, frozen=True):
    """The lasting condition of a fighter when `side` lost sight of it (M7). The other fields are `Fighter`'s."""

    side: str = ""
    wounds: tuple[Wound, ...] = ()
    disabled: tuple[Injury, ...] = ()
    hurt: tuple[Part, ...] = ()
    scars: int = 0
    unconscious: bool = False
    out: bool = False
    form_index: int = 0


class Fighter(Sheet, frozen=True):
    """A character or NPC in a fight.

    `group` is its name without a numeric suffix. `was_visible_before` is whether it rejoined, or was hidden after
    being seen. `out` is whether it is out of the fight, as on reaching its `out_at` rank. `away` is whether its player
    is absent, so that no turn or prompt waits for it. `last_acted_round` is the last round in which it spent or passed
    its action.

    `exposed` is true from an attack until the start of the fighter's next turn, and limits its cover to partial (G2).

    `cell` is set while it is on a map. With fog (M7), `unseen_by` lists the sides that do not see it now, `is_unseen`
    is whether what it does is hidden from the channel, and `is_undiscovered` is whether it is hidden only until seen.
    `last_seen` has a snapshot, oldest first, for each side in `unseen_by` that did not last see it unhurt.

    `holder_id` is the fighter that holds it, and `captive_id` the one that it holds (X2). `manoeuvre_usage` covers its
    free and limited manoeuvres. `targeted_by` names the manoeuvres that work once per target and were tried on it.

    `defence_plan` refines the standing order `Standing.BEST` until the start of the next turn of its side.
    `has_escaped` is whether it is `out` because a vehicle of its side escaped with it (V11).
    """

    id: int = 0
    group: str = ""
    side: str = PLAYERS
    npc: bool = False
    presence: Presence = Presence.PRESENT
    was_visible_before: bool = field(default=False, name="returning")
    claim: Claim | None = None
    form_index: int = field(default=0, name="shape")
    standing_order: Standing = Standing.ASK
    posture: Posture = Posture.STANDING
    stunned: bool = False
    unconscious: bool = False
    out: bool = False
    away: bool = False
    cover: Cover = Cover.NONE
    cover_durability: int | None = None
    position: int | None = None
    vehicle_id: int | None = field(default=None, name="aboard")
    effects: tuple[Effect, ...] = ()
    last_acted_round: int = field(default=0, name="acted")
    movement_used: MovementUsed = field(default=MovementUsed(), name="stride")
    last_attack: LastAttack | None = field(default=None, name="habit")
    exposed: bool = False
    cell: Cell | None = None
    unseen_by: tuple[str, ...] = ()
    is_unseen: bool = False
    is_undiscovered: bool = False
    holder_id: int | None = None
    captive_id: int | None = None
    stances: tuple[Stance, ...] = ()
    manoeuvre_usage: tuple[ManoeuvreUsage, ...] = ()
    targeted_by: tuple[str, ...] = ()
    defence_plan: DefencePlan | None = None
    last_seen: tuple[ConditionSnapshot, ...] = ()
    has_escaped: bool = False

    def get_stance(self, kind: StanceKind) -> Stance | None:
        for stance in self.stances:
            if stance.kind is kind:
                return stance
        return None

    @property
    def effective_cover(self) -> Cover:
        return Cover.PARTIAL if self.exposed and self.cover is Cover.FULL else self.cover

    @property
    def form(self) -> Form:
        return self.forms[self.form_index]

    @property
    def hidden(self) -> bool:
        return self.presence is Presence.HIDDEN

    @property
    def is_on_field(self) -> bool:
        return self.presence is Presence.PRESENT or self.presence is Presence.HIDDEN

    @property
    def ref(self) -> EntityRef:
        is_hidden = self.presence is Presence.HIDDEN or self.is_unseen
        return EntityRef(self.id, self.name, self.npc, is_hidden, self.forms[self.form_index].animal)

    @property
    def incapacity(self) -> str | None:
        """The reason that this fighter cannot act, or None if it can (T6, T8)."""
        if self.is_dead:
            return "dead"
        if self.unconscious:
            return "unconscious"
        if self.out:
            return "out"
        return "stunned" if self.stunned else None

    @property
    def is_fighting(self) -> bool:
        """Whether this fighter is visible and undefeated. It may be neutral."""
        return (
            self.presence is Presence.PRESENT
            and not (self.out or self.unconscious)
            and not (self.wounds and self.wounds[-1].rank.level >= Rank.DYING.level)
        )

    @property
    def is_neutral(self) -> bool:
        return self.side == NEUTRAL

    @property
    def is_belligerent(self) -> bool:
        """Whether this fighter keeps its side in the fight. A hidden or neutral fighter does not."""
        return self.side != NEUTRAL and self.is_fighting

    def is_enemy_of(self, other: Fighter) -> bool:
        return are_hostile(self.side, other.side)

    @property
    def is_awaited(self) -> bool:
        """Whether its side's turn waits for this fighter to act."""
        return not (self.stunned or self.away) and self.is_belligerent
