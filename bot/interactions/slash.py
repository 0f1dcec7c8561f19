"""Builds discord.py's application commands from a `Router`.

A handler is a function of a `CommandContext` and the command's options. A StrEnum option becomes a list of choices, and
an option annotated with msgspec's `Meta` gets its bounds. Descriptions come from the locale keys `command.<path>`, and
`option.<path>.<name>` or else `option.<name>`.
"""

import inspect
import logging
from collections.abc import Callable, Coroutine, Mapping
from enum import StrEnum
from functools import partial
from typing import Annotated, Any, get_args, get_origin

import discord
from discord import app_commands
from discord.app_commands import Choice, Group, locale_str
from msgspec.structs import replace

from bot.interactions.completion import MAX_VALUE_LENGTH
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.errors import RecoverableError
from bot.interactions.router import CommandSpec, Router, Suggester
from bot.interactions.speech_input import SpeechText
from bot.locales import get_enum_key, get_language, get_localizer
from bot.views.common.message import MAX_OPTIONS, build_rows
from bot.views.common.text import truncate_text
from bot.views.events.speech import SPEECH_INPUT
from bot.views.fight.errors import render_error
from rules.core.errors import UserError

_MAX_TEXT_LENGTH = 300
_SPEECH_PARAMETER = inspect.Parameter(SPEECH_INPUT, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=SpeechText)
_GUILD_CONTEXT = app_commands.AppCommandContext(guild=True)
_GUILD_OR_DM_CONTEXT = app_commands.AppCommandContext(guild=True, dm_channel=True)
_GUILD_INSTALL = app_commands.AppInstallationType(guild=True)
_log = logging.getLogger(__name__)


class Translator(app_commands.Translator):
    """Translates descriptions and choices. Names stay English, so that a pasted command works in every locale."""

    async def translate(self, string: locale_str, locale: discord.Locale, context: object) -> str | None:
        language = get_language(locale.value)
        return get_localizer(language)(string.extras["key"]) if language != "en" and "key" in string.extras else None


def _build_locale_str(*keys: str) -> locale_str:
    """Return the first of `keys` that has a phrase, as a translatable string."""
    key = next((key for key in keys if key in get_localizer("en")), keys[-1])
    return locale_str(get_localizer("en")(key), key=key)


def build_commands(
    router: Router, group_permissions: Mapping[str, discord.Permissions]
) -> list[app_commands.Command[Any, ..., None] | Group]:
    """Return the top-level commands and groups of `router`, for one bot's command tree."""
    commands, groups = [], {}
    for spec in router.commands.values():
        group_name, _, name = spec.path.rpartition(" ")
        # A group takes the contexts of its first command, because Discord ignores those of a subcommand.
        contexts = _GUILD_OR_DM_CONTEXT if spec.allow_dm else _GUILD_CONTEXT
        if not group_name:
            commands.append(_build_command(name, spec, contexts, _GUILD_INSTALL))
            continue
        if group_name not in groups:
            groups[group_name] = Group(
                name=group_name,
                description=_build_locale_str(f"command.{group_name}"),
                allowed_contexts=contexts,
                allowed_installs=_GUILD_INSTALL,
                default_permissions=group_permissions.get(group_name),
            )
        groups[group_name].add_command(_build_command(name, spec))
    return [*commands, *groups.values()]


def _build_command(
    name: str,
    spec: CommandSpec,
    contexts: app_commands.AppCommandContext | None = None,
    installs: app_commands.AppInstallationType | None = None,
) -> app_commands.Command[Any, ..., None]:
    key = spec.path.replace(" ", ".")
    command: app_commands.Command[Any, ..., None] = app_commands.Command(
        name=name,
        description=_build_locale_str(f"command.{key}"),
        callback=_build_callback(spec, key),
        allowed_contexts=contexts,
        allowed_installs=installs,
    )
    for option, suggester in spec.suggesters.items():
        command.autocomplete(option)(_build_autocomplete(suggester))
    return command


def _list_parameters(spec: CommandSpec) -> list[inspect.Parameter]:
    """Return the context's parameter, then one for each option of `spec`."""
    parameters = list(inspect.signature(spec.signature_source).parameters.values())
    return [*parameters, _SPEECH_PARAMETER] if spec.allow_speech else parameters


def get_option_types(spec: CommandSpec) -> dict[str, Any]:
    """Return the type of each option of `spec`, by parameter name."""
    _, *parameters = _list_parameters(spec)
    return {parameter.name: _strip_optional(parameter.annotation) for parameter in parameters}


def _build_callback(spec: CommandSpec, key: str) -> Any:
    """Return a discord.py callback that validates the options and runs the handler of `spec`."""
    option_types = get_option_types(spec)
    option_names = {name: name.rstrip("_") for name in option_types}
    validators = {name: _build_validator(option_names[name], option_type) for name, option_type in option_types.items()}

    async def run_command(ctx: CommandContext, options: dict[str, Any]) -> None:
        if spec.allow_speech and (text := options.pop(SPEECH_INPUT, None)):
            ctx.set_speech(text, options.get("as_"))
        arguments = {name: None if value is None else validators[name](value) for name, value in options.items()}
        try:
            await spec.handler(ctx, **arguments)
        except RecoverableError as error:
            await ctx.send_ephemeral(replace(render_error(error, ctx.localizer), rows=build_rows(error.button)))

    async def handle_interaction(interaction: discord.Interaction[Any], **options: Any) -> None:
        ctx = CommandContext(interaction)
        await ctx.run_handler(partial(run_command, ctx, options))

    context_parameter, *parameters = _list_parameters(spec)
    declared = [
        parameter.replace(annotation=_get_discord_annotation(option_types[parameter.name])) for parameter in parameters
    ]
    handle_interaction.__signature__ = inspect.Signature([context_parameter, *declared])  # type: ignore[attr-defined]
    descriptions = {
        name: _build_locale_str(f"option.{key}.{option_name}", f"option.{option_name}")
        for name, option_name in option_names.items()
    }
    choices = {
        name: [Choice(name=_build_locale_str(get_enum_key(member)), value=member.value) for member in option_type]
        for name, option_type in option_types.items()
        if _is_enum(option_type)
    }
    app_commands.rename(**option_names)(handle_interaction)
    app_commands.describe(**descriptions)(handle_interaction)
    return app_commands.choices(**choices)(handle_interaction)


def _strip_optional(annotation: Any) -> Any:
    """Return `annotation` without its `| None`."""
    members = get_args(annotation) if get_origin(annotation) is not Annotated else ()
    return next((member for member in members if member is not type(None)), annotation)


def _is_enum(option_type: Any) -> bool:
    return isinstance(option_type, type) and issubclass(option_type, StrEnum)


def _get_discord_annotation(option_type: Any) -> Any:
    """Return the annotation by which discord.py declares an option of `option_type`."""
    if get_origin(option_type) is Annotated:
        base, meta = get_args(option_type)
        return (
            app_commands.Range[str, 1, meta.max_length] if base is str else app_commands.Range[base, meta.ge, meta.le]
        )
    return str if _is_enum(option_type) else option_type


def _build_validator(option_name: str, option_type: Any) -> Callable[[Any], Any]:
    """Return a function that returns a value as an `option_type`, or raises `UserError` if it is not a valid one.

    Discord validates options too, but a client with an outdated copy of the commands may bypass that.
    """
    base, meta = get_args(option_type) if get_origin(option_type) is Annotated else (option_type, None)

    def validate_choice(value: Any) -> Any:
        try:
            return option_type(value)
        except ValueError:
            raise UserError("field.wrong", field=option_name) from None

    def validate_bounds(value: Any) -> Any:
        if base is str:
            if len(value) > (limit := meta.max_length if meta else _MAX_TEXT_LENGTH):
                raise UserError("field.too_long", field=option_name, limit=limit)
        elif meta and value > meta.le:
            raise UserError("field.too_big", field=option_name, limit=meta.le)
        elif meta and value < meta.ge:
            raise UserError("field.too_small", field=option_name, limit=meta.ge)
        return value

    return validate_choice if _is_enum(option_type) else validate_bounds


def _build_autocomplete(
    suggester: Suggester,
) -> Callable[[discord.Interaction[Any], Any], Coroutine[Any, Any, list[Choice[Any]]]]:
    async def get_choices(interaction: discord.Interaction[Any], query: Any) -> list[Choice[Any]]:
        try:
            suggestions = await suggester(InteractionContext(interaction), str(query)[:_MAX_TEXT_LENGTH])
        except UserError:
            return []
        except Exception:
            _log.exception("Autocomplete failed")
            return []
        valid_suggestions = [(label, value) for label, value in suggestions if len(str(value)) <= MAX_VALUE_LENGTH]
        return [Choice(name=truncate_text(label, 100), value=value) for label, value in valid_suggestions[:MAX_OPTIONS]]

    return get_choices
