"""Exercises a fight that was built from a parser's result."""

from contextlib import suppress

from msgspec import json

from bot.locales import LANGUAGES, get_localizer
from bot.views.common.context import RenderContext
from bot.views.events.details import render_details
from bot.views.fight.board import render_board
from bot.views.fight.results import render_late_result
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.model import actions
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.fight import Fight
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.fuzz.fuzzer import check_sendable
from tests.support.random_actions import choose_random_action
from tests.support.sample_fights import apply_actions, make_sheet


def create_duel(rules, rng):
    """Return a fight under `rules`, not yet begun, of a random built-in character against an unarmed NPC."""
    return apply_actions(
        Fight(rules),
        actions.Join(rng.choice(get_builtin_catalogue().ready_made)),
        actions.AddNpcs((Troop(make_sheet("Bandit", brawl=4)),)),
    )


def play_fight(fight, rng, action_count):
    """Begin `fight`, then apply one computer turn and `action_count` random actions, rendering each result."""
    dice, localizer = RandomDice(rng), get_localizer(rng.choice(LANGUAGES))

    def apply_and_render(fight, action):
        fight, events = apply_action(fight, action, dice)
        context = RenderContext(localizer, FightView(fight, Viewer(is_gm=True)), 1, (1,), {})
        if events and not fight.state.is_over:
            check_sendable(render_late_result(context, 1, events))
            check_sendable(render_details(events, localizer))
            check_sendable(render_board(context))
        return fight

    fight = apply_and_render(fight, actions.Begin(first="Enemies"))
    fight = apply_and_render(fight, plan_turn(fight, [max(fight.fighters)], Level.NORMAL, 0))
    for _ in range(action_count):
        with suppress(UserError):
            fight = apply_and_render(fight, choose_random_action(fight, rng))
    assert json.decode(json.encode(fight), type=Fight) == fight
