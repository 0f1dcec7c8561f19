"""The forecast message and its chart. The text names the rows that the chart only numbers."""

from math import ceil

from bot.locales import Localizer
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import File, Message
from bot.views.common.text import format_name, format_percent, format_side, get_side_label
from bot.views.images import chart
lazy from rules.ai.forecast import Forecast


def render_forecast(forecast: Forecast, localizer: Localizer) -> Message:
    def format_frequency(count: int) -> str:
        return format_percent(forecast.get_fraction(count))

    lines = [localizer.pluralize("forecast.heading", forecast.playout_count)]
    win_rates = [
        f"{_format_chart_side(side, label, localizer)} **{format_frequency(forecast.wins[side])}**"
        for side, label in chart.get_side_labels(forecast, localizer).items()
    ]
    win_rates += (
        [f"{localizer('drawn.undecided')} {format_frequency(forecast.undecided_count)}"]
        if forecast.undecided_count
        else []
    )
    lines.append(localizer("chart.victory", shares=localizer.join_list(win_rates)))
    lines.append(localizer("forecast.margin", points=ceil(100 * forecast.margin_of_error)))
    if forecast.median:
        lines.append(localizer.pluralize("chart.median", forecast.median))
    if risks := chart.get_top_risks(forecast):
        lines.append(localizer("forecast.risks"))
        lines += (
            localizer(
                "chart.risk_of",
                number=number,
                name=format_name(risk.fighter, localizer),
                downed=format_frequency(risk.defeat_count),
                died=format_frequency(risk.death_count),
            )
            for number, risk in enumerate(risks, 1)
        )
    if omitted_count := len(forecast.risks) - len(risks):
        lines.append(localizer("forecast.safer", count=omitted_count))
    level = localizer.translate_enum(forecast.level)
    lines.append(f"-# {localizer('forecast.tactics', level=level, cap=forecast.max_rounds)}")
    image = File("forecast.png", chart.render_png(forecast, localizer), chart.render_alt_text(forecast, localizer))
    return wrap_in_card(Message("\n".join(lines), files=[image]))


def _format_chart_side(side: str, label: str, localizer: Localizer) -> str:
    """Return the chart's `label` for `side`, with the side's name if the label is only a number."""
    if label == get_side_label(side, localizer):
        return label
    return localizer("forecast.side", label=label, side=format_side(side, localizer))
