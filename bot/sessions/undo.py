"""Undo and redo. Each is a new step that applies the stored patches of earlier steps."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.sessions import permissions
from bot.sessions.requests import Requester, RewindSteps
from bot.sessions.transitions import Transition
from bot.store import Store
from bot.store.fights import patches
from bot.store.fights.claims import ClaimUpdate
from bot.store.fights.record import FightRecord, UndoPosition
from bot.store.fights.undo_history import StepHeader, UndoHistory, UndoStep
from bot.views.events.speech import split_speech
from rules.core.errors import UserError
from rules.dice.sources import Dice
from rules.engine.dispatch import apply_action
from rules.engine.step_summary import summarize_step
from rules.model.actions import RemoveEntities
from rules.model.events import EntityRemoved, Event, StepsRewound
from rules.model.fight import Fight
from rules.visibility.redaction import Viewer, has_hidden_events, redact_events

_MAX_SUMMARIES = 5


async def list_steps(history: UndoHistory, record: FightRecord, max_count: int, *, redo: bool) -> list[StepHeader]:
    """Return up to `max_count` steps, with their adjustments, in the order that undo or redo applies them."""
    if not redo:
        return await history.list_ancestors(record.id, record.history.head_step, max_count)
    numbers = record.history.redo_stack[-max_count:]
    return (await history.list_ancestors(record.id, numbers[0], len(numbers)))[::-1] if numbers else []


class _StepList:
    """The numbers of the steps that one viewer knows of, and summaries of the first few."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.summaries: list[Event] = []

    def add_step(self, number: int, events: Sequence[Event]) -> None:
        self.numbers.append(number)
        if events and len(self.summaries) < _MAX_SUMMARIES:
            self.summaries.append(summarize_step(events))


class _Traversal:
    """Applies steps to a fight and to its saved characters, and records them for the `StepsRewound` event."""

    def __init__(self, store: Store, record: FightRecord) -> None:
        self._history = store.undo_history
        self._fight_id = record.id
        self.patches = patches.PatchAccumulator(record.fight)
        self.claims = ClaimUpdate(store.database, record)
        self._all_steps, self._public_steps = _StepList(), _StepList()
        self._has_hidden_events = False

    async def apply_steps(self, headers: Sequence[StepHeader], *, redo: bool) -> None:
        async for step in self._history.read_steps(self._fight_id, headers):
            source, target = step.decode_patches()[:: 1 if redo else -1]
            self.patches.apply_patch(target)
            await self.claims.apply_patch(source.characters, target.characters)
            if not step.header.is_adjustment:
                self._record_step(step)

    def _record_step(self, step: UndoStep) -> None:
        # A summary is stored in the undoing user's step, where erasing the speaker would not find their speech.
        _, events = split_speech(step.decode_events())
        public_events = redact_events(events, Viewer(open_numbers=step.open_numbers))
        self._has_hidden_events |= has_hidden_events(events, public_events)
        self._all_steps.add_step(step.header.number, events)
        if public_events:
            self._public_steps.add_step(step.header.number, public_events)

    def build_event(self, *, redo: bool) -> StepsRewound:
        event, public_event = (
            StepsRewound(tuple(steps.numbers), tuple(steps.summaries), redo)
            for steps in (self._all_steps, self._public_steps)
        )
        return replace(event, public=public_event) if self._has_hidden_events else event


async def rewind_steps(
    record: FightRecord, requester: Requester, request: RewindSteps, store: Store, dice: Dice
) -> Transition:
    """Undo or redo `request.step_count` steps.

    A fighter whose character has changed, or is in another fight, is then removed. That adjustment is stored as a
    child of the step reached, and every later undo or redo reverts it first, so patches always meet the state that
    they were recorded on.
    """
    history, redo = store.undo_history, request.is_redo
    headers = await list_steps(history, record, request.step_count, redo=redo)
    numbers = [header.number for header in headers if not header.is_adjustment]
    if len(numbers) < request.step_count:
        reason = "cannot_redo" if redo else "cannot_undo"
        raise UserError(f"{reason}.so_far" if numbers else reason, most=len(numbers))

    traversal = _Traversal(store, record)
    if redo:
        await traversal.apply_steps(await history.list_ancestors(record.id, record.history.head_step, 0), redo=False)
    await traversal.apply_steps(headers, redo=redo)
    parent = numbers[-1] if redo else headers[-1].parent
    redo_stack = record.history.redo_stack[: -request.step_count] if redo else (*record.history.redo_stack, *numbers)

    restored = traversal.patches.build_fight()
    unavailable_ids = await traversal.claims.reconcile_claims(restored)
    fight, removal_events = _remove_fighters(restored, unavailable_ids, dice)
    changed_ids = patches.find_changed_fighters(record.fight, fight)
    before, after = patches.compute_patches(record.fight, fight, changed_ids)
    if unavailable_ids:
        old, new = patches.compute_patches(restored, fight, patches.find_changed_fighters(restored, fight))
        # Reverting the adjustment retries these, in case the character has become available.
        skipped = {key: change for key, change in traversal.claims.skipped_changes.items() if change[1].is_claimed}
        old = replace(old, characters={key: target for key, (_, target) in skipped.items()})
        new = replace(new, characters={key: expected for key, (expected, _) in skipped.items()})
        before, after = replace(before, adjustment=old), replace(after, adjustment=new)

    rewound = traversal.build_event(redo=redo)
    if not redact_events([rewound], Viewer()):
        # The removal only repeats one that has been announced, and announcing it again would reveal a hidden step.
        removal_events = [event for event in removal_events if not redact_events([event], Viewer())]
    events = (rewound, *removal_events)
    access = permissions.update_access(record.access, requester, request, events)
    new_history = UndoPosition(fight.step if unavailable_ids else parent, redo_stack)
    new_record = replace(record, fight=fight, access=access, history=new_history)
    return Transition(new_record, events, parent, (before, after), traversal.claims)


def _remove_fighters(fight: Fight, fighter_ids: Sequence[int], dice: Dice) -> tuple[Fight, Sequence[Event]]:
    """Advance `fight` by one step, in which `fighter_ids`, if there are any, are removed."""
    if not fighter_ids:
        return replace(fight, step=fight.step + 1), ()
    fight, events = apply_action(fight, RemoveEntities(tuple(fighter_ids)), dice)
    return fight, [replace(event, how="stayed_home") if isinstance(event, EntityRemoved) else event for event in events]
