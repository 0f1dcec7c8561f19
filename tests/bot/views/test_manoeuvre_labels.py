"""The text of a manoeuvre in the manoeuvre panel."""

from bot.locales import get_localizer
from bot.views.common.context import RenderContext
from bot.views.common.layout import walk_components
from bot.views.fight.manoeuvres.panel import render_manoeuvre_list
from rules.analysis.manoeuvre_offers import OfferFinder
from rules.model.manoeuvres import Affects, CombatManoeuvre, ImproviseEffect
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


def test_menu_shows_names_in_generated_descriptions_without_escapes():
    summon = CombatManoeuvre("summon", affects=Affects.SELF, effects=(ImproviseEffect("*star* blade", 3),))
    game = RulesFixture(make_sheet("Aki", manoeuvres=(summon,)), make_troop("Thug"))
    context = RenderContext(get_localizer("en"), FightView(game.fight, Viewer(is_gm=True)), 7, (1,), {})
    offers = OfferFinder(game.fight, game["Aki"].id).list_offers()
    message = render_manoeuvre_list(context, game["Aki"], [game["Aki"]], offers)
    options = [*component.get("options", ()) for component in walk_components(message.layout)]
    assert "*star* blade" in next(option["description"] for option in options if option["label"] == "Summon")
