"""How the tests share several processes (`pytest -n 2`)."""

import gc

import pytest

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


def pytest_collection_finish():
    gc.freeze()  # or the collector would walk all the imported libraries again and again
