"""The card as CuPy offers it: launches, copies and memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from threading import Condition, Lock
from typing import Any, cast

import numpy as np

from trendbandits.backends.base import Arrays
from trendbandits.kernels import cuda
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control

BYTES_A_CELL = 128  # what a batch may need for each state and arm, its temporaries included
_MOST_CELLS = 1 << 25
_WITH_MASKS = 18 / 16  # a state of two stages has two doubles, and at times two masks
_IDLE_BYTES = 1e9  # what CuPy's pool may keep between jobs


class Unavailable(Exception):
    """Why the GPU cannot do a job."""


class Card:
    """The first card that CUDA shows. Work goes on the calling thread's current stream."""

    def __init__(self) -> None:
        import cupy

        self.xp: Any = cupy
        with cupy.cuda.Device(0):
            properties = cupy.cuda.runtime.getDeviceProperties(0)
            # A missing compiler or header shows only when CuPy first compiles something.
            cupy.zeros(2).sum().get()
            # Its high priority lets a short kernel in while a long one fills the card.
            self.copying = cupy.cuda.Stream(non_blocking=True, priority=-1)
        self.name: str = properties["name"].decode()
        self._bytes: int = properties["totalGlobalMem"]
        # A simulation's batch is put together on the host, so it must fit there too.
        room = min(self._bytes / 16, memory.budget() / 4)
        self.cells = min(_MOST_CELLS, int(room / BYTES_A_CELL))  # states × arms in a batch
        self._modules: dict[int, Any] = {}
        self._kernels: dict[tuple[str, int], Any] = {}
        self._compiling, self._released = Lock(), Condition()
        self._reserved: list[float] = []

    def launch(self, name: str, arms: int, threads: int, *arguments: Any) -> None:
        """Queue a kernel with at least so many threads. Numbers go as int64 and float64."""
        with self._compiling:
            if arms not in self._modules:
                source = cuda.source(arms)
                self._modules[arms] = self.xp.RawModule(code=source, options=cuda.OPTIONS)
            if (name, arms) not in self._kernels:
                self._kernels[name, arms] = self._modules[arms].get_function(name)
        grid = -(-threads // cuda.THREADS)
        self._kernels[name, arms]((grid,), (cuda.THREADS,), arguments)

    def put(self, arrays: Arrays) -> Arrays:
        # CuPy copies through pinned memory, so the host does not wait for the card.
        if isinstance(arrays, tuple):
            return cast(Arrays, type(arrays)(*map(self.put, arrays)))
        return self.xp.asarray(arrays, order="C")

    def put_together(self, arrays: Sequence[np.ndarray]) -> list[Any]:
        """Small arrays, flattened, in one copy: each copy delays the card by microseconds."""
        starts = [0, *accumulate(-(-array.nbytes // 8) * 8 for array in arrays)]
        places = [slice(at, at + array.nbytes) for at, array in zip(starts, arrays, strict=False)]
        packed = np.zeros(starts[-1], np.uint8)
        for place, array in zip(places, arrays, strict=True):
            packed[place] = array.ravel().view(np.uint8)
        sent = self.put(packed)
        return [sent[place].view(array.dtype) for place, array in zip(places, arrays, strict=True)]

    def get(self, array: Any) -> np.ndarray:
        return array.get()

    def mark(self) -> Any:
        """An event that happens when all the work queued so far is done."""
        event = self.xp.cuda.Event(disable_timing=True)
        event.record()
        return event

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around a whole job. Turns the card's failures into `Unavailable`."""
        api = self.xp.cuda
        try:
            with api.Device(0):
                yield
        except api.memory.OutOfMemoryError as error:
            raise Unavailable(f"{self.name} ran out of memory") from error
        except (
            api.runtime.CUDARuntimeError,
            api.driver.CUDADriverError,
            api.compiler.CompileException,
        ) as error:
            raise Unavailable(f"{self.name} failed ({first_line(error)})") from error

    @contextmanager
    def reserve(self, size: float, job: str, control: Control) -> Iterator[None]:
        """Hold `size` bytes of the card and room for a batch, waiting for other jobs if need be."""
        size = _WITH_MASKS * size + BYTES_A_CELL * self.cells
        with self._released:
            while self._reserved and self._bytes >= size > self._free():
                control.check()
                self._released.wait(0.1)
            if size > (free := self._free()):
                needed, at_hand = memory.in_words(size), memory.in_words(free)
                raise Unavailable(f"{job} needs {needed} of memory and {self.name} has {at_hand}")
            self._reserved.append(size)
        try:
            yield
        finally:
            with self._released:
                self._reserved.remove(size)
                self._released.notify_all()

    def _free(self) -> float:
        free = self.xp.cuda.runtime.memGetInfo()[0] + self.xp.get_default_memory_pool().free_bytes()
        return min(free, self._bytes - sum(self._reserved))

    def tidy(self) -> None:
        """Give the memory of large jobs back to other programs, once none is running."""
        pool = self.xp.get_default_memory_pool()
        with self._released, suppress(Unavailable), self.in_use():
            if not self._reserved and pool.free_bytes() > _IDLE_BYTES:
                pool.free_all_blocks()
                self.xp.get_default_pinned_memory_pool().free_all_blocks()


def first_line(error: Exception) -> str:
    lines = (line.strip() for line in str(error).splitlines() if line.strip("= "))
    return next(lines, type(error).__name__)
