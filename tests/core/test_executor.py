import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np  # noqa: F401 - loads BLAS
import pytest
from threadpoolctl import ThreadpoolController

from eigenfaces.core import executor
from eigenfaces.errors import UsageError


@pytest.fixture
def limits(monkeypatch):
    """A call that gives BLAS's thread limits, which start at 2."""
    monkeypatch.setattr(executor, "CORES", 2)
    blas = ThreadpoolController().select(user_api="blas")
    if not blas.info():
        pytest.skip("this BLAS has no thread limit")
    # While the thread that set a limit lives, threadpoolctl lets no other change it.
    with ThreadPoolExecutor(1) as thread:
        limit = thread.submit(blas.limit, limits=2).result()
    yield lambda: {each["num_threads"] for each in blas.info()}
    with ThreadPoolExecutor(1) as thread:
        thread.submit(limit.restore_original_limits)


def test_overlapping_calls_leave_the_blas_limit_as_it_was(limits):
    """The call that starts first also ends first, which nested save-and-restore gets wrong."""
    first_started, second_started = threading.Event(), threading.Event()

    def first(_):
        first_started.set()
        second_started.wait(30)

    def second(_):
        second_started.set()
        other.join(30)
        return limits()

    other = threading.Thread(target=lambda: list(executor.run(first, [0], threads=True)))
    other.start()
    first_started.wait(30)
    assert list(executor.run(second, [0], threads=True)) == [{1}]
    assert limits() == {2}


def test_a_paused_or_failed_call_holds_no_limit(limits):
    paused = executor.run(abs, [1], threads=True)
    assert (next(paused), limits()) == (1, {2})
    with pytest.raises(TypeError):
        list(executor.run(abs, ["text"], threads=True))
    assert limits() == {2}


@pytest.mark.parametrize("address", [None, "", 8786])
def test_a_cluster_needs_an_address(address):
    with pytest.raises(UsageError, match="address is text"), executor.cluster(address):
        pass
