"""Threads and progress for long loops."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import length_hint
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")
Part = tuple[int, int]  # of work that several jobs share: this job's number, and how many there are
WHOLE = (0, 1)
PROGRESS_INTERVAL_S = 10


def share(items: Sequence[Item], part: Part) -> Sequence[Item]:
    return items[len(items) * part[0] // part[1] : len(items) * (part[0] + 1) // part[1]]


def threads() -> int:
    """The job's threads, which Snakemake passes in the environment, or else all cores."""
    return int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last > PROGRESS_INTERVAL_S:
            log.info("%s: %d of %d", what, done, total)
            last = time.monotonic()


def mapped(
    work: Callable[[Item], Result], items: Iterable[Item], what: str, total: int = 0
) -> Iterator[Result]:
    """Results in order, from all threads. Only a few are ever waiting, which bounds memory."""

    def results() -> Iterator[Result]:
        with ThreadPoolExecutor(threads()) as pool:
            waiting: deque[Future[Result]] = deque()
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 2 * threads():
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    return progress(results(), length_hint(items, total), what)


def for_each(work: Callable[[Item], object], items: Sequence[Item], what: str) -> None:
    deque(mapped(work, items, what), maxlen=0)
