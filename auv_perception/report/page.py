"""The dive report: one page that opens offline, with the objects as CSV and GeoJSON beside it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
import shapely

from auv_perception.files import written_whole
from auv_perception.observation import LABELS
from auv_perception.report.objects import FoundObject, Voyage, joined_objects, tracks_in
from auv_perception.report.tables import object_row, pipe_line, write_csv, write_geojson
from auv_perception.results.folder import DETECTIONS, PICTURES, read_records, read_run
from auv_perception.results.odometry import read_odometry
from auv_perception.results.records import FrameRecord
from auv_perception.survey.mission import CameraMount, Mission

REPORT = "report.html"
_TIMELINE_BINS = 400


def write_report(folder: Path, mission: Mission | None = None) -> Path:
    """The mission gives the camera's mount, the odometry's convention and the origin; else defaults hold."""
    run, problems = read_run(folder), Counter[str]()
    frames: list[tuple[float, ...]] = []  # The stamp, and the best score of each label.

    def records() -> Iterator[FrameRecord]:
        for record in read_records(folder / DETECTIONS):
            frames.append(
                (
                    record.stamp,
                    *(
                        max((item.score for item in record.detections if item.label == label), default=0)
                        for label in LABELS
                    ),
                )
            )
            problems.update(["unreadable"] if record.error else record.problems)
            yield record

    objects, voyage = tracks_in(records(), folder), None
    mount = mission.camera if mission else CameraMount()
    if (odometry := read_odometry(folder)) is not None:
        voyage = Voyage(odometry, mount, mission.odometry if mission else "enu")
        objects = joined_objects(objects, voyage)
    rows = [object_row(number, found) for number, found in enumerate(objects, 1)]
    write_csv(rows, folder / "objects.csv")
    write_geojson(objects, rows, mission.origin if mission else None, folder / "objects.geojson")
    table = np.reshape(frames, (-1, 1 + len(LABELS)))
    data = {
        "results": str(folder.resolve()),
        "job": run.job,
        "objects": [_card(found, row) for found, row in zip(objects, rows, strict=True)],
        "timeline": _timeline(table),
        "map": _map(voyage, mount, mission) if voyage else None,
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader("auv_perception.report", "."), autoescape=True)
    counts = Counter(found.label for found in objects)
    page = templates.get_template(REPORT).render(
        name=Path(run.input).name or folder.resolve().name,
        run=run,
        frames=len(table),
        counts=counts,
        problems=problems.most_common(20),
        data=data,
    )
    with written_whole(folder / REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8")
    return folder / REPORT


def _card(found: FoundObject, row: dict[str, Any]) -> dict[str, Any]:
    picture = f"{PICTURES}/{quote(found.pictured.frame)}.jpg" if found.pictured else None
    return row | {
        "tracks": found.tracks,
        "picture": picture,
        "line": pipe_line(found).round(2).tolist() if found.label == "pipe" else [],
    }


def _timeline(table: np.ndarray) -> dict[str, Any]:
    """The best score of each label in equal stretches of time."""
    start, span = (table[:, 0].min(), np.ptp(table[:, 0])) if len(table) else (0.0, 0.0)
    best = np.zeros((max(1, min(len(table), _TIMELINE_BINS)), len(LABELS)))
    np.maximum.at(best, np.rint((table[:, 0] - start) / (span or 1) * (len(best) - 1)).astype(int), table[:, 1:])
    return {"start": start, "span": span, **dict(zip(LABELS, best.T.round(2).tolist(), strict=True))}


def _map(voyage: Voyage, mount: CameraMount, mission: Mission | None) -> dict[str, Any]:
    line = shapely.LineString(voyage.points[[0, *range(len(voyage.points))], :2]).simplify(
        0.05, preserve_topology=False
    )
    altitudes = voyage.altitudes[voyage.altitudes > 0]
    swath = mount.swath(float(np.median(altitudes))) if len(altitudes) else 0
    return {
        "track": shapely.get_coordinates(line).round(2).tolist(),
        "swath": swath,
        "area": mission.area if mission else [],
        "keepOuts": mission.keep_outs if mission else [],
    }
