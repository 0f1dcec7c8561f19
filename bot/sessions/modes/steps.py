"""Builds the steps of a match, and ends the match once it is decided."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.sessions.transitions import Transition
from bot.store.fights import patches
from bot.store.fights.record import AccessControl, FightRecord, UndoPosition
from rules.core.record import Action
from rules.dice.sources import Dice
from rules.engine.dispatch import apply_actions
from rules.mechanics import turns
from rules.model.actions import RevealEntities
from rules.model.events import Event, FightDecided, FightEnded, RoundBegan, TurnBegan
from rules.model.fight import Fight


def apply_match_actions(
    record: FightRecord, actions: Sequence[Action], dice: Dice, leading_events: Sequence[Event] = ()
) -> Transition:
    """Apply `actions` as one step. If at most one side is then left, the same step ends the match."""
    fight, events = apply_actions(record.fight, actions, dice)
    events = (*leading_events, *(event for event in events if not isinstance(event, FightDecided)))
    if fight.state.round and not fight.state.is_over and len(turns.get_fighting_sides(fight.fighters)) < 2:
        fight, reveal_events = _reveal_ambushers(fight, dice)
        turn_start = next(
            (index for index, event in enumerate(events) if isinstance(event, RoundBegan | TurnBegan)), len(events)
        )
        events = (*events[:turn_start], *reveal_events, *events[turn_start:])
        if len(sides := turns.get_fighting_sides(fight.fighters)) < 2:
            return _end_decided_match(record, fight, events, next(iter(sides), ""))
    return _build_transition(record, fight, events, record.access)


def close_match(record: FightRecord, event: Event) -> Transition:
    """End the match with no winner. `event` reports the reason."""
    fight = _mark_over(replace(record.fight, step=record.fight.step + 1))
    return _build_transition(record, fight, (event, FightEnded(fight.state.round)), record.access)


def _reveal_ambushers(fight: Fight, dice: Dice) -> tuple[Fight, tuple[Event, ...]]:
    """Reveal the hidden fighters within the current step, because a hidden fighter keeps no side in the fight."""
    hidden_ids = tuple(fighter.id for fighter in fight.fighters.values() if fighter.hidden)
    if not hidden_ids:
        return fight, ()
    return apply_actions(replace(fight, step=fight.step - 1), [RevealEntities(hidden_ids)], dice)


def _end_decided_match(record: FightRecord, fight: Fight, events: Sequence[Event], winner: str) -> Transition:
    """End the match in the round of the deciding action, without the turn that the rules have opened after it."""
    assert record.access.match
    round_number = record.fight.state.round
    fight = _mark_over(replace(fight, state=replace(fight.state, round=round_number)))
    events = [event for event in events if not isinstance(event, RoundBegan | TurnBegan)]
    access = replace(record.access, match=replace(record.access.match, winner=winner))
    return _build_transition(record, fight, (*events, FightDecided(winner), FightEnded(round_number)), access)


def _mark_over(fight: Fight) -> Fight:
    """Return `fight` as ended. Unlike `EndFight`, this makes no recovery rolls, since every fighter is a copy."""
    return replace(fight, state=replace(fight.state, is_over=True, prompts=()))


def _build_transition(record: FightRecord, fight: Fight, events: Sequence[Event], access: AccessControl) -> Transition:
    patch_pair = patches.compute_patches(record.fight, fight, patches.find_changed_fighters(record.fight, fight))
    new_record = replace(record, fight=fight, access=access, history=UndoPosition(fight.step))
    return Transition(new_record, tuple(events), record.history.head_step, patch_pair)
