"""The forecast chart: win rates, fight lengths, and the fighters most at risk.

The font has few characters, so no user-supplied name is drawn. Fighters and custom sides are numbered instead.
"""

from bot.locales import Localizer
from bot.views.common import text
from bot.views.common.message import MAX_ALT_TEXT_LENGTH
from bot.views.common.text import format_percent
from bot.views.images.canvas import AMBER, BLUE, FOREGROUND, LINE, MUTED, RED, TRACK_FILL, Canvas
from rules.core.enums import ENEMIES, PLAYERS
lazy from rules.ai.forecast import FighterRisk, Forecast

MAX_RISKS = 8

_LEFT, _RIGHT = 28, 692
_HEADING_HEIGHT, _ROW_HEIGHT, _GAP, _HISTOGRAM_HEIGHT = 48, 44, 22, 150


def get_top_risks(forecast: Forecast) -> list[FighterRisk]:
    """Return the `MAX_RISKS` highest risks in descending order, which the chart numbers from 1."""
    return sorted(forecast.risks, key=lambda risk: (-risk.defeat_count, -risk.death_count))[:MAX_RISKS]


def get_side_labels(forecast: Forecast, localizer: Localizer) -> dict[str, str]:
    """Return the chart's label for each side."""
    return {
        side: text.get_side_label(side, localizer)
        if side in (PLAYERS, ENEMIES)
        else localizer("drawn.side", number=number)
        for number, side in enumerate(forecast.wins, 1)
    }


def render_png(forecast: Forecast, localizer: Localizer) -> bytes:
    outcomes = [(label, forecast.wins[side], BLUE) for side, label in get_side_labels(forecast, localizer).items()]
    if forecast.undecided_count:
        outcomes.append((localizer("drawn.undecided"), forecast.undecided_count, MUTED))
    risks = get_top_risks(forecast)
    lengths_top = _GAP + _HEADING_HEIGHT + _ROW_HEIGHT * len(outcomes) + _GAP
    risks_top = lengths_top + (_HEADING_HEIGHT + _HISTOGRAM_HEIGHT + _GAP if forecast.round_histogram else 0)
    canvas = Canvas(risks_top + (_HEADING_HEIGHT + _ROW_HEIGHT * len(risks) + _GAP if risks else 0))
    canvas.draw_text(_LEFT, _GAP + 20, localizer("drawn.victory"), 28)
    for index, (label, count, colour) in enumerate(outcomes):
        centre_y = _GAP + _HEADING_HEIGHT + _ROW_HEIGHT * index + _ROW_HEIGHT // 2
        canvas.draw_text(_LEFT, centre_y, label, 26, MUTED)
        _draw_bar(canvas, 180, 600, centre_y, 1, TRACK_FILL)
        _draw_bar(canvas, 180, 600, centre_y, forecast.get_fraction(count), colour)
        canvas.draw_text(_RIGHT, centre_y, format_percent(forecast.get_fraction(count)), 28, FOREGROUND, "r")
    if forecast.round_histogram:
        _draw_length_histogram(canvas, lengths_top, forecast, localizer)
    if risks:
        _draw_risks(canvas, risks_top, forecast, localizer)
    return canvas.encode_png()


def render_alt_text(forecast: Forecast, localizer: Localizer) -> str:
    """Return the chart's alt text, with unescaped names."""
    counts = [(text.get_side_label(side, localizer), count) for side, count in forecast.wins.items()]
    if forecast.undecided_count:
        counts.append((localizer("drawn.undecided"), forecast.undecided_count))
    win_rates = localizer.join_list(
        f"{label} {format_percent(forecast.get_fraction(count))}" for label, count in counts
    )
    sentences = [localizer.pluralize("chart.alt", forecast.playout_count), localizer("chart.victory", shares=win_rates)]
    if forecast.median:
        sentences.append(localizer.pluralize("chart.median", forecast.median))
    rows = [
        localizer(
            "chart.risk_of",
            number=number,
            name=risk.fighter.name,
            downed=format_percent(forecast.get_fraction(risk.defeat_count)),
            died=format_percent(forecast.get_fraction(risk.death_count)),
        )
        for number, risk in enumerate(get_top_risks(forecast), 1)
    ]
    if rows:
        sentences.append(localizer("chart.risk", risks=localizer.join_list(rows)))
    return text.truncate_text(localizer("joiner.sentences").join(sentences), MAX_ALT_TEXT_LENGTH)


def _draw_bar(
    canvas: Canvas, left: int, right: int, centre_y: int, fraction: float, colour: str, hatched: bool = False
) -> None:
    if fraction:
        end = left + max(4, round((right - left) * fraction))
        canvas.draw_box((left, centre_y - 14, end, centre_y + 14), colour, 5, hatched=hatched)


def _draw_length_histogram(canvas: Canvas, top: int, forecast: Forecast, localizer: Localizer) -> None:
    canvas.draw_text(_LEFT, top + 20, localizer("drawn.length"), 28)
    if forecast.median:
        canvas.draw_text(_RIGHT, top + 20, localizer("drawn.median", rounds=forecast.median), 26, FOREGROUND, "r")
    bin_count, max_count = max(8, len(forecast.round_histogram)), max(forecast.round_histogram)
    bin_width, baseline = (_RIGHT - _LEFT) / bin_count, top + _HEADING_HEIGHT + _HISTOGRAM_HEIGHT - 34
    tick_interval = 1 if bin_count <= 16 else 5 * (bin_count // 60 + 1)
    for rounds, count in enumerate(forecast.round_histogram, 1):
        if count:
            left, height = (
                round(_LEFT + bin_width * (rounds - 0.9)),
                max(2, round((_HISTOGRAM_HEIGHT - 40) * count / max_count)),
            )
            colour = FOREGROUND if rounds == forecast.median else BLUE
            canvas.draw_box((left, baseline - height, left + max(1, round(bin_width * 0.8)), baseline), colour, 3)
    canvas.draw_box((_LEFT, baseline, _RIGHT, baseline + 2), LINE, 0)
    for rounds in {1, *range(tick_interval, bin_count + 1, tick_interval)}:
        canvas.draw_text(_LEFT + bin_width * (rounds - 0.5), baseline + 20, str(rounds), 22, MUTED, "m")


def _draw_risks(canvas: Canvas, top: int, forecast: Forecast, localizer: Localizer) -> None:
    canvas.draw_text(_LEFT, top + 20, localizer("drawn.risk"), 28)
    columns = ((570, "drawn.downed", AMBER, True), (_RIGHT, "drawn.died", RED, False))
    for right, key, colour, hatched in columns:
        left = right - canvas.draw_text(right, top + 20, localizer(key), 24, MUTED, "r")
        canvas.draw_box((left - 32, top + 8, left - 8, top + 32), colour, 5, hatched=hatched)
    for index, risk in enumerate(get_top_risks(forecast)):
        centre_y = top + _HEADING_HEIGHT + _ROW_HEIGHT * index + _ROW_HEIGHT // 2
        canvas.draw_circle(_LEFT + 17, centre_y, 17, LINE)
        canvas.draw_text(_LEFT + 17, centre_y, str(index + 1), 24, FOREGROUND, "m")
        _draw_bar(canvas, 78, 480, centre_y, 1, TRACK_FILL)
        for (right, _, colour, hatched), count in zip(columns, (risk.defeat_count, risk.death_count), strict=True):
            fraction = forecast.get_fraction(count)
            _draw_bar(canvas, 78, 480, centre_y, fraction, colour, hatched)
            canvas.draw_text(right, centre_y, format_percent(fraction), 28, FOREGROUND, "r")
