"""Checks of what must hold after any action."""

from collections import Counter

from msgspec import json

from rules.core.enums import FireMode, Presence, WeaponClass
from rules.map.geometry import get_geometry
from rules.mechanics import movement, weapons
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import Attack, EditField, EndTurn, FighterAction, PlayTurn, UseManoeuvre, Volley
from rules.model.events import (
    ActionPerformed,
    AttackCancelled,
    AttackDeclared,
    AttackRolled,
    BlowLanded,
    CheckRolled,
    Event,
    FieldEdited,
    Moved,
    TurnBegan,
    TurnEndedEarly,
)
from rules.model.fight import Fight
from rules.model.manoeuvres import Cost
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events
from tests.support.random_actions import find_leaks

COSTLY_ACTION_KEYS = {"reload", "nock", "draw", "pickup", "transform", "other", "pass", "board", "take_wheel"}


def filter_events(event_type, events):
    return [event for event in events if isinstance(event, event_type)]


def check_turn_order(before, after, events):
    """Assert that the turn awaits a fighter whenever one can act, and never skips an unspent action."""
    state = after.state
    if not state.round or state.is_over:
        return
    if any(fighter.is_belligerent and not fighter.away for fighter in after.fighters.values()):
        pending = [
            fighter
            for fighter in after.fighters.values()
            if fighter.side == state.acting_side and fighter.last_acted_round < state.round
        ]
        assert state.prompts or any(fighter.is_awaited for fighter in pending)
    for prompt in state.prompts:
        assert after.fighters[prompt.defender_id].presence is Presence.PRESENT
    start = (before.state.round, state.sides.index(before.state.acting_side)) if before.state.round else (1, 0)
    now = (state.round, state.sides.index(state.acting_side))
    assert start <= now
    assert len(filter_events(TurnBegan, events)) == (start < now or not before.state.round)
    assert start == now or not state.prompts
    skipped_ids = {ref.id for event in filter_events(TurnEndedEarly, events) for ref in event.fighters}
    for fighter in after.fighters.values():
        for round_ in range(start[0], state.round + 1):
            turn = (round_, state.sides.index(fighter.side)) if fighter.is_awaited else None
            if turn and start <= turn < now:
                assert fighter.last_acted_round >= round_ or (fighter.id in skipped_ids and turn == start), (
                    f"{fighter.name} was skipped"
                )


def get_spent_actions(before, action, events):
    """Map the id of each fighter that spent its action to "act" or "run", judging only by `events`."""
    pending_attacker_ids = {strike.attacker_id for prompt in before.state.prompts for strike in prompt.strikes}
    kinds_by_id = {}
    for event in events if isinstance(action, FighterAction | Volley | PlayTurn) else ():
        match event:
            case ActionPerformed() if isinstance(action, UseManoeuvre):
                pass
            case AttackRolled(reaction=str()):
                pass
            case AttackRolled(manoeuvre=manoeuvre) | AttackDeclared(manoeuvre=manoeuvre) if manoeuvre:
                pass
            case AttackRolled() | AttackDeclared() if isinstance(action, Attack):
                kinds_by_id[action.by] = "act"
            case AttackRolled() | AttackDeclared() if event.subject.id not in pending_attacker_ids:
                kinds_by_id[event.subject.id] = "act"
            case ActionPerformed() if event.action_key in COSTLY_ACTION_KEYS or event.variant in (
                "standing",
                "propped",
            ):
                kinds_by_id[event.subject.id] = "act"
            case CheckRolled() if event.purpose == "drive" or (event.purpose == "check" and action.action):
                kinds_by_id[event.subject.id] = "act"
            case Moved(ran=True):
                kinds_by_id[event.subject.id] = "run"
    if isinstance(action, UseManoeuvre) and not any(getattr(event, "is_interrupted", False) for event in events):
        manoeuvre = lookup.find_manoeuvre(before.rules, before.fighters[action.by], action.name)
        kinds_by_id |= {action.by: "act"} if manoeuvre.cost is Cost.ACTION else {}
    return kinds_by_id


class ActionTracker:
    """Tracks and checks each fighter's spent action and distance moved in each round."""

    def __init__(self):
        self.spent, self.metres, self.speed = {}, Counter(), Counter()

    def record_step(self, before, action, after, events):
        round_ = before.state.round
        if not round_:
            return
        for id_, kind in get_spent_actions(before, action, events).items():
            # The rest of a run may be made after its side's turn, in the next round.
            key = (id_, after.fighters[id_].movement_used.round if kind == "run" else round_)
            assert key not in self.spent or self.spent[key] == kind == "run", "a second action"
            self.spent[key] = kind
        for event in filter_events(Moved, events):
            if mover := before.fighters.get(event.subject.id):
                self._record_move(before, mover, after.fighters[mover.id], event)
        for event in events:
            is_gm_edit = isinstance(event, FieldEdited) and event.field in ("acted", "side")
            if is_gm_edit or (isinstance(event, AttackCancelled) and event.refunded):
                self.spent.pop((event.subject.id, round_), None)
            if is_gm_edit:
                self.metres = Counter(
                    {key: metres for key, metres in self.metres.items() if key[0] != event.subject.id}
                )

    def _record_move(self, before, mover, moved, event):
        key = (mover.id, moved.movement_used.round)
        assert key[1] == before.state.round or before.state.previous_turn == (mover.side, key[1])
        self.metres[key] += abs(event.metres)
        self.speed[key] = max(
            self.speed[key], *(movement.get_speed(before.rules, fighter) for fighter in (mover, moved))
        )
        assert self.metres[key] <= moved.movement_used.metres
        assert self.metres[key] <= self.speed[key] * (3 if self.spent.get(key) == "run" else 1)
        if mover.position is not None and event.position is not None:
            assert abs(event.position - mover.position) == abs(event.metres)


def check_ammunition(before, action, after, events):
    """Assert that ammunition changes only by firing, or by reloading from an unlimited supply."""
    if isinstance(action, EditField) and action.field in ("loaded", "spare", "weapon"):
        return

    def count_ammunition(fight):
        fighters = [fight.fighters[id_] for id_ in before.fighters if id_ in after.fighters]
        loaded = sum(
            item.loaded for fighter in fighters for item in fighter.gear if item.weapon.kind is WeaponClass.GUN
        )
        return loaded + sum(sum(fighter.spare.values()) for fighter in fighters)

    shots = [event for event in filter_events(AttackRolled, events) if event.rounds_left is not None]
    change = -sum(3 if shot.mode is FireMode.BURST else shot.bullet_count for shot in shots)
    for event in filter_events(ActionPerformed, events):
        owner = before.fighters.get(event.subject.id)
        if event.action_key == "reload" and weapons.find_spare_calibre(owner, owner.held_item.weapon) is None:
            change += owner.held_item.weapon.capacity - owner.held_item.loaded
    assert count_ammunition(after) == count_ammunition(before) + change
    assert all(
        0 <= item.loaded <= item.weapon.max_loaded for fighter in after.fighters.values() for item in fighter.gear
    )


def check_redaction(before, after, events):
    players = frozenset(fighter.id for fighter in after.fighters.values() if not (fighter.npc or fighter.hidden))
    viewer = Viewer(owned_ids=players)
    redacted, fight_view = redact_events(events, viewer), FightView(after, viewer)
    # A newly added fighter is hidden only in `after`, and a newly hidden one is legitimately named by its edit.
    assert not find_leaks(redacted, before, after)
    assert not find_leaks(redacted, after) or filter_events(FieldEdited, events)
    for event in filter_events(BlowLanded, redacted):
        assert (event.calculation is None) == event.subject.npc
    for event in filter_events(AttackRolled, redacted):
        assert (event.check.chance is None) == (event.subject.npc or (event.driver or event.target).npc)
    absent = [fight_view.list_absent(presence) for presence in (Presence.WAITING, Presence.GONE, Presence.HIDDEN)]
    assert not find_leaks(
        [
            fight_view.fighters,
            fight_view.state,
            absent,
            [fight_view.get_prompt_view(prompt) for prompt in fight_view.prompts],
        ],
        after,
    )


def check_error(fight, action, error):
    assert not (isinstance(action, EndTurn) and fight.state.round), "a turn that cannot be ended"
    actor = fight.fighters.get(getattr(action, "by", None))
    referenced_ids = [
        *getattr(action, "targets", ()),
        *getattr(action, "target_ids", ()),
        *(getattr(action, key, None) for key in ("toward", "owner", "opponent")),
    ]
    referenced_ids += [getattr(action, "vehicle", None), getattr(action, "rival", None)]
    fight_view = FightView(fight, Viewer())
    if (
        actor
        and not (actor.npc or actor.hidden)
        and all(fight_view.get_entity(id_) for id_ in referenced_ids if id_ is not None)
    ):
        assert not find_leaks([error.params, error.suggested_action], fight)


def check_holds(fight):
    """Assert that both fighters of each hold record it, and that the holder can keep it."""
    context = RuleContext(fight, None)
    for fighter in fight.fighters.values():
        if fighter.holder_id is not None:
            assert fight.fighters[fighter.holder_id].captive_id == fighter.id
        if fighter.captive_id is not None:
            captive = fight.fighters[fighter.captive_id]
            assert (captive.holder_id, fighter.holder_id, fighter.incapacity) == (fighter.id, None, None)
            assert holds.is_in_reach(context, fighter, captive)


def check_cells(fight):
    """Assert that on a map each fighter on the field is in a cell that it can enter."""
    if battle_map := fight.state.battle_map:
        geometry = get_geometry(battle_map)
        assert all(geometry.is_enterable(fighter.cell) for fighter in fight.fighters.values() if fighter.is_on_field)


def check_step(before, action, after, events):
    assert events
    assert json.decode(json.encode(after), type=Fight) == after
    assert json.decode(json.encode(events), type=tuple[Event, ...]) == events
    names = [entity.name for entity in (*after.fighters.values(), *after.state.vehicles.values())]
    assert len(set(names)) == len(names)
    check_turn_order(before, after, events)
    check_ammunition(before, action, after, events)
    check_redaction(before, after, events)
    check_holds(after)
    check_cells(after)
