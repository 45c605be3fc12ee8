from dataclasses import replace

import numpy as np
import pytest
import shapely

from auv_perception.observation import Sighting
from auv_perception.settings import PACKAGE
from auv_perception.simulation.ideal_sensor import IdealSensor
from auv_perception.simulation.vehicle import Vehicle
from auv_perception.simulation.world import PIPE_STEP, TruePipe, World, random_mission, random_world
from auv_perception.survey import dubins
from auv_perception.survey.mission import CameraMount, Mission, read_mission
from auv_perception.survey.navigation import MountedCamera, Pose, Track
from auv_perception.survey.planner import Planner
from auv_perception.survey.saved_state import restore_state, save_state
from auv_perception.survey.seabed_map import Animal, Evidence, Pipe, SeabedMap
from auv_perception.survey.tactics import Tactics
from auv_perception.trials.flight import PERIOD, Flight, fly, step
from auv_perception.trials.scores import close_passes, summary

FIELD = Mission(area=((2, -12), (42, -12), (42, 12), (2, 12)), budget=1100)


def field_world(animals=((20, 3, 0.6),)):
    """One pipe across the lanes, buried for 3 m."""
    along = np.arange(-11.5, 10, PIPE_STEP)
    pipe = TruePipe(np.column_stack([28 + 0.02 * along**2, along]), (along < -7) | (along > -4), 0.1)
    return World(1, FIELD, (0.05, 0), np.array([0, 0.2]), (pipe,), np.reshape(animals, (-1, 3)))


class Dive:
    def __init__(self, world=None):
        self.world = world or field_world()
        self.vehicle, self.planner, self.flight = Vehicle(self.world), Planner(self.world.mission), Flight()
        self.sensor = IdealSensor(self.world, PERIOD).look

    def fly(self, seconds=3000):
        for _ in range(round(seconds / PERIOD)):
            if "home" not in self.flight.states[-1:]:
                step(self.vehicle, self.planner, self.sensor, self.flight)
        return self

    @property
    def now(self):
        return self.vehicle.time


def assert_safe(world, flight):
    scores, mission = summary(world, flight), world.mission
    assert scores["home"] and scores["keep_out_entries"] == 0 and scores["min_altitude_m"] >= mission.min_altitude
    assert max(scores["distance_m"], scores["through_water_m"]) <= mission.budget
    return scores


@pytest.mark.parametrize("seed", range(200))
def test_a_dubins_path_ends_at_its_goal_and_never_turns_too_tightly(seed):
    start, goal = np.random.default_rng(seed).uniform(-4, 4, (2, 3))
    poses = np.vstack([start, dubins.path_poses(start, goal, 1.5, np.zeros((0, 4)), 0.0)])
    np.testing.assert_allclose([*poses[-1, :2], dubins.wrapped(poses[-1, 2] - goal[2])], [*goal[:2], 0], atol=1e-5)
    assert np.abs(np.diff(poses[:, 2])).max() <= dubins.STEP / 1.5 + 1e-9


@pytest.mark.parametrize("seed", range(700, 716))
def test_safety_holds_in_random_concave_areas(seed):
    random = np.random.default_rng(seed)
    drawn = random_mission(seed, size=32)
    assert drawn.to_survey.area < shapely.Polygon(drawn.area).convex_hull.area
    limits = {
        "turn_radius": random.uniform(0.5, 2),
        "current": random.uniform(0, 0.4),
        "budget": drawn.budget * random.uniform(0.15, 1.1),
    }
    world = random_world(seed, Mission.checked(drawn.model_dump() | limits))
    dive, curvatures = Dive(world), []
    while "home" not in dive.flight.states[-1:] and dive.now < 2000:
        poses = dive.fly(2).planner.leg.poses
        turns, steps = np.abs(dubins.wrapped(np.diff(poses[:, 2]))), np.hypot(*np.diff(poses[:, :2], axis=0).T)
        curvatures.append((turns / (steps + 1e-6)).max())
    assert_safe(world, dive.flight)
    assert max(curvatures) <= 1 / (world.mission.turn_radius * (1 + world.mission.current) ** 2) * 1.05


@pytest.mark.parametrize("seed", [800, 801])
def test_a_usual_world_is_covered_and_its_pipes_come_early(seed):
    world = random_world(seed)
    ours, plain = (assert_safe(world, fly(world, sensor)) for sensor in (IdealSensor(world, PERIOD).look, None))
    assert min(ours["pipe_imaged"], ours["area_covered"], plain["area_covered"]) >= 0.95
    assert ours["distance_to_90_percent_m"] < plain["distance_to_90_percent_m"]


@pytest.mark.parametrize("seed", range(900, 910))
def test_the_holes_that_diversions_leave_are_filled(seed):
    world = random_world(3, read_mission(PACKAGE / "config/survey.yaml"))
    phantoms = IdealSensor(random_world(seed, world.mission), PERIOD)
    assert assert_safe(world, fly(world, phantoms.look))["area_covered"] > 0.98


def test_a_pipe_is_followed_both_ways_across_a_burial_and_an_animal_is_inspected_once():
    dive = Dive().fly()
    scores = assert_safe(dive.world, dive.flight)
    assert scores["cross_track_rms_m"] < 0.3 and scores["buried_stretches_bridged"] == 1
    assert scores["distance_to_90_percent_m"] < 0.25 * scores["distance_m"]
    assert close_passes(dive.world, dive.flight).tolist() == [1]
    (line,) = (np.array(pipe.knots) for pipe in dive.planner.map.pipes if len(pipe.knots) > 10)
    assert np.ptp(line[:, 1]) > 18
    places = [animal.position for animal in dive.planner.map.animals if animal.evidence.confirmed]
    assert sum(np.hypot(x - 20, y - 3) < 1.2 for x, y, _ in places) == 1


@pytest.mark.parametrize(("label", "frames"), [("pipe", 1), ("camouflage", 1), ("pipe", 15), ("camouflage", 15)])
def test_a_false_frame_or_dirt_on_the_lens_diverts_nothing(label, frames):
    dive = Dive()
    dirt = Sighting(label, (600, 500), np.array([0.2, 0.1, 2.0]), np.array([1.0, 0, 0]))
    dive.sensor = lambda *_: [dirt] if 15 < dive.now <= 15 + frames * PERIOD else []
    assert set(dive.fly(30).flight.states) == {"survey"}


def test_a_pipe_that_is_met_again_moves_with_the_drift_and_stays_one():
    seabed = SeabedMap(same_place=1.2, longest_gap=5.5)
    for start, y in ((0, 0.0), (100, 0.85)):
        for x in np.arange(0, 10, 0.2):
            seabed.add_pipe(start + x, np.array([x, y, 0]), 0.0, np.array([x, y, 2]))
    (pipe,) = seabed.pipes
    np.testing.assert_allclose(np.array(pipe.knots)[:, 1], 0.85, atol=0.01)


def test_finishing_one_end_of_a_pipe_leaves_the_other_to_be_followed():
    planner = Planner(FIELD)
    pipe = Pipe([(2.6, 0.0, 0.0), (3.0, 0.0, 0.0)], Evidence(True))  # Its first end leaves the area.
    planner.map.pipes = [pipe]
    tactics, outwards = Tactics(FIELD, planner.legs, planner.lanes, planner.map), np.array([2.8, 0, np.pi])
    coming_round = planner.legs.beyond_pipe(outwards, 1000, pipe, 1, on_it=False)
    assert tactics.next_leg(0, coming_round, False, outwards, 1000, hears=True) is None
    assert pipe.searched == [True, False]


def test_a_false_pipe_beside_a_real_one_does_not_drag_it_away():
    seabed = SeabedMap(same_place=1.2, longest_gap=5.5)
    for x in np.arange(0, 10, 0.2):
        seabed.add_pipe(x, np.array([x, 0, 0]), 0.0, np.array([x, 0, 2]))
    for time, y in ((10, 0.4), (10.2, 0.8)):
        seabed.add_pipe(time, np.array([9, y, 0]), 0.0, np.array([9, 0, 2]))
    assert np.abs(np.array(seabed.pipes[0].knots)[:, 1]).max() < 0.1


@pytest.mark.parametrize(
    ("apart", "seconds_apart", "is_flown"), [(0.7, 0, False), (1.4, 0, True), (1.4, 400, False), (2.5, 400, True)]
)
def test_a_close_pass_keeps_off_an_inspected_animal_wherever_drift_has_put_it(apart, seconds_apart, is_flown):
    planner, new = Planner(FIELD), Animal((20.0, 0.0, 0.0), Evidence(True, seconds_apart))
    planner.map.animals = [new, Animal((20.0 + apart, 0.0, 0.0), Evidence(True, 0.0), inspected=True)]
    leg = planner.legs.close_pass(np.array([10.0, 0, 0]), 1000, new, planner.map.inspected_around(new))
    assert (leg is not None) == is_flown
    if leg:
        assert np.hypot(*(leg.poses[leg.work_from :, :2] - (20 + apart, 0)).T).min() > FIELD.close_reach


def test_a_false_sighting_does_not_drag_an_inspected_animal_away():
    seabed = SeabedMap(same_place=1.2, longest_gap=5.5, animals=[Animal((0.0, 0.0, 0.0), inspected=True)])
    for time, x in ((100, -1.1), (200, 1.0)):
        seabed.add_animals(time, [np.array([x, 0, 0])], np.array([0, 0, 2]))
    assert [animal.position for animal in seabed.animals] == [(0, 0, 0)]


def test_silent_perception_gives_the_plain_survey_and_says_so():
    dive = Dive()
    dive.sensor = lambda *_: None
    assert "silent" in dive.fly(10).planner.command(dive.now).notes[0]
    assert dive.fly().flight.rows == fly(dive.world, None).rows


def test_stale_odometry_gives_a_hold_at_the_last_place():
    dive = Dive().fly(20)
    flying, stale = dive.planner.command(dive.now), dive.planner.command(dive.now + 2)
    assert stale.state == "hold" and len(stale.path) == 0
    assert (stale.goal.position == dive.planner.track.poses[-1].position).all()
    assert np.linalg.norm(stale.goal.position - flying.goal.position) > 0.5


def test_stale_altitude_forbids_descent():
    planner = Planner(FIELD)
    planner.on_altitude(0, 9)
    heights = []
    for time in (0.5, 3.0):
        planner.on_odometry(time, Pose.level(np.array([0, 0, -5.0]), 0))
        heights.append(planner.command(time).goal.position[2])
    assert heights == [-12, -5]


def test_pause_resume_and_go_home():
    dive = Dive().fly(30)
    dive.planner.pause()
    assert np.ptp(dive.fly(10).flight.track[-50:], axis=0).max() == 0
    dive.planner.resume()
    assert dive.fly(10).flight.states[-1] not in ("paused", "hold")
    dive.planner.go_home()
    assert assert_safe(dive.world, dive.fly().flight)["distance_m"] < 100


def test_a_forgotten_pause_ends_while_the_budget_still_reaches_home():
    dive = Dive(replace(field_world(), mission=FIELD.model_copy(update={"budget": 150}))).fly(30)
    dive.planner.pause()
    assert_safe(dive.world, dive.fly().flight)


def test_a_restart_carries_on_with_the_map_and_the_budget(tmp_path):
    dive = Dive().fly(400)
    save_state(dive.planner, "odom", tmp_path / "state.json")
    earlier, dive.planner = dive.planner, Planner(FIELD)
    assert "resuming" in restore_state(dive.planner, "odom", dive.now, dive.vehicle.odometry(), tmp_path / "state.json")
    assert dive.planner.map == earlier.map and dive.planner.spent == pytest.approx(earlier.spent, abs=1)
    scores = assert_safe(dive.world, dive.fly().flight)
    assert (
        scores["area_covered"] > 0.95
        and scores["distance_m"] < 1.1 * summary(dive.world, Dive().fly().flight)["distance_m"]
    )
    assert close_passes(dive.world, dive.flight).tolist() == [1]


@pytest.mark.parametrize("change", ["mission", "frame", "origin", "clock", "damage"])
def test_other_state_is_not_resumed_and_not_lost(change, tmp_path):
    dive, path = Dive().fly(12), tmp_path / "state.json"
    save_state(dive.planner, "odom", path)
    if change == "damage":
        path.write_text(path.read_text()[:-50])
    saved, planner = (
        path.read_text(),
        Planner(FIELD.model_copy(update={"altitude": 3}) if change == "mission" else FIELD),
    )
    pose = Pose.level(np.zeros(3), 0) if change == "origin" else dive.vehicle.odometry()
    assert "afresh" in restore_state(
        planner, "map" if change == "frame" else "odom", 1 if change == "clock" else 60, pose, path
    )
    assert planner.spent == 0 and (tmp_path / "state.1.json").read_text() == saved


def test_a_sighting_is_placed_at_the_pose_of_its_stamp():
    track = Track()
    track.add(10, Pose.level(np.array([0, 0, -8.0]), np.radians(80)))
    track.add(10.4, Pose.level(np.array([0, 2, -8.0]), np.radians(100)))
    camera = MountedCamera(CameraMount(field_of_view=90, size=(400, 300), position=(0.5, 0, 0), tilt=45))
    by_stereo = Sighting("pipe", (200, 150), np.array([0, 0, 2 * 2**0.5]), np.array([1.0, 0, 0]))
    for sighting in (by_stereo, replace(by_stereo, position=None)):
        place, heading = camera.locate(sighting, track.at(10.2), altitude=2)
        np.testing.assert_allclose([*place, heading], [0, 3.5, -10, 0], atol=1e-9)
    assert track.at(5) is None


def test_north_east_down_is_converted():
    pose = Pose(np.array([1.0, 2, 3]), np.eye(3)).converted("ned")
    assert pose.position.tolist() == [2, 1, -3] and pose.heading == pytest.approx(np.pi / 2)
    np.testing.assert_allclose(pose.rotation[:, 2], [0, 0, 1])
