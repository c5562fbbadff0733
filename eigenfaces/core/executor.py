"""One `map` for all per-block work: here, on threads or processes, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from threading import Lock, Thread, current_thread
from typing import TYPE_CHECKING, Any, TypeVar

from eigenfaces.core.progress import display
from eigenfaces.errors import EigenfacesError, LimitError, UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Work that is already on a worker starts no more threads.
_WORKER_NAME = "eigenfaces-worker"
_MOST_PROCESSES = 8
# A new process may run the main script again, so only the command line allows them.
may_start_processes: ContextVar[bool] = ContextVar("may_start_processes", default=False)
# In a worker process. It may be large, so it is sent once and not with each task.
_own_work: ContextVar[Callable[[Any], Any]] = ContextVar("own_work")


@dataclass(frozen=True)
class _Pool:
    executor: "Executor"
    width: int

    def map(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        # Executor.map would take every task, and so every block, into memory at once.
        pending = deque()  # type: ignore[var-annotated]
        try:
            for task in tasks:
                pending.append(self.executor.submit(work, task))
                while pending and (len(pending) > self.width or pending[0].done()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


class _OneBlasThread:
    """BLAS has one limit for the whole process, so the last task to end puts it back.

    threadpoolctl lets only the thread that set a limit lift it, so one thread does both.
    """

    def __init__(self) -> None:
        self._lock, self._running = Lock(), 0

    def run(self, blas: Any, work: Callable[[Task], Outcome], task: Task) -> Outcome:
        from concurrent.futures import ThreadPoolExecutor

        with self._lock:
            if not self._running:
                self._keeper = ThreadPoolExecutor(1)
                self._limit = self._keeper.submit(blas.limit, limits=1).result()
            self._running += 1
        try:
            return work(task)
        finally:
            with self._lock:
                self._running -= 1
                if not self._running:
                    self._keeper.submit(self._limit.restore_original_limits)
                    self._keeper.shutdown()


_one_blas_thread = _OneBlasThread()
_cluster: ContextVar[_Pool | None] = ContextVar("cluster", default=None)


def on_cluster() -> bool:
    return _cluster.get() is not None


def may_travel() -> bool:
    """Whether work may be pickled and sent to another process."""
    return on_cluster() or may_start_processes.get()


def run(
    work: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    *,
    threads: bool = False,
    processes: bool = False,
) -> Iterator[Outcome]:
    """Yield `work(task)` for each task, in order.

    `threads` is for work that releases the interpreter lock but uses one core at a time.
    `processes` is for long work that holds the lock.
    """
    if pool := _cluster.get():
        yield from pool.map(work, tasks)
    elif processes and CORES > 1 and may_start_processes.get():
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        from threadpoolctl import threadpool_limits

        count = min(CORES, _MOST_PROCESSES)
        # BLAS's own threads would spin here, against the workers.
        with threadpool_limits(1), ProcessPoolExecutor(count, None, _as_worker, (work,)) as workers:
            try:
                yield from _Pool(workers, 8 * count).map(_do_own_work, tasks)
            except BrokenProcessPool as error:
                raise LimitError("A worker was killed, perhaps for memory. Free some.") from error
    elif threads and CORES > 1 and not current_thread().name.startswith(_WORKER_NAME):
        from concurrent.futures import ThreadPoolExecutor

        from threadpoolctl import ThreadpoolController

        blas = ThreadpoolController().select(user_api="blas")
        with ThreadPoolExecutor(CORES, _WORKER_NAME) as executor:
            limited = partial(_one_blas_thread.run, blas, work)
            yield from _Pool(executor, 2 * CORES).map(limited, tasks)
    else:
        yield from map(work, tasks)


def _do_own_work(task: Any) -> Any:
    return _own_work.get()(task)


def _as_worker(work: Callable[[Any], Any]) -> None:
    """Use one core, leave Ctrl-C to the parent, and end with it even if it is killed."""
    import multiprocessing
    import signal

    import numpy  # noqa: F401 - loads BLAS
    from threadpoolctl import threadpool_limits

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    _own_work.set(work)
    current_thread().name = _WORKER_NAME
    may_start_processes.set(False)
    display.set(None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    Thread(target=end_with, args=[multiprocessing.parent_process()], daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Run the work inside this block on the Dask scheduler at `address`.

    Parameters
    ----------
    address : str
        Such as ``"tcp://127.0.0.1:8786"``.
    """
    if not (isinstance(address, str) and address):
        raise UsageError(f"A scheduler's address is text, as in tcp://HOST:8786, not {address!r}.")
    try:
        from distributed import Client
    except ImportError as error:
        raise EigenfacesError(
            'A cluster needs Dask. Install the cluster extra: pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EigenfacesError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise EigenfacesError(
                f"The scheduler has no workers. Start one with `dask worker {address}`."
            )
        token = _cluster.set(_Pool(client.get_executor(pure=False), 2 * threads))
        try:
            yield
        finally:
            _cluster.reset(token)
