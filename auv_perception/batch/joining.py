"""From a job's chunks to its finished results."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from statistics import median

from auv_perception.batch.job import Job
from auv_perception.errors import RecordingError
from auv_perception.recordings.bag import Bag
from auv_perception.recordings.recording import Recording
from auv_perception.results.folder import DETECTIONS, UNFINISHED, Run, finish, read_records, remove
from auv_perception.results.odometry import OdometryLog, navigation_topics
from auv_perception.results.records import FrameRecord
from auv_perception.tracking import Tracker

log = logging.getLogger(__name__)


def join_chunks(job: Job, recording: Recording) -> str:
    """Returns a line that sums the results up."""
    notes = [json.loads(job.notes_of(chunk).read_text()) for chunk in job.chunks]
    seconds = [note["seconds"] for note in notes if note["seconds"] is not None]
    if not seconds:
        first = next(read_records(job.lines_of(0)), None)
        remove(job.out / UNFINISHED)
        raise RecordingError(f"no frame of {job.source} could be read: {first.error if first else 'it holds none'}")
    losses = list(dict.fromkeys(loss for note in notes for loss in note["losses"]))
    health = notes[0]["health"] | {"processing (ms)": f"{1000 * median(seconds):.0f}"}
    run = Run(
        input=str(job.source), job=job.fingerprint, settings=job.settings.model_dump(), health=health, losses=losses
    )
    if isinstance(recording, Bag):
        odometry = OdometryLog()
        for _, message in recording.files.messages(navigation_topics(recording.files)):
            if message is not None:
                odometry.add(message)
        odometry.write(job.out / UNFINISHED)
    counts = Counter[str]()
    finish(job.out, run, _tracked(job, counts))
    for loss in losses:
        log.warning("%s", loss)
    unreadable = f", {counts['unreadable']} unreadable" if counts["unreadable"] else ""
    found = f"{counts['pipe']} with a pipe, {counts['camouflage']} with an animal"
    return f"{counts['frames']} frames, {found}{unreadable}: {job.out / DETECTIONS}"


def _tracked(job: Job, counts: Counter[str]) -> Iterator[FrameRecord]:
    tracker, told = Tracker(), set[str]()
    for record in (record for chunk in job.chunks for record in read_records(job.lines_of(chunk))):
        counts.update(
            {"frames", *(item.label for item in record.detections), *(["unreadable"] if record.error else [])}
        )
        if not record.error:
            for item, tracked in zip(record.detections, tracker.update(record.observation()).detections, strict=True):
                item.id = tracked.id
        for problem in filter(None, (*record.problems, record.error)):
            if problem not in told and len(told) < 10:
                log.warning("frame %s: %s", record.frame, problem)
                told.add(problem)
        yield record
