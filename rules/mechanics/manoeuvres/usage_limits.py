"""The use counts behind a manoeuvre's limits: per fight, per round and per target (X1)."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.model.fighter import Fighter
from rules.model.manoeuvres import CombatManoeuvre, Cost, ManoeuvreUsage


def get_usage(fighter: Fighter, name: str) -> ManoeuvreUsage:
    return next((usage for usage in fighter.manoeuvre_usage if usage.name == name), ManoeuvreUsage(name, 0, 0))


def record_use(context: RuleContext, user_id: int, manoeuvre: CombatManoeuvre, target_ids: Iterable[int]) -> None:
    """Count one use of `manoeuvre` on `target_ids` against its limits."""
    user = context.fighters[user_id]
    if manoeuvre.uses or manoeuvre.cost is Cost.FREE:
        use_count = get_usage(user, manoeuvre.name).count + 1
        round_number = movement.get_movement_used(context.state, user).round
        _set_usage(context, user, ManoeuvreUsage(manoeuvre.name, use_count, round_number))
    for target in map(context.get_fighter, target_ids if manoeuvre.once_per_target else ()):
        context.update_fighter(target, targeted_by=(*target.targeted_by, manoeuvre.name))


def refund_use(context: RuleContext, user_id: int, name: str, target_id: int) -> None:
    """Revert `record_use` for a cancelled strike of the manoeuvre `name`. The target may have been deleted."""
    user = context.fighters[user_id]
    if (usage := get_usage(user, name)).count:
        _set_usage(context, user, replace(usage, count=usage.count - 1))
    if (target := context.fighters.get(target_id)) and name in target.targeted_by:
        context.update_fighter(target, targeted_by=tuple(other for other in target.targeted_by if other != name))


def _set_usage(context: RuleContext, user: Fighter, usage: ManoeuvreUsage) -> None:
    others = (other for other in user.manoeuvre_usage if other.name != usage.name)
    context.update_fighter(user, manoeuvre_usage=(*others, usage))
