"""A loss that the kernels call back in NumPy."""

import _thread
import gc
import signal
import threading

import numpy as np
import pytest

from rootn.estimators import L1, Loss, fit_path


class Quartic(Loss):
    def value(self, y, eta):
        return (y - eta) ** 2 + (y - eta) ** 4

    def derivative(self, y, eta):
        return 2 * (eta - y) + 4 * (eta - y) ** 3

    def curvature(self, y, eta):
        return 2 + 12 * (eta - y) ** 2


@pytest.fixture
def interruptible():
    """A background job inherits an ignored SIGINT, and the collector's callbacks can swallow it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()
    yield
    signal.signal(signal.SIGINT, before)
    gc.enable()


def test_ctrl_c_is_never_lost_between_the_kernel_and_the_loss(interruptible):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 60)), rng.normal(size=500)

    def fit(times, timer=None):
        if timer:
            timer.start()
        for _ in range(times):
            fit_path(X, y, loss=Quartic(), penalty=L1(), lambdas=np.linspace(0, 1, 33))

    fit(1)
    for delay in np.linspace(0.005, 0.03, 8):
        with pytest.raises(KeyboardInterrupt):
            fit(1000, threading.Timer(delay, _thread.interrupt_main))
