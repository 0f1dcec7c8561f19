"""Declarations of command and component handlers, which `slash` and `component_dispatch` connect to a bot."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.interactions.context import InteractionContext
from bot.views.common.forms import FORM_ROUTE_SUFFIX, FormLayout

type Handler = Callable[..., Awaitable[object]]
type Suggestions = Sequence[tuple[str, str | int]]
"""The label and value of each autocomplete choice, best match first."""
type LayoutBuilder = Callable[..., Awaitable[FormLayout]]
type Suggester = Callable[[InteractionContext, str], Awaitable[Suggestions]]


class CommandSpec(NamedTuple):
    """`signature_source` is the function whose parameters, after the first, are the command's options."""

    path: str
    handler: Handler
    signature_source: Callable[..., object]
    allow_dm: bool
    suggesters: Mapping[str, Suggester]
    allow_speech: bool = False


class ComponentSpec(NamedTuple):
    name: str
    handler: Handler
    argument_types: Sequence[Any]


class Router:
    """The handlers of one module, or those of all of `routers`."""

    def __init__(self, *routers: Router) -> None:
        self.commands: dict[str, CommandSpec] = {}
        self.components: dict[str, ComponentSpec] = {}
        self.layout_builders: dict[str, LayoutBuilder] = {}
        for router in routers:
            self.layout_builders |= router.layout_builders
            for path, command in router.commands.items():
                _add_unique(self.commands, path, command)
            for name, component in router.components.items():
                _add_unique(self.components, name, component)

    def command[H: Handler](
        self,
        path: str,
        /,
        *,
        allow_dm: bool = False,
        allow_speech: bool = False,
        options_of: Callable[..., object] | None = None,
        **suggesters: Suggester,
    ) -> Callable[[H], H]:
        """Declare the slash command `path`, such as `"gm undo"`.

        The handler's parameters, or those of `options_of`, are its options, without any trailing underscore (`as_`).
        Each of `suggesters` is the autocomplete of the option that it is named after. `allow_speech` adds the option
        `say`, which the handler's action carries.
        """

        def add_command(handler: H) -> H:
            spec = CommandSpec(path, handler, options_of or handler, allow_dm, suggesters, allow_speech)
            _add_unique(self.commands, path, spec)
            return handler

        return add_command

    def component[H: Handler](self, name: str) -> Callable[[H], H]:
        """Declare the handler of `build_custom_id(name, ...)`. Its annotations say how to parse the arguments."""

        def add_component(handler: H) -> H:
            _, *parameters = inspect.signature(handler).parameters.values()
            argument_types = [parameter.annotation for parameter in parameters]
            _add_unique(self.components, name, ComponentSpec(name, handler, argument_types))
            return handler

        return add_component

    def form[H: Handler](self, name: str, build_layout: LayoutBuilder) -> Callable[[H], H]:
        """Declare the handler of the form `build_custom_id(name, ...)`, which a button with that `custom_id` opens.

        `build_layout` takes the handler's arguments. It must authorize the user if the layout has private data.
        """
        if not name.endswith(FORM_ROUTE_SUFFIX):
            raise ValueError(f"The form route {name!r} must end with {FORM_ROUTE_SUFFIX!r}")
        self.layout_builders[name] = build_layout
        return self.component(name)


def _add_unique[T](specs: dict[str, T], key: str, spec: T) -> None:
    if key in specs:
        raise ValueError(f"{key!r} has two handlers")
    specs[key] = spec
