"""Builders of the gateway events that Discord sends for user input.

An interaction gets its id and token only when it is sent. It can therefore be built before timing starts, and sending
it twice makes two interactions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from discord import AppCommandOptionType, ComponentType, InteractionType

from fake_discord import payloads
from fake_discord.payloads import Attachment, Json, Message, UserContext


@dataclass(frozen=True, slots=True)
class User:
    id: int


@dataclass(frozen=True, slots=True)
class Role:
    id: int


Value = str | int | float | bool | User | Role | Attachment

_OPTION_TYPES = {
    str: AppCommandOptionType.string,
    int: AppCommandOptionType.integer,
    float: AppCommandOptionType.number,
    bool: AppCommandOptionType.boolean,
    User: AppCommandOptionType.user,
    Role: AppCommandOptionType.role,
    Attachment: AppCommandOptionType.attachment,
}


def build_command(user_context: UserContext, path: str, /, **options: Value) -> Json:
    """Build a slash command, such as `build_command(user_context, "gm add", name="orc", count=3)`."""
    return _build_interaction(user_context, InteractionType.application_command, _build_command_data(path, options))


def build_autocomplete(
    user_context: UserContext, path: str, focused: str, query: str = "", /, **options: Value
) -> Json:
    return _build_interaction(
        user_context, InteractionType.autocomplete, _build_command_data(path, options | {focused: query}, focused)
    )


def build_button_click(user_context: UserContext, message: Message, custom_id: str) -> Json:
    """Build a button click. The id need not be on the message, as with a stale or forged one."""
    data = {"custom_id": custom_id, "component_type": ComponentType.button.value}
    return _build_interaction(user_context, InteractionType.component, data, message)


def build_menu_selection(user_context: UserContext, message: Message, custom_id: str, *values: Value) -> Json:
    types = {component["custom_id"]: component["type"] for component in payloads.iter_components(message.body)}
    resolved: Json = {}
    data = {
        "custom_id": custom_id,
        "component_type": types.get(custom_id, ComponentType.select.value),
        "values": [_resolve_value(value, resolved) for value in values],
        "resolved": resolved,
    }
    return _build_interaction(user_context, InteractionType.component, data, message)


def build_modal_submission(
    user_context: UserContext, modal: Json, values: Mapping[str, str | Sequence[Value]], source: Message | None = None
) -> Json:
    """Build a submission of `values`, by custom_id: lists for menus and checkbox groups. `source` opened the modal."""
    resolved: Json = {}

    def fill_component(component: Json) -> Json:
        submitted: Json = {key: component[key] for key in ("type", "id", "custom_id") if key in component}
        defaults = [option["value"] for option in component.get("options", ()) if option.get("default")]
        if "components" in component:
            submitted["components"] = [fill_component(child) for child in component["components"]]
        elif "component" in component:
            submitted["component"] = fill_component(component["component"])
        elif component["type"] == ComponentType.text_input.value:
            submitted["value"] = values.get(component["custom_id"], component.get("value") or "")
        elif component["type"] == ComponentType.checkbox.value:
            submitted["value"] = values.get(component["custom_id"], component.get("default"))
        elif component["type"] == ComponentType.radio_group.value:
            submitted["value"] = values.get(component["custom_id"], next(iter(defaults), None))
        elif "custom_id" in component:
            selected = values.get(component["custom_id"], defaults)
            submitted["values"] = [_resolve_value(value, resolved) for value in selected]
        return submitted

    data = {
        "custom_id": modal["custom_id"],
        "components": list(map(fill_component, modal["components"])),
        "resolved": resolved,
    }
    return _build_interaction(user_context, InteractionType.modal_submit, data, source)


def build_reaction(user_context: UserContext, message: Message, emoji: str) -> Json:
    return {
        "guild_id": str(user_context.guild_id),
        "channel_id": str(message.channel_id),
        "message_id": str(message.id),
        "message_author_id": str(payloads.BOT_ID),
        "user_id": str(user_context.user_id),
        "member": payloads.build_member(user_context),
        "emoji": {"id": None, "name": emoji},
        "burst": False,
        "type": 0,
    }


def _resolve_value(value: Value, resolved: Json) -> str | int | float | bool:
    """Return a value as it is sent. A user, role or file goes by id, and is described in `resolved`."""
    match value:
        case User():
            objects = {"users": payloads.build_user(value.id), "members": payloads.build_membership()}
        case Role():
            objects = {"roles": payloads.build_role(value.id)}
        case Attachment():
            objects = {"attachments": payloads.build_attachment(value)}
        case _:
            return value
    for kind, payload in objects.items():
        resolved.setdefault(kind, {})[str(value.id)] = payload
    return str(value.id)


def _build_command_data(path: str, values: Mapping[str, Value], focused: str | None = None) -> Json:
    resolved: Json = {}
    options: list[Json] = [
        {"name": name, "type": _OPTION_TYPES[type(value)].value, "value": _resolve_value(value, resolved)}
        | ({"focused": True} if name == focused else {})
        for name, value in values.items()
    ]
    command_name, *subcommand_names = path.split()
    nesting = (AppCommandOptionType.subcommand, AppCommandOptionType.subcommand_group)
    for name, kind in zip(reversed(subcommand_names), nesting, strict=False):
        options = [{"name": name, "type": kind.value, "options": options}]
    return {"id": str(payloads.BOT_ID), "name": command_name, "type": 1, "options": options, "resolved": resolved}


def _build_interaction(
    user_context: UserContext, kind: InteractionType, data: Json, source: Message | None = None
) -> Json:
    return {
        "type": kind.value,
        "version": 1,
        "application_id": str(payloads.BOT_ID),
        "data": data,
        "guild_id": str(user_context.guild_id),
        "guild": {"id": str(user_context.guild_id), "locale": user_context.guild_locale, "features": []},
        "guild_locale": user_context.guild_locale,
        "channel_id": str(user_context.channel_id),
        "channel": payloads.build_interaction_channel(user_context),
        "member": payloads.build_member(user_context),
        "locale": user_context.locale,
        "app_permissions": str(user_context.bot_permissions),
        "attachment_size_limit": 10 * 1024 * 1024,
        "authorizing_integration_owners": {"0": str(user_context.guild_id)},
        "context": 0,
        "entitlements": [],
    } | ({"message": payloads.build_message(source)} if source else {})
