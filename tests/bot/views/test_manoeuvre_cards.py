"""The results, Details, summaries, board and pictures of manoeuvres and area attacks."""

import pytest
from PIL import ImageChops

from bot.locales import LANGUAGES, get_localizer
from bot.store.codec import encode_document
from bot.store.privacy.anonymizer import Anonymizer
from bot.views.common import layout
from bot.views.common.context import RenderContext
from bot.views.common.pagination import split_message
from bot.views.events import details, event_text
from bot.views.events.replay import LogFormat, ReplayRenderer
from bot.views.fight import board, results, status
from bot.views.images.battle_map import description, picture
from bot.views.images.battle_map.scene import build_scene
from bot.views.images.replay_map.frames import FrameEncoder
from rules.core.enums import Aim, Defence, Standing
from rules.core.errors import UserError
from rules.engine.step_summary import summarize_step
from rules.model import actions, manoeuvres
from rules.model.actions import UseManoeuvre
from rules.model.catalogue import Troop
from rules.model.cells import parse_cell
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events
from tests.support.discord_limits import build_payload, check_payload
from tests.support.maps import start_map_fight
from tests.support.random_actions import play_random_fight
from tests.support.rendering import get_rendered_text
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import get_builtin_sheet, make_sheet

PLAYER, GM = Viewer(), Viewer(is_gm=True)
TORSO_ROLL = 10
YARD = ["." * 14] * 8


def build_context(fight, language="en", viewer=PLAYER, **fields):
    return RenderContext(get_localizer(language), FightView(fight, viewer), 7, (1,), {}, **fields)


def render_result(game, language="en"):
    context = build_context(game.fight, language, has_narration=False)
    return results.render_step(context, 1, redact_events(game.last_events, PLAYER), 1).result


def list_main_lines(game, language="en"):
    """Return the lines of the last result, without small text and the end of the round."""
    components = layout.walk_components(render_result(game, language).layout)
    lines = [*component["content"].splitlines() for component in components if "content" in component]
    return [line for line in lines if not line.startswith(("-#", "⏱", "🎲", "🏁"))]


def count_cards(game):
    return sum("accent_color" in component for component in render_result(game).layout)


def format_summary(game):
    return event_text.summarize_event(summarize_step(game.last_events), get_localizer("en"))


def get_board_text(game, language="en", viewer=PLAYER):
    return get_rendered_text(board.render_board(build_context(game.fight, language, viewer)))


def start_brawl(weapon=None, thug_weapon=None, thug_count=1):
    aki = make_sheet("Aki", weapon, brawl=3, shoot=3)
    return RulesFixture(aki, make_troop("Thug", thug_weapon, thug_count)).set_fields(
        "Aki", standing_order=Standing.DODGE
    )


def test_grab_and_its_hold_are_one_card_and_appear_on_the_board():
    game = start_brawl().apply_action(UseManoeuvre("Aki", "Grab", ("Thug",)), attack=HIT)
    assert list_main_lines(game) == [
        "### 🤼 **Held**",
        "**Aki → Thug** · Grab",
        "Thug cannot move, and fights at a penalty.",
    ]
    assert "🤼 holding Thug" in get_board_text(game)
    assert "🤼 Akiに捕まっている" in get_board_text(game, "ja")
    game.apply_action(UseManoeuvre("Thug", "Break free"), manoeuvre=1)
    assert list_main_lines(game) == ["### 🔓 **Free of the hold**", "**Thug → Aki** · Break free"]


@pytest.mark.parametrize(
    ("weapon", "name", "target_ids", "expected"),
    [
        (None, "Improvise: chair", (), "🪑 **Aki** snatches up a chair."),
        ("pistol", "Holster", (), "**Aki** puts the pistol away."),
        ("pistol", "Watch", (), "👀 **Aki** is on watch, ready to shoot."),
        ("pistol", "Take aim", ("Thug",), "🎯 **Aki** takes aim at **Thug**."),
        (None, "Guard", (), "✨ **Aki** · Guard: +3 to defences, until the next turn."),
    ],
)
def test_builtin_manoeuvre_without_a_check_is_one_line(weapon, name, target_ids, expected):
    assert list_main_lines(start_brawl(weapon).apply_action(UseManoeuvre("Aki", name, target_ids))) == [expected]


def test_guard_has_its_japanese_name_and_expires_without_a_line():
    game = start_brawl().apply_action(UseManoeuvre("Aki", "Guard"))
    assert "✨ 防御専念 +3" in get_board_text(game, "ja")
    game.apply_action(actions.Attack("Thug", ("Aki",)), attack=MISS)
    assert not game["Aki"].effects
    text = get_rendered_text(render_result(game, "ja"))
    assert "防御専念 +3" in text
    assert "切れた" not in text


def test_later_actions_of_a_step_are_not_effects_of_a_manoeuvre():
    game = start_brawl().apply_action(
        UseManoeuvre("Aki", "Improvise: chair"), UseManoeuvre("Aki", "All-out attack", ("Thug",)), attack=HIT
    )
    lines = list_main_lines(game)
    assert lines[0] == "🪑 **Aki** snatches up a chair."
    assert "**Aki → Thug** · All-out attack: chair" in lines
    assert lines[-1] == "Aki: **The chair breaks.** No defence until the next turn."
    assert count_cards(game) == 1


def test_knockout_is_the_heading_and_names_the_wound_once():
    game = start_brawl("maul").set_fields("Aki", damage_bonus=10)
    game.apply_action(UseManoeuvre("Aki", "Subdue", ("Thug",)), attack=HIT)
    lines = list_main_lines(game)
    assert lines[0] == "### 😵 **Knocked out**"
    assert [line for line in lines if "Medium wound" in line] == ["🩸 **Medium wound**"]


def test_counter_shares_the_card_of_its_parry():
    game = start_brawl("sword", "sword").apply_action(actions.Pass("Aki"))
    game.apply_action(actions.Attack("Thug", ("Aki",), defence=Defence.COUNTER), attack=[MISS, HIT])
    assert list_main_lines(game)[:2] == ["### 🗡️ **Countered**", "**Thug → Aki** · sword"]
    assert "**Aki → Thug** · strikes back: sword" in list_main_lines(game)
    assert count_cards(game) == 1
    assert format_summary(game) == "**Thug → Aki** · sword"


def test_shot_that_hits_a_captive_reports_the_wound_of_the_captive():
    game = RulesFixture(make_sheet("Aki", "pistol"), make_sheet("Mio"), make_troop("Thug"))
    game.set_fields("Mio", standing_order=Standing.NONE)
    game.apply_action(actions.Pass("Aki"), actions.Pass("Mio"), UseManoeuvre("Thug", "Grab", ("Mio",)), attack=HIT)
    before = game.fight
    for roll in range(100, 0, -1):
        game.fight = before
        if game.apply_action(actions.Attack("Aki", ("Thug",)), attack=roll)["Mio"].wounds:
            break
    assert list_main_lines(game)[:3] == [
        "### 🩸 **Medium wound**",
        "⚠️ **The shot hits Mio instead.**",
        "**Aki → Thug** · pistol",
    ]
    assert count_cards(game) == 1


def test_guard_who_takes_an_attack_is_named_with_the_ally():
    game = RulesFixture(make_sheet("Aki"), make_sheet("Mio"), make_troop("Thug"))
    game.apply_action(UseManoeuvre("Aki", "Guard an ally", ("Mio",)), actions.Pass("Mio"))
    assert "🛡️ guarding Mio" in get_board_text(game)
    game.apply_action(actions.Attack("Thug", ("Mio",), defence=Defence.DODGE), attack=MISS)
    assert list_main_lines(game) == ["### 💨 **Dodged**", "🛡️ Aki steps in front of Mio.", "**Thug → Aki** · punch"]


def test_shot_from_watch_reports_the_interruption():
    game = start_brawl("rifle").apply_action(UseManoeuvre("Aki", "Watch"))
    game.apply_action(actions.Attack("Thug", ("Aki",)), attack=HIT)
    _, condition_line, subject_line, *_ = list_main_lines(game)
    assert condition_line.endswith("⛔ **Action interrupted.**")
    assert subject_line == "**Aki → Thug** · 👀 from watch: rifle"


def test_summary_of_a_move_ignores_the_hold_that_it_ends():
    game = start_brawl().apply_action(actions.Pass("Aki"), UseManoeuvre("Thug", "Grab", ("Aki",)), attack=HIT)
    game.apply_action(actions.Pass("Aki")).apply_action(actions.Move("Thug", metres=2))
    assert list_main_lines(game)[0] == "**Thug** lets go of **Aki**."
    assert format_summary(game).startswith("➡️ **Thug** moves 2 m")


def test_erasure_renames_a_fighter_in_the_events_of_manoeuvres():
    game = RulesFixture(begin=False).apply_action(actions.Join(make_sheet("Aki", brawl=3)))
    anonymizer, patches = Anonymizer(5, "Someone"), ({"fighters": {game["Aki"].id: None}}, {})
    anonymizer.scan_step(5, encode_document(game.last_events), encode_document(patches))
    anonymizer.assign_names()
    game.apply_action(actions.AddNpcs((make_troop("Thug"),)), actions.Begin(first="Players"))
    game.apply_action(
        UseManoeuvre("Aki", "Grab", ("Thug",)), UseManoeuvre("Thug", "Break free"), attack=HIT, manoeuvre=1
    )
    document = anonymizer.rewrite_events(5, encode_document(game.last_events))
    assert "Aki" not in document
    assert f'"holder":{{"id":{game["Aki"].id},"name":"Someone 1"}}' in document


def test_grenade_has_one_line_for_each_fighter():
    game = start_brawl("grenade", thug_count=2)
    throw = UseManoeuvre("Aki", "grenade", ("Thug 1", "Thug 2"))
    game.apply_action(throw, area=HIT, blast_dodge=[MISS, 1], location=[TORSO_ROLL] * 2)
    assert list_main_lines(game) == [
        "### 💥 **Grenade**",
        "**Aki → Thug 1**",
        "On target · radius 3 m",
        "🩸 Thug 1: **Serious wound** (torso). 🏳️ Out of the fight.",
        "🩸 Thug 2: **Medium wound** (torso, dodged half).",
    ]
    assert format_summary(game) == "**Aki → Thug 1** · grenade"
    assert "power 7 (halved by the defence)" in get_rendered_text(
        details.render_details(game.last_events, get_localizer("en"))
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_blast_among_200_fighters_is_one_message(language):
    game = RulesFixture(make_sheet("Aki", "grenade"), make_troop("*" * 28, count=100), make_troop("_" * 28, count=99))
    names = tuple(fighter.name for fighter in game.fight.fighters.values() if fighter.npc)
    game.apply_action(
        UseManoeuvre("Aki", "grenade", names), area=HIT, blast_dodge=[MISS] * 199, location=[TORSO_ROLL] * 199
    )
    (message,) = split_message(render_result(game, language))
    check_payload(build_payload(message))
    assert "×185" in get_rendered_text(message)
    for page in split_message(details.render_details(game.last_events, get_localizer(language))):
        check_payload(build_payload(page))


def test_custom_manoeuvre_escapes_its_name_and_merges_equal_results():
    howl = manoeuvres.CombatManoeuvre(
        "*howl*", affects=manoeuvres.Affects.ENEMIES, range=20, effects=(manoeuvres.StunEffect(),)
    )
    game = RulesFixture(make_sheet("Aki", manoeuvres=(howl,)), make_sheet("Mio"), make_troop("Thug", count=3))
    assert list_main_lines(game.apply_action(UseManoeuvre("Aki", "*howl*"))) == [
        r"### ✨ **\*howl\***",
        "**Aki**",
        "Thug 1, Thug 2, Thug 3: 💫 Stunned.",
    ]


@pytest.mark.parametrize(
    ("language", "expected", "unexpected"), [("en", "left foreleg", "arm"), ("ja", "左前脚", "腕")]
)
def test_limb_of_an_animal_has_its_own_name(language, expected, unexpected):
    game = RulesFixture(make_sheet("Aki", "maul", brawl=20), Troop(get_builtin_sheet("Wolf")))
    game.apply_action(actions.Attack("Aki", ("Wolf",), aim=Aim.LEFT_ARM), attack=HIT)
    for text in (get_rendered_text(render_result(game, language)), get_board_text(game, language)):
        assert expected in text
        assert unexpected not in text


def start_yard_fight(weapon, **options):
    return start_map_fight(
        YARD, make_sheet("Aki", weapon), make_troop("Thug", "pistol"), Aki="B2", Thug="C2", **options
    )


@pytest.mark.parametrize(
    ("weapon", "action", "rolls", "expected_text", "frame_key"),
    [
        (None, UseManoeuvre("Aki", "Grab", ("Thug",)), {"attack": HIT}, "in B2 holds the one in C2", "holds"),
        ("pistol", UseManoeuvre("Aki", "Watch"), {}, "Aki B2 (on watch)", "t0"),
        (
            "smoke grenade",
            UseManoeuvre("Aki", "smoke grenade", cell=parse_cell("H4")),
            {"area": 1},
            "Smoke: H4",
            "smoke",
        ),
        (
            "stun grenade",
            UseManoeuvre("Aki", "stun grenade", cell=parse_cell("H6")),
            {"area": 1},
            "blast: H6",
            "blasts",
        ),
    ],
)
def test_map_picture_and_replay_frame_show_the_manoeuvre(weapon, action, rolls, expected_text, frame_key):
    game, encoder = start_yard_fight(weapon), FrameEncoder()
    before = build_scene(FightView(game.fight, PLAYER))._replace(ready_ids=frozenset())
    encoder.encode_step(FightView(game.fight, PLAYER), ())
    fight_view = FightView(game.apply_action(action, **rolls).fight, PLAYER)
    after = build_scene(fight_view)._replace(ready_ids=frozenset())
    assert ImageChops.difference(picture.draw_map(before), picture.draw_map(after)).getbbox()
    assert expected_text in description.render_alt_text(after, get_localizer("en"))
    frame = encoder.encode_step(fight_view, game.last_events)
    assert "watching" in frame[frame_key][-1] if frame_key == "t0" else len(frame[frame_key]) == 1


def test_board_and_status_count_down_smoke():
    game = start_yard_fight("smoke grenade")
    game.apply_action(UseManoeuvre("Aki", "smoke grenade", cell=parse_cell("H4")), area=1)
    assert "☁️ Smoke, 3 more rounds · 📍H4 · radius 4 m" in get_board_text(game)
    game.apply_action(actions.Pass("Thug"))
    assert "Smoke, 2 more rounds" in get_rendered_text(status.render_roster(build_context(game.fight), 0, {}))


def test_stance_of_a_fighter_out_of_sight_is_hidden():
    game = start_map_fight(
        ["...#..."] * 3, make_sheet("Aki"), make_troop("Thug", "pistol"), has_fog=True, Aki="A1", Thug="B1"
    )
    game.apply_action(actions.Pass("Aki"), actions.PlaceFighters(("Thug",), parse_cell("G3")))
    game.apply_action(UseManoeuvre("Thug", "Watch"))
    assert "on watch" in get_board_text(game, viewer=GM)
    assert "Thug" in get_board_text(game)
    assert "on watch" not in get_board_text(game)


def test_board_names_the_members_of_a_group_that_have_a_state():
    game = start_brawl(thug_count=5).apply_action(UseManoeuvre("Aki", "Grab", ("Thug 3",)), attack=HIT)
    assert "Thug 3: 🤼 held by Aki" in get_board_text(game)


@pytest.mark.parametrize("seed", range(12))
def test_every_step_of_a_random_fight_renders_within_limits(seed):
    language, viewer = LANGUAGES[seed % 2], (PLAYER, GM)[seed // 6]
    localizer, rendered_count = get_localizer(language), 0
    for _, action, fight, step_events in play_random_fight(seed):
        if isinstance(step_events, UserError) or not isinstance(action, UseManoeuvre | actions.Defend | actions.Attack):
            continue
        context, events = build_context(fight, language, viewer), redact_events(step_events, viewer)
        messages = [results.render_step(context, 1, events, 1).result, details.render_details(events, localizer)]
        messages += (board.render_board(context), results.render_summary(context, events))
        for page in (*split_message(message) for message in messages if message):
            check_payload(build_payload(page))
            rendered_count += 1
        assert event_text.summarize_event(summarize_step(step_events), localizer)
        for log_format in LogFormat:
            fragments = ReplayRenderer(context, log_format, {}).render_step(0, events, is_undone=False)
            assert all(fragment.data.strip() for fragment in fragments)
    assert rendered_count
