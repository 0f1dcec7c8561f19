"""Random, mostly valid actions and fights, and a search for leaks of the secret values that they plant."""

from itertools import islice
from random import Random

from msgspec import json, to_builtins
from msgspec.structs import replace

from rules.core import enums
from rules.core.enums import Aim, Cover, Defence, FireMode, Part, Presence, Rank, Standing
from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine.action_specs import ACTION_SPECS
from rules.engine.dispatch import apply_action
from rules.engine.legal_actions import generate_candidates
from rules.map import doors
from rules.mechanics import field_edits
from rules.mechanics.manoeuvres import lookup
from rules.model import actions, manoeuvres, rulebook
from rules.model.battle_map import Terrain
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.cells import Cell
from rules.model.fight import Fight
from rules.model.manoeuvre_authoring import get_manoeuvre_templates
from rules.model.sheet import Armour, Form, Item, Sheet
from tests.support.maps import generate_random_map

# Only NPCs have these values. The large ones cannot collide with an id or a computed number.
SECRET_NUMBERS = TOUGHNESS, HELMET, VITALITY, STRENGTH, SPARE = range(91_001, 91_006)
SECRET_ABILITIES = {"brawl": 83, "shoot": 86, "acrobatics": 89}
SECRET_NOTE = "afraid of geese"
SIDES = (enums.PLAYERS, enums.ENEMIES, "Wildlife", enums.NEUTRAL)
_ID_FIELDS = (
    "id",
    "by",
    "target",
    "defender",
    "driver",
    "vehicle_id",
    "quarry",
    "target_id",
    "holder_id",
    "captive_id",
)
_EFFECTS_WITH_ARGUMENTS = (manoeuvres.BlowEffect, manoeuvres.ModifierEffect, manoeuvres.ImproviseEffect)
_ACTIONS_PER_FIGHT = 250
_HOUSE_RULES = (
    {},
    {},
    {"locations": False},
    {"manoeuvres": False},
    {"unaimed": "random", "wound_penalty": "sum", "lucky_hits_stray": False, "auto_max": 3},
)


def choose_random_action(fight, rng):
    """Return a random action of any type in `ACTION_SPECS`. `EndFight` is rare, and no `Join` claims a character."""
    picker = _RandomPicker(fight, rng)
    if sum(fighter.is_fighting for fighter in fight.fighters.values()) < 4 and rng.random() < 0.6:
        action_type = rng.choice((actions.Join, actions.AddNpcs))
    elif not fight.state.round and rng.random() < 0.3:
        action_type = actions.Begin
    elif fight.state.prompts and rng.random() < 0.4:
        action_type = actions.Defend
    elif any(vehicle.crash_speed for vehicle in fight.state.vehicles.values()) and rng.random() < 0.3:
        action_type = actions.ApplyCrashDamage
    elif any(driver.side == fight.state.acting_side for driver in picker.drivers) and rng.random() < 0.25:
        action_type = rng.choice((actions.Drive, actions.SetSpeed, actions.Ram, actions.KeepPace))
    else:
        weights = _WEIGHTS if fight.state.battle_map else _WEIGHTS_WITHOUT_MAP
        (action_type,) = rng.choices(list(weights), list(weights.values()))
    if action_type not in _FIELD_FACTORIES:
        candidates = list(generate_candidates(fight, picker.choose_actor(action_type), action_type))
        return rng.choice(candidates) if candidates else choose_random_action(fight, rng)
    _, build_fields = _FIELD_FACTORIES[action_type]
    if issubclass(action_type, actions.FighterAction):
        return action_type(picker.choose_actor(action_type), *build_fields(picker))
    return action_type(*build_fields(picker))


def play_random_fight(seed):
    """Yield `(fight before, action, fight after, events or UserError)` for each action of one random fight.

    Every third `seed` starts on a map, and every sixth with fog.
    """
    rng, dice_rng = Random(seed), Random(seed)
    fight = Fight(rulebook.build_rulebook([{"switches": _HOUSE_RULES[seed % len(_HOUSE_RULES)]}]))
    if seed % 3 == 2:
        load_action = actions.LoadMap(generate_random_map(rng, max_size=14), has_fog=seed % 2 == 0)
        after, events = apply_action(fight, load_action, RandomDice(dice_rng))
        yield fight, load_action, after, events
        fight = after
    for _ in range(_ACTIONS_PER_FIGHT):
        action, encoded_fight, dice_state = choose_random_action(fight, rng), json.encode(fight), dice_rng.getstate()
        try:
            after, result = apply_action(fight, action, RandomDice(dice_rng))
        except UserError as error:
            after, result = fight, error
        assert after is not fight or dice_rng.getstate() == dice_state, f"{action} rolled dice before raising {result}"
        assert json.encode(fight) == encoded_fight
        yield fight, action, after, result
        if after.state.is_over:
            return
        fight = after


def sample_fighter_states(seed, interval):
    """Yield `(fight, fighter)` at every `interval`th action of a random fight, mostly for a fighter that can act."""
    rng = Random(seed)
    for fight, *_ in islice(play_random_fight(seed), 0, None, interval):
        fighter_id = _RandomPicker(fight, rng).choose_actor(actions.Defend if fight.state.prompts else actions.Attack)
        if (fighter := fight.fighters.get(fighter_id)) and fighter.is_on_field:
            yield fight, fighter


def find_leaks(data, *fights):
    """Return the secrets in `data`: NPC numbers, and the ids, names and sides that are hidden in all `fights`."""
    hidden = set.intersection(*map(_get_hidden_values, fights))
    leaks = []

    def search_value(value, field):
        if isinstance(value, dict):
            for key, child in value.items():
                search_value(child, key)
        elif isinstance(value, list | tuple):
            if len(value) > 1 and value[0] in list(SECRET_ABILITIES):
                search_value(value[1], value[0])
            for child in value:
                search_value(child, field)
        elif isinstance(value, str):
            leaks.extend([value] if value in hidden or value == SECRET_NOTE else [])
        elif isinstance(value, int) and (
            value in SECRET_NUMBERS or value == SECRET_ABILITIES.get(field) or (field in _ID_FIELDS and value in hidden)
        ):
            leaks.append(f"{field}={value}")

    search_value(to_builtins(data), None)
    return leaks


def _get_hidden_values(fight):
    hidden_entities = [entity for entity in (*fight.fighters.values(), *fight.state.vehicles.values()) if entity.hidden]
    never_seen = [entity for entity in fight.fighters.values() if entity.hidden and not entity.was_visible_before]
    secret_names = {
        name for entity in never_seen for name in (entity.name, entity.side) if name.startswith(("Lurker", "Shadows"))
    }
    disclosed_names = {
        name for entity in fight.fighters.values() if entity not in never_seen for name in (entity.group, entity.side)
    }
    return {entity.id for entity in hidden_entities} | (secret_names - disclosed_names)


class _RandomPicker:
    """Chooses field values that are usually valid for the fight and the acting fighter."""

    def __init__(self, fight, rng):
        self.fight, self.state, self.rng = fight, fight.state, rng
        self.on_field = [entity for entity in fight.fighters.values() if entity.is_on_field]
        self.drivers = [fight.fighters[entity.driver] for entity in self.state.vehicles.values() if entity.driver]
        self.actor = None

    def choose_one(self, choices):
        return self.rng.choice(list(choices))

    def roll_chance(self, chance):
        return self.rng.random() < chance

    def choose_sometimes(self, value, otherwise=None, chance=0.15):
        return value if self.roll_chance(chance) else otherwise

    def choose_integer(self, minimum, maximum):
        return self.rng.randint(minimum, maximum)

    def choose_fighter(self, predicate=bool):
        """Return a fighter id that usually satisfies `predicate`, but may be any, even of a departed fighter."""
        matching_ids = [fighter.id for fighter in self.on_field if predicate(fighter)]
        return self.choose_one(matching_ids if matching_ids and self.roll_chance(0.93) else self.fight.fighters or [0])

    def choose_absent(self, presence):
        return self.choose_one(
            [fighter.id for fighter in self.fight.fighters.values() if fighter.presence is presence] or [0]
        )

    def choose_vehicle(self, predicate=bool):
        return self.choose_one(
            [vehicle.id for vehicle in self.state.vehicles.values() if predicate(vehicle)] or self.state.vehicles or [0]
        )

    def choose_targets(self, predicate=bool):
        if self.state.vehicles and self.roll_chance(0.15):
            return (self.choose_vehicle(),)
        return tuple(self.choose_fighter(predicate) for _ in range(self.choose_one((1, 1, 1, 2, 3))))

    def choose_actor(self, action_type):
        def is_ready(fighter):
            is_its_turn = fighter.side == self.state.acting_side or fighter.hidden
            return is_its_turn and fighter.last_acted_round < self.state.round and not fighter.incapacity

        if action_type is actions.Defend:
            by = self.choose_fighter(
                lambda fighter: any(prompt.defender_id == fighter.id for prompt in self.state.prompts)
            )
        elif action_type in (actions.SetSpeed, actions.Drive, actions.Overtake, actions.KeepPace, actions.Ram):
            by = self.choose_fighter(lambda fighter: fighter in self.drivers and is_ready(fighter))
        elif action_type in (actions.Disembark, actions.Load):
            by = self.choose_fighter(lambda fighter: fighter.vehicle_id is not None and not fighter.incapacity)
        elif action_type is actions.Move and self.roll_chance(0.6):
            by = self.choose_fighter(
                lambda fighter: fighter.movement_used.metres and fighter.movement_used.round >= self.state.round - 1
            )
        else:
            by = self.choose_fighter(is_ready)
        self.actor = self.fight.fighters.get(by)
        return by

    def choose_enemy(self):
        if self.state.vehicles and self.roll_chance(0.15):
            return self.choose_vehicle()
        return self.choose_fighter(
            lambda fighter: self.actor and fighter.side != self.actor.side and not (fighter.is_dead or fighter.hidden)
        )

    def choose_cell(self):
        """Return a cell of the map, or occasionally one just outside it."""
        battle_map = self.state.battle_map
        return Cell(self.choose_integer(0, battle_map.width), self.choose_integer(0, battle_map.height - 1))

    def choose_rectangle(self):
        cell = self.choose_cell()
        return cell, Cell(max(0, cell.column - self.choose_integer(0, 2)), cell.row)

    def choose_door(self):
        return self.choose_one([*doors.list_doors(self.state.battle_map), self.choose_cell()])

    def choose_weapon(self):
        names = [item.weapon.name for item in self.actor.gear] if self.actor else []
        return self.choose_sometimes(self.choose_one([*names, "punch", "kick"]), chance=0.25)

    def build_manoeuvre(self):
        """Return a random valid manoeuvre, with any combination of fields and effects."""
        effects = [
            manoeuvres.BlowEffect(
                self.choose_sometimes(None, self.choose_integer(0, 25), 0.3), nonlethal=self.roll_chance(0.2)
            ),
            manoeuvres.ModifierEffect(self.choose_integer(-4, 4), self.choose_one((None, *enums.EffectScope))),
            manoeuvres.PostureEffect(self.choose_one(enums.Posture)),
            manoeuvres.ImproviseEffect("rock", 4),
            *(
                effect_type()
                for effect_type in manoeuvres.ManoeuvreEffect.__args__
                if effect_type not in _EFFECTS_WITH_ARGUMENTS
            ),
        ]
        affects = self.choose_one((*manoeuvres.Affects, *[manoeuvres.Affects.ENEMY, manoeuvres.Affects.AREA] * 3))
        manoeuvre = manoeuvres.CombatManoeuvre(
            f"Trick {self.choose_integer(1, 9)}",
            cost=self.choose_sometimes(manoeuvres.Cost.FREE, manoeuvres.Cost.ACTION),
            affects=affects,
            opposition=self.choose_one(manoeuvres.Opposition),
            abilities=(self.choose_one((*enums.ABILITIES, "lore")),),
            range=self.choose_one((0, 10, 50)),
            blast=self.choose_integer(1, 6) if affects is manoeuvres.Affects.AREA else 0,
            uses=self.choose_sometimes(2),
            once_per_target=self.roll_chance(0.1),
            effects=tuple(self.rng.sample(effects + effects[:1] * 5, self.choose_integer(1, 3))),
            self_effects=self.choose_sometimes((self.choose_one(effects),), (), 0.3),
        )
        try:
            return manoeuvres.validate_manoeuvre(manoeuvre)
        except UserError:
            return self.build_manoeuvre()

    def build_manoeuvre_fields(self):
        candidates = list(generate_candidates(self.fight, self.actor.id, actions.UseManoeuvre)) if self.actor else []
        if candidates and self.roll_chance(0.85):
            name = self.choose_one(dict.fromkeys(candidate.name for candidate in candidates))
            return name, self.choose_one(candidate.target_ids for candidate in candidates if candidate.name == name)
        known = lookup.list_manoeuvres(self.fight.rules, self.actor) if self.actor else []
        return (
            self.choose_one([manoeuvre.name for manoeuvre in known] or ["Grab"]),
            self.choose_sometimes((), self.choose_targets()),
            self.state.battle_map and self.choose_sometimes(self.choose_cell(), chance=0.4),
            self.choose_sometimes(self.choose_integer(-3, 12), 0),
            self.choose_weapon(),
            self.choose_sometimes(self.choose_one(Aim)),
        )

    def build_sheet(self):
        if self.roll_chance(0.3):
            return self.choose_one((*get_builtin_catalogue().ready_made, *get_builtin_catalogue().npcs))
        candidates = [
            weapon
            for weapon in get_builtin_catalogue().weapons
            if not weapon.natural and (weapon.max_loaded or self.roll_chance(0.3))
        ]
        weapons = self.rng.sample(candidates, self.choose_integer(0, 2)) + self.choose_sometimes(
            [weapon for weapon in candidates if weapon.modes], []
        )
        return Sheet(
            self.choose_one(("Aki", "Bandit", "bandit 1", "タロウ", "2")),
            forms=tuple(
                Form(name, **{ability: self.choose_integer(0, 8) for ability in enums.ABILITIES}, further={"lore": 3})
                for name in ("human", "beast")[: self.choose_integer(1, 2)]
            ),
            gear=tuple(Item(weapon, loaded=self.choose_integer(0, weapon.max_loaded)) for weapon in reversed(weapons)),
            spare={
                weapon.calibre: self.choose_integer(0, 40)
                for weapon in weapons
                if weapon.calibre and self.roll_chance(0.7)
            },
            shield=self.choose_sometimes(2),
            left_handed=self.roll_chance(0.2),
            manoeuvres=tuple(self.build_manoeuvre() for _ in range(self.choose_integer(0, 3))),
        )

    def build_troop(self):
        sheet, hidden = self.build_sheet(), self.roll_chance(0.3)
        abilities = self.choose_sometimes(SECRET_ABILITIES, {}, 0.3)
        sheet = replace(
            sheet,
            name=f"Lurker{self.fight.step}" if hidden and self.roll_chance(0.8) else sheet.name,
            forms=tuple(replace(form, thresholds=(0, 2, 6, 12, 20, TOUGHNESS), **abilities) for form in sheet.forms),
            armour=Armour(head=self.choose_sometimes(HELMET, 0, 0.5), body=self.choose_integer(0, 2)),
            vitality=self.choose_sometimes(VITALITY, chance=0.5),
            strength=STRENGTH,
            spare={**sheet.spare, "keepsakes": SPARE},
            notes=SECRET_NOTE,
        )
        side = (
            f"Shadows{self.fight.step}"
            if hidden and self.roll_chance(0.3)
            else self.choose_sometimes(self.choose_one(SIDES))
        )
        return Troop(
            sheet,
            self.choose_one((1, 1, 2, 3)),
            side,
            hidden,
            self.choose_sometimes(self.choose_integer(-40, 40), chance=0.5),
        )

    def build_attack_fields(self):
        held = self.actor and self.actor.held_item
        mode = (
            self.choose_one((FireMode.SINGLE, *held.weapon.modes))
            if held and self.roll_chance(0.97)
            else self.choose_sometimes(self.choose_one(FireMode))
        )
        auto = mode is FireMode.AUTO
        return (
            tuple(dict.fromkeys(self.choose_enemy() for _ in range(self.choose_integer(1, 3) if auto else 1))),
            self.choose_weapon(),
            self.choose_sometimes(self.choose_one((*Aim, *[Aim.HEAD, Aim.RANDOM] * 5)), chance=0.1 if auto else 0.5),
            mode or FireMode.SINGLE,
            self.choose_sometimes(self.choose_integer(1, 12), chance=0.5) if auto else None,
            self.choose_sometimes(self.choose_integer(0, 60)),
            self.choose_sometimes(self.choose_one(Cover), chance=0.05),
            self.choose_sometimes(self.choose_integer(0, 5), chance=0.05),
            self.roll_chance(0.1),
            self.choose_sometimes(self.choose_integer(-3, 12), 0),
            self.choose_sometimes(self.choose_one(Defence), chance=0.05),
        )

    def build_edit_fields(self):
        if self.state.vehicles and self.roll_chance(0.2):
            field = self.choose_one(field_edits.VEHICLE_FIELDS)
            value = {"name": "car", "out_of_control": self.roll_chance(0.5)}.get(field, self.choose_integer(0, 90))
            return (self.choose_vehicle(),), field, value
        field = self.choose_one((*field_edits.FIGHTER_FIELDS, "position", "position", "stunned", "stunned", "hidden"))
        values = {
            "wounds": self.rng.sample(list(Rank), self.choose_integer(0, 2)),
            "disabled": self.rng.sample(list(Part), self.choose_integer(0, 2)),
            "weapon": self.choose_one(get_builtin_catalogue().weapons),
            "manoeuvres": self.rng.sample(get_manoeuvre_templates(), self.choose_integer(0, 2)),
            "armour": Armour(body=self.choose_integer(0, 4)),
            "thresholds": sorted(self.choose_integer(0, 30) for _ in range(6)),
            "position": self.choose_sometimes(None, self.choose_integer(-40, 40)),
            "posture": self.choose_one(enums.Posture),
            "cover": self.choose_one(Cover),
            "side": self.choose_one(SIDES),
            "name": self.choose_one(("Aki", "Bandit", "Bandit 2")),
            "standing_order": self.choose_one(Standing),
            "out_at": self.choose_one((None, *Rank)),
            "temperament": self.choose_one((None, *enums.Temperament)),
            # Converting an NPC to a player's fighter would legitimately disclose its secrets.
            "npc": True,
        }
        default_value = (
            self.roll_chance(0.6) if field_edits.FIGHTER_FIELDS[field] is bool else self.choose_integer(-1, 12)
        )
        targets = self.choose_targets()
        if field == "side":
            # A hidden side stays disclosed while it has a member that has been seen.
            targets = tuple(fighter.id for fighter in self.on_field if fighter.id in targets and fighter.side in SIDES)
        return targets, field, values.get(field, default_value), "lore" if field == "further" else ""

    def build_join_fields(self):
        returning = self.choose_sometimes(self.choose_absent(Presence.GONE), chance=0.4) or None
        return self.build_sheet(), self.choose_sometimes(self.choose_one(SIDES)), None, returning, self.roll_chance(0.6)

    def build_check_fields(self):
        ability = self.choose_one((*enums.ABILITIES, "vitality", "lore", "5"))
        opposed = (
            self.choose_sometimes(self.choose_fighter(), chance=0.5),
            self.choose_sometimes(self.choose_one(("acrobatics", "lore"))),
        )
        return (
            ability,
            self.choose_integer(-2, 6),
            *opposed,
            self.choose_integer(-1, 1),
            self.roll_chance(0.2),
            self.roll_chance(0.3),
        )

    def build_vehicle_fields(self):
        crew = tuple(self.choose_fighter() for _ in range(self.choose_integer(0, 2)))
        speed_and_position = self.choose_integer(0, 90), self.choose_sometimes(self.choose_integer(-40, 40), chance=0.5)
        return (
            self.choose_one(get_builtin_catalogue().vehicles),
            self.choose_sometimes(None, self.choose_fighter()),
            crew,
            *speed_and_position,
        )

    def build_effect_fields(self):
        modifier_and_rounds = (
            self.choose_sometimes(None, self.choose_integer(-3, 3)),
            self.choose_sometimes(None, self.choose_integer(1, 3)),
        )
        return (
            self.choose_targets(),
            self.choose_one(("Bless", "Smoke")),
            *modifier_and_rounds,
            self.choose_sometimes(self.choose_one(enums.EffectScope)),
        )


# The weight of an action type, and a factory for its fields after `by`, which also produces invalid values.
# A type that is not listed has weight 1, and is drawn from the candidates of its `ActionSpec`.
_FIELD_FACTORIES = {
    actions.Join: (3, _RandomPicker.build_join_fields),
    actions.Attack: (35, _RandomPicker.build_attack_fields),
    actions.UseManoeuvre: (30, _RandomPicker.build_manoeuvre_fields),
    actions.Defend: (
        1,
        lambda picker: (
            picker.choose_one(Standing),
            picker.roll_chance(0.1),
            picker.choose_sometimes(picker.choose_one([0, *(prompt.id for prompt in picker.state.prompts)])),
        ),
    ),
    actions.MakeCheck: (2, _RandomPicker.build_check_fields),
    actions.Reload: (4, lambda picker: ()),
    actions.Nock: (3, lambda picker: ()),
    actions.Draw: (2, lambda picker: (picker.choose_weapon(),)),
    actions.Drop: (1, lambda picker: (picker.choose_weapon(),)),
    actions.PickUp: (
        3,
        lambda picker: (
            picker.choose_weapon(),
            picker.choose_sometimes(picker.choose_fighter(lambda fighter: not fighter.held_item), chance=0.5),
        ),
    ),
    actions.TakePosture: (2, lambda picker: (picker.choose_one(enums.Posture),)),
    actions.TakeCover: (
        1,
        lambda picker: (picker.choose_one(Cover), picker.choose_sometimes(picker.choose_integer(0, 6), chance=0.5)),
    ),
    actions.Transform: (2, lambda picker: (picker.choose_sometimes("beast"),)),
    actions.Yield: (0.5, lambda picker: ()),
    actions.Pass: (4, lambda picker: ()),
    actions.Move: (
        14,
        lambda picker: (
            picker.choose_one((None, picker.choose_integer(-15, 15), picker.choose_integer(1, 70))),
            picker.choose_sometimes(picker.choose_enemy(), chance=0.5),
        ),
    ),
    actions.Embark: (2, lambda picker: (picker.choose_vehicle(), picker.choose_one((None, True, False)))),
    actions.SetSpeed: (2, lambda picker: (picker.choose_integer(0, 150),)),
    actions.KeepPace: (2, lambda picker: (picker.choose_vehicle(lambda vehicle: not vehicle.driver),)),
    actions.Ram: (2, lambda picker: (picker.choose_vehicle(), picker.choose_integer(-3, 3))),
    actions.Leap: (1, lambda picker: (picker.choose_vehicle(), picker.choose_integer(-3, 6))),
    actions.SetEscapeGap: (0.5, lambda picker: (picker.choose_vehicle(), picker.choose_one((0, 10, 100)))),
    actions.Overtake: (2, lambda picker: (picker.roll_chance(0.7),)),
    actions.Drive: (
        3,
        lambda picker: (
            picker.choose_one(enums.Manoeuvre),
            picker.choose_integer(0, 5),
            picker.choose_sometimes(picker.choose_vehicle(), chance=0.4),
        ),
    ),
    actions.Load: (
        0.5,
        lambda picker: (picker.choose_integer(-20, 80), picker.choose_sometimes(picker.choose_vehicle())),
    ),
    actions.AddNpcs: (1.5, lambda picker: (tuple(picker.build_troop() for _ in range(picker.choose_integer(1, 2))),)),
    actions.AnswerJoinRequest: (2, lambda picker: (picker.choose_absent(Presence.WAITING), picker.roll_chance(0.8))),
    actions.RemoveEntities: (1.5, lambda picker: (picker.choose_targets(lambda fighter: not fighter.is_fighting),)),
    actions.RevealEntities: (1, lambda picker: (picker.choose_targets(lambda fighter: fighter.hidden),)),
    actions.Begin: (
        0.3,
        lambda picker: (
            picker.choose_sometimes(picker.choose_one(SIDES)),
            picker.choose_sometimes(picker.choose_one(picker.state.sides or SIDES)),
        ),
    ),
    actions.EndTurn: (4, lambda picker: (picker.roll_chance(0.3),)),
    actions.SetAway: (1, lambda picker: (picker.choose_targets(), picker.roll_chance(0.5))),
    actions.PlayTurn: (1, lambda picker: (picker.choose_sometimes(picker.choose_targets(), (), 0.3),)),
    actions.Volley: (
        5,
        lambda picker: (
            picker.choose_sometimes(picker.choose_targets(), (), 0.3),
            picker.choose_sometimes(picker.choose_targets(), (), 0.3),
            picker.choose_sometimes(2),
        ),
    ),
    actions.ApplyDamage: (
        2,
        lambda picker: (
            picker.choose_targets(),
            picker.choose_integer(0, 40),
            picker.choose_one(enums.DamageType),
            picker.choose_sometimes(picker.choose_one(Aim), None, 0.4),
        ),
    ),
    actions.Heal: (
        2,
        lambda picker: (
            picker.choose_targets(lambda fighter: fighter.wounds),
            picker.choose_sometimes(picker.choose_one(Rank)),
            picker.choose_sometimes(picker.choose_one(Part)),
        ),
    ),
    actions.EditField: (6, _RandomPicker.build_edit_fields),
    actions.SetEffect: (1.5, _RandomPicker.build_effect_fields),
    actions.AddVehicle: (1, _RandomPicker.build_vehicle_fields),
    actions.ApplyCrashDamage: (1, lambda picker: (picker.choose_vehicle(lambda vehicle: vehicle.crash_speed),)),
    actions.SetScene: (
        0.5,
        lambda picker: (
            picker.choose_sometimes(picker.choose_one(enums.Surface), enums.Surface.ROAD, 0.4),
            picker.choose_one(enums.Weather),
            picker.choose_sometimes(picker.choose_one(enums.Light)),
        ),
    ),
    actions.LoadMap: (0.1, lambda picker: (generate_random_map(picker.rng, max_size=14), picker.roll_chance(0.6))),
    actions.ClearMap: (0.1, lambda picker: ()),
    actions.PlaceFighters: (2, lambda picker: (picker.choose_targets(), picker.choose_cell())),
    actions.PaintTerrain: (1, lambda picker: (picker.choose_one(Terrain), *picker.choose_rectangle())),
    actions.SetDoor: (1, lambda picker: (picker.choose_door(), *picker.rng.choices((None, True, False), k=2))),
    actions.SetFog: (0.5, lambda picker: (picker.roll_chance(0.7),)),
    actions.MoveTo: (14, lambda picker: (picker.choose_cell(),)),
    actions.UseDoor: (4, lambda picker: (picker.choose_sometimes(picker.choose_door()),)),
    actions.EndFight: (0.2, lambda picker: ()),
}
_WEIGHTS = {spec.action_type: _FIELD_FACTORIES.get(spec.action_type, (1,))[0] for spec in ACTION_SPECS}
_MAP_ACTION_KEYS = ("LoadMap", "ClearMap", "PlaceFighters", "PaintTerrain", "SetDoor", "SetFog", "MoveTo", "UseDoor")
_WEIGHTS_WITHOUT_MAP = {key: weight for key, weight in _WEIGHTS.items() if key.__name__ not in _MAP_ACTION_KEYS}
