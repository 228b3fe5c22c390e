"""The card as CuPy offers it: launches, copies and memory."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from threading import Lock
from time import perf_counter
from typing import Any

import numpy as np

from trendbandits.kernels import cuda
from trendbandits.runtime import memory, rates
from trendbandits.runtime.cache import Cache
from trendbandits.runtime.control import Control
from trendbandits.runtime.reservations import Reservations

# In updates of one state. An H100 takes 5 ms for so many, and a card that is a hundred times slower
# still ends a launch well before a display's watchdog would, after about two seconds.
LAUNCH_WORK = 500_000_000
_WORK_BETWEEN_WAITS = 8 * LAUNCH_WORK
_MOST_SCRATCH = 2**32  # bytes
_IDLE_BYTES = 1e9  # what CuPy's pool may keep between jobs
_CACHE_SHARE = 0.5  # of the card; a job that needs the room takes it
_PROBE_SECONDS = 2e-3
_SMALLEST_PROBE = 1 << 12  # numbers
_PROBE_LAUNCHES = 4
_PROBE_STEPS = 256  # multiply-adds a number, where arithmetic and not memory is to be timed
ANY_ARMS = 2  # for kernels that do not depend on the number of arms


class Unavailable(Exception):
    """Why the GPU cannot do a job."""


class Card:
    """The first card that CUDA shows. Work goes on the calling thread's current stream."""

    def __init__(self) -> None:
        import cupy

        self.xp: Any = cupy
        self._modules: dict[int, Any] = {}
        self._kernels: dict[tuple[str, int], Any] = {}
        self._compiling = Lock()
        with cupy.cuda.Device(0):
            properties = cupy.cuda.runtime.getDeviceProperties(0)
            # A missing compiler or header shows only when something is compiled, ours or CuPy's.
            numbers = cupy.arange(2, dtype=float)
            self.launch("probe", arms=ANY_ARMS, threads=2, numbers=numbers, size=2, steps=1)
            numbers.get()
            # Its high priority lets a short kernel in while a long one fills the card.
            self.copying = cupy.cuda.Stream(non_blocking=True, priority=-1)
        self.name: str = properties["name"].decode()
        total: int = properties["totalGlobalMem"]
        # A simulation's batch is put together on the host, so it must fit there too.
        self.scratch = int(min(_MOST_SCRATCH, total / 16, memory.budget() / 4))
        self.capacity = 0.98 * total - self.scratch  # for one job, after CUDA's own needs
        self.cache = Cache(lambda: _CACHE_SHARE * total)
        self._reservations = Reservations(capacity=lambda: total, free=self._free)
        self._queued = 0.0
        self._last_mark = self.mark()

    def launch(self, name: str, *, arms: int, threads: int, **arguments: Any) -> None:
        """Queue a kernel with at least so many threads.

        The arguments are named as in its source; see `cuda.in_order`. Numbers go as int64 and
        float64.
        """
        kernel = self._compiled(name, arms)
        grid = math.ceil(threads / cuda.THREADS)
        kernel((grid,), (cuda.THREADS,), cuda.in_order(name, arguments))

    def _compiled(self, name: str, arms: int) -> Any:
        with self._compiling:
            if arms not in self._modules:
                source = cuda.source(arms)
                self._modules[arms] = self.xp.RawModule(code=source, options=cuda.OPTIONS)
            if (name, arms) not in self._kernels:
                try:
                    self._kernels[name, arms] = self._modules[arms].get_function(name)
                except RuntimeError as error:  # how CuPy tells of a missing NVRTC or header
                    raise Unavailable(f"CuPy cannot compile ({first_line(error)})") from error
            return self._kernels[name, arms]

    def keep_up(self, work: float) -> None:
        """Now and then wait for earlier work, so that progress is true and Cancel prompt."""
        self._queued += work
        if self._queued >= _WORK_BETWEEN_WAITS:
            earlier = self._last_mark
            self._last_mark = self.mark()
            self._queued = 0.0
            earlier.synchronize()

    def put(self, arrays: Sequence[np.ndarray], *, lasting: bool = False) -> list[Any]:
        """Send arrays up in one copy, and return them flattened.

        CuPy copies through pinned memory, and does not wait.
        """
        places = []
        size = 0
        for array in arrays:
            places.append(slice(size, size + array.nbytes))
            size += 8 * math.ceil(array.nbytes / 8)  # so that the next is aligned
        packed = np.zeros(size, np.uint8)
        for place, array in zip(places, arrays, strict=True):
            packed[place] = array.ravel().view(np.uint8)
        sent = self.xp.asarray(packed)
        if lasting:
            kept = self.lasting(size, np.uint8)
            self.xp.copyto(kept, sent)
            sent = kept
        return [sent[place].view(array.dtype) for place, array in zip(places, arrays, strict=True)]

    def get(self, array: Any) -> np.ndarray:
        return array.get()

    def lasting(self, shape: Any, dtype: Any = float) -> Any:
        """An array outside CuPy's pool, where it might be cut from a large block and pin that."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        pointer = self.xp.cuda.MemoryPointer(self.xp.cuda.Memory(size), 0)
        return self.xp.ndarray(shape, dtype, pointer)

    def mark(self) -> Any:
        """An event that happens when all the work queued so far is done."""
        event = self.xp.cuda.Event(disable_timing=True)
        event.record()
        return event

    @cached_property
    def slowness(self) -> float:
        """What an H100's seconds are multiplied by, for weaker memory or float64 arithmetic."""
        with self.in_use():
            in_memory = self._probe(steps=1) / rates.CARD_COPIED_NUMBER.seconds()
            arithmetic = rates.CARD_MULTIPLY_ADD * _PROBE_STEPS
            in_arithmetic = self._probe(steps=_PROBE_STEPS) / arithmetic.seconds()
        return max(1.0, in_memory, in_arithmetic)

    def _probe(self, steps: int) -> float:
        """The seconds for one number, from ever larger launches until those take long enough."""
        size = _SMALLEST_PROBE
        while True:
            numbers = self.xp.zeros(size)
            self.mark().synchronize()
            start = perf_counter()
            for _ in range(_PROBE_LAUNCHES):
                self.launch(
                    "probe", arms=ANY_ARMS, threads=size, numbers=numbers, size=size, steps=steps
                )
            self.mark().synchronize()
            seconds = perf_counter() - start
            long_enough = seconds >= _PROBE_SECONDS and size > _SMALLEST_PROBE
            if long_enough or 4 * numbers.nbytes > self.scratch:
                return seconds / (_PROBE_LAUNCHES * size)
            size *= 4

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Goes around a whole job, and turns the card's failures into `Unavailable`."""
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

    def reserve(self, size: float, job: str, control: Control) -> AbstractContextManager[None]:
        """Hold `size` bytes of the card and its scratch, waiting for other jobs if need be."""
        size += self.scratch

        def refuse(at_hand: float) -> Unavailable:
            needed = memory.in_words(size)
            free = memory.in_words(at_hand)
            return Unavailable(f"{job} needs {needed} of memory and {self.name} has {free}")

        return self._reservations.hold(size, control, refuse)

    def _free(self, wanted: float) -> float:
        """The pool's idle bytes count only once released: some are parts of blocks in use."""
        runtime = self.xp.cuda.runtime
        for release in (self.xp.get_default_memory_pool().free_all_blocks, self.cache.clear):
            if wanted > runtime.memGetInfo()[0]:
                release()
        return runtime.memGetInfo()[0]

    def tidy(self) -> None:
        """Give the memory of large jobs back, to waiting jobs and to other programs."""
        pool = self.xp.get_default_memory_pool()
        with suppress(Unavailable), self.in_use():
            if pool.free_bytes() > _IDLE_BYTES:
                pool.free_all_blocks()
                self.xp.get_default_pinned_memory_pool().free_all_blocks()


def first_line(error: Exception) -> str:
    lines = (line.strip() for line in str(error).splitlines() if line.strip("= "))
    return next(lines, type(error).__name__)
