"""The body diagram: a body with its hurt and disabled parts marked, beside the wound track.

Colour is never the only cue: a hurt part is hatched, a disabled part is crossed, and a current wound is highlighted.
"""

from functools import lru_cache

from bot.locales import Localizer
from bot.views.common import text
from bot.views.images import body_outline
from bot.views.images.canvas import AMBER, BACKGROUND, FOREGROUND, LINE, MUTED, RED, TRACK_FILL, Canvas
from rules.core.enums import RANKS, Part, Rank
from rules.mechanics import wounds
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet

_HEIGHT = 580
_BODY_COLOUR = "#7f8ba3"
_ORGAN_COLOUR = "#66728a"
_TRACK_RANKS = RANKS[1:]
_TRACK_LEFT, _TRACK_RIGHT, _TRACK_TOP, _TRACK_ROW_HEIGHT = 412, 692, 28, 70


def render_png(rules: Rulebook, sheet: Sheet, localizer: Localizer, *, is_thumbnail: bool = False) -> bytes:
    """Render the diagram for `sheet`. It needs no redaction: wounds, parts and penalties are always public."""
    return _draw_diagram(
        frozenset(sheet.hurt),
        frozenset(injury.part for injury in sheet.disabled),
        frozenset(wound.rank for wound in sheet.wounds),
        tuple(rules.ranks[rank].penalty if rank in rules.ranks else None for rank in _TRACK_RANKS),
        localizer,
        is_thumbnail,
    )


def render_alt_text(rules: Rulebook, sheet: Sheet, localizer: Localizer) -> str:
    """Return the diagram's alt text. Discord parses no markup in it, so the name is not escaped."""
    sentences = [localizer("figure.alt", name=sheet.get_name(localizer.language))]
    if sheet.wounds and not sheet.is_dead:
        ranks = localizer.join_list(localizer.translate_enum(wound.rank) for wound in sheet.wounds)
        sentences.append(
            localizer("figure.wounds", ranks=ranks, penalty=text.format_number(wounds.get_wound_penalty(rules, sheet)))
        )
    else:
        sentences.append(localizer("figure.dead" if sheet.is_dead else "figure.unhurt"))
    disabled = [injury.part for injury in sheet.disabled]
    for key, parts in (
        ("figure.hurt", [part for part in sheet.hurt if part not in disabled]),
        ("figure.disabled", disabled),
    ):
        if parts:
            sentences.append(localizer(key, parts=localizer.join_list(map(localizer.translate_enum, parts))))
    return localizer("joiner.sentences").join(sentences)


@lru_cache(maxsize=128)
def _draw_diagram(
    hurt: frozenset[Part],
    disabled: frozenset[Part],
    wound_ranks: frozenset[Rank],
    penalties: tuple[int | None, ...],
    localizer: Localizer,
    is_thumbnail: bool,
) -> bytes:
    canvas = Canvas(_HEIGHT)
    _draw_body(canvas, hurt, disabled)
    canvas.draw_text(body_outline.CENTRE_X - 128, 110, localizer("drawn.right"), 28, MUTED, "m")
    canvas.draw_text(body_outline.CENTRE_X + 128, 110, localizer("drawn.left"), 28, MUTED, "m")
    for index, (rank, penalty) in enumerate(zip(_TRACK_RANKS, penalties, strict=True)):
        _draw_track_row(
            canvas, _TRACK_TOP + index * _TRACK_ROW_HEIGHT, rank, penalty, localizer, has_wound=rank in wound_ranks
        )
    x = _TRACK_LEFT + 30
    canvas.draw_box((x - 16, 468, x + 16, 500), AMBER, hatched=True)
    canvas.draw_text(x + 28, 484, localizer("drawn.hurt"), 26, MUTED)
    _draw_cross(canvas, x, 534, 17)
    canvas.draw_text(x + 28, 534, localizer("drawn.disabled"), 26, MUTED)
    return canvas.encode_png(2 if is_thumbnail else 1)


def _draw_body(canvas: Canvas, hurt: frozenset[Part], disabled: frozenset[Part]) -> None:
    for part in body_outline.PARTS:
        points, (x, y) = body_outline.get_outline(part)
        is_organ = part.kind in ("brain", "vitals", "eye")
        if is_organ and hurt & {part, Part.TORSO if part is Part.VITALS else Part.HEAD}:
            # A border separates this part from the hatching of the part beneath it.
            canvas.draw_polygon(
                [(x + (point_x - x) * 1.12, y + (point_y - y) * 1.16) for point_x, point_y in points], BACKGROUND
            )
        if part in disabled:
            canvas.draw_polygon(points, RED)
        elif part in hurt:
            canvas.draw_polygon(points, AMBER, hatched=True)
        else:
            canvas.draw_polygon(points, _ORGAN_COLOUR if is_organ else _BODY_COLOUR)
    for part in body_outline.PARTS:
        if part in disabled:
            _draw_cross(canvas, *body_outline.get_outline(part).centre, 19 if part.kind in ("arm", "leg") else 14)


def _draw_cross(canvas: Canvas, x: int, y: int, radius: int) -> None:
    canvas.draw_circle(x, y, radius + 2, BACKGROUND)
    canvas.draw_circle(x, y, radius, FOREGROUND)
    outer, inner = radius * 0.58, radius * 0.32
    for x_sign in (1, -1):
        corners = ((-outer, -inner), (-inner, -outer), (outer, inner), (inner, outer))
        canvas.draw_polygon([(x + x_sign * dx, y + dy) for dx, dy in corners], RED)


def _draw_track_row(
    canvas: Canvas, top: int, rank: Rank, penalty: int | None, localizer: Localizer, *, has_wound: bool
) -> None:
    centre_y, is_severe = top + 30, rank.level >= Rank.DYING.level
    fill, text_colour = TRACK_FILL, MUTED
    if has_wound:
        fill, text_colour = (RED, FOREGROUND) if is_severe else (AMBER, BACKGROUND)
    canvas.draw_box((_TRACK_LEFT, top, _TRACK_RIGHT, top + 60), fill, 12)
    canvas.draw_circle(_TRACK_LEFT + 30, centre_y, 12, text_colour if has_wound else LINE)
    if not has_wound:
        canvas.draw_circle(_TRACK_LEFT + 30, centre_y, 9, TRACK_FILL)
    canvas.draw_text(_TRACK_LEFT + 58, centre_y, text.capitalize_first(localizer.translate_enum(rank)), 30, text_colour)
    if penalty is not None:
        canvas.draw_text(
            _TRACK_RIGHT - 18,
            centre_y,
            text.format_number(penalty),
            30 if abs(penalty) < 1000 else 22,
            text_colour,
            "r",
        )
