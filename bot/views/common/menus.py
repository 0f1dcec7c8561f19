"""Select menus of any length. A menu with more than Discord's 25 options is paginated."""

from collections.abc import Iterable, Sequence
from math import ceil
from zlib import crc32

from bot.locales import Localizer
from bot.views.common import condition
from bot.views.common.message import MAX_OPTIONS, Component, MenuOption, build_menu
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

PAGE_PREFIX = ">"
"""The value prefix of an option that navigates to another page."""


def build_paged_menu(
    custom_id: str,
    placeholder: str,
    options: Sequence[MenuOption],
    localizer: Localizer,
    page: int = 0,
    max_values: int = 1,
    *,
    is_truncated: bool = False,
) -> Component:
    """Return page `page` of a menu. Selected options lead every page, so a selection can span pages.

    If `is_truncated`, `options` stops at `get_option_limit(page)`, so the page count is unknown and is not shown.
    """
    if len(options) <= MAX_OPTIONS:
        return build_menu(custom_id, placeholder, options, max_values)
    selected = [option for option in options if option.is_selected]
    unselected = [option for option in options if not option.is_selected]
    page_size = MAX_OPTIONS - len(selected) - 2
    page_count = ceil(len(unselected) / page_size)
    page %= page_count

    def build_page_option(key: str, target_page: int) -> MenuOption:
        return MenuOption(
            localizer(key),
            f"{PAGE_PREFIX}{target_page % page_count:x}",
            "" if is_truncated else localizer("panel.page", page=target_page % page_count + 1, pages=page_count),
        )

    previous_options = [build_page_option("panel.previous", page - 1)] if page else []
    next_options = [build_page_option("panel.more", page + 1)] if page + 1 < page_count else []
    page_options = [*selected, *previous_options, *unselected[page * page_size : (page + 1) * page_size], *next_options]
    return build_menu(custom_id, placeholder, page_options, max_values + 1 if max_values > 1 else 1)


def get_option_limit(page: int) -> int:
    """Return an option count that fills every page up to `page`, and starts the next."""
    return (max(0, page) + 1) * MAX_OPTIONS + 1


def get_page_index(key: str, open_page: tuple[str, int]) -> int:
    """Return the page of the menu `key`. `open_page` is one menu's `(key, page)`; the others show page 0."""
    return open_page[1] if open_page[0] == key else 0


def build_entity_options(
    entities: Iterable[Fighter | Vehicle], localizer: Localizer, selected_ids: Sequence[int] = ()
) -> list[MenuOption]:
    return [
        MenuOption(
            entity.name,
            f"{entity.id:x}",
            " · ".join(condition.list_status_labels(entity, localizer)),
            entity.id in selected_ids,
        )
        for entity in entities
    ]


def hash_value(value: object) -> str:
    """Return a short hash of `repr(value)` for a menu option. Unlike an index, it stays valid if the list changes."""
    return f"{crc32(repr(value).encode()):x}"
