"""What `trendbandits doctor` says of a sound card, a wrong one and a missing one."""

import json

import pytest

import trendbandits as tb
from cases import flat
from gpu import stand_in
from trendbandits.backends import checkup
from trendbandits.cli import main


@pytest.fixture
def doctor(monkeypatch, capsys):
    def doctor():
        with pytest.raises(SystemExit) as ending:
            main(["doctor", "--json"])
        assert ending.value.code == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.setattr(checkup, "_TIMED_HORIZON", 20)
    return doctor


def test_the_doctor_names_checks_and_times_a_sound_card(checked, doctor):
    facts = doctor()
    assert facts["gpu"].startswith("Pretend H100, 80 GB, compute capability 9.0")
    assert "CUDA 12.9" in facts["gpu"]
    assert facts["self_check"].startswith("passed: solve, index table, walk, error tally and sim")
    value = f"{tb.solve(flat(2, 20)).value:.9f}"
    assert value in facts["cpu_timing"]
    assert value in facts["gpu_timing"]


def test_the_doctor_says_which_check_a_card_fails(checked, doctor):
    checked.idle_kernels = ("tally",)
    facts = doctor()
    assert facts["self_check"].startswith("FAILED")
    assert "error tally" in facts["self_check"]
    assert "gpu_timing" not in facts


def test_the_doctor_says_why_there_is_no_card(card, doctor, monkeypatch):
    def no_driver(_number):
        raise stand_in.CUDARuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.setattr(stand_in.cuda.runtime, "getDeviceProperties", no_driver)
    assert doctor()["gpu"] == "none: CuPy finds no usable GPU (cudaErrorInsufficientDriver)"
