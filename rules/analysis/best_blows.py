"""Each fighter's best blow. It is computed from public fields alone, so its choice reveals no hidden number."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rules.core.enums import Part, Rank
from rules.core.record import EntityRef, NamedRecord
from rules.model.events import AttackRolled, BlastResolved, BlowLanded, DamageApplied, Event, ManoeuvreUsed


class Blow(NamedTuple):
    attacker_id: int
    target: EntityRef
    weapon: NamedRecord
    part: Part
    rank: Rank
    power: int

    @property
    def severity(self) -> tuple[int, int]:
        return self.rank.level, self.power


def generate_blows(events: Iterable[Event]) -> Iterator[Blow]:
    """Yield each wound that an attack, an area or a manoeuvre among one step's `events` dealt to its target."""
    source, target_id, previous_event = None, None, None
    for event in events:
        match event:
            case AttackRolled():
                source, target_id = (event.subject.id, event.weapon), event.target.id
            case BlastResolved():
                source = None if event.attacker_id is None else (event.attacker_id, event.source)
                target_id = event.subject.id
            case ManoeuvreUsed():
                source, target_id = (event.subject.id, event.manoeuvre), event.target.id if event.target else None
            case DamageApplied() if not isinstance(previous_event, ManoeuvreUsed):
                source = None
            case BlowLanded() if (
                source and event.subject.id == target_id != source[0] and event.rank is not Rank.UNHURT
            ):
                yield Blow(source[0], event.subject, source[1], event.part, event.rank, event.power)
        previous_event = event


def select_best_blows(blows: Iterable[Blow]) -> dict[int, Blow]:
    """Return the most severe of `blows` by attacker id. Of equal blows, the first is the best."""
    best_blows: dict[int, Blow] = {}
    for blow in blows:
        if blow.severity > best_blows.setdefault(blow.attacker_id, blow).severity:
            best_blows[blow.attacker_id] = blow
    return best_blows
