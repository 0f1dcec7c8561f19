"""Dispatches buttons, menus and forms. All state is in the `custom_id`, so components work after a restart."""

import copy
import logging
from functools import partial
from typing import Any, get_args

import discord

from bot.interactions.context import CommandContext
from bot.interactions.form_input import get_input_values
from bot.interactions.router import Router
from bot.locales import LANGUAGES, get_localizer
from bot.views.common import forms
from bot.views.common.message import Message
from rules.core.errors import UserError

_log = logging.getLogger(__name__)
_MAX_INTEGER = 2**63 - 1


def get_selected_values(ctx: CommandContext) -> list[str]:
    """Return the values selected in a menu."""
    data: Any = ctx.interaction.data
    if not data.get("values"):
        raise UserError("stale.button")
    return [str(value) for value in data["values"]]


def get_form_values(ctx: CommandContext) -> dict[str, str]:
    """Return the value of each input of a submitted form that is not empty or unchecked, by name."""
    return get_input_values(ctx.interaction)


def get_changed_values(ctx: CommandContext, layout: forms.FormLayout) -> dict[str, str]:
    """Return the submitted values that differ from the initial values of `layout`. A cleared input's is empty."""
    values = get_form_values(ctx)
    return {
        name: values.get(name, "") for name, initial in layout.initial_values.items() if values.get(name, "") != initial
    }


def get_form_selections(ctx: CommandContext, name: str) -> list[str]:
    """Return the values selected in the menu or checkbox group `name` of a submitted form."""
    value = get_form_values(ctx).get(name)
    return value.split(forms.VALUE_SEPARATOR) if value else []


def parse_argument(argument_type: Any, text: str) -> Any:
    """Parse one argument of a `custom_id`, or one value of a menu. Integers and booleans are hexadecimal."""
    if union_members := get_args(argument_type):
        return parse_argument(union_members[0], text) if text else None
    try:
        if argument_type is bool:
            return bool(text and int(text, 16))
        value = int(text, 16) if argument_type is int else argument_type(text)
    except ValueError:
        raise UserError("stale.button") from None
    if argument_type is int and not 0 <= value <= _MAX_INTEGER:
        raise UserError("stale.button")
    return value


async def dispatch_component(router: Router, interaction: discord.Interaction[Any]) -> None:
    ctx = CommandContext(interaction)
    data: Any = interaction.data
    custom_id = str(data.get("custom_id"))
    handler = _call_handler
    if forms.is_form(custom_id):
        if interaction.type is discord.InteractionType.modal_submit:
            ctx.extend_error = partial(_attach_input, router, ctx, custom_id)
        else:
            handler = open_form
    await ctx.run_handler(partial(handler, router, ctx, custom_id))


async def open_form(router: Router, ctx: CommandContext, custom_id: str) -> None:
    """Open the form `custom_id`. From an error message, it has the input that the message holds."""
    layout = await _build_layout(router, ctx, custom_id)
    values: dict[str, str] = {}
    if (message := ctx.interaction.message) and message.embeds:
        layouts = [layout]
        for language in set(LANGUAGES) - {ctx.localizer.language}:
            translated_ctx = copy.copy(ctx)
            translated_ctx.localizer = get_localizer(language)
            layouts.append(await _build_layout(router, translated_ctx, custom_id))
        values = forms.read_input(layouts, (dict(embed.to_dict()) for embed in message.embeds))
    await ctx.responder.show_form(forms.fill_form(custom_id, layout, values))


async def _build_layout(router: Router, ctx: CommandContext, custom_id: str) -> forms.FormLayout:
    name = custom_id.partition(":")[0]
    if name in forms.LAYOUTS:
        return forms.LAYOUTS[name](ctx.localizer)
    arguments = _parse_arguments(router, custom_id)
    return await router.layout_builders[name](ctx, *arguments)


async def _attach_input(
    router: Router, ctx: CommandContext, custom_id: str, message: Message, error: UserError
) -> Message:
    # The cause of `error`, such as an ended fight, can also make the layout builder raise.
    layout = forms.FormLayout("", [])
    try:
        layout = await _build_layout(router, ctx, custom_id)
    except UserError:
        pass
    except Exception:
        _log.exception("Failed to build the layout of the form %s", custom_id)
    return forms.attach_input(message, custom_id, layout, get_form_values(ctx), ctx.localizer, error.params.get("box"))


def _parse_arguments(router: Router, custom_id: str) -> list[Any]:
    name, separator, argument_text = custom_id.partition(":")
    if name not in router.components:
        raise UserError("stale.button")
    argument_types = router.components[name].argument_types
    arguments = argument_text.split(":", max(0, len(argument_types) - 1)) if separator else []
    if len(arguments) != len(argument_types):
        raise UserError("stale.button")
    return list(map(parse_argument, argument_types, arguments, strict=True))


async def _call_handler(router: Router, ctx: CommandContext, custom_id: str) -> None:
    arguments = _parse_arguments(router, custom_id)
    await router.components[custom_id.partition(":")[0]].handler(ctx, *arguments)
