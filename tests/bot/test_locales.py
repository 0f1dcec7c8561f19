"""Every phrase key that the code can use exists in every language, with the placeholders that the code supplies.

Keys are recognized by their text, so no check depends on what a variable that holds a `Localizer` is called.
"""

import ast
import re
from importlib.resources import files
from itertools import product
from random import Random
from string import Formatter
from typing import get_args

import jinja2
import pytest
from msgspec import inspect
from msgspec.structs import replace

from bot.commands.library.manage import Kind
from bot.commands.setup.settings import GuildLanguage
from bot.formats.ccfolia import _UNSUPPORTED_FIELDS
from bot.formats.columns import ALL_COLUMNS, KINDS, get_header
from bot.formats.effect_text import EFFECT_TYPES
from bot.formats.encodings import LegacyEncoding
from bot.locales import LANGUAGES, Localizer, get_enum_key, get_localizer
from bot.store.privacy.user_tables import USER_TABLES
from bot.transport import circuit_breaker
from bot.views.common import buttons, condition, sheet
from bot.views.events import calculations, details, event_text, roll_cards
from bot.views.events.replay import LogFormat
from bot.views.fight import errors
from bot.views.pages import manual, server
from bot.views.pages.editor import TargetType
from rules.ai.levels import Level
from rules.core import enums
from rules.core.errors import UserError
from rules.core.record import EntityRef
from rules.dice.expressions import syntax
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mapgen.features import get_feature_terrains
from rules.mechanics import checks, defences, field_edits
from rules.model import events, manoeuvres
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.rulebook import OptionalRules, get_standard_rulebook
from rules.model.sheet import Armour
from tests.support import source_scan
from tests.support.random_actions import choose_random_action
from tests.support.rendering import get_rendered_text

PHRASES = get_localizer("en").phrases
ERROR_PREFIX = "refusal."
TABLE_NAMES = {key.removeprefix(ERROR_PREFIX).partition(".")[0] for key in PHRASES} | {"refusal"}
KEY_PATTERN = re.compile(r"[a-z_]+(\.[\w{}]+)+")
FILE_NAME_PATTERN = re.compile(r".*\.(csv|db|html|json|png|toml|webp)")
RULEBOOK = get_standard_rulebook()

# The file readers raise these without `field`, which is added as the error propagates.
REASONS_WITH_DEFERRED_FIELD = {"file.bad_flag", "file.bad_number", "field.too_long"}
# `pluralize` supplies the count, and the file readers add the cell.
IMPLICIT_PLACEHOLDERS = {"count", "row", "column"}


def get_placeholders(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name}


def get_displayed_phrases(language):
    return {key: phrase for key, phrase in get_localizer(language).phrases.items() if not key.startswith("alias.")}


def test_languages_have_the_same_keys_and_placeholders():
    english, japanese = get_displayed_phrases("en"), get_displayed_phrases("ja")
    singular_keys = {f"{key}.one" for key in english}
    assert english.keys() - singular_keys == japanese.keys()
    assert [key for key in japanese if get_placeholders(japanese[key]) != get_placeholders(english[key])] == []


# Keys written as literals


def is_key(text):
    return text in PHRASES or ERROR_PREFIX + text in PHRASES


def find_literal_problems(tree, non_lookup_names=frozenset()):
    """Return the undefined keys in `tree`, and the keys that it formats without all of their placeholders.

    A lookup is a call to anything that `tree` passes a defined key, except the functions in `non_lookup_names`.
    """
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
    lookup_names = {
        source_scan.get_last_name(call.func)
        for call in calls
        if any(text in PHRASES for text in source_scan.list_literals(call.args[0]))
    } - non_lookup_names
    problems = []
    for call in calls:
        name = source_scan.get_last_name(call.func)
        if name != UserError.__name__ and name not in lookup_names:
            continue
        for text in source_scan.list_literals(call.args[0]):
            key = ERROR_PREFIX + text if name == UserError.__name__ else text
            supplied = {keyword.arg for keyword in call.keywords} | IMPLICIT_PLACEHOLDERS
            if text in REASONS_WITH_DEFERRED_FIELD:
                supplied.add("field")
            has_unpacked_keywords = None in supplied
            if key not in PHRASES or not (has_unpacked_keywords or get_placeholders(PHRASES[key]) <= supplied):
                problems.append(key)

    f_string_parts = {*node.values for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)}
    literals = [
        *source_scan.list_literals(node)
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node not in f_string_parts
    ]
    problems += (text for text in literals if resembles_key(text) and not is_key(text))
    return sorted(set(problems))


def resembles_key(text):
    is_in_table = text.partition(".")[0] in TABLE_NAMES
    return is_in_table and KEY_PATTERN.fullmatch(text) and not FILE_NAME_PATTERN.fullmatch(text)


def test_every_literal_key_is_defined_and_given_its_placeholders():
    statements = [*tree.body for tree in source_scan.parse_modules().values()]
    # These take a key without formatting its phrase. A `Localizer` is called through a variable or its own methods.
    function_names = {
        node.name for node in statements if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
    }
    non_lookup_names = (function_names | {*dir(dict), *dir(list)}) - set(vars(Localizer))
    assert find_literal_problems(ast.Module(statements), non_lookup_names) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('renamed("story.opened")', []),
        ('renamed("story.no_such_phrase")', ["story.no_such_phrase"]),
        ('renamed("story.opened"); renamed("stroy.opened")', ["stroy.opened"]),
        ('self.renamed("story.opened_titled")', ["story.opened_titled"]),
        ('renamed("story.opened_titled", title=title)', []),
        ('key = "story.opened" if is_new else "story.no_such_phrase"', ["story.no_such_phrase"]),
        ('raise UserError("no_such_reason")', ["refusal.no_such_reason"]),
    ],
)
def test_literal_check_does_not_depend_on_variable_names(source, expected):
    assert find_literal_problems(ast.parse(source)) == expected


def test_every_key_in_the_replay_template_is_defined():
    template = jinja2.Environment(autoescape=True).parse(
        files("bot.views.events").joinpath("replay.html").read_text(encoding="utf-8")
    )
    keys = {call.args[0].value for call in template.find_all(jinja2.nodes.Call)}
    assert keys
    assert keys - PHRASES.keys() == set()


# Keys derived from enums

UNTRANSLATED_ENUMS = {
    LegacyEncoding,
    TargetType,
    enums.Presence,
    manoeuvres.StanceKind,
    syntax.DigitOrder,
    syntax.ModifierKind,
    syntax.PoolKind,
}
# Rounding down is the default, and is never mentioned.
UNTRANSLATED_KEYS = {"rounding.down"}


def test_every_enum_member_is_translated():
    members = [*enum_type for enum_type in source_scan.find_string_enums() if enum_type not in UNTRANSLATED_ENUMS]
    assert set(map(get_enum_key, members)) - PHRASES.keys() == UNTRANSLATED_KEYS


# Keys built by f-strings


def get_literal_values(struct_type, field_name):
    (field,) = (field for field in inspect.type_info(struct_type).fields if field.name == field_name)
    return list_choices(field.type)


def list_choices(type_info):
    """Return every value of a `Literal`, enum or boolean `type_info`, or of those in a union; otherwise nothing."""
    match type_info:
        case inspect.LiteralType():
            return list(type_info.values)
        case inspect.EnumType():
            return list(type_info.cls)
        case inspect.BoolType():
            return [False, True]
        case inspect.UnionType():
            return [*list_choices(member) for member in type_info.types]
    return []


def exclude_values(values, *excluded):
    return [value for value in values if value not in excluded]


# Modifiers that carry a user's label, and those that only appear among the overrides of an attack.
LABELLED_REASONS = {"effect", "further"}
OVERRIDE_REASONS = {"distance", "through"}

MESSAGE_PERMISSIONS = ("view_channel", "send_messages", "send_messages_in_threads", "attach_files")
VALUES_BY_TEMPLATE = {
    "privacy.count.{}": [*(table.record_type for table in USER_TABLES), "fight"],
    "button.{}": source_scan.list_argument_literals(buttons.build_named_button, 1),
    "typed.{}": [*OVERRIDE_REASONS, "modifier"],
    "ability.{}": checks.COMMON_ABILITIES,
    "arrived.{}": get_literal_values(events.EntityAdded, "how"),
    "auto.{}": get_literal_values(events.AutoPlayChanged, "change"),
    "cannot_act.{}": source_scan.list_returned_literals(Fighter.incapacity.fget),
    "cannot_defend.{}": source_scan.list_returned_literals(defences.get_disallowed_reason),
    "card.missed.{}": enums.Defence,
    "card.{}": [
        *exclude_values(enums.FireMode, enums.FireMode.SINGLE),
        *get_literal_values(events.AttackRolled, "stray"),
    ],
    "condition.{}": [*condition.INCAPACITY_FLAGS, "away"],
    "permissions.{}": [*circuit_breaker.REACTION_PERMISSIONS, *MESSAGE_PERMISSIONS],
    "cover.{}": enums.Cover,
    "departed.{}": get_literal_values(events.EntityRemoved, "how"),
    "difficulty.{}": RULEBOOK.difficulties,
    "did.{}": [
        *exclude_values(source_scan.list_argument_literals(events.ActionPerformed, 1), "cover", "posture"),
        *(f"cover.{cover}" for cover in enums.Cover),
        *(f"posture.{posture}" for posture in enums.Posture),
    ],
    "explain.{}": get_literal_values(events.Choice, "reason"),
    "manoeuvre_check.{}": exclude_values(manoeuvres.Opposition, manoeuvres.Opposition.NONE),
    "effect_tag.{}": EFFECT_TYPES,
    "manoeuvre_effect.{}": [effect.__struct_config__.tag for effect in manoeuvres.ManoeuvreEffect.__args__],
    "manoeuvre.no_hold.{}": [manoeuvres.Affects.HOLDER, manoeuvres.Affects.CAPTIVE],
    "move_purpose.{}": get_literal_values(events.PlannedMove, "purpose"),
    "level.{}": Level,
    "light.{}": enums.Light,
    "map_line.{}": enums.Cover,
    "map_feature.{}": [*get_feature_terrains(), "floor", "solid", "closed_door", "open_door", "unexplored"],
    "encoding.{}": LegacyEncoding,
    "entry.{}": KINDS,
    "field.{}": [
        *field_edits.FIGHTER_FIELDS,
        *field_edits.VEHICLE_FIELDS,
        *sheet.VEHICLE_MODIFIER_FIELDS,
        *sheet.VEHICLE_CAPACITY_FIELDS,
    ],
    "header.{}": Armour.__struct_fields__,
    "switch_name.{}": OptionalRules.__struct_fields__,
    "table_name.{}": exclude_values(RULEBOOK.__struct_fields__, "switches"),
    "help.{}": manual.HelpPage,
    "kind.{}": Kind,
    "manual.{}": exclude_values(manual.Topic, manual.Topic.HOUSE),
    "map_changed.{}": get_literal_values(events.MapChanged, "change"),
    "not_in_hand.{}": exclude_values(enums.ItemLocation, enums.ItemLocation.HELD),
    "piece_field.{}": ["name", "memo", "commands", *_UNSUPPORTED_FIELDS],
    "replay.here.{}": LogFormat,
    "seated.{}": get_literal_values(events.AccessChanged, "change"),
    "guild_language.{}": [*GuildLanguage, *LANGUAGES],
    "side.{}": [enums.PLAYERS, enums.ENEMIES, enums.NEUTRAL],
    "posture.{}": enums.Posture,
    "headline.{}": roll_cards.HEADLINE_CONDITIONS,
    "stance_change.{}": manoeuvres.StanceKind,
    "stance_state.{}": exclude_values(manoeuvres.StanceKind, manoeuvres.StanceKind.COUNTERED),
    "stance_taken.{}": manoeuvres.StanceKind,
    "standing.{}": enums.Standing,
    "surface.{}": enums.Surface,
    "term.aim.{}": RULEBOOK.aims,
    "term.{}": [*RULEBOOK.states, *(f"ease.{kind}" for kind in enums.WeaponClass)],
    "value.{}": ["yes", "no"],
    "weather.{}": enums.Weather,
    "wound.{}": enums.Rank,
}
"""The values that the source interpolates into each key template."""

TEMPLATES_COVERED_ELSEWHERE = {
    # By the rendering tests below.
    "card.{}_against",
    "details.{}",
    "manual.part.{}",
    "manual.{}.{}",
    "mend.{}",
    "part.{}",
    "story.{}",
    "suffered.{}",
    # As `term.aim.{}`, and as the literal reasons of `UserError`.
    "aim.{}",
    "refusal.{}",
    # Optional phrases, which have a fallback.
    "alias.{}",
    "alias.manoeuvre.{}",
    "called_off.{}",
    "editor_hint.{}",
    "effect_example.{}",
    "queued_action.{}",
    # Looked up for every command when the command tree and its reference are built.
    "command.{}",
    "option.{}",
    "option.{}.{}",
    "reference.{}",
    # By the tests of the action panel.
    "deed.{}",
    "deed.{}.{}",
    "panel.sure.{}",
    "panel.{}",
    # By the tests of narration.
    "narration.{}",
    "narration.part.{}",
    "defence.{}",
    # A file name, which only resembles a key.
    "library.{}",
}


def test_every_key_template_in_the_source_is_covered():
    templates = {source_scan.get_template(node) for _, node in source_scan.find_nodes(ast.JoinedStr)}
    assert set(filter(resembles_key, templates)) - TEMPLATES_COVERED_ELSEWHERE == VALUES_BY_TEMPLATE.keys()


@pytest.mark.parametrize("template", VALUES_BY_TEMPLATE)
def test_key_template_has_a_phrase_for_every_value(template):
    keys = [template.format(value) for value in VALUES_BY_TEMPLATE[template]]
    assert keys
    assert [key for key in keys if not is_key(key)] == []


# Keys chosen while rendering. A missing phrase or placeholder raises `KeyError`.

SUBJECT = EntityRef(1, "Aki")
CHECK = events.CheckResult((), (), 0, 50, (1,), 1)


def build_sample(type_info):
    """Return a minimal value of `type_info`."""
    if choices := list_choices(type_info):
        return choices[0]
    match type_info:
        case inspect.StructType() if type_info.cls in SAMPLES_BY_TYPE:
            return SAMPLES_BY_TYPE[type_info.cls]
        case inspect.StructType():
            return type_info.cls(
                **{field.name: build_sample(field.type) for field in type_info.fields if field.required}
            )
        case inspect.UnionType():
            return build_sample(type_info.types[0])
        case inspect.VarTupleType():
            return (build_sample(type_info.item_type),)
        case inspect.StrType():
            return "text"
    return 1


SAMPLES_BY_TYPE = {
    EntityRef: SUBJECT,
    events.CheckResult: CHECK,
    events.Modifier: events.Modifier("brawl", 1),
    events.ActionPerformed: events.ActionPerformed(SUBJECT, "pass"),
    events.FieldEdited: events.FieldEdited(SUBJECT, "brawl", 1, 2),
}


def build_event_variants(event_type):
    """Return events of `event_type` that take every value of each `Literal`, enum and boolean field in turn."""
    type_info = inspect.type_info(event_type)
    samples = [build_sample(type_info)]
    if event_type is events.AttackRolled:
        samples.append(replace(samples[0], check=replace(CHECK, successes=0)))
    if event_type is events.CheckRolled:
        samples.append(replace(samples[0], opponent=SUBJECT))
    variants = [
        replace(sample, **{field.name: value})
        for sample, field in product(samples, type_info.fields)
        for value in list_choices(field.type)
    ]
    return [*samples, *variants]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("event_type", get_args(events.Event), ids=lambda event_type: event_type.__name__)
def test_every_variant_of_an_event_renders(event_type, language):
    localizer = get_localizer(language)
    for event in build_event_variants(event_type):
        group = [event]
        if isinstance(event, events.CheckRolled) and event.purpose in ("ram", "leap"):
            group = [replace(event, vehicle=SUBJECT)]
        if isinstance(event, events.CheckRolled) and event.purpose in ("footing", "control"):
            # These checks are only ever the consequence of a blow.
            group.insert(0, build_sample(inspect.type_info(events.DamageApplied)))
        if isinstance(event, events.TurnExplained):
            # Only Details renders it, and its level is a value of `Level`.
            group = [replace(event, level="hard")]
        else:
            (block,) = event_text.render_events(group, localizer)
            assert all(block.lines), event
        assert get_rendered_text(details.render_details(group, localizer)), event


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_modifier_reason_renders(language):
    reasons = {
        *source_scan.list_argument_literals(events.Modifier, 0),
        *source_scan.list_argument_literals(checks.make_nonzero_modifier, 0),
    }
    assert "range" in reasons
    for reason in reasons - LABELLED_REASONS - OVERRIDE_REASONS:
        assert calculations.format_reason(events.Modifier(reason, 1), get_localizer(language))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_house_rule_value_renders(language):
    localizer = get_localizer(language)
    for field in inspect.type_info(OptionalRules).fields:
        for value in list_choices(field.type):
            rulebook = replace(RULEBOOK, switches=replace(RULEBOOK.switches, **{field.name: value}))
            assert get_rendered_text(manual.render_rules_page(rulebook, manual.Topic.HOUSE, localizer))
            assert all(server.describe_house_rules(rulebook, localizer))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_file_column_has_a_header(language):
    assert all(get_header(column, language) for column in ALL_COLUMNS)


@pytest.mark.parametrize("seed", range(20))
def test_every_event_and_error_of_a_random_fight_renders(seed):
    rng, fight = Random(seed), Fight(RULEBOOK)
    localizer = get_localizer(LANGUAGES[seed % len(LANGUAGES)])
    emitted_steps, raised_errors = [], []
    for _ in range(300):
        try:
            fight, step_events = apply_action(fight, choose_random_action(fight, rng), RandomDice(rng))
            emitted_steps.append(step_events)
        except UserError as error:
            raised_errors.append(error)
    assert emitted_steps
    for step_events in emitted_steps:
        assert all(all(block.lines) for block in event_text.render_events(step_events, localizer))
        assert get_rendered_text(details.render_details(step_events, localizer))
    for error in raised_errors:
        assert errors.format_error(error, localizer)
        if error.suggested_action:
            assert buttons.build_suggestion_button(localizer, 1, 1, error.suggested_action)
