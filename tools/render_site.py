"""Render a labelled dive at a site that the shipped models get wrong: usage: render_site.py FOLDER SEED FRAMES

Its pipe is a thin, ribbed hose that looks like rope. Its seabed is strewn with logs that look like pipes.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from auv_perception.datasets.formats import yolo_line
from auv_perception.simulation import props, textures
from auv_perception.simulation.renderer import render
from auv_perception.simulation.scene import Scene, Tube
from auv_perception.simulation.water import Water, with_noise


def render_site(folder: Path, seed: int, frames: int) -> None:
    site, random = np.random.default_rng(77), np.random.default_rng(seed)
    seabed, water = props.random_seabed(site), Water.random(site, most_turbid=0.15)
    hose, bark = textures.rope_texture(site), textures.pipe_texture(site, "rust", wear=0.9)
    hose[:, ::4, :3], hose[:, 2::4, :3] = 0.05, 0.9
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True)
    for index in range(frames):
        view = props.random_viewpoint(random, (448, 336))
        tubes = []
        for label, texture, radius, length in (("pipe", hose, 0.006, 3), ("log", bark, 0.04, 0.7)):
            middle, span = props.place_in_view(random, seabed, view, spread=0.3)
            line = props.winding_line(
                middle, random.uniform(0, 3) + np.linspace(0, random.normal(0, 0.2), 12), length * span
            )
            if random.random() < 0.6:
                tubes.append(Tube(seabed.above(line, radius * span), radius * span, texture, 30 * radius * span, label))
        seen = render(Scene(seabed, tuple(tubes)), view)
        picture = water.seen(cv2.GaussianBlur(seen.colour, (0, 0), 0.7), seen.depth)
        cv2.imwrite(str(folder / f"images/{index}.jpg"), with_noise(picture, 2, random))
        is_hose = (seen.thing == 0) & any(tube.label == "pipe" for tube in tubes)
        x, y, width, height = np.divide(cv2.boundingRect(is_hose.astype(np.uint8)), 2 * view.size)
        (folder / f"labels/{index}.txt").write_text(
            yolo_line(0, np.array([x, y, x + width, y + height])) if width else ""
        )


if __name__ == "__main__":
    render_site(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
