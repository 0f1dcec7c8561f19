"""One `ActionSpec` for each action type. The specs drive dispatch, legal actions, the action panel and redaction."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import partial
from typing import Any

from rules.core.record import Action
from rules.engine import attack_candidates, candidates, manoeuvre_candidates, planned_turn, volley
from rules.mechanics import (
    basic_actions,
    field_edits,
    gm_actions,
    healing,
    movement,
    prompt_resolution,
    roster,
    troops,
    turns,
    weapons,
)
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import overwatch, usage
from rules.mechanics.maps import moves, setup
from rules.mechanics.vehicles import chases, driving
from rules.model import actions
from rules.model.fight import Fight
from rules.model.fighter import Fighter


class PanelMenu(Enum):
    """A menu of the action panel. The values appear in posted components and in locale keys."""

    GENERAL = "deeds"
    MOVEMENT = "moves"
    STANDING_ORDER = "standing"


@dataclass(frozen=True, slots=True)
class ActionSpec[A: Action]:
    """The declaration of one action type.

    Attributes:
        key: The identifier in posted components and locale keys. It must never change.
        action_type: The class of the action.
        handler: Applies an action to a `RuleContext`, or raises `UserError`.
        candidate_generator: Yields the actions to consider for a fighter; `handler` decides which are legal.
            An action whose only field is `by` needs none.
        menu: The panel menu that offers the legal candidates, labelled by the phrase `deed.<key>`.
        public_events: The `ActionPerformed.action_key` values that are shown to every viewer who sees the subject.
        restricted_events: Those shown only to viewers who know the subject's numbers. Only GMs see undeclared ones.
        needs_confirmation: Whether the panel first asks `panel.sure.<key>`. The action's only field must be `by`.
        is_suggestible: Whether a `UserError` may suggest the action, on a button labelled `mend.<key>`.
        can_provoke: Whether the action may draw the fire of an enemy on watch.
    """

    key: str
    action_type: type[A]
    handler: Callable[[RuleContext, A], None]
    candidate_generator: Callable[[Fight, Fighter], Iterable[A]] | None = None
    _: KW_ONLY
    menu: PanelMenu | None = None
    public_events: tuple[str, ...] = ()
    restricted_events: tuple[str, ...] = ()
    needs_confirmation: bool = False
    is_suggestible: bool = False
    can_provoke: bool = False

    def generate_candidates(self, fight: Fight, fighter: Fighter) -> Iterable[A]:
        """Return the actions of this type to consider for `fighter`, without checking that they are legal."""
        if self.candidate_generator:
            return self.candidate_generator(fight, fighter)
        return (self.action_type(fighter.id),) if self.action_type.__struct_fields__ == ("by",) else ()


def get_spec(action_type: type[Action]) -> ActionSpec[Any]:
    return _SPECS_BY_TYPE[action_type]


def run_handler(context: RuleContext, action: Action) -> None:
    """Apply `action` to `context`, without validating its fields or advancing the turn."""
    spec = _SPECS_BY_TYPE[type(action)]
    if spec.can_provoke and isinstance(action, actions.FighterAction):
        overwatch.run_under_watch(spec.handler, context, action)
    else:
        spec.handler(context, action)
    holds.end_broken_holds(context)


# A panel menu lists its actions in this order.
ACTION_SPECS: tuple[ActionSpec[Any], ...] = (
    ActionSpec("Attack", actions.Attack, usage.handle_attack, attack_candidates.generate_attacks, can_provoke=True),
    ActionSpec(
        "UseManoeuvre",
        actions.UseManoeuvre,
        usage.use_manoeuvre,
        manoeuvre_candidates.generate_manoeuvre_uses,
        public_events=("improvise", "holster"),
        can_provoke=True,
    ),
    ActionSpec(
        "Defend",
        actions.Defend,
        prompt_resolution.choose_defence,
        candidates.generate_defences,
        menu=PanelMenu.STANDING_ORDER,
        restricted_events=("standing_order",),
    ),
    ActionSpec("Pass", actions.Pass, basic_actions.pass_action, public_events=("pass",)),
    ActionSpec("MakeCheck", actions.MakeCheck, basic_actions.make_check),
    ActionSpec(
        "Reload",
        actions.Reload,
        weapons.reload_gun,
        menu=PanelMenu.GENERAL,
        public_events=("reload",),
        is_suggestible=True,
    ),
    ActionSpec(
        "Nock", actions.Nock, weapons.nock_arrow, menu=PanelMenu.GENERAL, public_events=("nock",), is_suggestible=True
    ),
    ActionSpec(
        "Draw",
        actions.Draw,
        weapons.draw_weapon,
        candidates.generate_draws,
        menu=PanelMenu.GENERAL,
        public_events=("draw",),
        is_suggestible=True,
    ),
    ActionSpec(
        "Transform",
        actions.Transform,
        basic_actions.change_form,
        candidates.generate_transforms,
        menu=PanelMenu.GENERAL,
        public_events=("transform",),
    ),
    ActionSpec(
        "TakeCover",
        actions.TakeCover,
        basic_actions.take_cover,
        candidates.generate_cover_changes,
        menu=PanelMenu.GENERAL,
        public_events=("cover",),
        can_provoke=True,
    ),
    ActionSpec(
        "TakePosture",
        actions.TakePosture,
        movement.take_posture,
        candidates.generate_posture_changes,
        menu=PanelMenu.GENERAL,
        public_events=("posture",),
        can_provoke=True,
        is_suggestible=True,
    ),
    ActionSpec(
        "Drop",
        actions.Drop,
        weapons.drop_weapon,
        candidates.generate_drops,
        menu=PanelMenu.GENERAL,
        public_events=("drop",),
    ),
    ActionSpec(
        "PickUp",
        actions.PickUp,
        moves.pick_up_weapon,
        candidates.generate_pickups,
        menu=PanelMenu.GENERAL,
        public_events=("pickup",),
        is_suggestible=True,
    ),
    ActionSpec(
        "Other",
        actions.Other,
        basic_actions.perform_other_action,
        candidates.generate_other_action,
        menu=PanelMenu.GENERAL,
        public_events=("other",),
    ),
    ActionSpec(
        "Yield",
        actions.Yield,
        basic_actions.yield_fight,
        menu=PanelMenu.GENERAL,
        public_events=("yield",),
        needs_confirmation=True,
    ),
    ActionSpec("Leave", actions.Leave, roster.leave_fight, menu=PanelMenu.GENERAL, needs_confirmation=True),
    ActionSpec(
        "KeepPace",
        actions.KeepPace,
        chases.keep_pace,
        partial(candidates.generate_vehicle_actions, actions.KeepPace),
        public_events=("keep_pace",),
    ),
    ActionSpec("Ram", actions.Ram, chases.ram_vehicle, partial(candidates.generate_vehicle_actions, actions.Ram)),
    ActionSpec("Leap", actions.Leap, chases.leap_aboard, partial(candidates.generate_vehicle_actions, actions.Leap)),
    ActionSpec(
        "SetSpeed",
        actions.SetSpeed,
        driving.set_speed,
        candidates.generate_speed_changes,
        menu=PanelMenu.MOVEMENT,
        public_events=("speed",),
    ),
    ActionSpec(
        "Drive",
        actions.Drive,
        driving.roll_driving_check,
        candidates.generate_driving_checks,
        menu=PanelMenu.MOVEMENT,
        is_suggestible=True,
    ),
    ActionSpec(
        "Overtake",
        actions.Overtake,
        driving.set_overtaking,
        candidates.generate_overtake_toggle,
        menu=PanelMenu.MOVEMENT,
        public_events=("overtake", "stay_level"),
    ),
    ActionSpec(
        "Disembark", actions.Disembark, driving.leave_vehicle, menu=PanelMenu.MOVEMENT, public_events=("alight",)
    ),
    ActionSpec(
        "Embark",
        actions.Embark,
        driving.board_vehicle,
        candidates.generate_boardings,
        menu=PanelMenu.MOVEMENT,
        public_events=("board", "take_wheel"),
        is_suggestible=True,
    ),
    ActionSpec(
        "Move",
        actions.Move,
        moves.move_fighter,
        candidates.generate_moves,
        menu=PanelMenu.MOVEMENT,
        can_provoke=True,
        is_suggestible=True,
    ),
    ActionSpec("MoveTo", actions.MoveTo, moves.move_to_cell, candidates.generate_map_moves, can_provoke=True),
    ActionSpec(
        "UseDoor",
        actions.UseDoor,
        moves.use_door,
        candidates.generate_door_uses,
        public_events=("open_door", "close_door", "door_blocked"),
    ),
    ActionSpec("Load", actions.Load, driving.load_cargo, public_events=("load",)),
    # The rest are not performed by a fighter, so they have no candidates.
    ActionSpec("Join", actions.Join, roster.join_fight),
    ActionSpec("AddNpcs", actions.AddNpcs, troops.add_troops),
    ActionSpec("AnswerJoinRequest", actions.AnswerJoinRequest, roster.answer_join_request),
    ActionSpec("RemoveEntities", actions.RemoveEntities, roster.remove_entities),
    ActionSpec("RevealEntities", actions.RevealEntities, roster.reveal_entities),
    ActionSpec("Begin", actions.Begin, turns.begin_fight, is_suggestible=True),
    ActionSpec("EndTurn", actions.EndTurn, prompt_resolution.end_turn),
    ActionSpec("Volley", actions.Volley, partial(volley.run_volley, run_handler)),
    ActionSpec("PlayTurn", actions.PlayTurn, partial(planned_turn.play_turn, run_handler)),
    ActionSpec("AddVehicle", actions.AddVehicle, driving.add_vehicle),
    ActionSpec("ApplyCrashDamage", actions.ApplyCrashDamage, driving.apply_crash_damage),
    ActionSpec(
        "SetEscapeGap",
        actions.SetEscapeGap,
        chases.set_escape_gap,
        public_events=("escape_gap", "escape", "escape_aboard"),
    ),
    ActionSpec("SetScene", actions.SetScene, gm_actions.set_scene),
    ActionSpec("LoadMap", actions.LoadMap, setup.load_map),
    ActionSpec("ClearMap", actions.ClearMap, setup.clear_map),
    ActionSpec("PlaceFighters", actions.PlaceFighters, setup.place_fighters),
    ActionSpec("PaintTerrain", actions.PaintTerrain, setup.paint_terrain),
    ActionSpec("SetDoor", actions.SetDoor, setup.set_door),
    ActionSpec("SetFog", actions.SetFog, setup.set_fog),
    ActionSpec("ApplyDamage", actions.ApplyDamage, gm_actions.apply_damage),
    ActionSpec("Heal", actions.Heal, gm_actions.heal_targets),
    ActionSpec("SetEffect", actions.SetEffect, gm_actions.set_effect),
    ActionSpec("SetAway", actions.SetAway, gm_actions.set_away, public_events=("away", "back")),
    ActionSpec("EditField", actions.EditField, field_edits.edit_field),
    ActionSpec("EndFight", actions.EndFight, healing.end_fight),
)

SPECS_BY_KEY = frozendict((spec.key, spec) for spec in ACTION_SPECS)
_SPECS_BY_TYPE = frozendict((spec.action_type, spec) for spec in ACTION_SPECS)
