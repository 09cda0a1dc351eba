# SPDX-License-Identifier: GPL-2.0-only
"""record --contexts on the patched kernel, under loopback traffic and with a KVM guest."""

import re
import shutil
from pathlib import Path

import harness

PROGRAMS = Path(shutil.which("make_fault")).resolve().parents[1] / "perf_context"
LOOPBACK = PROGRAMS / "run_loopback"


class Contexts(harness.TestCase):
    def run_tool(self, *arguments):
        return self.faultline(*arguments, root=True)

    def record(self, *arguments):
        result = self.run_tool("record", "--contexts", "-B", "-N", "-e", "cpu-clock", "-F", "500",
                               *arguments)
        self.assertNotIn("inferred", result.stderr)
        return result.stdout

    def folded(self, *options):
        """The call graphs under each context, as a count for each chain."""
        result = self.run_tool("report", "--no-children", "-s", "context", "-g",
                               "folded,0,caller,count", *options)
        rows = re.findall(r"^ +[\d.]+% +(\w+) *\n((?:\d.*\n)*)", result.stdout, re.M)
        return {context: {chain: int(count) for count, chain in re.findall(r"(\d+) (.*)", lines)}
                for context, lines in rows}, result.stderr

    def test_loopback(self):
        self.record(LOOPBACK, 1500)
        # Emulation makes the kernel's list slow to read, so do that once.
        shutil.copy("/proc/kallsyms", self.dir)
        names = ("--kallsyms", "kallsyms")

        graphs, notes = self.folded(*names)
        counts = {context: sum(chains.values()) for context, chains in graphs.items()}
        self.assertGreater(counts["SOFTIRQ"], sum(counts.values()) / 20, counts)
        self.assertRegex("\n".join(graphs["SOFTIRQ"]),
                         r"main;.*\[KERNEL\];.*udp_sendmsg;.*\[SOFTIRQ\];handle_softirqs;net_rx")
        self.assertNotIn("net_rx_action", "".join(graphs["KERNEL"]))
        self.assertNotIn("inferred", notes)

        marked, inferred = (self.run_tool("script", "-F", "context", *names, *how).stdout.split()
                            for how in ((), ("--infer-contexts",)))
        self.assertEqual(len(marked), sum(counts.values()))
        self.assertGreaterEqual(sum(a == b for a, b in zip(marked, inferred)), 0.99 * len(marked))

        # perf keeps the chains, and takes the marker for a frame without a name.
        report = self.perf("report", "--stdio", "--no-children", "-s", "comm", "-g",
                           "folded,0,caller,count", *names, root=True).stdout
        self.assertRegex(report, r"main;.*udp_sendmsg;.*net_rx_action;.*;0x8765432112345003\n")

    def test_live_unwinding(self):
        self.record("--call-graph", "live", LOOPBACK, 400)
        self.assertRegex("\n".join(self.folded()[0]["SOFTIRQ"]),
                         r"main;send_some;send_one;\w*send;\[KERNEL\];.*\[SOFTIRQ\];")

    def test_kvm_guest(self):
        (self.dir / "guest").write_text(self.record(PROGRAMS / "run_guest", 400))
        graphs, notes = self.folded("--guestkallsyms", "guest", "--context",
                                    "guest_user,guest_kernel,guest_nmi,guest_hardirq,guest_softirq")
        task = "[GUEST_KERNEL];start;outer;inner"
        interrupt = f"{task};[GUEST_HARDIRQ];asm_common_interrupt;common_interrupt"
        commonest = {context: max(chains, key=chains.get) for context, chains in graphs.items()}
        self.assertRegex(commonest.pop("GUEST_USER"), r"^\[GUEST_USER\](;0x4100\w\w){3}$")
        self.assertEqual(commonest, {
            "GUEST_KERNEL": task,
            "GUEST_NMI": f"{task};[GUEST_NMI];asm_exc_nmi;exc_nmi",
            "GUEST_HARDIRQ": f"{interrupt};handle_irq",
            "GUEST_SOFTIRQ":
                f"{interrupt};irq_exit_rcu;[GUEST_SOFTIRQ];handle_softirqs;net_rx_action"})
        self.assertIn("guest's interrupts are inferred", notes)
