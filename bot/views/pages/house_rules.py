"""House rules under their readable names, with their values and defaults, and the form that sets the switches."""

from typing import Any

from msgspec import inspect
from msgspec.structs import asdict

from bot.locales import Localizer
from bot.views.common import message
from bot.views.common.forms import FormLayout
from bot.views.common.message import Component, MenuOption
from rules.model.rulebook import OptionalRules, Rulebook, get_standard_rulebook

HOUSE_RULE_MARK = "🏠"
BOOLEAN_INPUT = "switches"
"""The name of the checkbox group that holds every boolean switch."""
_LOCALE_TABLE_BY_SWITCH = frozendict({"unaimed": "unaimed_hit", "wound_penalty": "penalty_rule"})


def _get_default(switch: str) -> Any:
    return getattr(get_standard_rulebook().switches, switch)


def format_boolean(value: bool, localizer: Localizer) -> str:
    return localizer("setup.on" if value else "setup.off")


def _format_value(switch: str, value: object, localizer: Localizer) -> str:
    if isinstance(value, bool):
        return format_boolean(value, localizer)
    if table_name := _LOCALE_TABLE_BY_SWITCH.get(switch):
        return localizer(f"{table_name}.{value}")
    return str(value or localizer("setup.no_limit"))


def _format_default(switch: str, localizer: Localizer) -> str:
    return localizer("house_rules.default", value=_format_value(switch, _get_default(switch), localizer))


def describe_switches(rules: Rulebook, localizer: Localizer, *, only_changed: bool = False) -> list[str]:
    """Return each switch's name and value. A changed switch is marked, and followed by its default."""
    lines: list[str] = []
    for switch, value in asdict(rules.switches).items():
        name, text = localizer(f"switch_name.{switch}"), _format_value(switch, value, localizer)
        line = localizer("house_rules.line", name=name, value=text)
        if value != _get_default(switch):
            lines += (f"{line} {HOUSE_RULE_MARK}", f"-# {_format_default(switch, localizer)}")
        elif not only_changed:
            lines.append(line)
    return lines


def list_changed_tables(rules: Rulebook, localizer: Localizer) -> list[str]:
    standard = asdict(get_standard_rulebook())
    return [
        localizer(f"table_name.{name}")
        for name, table in asdict(rules).items()
        if name != "switches" and table != standard[name]
    ]


def build_switch_layout(switches: OptionalRules, localizer: Localizer) -> FormLayout:
    """Return a form with one checkbox group for the boolean switches, and one input for each of the others."""
    checkboxes: list[MenuOption] = []
    inputs: list[Component] = []
    switch_types = inspect.type_info(OptionalRules)
    assert isinstance(switch_types, inspect.StructType)
    for field in switch_types.fields:
        switch, value = field.name, getattr(switches, field.name)
        label, default = localizer(f"switch_name.{switch}"), _format_default(switch, localizer)
        if isinstance(value, bool):
            checkboxes.append(MenuOption(label, switch, default, value))
        elif isinstance(field.type, inspect.LiteralType):
            options = [
                MenuOption(_format_value(switch, choice, localizer), str(choice), "", choice == value)
                for choice in sorted(field.type.values, key=lambda choice: choice != _get_default(switch))
            ]
            inputs.append(message.build_radio_input(switch, label, options, description=default))
        else:
            text, hint = str(value or ""), localizer("setup.no_limit")
            inputs.append(
                message.build_text_input(switch, label, hint=hint, max_length=4, value=text, description=default)
            )
    group = message.build_checkbox_group(BOOLEAN_INPUT, localizer("house_rules.switches"), checkboxes)
    return FormLayout(localizer("house_rules.title"), [group, *inputs])
