"""Stands in for the module `cupy`: the real kernels, built by g++, behind the real launch code.

A launch checks what CuPy takes on trust, where a mistake would silently corrupt the result: the
number and types of the arguments, and that arrays are contiguous.
"""

import ctypes
import os
import re
import subprocess
import tempfile
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gpu import device
from gpu.device import Card, current_stream, on_card

__version__ = "0.0"
NAME = "Pretend H100"
_PLAIN = "-O1 -march=native -ffp-contract=fast"  # fused multiply-adds, as on a card
_FOLDER = tempfile.TemporaryDirectory()
_TYPES = {
    "double": np.float64,
    "float": np.float32,
    "long long int": np.int64,
    "long long unsigned int": np.uint64,
    "int": np.int32,
    "unsigned int": np.uint32,
    "signed char": np.int8,
    "unsigned char": np.uint8,
}

arange = on_card(np.arange)
copyto = on_card(np.copyto, writes_first=True)


def empty(shape, dtype=float):
    return device.allocate(shape, dtype, zeros=False)


class ndarray:
    """A class, since xarray asks whether its data is an instance of CuPy's."""

    def __new__(cls, shape, dtype, memptr):
        return device.allocate(shape, dtype, zeros=False, memory=memptr.mem)


def zeros(shape, dtype=float):
    return device.allocate(shape, dtype, zeros=True)


def asarray(array, dtype=None, order="K"):
    if isinstance(array, device.ndarray):
        return on_card(np.asarray)(array, dtype, order)
    copy = np.array(array, dtype, order=order)
    sent = device.ndarray(copy, device.Memory(copy.nbytes))
    current_stream().queue([], [sent], f"put {copy.nbytes}")
    return sent


class _WithStatus(RuntimeError):
    def __init__(self, message, status=1):
        super().__init__(message)
        self.status = status


class CUDARuntimeError(_WithStatus):
    pass


class CUDADriverError(_WithStatus):
    pass


class CompileException(Exception):
    pass


def kernels_in(code):
    """Each kernel's name, and whether it has barriers."""
    bodies = re.findall(r"^KERNEL (\w+)(.*?)^}", code, re.MULTILINE | re.DOTALL)
    return {name: "__syncthreads" in body for name, body in bodies}


@cache
def _build(code):
    exports = [f"EXPORT({name}, {int(barriers)})" for name, barriers in kernels_in(code).items()]
    flags = os.environ.get("STAND_IN_FLAGS", _PLAIN).split()
    header = Path(__file__).with_name("host.h")
    library = f"{_FOLDER.name}/{hash(code):x}.so"
    # -Bsymbolic, or the C library's own `advance` would take the kernel's place.
    command = ["g++", "-std=c++17", "-shared", "-fPIC", "-Wl,-Bsymbolic", *flags]
    command += ["-include", header, "-o", library, "-xc++", "-"]
    text = "\n".join([code, *exports])
    clean = {**os.environ, "LD_PRELOAD": ""}
    subprocess.run(command, input=text, text=True, check=True, env=clean)
    return ctypes.CDLL(library)


class RawModule:
    def __init__(self, *, code, options):
        assert isinstance(options, tuple)
        self.code = code

    def get_function(self, name):
        return Kernel(_build(self.code), name)


class Kernel:
    local_size_bytes = 0  # of its stack

    def __init__(self, library, name):
        describe = library[f"describe_{name}"]
        self.launch = library[f"launch_{name}"]
        describe.restype = ctypes.c_char_p
        self.launch.restype = ctypes.c_bool
        self.name = name
        self.types = re.search("{(.*)}", describe().decode())[1].split(", ")

    def __call__(self, grid, block, arguments):
        assert type(grid) is type(block) is type(arguments) is tuple
        (blocks,) = grid
        (threads,) = block
        if not (0 < blocks < 2**31 and 0 < threads <= 1024):
            raise CUDADriverError("CUDA_ERROR_INVALID_VALUE: invalid argument")
        if len(arguments) != len(self.types):
            raise TypeError(f"{self.name} takes {len(self.types)} arguments, not {len(arguments)}")
        values = list(map(self._value, arguments, self.types))
        pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        arrays = [pair for pair in zip(arguments, self.types, strict=True) if "*" in pair[1]]
        written = [array for array, type_ in arrays if "const" not in type_]
        with Card.lock:
            current_stream().queue([array for array, _ in arrays], written, self.name)
            assert self.local_size_bytes <= Card.stack, "CUDA would take memory for the stacks"
            device.spend(Card.launch_seconds(self.name, arguments))
            if self.name not in Card.idle_kernels:
                assert self.launch(int(blocks), threads, pointers), "threads missed a barrier"

    def _value(self, argument, type_):
        wanted = _TYPES[type_.removeprefix("const ").removesuffix("*")]
        if type_.endswith("*"):
            fits = isinstance(argument, device.ndarray) and argument.dtype == wanted
            if fits and argument.host.flags.c_contiguous and argument.host.flags.aligned:
                return np.array(argument.host.ctypes.data, np.uint64)
        elif {int: np.int64, float: np.float64}.get(type(argument), type(argument)) is wanted:
            return np.array(argument, wanted)
        raise TypeError(f"{self.name} takes {type_}, not {argument!r}")


def _properties(number):
    assert number == 0
    return {
        "name": NAME.encode(),
        "totalGlobalMem": int(Card.capacity),
        "multiProcessorCount": device.PROCESSORS,
        "maxThreadsPerMultiProcessor": device.RESIDENT_THREADS // device.PROCESSORS,
        "major": 9,
        "minor": 0,
    }


def _set_stack(limit, size):
    assert limit == cuda.runtime.cudaLimitStackSize
    if (size - Card.stack) * device.RESIDENT_THREADS > device.free():
        raise CUDARuntimeError("cudaErrorMemoryAllocation: out of memory", status=2)
    Card.stack = size


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: None)


get_default_pinned_memory_pool = get_default_memory_pool
cuda = SimpleNamespace(
    Device=nullcontext,
    Event=device.Event,
    Memory=device.Memory,
    MemoryPointer=lambda mem, offset: SimpleNamespace(mem=mem),
    Stream=device.Stream,
    compiler=SimpleNamespace(CompileException=CompileException),
    driver=SimpleNamespace(CUDADriverError=CUDADriverError),
    get_elapsed_time=device.get_elapsed_time,
    memory=SimpleNamespace(OutOfMemoryError=device.OutOfMemoryError),
    runtime=SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        cudaLimitStackSize=0,
        deviceGetLimit=lambda limit: {0: Card.stack}[limit],
        deviceSetLimit=_set_stack,
        driverGetVersion=lambda: 13000,
        getDeviceProperties=_properties,
        memGetInfo=lambda: (int(device.free()), int(Card.capacity)),
        runtimeGetVersion=lambda: 12090,
    ),
)
