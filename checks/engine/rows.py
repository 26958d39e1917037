"""Rows of numbers that grow by blocks. Once they are many, a temporary file holds them."""

import tempfile
import weakref
from typing import IO

import numpy as np

from rootn.arguments import Array

#: The most numbers to hold in memory, and to read at once where they can be read in parts.
MOST_HELD = 2**21


class Rows:
    def __init__(self) -> None:
        self.count = self.width = 0
        self._blocks: list[Array] = []
        self._file: IO[bytes] | None = None

    def append(self, block: Array) -> None:
        self.width = block.shape[1]
        if self._file:
            self._write(self._file, self.count, [block])
        elif (self.count + len(block)) * self.width > MOST_HELD:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, file.close)
            self._write(file, 0, [*self._blocks, block])
            self._file, self._blocks = file, []
        else:
            self._blocks.append(block)
        self.count += len(block)

    def between(self, start: int, stop: int) -> Array:
        if self._file:
            rows = np.empty((stop - start, self.width))
            self._file.seek(8 * start * self.width)
            self._file.readinto(rows)  # type: ignore[attr-defined]
            return rows
        if self._blocks[1:]:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0][start:stop]

    def _write(self, file: IO[bytes], start: int, blocks: list[Array]) -> None:
        file.seek(8 * start * self.width)
        file.writelines(block.astype(np.float64).tobytes() for block in blocks)
