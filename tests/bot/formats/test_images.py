from io import BytesIO
from random import Random

import pytest
from PIL import ExifTags, Image

from bot.formats import images
from bot.formats.exporting import write_library
from rules.core.errors import UserError
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Catalogue, Encounter
from tests.support.files import import_file
from tests.support.pictures import create_picture, get_dominant_channel

FORMATS = ["PNG", "JPEG", "WEBP", "GIF"]


def get_reason(data):
    with pytest.raises(UserError) as caught:
        images.build_portrait(data)
    return caught.value.reason


def create_noise(image_format, size=200):
    Image.frombytes("RGB", (size, size), Random(1).randbytes(3 * size * size)).save(output := BytesIO(), image_format)
    return output.getvalue()


@pytest.mark.parametrize("image_format", FORMATS)
@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (900, 2400)])
def test_a_portrait_is_a_square_webp(image_format, size):
    portrait = images.build_portrait(create_picture("blue", size, image_format))
    decoded = Image.open(BytesIO(portrait.data))
    assert (decoded.format, decoded.size, portrait[1:]) == ("WEBP", (256, 256), (256, 256))
    assert get_dominant_channel(portrait.data) == "blue"


def test_decoding_scales_down_but_never_up():
    assert images.decode_image(create_picture(size=(2000, 1000)), 500).size == (500, 250)
    assert images.decode_image(create_picture(size=(20, 10)), 500).size == (20, 10)


@pytest.mark.parametrize(
    ("mode", "colour", "image_format", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (0, 0, 0, 0)),
        ("LA", (7, 255), "PNG", (7, 7, 7, 255)),
        ("1", 1, "PNG", (255, 255, 255)),
        ("I;16", 128 * 257, "PNG", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
    ],
)
def test_each_colour_mode_keeps_its_appearance(mode, colour, image_format, expected):
    assert images.decode_image(create_picture(colour, (8, 8), image_format, mode), 8).getpixel((4, 4)) == expected


@pytest.mark.parametrize("image_format", ["PNG", "JPEG", "WEBP"])
def test_orientation_is_applied_and_metadata_is_removed(image_format):
    source, exif = Image.new("RGB", (600, 300), "blue"), Image.Exif()
    source.paste("red", (0, 0, 300, 300))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "private"
    source.save(output := BytesIO(), image_format, exif=exif, xmp=b"private")
    encoded = images.encode_image(images.decode_image(output.getvalue(), 400))
    assert (encoded.width, encoded.height) == (200, 400)
    assert [get_dominant_channel(encoded.data, (150, y)) for y in (50, 350)] == ["red", "blue"]
    assert b"private" in output.getvalue() and b"private" not in encoded.data


@pytest.mark.parametrize("image_format", ["GIF", "WEBP", "PNG"])
def test_an_animation_gives_its_first_frame(image_format):
    second_frame = Image.new("RGB", (400, 400), "blue")
    data = create_picture("green", image_format=image_format, save_all=True, append_images=[second_frame])
    assert get_dominant_channel(images.build_portrait(data).data) == "green"


@pytest.mark.parametrize("image_format", FORMATS)
@pytest.mark.parametrize("length", [20, 5000])
def test_a_truncated_file_is_refused(image_format, length):
    assert get_reason(create_noise(image_format)[:length]) == "image.damaged"


@pytest.mark.parametrize("data", [b"", b"<svg/>", create_picture(image_format="TIFF")], ids=["empty", "svg", "tiff"])
def test_another_format_is_refused(data):
    assert get_reason(data) == "image.format"


@pytest.mark.parametrize("size", [(6001, 6000), (14_000, 14_000)])
def test_too_many_pixels_are_refused(size):
    assert get_reason(create_picture(0, size, mode="1")) == "image.too_many_pixels"


def test_too_many_bytes_are_refused():
    assert get_reason(create_picture().ljust(images.MAX_IMAGE_BYTES + 1)) == "image.too_big"


@pytest.mark.parametrize("image_format", FORMATS)
def test_corrupt_bytes_are_decoded_or_refused_by_cause(image_format):
    random, original, reasons = Random(2), create_noise(image_format, 16), set()
    for _ in range(150):
        data = bytearray(original)
        data[random.randrange(60)] = random.randrange(256)
        try:
            images.decode_image(bytes(data), 16)
        except UserError as error:
            reasons.add(error.reason)
    assert "image.damaged" in reasons and reasons <= {"image.damaged", "image.format", "image.too_many_pixels"}


def test_the_hash_of_a_maps_background_is_neither_exported_nor_imported():
    encounter = Encounter("Lair", battle_map=BattleMap("Cave", rows=("1.", ".2"), background="f" * 32, theme="cave"))
    data = write_library(Catalogue(encounters=(encounter,)), "json", "en")
    assert b"background" not in data
    data = data.replace(b'"theme"', b'"background": "abc", "theme"')
    battle_map = import_file(data, "library.json").content.encounters[0].battle_map
    assert (battle_map.background, battle_map.theme) == ("", "cave")
