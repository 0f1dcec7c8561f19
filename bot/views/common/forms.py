"""The layout of each form, and the error message from which a form is reopened with its input.

The input is kept in the ephemeral error message, so it survives a restart and nothing is stored. It is written in embed
footers, where Discord parses no markup, between zero-width spaces, because Discord strips surrounding whitespace.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common.message import (
    ButtonStyle,
    Component,
    Embed,
    Message,
    Modal,
    build_button,
    build_modal,
    build_rows,
    build_text_input,
    set_input_value,
)
from bot.views.common.text import capitalize_first, escape_markdown, truncate_text
from rules.core import limits
from rules.core.enums import ABILITIES

_CHUNK_LENGTH = 1000
"""A footer holds 2,048 UTF-16 units, and a character takes at most two."""

_MAX_PASTE_LENGTH = 4000
_MAX_SELECTION_LENGTH = 150

FORM_ROUTE_SUFFIX = "_form"
VALUE_SEPARATOR = "\n"
"""Joins the selected values of one input."""
CHECKED_VALUE = "✓"


class FormLayout(NamedTuple):
    """A form's title, and its 1 to 5 labelled inputs and text displays.

    `custom_id`, if set, replaces that of the button that opened the form.
    """

    title: str
    components: list[Component]
    custom_id: str = ""

    @property
    def labels_by_name(self) -> dict[str, Component]:
        """The label component of each input, by input name."""
        return {label["component"]["custom_id"]: label for label in self.components if "component" in label}

    @property
    def initial_values(self) -> dict[str, str]:
        """The value that each input submits if it is left unchanged, by input name."""
        return {name: _get_initial_value(label["component"]) for name, label in self.labels_by_name.items()}


def _get_initial_value(component: Component) -> str:
    if "options" in component:
        return VALUE_SEPARATOR.join(option["value"] for option in component["options"] if option["default"])
    return CHECKED_VALUE if component.get("default") else component.get("value", "")


def _build_character_layout(localizer: Localizer) -> FormLayout:
    hint = localizer("character.ability_hint")
    text_inputs = [
        build_text_input(
            "name", capitalize_first(localizer("field.name")), max_length=limits.MAX_NAME_LENGTH, required=True
        ),
        *(
            build_text_input(ability, capitalize_first(localizer(f"ability.{ability}")), hint=hint, max_length=2)
            for ability in ABILITIES
        ),
        build_text_input("gear", capitalize_first(localizer("header.gear")), hint=localizer("character.weapon_hint")),
    ]
    return FormLayout(localizer("character.new"), text_inputs)


def _build_paste_layout(localizer: Localizer) -> FormLayout:
    text_input = build_text_input("text", localizer("transfer.paste_box"), max_length=_MAX_PASTE_LENGTH, required=True)
    return FormLayout(localizer("transfer.paste"), [text_input])


def _build_days_layout(localizer: Localizer) -> FormLayout:
    return FormLayout(
        localizer("button.days"), [build_text_input("days", localizer("party.days_box"), max_length=6, required=True)]
    )


def _build_durability_layout(localizer: Localizer) -> FormLayout:
    durability = build_text_input(
        "durability",
        localizer("panel.durability"),
        hint=localizer("panel.durability_hint"),
        max_length=6,
        required=True,
    )
    return FormLayout(localizer("panel.pierce"), [durability])


def _build_description_layout(localizer: Localizer) -> FormLayout:
    hint = localizer("panel.in_words_hint")
    text = build_text_input(
        "text", localizer("panel.in_words"), hint=hint, max_length=limits.MAX_TEXT_LENGTH, required=True
    )
    speech = build_text_input("say", localizer("speech.box"), max_length=limits.MAX_SPEECH_LENGTH)
    return FormLayout(localizer("button.other"), [text, speech])


LAYOUTS: frozendict[str, Callable[[Localizer], FormLayout]] = frozendict(
    {
        "character_new": _build_character_layout,
        "character_paste": _build_paste_layout,
        "days_typed": _build_days_layout,
        "through": _build_durability_layout,
        "describe": _build_description_layout,
    }
)
"""Layout builders by the route that handles the submission. A button with a form's `custom_id` reopens it."""


def is_form(custom_id: str) -> bool:
    route = custom_id.partition(":")[0]
    return route in LAYOUTS or route.endswith(FORM_ROUTE_SUFFIX)


def build_form(
    custom_id: str, localizer: Localizer, values: Mapping[str, str] = frozendict(), title: str = ""
) -> Modal:
    """Return the form in `LAYOUTS` that submits to `custom_id`, prefilled with `values` by input name."""
    layout = LAYOUTS[custom_id.partition(":")[0]](localizer)
    return fill_form(custom_id, layout._replace(title=title or layout.title), values)


def fill_form(custom_id: str, layout: FormLayout, values: Mapping[str, str]) -> Modal:
    """Return `layout` as a modal. Unless `values` is empty, it replaces the initial value of every input."""
    components = [
        component | {"component": _fill_input(component["component"], values)}
        if values and "component" in component
        else component
        for component in layout.components
    ]
    return build_modal(layout.custom_id or custom_id, layout.title, *components)


def _fill_input(component: Component, values: Mapping[str, str]) -> Component:
    value = values.get(component["custom_id"], "")
    if "options" in component:
        selected = value.split(VALUE_SEPARATOR)
        return component | {"options": [item | {"default": item["value"] in selected} for item in component["options"]]}
    if "default" in component:
        return component | {"default": bool(value)}
    # A value that was kept while the layout was unavailable may exceed `max_length`.
    value = value[: component.get("max_length")]
    return set_input_value(component, value)


def attach_input(
    error: Message,
    custom_id: str,
    layout: FormLayout,
    values: Mapping[str, str],
    localizer: Localizer,
    invalid_input_name: object = None,
) -> Message:
    """Return `error` with the submitted `values`, the invalid input's label, and a button that reopens the form.

    A value whose input is not in `layout` is shown under the input's name.
    """
    labels = layout.labels_by_name
    lines = [error.content]
    lines += (
        localizer("form.invalid_box", label=label["label"])
        for name, label in labels.items()
        if name == invalid_input_name
    )
    embeds = [*_build_value_embeds(labels.get(name, {"label": name}), value) for name, value in values.items()]
    reopen = build_rows(build_button(localizer("form.reopen"), custom_id, ButtonStyle.PRIMARY, "📝"))
    return replace(error, content="\n".join(lines), rows=[*reopen, *error.rows], extra_embeds=embeds)


def _add_delimiters(text: str) -> str:
    return f"\N{ZERO WIDTH SPACE}{text}\N{ZERO WIDTH SPACE}"


def _build_value_embeds(label: Component, value: str) -> list[Embed]:
    component = label.get("component", {})
    value = value[: component.get("max_length", _MAX_PASTE_LENGTH)]
    embeds: list[Embed] = [
        {"author": {"name": label["label"]}, "footer": {"text": _add_delimiters(value[start : start + _CHUNK_LENGTH])}}
        for start in range(0, len(value), _CHUNK_LENGTH)
    ]
    selected = value.split(VALUE_SEPARATOR)
    option_labels = [option["label"] for option in component.get("options", ()) if option["value"] in selected]
    if option_labels and VALUE_SEPARATOR.join(option_labels).casefold() != value.casefold():
        embeds[0]["description"] = truncate_text(escape_markdown(", ".join(option_labels)), _MAX_SELECTION_LENGTH)
    return embeds


def read_input(layouts: Iterable[FormLayout], embeds: Iterable[Embed]) -> dict[str, str]:
    """Return the values that `attach_input` wrote in `embeds`, by input name. `layouts` has one for each language."""
    names_by_label = {
        key: name
        for layout in layouts
        for name, label in layout.labels_by_name.items()
        for key in (name, label["label"])
    }
    values: dict[str, str] = {}
    for embed in embeds:
        if name := names_by_label.get(embed.get("author", {}).get("name")):
            values[name] = values.get(name, "") + embed["footer"]["text"][1:-1]
    return values
