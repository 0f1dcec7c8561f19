"""Discord's limits, which simcord enforces only in part."""

import json
import re
from unicodedata import east_asian_width

from discord import MessageFlags
from discord.http import handle_message_parameters

from bot.transport.conversion import build_send_arguments
from bot.views.common.layout import get_file_names, walk_components
from bot.views.common.text import get_utf16_length


def build_payload(message):
    """Return the JSON body that discord.py sends for `message`."""
    parameters = handle_message_parameters(**build_send_arguments(message))
    return parameters.payload or json.loads(parameters.multipart[0]["value"])


def check_requests(requests):
    for request in requests:
        if request.method == "PUT" and request.path.endswith("/commands"):
            for command in request.json:
                check_command(command)
        elif isinstance(request.json, dict):
            check_payload(request.json)


def check_payload(payload):
    data = payload.get("data", payload)
    if "choices" in data:
        assert len(data["choices"]) <= 25
        assert all(
            0 < get_utf16_length(choice["name"]) <= 100 and len(str(choice["value"])) <= 100
            for choice in data["choices"]
        )
    elif "title" in data:
        assert 0 < get_utf16_length(data["title"]) <= 45 and get_utf16_length(data["custom_id"]) <= 100
        assert 0 < len(data["components"]) <= 5
        for component in data["components"]:
            check_form_component(component)
    else:
        check_message(data)


def check_form_component(label):
    if label["type"] == 10:
        assert 0 < get_utf16_length(label["content"]) <= 4000
        return
    component = label["component"]
    assert 0 < get_utf16_length(label["label"]) <= 45 and component.get("label") is None
    assert get_utf16_length(label.get("description") or "") <= 100
    assert get_utf16_length(component.get("placeholder", "")) <= (100 if component["type"] == 4 else 150)
    assert get_utf16_length(component.get("value", "")) <= component.get("max_length", 4000) <= 4000
    if "options" in component:
        assert len(component["options"]) in {3: range(1, 26), 21: range(2, 11), 22: range(1, 11)}[component["type"]]
        check_menu_options(component)


def check_message(message):
    assert get_utf16_length(message.get("content") or "") <= 2000
    is_layout = MessageFlags.components_v2.flag & message.get("flags", 0)
    components = list(walk_components(message.get("components") or ()))
    layout_texts = [component["content"] for component in components if component["type"] == 10]
    if is_layout:
        check_layout(message, components, layout_texts)
    else:
        assert len(message.get("components") or ()) <= 5 and all(component["type"] < 9 for component in components)
        if "content" in message:
            assert message["content"] or message["embeds"] or message["attachments"], "the message is empty"
    if is_layout or "content" in message:
        assert message["allowed_mentions"]["parse"] == []
        users = message["allowed_mentions"].get("users", ())
        assert len(set(users)) == len(users) <= 100
        # The ephemeral settings page names the GM role on purpose.
        is_ephemeral = MessageFlags.ephemeral.flag & message.get("flags", 0)
        text = "\n".join((message.get("content") or "", *(() if is_ephemeral else layout_texts)))
        assert not re.search("@everyone|@here|(?<!\\\\)<@&", text)
    embeds, texts = message.get("embeds") or (), []
    assert len(embeds) <= 10
    for embed in embeds:
        author, footer = embed.get("author", {}).get("name", ""), embed.get("footer", {}).get("text", "")
        title, description = embed.get("title", ""), embed.get("description", "")
        assert (
            get_utf16_length(title) <= 256
            and get_utf16_length(description) <= 4096
            and get_utf16_length(author) <= 256
            and get_utf16_length(footer) <= 2048
        )
        texts += (title, description, author, footer)
        assert len(embed.get("fields", ())) <= 25
        for field in embed.get("fields", ()):
            assert get_utf16_length(field["name"]) <= 256 and get_utf16_length(field["value"]) <= 1024
            texts += (field["name"], field["value"])
    assert sum(map(get_utf16_length, texts)) <= 6000
    assert all(get_utf16_length(file.get("description", "")) <= 1024 for file in message.get("attachments") or ())
    check_components(components)


def check_layout(message, components, texts):
    assert not message.get("content") and not message.get("embeds")
    assert 0 < len(components) <= 40 and sum(map(get_utf16_length, texts)) <= 4000
    assert all(text.strip() for text in texts) and all(component.get("components", True) for component in components)
    # An edit without `attachments` keeps the message's files, and simcord checks those.
    if "attachments" in message or "content" not in message:
        assert get_file_names(message["components"]) == {file["filename"] for file in message.get("attachments") or ()}


def check_components(components):
    """Check the buttons and menus in `components`, which lists every component of a message at any depth."""
    rows = [component for component in components if component["type"] == 1]
    rows += ({"components": [item["accessory"]]} for item in components if "custom_id" in item.get("accessory", ()))
    custom_ids = [component["custom_id"] for component in components if "custom_id" in component]
    assert len(custom_ids) == len(set(custom_ids)) and all(
        0 < get_utf16_length(custom_id) <= 100 for custom_id in custom_ids
    )
    for row in rows:
        assert 0 < len(row["components"]) <= (5 if row["components"][0]["type"] == 2 else 1)
        for component in row["components"]:
            if component["type"] == 2:
                assert 0 < get_utf16_length(component["label"]) <= 80
                assert "emoji" not in component or is_fully_qualified(component["emoji"]["name"]), component
                continue
            assert get_utf16_length(component["placeholder"]) <= 150
            if component["type"] != 5:
                check_menu_options(component)


def check_menu_options(component):
    options, max_values = component["options"], component.get("max_values", 1)
    assert 0 < len(options) <= 25 and max_values <= len(options)
    assert sum(option.get("default", False) for option in options) <= max_values
    assert len({option["value"] for option in options}) == len(options)
    assert all(0 < get_utf16_length(option[key]) <= 100 for option in options for key in option if key != "default")


def is_fully_qualified(emoji):
    """Return whether `emoji` has a variation selector exactly if it is narrow, and so is drawn as text by default."""
    return emoji[1:] == ("" if east_asian_width(emoji[0]) == "W" else "\ufe0f")


def check_command(command):
    assert get_command_size(command) <= 8000, command["name"]
    check_options(command)


def check_options(node):
    for name in (node["name"], *(node.get("name_localizations") or {}).values()):
        assert re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), name
    assert node["description"] and not (node.get("autocomplete") and node.get("choices")), node["name"]
    options = node.get("options") or ()
    assert len({option["name"] for option in options}) == len(options), node["name"]
    required = [bool(option.get("required")) for option in options]
    assert required == sorted(required, reverse=True), node["name"]
    for option in options:
        check_options(option)


def get_command_size(node):
    """Return the size that Discord counts: each name, description and value, in its longest translation."""
    size = len(str(node.get("value", "")))
    for key in ("name", "description"):
        texts = [node.get(key, ""), *(node.get(f"{key}_localizations") or {}).values()]
        assert max(map(len, texts)) <= (32 if key == "name" and "value" not in node else 100), texts
        size += max(map(len, texts))
    for key in ("options", "choices"):
        assert len(node.get(key) or ()) <= 25
        size += sum(map(get_command_size, node.get(key) or ()))
    return size
