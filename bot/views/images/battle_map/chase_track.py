"""The picture of a chase (T7): a lane for each vehicle or group on foot, above a ruler of the gaps between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

lazy from PIL import Image

from bot.locales import Localizer
from bot.views.common import text
from bot.views.common.message import MAX_ALT_TEXT_LENGTH
from bot.views.images.battle_map import textures
from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.labels import draw_text, remove_missing_glyphs
from bot.views.images.battle_map.pen import WHITE, Pen, add_shadow, paste_centred
from bot.views.images.battle_map.picture import NO_IMAGES, encode_picture
from bot.views.images.battle_map.props import draw_car_body, draw_motorcycle
from bot.views.images.battle_map.scene import Token, build_tokens, get_ready_ids
from bot.views.images.battle_map.tokens import HIGHLIGHT, Placement, draw_tokens
from bot.views.images.canvas import BACKGROUND, FOREGROUND, MUTED
from rules.model.vehicle import Vehicle
from rules.visibility.fight_view import FightView

FILENAME = "chase.webp"
MAX_LANES = 8
_WIDTH, _LANE_HEIGHT, _VERGE_HEIGHT, _RULER_HEIGHT = 780, 92, 26, 76
_FIRST_X, _LAST_X, _MIN_GAP_PIXELS = 90, 690, 84
_VEHICLE_PIXELS, _TOKEN_PIXELS, _MAX_TOKENS = 62, 48, 4
_MAX_MOTORCYCLE_LOAD = 40
_UNDRIVEN_COLOUR, _WRECK_COLOUR = "#9aa0a8", "#3a3a3e"


class Lane(NamedTuple):
    """A vehicle with its occupants, driver first, or the fighters of one side on foot. `position` is in metres."""

    position: int
    tokens: tuple[Token, ...]
    vehicle: Vehicle | None = None

    @property
    def names(self) -> list[str]:
        return [self.vehicle.name] if self.vehicle else [token.fighter.name for token in self.tokens]


class TrackScene(NamedTuple):
    """`lanes` starts with the leader. Equal scenes have equal pictures."""

    lanes: tuple[Lane, ...]

    @property
    def image_hashes(self) -> set[str]:
        """The hashes of the stored images that the picture uses."""
        return {token.style.portrait for lane in self.lanes for token in lane.tokens[:_MAX_TOKENS]} - {""}


def build_track_scene(fight_view: FightView) -> TrackScene | None:
    """Return the scene of `fight_view`, or None if no vehicle in it has a position."""
    vehicles = fight_view.vehicles
    if all(vehicle.position is None for vehicle in vehicles.values()):
        return None
    occupants, pedestrians = defaultdict(list), defaultdict(list)
    for token in build_tokens(fight_view.fighters, get_ready_ids(fight_view)):
        fighter = token.fighter
        if fighter.vehicle_id is not None:
            occupants[fighter.vehicle_id].append(token)
        elif fighter.position is not None:
            pedestrians[fighter.position, fighter.side].append(token)
    lanes = [
        Lane(
            vehicle.position,
            tuple(sorted(occupants[vehicle.id], key=lambda token: token.fighter.id != vehicle.driver)),
            vehicle,
        )
        for vehicle in vehicles.values()
        if vehicle.position is not None
    ]
    lanes += (Lane(position, tuple(tokens)) for (position, _), tokens in pedestrians.items())
    return TrackScene(tuple(sorted(lanes, key=lambda lane: -lane.position)))


def _describe_state(lane: Lane, localizer: Localizer) -> str:
    if lane.vehicle is None:
        return localizer("track.on_foot")
    if lane.vehicle.is_wrecked:
        return localizer("track.wrecked")
    return localizer("track.skidding" if lane.vehicle.out_of_control else "track.speed", speed=lane.vehicle.speed)


def render_alt_text(scene: TrackScene, localizer: Localizer) -> str:
    """Return the picture's alt text, with unescaped names."""
    entries = []
    for index, lane in enumerate(scene.lanes):
        remarks = [_describe_state(lane, localizer)]
        if index:
            gap = scene.lanes[index - 1].position - lane.position
            remarks.append(localizer("track.behind", metres=gap) if gap else localizer("track.level"))
        names = text.format_name_list(lane.names, localizer, _MAX_TOKENS)
        entries.append(text.append_remarks(names, remarks, localizer))
    return text.truncate_text(localizer("track.alt", entries=localizer.join_list(entries)), MAX_ALT_TEXT_LENGTH)


def render_track(scene: TrackScene, localizer: Localizer, images: Mapping[str, bytes] = NO_IMAGES) -> bytes:
    """Return the WebP picture of `scene`. Past `MAX_LANES`, those on foot and then the hindmost are only counted."""
    shown_lanes = sorted(scene.lanes, key=lambda lane: lane.vehicle is None)[:MAX_LANES]
    lanes = sorted(shown_lanes, key=lambda lane: -lane.position)
    image = _draw_road(len(lanes)).copy()
    x_by_position = _assign_x_coordinates(sorted({lane.position for lane in lanes}))
    _draw_ruler(image, lanes, x_by_position, localizer)
    for index, lane in enumerate(lanes):
        _draw_lane(image, lane, (x_by_position[lane.position], _get_lane_y(index)), localizer, images)
    if omitted_count := len(scene.lanes) - len(lanes):
        note = draw_text(localizer("track.omitted", count=omitted_count), 22, WHITE, 300, 3)
        paste_centred(image, note, (12 + note.width / 2, _VERGE_HEIGHT / 2))
    return encode_picture(image)


def _get_lane_y(index: int) -> int:
    return _VERGE_HEIGHT + index * _LANE_HEIGHT + _LANE_HEIGHT // 2


def _assign_x_coordinates(positions: Sequence[int]) -> dict[int, int]:
    """Return the x of each of the ascending `positions`. Each gap has room for its label, and shares the remainder."""
    gaps = [ahead - behind for behind, ahead in pairwise(positions)]
    spare_pixels = _LAST_X - _FIRST_X - _MIN_GAP_PIXELS * len(gaps)
    # A short chase does not fill the road, so that closing a gap is visible.
    pixels_per_metre = spare_pixels / (sum(gaps) + 20)
    offsets = [0, *accumulate(_MIN_GAP_PIXELS + gap * pixels_per_metre for gap in gaps)]
    first_x = _LAST_X - offsets[-1]
    return {position: round(first_x + offset) for position, offset in zip(positions, offsets, strict=True)}


@cache_image
def _draw_road(lane_count: int) -> Image.Image:
    road_height = lane_count * _LANE_HEIGHT
    bottom = _VERGE_HEIGHT + road_height
    image = Image.new("RGB", (_WIDTH, bottom + _VERGE_HEIGHT + _RULER_HEIGHT), BACKGROUND)
    for name, top, height in (("grass", 0, bottom + _VERGE_HEIGHT), ("asphalt", _VERGE_HEIGHT - 5, road_height + 10)):
        image.paste(textures.repeat_tile(textures.draw_texture(name, 72), (0, 0), (_WIDTH, height)), (0, top))
    for y in (_VERGE_HEIGHT, bottom):
        image.paste("#c9c9c2", (0, y - 1, _WIDTH, y + 2))
    for y in range(_VERGE_HEIGHT + _LANE_HEIGHT, bottom, _LANE_HEIGHT):
        for x in range(10, _WIDTH, 72):
            image.paste("#92938f", (x, y - 1, x + 38, y + 2))
    return image


def _draw_ruler(
    image: Image.Image, lanes: Sequence[Lane], x_by_position: Mapping[int, int], localizer: Localizer
) -> None:
    y = image.height - 20
    if len(lanes) > len(x_by_position) == 1:
        label = draw_text(localizer("track.level"), 32, HIGHLIGHT)
        paste_centred(image, label, (_LAST_X - 14 - label.width / 2, y - 14))
    for index, lane in enumerate(lanes):
        x = x_by_position[lane.position]
        for dash_y in range(_get_lane_y(index), y - 10, 12):
            image.paste(MUTED, (x - 1, dash_y, x + 1, dash_y + 5))
        image.paste(FOREGROUND, (x - 2, y - 10, x + 2, y + 10))
    for (behind, left), (ahead, right) in pairwise(x_by_position.items()):
        image.paste(FOREGROUND, (left, y - 1, right, y + 2))
        label = draw_text(f"{ahead - behind} m", 32, HIGHLIGHT, right - left - 10)
        paste_centred(image, label, ((left + right) / 2, y - 26))


@cache_image
def _draw_vehicle(colour: str, is_motorcycle: bool, streak_count: int, degrees: int, is_wrecked: bool) -> Image.Image:
    pen = Pen(2, 1, _VEHICLE_PIXELS, 0.6)
    for index in range(streak_count):
        y = 0.5 + (index - (streak_count - 1) / 2) * 0.2
        pen.draw_line(((-0.5 + 0.15 * (index % 2), y), (-0.05, y)), "#ffffffa0", 0.05)
    (draw_motorcycle if is_motorcycle else draw_car_body)(pen, colour)
    if is_wrecked:
        for x, radius, flame_colour in ((1.55, 0.3, "#c63d17"), (1.5, 0.21, "#f58b23"), (1.55, 0.1, "#ffe27a")):
            pen.draw_disc(x, 0.5, radius, flame_colour)
    return add_shadow(pen.to_image().rotate(degrees, Image.Resampling.BICUBIC), 4, 3)


def _get_vehicle_sprite(vehicle: Vehicle, tokens: Sequence[Token]) -> Image.Image:
    colour = next((style.side.colour for fighter, style in tokens if fighter.id == vehicle.driver), _UNDRIVEN_COLOUR)
    streak_count = 0 if vehicle.is_wrecked or not vehicle.speed else 4 if vehicle.is_speeding else 2
    degrees = 20 if vehicle.is_wrecked or vehicle.out_of_control else 0
    return _draw_vehicle(
        _WRECK_COLOUR if vehicle.is_wrecked else colour,
        vehicle.load <= _MAX_MOTORCYCLE_LOAD,
        streak_count,
        degrees,
        vehicle.is_wrecked,
    )


def _draw_lane(
    image: Image.Image, lane: Lane, centre: tuple[int, int], localizer: Localizer, images: Mapping[str, bytes]
) -> None:
    """Draw the vehicle or the first token at `centre`, and the rest in a row towards the middle of the picture."""
    (x, y), direction = centre, 1 if centre[0] < _WIDTH / 2 else -1
    if lane.vehicle:
        paste_centred(image, _get_vehicle_sprite(lane.vehicle, lane.tokens), centre)
        x += direction * (_VEHICLE_PIXELS + (8 if direction > 0 else 36))
    else:
        x -= direction * (_TOKEN_PIXELS // 2 + 3)
    space = _WIDTH - x if direction > 0 else x
    token_count = min(_MAX_TOKENS, max(1, (space - 190) // (_TOKEN_PIXELS + 6)))
    pitch = direction * (_TOKEN_PIXELS + 6)
    placements = [
        Placement(token.style, (x + pitch * (index + 0.5), y), _TOKEN_PIXELS)
        for index, token in enumerate(lane.tokens[:token_count])
    ]
    draw_tokens(image, placements, images)
    x += pitch * len(placements)
    if len(lane.tokens) > token_count:
        paste_centred(image, draw_text(f"+{len(lane.tokens) - token_count}", 24, WHITE, 40, 2), (x + direction * 20, y))
        x += direction * 40
    max_width = (_WIDTH - x if direction > 0 else x) - 16
    name = text.truncate_text(remove_missing_glyphs(localizer.join_list(lane.names[:_MAX_TOKENS])), 20)
    for line, colour, offset in ((name, WHITE, -17), (_describe_state(lane, localizer), HIGHLIGHT, 17)):
        label = draw_text(line, 27, colour, max_width, 2)
        paste_centred(image, label, (x + direction * (8 + label.width / 2), y + offset))
