"""The style of each block of an HTML replay."""

import pytest

from bot.locales import get_localizer
from bot.views.common.context import RenderContext
from bot.views.events.replay import LogFormat, ReplayRenderer
from rules.core.enums import Aim, CriticalResult
from rules.model.actions import Attack
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


@pytest.mark.parametrize(
    ("result", "other_rolls", "expected_classes"),
    [(CriticalResult.DIES, {}, "card severe"), (CriticalResult.STUNNED, {"footing": 1}, "card hit")],
)
def test_critical_hit_is_severe_if_it_kills(result, other_rolls, expected_classes):
    game = RulesFixture(make_sheet("Aki", brawl=9), make_troop("Thug"))
    roll = next(roll for roll, entry in game.fight.rules.critical_results.items() if entry is result)
    game.apply_action(Attack("Aki", ("Thug",), aim=Aim.HEAD), attack=1, critical=roll, **other_rolls)
    context = RenderContext(get_localizer("en"), FightView(game.fight, Viewer()), 7, (1,), {})
    fragments = ReplayRenderer(context, LogFormat.HTML, {}).render_step(0, game.last_events, is_undone=False)
    assert f'class="{expected_classes}"'.encode() in b"".join(fragment.data for fragment in fragments)
