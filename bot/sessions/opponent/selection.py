"""Selects the fighters that the computer must play next."""

from typing import NamedTuple

from bot.store.fights.record import FightRecord
from rules.ai.levels import Level
from rules.mechanics import turns
from rules.model.fighter import Fighter


class AutoTurn(NamedTuple):
    fighter_ids: tuple[int, ...]
    level: Level


def find_auto_turn(record: FightRecord | None) -> AutoTurn | None:
    """Return the next step of an automatic side, if one is due. A fighter that a user owns is never included.

    While prompts are open, only defences are due. A hidden fighter acts with its side or, if the turn order skips that
    side, as soon as it is ready. A side with no fighting enemy does nothing.
    """
    if record is None or not record.access.auto_levels or record.access.is_auto_paused:
        return None
    state, fighters = record.fight.state, record.fight.fighters
    if state.is_over or not state.round:
        return None
    defender_ids = {prompt.defender_id for prompt in state.prompts}
    for side, level in record.access.auto_levels.items():
        members = [fighter for fighter in fighters.values() if fighter.side == side and fighter.is_on_field]
        if defender_ids:
            due_fighters = [fighter for fighter in members if fighter.id in defender_ids]
        elif turns.get_fighting_sides(fighters) - {side} and (
            side == state.acting_side or not any(fighter.is_awaited for fighter in members)
        ):
            due_fighters = [
                fighter
                for fighter in members
                if (fighter.is_awaited or (fighter.hidden and not fighter.away))
                and turns.is_ready(state, fighters, fighter)
            ]
        else:
            continue
        if fighter_ids := tuple(fighter.id for fighter in due_fighters if fighter.id not in record.access.owners):
            return AutoTurn(fighter_ids, Level(level))
    return None


def is_played_automatically(record: FightRecord, fighter: Fighter) -> bool:
    access = record.access
    return fighter.side in access.auto_levels and not access.is_auto_paused and fighter.id not in access.owners
