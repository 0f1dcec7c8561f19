"""Reads the input of a paged menu."""

from bot.interactions.component_dispatch import get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.views.common.menus import PAGE_PREFIX


def get_menu_selection(ctx: CommandContext) -> tuple[list[str], int]:
    """Return the values selected in a paged menu, and the requested page index (0 if none)."""
    values = get_selected_values(ctx)
    page = next((parse_argument(int, value[1:]) for value in values if value.startswith(PAGE_PREFIX)), 0)
    return [value for value in values if not value.startswith(PAGE_PREFIX)], page
