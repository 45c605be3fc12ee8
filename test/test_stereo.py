from dataclasses import replace

import cv2
import numpy as np
import pytest

from auv_perception.camera.calibration import Calibration
from auv_perception.camera.frame import Frame
from auv_perception.camera.image import Image
from auv_perception.evaluation.checkerboard import checkerboard_table
from auv_perception.evaluation.stereo import placement_errors
from auv_perception.pipes.band import Band
from auv_perception.simulation import props, textures
from auv_perception.simulation.rig import Rig
from auv_perception.simulation.scene import Patch, Scene, Tube
from auv_perception.simulation.water import Water
from auv_perception.stereo.placement import Stereo
from helpers import DATA, needs_data

RIG = Rig(size=(640, 480))
WATER = Water(np.array([0.08, 0.05, 0.2]), np.array([0.35, 0.4, 0.15]), 0.08)


def pipe_frame(degrees, altitude=2.0, tilt=0.3, clearance=0.1, plain=False):
    """The pipe runs along the baseline at 90 degrees."""
    random = np.random.default_rng(3)
    seabed = props.random_seabed(random)
    view = RIG.viewpoint(np.array([0, 0, altitude]), 0, tilt)
    axis = seabed.above(
        props.winding_line(np.array([altitude * np.tan(tilt), 0.1]), np.full(8, np.radians(degrees)), 16), clearance
    )
    skin = np.full((8, 8, 4), (0.1, 0.7, 0.9, 1), np.float32) if plain else textures.pipe_texture(random, "yellow", 0.5)
    frame, _ = RIG.capture(Scene(seabed, (Tube(axis, 0.1, skin),)), WATER, view, random)
    return frame, view.optical(axis[[0, -1]])


def the_pipe(observation):
    (pipe,) = (item for item in observation.detections if item.label == "pipe")
    return pipe


def assert_placed(observation, axis):
    errors = placement_errors(the_pipe(observation).placement, axis, 0.2)
    # At this size, a tenth of the diameter is two pixels on each side.
    assert errors["range (%)"] < 3 and errors["direction (degrees)"] < 3 and errors["diameter (%)"] < 12, errors
    assert errors["range error in deviations"] < 3


@pytest.mark.parametrize(("degrees", "altitude", "tilt"), [(0, 2, 0.6), (40, 1.2, 0), (120, 3.5, 0.3), (90, 2, 0.3)])
def test_a_pipe_is_placed(perception, degrees, altitude, tilt):
    frame, axis = pipe_frame(degrees, altitude, tilt)
    assert_placed(perception.process(frame), axis)


@pytest.mark.parametrize("degrees", [90, 89, 87, 85, 84])
def test_a_plain_free_span_along_the_baseline_gets_no_confident_wrong_range(perception, degrees):
    frame, axis = pipe_frame(degrees, altitude=2.6, clearance=0.7, plain=True)
    observation = perception.process(frame)
    assert not observation.problems
    placement = the_pipe(observation).placement
    assert placement is None or placement_errors(placement, axis, 0.2)["range error in deviations"] < 3


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", (-0.2, 0.05, 0.002, -0.001, 0)),
        ("rational_polynomial", (0.1, 0, 0, 0, 0, 0.3, 0, 0)),
        ("equidistant", (0.1, 0.02, 0, 0)),
    ],
)
def test_distorted_and_toed_in_cameras_are_rectified(perception, model, coefficients):
    frame, axis = pipe_frame(20)
    matrix = np.reshape(frame.calibration.left.k, (3, 3))
    pixels = np.indices(RIG.size, np.float64).T.reshape(-1, 1, 2)
    undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
    longer = matrix * [[1.15, 1, 1], [1, 1.15, 1], [1, 1, 1]]
    rotations = [cv2.Rodrigues(np.array(turn))[0] for turn in ((0.01, 0.03, 0.02), (-0.02, -0.03, -0.01))]
    images, cameras = [], []
    for image, camera, rotation in zip(
        (frame.left, frame.right), vars(frame.calibration).values(), rotations, strict=False
    ):
        sources = undistort(pixels, longer, np.array(coefficients, float), R=rotation, P=matrix).reshape(480, 640, 2)
        images.append(
            Image(
                cv2.remap(image.bgr, sources.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            )
        )
        cameras.append(
            replace(camera, k=tuple(longer.ravel()), d=coefficients, r=tuple(rotation.ravel()), distortion_model=model)
        )
    assert_placed(perception.process(Frame(*images, Calibration(*cameras))), axis @ rotations[0])


def test_a_calibration_of_the_whole_sensor_serves_a_binned_region(perception):
    frame, axis = pipe_frame(20)
    images = [
        Image(cv2.resize(image.bgr[40:440, 100:620], (260, 200), interpolation=cv2.INTER_AREA))
        for image in (frame.left, frame.right)
    ]
    cameras = (
        replace(camera, binning=(2, 2), roi=(100, 40, 520, 400))
        for camera in (frame.calibration.left, frame.calibration.right)
    )
    assert_placed(perception.process(Frame(*images, Calibration(*cameras))), axis)


def test_an_upside_down_rig_gives_true_ranges_and_says_so(perception):
    frame, axis = pipe_frame(20)
    right = frame.calibration.right
    mirrored = replace(right, p=(*right.p[:3], -right.p[3], *right.p[4:]))
    observation = perception.process(Frame(frame.right, frame.left, Calibration(frame.calibration.left, mirrored)))
    assert_placed(observation, axis - (RIG.baseline, 0, 0))
    assert "swapped or upside down" in observation.problems[0]


def with_right(frame, **changes):
    return replace(frame, calibration=replace(frame.calibration, right=replace(frame.calibration.right, **changes)))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: replace(frame, left=frame.right, right=frame.left), "images are swapped"),
        (
            lambda frame: replace(frame, calibration=Calibration(frame.calibration.right, frame.calibration.left)),
            "calibrations are swapped",
        ),
        (lambda frame: with_right(frame, p=(0.0,) * 12), "projection matrix P is empty"),
        (lambda frame: with_right(frame, p=frame.calibration.left.p), "no baseline"),
        (lambda frame: with_right(frame, p=(*frame.calibration.right.p[:3], -1e300, *[0.0] * 8)), "absurd"),
        (lambda frame: with_right(frame, size=(1920, 1080)), "is for 1920x1080"),
        (lambda frame: with_right(frame, d=(0.1, 0.2), distortion_model="fov"), "'fov'"),
        (lambda frame: replace(frame, right=None), None),
        (lambda frame: replace(frame, calibration=None), None),
    ],
)
def test_without_usable_stereo_the_pipe_is_still_reported(perception, spoil, cause):
    observation = perception.process(spoil(pipe_frame(20)[0]))
    assert the_pipe(observation).placement is None
    assert cause in observation.problems[0] if cause else not observation.problems


def test_unrelated_images_give_no_range(dive):
    stereo = Stereo(dive[-1].left, dive[0].right, dive[0].calibration, 0.4)
    assert stereo.place(Band.straight(np.array([300.0, 0]), np.array([340.0, 479]), (30, 30))) is None


def test_an_animal_gets_its_position_and_size():
    random = np.random.default_rng(1)
    seabed = props.random_seabed(random)
    animal = Patch(
        np.array([0.3, -0.2]),
        1.0,
        0.8,
        np.dstack([textures.seabed_texture(random, 128), np.ones((128, 128), np.float32)]),
    )
    view = RIG.viewpoint(np.array([0, 0, 2.0]), 0)
    frame, truth = RIG.capture(Scene(seabed, patches=(animal,)), WATER, view, random)
    outline = cv2.findContours((truth.thing == 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][
        :, 0
    ]
    placement = Stereo(frame.left, frame.right, frame.calibration, 0.4).place(outline.astype(float))
    np.testing.assert_allclose(placement.position, view.optical(seabed.above(animal.centre, 0)), atol=0.03)
    np.testing.assert_allclose(placement.size[:2], 0.8, rtol=0.05)


@needs_data
def test_real_checkerboard_squares_have_their_size():
    assert checkerboard_table(DATA / "recordings/tank-checkerboard", (8, 6)).rows["each side"]["median"] < 1
