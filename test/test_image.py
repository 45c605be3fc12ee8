from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from auv_perception.camera.image import Image, read_image, unpack_image
from auv_perception.camera.messages import image_from_message
from auv_perception.errors import ImageError
from helpers import DATA, needs_data, texture

COLOUR = {"b": 40, "g": 120, "r": 230}
BGR = [40, 120, 230]


def tiled(pattern, width=21, height=15):
    cell = np.array([COLOUR[letter] for letter in pattern], np.uint8).reshape(2, 2)
    return np.tile(cell, (height, width))[:height, :width]


def unpacked(pixels, encoding, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return unpack_image(rows.ravel(), encoding, pixels.shape[1], len(pixels), rows.shape[1], big_endian)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize(
    ("bits", "padding", "big_endian"), [(8, 0, False), (8, 3, False), (10, 0, False), (12, 1, True), (16, 4, True)]
)
def test_every_bayer_form_gives_the_same_colour(pattern, bits, padding, big_endian):
    pixels = tiled(pattern) if bits == 8 else tiled(pattern).astype(np.uint16) << bits - 8
    image = unpacked(pixels, f"bayer_{pattern}{8 if bits == 8 else 16}", padding, big_endian)
    assert image.size == (21, 15)
    assert np.abs(image.bgr.astype(int) - BGR).max() <= 1


@pytest.mark.parametrize(
    ("encoding", "conversion"),
    [
        ("rgb8", cv2.COLOR_BGR2RGB),
        ("bgra8", cv2.COLOR_BGR2BGRA),
        ("rgba8", cv2.COLOR_BGR2RGBA),
        ("yuv422", cv2.COLOR_BGR2YUV_UYVY),
        ("yuv422_yuy2", cv2.COLOR_BGR2YUV_YUY2),
    ],
)
def test_colour_encodings(encoding, conversion):
    image = unpacked(cv2.cvtColor(np.full((6, 8, 3), BGR, np.uint8), conversion), encoding, padding=2)
    assert np.abs(image.bgr.astype(int) - BGR).max() <= 2
    assert image.encoding == encoding


def test_compressed_bayer_is_debayered():
    message = SimpleNamespace(
        format="bayer_gbrg8; png compressed ", data=cv2.imencode(".png", tiled("gbrg"))[1].tobytes()
    )
    assert (image_from_message(message).bgr == BGR).all()


@pytest.mark.parametrize(
    ("encoding", "width", "height", "step", "cause"),
    [
        ("16UC1", 5, 10, 10, "depth stream"),
        ("nv21", 10, 10, 10, "'nv21' is not supported"),
        ("mono8", 10, 11, 10, "100 bytes"),
        ("bgr8", 10, 10, 10, "rows of 10"),
        ("mono8", 0, 0, 0, "empty"),
        ("mono8", 10**5, 10**5, 10**5, "above the limit"),
        ("yuv422", 5, 10, 10, "even width"),
    ],
)
def test_bad_images_name_their_cause(encoding, width, height, step, cause):
    with pytest.raises(ImageError, match=cause):
        unpack_image(np.zeros(100, np.uint8), encoding, width, height, step, False)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_cut_off_picture_is_refused(suffix, tmp_path):
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(cv2.imencode(suffix, texture(0, (300, 200)))[1].tobytes()[:5000])
    with pytest.raises(ImageError, match="damaged"):
        read_image(path)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 200], np.uint8), (964, 646))
    assert np.ptp(Image(stripes, "mono").resized(252, 252)) <= 1


@needs_data
def test_a_real_ten_bit_sensor_frame_fills_the_range():
    data = np.fromfile(DATA / "recordings/bayer_rggb_10bit_1920x1080.raw", np.uint8)
    raw = data.view("<u2").reshape(1080, 1920)
    red = unpack_image(data, "bayer_rggb16", 1920, 1080, 3840, False).bgr[2:-2:2, 2:-2:2, 2]
    assert np.abs(red - raw[2:-2:2, 2:-2:2] / 1023 * 255).max() <= 0.51


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_each_cell_of_a_mosaic_is_a_pixel_at_half_the_size(pattern):
    mosaic = np.random.default_rng(0).integers(0, 256, (67, 140), np.uint8)[:, :131]  # Odd sides, and padded rows.
    planes = [mosaic[row:66:2, column:130:2] for row in (0, 1) for column in (0, 1)]
    expected = [np.mean([planes[index] for index in range(4) if pattern[index] == colour], axis=0) for colour in "bgr"]
    np.testing.assert_array_equal(Image(mosaic, f"bayer_{pattern}").resized(65, 33), np.dstack(expected).round())
