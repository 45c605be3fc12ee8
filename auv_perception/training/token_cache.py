"""The frozen trunk's answers for a set of examples, computed once and kept on disk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file, save_file

from auv_perception.camera.image import Image
from auv_perception.files import written_whole
from auv_perception.network.description import Description
from auv_perception.network.preprocessing import normalised
from auv_perception.progress import progress
from auv_perception.training.fitting import Example, Examples

# Normalised tokens stay within +-16, and this step is far finer than the int8 trunk's own error.
TOKEN_STEP = 1 / 8


def cached_examples(
    make: Callable[[int], Example],
    count: int,
    description: Description,
    trunk: onnxruntime.InferenceSession,
    folder: Path,
) -> Examples:
    """`make` gives a BGR `picture` and its targets; the result has `image` and `tokens` in the picture's place."""
    size, image_of = description.input_size, partial(normalised, mean=description.mean, std=description.std)
    paths = [folder / f"{index}.safetensors" for index in range(count)]
    for index in progress(
        [index for index, path in enumerate(paths) if not path.exists()], f"tokens for {folder.name}"
    ):
        example = make(index)
        example["picture"] = description.prepared(Image(example["picture"]).resized(size, size))
        tokens = trunk.run(None, {"image": image_of(example["picture"])[None]})[0][0]
        example["tokens"] = np.rint(tokens / TOKEN_STEP).clip(-127, 127).astype(np.int8)
        with written_whole(paths[index]) as scratch:
            save_file({name: np.ascontiguousarray(value) for name, value in example.items()}, scratch)

    def read(index: int) -> Example:
        example = load_file(paths[index])
        example["image"] = image_of(example.pop("picture"))
        example["tokens"] = example["tokens"] * np.float32(TOKEN_STEP)
        return example

    return Examples(count, read)
