"""The replay of a fight, round by round, as a web page or Markdown."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.locales import Localizer
from bot.views.common import condition, markup
from bot.views.common.context import RenderContext
from bot.views.common.page_extension import PageExtension
from bot.views.common.text import escape_markdown, format_clock, format_name, format_side
from bot.views.events import calculations, cards, event_text, grouping, manoeuvre_text
from rules.core.enums import Rank
from rules.model.events import (
    AccessChanged,
    AreaPlaced,
    AttackRolled,
    AutoPlayChanged,
    BlastResolved,
    BlowLanded,
    CheckResult,
    CheckRolled,
    DamageApplied,
    EffectChanged,
    Event,
    FieldEdited,
    FightEnded,
    FightOpened,
    Healed,
    LightSet,
    ManoeuvreUsed,
    RoundBegan,
    SceneSet,
    Spoke,
    StepsRewound,
    TimersChanged,
    TurnBegan,
)
from rules.model.fight import FightState, get_elapsed_seconds

_GM_EVENTS = (
    FieldEdited,
    Healed,
    EffectChanged,
    StepsRewound,
    AccessChanged,
    AutoPlayChanged,
    SceneSet,
    LightSet,
    TimersChanged,
)
_MAX_ROUND_LINKS = 30


class LogFormat(StrEnum):
    HTML = "html"
    MARKDOWN = "md"


class SectionHeading(NamedTuple):
    anchor: str
    title: str
    time: str = ""


class LogFragment(NamedTuple):
    """An encoded part of a replay, at whose boundary a long one may be split.

    `round` is set on a round heading, and `portrait` is the hash of the image that the fragment shows.
    `frame` is set on the marker of a step on a map.
    """

    data: bytes
    round: int = 0
    portrait: str = ""
    frame: dict[str, object] | None = None


@cache
def _load_template() -> Any:
    """Return the macros of `replay.html`."""
    environment = Environment(
        loader=PackageLoader("bot.views.events", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("replay.html").module


def format_timestamp(timestamp: int) -> str:
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%d %H:%M UTC")


def format_progress(state: FightState, localizer: Localizer) -> str:
    if state.is_over:
        return localizer.pluralize("replay.lasted", state.round) if state.round else localizer("replay.over")
    return localizer("replay.going", round=state.round) if state.round else localizer("replay.preparing")


class ReplayRenderer:
    """Renders a replay: pass each step to `render_step`, then the fragments of each file to `render_file`.

    `user_names` maps the ids of mentioned users to their names.
    """

    def __init__(self, context: RenderContext, log_format: LogFormat, user_names: Mapping[int, str]) -> None:
        self._context = context
        self._localizer = context.localizer
        self._is_html = log_format is LogFormat.HTML
        self._user_names = user_names
        self.title = context.fight_view.state.title or context.localizer("replay.untitled")
        self.started_at = 0

    def render_step(self, timestamp: int, events: Sequence[Event], *, is_undone: bool) -> Iterator[LogFragment]:
        localizer = self._localizer
        for group in grouping.group_events(event for event in events if not grouping.is_routine_expiry(event)):
            first_event = group[0]
            if isinstance(first_event, FightOpened):
                self.started_at = timestamp
                yield LogFragment(self._render_heading(SectionHeading("prelude", localizer("replay.prelude"))))
            elif isinstance(first_event, RoundBegan) and not is_undone:
                title = localizer("replay.round", round=first_event.round)
                yield LogFragment(
                    self._render_heading(
                        SectionHeading(
                            f"round-{first_event.round}", title, format_clock(get_elapsed_seconds(first_event.round))
                        )
                    ),
                    first_event.round,
                )
            elif isinstance(first_event, Spoke) and self._is_html:
                undone_label = localizer("replay.taken_back") if is_undone else ""
                yield LogFragment(
                    str(_load_template().render_speech(first_event, undone_label)).encode(),
                    portrait=first_event.portrait,
                )
            else:
                if isinstance(first_event, FightEnded):
                    yield LogFragment(self._render_heading(SectionHeading("aftermath", localizer("replay.aftermath"))))
                lines, notes = event_text.render_group(group, localizer)
                yield LogFragment(
                    self._render_block(
                        _get_css_classes(group), lines, [*notes, *_render_extra_notes(group, localizer)], is_undone
                    )
                )

    def render_file(
        self,
        fragments: Sequence[LogFragment],
        part_number: int,
        portraits: Mapping[str, bytes],
        player: PageExtension,
        *,
        is_last: bool,
    ) -> bytes:
        """Return file number `part_number` of the replay, with `portraits` by hash. The last ends with the roster.

        `player` shows the map of a web page.
        """
        localizer, fight_view = self._localizer, self._context.fight_view
        metadata = [format_timestamp(self.started_at), format_progress(fight_view.state, localizer)]
        metadata.append(localizer("replay.gm_copy" if fight_view.viewer.is_gm else "replay.player_copy"))
        metadata += [localizer("replay.part", part=part_number)] if part_number > 1 or not is_last else []
        roster = self._render_roster() if is_last else b""
        footer = localizer("replay.footer" if is_last else "replay.continued")
        if self._is_html:
            rounds = [fragment.round for fragment in fragments if fragment.round]
            encoded_portraits = [(portrait, b64encode(data).decode()) for portrait, data in portraits.items()]
            header = _load_template().render_header(
                localizer,
                self.title,
                metadata,
                rounds[:: len(rounds) // _MAX_ROUND_LINKS + 1],
                encoded_portraits,
                player,
            )
            closing = _load_template().render_footer(footer, player)
        else:
            header, closing = (
                f"# {markup.escape_plain_text(self.title)}\n\n{' · '.join(metadata)}\n\n",
                f"---\n\n{footer}\n",
            )
        return b"".join((header.encode(), *(fragment.data for fragment in fragments), roster, closing.encode()))

    def _render_roster(self) -> bytes:
        localizer, fight_view = self._localizer, self._context.fight_view
        lines_by_side: dict[str, list[str]] = {}
        for fighter in fight_view.fighters:
            health = condition.describe_health_or_unhurt(fight_view.rules, fighter, localizer)
            lines_by_side.setdefault(fighter.side, []).append(
                " · ".join((f"**{escape_markdown(fighter.name)}**", *health))
            )
        blocks = (
            self._render_block("roster", [format_side(side, localizer), *lines], [])
            for side, lines in lines_by_side.items()
        )
        return (
            b"".join((self._render_heading(SectionHeading("cast", localizer("replay.cast"))), *blocks))
            if lines_by_side
            else b""
        )

    def _render_heading(self, heading: SectionHeading) -> bytes:
        if self._is_html:
            return str(_load_template().render_heading(heading)).encode()
        return f"## {' · '.join(filter(None, (heading.title, heading.time)))}\n\n".encode()

    def _render_block(
        self, css_classes: str, lines: Sequence[str], notes: Sequence[str], is_undone: bool = False
    ) -> bytes:
        undone_label = self._localizer("replay.taken_back") if is_undone else ""
        convert = markup.convert_to_html if self._is_html else markup.convert_to_markdown
        converted_lines = [convert(line, self._get_user_name) for line in lines if line]
        converted_notes = [convert(note, self._get_user_name) for note in notes]
        if self._is_html:
            return str(
                _load_template().render_block(css_classes, converted_lines, converted_notes, undone_label)
            ).encode()
        rows = [
            *(f"{line}  " for line in converted_lines[:-1]),
            converted_lines[-1],
            *(f"- {note}" for note in converted_notes),
        ]
        if undone_label:
            rows = [f"> {row}" for row in (f"*{undone_label}*  ", *rows)]
        return ("\n".join(rows) + "\n\n").encode()

    def _get_user_name(self, user_id: int) -> str:
        return self._user_names.get(user_id) or self._localizer("replay.user", id=user_id)


def _get_css_classes(group: Sequence[Event]) -> str:
    """Return the CSS classes of the block for `group`."""
    match group[0]:
        case CheckRolled(check=check) | ManoeuvreUsed(check=CheckResult() as check):
            return "card passed" if check.successes else "card"
        case AttackRolled() | DamageApplied() | AreaPlaced() | BlastResolved() as first_event:
            rank = cards.get_resulting_rank(group)
            if rank in (Rank.DYING, Rank.DEAD):
                return "card severe"
            is_miss = isinstance(first_event, AttackRolled) and not (first_event.hit or rank)
            return "card" if is_miss else "card hit"
        case TurnBegan():
            return "turn"
    return "ruling" if isinstance(group[0], _GM_EVENTS) else "line"


def _render_extra_notes(group: Sequence[Event], localizer: Localizer) -> Iterator[str]:
    """Yield the rolls and calculations that the card for `group` omits."""
    has_target_lines = isinstance(group[0], AreaPlaced | BlastResolved | ManoeuvreUsed)
    for event in group:
        if isinstance(event, AttackRolled) and len(event.check.rolls) > calculations.MAX_ROLLS_SHOWN:
            yield localizer("replay.all_rolls", rolls=" ".join(map(str, event.check.rolls)))
        elif (
            isinstance(event, CheckRolled)
            and event is not group[0]
            and (line := calculations.format_check(event.check, localizer))
        ):
            yield line
        elif isinstance(event, BlastResolved) and (event.check or event.power is not None):
            yield _format_blast_note(event, localizer)
        elif isinstance(event, BlowLanded) and event.calculation and has_target_lines:
            damage = calculations.format_damage(localizer("working.power", sum=event.power), event, localizer)
            yield localizer("story.about", who=format_name(event.subject, localizer), what=damage)


def _format_blast_note(event: BlastResolved, localizer: Localizer) -> str:
    texts = []
    if event.check:
        texts.append(f"{localizer.translate_enum(event.defence)} {calculations.format_rolls(event.check)}")
        texts.append(calculations.format_check(event.check, localizer))
    if event.power is not None:
        texts.append(manoeuvre_text.format_blast_power(event, localizer))
    return localizer("story.about", who=format_name(event.subject, localizer), what=" · ".join(filter(None, texts)))
