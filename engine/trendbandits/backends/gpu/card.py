"""The card as CuPy offers it: launches, copies and memory."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from threading import Lock
from typing import Any

import numpy as np

from trendbandits.kernels import cuda
from trendbandits.runtime import memory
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
_OUT_OF_MEMORY = 2  # the status of such an error, from both the runtime and the driver
ANY_ARMS = 2  # for kernels that do not depend on the number of arms


class Unavailable(Exception):
    """Why the GPU cannot do a job."""


class Card:
    """The first card that CUDA shows. Work goes on the calling thread's current stream."""

    def __init__(self) -> None:
        import cupy

        self.xp: Any = cupy
        self.retired = ""  # why the card gets no more jobs
        self._modules: dict[int, dict[str, Any]] = {}  # the kernels, by arms and name
        self._compiling: dict[int, Lock] = {}  # by arms
        self._growing = Lock()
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
        self.description = (
            f"{self.name}, {memory.in_words(total)}, "
            f"compute capability {properties['major']}.{properties['minor']}; "
            f"CuPy {cupy.__version__}, CUDA {_dotted(cupy.cuda.runtime.runtimeGetVersion())}, "
            f"a driver for CUDA {_dotted(cupy.cuda.runtime.driverGetVersion())}"
        )
        # A simulation's batch is put together on the host, so it must fit there too.
        self.scratch = int(min(_MOST_SCRATCH, total / 16, memory.budget() / 4))
        self.capacity = 0.98 * total - self.scratch  # for one job, after CUDA's own needs
        self._resident_threads: int = (
            properties["multiProcessorCount"] * properties["maxThreadsPerMultiProcessor"]
        )
        self.cache = Cache(lambda: _CACHE_SHARE * total)
        self._stack_room = 0  # bytes, beyond what CUDA starts with
        self._reservations = Reservations(lambda: total - self._stack_room, free=self._free)
        self._queued = 0.0
        self._last_mark = self.mark()

    def launch(self, name: str, *, arms: int, threads: int, **arguments: Any) -> None:
        """Queue a kernel with at least so many threads.

        The arguments are named as in its source; see `cuda.in_order`. Numbers go as int64 and
        float64.
        """
        kernel = self._module(arms)[name]
        grid = math.ceil(threads / cuda.THREADS)
        kernel((grid,), (cuda.THREADS,), cuda.in_order(name, arguments))

    def _module(self, arms: int) -> dict[str, Any]:
        """Compiling takes seconds, and only those who want the same module wait for it."""
        if arms not in self._modules:
            with self._compiling.setdefault(arms, Lock()):
                if arms not in self._modules:
                    self._modules[arms] = self._compile(arms)
        return self._modules[arms]

    def _compile(self, arms: int) -> dict[str, Any]:
        module = self.xp.RawModule(code=cuda.source(arms), options=cuda.OPTIONS)
        try:
            return {name: module.get_function(name) for name in cuda.kernel_names()}
        except (self.xp.cuda.runtime.CUDARuntimeError, self.xp.cuda.driver.CUDADriverError):
            raise  # these are RuntimeErrors too, and `in_use` knows which of them pass
        except (RuntimeError, OSError) as error:  # a missing NVRTC or header, or CuPy's disk cache
            raise self.retire(f"CuPy cannot compile ({first_line(error)})") from error

    def load(self, arms: int, control: Control) -> None:
        """Compile the kernels for so many arms, and set aside the memory for their stacks.

        CUDA keeps a stack for every thread that the card can run at once. Left to itself it would
        enlarge them at a launch, out of memory that some job has been promised.
        """
        runtime = self.xp.cuda.runtime
        needed = max(kernel.local_size_bytes for kernel in self._module(arms).values())

        def missing_bytes() -> int:
            present = runtime.deviceGetLimit(runtime.cudaLimitStackSize)
            return max(0, needed - present) * self._resident_threads

        if not missing_bytes():
            return
        with self.reserve(missing_bytes(), f"the stack for {arms} arms", control), self._growing:
            if added := missing_bytes():  # another module may have grown them meanwhile
                runtime.deviceSetLimit(runtime.cudaLimitStackSize, needed)
                self._stack_room += added
                self.capacity -= added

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

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Goes around a whole job, and turns the card's failures into `Unavailable`.

        A lack of memory may pass. After any other fault CUDA may refuse all further work in the
        process, so the card is retired.
        """
        if self.retired:
            raise Unavailable(self.retired)
        api = self.xp.cuda
        try:
            with api.Device(0):
                yield
        except self.errors as error:
            status = getattr(error, "status", None)
            if isinstance(error, api.memory.OutOfMemoryError) or status == _OUT_OF_MEMORY:
                raise Unavailable(f"{self.name} ran out of memory") from error
            raise self.retire(f"{self.name} failed ({first_line(error)})") from error

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        """What CuPy raises if the card fails."""
        api = self.xp.cuda
        return (
            api.memory.OutOfMemoryError,
            api.runtime.CUDARuntimeError,
            api.driver.CUDADriverError,
            api.compiler.CompileException,
        )

    def retire(self, reason: str) -> Unavailable:
        """Give the card no more jobs. Returns the error to raise, which names the first fault."""
        self.retired = self.retired or f"{reason}, and the GPU is not used again until a restart"
        return Unavailable(self.retired)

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
        with suppress(*self.errors), self.xp.cuda.Device(0):
            if self.retired:
                self.cache.clear()
            if self.retired or pool.free_bytes() > _IDLE_BYTES:
                pool.free_all_blocks()
                self.xp.get_default_pinned_memory_pool().free_all_blocks()


def _dotted(version: int) -> str:
    """CUDA gives 12.4 as 12040."""
    return f"{version // 1000}.{version % 1000 // 10}"


def first_line(error: Exception) -> str:
    lines = (line.strip() for line in str(error).splitlines() if line.strip("= "))
    return next(lines, type(error).__name__)
