from io import BytesIO
from itertools import combinations

import pytest
from PIL import Image, ImageChops

from bot.locales import LANGUAGES, get_localizer
from bot.views.common import text
from bot.views.images import body_diagram, body_outline, canvas, chart
from rules.ai.forecast import FighterRisk, Forecast
from rules.core.enums import ENEMIES, PLAYERS, RANKS, Part, Rank
from rules.core.record import EntityRef
from rules.model.rulebook import build_rulebook, get_standard_rulebook
from rules.model.sheet import Injury, Sheet, Wound

EN, JA = get_localizer("en"), get_localizer("ja")
LIGHT_WOUNDS = (Wound(Rank.LIGHT),)
FORECAST = Forecast(
    1000,
    30,
    {"Players": 700, "狼": 295},
    5,
    (0, 300, 400, 295),
    (FighterRisk(EntityRef(1, "Aki"), 300, 0), FighterRisk(EntityRef(2, "タロウ"), 999, 120)),
)


def decode_greyscale(png):
    return Image.open(BytesIO(png)).convert("L")


def render_body(rules=None, **state):
    return decode_greyscale(body_diagram.render_png(rules or get_standard_rulebook(), Sheet("Aki", **state), EN))


def get_difference_box(first_image, second_image):
    """Return the bounding box of the clear differences between two greyscale images."""
    return ImageChops.difference(first_image, second_image).point(lambda level: 255 * (level > 48)).getbbox()


@pytest.mark.parametrize("part", [part for part in Part if part is not Part.WEAPON])
def test_part_states_differ_in_greyscale_on_the_correct_side(part):
    states = [render_body(wounds=LIGHT_WOUNDS), render_body(wounds=LIGHT_WOUNDS, hurt=(part,))]
    if part.side:
        states.append(render_body(wounds=LIGHT_WOUNDS, hurt=(part,), disabled=(Injury(part),)))
    for first_image, second_image in combinations(states, 2):
        left, _, right, _ = get_difference_box(first_image, second_image)
        assert (
            "right" if right <= body_outline.CENTRE_X else "left" if left >= body_outline.CENTRE_X else ""
        ) == part.side


def test_each_wound_rank_highlights_its_own_track_row():
    tops = [get_difference_box(render_body(), render_body(wounds=(Wound(rank),)))[1] for rank in RANKS[1:]]
    assert tops == sorted(set(tops))


def test_the_track_shows_house_penalties():
    assert get_difference_box(render_body(), render_body(build_rulebook([{"ranks": {"medium": {"penalty": -3}}}])))


def test_body_diagram_alt_text():
    sheet = Sheet("Aki", wounds=LIGHT_WOUNDS, hurt=(Part.LEFT_ARM, Part.HEAD), disabled=(Injury(Part.LEFT_ARM),))
    assert body_diagram.render_alt_text(get_standard_rulebook(), sheet, EN) == (
        "A figure of Aki, facing you. Wounds: light (penalty −1). Hurt: head. Disabled: left arm."
    )
    assert body_diagram.render_alt_text(get_standard_rulebook(), sheet, JA).endswith(
        "傷を受けた部位：頭。使えない部位：左腕。"
    )
    assert body_diagram.render_alt_text(get_standard_rulebook(), Sheet("Aki"), EN).endswith("No wounds.")
    assert body_diagram.render_alt_text(get_standard_rulebook(), Sheet("Aki", wounds=(Wound(Rank.DEAD),)), EN).endswith(
        "Dead."
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_font_has_every_character_that_is_drawn(language):
    font = canvas.load_font(30)
    drawn_phrases = [
        phrase
        for key, phrase in get_localizer(language).phrases.items()
        if key.startswith(("drawn.", "rank.")) or key in (f"side.{PLAYERS}", f"side.{ENEMIES}")
    ]
    missing_glyph = bytes(font.getmask("\ue000"))
    assert [
        character
        for character in {*"".join(drawn_phrases).replace(" ", ""), *"−<>%0123456789"}
        if bytes(font.getmask(character)) == missing_glyph
    ] == []


def test_chart_alt_text_numbers_rows_as_drawn():
    assert [risk.fighter.name for risk in chart.get_top_risks(FORECAST)] == ["タロウ", "Aki"]
    assert chart.get_side_labels(FORECAST, JA) == {"Players": "プレイヤー", "狼": "陣営2"}
    assert chart.render_alt_text(FORECAST, EN) == (
        "A forecast from 1000 playouts. Victory: Players 70%, 狼 30%, Undecided <1%. Half are won within 3 rounds. "
        "Taken down (dies): 1. タロウ >99% (12%), 2. Aki 30% (0%)."
    )


def test_bar_length_is_proportional_to_win_rate():
    def count_bar_pixels(wins):
        image = Image.open(BytesIO(chart.render_png(Forecast(100, 30, {"Players": wins}, 100 - wins, (), ()), EN)))
        return sum(count for count, colour in image.getcolors(10**5) if bytes(colour).hex() == canvas.BLUE[1:])

    assert count_bar_pixels(0) == 0
    assert count_bar_pixels(80) / count_bar_pixels(40) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "forecast",
    [
        Forecast(0, 30, {"Players": 0, "Enemies": 0}, 0, (), ()),
        Forecast(9, 30, {"Players": 0, "Enemies": 0}, 9, (), ()),
        Forecast(
            301,
            30,
            {f"{side}{'𠮷' * 31}": 30 for side in range(10)},
            1,
            (10,) * 30,
            tuple(
                FighterRisk(EntityRef(fighter_id, "𠮷" * 32), fighter_id, fighter_id // 2) for fighter_id in range(190)
            ),
        ),
    ],
)
def test_extreme_forecasts_stay_within_bounds(forecast, language):
    assert decode_greyscale(chart.render_png(forecast, get_localizer(language))).height <= 2 * canvas.Canvas.WIDTH
    assert text.get_utf16_length(chart.render_alt_text(forecast, get_localizer(language))) <= 1024
