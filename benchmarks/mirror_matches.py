"""Mirror matches: two equal teams of four from the catalogue, each going first once."""

from collections.abc import Callable, Iterator
from random import Random

from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.search_cache import SearchCache
from rules.dice.sources import Dice, RandomDice
from rules.engine.dispatch import apply_action
from rules.mapgen.presets import get_builtin_maps
from rules.mechanics import turns
from rules.model.actions import AddNpcs, Begin
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.fight import Fight
from rules.model.rulebook import build_rulebook

_TEAM_SIZE = 4
_MAX_ROUNDS = 100
_SIDES = ("Challengers", "Defenders")

type Player = Callable[[Fight, Dice], Fight]
"""Plays the acting side's whole turn."""


def create_computer_player(level: Level, seed: int, *, open_numbers: bool = True) -> Player:
    """Return the computer opponent. With `open_numbers` it knows the enemies' numbers, as the baselines do."""
    # The cache saves time and changes no choice, since a turn of four never exhausts the budget.
    rng, cache = Random(seed), SearchCache(build_rulebook([]))

    def play_turn(fight: Fight, dice: Dice) -> Fight:
        fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
        action = plan_turn(fight, fighter_ids, level, rng.getrandbits(63), open_numbers=open_numbers, cache=cache)
        return apply_action(fight, action, dice)[0]

    return play_turn


def count_wins(challenger: Player, defender: Player, seed: int, match_count: int, *, has_maps: bool = False) -> int:
    """Return how many of an even `match_count` of matches `challenger` wins. An undecided one is not a win."""
    return sum(map(is_won, iter_final_fights(challenger, defender, seed, match_count, has_maps=has_maps)))


def is_won(fight: Fight) -> bool:
    """Return whether the challenger has won the match `fight`."""
    return turns.get_fighting_sides(fight.fighters) == {_SIDES[0]}


def iter_final_fights(
    challenger: Player, defender: Player, seed: int, match_count: int, *, has_maps: bool = False
) -> Iterator[Fight]:
    """Yield the final state of each of an even `match_count` of matches.

    With `has_maps`, the teams take the built-in maps in turn, and the sides swap start areas after each cycle.
    """
    catalogue, rules = get_builtin_catalogue(), build_rulebook([])
    maps = list(get_builtin_maps().values())
    players = dict(zip(_SIDES, (challenger, defender), strict=True))
    for team_index in range(match_count // 2):
        rng = Random(f"{seed} {team_index}")
        team, dice = rng.choices((*catalogue.ready_made, *catalogue.npcs), k=_TEAM_SIZE), RandomDice(rng)
        cycle, map_index = divmod(team_index, len(maps))
        sides = _SIDES[::-1] if has_maps and cycle % 2 else _SIDES
        troops = tuple(Troop(sheet, side=side) for side in sides for sheet in team)
        lobby, _ = apply_action(Fight(rules), AddNpcs(troops, battle_map=maps[map_index] if has_maps else None), dice)
        for first_side in _SIDES:
            fight, _ = apply_action(lobby, Begin(first_side), dice)
            while len(turns.get_fighting_sides(fight.fighters)) > 1 and fight.state.round <= _MAX_ROUNDS:
                fight = players[fight.state.acting_side](fight, dice)
            yield fight
