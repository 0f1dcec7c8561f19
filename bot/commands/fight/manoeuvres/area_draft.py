"""The state of an area attack that is being composed or weighed."""

from bot.views.common import menus
from bot.views.fight.manoeuvres.area_page import AreaDraft
from rules.analysis import area_odds
from rules.analysis.manoeuvre_offers import OfferFinder
from rules.core.errors import UserError
from rules.model.actions import UseManoeuvre
from rules.model.manoeuvres import CombatManoeuvre


def build_area_draft(finder: OfferFinder, manoeuvre: CombatManoeuvre, action: UseManoeuvre, page: int = 0) -> AreaDraft:
    """Return the draft of `action` or, if it has no centre, of the best one. `page` is that of the menu of targets."""
    user = finder.fighter
    candidates = finder.list_area_candidates(manoeuvre)
    if not (action.target_ids or action.cell):
        offer = area_odds.find_best_offer(finder, manoeuvre)
        action = (
            offer.action if offer else UseManoeuvre(user.id, action.name, tuple(other.id for other in candidates[:1]))
        )
    limit = menus.get_option_limit(page)
    candidates = [other for index, other in enumerate(candidates) if index < limit or other.id in action.target_ids]
    try:
        offer = finder.build_offer(action)
    except UserError as error:
        cells = (other.cell for other in candidates if other.id in action.target_ids)
        return AreaDraft(action, user, manoeuvre, error, (), candidates, action.cell or next(cells, user.cell))
    targets = area_odds.list_area_targets(finder, offer)
    return AreaDraft(action, user, manoeuvre, offer, targets, candidates, area_odds.get_centre_cell(offer))
