"""Timing things in turns, so that all meet the same machine."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
MEDIAN, SLOWEST = "median (ms)", "99th percentile (ms)"


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def in_turns(runs: Mapping[str, Callable[[Item], object]], items: Iterable[Item]) -> dict[str, list[float]]:
    seconds = defaultdict(list)
    for item in items:
        for name, run in runs.items():
            seconds[name].append(seconds_of(partial(run, item)))
    return dict(seconds)


def spread(seconds: Sequence[float]) -> dict[str, float]:
    return {MEDIAN: 1000 * float(np.median(seconds)), SLOWEST: 1000 * float(np.quantile(seconds, 0.99))}


@contextmanager
def on_one_core() -> Iterator[None]:
    """Also for the processes that are started meanwhile."""
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {max(cores)})
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)
        cv2.setNumThreads(threads)
