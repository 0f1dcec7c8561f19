"""The entry point of the computer opponent."""

from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from rules.ai.levels import Level
from rules.ai.manoeuvre_planner import ManoeuvrePlanner
from rules.ai.maps.map_planner import MapPlanner
from rules.ai.maps.patrols import PatrolPlanner
from rules.ai.projection import project_fight
from rules.ai.search_cache import SearchCache
from rules.ai.side_planner import SidePlanner
from rules.mechanics import turns
from rules.model.actions import Defend, FighterPlan, PlayTurn
from rules.model.fight import Fight
from rules.model.fighter import are_hostile
from rules.model.manoeuvres import StanceKind

TURN_BUDGET = 25_000
"""The work after which a turn's remaining fighters are left to the default policy."""
# The part of `TURN_BUDGET` that no search for manoeuvres starts in, so that a large side still plans its attacks.
_RESERVED_WORK = 10_000


def plan_turn(
    fight: Fight,
    fighter_ids: Sequence[int],
    level: Level,
    seed: int,
    target_ids: Sequence[int] = (),
    *,
    open_numbers: bool = False,
    cache: SearchCache | None = None,
) -> PlayTurn:
    """Return the action that plays `fighter_ids` at `level`, and answers their prompts. It depends only on `seed`
    and on what their side can see.

    `target_ids` restricts the targets. `open_numbers` is whether the server shows NPCs' numbers to everyone. A
    `cache` from earlier turns under the same rulebook saves work.
    """
    cache = cache or SearchCache(fight.rules)
    rng, max_work = Random(seed), cache.work + TURN_BUDGET
    ids_by_side: dict[str, list[int]] = {}
    for fighter_id in dict.fromkeys(fighter_ids):
        if (fighter := fight.fighters.get(fighter_id)) and fighter.is_on_field and not fighter.is_neutral:
            ids_by_side.setdefault(fighter.side, []).append(fighter_id)
    plans: list[FighterPlan] = []
    defences: list[Defend] = []
    for side, side_ids in ids_by_side.items():
        projection, has_assumed_numbers = project_fight(fight, side, open_numbers=open_numbers)
        projection, watcher_ids = _remove_watches(projection, side)
        fighters = [projection.fighters[fighter_id] for fighter_id in side_ids]
        fighters = [fighter for fighter in fighters if turns.is_ready(projection.state, projection.fighters, fighter)]
        prompts = [prompt for prompt in projection.state.prompts if prompt.defender_id in side_ids]
        if not (fighters or prompts):
            continue
        if not _has_search_target(projection, side, target_ids):
            if fighters and _should_patrol(projection, target_ids):
                patrol_planner = PatrolPlanner(projection, side, cache)
                plans += (patrol_planner.plan_fighter(fighter) for fighter in fighters if cache.work < max_work)
            continue
        side_planner = (MapPlanner if projection.state.battle_map else SidePlanner)(
            projection,
            side,
            cache,
            level,
            rng,
            target_ids=target_ids,
            has_assumed_numbers=has_assumed_numbers,
        )
        planner = ManoeuvrePlanner(side_planner, fighters, watcher_ids, max_work - _RESERVED_WORK)
        defences += (planner.choose_defence(prompt) for prompt in prompts if cache.work < max_work)
        plans += (planner.plan_fighter(fighter) for fighter in planner.order_fighters() if cache.work < max_work)
    return PlayTurn(tuple(fighter_ids), tuple(target_ids), tuple(plans), tuple(defences), level.value)


def _remove_watches(fight: Fight, side: str) -> tuple[Fight, list[int]]:
    """Return `fight` in which no enemy of `side` is on watch, and those that were. A simulated move rolls no dice."""
    watchers = {
        fighter.id: replace(fighter, stances=tuple(other for other in fighter.stances if other is not stance))
        for fighter in fight.fighters.values()
        if fighter.stances and (stance := fighter.get_stance(StanceKind.WATCH)) and are_hostile(fighter.side, side)
    }
    return replace(fight, fighters=fight.fighters | watchers) if watchers else fight, list(watchers)


def _has_search_target(fight: Fight, side: str, target_ids: Sequence[int]) -> bool:
    """Return whether a fighting enemy may be attacked. Other named targets go to the default policy."""
    return any(
        are_hostile(fighter.side, side) and fighter.is_fighting and (not target_ids or fighter.id in target_ids)
        for fighter in fight.fighters.values()
        if side not in fighter.unseen_by
    )


def _should_patrol(fight: Fight, target_ids: Sequence[int]) -> bool:
    """M7. Return whether fog may be the reason that no target is visible."""
    named_targets = filter(None, map(fight.fighters.get, target_ids))
    return fight.state.fog is not None and not any(target.cell for target in named_targets)
