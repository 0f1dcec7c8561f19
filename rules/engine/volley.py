"""The handler of `Volley`: several fighters act by the default policy in one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rules.core.errors import UserError
from rules.core.record import Action
from rules.engine import default_policy, map_policy
from rules.mechanics import turns
from rules.mechanics.context import RuleContext
from rules.model.actions import FighterAction, Pass, Volley
from rules.model.fighter import Fighter

type Handler = Callable[[RuleContext, Action], None]

_MAX_ACTIONS_ON_MAP = 8


class TargetAllocator:
    """Spreads the attackers of one step over `target_ids`, which default to the fighters that are still fighting."""

    def __init__(self, context: RuleContext, target_ids: Sequence[int]) -> None:
        self._context = context
        self._is_named = bool(target_ids)
        self._pick_counts = dict.fromkeys(_list_target_ids(context, target_ids), 0)
        self._rotation = _get_rotation(context)

    def choose_action(self, attacker: Fighter) -> FighterAction | None:
        """Return the default policy's action for `attacker`, or None if it has no valid target."""
        context = self._context
        valid_pick_counts = {
            target_id: count
            for target_id, count in self._pick_counts.items()
            if _is_valid_target(context, attacker, target_id, is_named=self._is_named)
        }
        if not valid_pick_counts:
            return None
        if context.state.fog:
            valid_pick_counts = {
                target_id: count
                for target_id, count in valid_pick_counts.items()
                if attacker.side not in context.fighters[target_id].unseen_by
            }
            if not valid_pick_counts:
                return map_policy.choose_search(context, attacker) or Pass(attacker.id)
        target_id = default_policy.choose_target(context, attacker, valid_pick_counts, self._rotation)
        self._pick_counts[target_id] += 1
        return default_policy.choose_action(context, attacker, target_id)

    def iter_actions(self, attacker_id: int) -> Iterator[FighterAction]:
        """Yield the attacker's action or, on a map, free ones and then that. Apply each before taking the next."""
        context, pick_counts = self._context, self._pick_counts
        for _ in range(_MAX_ACTIONS_ON_MAP):
            # Only the attacker's last choice of target counts.
            self._pick_counts = pick_counts.copy()
            if not (action := self.choose_action(context.fighters[attacker_id])):
                return
            yield action
            if context.state.battle_map is None or not can_attack(context, context.fighters[attacker_id]):
                return
        yield Pass(attacker_id)


def run_volley(run_handler: Handler, context: RuleContext, action: Volley) -> None:
    """Choose a target and an action for each attacker, and apply the action with `run_handler`."""
    turns.require_fight_begun(context)
    attackers = list_attackers(context, action.attackers)
    allocator = TargetAllocator(context, action.targets)
    for attacker_id in [fighter.id for fighter in attackers[: action.count]]:
        if can_attack(context, context.fighters[attacker_id]):
            for chosen_action in allocator.iter_actions(attacker_id):
                run_handler(context, chosen_action)
    if not context.events:
        raise UserError("no_target")


def list_attackers(context: RuleContext, attacker_ids: Sequence[int]) -> list[Fighter]:
    """Return the ready fighters among those named, or else among the awaited NPCs. Raise `UserError` if none is."""
    if attacker_ids:
        fighters = [context.get_fighter(fighter_id) for fighter_id in attacker_ids]
    else:
        fighters = [fighter for fighter in turns.list_awaited_fighters(context.state, context.fighters) if fighter.npc]
    if attackers := [fighter for fighter in fighters if can_attack(context, fighter)]:
        return attackers
    if attacker_ids:
        # This raises the specific reason why the first named fighter cannot act.
        turns.spend_action(context, attacker_ids[0])
    elif any(
        fighter.hidden and not fighter.is_neutral and can_attack(context, fighter)
        for fighter in context.fighters.values()
    ):
        raise UserError("only_ambushers")
    raise UserError("nobody_ready")


def _list_target_ids(context: RuleContext, target_ids: Sequence[int]) -> Iterable[int]:
    if target_ids:
        return [context.get_entity(target_id).id for target_id in target_ids]
    return [fighter.id for fighter in context.fighters.values() if fighter.is_fighting]


def _get_rotation(context: RuleContext) -> int:
    """Return the tie-break index, which advances with each round and each action that the side has taken in it."""
    state = context.state
    acted_count = sum(
        fighter.side == state.acting_side and fighter.last_acted_round >= state.round and not fighter.hidden
        for fighter in context.iter_on_field()
    )
    return state.round - 1 + acted_count


def can_attack(context: RuleContext, fighter: Fighter) -> bool:
    has_prompt = any(prompt.defender_id == fighter.id for prompt in context.state.prompts)
    return not has_prompt and turns.is_ready(context.state, context.fighters, fighter)


def _is_valid_target(context: RuleContext, attacker: Fighter, target_id: int, *, is_named: bool) -> bool:
    target = context.get_entity(target_id)
    if not isinstance(target, Fighter):
        return not target.is_wrecked
    if is_named:
        return not target.is_dead and target_id != attacker.id
    return target.is_enemy_of(attacker) and target.is_fighting
