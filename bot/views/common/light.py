"""The text of the scene's light."""

from bot.locales import Localizer
from bot.views.common.text import capitalize_first, format_signed
from rules.core.enums import Light
from rules.visibility.fight_view import FightView

_EMOJI = frozendict({Light.BRIGHT: "☀️", Light.DIM: "🕯️", Light.DARK: "🌙"})


def format_light(light: Light, modifier: int, localizer: Localizer) -> str:
    """Return the emoji and name of `light`, followed by its attack `modifier` unless that is 0."""
    name = f"{_EMOJI[light]} {capitalize_first(localizer.translate_enum(light))}"
    return localizer("scene.light_modifier", light=name, modifier=format_signed(modifier)) if modifier else name


def list_light_lines(fight_view: FightView, localizer: Localizer) -> list[str]:
    """Return the line of the scene's light, or no line if it is bright and modifies nothing."""
    light = fight_view.state.light
    modifier = fight_view.rules.light[light]
    return [format_light(light, modifier, localizer)] if modifier or light is not Light.BRIGHT else []
