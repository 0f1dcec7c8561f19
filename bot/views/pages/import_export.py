"""Import reports and export messages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from bot.formats.import_result import ImportResult
from bot.locales import Localizer
from bot.views.common.message import MAX_CONTENT_LENGTH, File, Message, build_button, build_rows
from bot.views.common.text import capitalize_first, escape_markdown, format_mention, get_utf16_length
from bot.views.pages.library import format_name_lines
from rules.model.sheet import Sheet

_FORMAT_LABELS = frozendict({"json": "JSON", "csv": "CSV", "xlsx": "xlsx", "ccfolia": "CCFOLIA"})
_MAX_NAMES_SHOWN = 100


def render_import_report(
    result: ImportResult[Any], names_by_kind: Mapping[str, Sequence[str]], replaced: Sequence[str], localizer: Localizer
) -> Message:
    """Render the report for `result`. `names_by_kind` holds the imported names, and `replaced` those overwritten."""
    lines = [
        localizer("transfer.read", count=sum(map(len, names_by_kind.values())), format=_FORMAT_LABELS[result.format])
    ]
    for kind, names in names_by_kind.items():
        if names:
            name_list = _format_truncated_names(names, _MAX_NAMES_SHOWN, localizer)
            lines.append(
                localizer("transfer.group", kind=capitalize_first(localizer(f"entry.{kind}")), names=name_list)
            )
    omitted = [localizer(f"piece_field.{key}") for key in result.omitted_fields]
    notices = {
        "transfer.replaced": replaced,
        "import.omitted" if result.format == "ccfolia" else "transfer.ignored": [*omitted, *result.ignored],
        "transfer.skipped": result.skipped,
        "import.overriding": sorted(result.report.overriding),
        "import.melee_with_range": sorted(result.report.melee_with_range),
    }
    lines += (
        localizer(key, names=_format_truncated_names(names, _MAX_NAMES_SHOWN, localizer))
        for key, names in notices.items()
        if names
    )
    for owner_id, entries in groupby(sorted(result.report.shared), itemgetter(0)):
        name_list = _format_truncated_names([name for _, name in entries], _MAX_NAMES_SHOWN, localizer)
        lines.append(localizer("import.shared", owner=format_mention(owner_id), names=name_list))
    return Message("\n".join(lines))


def build_encoding_question(
    samples: Mapping[str, Any], file: File, get_custom_id: Callable[[str], str], localizer: Localizer
) -> Message:
    """Ask which encoding `file` uses. `samples` holds excerpts by codec; `get_custom_id` maps a codec to its button."""
    labels = {codec: localizer(f"encoding.{codec}") for codec in samples}
    lines = [
        f"**{label}**: {localizer.join_list(map(escape_markdown, samples[codec]))}" for codec, label in labels.items()
    ]
    buttons = build_rows(*(build_button(label, get_custom_id(codec)) for codec, label in labels.items()))
    return Message("\n".join((localizer("refusal.file.ambiguous_encoding"), *lines)), buttons, files=[file])


def describe_healing(old: Sheet, new: Sheet, localizer: Localizer) -> list[str]:
    """Return a term for each wound, disabled part or scar of `old` that `new` removes or shortens."""
    wound_days = {wound.rank: wound.days for wound in new.wounds}
    injury_days = {(injury.part, injury.mending): injury.days for injury in new.disabled}
    return [
        *(localizer.translate_enum(wound.rank) for wound in old.wounds if wound_days.get(wound.rank, -1) < wound.days),
        *(
            localizer.translate_enum(injury.part)
            for injury in old.disabled
            if injury_days.get((injury.part, injury.mending), -1) < injury.days
        ),
        *([localizer("field.scars")] if new.scars < old.scars else []),
    ]


def build_healing_notice(
    user_id: int, replacements: Iterable[tuple[Sheet, Sheet]], localizer: Localizer
) -> Message | None:
    """Return the public notice for the `(old, new)` sheets of an import, or None if none was healed."""
    lines = [
        localizer("import.healed_character", name=escape_markdown(old.name), changes=localizer.join_list(changes))
        for old, new in replacements
        if (changes := describe_healing(old, new, localizer))
    ]
    return Message("\n".join((localizer("import.healed", user=format_mention(user_id)), *lines))) if lines else None


def _format_truncated_names(names: Sequence[str], max_count: int, localizer: Localizer) -> str:
    overflow_lines = [localizer("transfer.more", count=len(names) - max_count)] if len(names) > max_count else []
    return "\n".join((*format_name_lines(names[:max_count], localizer), *overflow_lines))


def render_export(command: str, count: int, file: File, localizer: Localizer) -> Message:
    return Message(localizer("transfer.written", count=count, command=command), files=[file])


def render_blank_file(command: str, file: File, localizer: Localizer) -> Message:
    return Message(localizer("transfer.blank", command=command), files=[file])


def render_ccfolia_export(text: str, localizer: Localizer) -> Message:
    """Render the JSON `text` as a file, and also as a code block if it fits in the message."""
    # JSON escapes stop a backtick from closing the code block, and an at sign from forming a mention.
    escaped = text.replace("`", "\\u0060").replace("@", "\\u0040")
    heading = localizer("transfer.piece")
    content = f"{heading}\n```json\n{escaped}\n```"
    return Message(
        content if get_utf16_length(content) <= MAX_CONTENT_LENGTH else heading,
        files=[File("ccfolia.json", text.encode())],
    )
