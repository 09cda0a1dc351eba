# SPDX-License-Identifier: GPL-2.0-only
"""What the tests that run as root in a guest share."""

import os
import shutil
import tempfile
from pathlib import Path

import harness
import stalling

MAKE_FAULT = shutil.which("make_fault")
DISKS = {"PERF_FAULT_DIR": "/mnt/disk", "PERF_FAULT_SLOW_DISK": "/dev/slow"}
SCALE = 16
SIZE = stalling.SIZE // SCALE


def function(scenario):
    return "fault_" + scenario.replace("-", "_")


def timed_stalls():
    return harness.workload("timed_stalls.c", "-O1", "-g", "-static", "-pthread")


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


class TestCase(stalling.TestCase):
    def setUp(self):
        super().setUp()
        disk = Path(tempfile.mkdtemp(dir="/mnt/disk"))
        self.addCleanup(shutil.rmtree, disk)
        disk.chmod(0o777)
        self.data = disk / "data"
        self.env = {"SCALE": str(SCALE), "DATA": str(self.data), **DISKS}

    def run_script(self, script, *options, **more):
        return self.faults(*options, "--", "sh", "-c", script, env=self.env,
                           **{"root": True, **more})

    def mount(self, kind):
        folder = self.dir / kind
        if not folder.exists():
            folder.mkdir()
            self.command("mount", "-t", kind, "none", folder, root=True)
            self.addCleanup(self.command, "umount", folder, root=True)
        return folder

    def cgroup(self, name, **settings):
        """Gives its folder. A setting such as swap_max is for the file memory.swap.max."""
        root = self.mount("cgroup2")
        (root / "cgroup.subtree_control").write_text("+memory")
        (root / name).mkdir()
        self.addCleanup((root / name).rmdir)
        for setting, value in settings.items():
            (root / name / f"memory.{setting.replace('_', '.')}").write_text(value)
        return root / name

    def set_sysctl(self, path, value):
        self.addCleanup(Path(path).write_text, Path(path).read_text())
        Path(path).write_text(value)


def inside(cgroup, command):
    return f"sh -c 'echo 0 > {cgroup}/cgroup.procs; exec {command}'"
