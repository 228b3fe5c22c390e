"""Other people's machines: their limits, their settings and their files."""

import os
import subprocess
import sys
import threading

import pytest

import trendbandits as tb
from cases import flat
from trendbandits import saving
from trendbandits.runtime import cgroups, memory, threads, variables
from trendbandits.runtime.cgroups import Quota

INF = float("inf")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own features")


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("", {}, (INF, INF)),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, (INF, INF)),
        ("0::/", {"memory.max": "5000", "cpu.max": "150000 100000"}, (5000, 1.5)),
        (
            "0::/class.slice/app.service",
            {
                "class.slice/memory.max": "700",
                "class.slice/app.service/memory.max": "900",
                "class.slice/app.service/cpu.max": "50000 100000",
                "other.slice/memory.max": "1",
            },
            (700, 0.5),
        ),
        ("0::/a", {"a/memory.max": "max", "a/memory.high": "600"}, (600, INF)),
        (
            "5:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/x",
            {
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/slurm/job_7/memory.limit_in_bytes": "4000",
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100000",
                "cpu/slurm/job_7/cpu.cfs_quota_us": "300000",
                "cpu/slurm/job_7/cpu.cfs_period_us": "100000",
            },
            (4000, 3),
        ),
        ("4:memory:/docker/not-seen-inside", {"memory/memory.limit_in_bytes": "800"}, (800, INF)),
    ],
)
def test_the_tightest_control_group_counts(tmp_path, own, files, expected):
    inside = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in ({"proc/self/cgroup": own} | inside if own else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroups.quota(tmp_path) == expected


def test_jobs_keep_to_the_quota_and_the_operators_settings(monkeypatch):
    monkeypatch.delenv("TRENDBANDITS_THREADS", raising=False)
    monkeypatch.setattr(threads.config, "NUMBA_NUM_THREADS", 8)
    monkeypatch.setattr(cgroups, "quota", lambda: Quota(5e8, 2.5))
    with pytest.raises(ValueError, match="350 MB is at hand"):
        tb.solve(flat(2, 1000))
    assert threads.count() == 3
    monkeypatch.setattr(threads.config, "NUMBA_NUM_THREADS", 1)
    assert threads.count() == 1
    monkeypatch.setenv("TRENDBANDITS_THREADS", "5")
    monkeypatch.setenv("TRENDBANDITS_MEMORY_GB", "0.2")
    assert (threads.count(), memory.limit()) == (5, 2e8)


@pytest.mark.parametrize(
    ("text", "size"),
    [("4", 4e9), ("4GB", 4e9), (" 4 g", 4e9), ("512MB", 512e6), ("2GiB", 2**31), ("", INF)],
)
def test_a_size_may_carry_its_unit(monkeypatch, text, size):
    monkeypatch.setenv("TRENDBANDITS_MEMORY_GB", text)
    assert variables.memory_bytes() == size


@pytest.mark.parametrize("name", ["MEMORY_GB", "CACHE_MB", "UPLOAD_MB", "THREADS"])
@pytest.mark.parametrize("text", ["plenty", "1,5", "nan", "-1.5"])
def test_a_setting_that_cannot_be_read_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"TRENDBANDITS_{name}", text)
    with pytest.raises(ValueError, match=f"^TRENDBANDITS_{name}: '{text}' should be"):
        variables.check()


@pytest.mark.slow
def test_a_command_names_a_bad_setting_in_one_line():
    line = [sys.executable, "-m", "trendbandits", "solve", "--horizon", "2"]
    bad = os.environ | {"TRENDBANDITS_MEMORY_GB": "plenty"}
    (said,) = subprocess.run(line, env=bad, capture_output=True, text=True).stderr.splitlines()
    assert said.startswith("error: TRENDBANDITS_MEMORY_GB: 'plenty' should be")


@on_linux
@pytest.mark.parametrize("own", [0, 15])
def test_a_long_job_never_asks_for_more_priority_and_survives_a_refusal(monkeypatch, own):
    asked = []

    def refuse(_, thread, niceness):
        asked.append(niceness)
        raise PermissionError

    monkeypatch.setattr(os, "getpriority", lambda *_: own)
    monkeypatch.setattr(os, "setpriority", refuse)
    with threads.ThreadPoolExecutor(1, initializer=threads.step_back) as pool:
        assert pool.submit(sum, [1, 2]).result() == 3
    assert asked[0] > own


@on_linux
def test_saving_keeps_links_modes_and_neighbours(tmp_path):
    real, link, twin, neighbour = (tmp_path / name for name in ("a", "link", "twin", "a.new"))
    neighbour.write_bytes(b"mine")
    link.symlink_to(real)
    saving.save(link, b"1")
    real.chmod(0o640)
    saving.save(link, b"2")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"2",
        0o640,
    )
    twin.hardlink_to(real)
    saving.save(real, b"3")
    assert (twin.read_bytes(), neighbour.read_bytes()) == (b"3", b"mine")
    assert len(list(tmp_path.iterdir())) == 4
    for same in (link, twin):
        with pytest.raises(ValueError, match="cannot write"):
            saving.check_output(same, real)


@on_linux
def test_saving_writes_into_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=saving.save, args=(pipe, b"1"), daemon=True)
    writer.start()
    assert pipe.read_bytes() == b"1"
    assert pipe.is_fifo()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(path, content):
        raise OSError("No space left on device")

    (old := tmp_path / "old").write_bytes(b"kept")
    monkeypatch.setattr(type(old), "write_bytes", full)
    with pytest.raises(OSError):
        saving.save(old, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"kept"]
