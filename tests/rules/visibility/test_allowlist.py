"""Every event type and field has a redaction rule, and whatever lacks one is hidden."""

from typing import get_args

import pytest

from rules.core.record import EntityRef
from rules.model import events
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle
from rules.visibility import allowlist
from rules.visibility.allowlist import FieldPolicy
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events

POLICIES = [
    *allowlist.EVENTS.values(),
    *(value for value in vars(allowlist).values() if isinstance(value, FieldPolicy)),
]
OWNER = Viewer(owned_ids=frozenset({1}), open_numbers=True)


def test_every_event_type_has_a_policy():
    assert set(allowlist.EVENTS) == set(get_args(events.Event))


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.record_type.__name__)
def test_every_field_is_declared_exactly_once(policy):
    assert sorted(policy.declared_fields) == sorted(policy.record_type.__struct_fields__)


def test_event_type_without_a_policy_is_shown_only_to_a_gm():
    class Undeclared(events.EntityEvent, frozen=True):
        pass

    event = Undeclared(EntityRef(1, "Aki"))
    assert redact_events([event], OWNER) == ()
    assert redact_events([event], Viewer(is_gm=True)) == (event,)


@pytest.mark.parametrize(
    ("action_key", "expected"),
    [("reload", [True, True, True]), ("standing_order", [False, True, True]), ("undeclared", [False, False, True])],
)
def test_action_spec_determines_who_sees_an_action_event(action_key, expected):
    event = events.ActionPerformed(EntityRef(1, "Orc", npc=True), action_key)
    assert [redact_events([event], viewer) == (event,) for viewer in (Viewer(), OWNER, Viewer(is_gm=True))] == expected


def test_undeclared_event_field_is_hidden(monkeypatch):
    monkeypatch.setattr(
        allowlist, "EVENTS", {events.ActionPerformed: FieldPolicy(events.ActionPerformed, public="subject action_key")}
    )
    subject = EntityRef(1, "Aki")
    assert redact_events([events.ActionPerformed(subject, "load", amount=5)], OWNER) == (
        events.ActionPerformed(subject, "load"),
    )


@pytest.mark.parametrize(
    ("viewer", "expected"), [(Viewer(), (0, "", 0)), (OWNER, (0, "", 0)), (Viewer(is_gm=True), (3, "Raid", 40))]
)
def test_undeclared_fighter_state_and_vehicle_fields_are_hidden(monkeypatch, viewer, expected):
    for name, field in (("FIGHTER", "scars"), ("FIGHT_STATE", "title"), ("VEHICLE", "speed")):
        policy = getattr(allowlist, name)
        public = " ".join(declared for declared in policy.declared_fields if declared != field)
        monkeypatch.setattr(allowlist, name, FieldPolicy(policy.record_type, public=public))
    state = FightState(title="Raid", vehicles={2: Vehicle(id=2, speed=40)})
    fight_view = FightView(Fight(None, state, {1: Fighter(id=1, npc=True, scars=3)}), viewer)
    assert (fight_view.get_fighter(1).scars, fight_view.state.title, fight_view.vehicles[2].speed) == expected
