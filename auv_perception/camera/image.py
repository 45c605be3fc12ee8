"""One camera image, kept as it arrived and turned into colour only when that is needed."""

import io
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from auv_perception.errors import ImageError

MAX_PIXELS = 8192 * 4320  # 8K
MARIS_NAME = re.compile(r"frame(\d{1,10})_[lr]", re.IGNORECASE)
_FILE_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP")

# ROS names a Bayer pattern by its first 2x2 cell and OpenCV by the cell one pixel in.
# Each layout: values per pixel, and OpenCV's conversion to BGR.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
}
_ALIASES = {
    "8UC1": "mono8",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "yuv422": "uyvy8",
    "uyvy": "uyvy8",
    "yuv422_yuy2": "yuyv8",
    "yuyv": "yuyv8",
}
DEPTH_ENCODINGS = ("16UC1", "32FC1")


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels of 8 or 16 bits, and their layout: a ROS encoding without its bit count."""

    pixels: np.ndarray
    layout: str = "bgr"

    def __post_init__(self) -> None:
        if self.layout not in _LAYOUTS:
            raise ImageError(f"unknown layout {self.layout!r}; known are {', '.join(_LAYOUTS)}")
        channels = _LAYOUTS[self.layout][0]
        expected = () if channels == 1 else (channels,)
        if self.pixels.ndim < 2 or self.pixels.shape[2:] != expected or self.pixels.dtype not in (np.uint8, np.uint16):
            raise ImageError(
                f"a {self.layout} image needs {channels} uint8 or uint16 values a pixel, "
                f"not an array of {self.pixels.dtype} with shape {self.pixels.shape}"
            )
        check_size(*self.size)
        if channels == 2 and self.size[0] % 2:
            raise ImageError(f"a YUV 4:2:2 image needs an even width, not {self.size[0]}")

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def encoding(self) -> str:
        """The ROS name of the pixel format."""
        yuv_names = {"uyvy": "yuv422", "yuyv": "yuv422_yuy2"}
        return yuv_names.get(self.layout, f"{self.layout}{8 * self.pixels.itemsize}")

    @cached_property
    def _bytes(self) -> np.ndarray:
        if self.pixels.dtype == np.uint8:
            return self.pixels
        # No message says how many of the 16 bits a sensor fills, so the brightest pixel decides.
        brightest = int((self.pixels[..., :3] if self.pixels.ndim == 3 else self.pixels).max())
        bits = next(bits for bits in (10, 12, 14, 16) if brightest < 1 << bits)
        return cv2.convertScaleAbs(self.pixels, alpha=255 / ((1 << bits) - 1))

    @cached_property
    def bgr(self) -> np.ndarray:
        """The image in 8-bit colour."""
        conversion = _LAYOUTS[self.layout][1]
        return self._bytes if conversion is None else cv2.cvtColor(self._bytes, conversion)

    @cached_property
    def _halves(self) -> dict[int, np.ndarray]:
        return {}

    def _halved(self, times: int) -> np.ndarray:
        """Exact halving is OpenCV's fast path, and its results serve every later call."""
        if times == 0:
            return self.bgr
        if times not in self._halves:
            width, height = self.size[0] >> times, self.size[1] >> times
            if times == 1 and self.layout.startswith("bayer"):
                from auv_perception.camera.bayer import cells_as_pixels  # Only who reduces a mosaic pays for numba.

                self._halves[1] = cells_as_pixels(self._bytes, self.layout[-4:])
            else:
                even = self._halved(times - 1)[: 2 * height, : 2 * width]
                self._halves[times] = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        return self._halves[times]

    @cached_property
    def reduced(self) -> np.ndarray:
        """The colour image, halved until it is at most 800 pixels long: enough for edges and for stereo."""
        factor = 1 << ((max(self.size) - 1) // 800).bit_length()
        return self.resized(max(1, self.size[0] // factor), max(1, self.size[1] // factor))

    def resized(self, width: int, height: int) -> np.ndarray:
        """The colour image at another size, without aliasing."""
        source = self._halved(max(1, min(self.size[0] // width, self.size[1] // height)).bit_length() - 1)
        if source.shape[:2] == (height, width):
            return source
        lopsided = source.shape[1] > 3 * width or source.shape[0] > 3 * height
        return cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA if lopsided else cv2.INTER_LINEAR)


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ImageError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise ImageError(f"the image is {width}x{height}, above the limit of 8K ({MAX_PIXELS:,} pixels)")


def parse_encoding(encoding: str) -> tuple[str, int]:
    if encoding in DEPTH_ENCODINGS:
        raise ImageError(f"encoding {encoding} is a depth stream, not a camera image")
    match = re.fullmatch(r"([a-z_]+)(8|16)", _ALIASES.get(encoding, encoding))
    if not match or match[1] not in _LAYOUTS:
        raise ImageError(f"encoding {encoding!r} is not supported")
    return match[1], int(match[2]) // 8


def unpack_image(data: np.ndarray, encoding: str, width: int, height: int, step: int, big_endian: bool) -> Image:
    """View the bytes of a sensor_msgs/Image as an image."""
    layout, value_bytes = parse_encoding(encoding)
    check_size(width, height)
    channels = _LAYOUTS[layout][0]
    row_bytes = width * channels * value_bytes
    if step < row_bytes or data.size != step * height:
        raise ImageError(f"{data.size} bytes in rows of {step} do not make a {width}x{height} {encoding} image")
    pixels = data.reshape(height, step)[:, :row_bytes]
    if value_bytes == 2:
        pixels = np.ascontiguousarray(pixels).view(">u2" if big_endian else "<u2").astype(np.uint16, copy=False)
    return Image(pixels if channels == 1 else pixels.reshape(height, width, channels), layout)


def decompress_image(data: np.ndarray, single_channel: str = "mono") -> Image:
    """Decode a picture file's bytes. `single_channel` is the layout of one with no colour."""
    try:
        # The header alone, so that a small file cannot ask for gigabytes.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            check_size(*PIL.Image.open(io.BytesIO(data.data), formats=_FILE_FORMATS).size)
        pixels = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except PIL.Image.DecompressionBombError as error:
        raise ImageError("the image is far above the limit of 8K") from error
    except (OSError, ValueError, cv2.error):
        pixels = None
    if pixels is None:
        raise ImageError("the data is damaged or is no picture")
    return Image(pixels, single_channel if pixels.ndim == 2 else "bgr")


def usual_layout(path: Path) -> str:
    """Of a one-channel file: a Bayer mosaic if it is named as in MARIS."""
    return "bayer_rggb" if MARIS_NAME.search(path.stem) else "mono"


def read_image(path: Path, single_channel: str = "mono") -> Image:
    try:
        return decompress_image(np.fromfile(path, np.uint8), single_channel)
    except (ImageError, OSError) as error:
        raise ImageError(f"cannot read {path}: {error}") from error


def write_picture(path: Path, pixels: np.ndarray) -> None:
    # Unlike cv2.imwrite, this raises on a full disk.
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
