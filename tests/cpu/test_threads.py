"""The shared pool."""

import multiprocessing
import threading

import pytest

from passwright_reference import threads


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("PASSWRIGHT_THREADS", "3")


def meet():
    """Finishes only if three threads work at once."""
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(threads.each(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_results_keep_their_order_also_when_calls_nest():
    assert threads.each(lambda n: sum(threads.each(abs, range(n))), range(40)) == [n * (n - 1) // 2 for n in range(40)]


def test_the_first_items_exception_is_raised():
    def fail(n):
        raise IndexError(n)

    with pytest.raises(IndexError, match=r"^0$"):
        threads.each(fail, range(9))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    meet()
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join()
    assert child.exitcode == 0
