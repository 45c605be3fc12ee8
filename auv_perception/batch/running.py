"""Many recordings, here or on Dask. One that fails does not stop the others."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from auv_perception.batch.job import Job, loaded
from auv_perception.batch.joining import join_chunks
from auv_perception.errors import PerceptionError, RecordingError, one_line
from auv_perception.network.store import models_fingerprint
from auv_perception.progress import progress_bar
from auv_perception.recordings.opening import open_recording
from auv_perception.recordings.recording import Recording
from auv_perception.results.folder import DETECTIONS, check_free, read_run
from auv_perception.settings import Settings

if TYPE_CHECKING:
    from distributed import LocalCluster

Outcome = tuple[Path, str | Exception]  # The results folder, and a summary or what went wrong.


def folders_for(sources: Sequence[Path], out: Path) -> dict[Path, Path]:
    """With several recordings, each gets a folder named by as much of its path as tells it from the others."""
    paths = list(dict.fromkeys(source.resolve() for source in sources))
    if len(paths) == 1:
        return {paths[0]: out.resolve()}
    choices = [
        [
            path.stem if path.is_file() else path.name,
            *("_".join(path.parts[-count:]) for count in range(1, len(path.parts))),
        ]
        for path in paths
    ]
    uses = Counter(name for names in choices for name in set(names))
    return {
        path: out.resolve() / next((name for name in names if uses[name] == 1), f"{names[-1]}_")
        for path, names in zip(paths, choices, strict=True)
    }


def detect_all(
    folders: Mapping[Path, Path],
    settings: Settings,
    masks: bool = False,
    overlays: bool = False,
    overwrite: bool = False,
    workers: int | str | None = None,
) -> Iterator[Outcome]:
    """`workers` is a number of local ones, a scheduler's address, or None to work in this process."""
    jobs, models = [], models_fingerprint(settings)
    settings = settings.changed({"threads": 1}) if workers and not settings.threads else settings
    opened = lru_cache(maxsize=1)(partial(open_recording, settings=settings))  # Opening may unpack a whole bag.
    for source, out in folders.items():
        try:
            job = Job(source, out, settings, models, opened(source).count, masks, overlays)
            if (
                len(folders) > 1
                and not overwrite
                and (out / DETECTIONS).exists()
                and read_run(out).job == job.fingerprint
            ):
                yield out, f"done before: {out / DETECTIONS}"
                continue
            check_free(out, overwrite, source)
            jobs.append(job)
        except (PerceptionError, OSError) as error:
            yield out, error
    if jobs and not isinstance(workers, str):
        loaded(settings, models)  # A bad model is one error, not one for each recording.
    to_do = {job: job.resume() for job in jobs}
    for job, failure in _on_dask(to_do, workers) if workers and jobs else _in_turn(to_do, opened):
        try:
            yield job.out, failure or join_chunks(job, opened(job.source))
        except (PerceptionError, OSError) as error:
            yield job.out, error


def _in_turn(
    to_do: Mapping[Job, list[int]], opened: Callable[[Path], Recording]
) -> Iterator[tuple[Job, Exception | None]]:
    for job, chunks in to_do.items():
        try:
            if chunks:
                with progress_bar(job.source.name, job.count - chunks[0] * job.chunk_size) as advance:
                    job.run(opened(job.source), job.chunks[chunks[0] :], advance)
        except (PerceptionError, OSError) as error:
            yield job, error
        else:
            yield job, None


def local_cluster(workers: int) -> "LocalCluster":
    import dask
    from distributed import LocalCluster

    logging.getLogger("distributed").setLevel(logging.WARNING)
    # Dask's threshold makes workers, and every later child process, fetch each image's memory from the system anew.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
        )


def _on_dask(to_do: Mapping[Job, list[int]], workers: int | str) -> Iterator[tuple[Job, Exception | None]]:
    from distributed import Client, as_completed

    yield from ((job, None) for job, chunks in to_do.items() if not chunks)
    with ExitStack() as cleanup:
        if isinstance(workers, int):
            workers = cleanup.enter_context(local_cluster(workers)).scheduler_address
        try:
            client = cleanup.enter_context(Client(workers, timeout=10))
        except (OSError, ValueError) as error:
            raise PerceptionError(f"no Dask scheduler answers at {workers}: {one_line(error)}") from error
        futures = {
            client.submit(job.run_apart, chunk, pure=False): job for job, chunks in to_do.items() for chunk in chunks
        }
        waiting = Counter(futures.values())  # The chunks of each job that has no outcome yet.
        with progress_bar("chunks", len(futures)) as advance:
            for future in as_completed(futures):
                advance()
                job, failure = futures.pop(future), future.exception()
                if job not in waiting:
                    continue
                waiting[job] -= 1
                if failure or not waiting[job]:
                    del waiting[job]
                    yield job, RecordingError(f"{job.source}: {one_line(failure)}") if failure else None
