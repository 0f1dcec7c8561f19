"""Opening a match, and adding a player to one."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from bot.sessions import transitions
from bot.sessions.modes.steps import apply_match_actions
from bot.sessions.requests import EnterMatch, Requester, StartMatch
from bot.sessions.rules_runner import run_fight_job
from bot.sessions.transitions import Transition
from bot.store.fights.record import AccessControl, FightRecord
from rules.core.enums import ENEMIES, PLAYERS
from rules.core.record import Action
from rules.dice.sources import Dice
from rules.mapgen.match_maps import find_duel_cells, place_encounter
from rules.mapgen.presets import get_builtin_maps
from rules.model.actions import Begin, Join, LoadMap
from rules.model.encounters import build_add_action, get_builtin_encounter
from rules.model.events import EntityAdded, Event
from rules.model.matches import DUEL_SIDES, ArenaMatch, DuelMatch
from rules.model.rulebook import Rulebook


async def open_match(
    guild_id: int, channel_id: int, rules: Rulebook, requester: Requester, request: StartMatch, dice: Dice
) -> Transition:
    """Open the match with the requester's fighter. An arena fight also begins, with the players' turn."""
    opened = transitions.open_fight(guild_id, channel_id, rules, requester, request)
    match = request.match
    auto_levels = {ENEMIES: match.level} if isinstance(match, ArenaMatch) else {}
    access = AccessControl(
        (), request.language, auto_levels=auto_levels, match=match, invited_user_id=request.invited_user_id
    )
    record = replace(opened.record, fight=replace(opened.record.fight, step=0), access=access)
    job = partial(enter_match, record, requester, request.entry, dice, opened.events)
    return await run_fight_job(record, job)


def enter_match(
    record: FightRecord, requester: Requester, request: EnterMatch, dice: Dice, leading_events: Sequence[Event] = ()
) -> Transition:
    """Add the requester's fighter: with its share of NPCs in the arena, and to the next free side in a duel."""
    match, is_first = record.access.match, not record.fight.fighters
    actions: list[Action]
    if isinstance(match, ArenaMatch):
        encounter = get_builtin_encounter(match.encounter.name)
        encounter = place_encounter(encounter, match.map_name if is_first else "")
        add_action = build_add_action(encounter, record.access.language, match.npc_count / encounter.npc_count)
        actions = [Join(request.sheet, PLAYERS, approved=True), add_action, *([Begin(PLAYERS)] if is_first else [])]
    elif is_first:
        actions = [Join(request.sheet, DUEL_SIDES[0])]
    else:
        assert isinstance(match, DuelMatch)
        rolls = _roll_first_move(dice)
        match = replace(match, begin_step=record.fight.step + 1, first_move_rolls=rolls)
        actions = [Join(request.sheet, DUEL_SIDES[1]), Begin(DUEL_SIDES[rolls.index(max(rolls))])]
        if match.map_name:
            battle_map = get_builtin_maps()[match.map_name]
            actions.insert(1, LoadMap(battle_map, player_cells=find_duel_cells(battle_map)))
    transition = apply_match_actions(record, actions, dice, leading_events)

    assert match
    fighter_id, *npc_ids = (event.subject.id for event in transition.events if isinstance(event, EntityAdded))
    entrant = replace(request.entrant, npc_ids=() if is_first else tuple(npc_ids))
    access = replace(
        record.access,
        owners={**record.access.owners, fighter_id: requester.user_id},
        match=replace(match, entrants={**match.entrants, fighter_id: entrant}),
    )
    return transition._replace(record=replace(transition.record, access=access))


def _roll_first_move(dice: Dice) -> tuple[int, ...]:
    """Roll a d100 for each of `DUEL_SIDES`, until the rolls differ."""
    while len(set(rolls := tuple(dice.roll_total("first_move") for _ in DUEL_SIDES))) == 1:
        pass
    return rolls
