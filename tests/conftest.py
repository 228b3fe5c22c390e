"""Which tests are quick (`pytest -m quick`), and how they share processes (`pytest -n 2`)."""

import gc
from pathlib import Path

import pytest

# The quick tier needs no browser, compiler or server. It takes these folders, less the files that
# draw, fit or run whole presets, the tests marked `slow`, and all but the first seeds of a case.
_QUICK_FOLDERS = ("engine", "formats")
_SLOW_FILES = ("test_plots*.py", "test_*_presets.py", "test_*_fit.py")
_QUICK_SEEDS = (0, 1, 2)
_TESTS = Path(__file__).parent

# With the first visit, these show that the wheel holds the page's scripts and the CUDA sources.
_FROM_THE_WHEEL = (
    "test_dragging_a_point_redraws",
    "test_nvrtc_compiles_every_kernel_without_a_warning[sm_75",
)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    from trendbandits import warmup

    if not warmup.is_compiled():
        warmup.warm_up()  # or each worker and each server would compile the kernels


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file's tests share results and pages, so they stay together. The browser goes first."""
    from xdist.scheduler import LoadFileScheduling

    config.option.loadscopereorder = False
    return LoadFileScheduling(config, log)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name == "test_first_visit.py" or item.name.startswith(_FROM_THE_WHEEL):
            item.add_marker("wheel")
        if _is_quick(item):
            item.add_marker("quick")


def pytest_ignore_collect(collection_path, config):
    """Merely importing the other files would take a quarter of the quick tier's time."""
    if config.option.markexpr == "quick" and not _has_quick_tests(collection_path):
        return True
    return None  # which leaves it to pytest's own options


def _has_quick_tests(path):
    in_quick_folder = any(path.is_relative_to(_TESTS / folder) for folder in _QUICK_FOLDERS)
    return in_quick_folder and not any(path.match(pattern) for pattern in _SLOW_FILES)


def _is_quick(item):
    if not _has_quick_tests(item.path):
        return False
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return parameters.get("seed", 0) in _QUICK_SEEDS and not item.get_closest_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or the collector would walk all the imported libraries again and again
