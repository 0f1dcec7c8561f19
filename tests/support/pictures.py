"""Builders for uploaded images."""

from io import BytesIO

from PIL import Image


def create_picture(colour="red", size=(400, 400), image_format="PNG", mode="RGB", **save_options):
    Image.new(mode, size, colour).save(output := BytesIO(), image_format, **save_options)
    return output.getvalue()


def get_dominant_channel(data, position=(128, 128)):
    """Return "red", "green" or "blue" for the pixel at `position` of the image file `data`."""
    pixel = Image.open(BytesIO(data)).convert("RGB").getpixel(position)
    return ("red", "green", "blue")[pixel.index(max(pixel))]
