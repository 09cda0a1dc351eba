# SPDX-License-Identifier: GPL-2.0-only
"""`doctor` must agree with what the commands then do."""

import re
import resource

import harness


def findings(text):
    """For each ability, None if it is there, or else what was said under it."""
    return {name.strip(): None if answer == "yes" else advice for answer, name, advice
            in re.findall(r"^(yes|no) +(\S.{23}).*\n((?: +.*\n)*)", text, re.M)}


class Doctor(harness.TestCase):
    def test_it_agrees_with_the_commands(self):
        found = findings(self.faultline("doctor").stdout)
        for ability, event in (("your own programs", "cpu-clock:u"), ("kernel mode", "cpu-clock:k"),
                               ("hardware counters", "cycles:u"),
                               ("exact fault causes", "exceptions:page_fault_exit"),
                               ("system calls", "raw_syscalls:sys_enter:k")):
            result = self.faultline("stat", "-e", event, "true", status=None)
            works = result.returncode == 0 and "not supported" not in result.stderr
            self.assertEqual(found[ability] is None, works, f"{ability}: {result.stderr}")

    def test_whatever_is_missing_has_a_reason_and_a_step(self):
        found = findings(self.faultline("doctor").stdout)
        self.assertEqual(len(found), 12)
        for advice in filter(None, found.values()):
            self.assertEqual(len(advice.splitlines()), 2, advice)

    def test_a_low_limit_on_locked_memory(self):
        def lower():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

        found = findings(self.faultline("doctor", preexec_fn=lower).stdout)
        self.assertRegex(found["full-size buffers"], r"sudo prlimit --pid \$\$ --memlock=\d+")
