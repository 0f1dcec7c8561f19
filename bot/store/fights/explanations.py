"""Finds the computer's reasons for attacks that it declared in one step and that were resolved in a later one."""

from msgspec import json
from msgspec.structs import replace

from bot.store.fights.journal import Journal
from bot.store.fights.undo_history import StepHeader, UndoHistory
from rules.mechanics.context import get_creation_step
from rules.model.events import TurnExplained
from rules.model.fight import Prompt


async def load_prompt_explanations(
    journal: Journal, history: UndoHistory, fight_id: int, step_number: int
) -> list[TurnExplained]:
    """Return the explanations of the attackers whose prompts step `step_number` closed."""
    header = StepHeader(step_number, parent=0, is_adjustment=False, size=0)
    (patches,) = [step.decode_patches() async for step in history.read_steps(fight_id, [header])]
    old_prompts, new_prompts = (json.decode(patch.state.get("prompts", b"[]"), type=list[Prompt]) for patch in patches)
    attacker_ids_by_step: dict[int, set[int]] = {}
    for prompt in old_prompts:
        if all(prompt.id != other.id for other in new_prompts):
            attacker_ids = attacker_ids_by_step.setdefault(get_creation_step(prompt.id), set())
            attacker_ids.update(strike.attacker_id for strike in prompt.strikes)
    return [
        replace(event, choices=tuple(choice for choice in event.choices if choice.fighter.id in attacker_ids))
        for number, attacker_ids in attacker_ids_by_step.items()
        for entry in await journal.read_entries(fight_id, number, number)
        for event in entry.events
        if isinstance(event, TurnExplained)
    ]
