"""A test driver that applies actions to a fight, and refers to fighters and vehicles by name."""

import pytest
from msgspec.structs import replace

from rules.core.errors import UserError
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.model import actions, rulebook
from rules.model.catalogue import Troop
from rules.model.fight import Fight
from rules.model.sheet import Sheet
from tests.support.dice import ScriptedDice
from tests.support.sample_fights import make_sheet

HIT, MISS = 10, 100
"""At any chance, `HIT` succeeds without a critical and `MISS` fails."""


def make_troop(name, weapon=None, count=1, *, side=None, hidden=False, position=None, **sheet_fields):
    return Troop(make_sheet(name, weapon, **sheet_fields), count, side, hidden, position)


class RulesFixture:
    """Each `Sheet` in `entrants` joins as a player, and each `Troop` is added as NPCs. All rolls are scripted."""

    def __init__(self, *entrants, begin=True, **switches):
        self.fight = Fight(rulebook.build_rulebook([{"switches": switches}]))
        for entrant in entrants:
            self.apply_action(actions.Join(entrant) if isinstance(entrant, Sheet) else actions.AddNpcs((entrant,)))
        if begin:
            self.apply_action(actions.Begin(first="Players"))

    def __getitem__(self, name):
        entities = (*self.fight.fighters.values(), *self.state.vehicles.values())
        (match,) = (entity for entity in entities if entity.name == name)
        return match

    @property
    def state(self):
        return self.fight.state

    @property
    def turn(self):
        """The round number and the names of the awaited fighters."""
        return self.state.round, [
            fighter.name for fighter in turns.list_awaited_fighters(self.state, self.fight.fighters)
        ]

    def _resolve_names(self, action):
        """Return `action` with each entity name replaced by its id."""

        def get_id(name):
            return tuple(map(get_id, name)) if isinstance(name, tuple) else self[name].id

        fields = ("by", "targets", "attackers", "toward", "owner", "opponent", "fighter", "returning")
        fields += ("target_ids", "vehicle", "driver", "crew", "rival")
        return replace(action, **{key: get_id(name) for key in fields if (name := getattr(action, key, None))})

    def apply_action(self, *action_sequence, **rolls):
        dice, self.last_events = ScriptedDice(**rolls), []
        for action in action_sequence:
            self.fight, events = apply_action(self.fight, self._resolve_names(action), dice)
            self.last_events += events
        assert not dice.unused_rolls
        return self

    def set_fields(self, name, /, **fields):
        return self.apply_action(*(actions.EditField((name,), field, value) for field, value in fields.items()))

    def get_events(self, event_type):
        return [event for event in self.last_events if isinstance(event, event_type)]

    def get_error(self, action):
        with pytest.raises(UserError) as raised:
            apply_action(self.fight, self._resolve_names(action), ScriptedDice())
        return raised.value

    def get_error_reason(self, action):
        return self.get_error(action).reason
