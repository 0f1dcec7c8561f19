"""One viewer's projection of a fight. Views, autocomplete and name lookups read only this."""

from functools import cached_property

from msgspec.structs import replace

from rules.core.enums import Aim, Defence, FireMode, Presence
from rules.core.record import EntityRef, NamedRecord, Record
from rules.engine import attack_candidates
from rules.mechanics import attacks, checks, defences, turns, weapons
from rules.model.battle_map import Fog
from rules.model.cells import Cell
from rules.model.fight import Fight, FightState, Prompt
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Stance
from rules.model.vehicle import Vehicle
from rules.visibility import allowlist
from rules.visibility.map_view import FogView
from rules.visibility.redaction import Viewer, redact_fighter


class IncomingAttack(Record, frozen=True):
    attacker: EntityRef
    weapon: NamedRecord
    aim: Aim | None
    mode: FireMode
    bullets: int
    manoeuvre: NamedRecord | None = None
    is_blast: bool = False
    divisor: int = 1


class PromptView(Record, frozen=True):
    """A prompt's incoming attacks, and each allowed defence with its value (None if hidden from the viewer)."""

    id: int
    defender: EntityRef
    attacks: tuple[IncomingAttack, ...]
    defences: dict[Defence, int | None]

    @property
    def best_defence(self) -> Defence | None:
        """The ordinary defence with the highest value, or None if the values are hidden."""
        values = {
            defence: value
            for defence, value in self.defences.items()
            if value is not None and defence not in defences.OPTIONAL_DEFENCES
        }
        return max(values, key=values.__getitem__, default=None)


class FightView:
    """Redacts lazily, so that the cost of one attack does not depend on the size of the fight."""

    def __init__(self, fight: Fight, viewer: Viewer) -> None:
        self._fight = fight
        self.viewer = viewer
        self.rules = fight.rules
        self.round = fight.state.round
        self.turn = fight.state.turn
        self.is_over = fight.state.is_over
        self._fog_view = FogView(fight, viewer) if fight.state.fog and not viewer.is_gm else None

    def _redact_fighter(self, fighter: Fighter) -> Fighter:
        redacted = self._fog_view.redact_fighter(fighter) if self._fog_view else redact_fighter(fighter, self.viewer)
        if redacted.stances:
            redacted = replace(redacted, stances=tuple(filter(self._has_visible_target, redacted.stances)))
        return redacted

    def _has_visible_target(self, stance: Stance) -> bool:
        if stance.target_id is None:
            return True
        target = self._fight.fighters.get(stance.target_id)
        return target is not None and self._is_visible(target)

    def get_visible_cells(self) -> frozenset[Cell] | None:
        """M7. Return the cells that the viewer sees now, or None if it sees all. This may be slow on a large map."""
        return frozenset(self._fog_view.list_visible_cells()) if self._fog_view else None

    def _is_visible(self, fighter: Fighter) -> bool:
        return fighter.presence is Presence.PRESENT or (fighter.hidden and self.viewer.can_see(fighter))

    def get_fighter(self, fighter_id: int) -> Fighter | None:
        fighter = self._fight.fighters.get(fighter_id)
        return self._redact_fighter(fighter) if fighter and self._is_visible(fighter) else None

    def get_entity(self, entity_id: int) -> Fighter | Vehicle | None:
        return self.get_fighter(entity_id) or self.vehicles.get(entity_id)

    def find_by_name(self, name: str) -> Fighter | None:
        """Return the visible fighter whose name is exactly `name`, if any."""
        for fighter in self._fight.fighters.values():
            if fighter.name == name and self._is_visible(fighter):
                return self._redact_fighter(fighter)
        return None

    @cached_property
    def fighters(self) -> list[Fighter]:
        return [self._redact_fighter(fighter) for fighter in self._fight.fighters.values() if self._is_visible(fighter)]

    def list_absent(self, presence: Presence) -> list[Fighter]:
        """Return the fighters with `presence`, such as those awaiting approval or those that have left."""
        fighters = self._fight.fighters.values()
        return [
            self._redact_fighter(fighter)
            for fighter in fighters
            if fighter.presence is presence and self.viewer.can_see(fighter)
        ]

    @cached_property
    def vehicles(self) -> dict[int, Vehicle]:
        """The vehicles that are not hidden, and any hidden one that carries a fighter of the viewer."""
        fight, viewer = self._fight, self.viewer
        if viewer.is_gm:
            return fight.state.vehicles
        boarded_ids = {
            fight.fighters[fighter_id].vehicle_id for fighter_id in viewer.owned_ids if fighter_id in fight.fighters
        }
        return {
            vehicle_id: allowlist.VEHICLE.redact_record(
                vehicle if not vehicle.hidden or vehicle.driver in viewer.owned_ids else replace(vehicle, driver=None)
            )
            for vehicle_id, vehicle in fight.state.vehicles.items()
            if not vehicle.hidden or vehicle_id in boarded_ids
        }

    @cached_property
    def state(self) -> FightState:
        state = self._fight.state
        visible_sides = {fighter.side for fighter in self._fight.fighters.values() if self._is_visible(fighter)}
        return replace(
            state if self.viewer.is_gm else allowlist.FIGHT_STATE.redact_record(state),
            sides=tuple(side for side in state.sides if side in visible_sides),
            acting_side=state.acting_side if state.acting_side in visible_sides else "",
            previous_turn=state.previous_turn
            if state.previous_turn and state.previous_turn[0] in visible_sides
            else None,
            vehicles=self.vehicles,
            smoke=tuple(smoke if smoke.side in visible_sides else replace(smoke, side="") for smoke in state.smoke),
            battle_map=self._fog_view.get_map() if self._fog_view else state.battle_map,
            fog=state.fog and Fog(state.fog.memories if self.viewer.is_gm else {}, is_frozen=True),
        )

    @cached_property
    def fight(self) -> Fight:
        """The complete projection, on which the rules can run simulations and list legal actions."""
        return Fight(self.rules, self.state, {fighter.id: fighter for fighter in self.fighters}, self._fight.step)

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        return self._fight.state.prompts

    def can_act(self, fighter: Fighter) -> bool:
        """Return whether `fighter` has this round's action and may spend it now."""
        return turns.is_ready(self._fight.state, self._fight.fighters, fighter)

    def knows_defence(self, target: Fighter | Vehicle) -> bool:
        """Return whether the viewer knows the defence numbers of `target`, or of its driver if it is a vehicle."""
        if isinstance(target, Fighter):
            return self.viewer.knows_numbers(target)
        return target.driver is None or self.viewer.knows_numbers(self._fight.fighters[target.driver])

    def list_targets(self, attacker: Fighter | None) -> list[Fighter | Vehicle]:
        """Return the visible targets in this order: fighting enemies, vehicles, other enemies, neutrals, allies."""
        return attack_candidates.list_targets(self.fight, attacker)

    def get_prompt_view(self, prompt: Prompt) -> PromptView:
        fight = self._fight
        defender = fight.fighters[prompt.defender_id]
        knows_numbers = self.viewer.knows_numbers(defender)
        return PromptView(
            prompt.id,
            defender.ref,
            tuple(
                IncomingAttack(
                    fight.fighters[strike.attacker_id].ref,
                    strike.weapon,
                    strike.aim,
                    strike.mode,
                    strike.bullets,
                    strike.manoeuvre,
                    strike.blast is not None,
                    strike.blast.divisor if strike.blast else 1,
                )
                for strike in prompt.strikes
            ),
            {
                defence: checks.sum_modifiers(
                    defences.get_defence_modifiers(self.rules, fight.state, defender, defence)
                )
                if knows_numbers
                else None
                for defence in attacks.list_allowed_defences(self.rules, fight.fighters, prompt)
                if defence is not Defence.COUNTER or weapons.find_ready_weapon(self.rules, defender, is_melee=True)
            },
        )
