# SPDX-License-Identifier: GPL-2.0-only
"""`doctor`'s steps are followed, in the guest, where the settings may be changed."""

import re
from pathlib import Path

import harness
from test_doctor import findings


class Steps(harness.TestCase):
    def doctor(self, **options):
        return findings(self.faultline("doctor", **options).stdout)

    def set(self, name, value):
        path = Path("/proc/sys", name.replace(".", "/"))
        self.addCleanup(path.write_text, path.read_text())
        path.write_text(value)

    def test_root_has_what_a_user_lacks(self):
        user, root = self.doctor(), self.doctor(root=True)
        self.assertIsNone(user["exact fault causes"])
        for ability in ("system calls", "reclaim and compaction"):
            self.assertIn("tracefs, at /sys/kernel/tracing, is closed", user[ability])
            self.assertIsNone(root[ability])

    def test_each_sysctl_unlocks_what_it_is_given_for(self):
        before = self.doctor()
        for ability in ("kernel mode", "kernel symbols", "the whole system"):
            self.set("kernel.perf_event_paranoid", "2")
            for setting in re.search(r"sudo sysctl (.*)", before[ability])[1].split():
                self.set(*setting.split("="))
            self.assertIsNone(self.doctor()[ability])
