"""A loss as the kernels take it: compiled if it is bundled, and otherwise called back in NumPy."""

import ctypes
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np

from rootn.arguments import Array
from rootn.estimators.data import Rows
from rootn.estimators.losses import Loss, compiled_form
from rootn.estimators.smooth.derivatives import Callback
from rootn.estimators.smooth.passes import CURVATURE, ETA, FIELDS, SLOPE, CompiledLoss
from rootn.estimators.smooth.products import aligned


@contextmanager
def compiled(loss: Loss, rows: Rows) -> Iterator[tuple[CompiledLoss, Array]]:
    """The loss, and room for the fields of its rows."""
    m = rows.X.shape[1]
    fields = aligned(FIELDS, m)
    raised: list[BaseException] = []

    # An exception cannot cross the kernel: NaN makes it give up, and it is raised after. Ctrl-C
    # could strike a function before its `try`, but a generator resumes inside it.
    def differentiating() -> Generator[None, int, None]:
        try:
            while True:
                replication, degree = divmod((yield), 4)
                derivative = loss.derivative if degree == SLOPE else loss.curvature
                fields[degree, :m] = derivative(rows.y[replication % len(rows.y)], fields[ETA, :m])
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
        while True:
            fields[[SLOPE, CURVATURE]] = np.nan
            yield

    # A ctypes callback lives until the cycle collector runs. Once closed, it keeps no rows alive.
    with closing(differentiating()) as requests:
        next(requests)
        callback = Callback(requests.send)
        yield (*compiled_form(loss), ctypes.c_void_p.from_buffer(callback).value or 0), fields
    if raised:
        raise raised[0]
