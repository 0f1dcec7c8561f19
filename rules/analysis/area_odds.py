"""Who an area attack catches if it lands on its centre, and their odds. Pass a viewer's projection."""

from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from rules.analysis.friendly_fire import is_friendly_target
from rules.analysis.manoeuvre_offers import Offer, OfferFinder
from rules.dice.sources import ExhaustiveDice
from rules.map.geometry import get_geometry
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas
from rules.mechanics.manoeuvres import blasts
from rules.mechanics.maps import queries
from rules.model.cells import Cell
from rules.model.fight import Fight, Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Blast, CombatManoeuvre
from rules.model.vehicle import Vehicle

_MAX_COMPARED_CENTRES = 5
_FRIENDLY_FIRE_WEIGHT = 2


class AreaTarget(NamedTuple):
    """An entity in an area, whose blow is divided by `divisor`. `is_friendly` includes neutrals and the user."""

    entity: Fighter | Vehicle
    divisor: int
    is_friendly: bool


class BlastOdds(NamedTuple):
    """The probabilities that a blast wounds its target, stuns it, and ends its fight."""

    wounds: Fraction
    stuns: Fraction
    stops: Fraction


def _get_plan(offer: Offer) -> areas.AreaPlan:
    assert isinstance(offer.plan, areas.AreaPlan), f"{offer.manoeuvre.name!r} has no area"
    return offer.plan


def get_centre_cell(offer: Offer) -> Cell | None:
    return _get_plan(offer).area.cell


def list_area_targets(finder: OfferFinder, offer: Offer) -> list[AreaTarget]:
    """Return the entities in the area of `offer`, the hardest hit first."""
    plan = _get_plan(offer)
    targets = (
        AreaTarget(entity, divisor, is_friendly_target(finder.fight, finder.fighter, entity))
        for entity, divisor in areas.iter_targets(finder.context, plan, plan.area)
    )
    return sorted(targets, key=lambda target: target.divisor)


def find_best_offer(finder: OfferFinder, manoeuvre: CombatManoeuvre) -> Offer | None:
    """Return the area, among those on the nearest enemies, that best trades enemies caught against friends caught."""

    def score_offer(offer: Offer) -> float:
        return sum(
            (-_FRIENDLY_FIRE_WEIGHT if is_friendly else getattr(entity, "is_fighting", True)) / divisor**2
            for entity, divisor, is_friendly in list_area_targets(finder, offer)
        )

    offers = islice(finder.iter_offers(manoeuvre), _MAX_COMPARED_CENTRES)
    return max(offers, key=score_offer, default=None) or finder.find_untargeted_offer(manoeuvre)


def list_area_cells(fight: Fight, centre: Cell, radius: int) -> set[Cell]:
    """Return the cells within `radius` metres of `centre` that have a line to it."""
    battle_map = queries.require_map(fight.state)
    geometry, span = get_geometry(battle_map), int(radius / battle_map.cell_size) + 1
    columns = range(max(0, centre.column - span), min(battle_map.width, centre.column + span + 1))
    rows = range(max(0, centre.row - span), min(battle_map.height, centre.row + span + 1))
    cells = (Cell(column, row) for column, row in product(columns, rows))
    return geometry.select_in_line(centre, [cell for cell in cells if geometry.get_distance(centre, cell) <= radius])


def calculate_blast_odds(fight: Fight, offer: Offer, target: Fighter, divisor: int) -> BlastOdds:
    """Return the exact odds for `target`, which uses its standing order or else its best defence."""
    dice, manoeuvre = ExhaustiveDice(ignored_purposes=("footing",)), offer.manoeuvre
    blast = Blast(manoeuvre.effects, divisor, get_centre_cell(offer))
    strike = Strike(offer.action.by, target.id, manoeuvre.label, blast=blast)

    def resolve_trial() -> tuple[bool, bool, bool]:
        context = RuleContext(fight, dice)
        blasts.resolve_blast(context, strike, target.standing_order)
        after = context.fighters[target.id]
        is_stopped = target.is_fighting and not after.is_fighting
        return after.wounds != target.wounds, after.stunned and not (target.stunned or is_stopped), is_stopped

    outcomes = dice.enumerate_outcomes(resolve_trial)
    return BlastOdds._make(
        sum((chance for outcome, chance in outcomes.items() if outcome[index]), Fraction(0))
        for index in range(len(BlastOdds._fields))
    )
