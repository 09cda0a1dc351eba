# SPDX-License-Identifier: GPL-2.0-only
"""Interrupt and guest contexts, in recordings whose every chain is spelled out here."""

import re

import synthetic
from context_chains import HOST, MARKERS, MODES, without_markers
from harness import TestCase, workload

CALLCHAIN_CONTEXTS = 63

SHARES = {"USER": 40, "KERNEL": 28, "SOFTIRQ": 24, "HARDIRQ": 6, "NMI": 2}


def labelled(chain):
    """Each frame with the marker before it."""
    frames = []
    for word in chain.split():
        if word in MARKERS:
            marker = word
        else:
            frames.append(("[unknown]" if word.startswith("0x") else word, marker))
    return frames


class ContextCase(TestCase):
    def write(self, chains, marked=True, flag=False):
        """Makes perf.data, and a kallsyms that serves for host and guest."""
        symbols = {}

        def value(word):
            if word.startswith("0x"):
                return int(word, 16)
            name, _, offset = word.partition("+")
            return MARKERS.get(word) or int(offset or 8) + symbols.setdefault(
                name, 0xffffffff81000000 + 0x100 * len(symbols))

        flags = (synthetic.SAMPLE_ID_ALL,) + ((CALLCHAIN_CONTEXTS,) if flag else ())
        made = synthetic.Recording(
            [synthetic.Event(1, sample_type=synthetic.BASIC | synthetic.CALLCHAIN, flags=flags)])
        records = [made.comm(b"server")]
        for chain, count in chains.items():
            words = (chain if marked else without_markers(chain)).split()
            ip = next((value(word) for word in words if word not in MARKERS), 0)
            records += [made.sample(len(records), ip, made.chain(*map(value, words)),
                                    misc=MODES[words[0]])] * count
        (self.dir / "perf.data").write_bytes(made.file(records))
        (self.dir / "kallsyms").write_text(
            "".join(f"{address:x} T {name}\n" for name, address in symbols.items()))

    def read(self, command, *options, **keywords):
        return self.faultline(command, "-f", "--kallsyms", "kallsyms", *options, **keywords)

    def rows(self, *options):
        text = self.read("report", "-t", "|", "-g", "none", *options).stdout
        return [[cell.strip() for cell in line.split("|")] for line in text.splitlines()
                if line and not line.startswith("#")]

    def shares(self, *options):
        rows = self.rows("--no-children", "-F", "sample,context", "-s", "context", *options)
        return {name: int(count) for count, name in rows}

    def folded(self, *options):
        text = self.read("report", "--no-children", "-s", "comm", "-g", "folded,0,caller,count",
                         *options).stdout
        return {chain: int(count) for count, chain in re.findall(r"^(\d+) (\S+)$", text, re.M)}

    def script(self, *options):
        """Each sample's context, and its frames with theirs."""
        text = self.read("script", "-F", "context,ip,sym", *options).stdout
        return [(sample.split()[0], re.findall(r"^\t *\w+ (\S+) \[(\w+)\]$", sample, re.M))
                for sample in text.strip().split("\n\n")]


class Host(ContextCase):
    def each_way(self, chains):
        for marked in (True, False):
            with self.subTest(marked=marked):
                self.write(chains, marked)
                yield

    def test_sort(self):
        for _ in self.each_way(HOST):
            self.assertEqual(self.shares(), SHARES)

    def test_every_frame_has_its_context(self):
        for _ in self.each_way(dict.fromkeys(HOST, 1)):
            self.assertEqual(self.script(),
                             [(labelled(chain)[0][1], labelled(chain)) for chain in HOST])

    def test_other_architectures(self):
        chains = ["KERNEL HARDIRQ tick gic_handle_irq el1_interrupt el1h_64_irq_handler "
                  "el1h_64_irq SOFTIRQ udp_rcv __do_softirq KERNEL do_softirq",
                  "KERNEL HARDIRQ tick timer_interrupt decrementer_common_virt KERNEL do_idle",
                  "KERNEL __schedule do_notify_resume el0_interrupt el0t_64_irq USER 0x1000",
                  "KERNEL SOFTIRQ udp_rcv handle_softirqs.part.0 KERNEL nmi_cpu_backtrace"]
        self.write(dict.fromkeys(chains, 1), marked=False)
        self.assertEqual([frames for _, frames in self.script()], list(map(labelled, chains)))

    def test_a_function_that_is_interrupted_at_its_first_byte_keeps_its_name(self):
        """Each symbol lies right behind the one before it, so a return to +0 belongs to that."""
        for stub in ("asm_sysvec_apic_timer_interrupt", "asm_exc_page_fault", "end_repeat_nmi",
                     "el1h_64_irq", "el1h_64_sync", "data_access_common_virt"):
            for marker in ("KERNEL", "KERNEL SOFTIRQ"):
                self.write({f"{marker} handler {stub} victim+0 ends_in_a_call next+0": 1})
                stack, = self.folded()
                self.assertIn(f"ends_in_a_call;ends_in_a_call;victim;{stub};handler", stack)

    def test_filter(self):
        for _ in self.each_way(HOST):
            self.assertEqual(self.shares("--context", "softirq,NMI"), {"SOFTIRQ": 24, "NMI": 2})
            self.assertEqual(len(self.script("--context", "hardirq")), 6)

    def test_bad_filter(self):
        self.write(HOST)
        for names, complaint in (("irq", "'irq' is not a context"), (",", "the list is empty")):
            self.assertIn(complaint, self.read("report", "--context", names, status=2).stderr)

    def test_graphs_show_boundaries(self):
        for _ in self.each_way(HOST):
            self.assertEqual(self.folded("--context", "hardirq"), {
                "0x1000;[KERNEL];do_syscall_64;udp_sendmsg;[SOFTIRQ];handle_softirqs;udp_rcv;"
                "[HARDIRQ];asm_sysvec_apic_timer_interrupt;sysvec_apic_timer_interrupt;tick": 6})

    def test_boundaries_come_unasked_only_with_markers(self):
        self.write(HOST, flag=True)
        self.assertIn("run_ksoftirqd;[SOFTIRQ];handle_softirqs;udp_rcv", self.folded())
        self.assertNotIn("[SOFTIRQ]", self.read("report", "-g", "none").stdout)
        self.write(HOST, marked=False)
        self.assertIn("run_ksoftirqd;handle_softirqs;udp_rcv", self.folded())

    def test_detach(self):
        def children(*options):
            rows = self.rows("-s", "sym", *options)
            return next(row[0] for row in rows if row[-1] == "[k] udp_sendmsg")

        for _ in self.each_way(HOST):
            self.assertEqual((children(), children("--detach-interrupts")), ("51.00%", "28.00%"))
            self.assertEqual(self.folded("--detach-interrupts", "--context", "softirq"),
                             {"[SOFTIRQ];handle_softirqs;udp_rcv": 24})

    def test_max_stack_hides_no_context(self):
        for _ in self.each_way(HOST):
            self.assertEqual(self.shares("--max-stack", "1"), SHARES)

    def test_inference_is_owned_up_to(self):
        self.write(HOST)
        self.assertEqual(self.read("report", "-s", "context").stderr, "")
        self.assertIn("inferred", self.read("report", "-s", "context", "--infer-contexts").stderr)
        self.write(HOST, marked=False)
        self.assertEqual(self.read("report").stderr, "")
        self.assertIn("inferred", self.read("report", "-s", "context").stderr)
        self.assertIn("inferred", self.read("script", "-F", "+context").stderr)
        self.assertIn("have no names", self.faultline("report", "-f", "-s", "context").stderr)

    def test_markers_come_before_symbols(self):
        self.write({"KERNEL udp_rcv handle_softirqs": 1}, flag=True)
        self.assertEqual(self.shares(), {"KERNEL": 1})
        self.assertEqual(self.shares("--infer-contexts"), {"SOFTIRQ": 1})

    def test_sample_without_frames(self):
        self.write({"KERNEL USER 0x1000": 1})
        self.assertEqual(self.shares(), {"KERNEL": 1})
        self.assertIn("without kernel frames", self.read("report", "-s", "context").stderr)

    def test_user_stack_cannot_forge_a_context(self):
        self.write({"USER 0x1000 NMI 0x2000": 1})
        self.assertEqual(self.script(), [("USER", [("[unknown]", "USER")] * 2)])

    def test_script_shows_no_marker(self):
        texts = [self.read("script").stdout for _ in self.each_way(HOST)]
        self.assertEqual(*texts)


class Guests(ContextCase):
    NAMED = ("--guestkallsyms", "kallsyms")

    def test_interrupts_are_inferred(self):
        chains = ["GUEST_USER 0x1000 0x2000",
                  "GUEST_KERNEL udp_sendmsg GUEST_USER 0x1000",
                  "GUEST_KERNEL GUEST_HARDIRQ tick asm_common_interrupt GUEST_KERNEL do_idle",
                  "GUEST_KERNEL GUEST_SOFTIRQ udp_rcv handle_softirqs GUEST_KERNEL udp_sendmsg",
                  "GUEST_KERNEL GUEST_NMI nmi_handle asm_exc_nmi GUEST_KERNEL do_idle"]
        self.write(dict.fromkeys(chains, 1), marked=False)
        self.assertEqual([frames for _, frames in self.script(*self.NAMED)],
                         list(map(labelled, chains)))
        self.assertEqual(self.shares(*self.NAMED, "--context", "guest-softirq"),
                         {"GUEST_SOFTIRQ": 1})
        self.assertIn("guest's interrupts are inferred",
                      self.read("report", "-s", "context", *self.NAMED).stderr)
        self.assertEqual(self.shares(), {"GUEST_USER": 1, "GUEST_KERNEL": 4})
        self.assertIn("Give --guestkallsyms", self.read("report", "-s", "context").stderr)

    def test_symbols_end_an_emitted_nmi(self):
        self.write({"GUEST_KERNEL GUEST_NMI nmi_handle asm_exc_nmi do_idle": 1,
                    "GUEST_KERNEL GUEST_NMI own_handler GUEST_KERNEL do_idle": 2}, flag=True)
        self.assertEqual(self.shares(), {"GUEST_NMI": 3})
        self.assertEqual(self.folded(*self.NAMED), {
            "[GUEST_KERNEL];do_idle;[GUEST_NMI];asm_exc_nmi;nmi_handle": 1,
            "[GUEST_KERNEL];do_idle;[GUEST_NMI];own_handler": 2})


class Record(TestCase):
    def test_without_privilege_on_any_kernel(self):
        program = workload("call_tree.c", "-O0", "-g", "-fno-omit-frame-pointer", "-pthread")
        recorded = self.faultline("record", "--contexts", "-e", "page-faults:u", program)
        report = self.faultline("report", "--no-children", "-s", "context,sym", "-g",
                                "folded,0,caller,count")
        self.assertRegex(report.stdout, r"USER +\[\.\] touch\n410 \S*main;left;touch\n")
        self.assertEqual("inferred" in report.stderr, "lacks the Faultline" in recorded.stderr)

    def test_needs_call_stacks(self):
        result = self.faultline("record", "--contexts", "--call-graph", "no", "true", status=2)
        self.assertIn("--contexts needs call stacks", result.stderr)
