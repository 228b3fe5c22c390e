"""A pretend card: arrays that refuse what CuPy's refuse, finite memory, and streams.

Everything runs at once, but each stream keeps a clock of what it has waited for. Touching memory
that another stream wrote, without an event or a synchronisation in between, is an error.
"""

import mmap
import threading
import weakref

import numpy as np

CAPACITY = 80e9
PROCESSORS = 132
RESIDENT_THREADS = PROCESSORS * 2048
FIRST_STACK = 1024
_POISON = 0xFF  # NaN, -1, or every arm
_ONLY_VIRTUAL = 1e9


class OutOfMemoryError(MemoryError):
    pass


class Card:
    """The state that tests set and read."""

    lock = threading.RLock()
    capacity = CAPACITY
    used = 0
    peak = 0
    log = []  # (stream, what) of every launch, copy and wait  # noqa: RUF012
    local = threading.local()
    stack = FIRST_STACK  # bytes a thread; what it takes beyond the first is counted by `free`
    idle_kernels = ()  # the names of those that do nothing
    # Pretend seconds. The host spends `host_delay` before each launch and event, and a launch
    # keeps the card busy for `launch_seconds(name, arguments)`.
    host_time = 0.0
    busy_until = 0.0
    host_delay = 0.0
    launch_seconds = staticmethod(lambda name, arguments: 0.0)


def free():
    return Card.capacity - Card.used - (Card.stack - FIRST_STACK) * RESIDENT_THREADS


def spend(card_seconds):
    """Queue work on the pretend clocks, and return when the card will have done it."""
    Card.host_time += Card.host_delay
    Card.busy_until = max(Card.busy_until, Card.host_time) + card_seconds
    return Card.busy_until


def _seen_by_host():
    return Card.local.__dict__.setdefault("seen", {})


def _merge(clock, other):
    clock.update({stream: max(tick, clock.get(stream, 0)) for stream, tick in other.items()})


class Stream:
    def __init__(self, *, non_blocking=False, priority=None):
        self.non_blocking = non_blocking
        self.clock = {}

    def __enter__(self):
        Card.local.__dict__.setdefault("streams", []).append(self)

    def __exit__(self, *_):
        Card.local.streams.pop()

    def wait_event(self, event):
        with Card.lock:
            _merge(self.clock, event.clock)

    def synchronize(self):
        with Card.lock:
            _merge(_seen_by_host(), self.clock)

    def queue(self, reads, writes=(), what=None):
        with Card.lock:
            _merge(self.clock, _seen_by_host())
            self.clock[self] = self.clock.get(self, 0) + 1
            for array in (*reads, *writes):
                stream, tick = array.memory.written
                assert self.clock.get(stream, 0) >= tick, f"{what} races with another stream"
            for array in writes:
                array.memory.written = self, self.clock[self]
            if what:
                Card.log.append((self, what))


NULL = Stream()


def current_stream():
    return (getattr(Card.local, "streams", None) or [NULL])[-1]


class Event:
    def __init__(self, *, disable_timing=False):
        self.clock = {}
        self.is_timed = not disable_timing
        self.time = None

    @property
    def done(self):
        return self.time <= Card.host_time + Card.host_delay

    def record(self):
        with Card.lock:
            self.time = spend(0.0)
            self.clock = dict(current_stream().clock)

    def synchronize(self):
        Card.host_time = max(Card.host_time, self.time)
        _merge(_seen_by_host(), self.clock)
        Card.log.append((current_stream(), "wait"))


def get_elapsed_time(start, stop):
    """In milliseconds."""
    assert start.is_timed
    assert stop.is_timed
    assert stop.done
    return 1000 * (stop.time - start.time)


class Memory:
    def __init__(self, size):
        with Card.lock:
            if size > free():
                raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes")
            Card.used += size
            Card.peak = max(Card.peak, Card.used)
        self.size = size
        self.written = (None, 0)
        weakref.finalize(self, _release, size)


def _release(size):
    with Card.lock:
        Card.used -= size


def allocate(shape, dtype, zeros, memory=None):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = memory or Memory(size)
    assert memory.size == size
    if size > _ONLY_VIRTUAL:
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0x4000))
        raw = np.frombuffer(pages, np.uint8)
    else:
        raw = np.full(size, 0 if zeros else _POISON, np.uint8)
    array = ndarray(raw.view(dtype).reshape(shape), memory)
    current_stream().queue([], [array] * zeros)
    return array


def _unwrap(value, found):
    if isinstance(value, ndarray):
        found.append(value)
        return value.host
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return type(value)(_unwrap(x, found) for x in value) if type(value) in (list, tuple) else value


def on_card(function, writes_first=False):
    """NumPy's function, for device arrays and plain numbers only."""

    def call(*arguments, **options):
        found = []
        with np.errstate(all="ignore"):
            result = function(*_unwrap(arguments, found), **options)
        if result is NotImplemented:
            return result
        if writes_first:
            current_stream().queue(found, found[:1])
            return found[0]
        result = np.asarray(result)  # CuPy has no scalars, only arrays without axes
        if found and np.may_share_memory(result, found[0].host):
            return ndarray(result, found[0].memory)
        array = ndarray(result, Memory(result.nbytes))
        current_stream().queue(found, [array])
        return array

    return call


class ndarray:
    """Only what is listed here, all of which CuPy has."""

    def __init__(self, host, memory):
        self.host = host
        self.memory = memory

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __bool__(self):
        raise AssertionError("CuPy would wait for the card here; say so with get()")

    __array_ufunc__ = None

    def __getitem__(self, key):
        key = key if isinstance(key, tuple) else (key,)
        return on_card(lambda array, key: array[(*key, ...)])(self, key)

    def __len__(self):
        return len(self.host)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def get(self):
        current_stream().queue([self], what=f"get {self.nbytes}")
        current_stream().synchronize()
        return self.host.copy()


def _adopt(names, wrap):
    for name in names.split():
        setattr(ndarray, name, wrap(name))


def _method(name, writes_first=False):
    return on_card(lambda array, *a, **k: getattr(array, name)(*a, **k), writes_first)


_adopt("shape size dtype nbytes", lambda name: property(lambda self: getattr(self.host, name)))
_adopt("cumsum reshape view", _method)
_adopt("__setitem__", lambda name: _method(name, writes_first=True))
