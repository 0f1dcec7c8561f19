"""Reuse of discord.py's layout views. Building one costs several times as much as replacing its texts."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from discord import ComponentType, ui

from bot.views.common.message import Component

_ACTION_ROW = ComponentType.action_row.value
_BUTTON = ComponentType.button.value
_CONTAINER = ComponentType.container.value
_SEPARATOR = ComponentType.separator.value
_TEXT_DISPLAY = ComponentType.text_display.value

type _Structure = tuple[Hashable, ...]
"""All that a layout's items get from its components, except for what `_assign_values` sets."""


class _PooledView(ui.LayoutView):
    """`items` has every descendant in reading order. `structure` is None if the view cannot be reused."""

    def __init__(self, top_level_items: Iterable[ui.Item[Any]], structure: _Structure | None) -> None:
        super().__init__(timeout=None)
        for item in top_level_items:
            self.add_item(item)
        self.stop()
        self.structure = structure
        self.items = list(self.walk_children()) if structure else []


class ViewPool:
    """Lends each view to one request at a time, and keeps at most `max_idle_count` of those that are released."""

    def __init__(self, build_item: Callable[[Component], ui.Item[Any]], max_idle_count: int) -> None:
        self._build_item = build_item
        self._max_idle_count = max_idle_count
        self._idle_count = 0
        self._idle_views: OrderedDict[_Structure, list[_PooledView]] = OrderedDict()

    def acquire_view(self, layout: Sequence[Component]) -> ui.LayoutView:
        """Return a stopped view of `layout`."""
        components: list[Component] = []
        structure = _read_structure(layout, components)
        if structure is None or structure not in self._idle_views:
            return _PooledView(map(self._build_item, layout), structure)
        view = self._pop_idle_view(structure)
        _assign_values(view.items, components)
        return view

    def release_view(self, view: ui.View | ui.LayoutView) -> None:
        """Keep `view` for reuse, or else empty it. The caller must not use it again."""
        if not (isinstance(view, _PooledView) and view.structure):
            _clear_items(view)
            return
        self._idle_views.setdefault(view.structure, []).append(view)
        self._idle_views.move_to_end(view.structure)
        self._idle_count += 1
        if self._idle_count > self._max_idle_count:
            evicted_view = self._pop_idle_view(next(iter(self._idle_views)))
            evicted_view.items.clear()
            _clear_items(evicted_view)

    def _pop_idle_view(self, structure: _Structure) -> _PooledView:
        views = self._idle_views[structure]
        if len(views) == 1:
            del self._idle_views[structure]
        self._idle_count -= 1
        return views.pop()


def _read_structure(layout: Sequence[Component], components: list[Component]) -> _Structure | None:
    """Return the structure of `layout`, or None if a type is not reusable. Append its descendants to `components`."""
    structure: list[Hashable] = []
    for component in layout:
        components.append(component)
        component_type, details = component["type"], None
        if component_type == _BUTTON:
            details = (component["style"], *component.get("emoji", {}).values())
        elif component_type == _SEPARATOR:
            details = component["divider"]
        elif component_type in (_CONTAINER, _ACTION_ROW):
            if (details := _read_structure(component["components"], components)) is None:
                return None
        elif component_type != _TEXT_DISPLAY:
            return None
        structure += (component_type, details)
    return tuple(structure)


def _assign_values(items: Sequence[Any], components: Sequence[Component]) -> None:
    for item, component in zip(items, components, strict=True):
        component_type = component["type"]
        if component_type == _TEXT_DISPLAY:
            item.content = component["content"]
        elif component_type == _BUTTON:
            item.label, item.custom_id = component["label"], component["custom_id"]
        elif component_type == _CONTAINER:
            item.accent_colour = component["accent_color"]


def _clear_items(parent: ui.View | ui.LayoutView | ui.Container[Any] | ui.ActionRow[Any]) -> None:
    """Empty `parent`. It and its items refer to each other, so only the cycle collector would free them otherwise."""
    children = parent.children
    parent.clear_items()
    for child in children:
        if isinstance(child, (ui.Container, ui.ActionRow)):
            _clear_items(child)
