"""How often the hard opponent chooses each manoeuvre and defence, against itself: `python -m benchmarks.balance`."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from benchmarks.degenerate_strategies import STRATEGIES, play_strategy
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import MAX_ROUNDS, prepare_fight
from rules.ai.search_cache import SearchCache
from rules.core.enums import PLAYERS, Defence
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action, apply_actions
from rules.mapgen.match_maps import get_arena_map_name, place_encounter
from rules.mechanics import turns
from rules.mechanics.attacks import list_allowed_defences
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import Attack, FighterAction, Join, PlayTurn, UseManoeuvre
from rules.model.catalogue import Encounter, get_builtin_catalogue
from rules.model.encounters import build_add_action
from rules.model.events import AttackRolled, BlastResolved, Event, TurnExplained
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.rulebook import build_rulebook

FIGHTS_PER_ENCOUNTER = 30
_PARTY_SIZES = (1, 2, 3, 4)
_ATTACK, _OTHER = "(plain attack)", "(move, reload, other)"


@dataclass
class ChoiceCounts:
    """The `actions` by name, including free manoeuvres, and the defences of prompted players and of NPCs."""

    actions: Counter[str] = field(default_factory=Counter)
    prompted_defences: Counter[str] = field(default_factory=Counter)
    parriable_defences: Counter[str] = field(default_factory=Counter)
    """The part of `prompted_defences` in which a parry was allowed."""
    npc_defences: Counter[str] = field(default_factory=Counter)
    fight_count: int = 0
    undecided_count: int = 0

    def record_step(self, fight: Fight, action: PlayTurn, events: Sequence[Event]) -> None:
        """Count the choices of `action`, which emitted `events` in `fight`."""
        plans = {plan.by: plan for plan in action.plans}
        for choice in (choice for event in events if isinstance(event, TurnExplained) for choice in event.choices):
            if (plan := plans.get(choice.fighter.id)) and choice.chosen_index is not None:
                self.actions[_get_action_name(plan.options[choice.chosen_index])] += 1
                self.actions.update(step.name for step in plan.before if isinstance(step, UseManoeuvre))
        prompts = {prompt.defender_id: prompt for prompt in fight.state.prompts}
        for defender, defence in _iter_defences(fight, events):
            if prompt := prompts.pop(defender.id, None):
                self.prompted_defences[defence] += 1
                if Defence.PARRY in list_allowed_defences(fight.rules, fight.fighters, prompt):
                    self.parriable_defences[defence] += 1
            elif defender.npc:
                self.npc_defences[defence] += 1


def _get_action_name(action: FighterAction) -> str:
    return action.name if isinstance(action, UseManoeuvre) else _ATTACK if isinstance(action, Attack) else _OTHER


def _iter_defences(fight: Fight, events: Sequence[Event]) -> Iterator[tuple[Fighter, Defence]]:
    """Yield each defender in `events` with its defence. A reaction allows no choice, so it is omitted."""
    for event in events:
        if isinstance(event, BlastResolved):
            yield fight.fighters[event.subject.id], event.defence
        elif isinstance(event, AttackRolled) and not event.reaction and event.target.id in fight.fighters:
            yield fight.fighters[event.target.id], event.defence


def build_fight(encounter: Encounter, rng: Random, *, has_map: bool) -> Fight:
    """Return `encounter` begun against a random party of ready-made characters, on its arena map if `has_map`."""
    party = rng.sample(get_builtin_catalogue().ready_made, rng.choice(_PARTY_SIZES))
    if has_map:
        encounter = place_encounter(encounter, get_arena_map_name(encounter, None))
    actions = [*(Join(sheet, PLAYERS, approved=True) for sheet in party), build_add_action(encounter, "en")]
    return prepare_fight(apply_actions(Fight(build_rulebook([])), actions, RandomDice(rng))[0])


def count_choices(seed: int, fights_per_encounter: int, *, has_maps: bool) -> ChoiceCounts:
    """Play each built-in encounter. Both sides know all numbers, and the computer answers the players' prompts."""
    counts = ChoiceCounts()
    for encounter in get_builtin_catalogue().encounters:
        cache = SearchCache(build_rulebook([]))
        for index in range(fights_per_encounter):
            rng = Random(f"{seed} {encounter.name} {index}")
            fight, dice = build_fight(encounter, rng, has_map=has_maps), RandomDice(rng)
            while len(turns.get_fighting_sides(fight.fighters)) > 1 and fight.state.round <= MAX_ROUNDS:
                fighter_ids = [prompt.defender_id for prompt in fight.state.prompts] or [
                    fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)
                ]
                action = plan_turn(fight, fighter_ids, Level.HARD, rng.getrandbits(63), open_numbers=True, cache=cache)
                next_fight, events = apply_action(fight, action, dice)
                counts.record_step(fight, action, events)
                fight = next_fight
            counts.fight_count += 1
            counts.undecided_count += len(turns.get_fighting_sides(fight.fighters)) > 1
    return counts


def list_manoeuvre_names() -> list[str]:
    """Return the names of the built-in manoeuvres, then those of the catalogue's sheets and area weapons."""
    catalogue, rules = get_builtin_catalogue(), build_rulebook([])
    own_manoeuvres = (
        manoeuvre
        for sheet in (*catalogue.ready_made, *catalogue.npcs)
        for manoeuvre in lookup.list_manoeuvres(rules, Fighter(gear=sheet.gear, manoeuvres=sheet.manoeuvres))
    )
    return list(dict.fromkeys(manoeuvre.name for manoeuvre in (*catalogue.manoeuvres, *own_manoeuvres)))


def _format_table(heading: str, names: Sequence[str], columns: dict[str, Counter[str]]) -> str:
    rows = [[heading, *columns], ["---"] * (1 + len(columns))]
    rows += (
        [name, *(f"{column[name]} ({column[name] / (column.total() or 1):.1%})" for column in columns.values())]
        for name in names
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def format_report(results: dict[str, ChoiceCounts]) -> str:
    """Return Markdown tables with columns for each of `results`."""
    action_columns = {name: counts.actions for name, counts in results.items()}
    defence_columns = {f"Prompts, {name}": counts.prompted_defences for name, counts in results.items()}
    defence_columns |= {f"Parry allowed, {name}": counts.parriable_defences for name, counts in results.items()}
    defence_columns |= {f"NPCs, {name}": counts.npc_defences for name, counts in results.items()}
    return "\n\n".join(
        (
            _format_table("Action", [_ATTACK, _OTHER, *list_manoeuvre_names()], action_columns),
            _format_table("Defence", list(Defence), defence_columns),
            *(
                f"{name}: {counts.fight_count} fights, {counts.undecided_count} undecided after {MAX_ROUNDS} rounds"
                for name, counts in results.items()
            ),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.balance", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the parties and the dice")
    parser.add_argument("--fights", type=int, default=FIGHTS_PER_ENCOUNTER, help="the fights for each encounter")
    parser.add_argument(
        "--matches", type=int, default=0, help="play each degenerate strategy in this many mirror matches instead"
    )
    parser.add_argument("--maps", action="store_true", help="play the mirror matches on the built-in maps")
    options = parser.parse_args()
    if match_count := options.matches // 2 * 2:
        for name in STRATEGIES:
            win_count, undecided_count = play_strategy(name, options.seed, match_count, has_maps=options.maps)
            print(f"{name}: {win_count / match_count:.0%} won, {undecided_count} undecided", flush=True)
        return
    results = {
        name: count_choices(options.seed, options.fights, has_maps=has_maps)
        for name, has_maps in (("no map", False), ("on maps", True))
    }
    print(format_report(results))


if __name__ == "__main__":
    main()
