"""Dice with scripted results."""

from random import Random

from rules.dice.sources import Dice, RandomDice


class ScriptedDice(Dice):
    """Returns the scripted rolls for each purpose in order. With a `seed`, unscripted rolls are random."""

    def __init__(self, seed=None, **rolls):
        self.rolls = {}
        self._random_dice = None if seed is None else RandomDice(Random(seed))
        self.queue_rolls(**rolls)

    def queue_rolls(self, **rolls):
        for purpose, values in rolls.items():
            self.rolls.setdefault(purpose, []).extend([values] if isinstance(values, int) else values)

    def roll_total(self, purpose, count=1, sides=100, breakpoints=()):
        if not self.rolls.get(purpose):
            assert self._random_dice, f"no {purpose} roll is left"
            return self._random_dice.roll_total(purpose, count, sides)
        roll = self.rolls[purpose].pop(0)
        assert count <= roll <= count * sides, f"{count}d{sides} cannot roll {roll}"
        return roll

    @property
    def unused_rolls(self):
        return {purpose: values for purpose, values in self.rolls.items() if values}
