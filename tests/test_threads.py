import pytest

from snowdepth.threads import cpu_quotas


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("memberships", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000\n"}, []),
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "50000 100000"}, [0.5]),
        ("0::/a/b:c", {"a/b:c/cpu.max": "4 1", "a/cpu.max": "2 1", "d/cpu.max": "1 1"}, [4, 2]),
        ("4:memory:/\n3:cpu,cpuacct:/docker/1f", v1("cpu", "200000\n"), [2]),
        ("3:cpu:/job\n2:cpuset:/\n0::/", v1("cpu", "-1\n") | v1("cpu/job", "300000\n"), [3]),
    ],
)
def test_quotas_are_found_in_either_cgroup_and_at_any_level(tmp_path, memberships, files, quotas):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (tree | {"proc/self/cgroup": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cpu_quotas(tmp_path)) == quotas


def test_a_system_with_no_cgroups_has_no_quota(tmp_path):
    assert not list(cpu_quotas(tmp_path))
