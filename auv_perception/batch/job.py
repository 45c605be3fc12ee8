"""One recording's work, cut into chunks that can run anywhere and need not run twice."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from statistics import median

from auv_perception import __version__
from auv_perception.camera.frame import Frame, UnreadableFrame
from auv_perception.files import written_whole
from auv_perception.network.inference import OnnxNetwork
from auv_perception.observation import LABELS
from auv_perception.overlay import draw_overlay
from auv_perception.perception import Perception
from auv_perception.recordings.opening import open_recording
from auv_perception.recordings.recording import Recording
from auv_perception.results.folder import UNFINISHED, BestPictures, add_picture, remove
from auv_perception.results.records import FrameRecord
from auv_perception.settings import Settings
from auv_perception.tracking import Tracker

# A chunk of a bag is reached by reading past the earlier ones, so there must not be many.
_MOST_CHUNKS, _LEAST_CHUNK = 12, 8


@lru_cache(maxsize=1)
def loaded(settings: Settings, fingerprint: str = "") -> Perception:
    """A worker keeps its models from one chunk to the next, unless their `fingerprint` has changed."""
    return Perception(settings)


@dataclass(frozen=True)
class Job:
    source: Path
    out: Path
    settings: Settings
    models: str  # Their fingerprint.
    count: int
    masks: bool
    overlays: bool

    @property
    def fingerprint(self) -> str:
        files = sorted(self.source.iterdir()) if self.source.is_dir() else [self.source]
        stats = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
        facts = (
            __version__,
            self.source,
            stats,
            self.settings.model_dump(exclude={"threads"}),
            self.models,
            self.masks,
            self.overlays,
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    @property
    def chunk_size(self) -> int:
        return max(_LEAST_CHUNK, -(-self.count // _MOST_CHUNKS))

    @property
    def chunks(self) -> range:
        return range(max(1, -(-self.count // self.chunk_size)))

    def lines_of(self, chunk: int) -> Path:
        return self.out / UNFINISHED / f"{chunk}.jsonl"

    def notes_of(self, chunk: int) -> Path:
        """Written last, so it also says that the chunk is done."""
        return self.lines_of(chunk).with_suffix(".json")

    def resume(self) -> list[int]:
        """Keep what the same job has left, clear anything else away, and return the chunks still to do."""
        mark = self.out / UNFINISHED / self.fingerprint
        if not mark.exists():
            remove(mark.parent)
            mark.parent.mkdir(parents=True)
            mark.touch()
        return [chunk for chunk in self.chunks if not self.notes_of(chunk).exists()]

    def run_apart(self, chunk: int) -> None:
        """On a worker, which has to open the recording itself."""
        self.run(open_recording(self.source, self.settings), range(chunk, chunk + 1))

    def run(self, recording: Recording, chunks: range, advance: Callable[[], None] = lambda: None) -> None:
        """Work through neighbouring chunks in one pass over the recording."""
        perception = loaded(self.settings, self.models)
        frames = recording.frames(span=slice(chunks.start * self.chunk_size, None))
        for chunk in chunks:
            seconds: list[float] = []
            # A video's count may be off, so the last chunk takes whatever there is.
            own = frames if chunk == self.chunks[-1] else islice(frames, self.chunk_size)
            with written_whole(self.lines_of(chunk)) as scratch, scratch.open("w", encoding="utf-8") as lines:
                for record in self._records(own, perception, seconds):
                    lines.write(record.line())
                    advance()
            network = perception.network if isinstance(perception.network, OnnxNetwork) else None
            health = {"network": network.path.name, "provider": network.provider} if network else {"network": "off"}
            with written_whole(self.notes_of(chunk)) as scratch:
                scratch.write_text(
                    json.dumps(
                        {"health": health, "losses": recording.losses, "seconds": median(seconds) if seconds else None}
                    )
                )

    def _records(
        self, frames: Iterator[Frame | UnreadableFrame], perception: Perception, seconds: list[float]
    ) -> Iterator[FrameRecord]:
        # These ids only choose the pictures; the lasting ones are given when the chunks are joined.
        folder, tracker, pictures = self.out / UNFINISHED, Tracker(), BestPictures(self.out / UNFINISHED)
        for frame in frames:
            if isinstance(frame, UnreadableFrame):
                yield FrameRecord.of(frame)
                continue
            observation = tracker.update(perception.process(frame))
            seconds.append(sum(observation.seconds.values()))
            pictures.offer(frame.left, observation)
            for label in LABELS if self.masks else ():
                add_picture(folder / "masks" / label / f"{frame.name}.png", observation.mask(label))
            if self.overlays and observation.detections:
                add_picture(
                    folder / "overlays" / f"{frame.name}.jpg", draw_overlay(frame.left.bgr, observation, with_ids=False)
                )
            yield FrameRecord.of(observation)
        pictures.close()
