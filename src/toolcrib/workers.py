"""Run jobs in worker processes while the caller does other work."""

import errno
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

FEWEST_JOBS = 200  # below this, starting the workers costs more than they save
_MOST_WORKERS = 4

_work: Callable[[Any], Any]  # in a worker, what it does with a job


@contextmanager
def in_background(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Iterator[Result]]:
    """Yield the results, in order. `work` may run in another process, so it must have no side effects."""
    # Only a forked worker has the registry without loading it again, and only on Linux is forking safe.
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1
    if len(jobs) < FEWEST_JOBS or workers == 1:
        yield map(work, jobs)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _init_worker, (lambda index: work(jobs[index]),))
    try:
        yield pool.map(_run_job, range(len(jobs)), chunksize=25)
    except BrokenExecutor as error:
        raise ChildProcessError(errno.ECHILD, "a worker process was killed, perhaps because memory ran out") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _init_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # Searching what was inherited would copy its memory. Each job's own cycles cost least to collect while young.
    gc.freeze()
    gc.set_threshold(4000, 1_000_000)
    # Only the main process handles Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent dies. The worker would otherwise wait for ever, holding the build's lock."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_job(index: int) -> Any:
    return _work(index)
