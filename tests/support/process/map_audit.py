"""Checks the moves and fog memory of a journal's steps."""

from collections import Counter

from rules.model.events import MapChanged, Moved, TurnExplained


def check_map_steps(transitions):
    """Check each `(fight before, events, fight after)` on a map, and return counts of those steps by kind."""
    counts = Counter()
    for before, events, after in transitions:
        if before.state.battle_map and after.state.battle_map:
            counts["map steps"] += 1
            counts["map moves"] += _check_moves(before, events, after)
            counts["fog updates"] += _check_fog(before.state.fog, after.state.fog)
            counts["map computer turns"] += any(isinstance(event, TurnExplained) for event in events)
    return counts


def _check_moves(before, events, after):
    """Assert that the paths in `events` lead from the cells of `before` to those of `after`. Return their count."""
    cells = {fighter.id: fighter.cell for fighter in before.fighters.values()}
    moves = [event for event in events if isinstance(event, Moved)]
    for move in moves:
        assert move.path[0] == cells[move.subject.id], (after.step, move)
        cells[move.subject.id] = move.path[-1]
    if not any(isinstance(event, MapChanged) and event.change == "placed" for event in events):
        assert cells == {fighter_id: after.fighters[fighter_id].cell for fighter_id in cells}, after.step
    return len(moves)


def _check_fog(old_fog, new_fog):
    """Assert that every cell explored in `old_fog` is explored in `new_fog`. Return whether the two differ."""
    if old_fog and new_fog:
        for side, memory in old_fog.memories.items():
            old_bits, new_bits = (int.from_bytes(item.explored, "little") for item in (memory, new_fog.memories[side]))
            assert old_bits & new_bits == old_bits, side
    return old_fog != new_fog
