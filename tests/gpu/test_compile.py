"""The kernels under NVIDIA's compiler, and under AddressSanitizer."""

import ctypes
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from gpu.stand_in import kernels_in
from trendbandits.kernels import cuda

ADDED_BY_CUPY = ("-ftz=true", "--device-as-default-execution-space")


@pytest.fixture(scope="module")
def nvrtc(need):
    wheels = metadata.distributions(name="nvidia-cuda-nvrtc-cu12")
    files = {file.name: file.locate() for wheel in wheels for file in wheel.files}
    need("libnvrtc.so.12" in files, "NVRTC (nvidia-cuda-nvrtc-cu12)")
    for name in filter(lambda name: name.startswith("libnvrtc-builtins.so"), files):
        ctypes.CDLL(files[name])
    return ctypes.CDLL(files["libnvrtc.so.12"])


def output(nvrtc, program, name):
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{name}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{name}"](program, text)
    return text.raw


@pytest.mark.parametrize(
    ("arch", "arms"), [("sm_75", 2), ("sm_80", 3), ("sm_90", 4), ("sm_90", 50)]
)
def test_nvrtc_compiles_every_kernel_without_a_warning(nvrtc, arch, arms):
    source = cuda.source(arms)
    program = ctypes.c_void_p()
    options = [text.encode() for text in (*cuda.OPTIONS, *ADDED_BY_CUPY, f"-arch={arch}")]
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"all.cu", 0, None, None)
    failed = nvrtc.nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    log = output(nvrtc, program, "ProgramLog")
    machine_code = output(nvrtc, program, "CUBIN")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert (failed, log.decode().strip("\0\n")) == (0, "")
    assert len(kernels_in(source)) == source.count("\nKERNEL ")
    for name in kernels_in(source):
        assert f".text.{name}\0".encode() in machine_code


def test_no_kernel_leaves_its_arrays(need, tmp_path):
    need(shutil.which("g++"), "g++")
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    need(all(map(os.path.isabs, libraries)), "AddressSanitizer")
    environment = {
        **os.environ,
        "TMPDIR": str(tmp_path),
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
        "STAND_IN_FLAGS": "-g1 -fsanitize=address,undefined -fno-sanitize-recover=all",
    }
    command = [sys.executable, "-m", "gpu.sanitized"]
    tests = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True)
    assert done.stdout == "every kernel ran\n", done.stderr
    # The script ends with an overrun on purpose, to show that one would be caught.
    assert "heap-buffer-overflow" in done.stderr
    assert " in probe" in done.stderr
