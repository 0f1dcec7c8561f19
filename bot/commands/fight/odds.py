"""/odds."""

import asyncio
from functools import partial
from typing import Any

from bot.commands.fight.attack import SUGGESTERS, build_attack
from bot.commands.fight.manoeuvres.area_draft import build_area_draft
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router
from bot.sessions.rules_runner import run_fight_job
from bot.views.common.message import Message
from bot.views.fight.manoeuvres.area_page import render_area_odds
from bot.views.fight.odds import render_odds
from rules.analysis.area_odds import calculate_blast_odds
from rules.analysis.manoeuvre_offers import OfferFinder
from rules.analysis.odds import OddsCalculator, load_if_needed
from rules.core.errors import UserError
from rules.engine.move_options import suggest_approach
from rules.engine.target_lines import TargetLine, measure_targets
from rules.mechanics import weapons
from rules.model.actions import Attack, UseManoeuvre
from rules.model.fight import Fight
from rules.model.fighter import Fighter

router = Router()

_MAX_AREA_TARGETS = 5


@router.command("odds", allow_dm=True, options_of=build_attack, **SUGGESTERS)
async def show_odds(ctx: CommandContext, **options: Any) -> None:
    """Compute the odds on the user's projection of the fight, in which hidden numbers have default values."""
    fight_context = await ctx.get_fight_context()
    action = build_attack(fight_context, **options)
    if isinstance(action, UseManoeuvre):
        await ctx.send_ephemeral(
            await run_fight_job(fight_context.record, partial(_render_area_odds, fight_context, action))
        )
        return
    calculator, lines, assumes_loaded = await fight_context.run_query(
        lambda: _prepare_odds(fight_context.fight_view.fight, action)
    )
    targets, aims = await asyncio.to_thread(lambda: (calculator.targets, calculator.aims))
    await ctx.send_ephemeral(
        render_odds(
            fight_context.render_context,
            action,
            targets,
            aims,
            lines,
            bystander_chances=calculator.bystander_chances,
            assumes_loaded=assumes_loaded,
        )
    )


def _render_area_odds(fight_context: FightContext, action: UseManoeuvre) -> Message:
    finder = OfferFinder(fight_context.fight_view.fight, action.by)
    offer = finder.build_offer(action)
    draft = build_area_draft(finder, offer.manoeuvre, action)
    odds_by_fighter = {
        entity.id: calculate_blast_odds(finder.fight, offer, entity, divisor)
        for entity, divisor, _ in draft.targets[:_MAX_AREA_TARGETS]
        if isinstance(entity, Fighter)
    }
    return render_area_odds(fight_context.render_context, draft, offer, odds_by_fighter)


def _prepare_odds(fight: Fight, action: Attack) -> tuple[OddsCalculator, dict[int, TargetLine], bool]:
    """Return the calculator, the lines on a map unless `action` overrides them, and whether it assumes loading."""
    loaded_fight, attacker = load_if_needed(fight, action), fight.fighters[action.by]
    try:
        calculator = OddsCalculator(loaded_fight or fight, action)
    except UserError as error:
        raise suggest_approach(fight, action, error) from None
    weapon = weapons.select_weapon(fight.rules, attacker, action.weapon).weapon
    is_overridden = (action.distance, action.cover) != (None, None)
    lines = {} if is_overridden else measure_targets(fight, attacker, weapon, action.targets)
    return calculator, lines, loaded_fight is not None
