"""Every action has a spec, a redaction rule, and its labels and phrases in each language."""

import pytest

from bot.locales import get_localizer
from bot.views.fight.action_labels import format_action_label
from rules.core.errors import UserError
from rules.core.record import Action
from rules.engine.action_specs import ACTION_SPECS, SPECS_BY_KEY, get_spec
from rules.model import actions
from rules.model.events import ActionPerformed
from tests.support.random_actions import play_random_fight, sample_fighter_states

EVENT_KEYS = [key for spec in ACTION_SPECS for key in (*spec.public_events, *spec.restricted_events)]
MAX_SEEDS = 200


@pytest.fixture(params=["en", "ja"])
def localizer(request):
    return get_localizer(request.param)


def list_phrase_groups(localizer, prefix):
    """Return the distinct `<name>` parts of the phrase keys `<prefix><name>` and `<prefix><name>.<variant>`."""
    return {key.removeprefix(prefix).partition(".")[0] for key in localizer.phrases if key.startswith(prefix)}


def test_every_action_type_has_one_spec_with_a_unique_key():
    action_types = {value for value in vars(actions).values() if isinstance(value, type) and issubclass(value, Action)}
    assert {spec.action_type for spec in ACTION_SPECS} == action_types - {Action, actions.FighterAction}
    assert all(get_spec(spec.action_type) is spec is SPECS_BY_KEY[spec.key] for spec in ACTION_SPECS)
    assert len(set(EVENT_KEYS)) == len(EVENT_KEYS)


def test_only_free_form_fighter_actions_lack_candidates():
    assert {
        spec.key
        for spec in ACTION_SPECS
        if issubclass(spec.action_type, actions.FighterAction)
        and not (spec.candidate_generator or spec.action_type.__struct_fields__ == ("by",))
    } == {"MakeCheck", "Load"}


def test_a_confirmation_button_can_rebuild_its_action():
    assert {spec.action_type.__struct_fields__ for spec in ACTION_SPECS if spec.needs_confirmation} == {("by",)}


def test_phrases_match_the_specs(localizer):
    assert list_phrase_groups(localizer, "deed.") == {spec.key for spec in ACTION_SPECS if spec.menu}
    assert list_phrase_groups(localizer, "mend.") == {spec.key for spec in ACTION_SPECS if spec.is_suggestible}
    confirmed_keys = {spec.key for spec in ACTION_SPECS if spec.needs_confirmation}
    assert list_phrase_groups(localizer, "panel.sure.") == confirmed_keys
    assert list_phrase_groups(localizer, "did.") - {"cover_durability"} == set(EVENT_KEYS)


def test_every_panel_candidate_has_a_label(localizer):
    menu_specs = [spec for spec in ACTION_SPECS if spec.menu]
    unseen_keys = {spec.key for spec in menu_specs}
    for seed in range(MAX_SEEDS):
        for fight, fighter in sample_fighter_states(seed, interval=3):
            for spec in menu_specs:
                for action in spec.generate_candidates(fight, fighter):
                    assert format_action_label(fight, action, localizer)
                    unseen_keys.discard(spec.key)
        if not unseen_keys:
            break
    assert not unseen_keys


def test_random_play_applies_every_action_and_emits_only_declared_events():
    unseen_keys = set(SPECS_BY_KEY)
    for seed in range(MAX_SEEDS):
        for _, action, _, result in play_random_fight(seed):
            if isinstance(result, UserError):
                assert result.suggested_action is None or get_spec(type(result.suggested_action)).is_suggestible
                continue
            unseen_keys.discard(get_spec(type(action)).key)
            assert {event.action_key for event in result if isinstance(event, ActionPerformed)} <= set(EVENT_KEYS)
        if not unseen_keys:
            break
    assert not unseen_keys
