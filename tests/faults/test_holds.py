import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import until
from thinktui.core.storage import holds


def waiting_call(spool):
    holds.place(spool, "job")
    return holds.Wait.begin(spool, "job", None)


def set_clock(monkeypatch, by):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + by)


def test_a_wait_ends_on_time_though_the_clock_goes_back(spool, monkeypatch):
    monkeypatch.setenv("THINKTUI_HOLD_SECONDS", "0.2")
    wait = waiting_call(spool)
    set_clock(monkeypatch, -3600)
    with wait.ending():
        until(lambda: not wait.goes_on())
    assert not list(spool.holds.iterdir())


def test_a_wait_goes_on_though_the_clock_goes_forward(spool, monkeypatch):
    wait = waiting_call(spool)
    set_clock(monkeypatch, 3600)
    assert wait.goes_on()


@pytest.mark.parametrize("is_claimed", [False, True])
def test_a_wait_that_ends_leaves_a_newer_hold(spool, is_claimed):
    with waiting_call(spool).ending():
        holds.release(spool, "job")
        holds.place(spool, "job")
        newer = holds.Wait.begin(spool, "job", None).hold if is_claimed else holds.Hold()
    assert holds.current(spool, "job") == newer


def test_a_hold_is_released_while_it_is_being_read(spool):
    """Windows refuses to delete a file for the moment that someone has it open."""

    def place_and_release():
        return [holds.place(spool, "job") or holds.release(spool, "job") for _ in range(150)]

    with ThreadPoolExecutor() as pool:
        released = pool.submit(place_and_release)
        while not released.done():
            holds.current(spool, "job")
            time.sleep(0.001)
    assert released.result() == [True] * 150
