"""A survey as its file describes it. Places are metres east and north of the odometry's origin."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import shapely
from pydantic import Field, model_validator

from auv_perception.errors import MissionError, SettingsError
from auv_perception.survey.geography import Origin, read_geojson
from auv_perception.user_files import ANY_CASE, UserModel, read_yaml

Point = tuple[float, float]
Ring = Annotated[tuple[Point, ...], Field(min_length=3, max_length=2000)]
TRACKING_ERROR = 0.4  # How far the vehicle may stray from its path, in metres.
_LONGEST_SURVEY = 200_000.0


class CameraMount(UserModel):
    field_of_view: float = Field(default=65, gt=5, lt=150)  # Degrees across the image.
    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]] = (1292, 964)
    position: tuple[float, float, float] = (0, 0, 0)  # Forward, left and up from the vehicle's origin.
    tilt: float = Field(default=0, ge=0, le=60)  # Degrees from straight down towards the bow.
    turn: float = 0  # Degrees, anticlockwise from above, from the bow to the top of the image.

    def swath(self, altitude: float) -> float:
        """The width of seabed that the camera sees, where it is narrowest."""
        width, height = self.size
        half = np.tan(np.radians(self.field_of_view) / 2)
        across = abs(np.cos(np.radians(self.turn))) > 0.7
        return float(2 * (altitude + self.position[2]) * half * (1 if across else height / width))


class Mission(UserModel):
    area: Ring
    keep_outs: tuple[Ring, ...] = ()
    origin: Origin | None = None
    start: Point = (0, 0)
    home: Point | None = None
    budget: float = Field(gt=0)
    altitude: float = Field(default=2.0, gt=0)
    min_altitude: float = Field(default=1.0, gt=0)
    turn_radius: float = Field(default=1.0, ge=0.2, le=100)
    speed: float = Field(default=1.0, gt=0)
    climb_rate: float = Field(default=0.3, gt=0)
    current: float = Field(default=0.2, ge=0)
    position_error: float = Field(default=0.5, ge=0)
    buried_length: float = Field(default=3.0, ge=0, le=100)
    odometry: Annotated[Literal["enu", "ned"], ANY_CASE] = "enu"
    camera: CameraMount = CameraMount()

    @model_validator(mode="after")
    def _can_be_flown(self) -> "Mission":
        names = ["the area", *(f"keep-out {number}" for number in range(1, len(self.keep_outs) + 1))]
        for name, ring in zip(names, (self.area, *self.keep_outs), strict=True):
            if not shapely.Polygon(ring).is_valid:
                raise MissionError(
                    f"{name} crosses itself or has no inside: {shapely.is_valid_reason(shapely.Polygon(ring))}"
                )
        for place, point in (("start", self.start), ("home", self.home_point)):
            for name, ring in zip(names[1:], self.keep_outs, strict=True):
                if shapely.Polygon(ring).distance(shapely.Point(point)) <= self.margin:
                    raise MissionError(f"the {place} {point} is inside {name} or its margin of {self.margin:.1f} m")
        if self.altitude < self.min_altitude:
            raise MissionError(f"altitude {self.altitude} is under min_altitude {self.min_altitude}")
        if self.current > 0.8 * self.speed:
            raise MissionError(f"at a speed of {self.speed} m/s the vehicle cannot get home against {self.current} m/s")
        if shapely.Polygon(self.area).area < self.swath**2:
            raise MissionError("the area is smaller than one picture: give it in metres, or degrees as a GeoJSON file")
        if self.to_survey.is_empty:
            raise MissionError("the keep-outs cover the whole area")
        if (lanes := shapely.convex_hull(self.to_survey).area / self.lane_spacing) > _LONGEST_SURVEY:
            raise MissionError(
                f"the area needs {lanes / 1000:.0f} km of lanes; the limit is {_LONGEST_SURVEY / 1000:.0f} km"
            )
        return self

    @property
    def home_point(self) -> Point:
        return self.home or self.start

    @property
    def first_heading(self) -> float:
        """Towards the area. Only plans made ahead of the dive assume it."""
        east, north = np.array(self.to_survey.centroid.coords[0]) - self.start
        return float(np.arctan2(north, east))

    @property
    def margin(self) -> float:
        """What keep-outs grow by."""
        return self.position_error + TRACKING_ERROR

    @cached_property
    def forbidden(self) -> shapely.Geometry:
        return shapely.union_all([shapely.Polygon(ring) for ring in self.keep_outs])

    @cached_property
    def to_survey(self) -> shapely.Geometry:
        return shapely.Polygon(self.area).difference(self.forbidden)

    @property
    def ground_radius(self) -> float:
        """The tightest turn over the ground, which is widest with the current astern; and a tenth to steer with."""
        return 1.1 * self.turn_radius * (1 + self.current / self.speed) ** 2

    @property
    def swath(self) -> float:
        return self.camera.swath(self.altitude)

    @property
    def lane_spacing(self) -> float:
        """Lanes overlap by the position error, within reason."""
        return float(np.clip(self.swath - self.position_error, 0.5 * self.swath, 0.9 * self.swath))

    @property
    def close_altitude(self) -> float:
        return min(self.altitude, max(self.min_altitude + 0.3, 0.6 * self.altitude))

    @property
    def close_reach(self) -> float:
        """How far to the side a close pass still shows an animal."""
        return 0.6 * self.close_altitude

    @property
    def descent_length(self) -> float:
        """The metres flown while sinking to the close altitude."""
        return (self.altitude - self.close_altitude) / self.climb_rate * self.speed

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def read_mission(path: Path) -> Mission:
    """`area` may name a GeoJSON file beside it, which then needs `origin`."""
    try:
        values = read_yaml(path)
        if isinstance(values.get("area"), str):
            if not isinstance(values.get("origin"), dict):
                raise MissionError(
                    "a GeoJSON area needs `origin: {latitude: ..., longitude: ...}`, where odometry is 0, 0"
                )
            area, keep_outs = read_geojson(path.parent / values["area"], Origin.checked(values["origin"]))
            values |= {"area": area, "keep_outs": [*keep_outs, *(values.get("keep_outs") or ())]}
        return Mission.checked(values)
    except (SettingsError, MissionError) as error:
        raise MissionError(f"{path}: {error}") from error
