"""Fly the demo's world through the real detectors, and draw the README's animation: usage: animate_demo.py FILE.gif"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image

from auv_perception.camera.image import Image
from auv_perception.overlay import draw_overlay
from auv_perception.perception import Perception
from auv_perception.ros.demo import MISSION, SEED
from auv_perception.simulation.vehicle import Vehicle
from auv_perception.simulation.world import random_world
from auv_perception.survey.mission import read_mission
from auv_perception.survey.planner import Planner
from auv_perception.trials.camera_sensor import CameraSensor
from auv_perception.trials.flight import Flight, step
from auv_perception.trials.picture import Chart

SIDE, SHOWN_EVERY = 360, 16  # Pixels, and steps.


def animate(path: Path) -> None:
    world = random_world(SEED, read_mission(MISSION))
    vehicle, planner, flight, chart = Vehicle(world), Planner(world.mission), Flight(), Chart(world, SIDE)
    sensor, pictures = CameraSensor(world, Perception(), planner), []
    while "home" not in flight.states[-1:]:
        step(vehicle, planner, sensor.look, flight)
        if len(flight.rows) % SHOWN_EVERY == 0:
            frame, observation = sensor.latest
            view = Image(draw_overlay(frame.left.bgr, observation)).resized(SIDE * 4 // 3, SIDE)
            both = np.hstack([view, chart.draw(flight.states[-1].replace("_", " "), flight)])
            pictures.append(PIL.Image.fromarray(both[..., ::-1]).quantize(128, PIL.Image.Quantize.FASTOCTREE))
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=350, loop=0, optimize=True)


if __name__ == "__main__":
    animate(Path(sys.argv[1]))
