# SPDX-License-Identifier: GPL-2.0-only
"""Other kernels and PMUs, as workloads/other_machine.c plays them. No real PMU is involved."""

import json
import os
import re
import unittest

import faulting
import harness
import stalling

# The PMUs, each with its type, its CPU and its named events.
CORES = {
    "hybrid": {"cpu_core": (4, 0, {"cpu-cycles": 0x3c, "instructions": 0xc0}),
               "cpu_atom": (10, 1, {"cpu-cycles": 0x3c, "instructions": 0xc0})},
    "old-arm": {"armv8_cortex_a55": (8, 0, {"cpu_cycles": 0x11, "inst_retired": 0x08}),
                "armv8_cortex_a76": (9, 1, {"cpu_cycles": 0x11, "inst_retired": 0x08})},
}
SPIN = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"
ON_BOTH = ("sh", "-c", f"taskset -c 0 sh -c '{SPIN}'; taskset -c 1 sh -c '{SPIN}'")


class Machine(faulting.TestCase):
    def environment(self, machine):
        env = {"MACHINE": machine, "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=86",
               "LD_PRELOAD": str(harness.workload("other_machine.c", "-O1", "-shared", "-fPIC"))}
        for name, (number, cpu, events) in CORES.get(machine, {}).items():
            folder = self.dir / machine / "bus/event_source/devices" / name
            files = {"type": number, "cpus": cpu, "format/event": "config:0-7",
                     **{f"events/{event}": f"event={code:#x}" for event, code in events.items()}}
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(f"{text}\n")
            env["SYSFS_PATH"] = str(self.dir / machine)
        return env

    def on(self, machine, *arguments, **options):
        (self.dir / "opened").unlink(missing_ok=True)
        return self.faultline(*arguments, env=self.environment(machine), **options)

    def opened(self, *fields):
        """The distinct values of these fields among the hardware events on the command."""
        rows = [dict(word.split("=") for word in line.split())
                for line in (self.dir / "opened").read_text().splitlines()]
        return {tuple(row[field] for field in fields) for row in rows if row["inherit"] == "1"}


class Fallbacks(Machine):
    def test_each_machine_keeps_all_the_precision_that_it_has(self):
        for machine, event, precise, exclude_guest in (
                ("intel", (), 3, 1), ("intel 5.15", (), 3, 1), ("intel 5.10", (), 3, 1),
                ("amd", (), 2, 0), ("amd 5.10", (), 2, 0), ("amd", ("-e", "cycles:p"), 1, 0),
                ("amd", ("-e", "cycles:u"), 0, 1), ("apple", (), 0, 1),
                ("apple", ("-e", "cycles:Iu"), 0, 1), ("apple", ("-e", "cycles:I"), 0, 1)):
            with self.subTest(machine=machine, event=event):
                self.on(machine, "record", "-N", *event, "true")
                self.assertEqual(self.opened("precise", "exclude_guest"),
                                 {(str(precise), str(exclude_guest))})
                self.assertIn("cycles", self.faultline("evlist").stdout)

    def test_a_choice_about_guests_is_not_overridden(self):
        self.assertIn("cannot open instructions:pH",
                      self.on("amd", "record", "-e", "instructions:pH", "true", status=1).stderr)

    def test_a_kernel_keeps_each_feature_that_it_has(self):
        for machine, kept in (("intel", ("LOST", "build_id", "DATA_PAGE_SIZE")),
                              ("intel 5.15", ("build_id", "DATA_PAGE_SIZE")), ("intel 5.10", ())):
            with self.subTest(machine):
                notes = self.on(machine, "record", "--data-page-size", "true").stderr
                attr = self.faultline("evlist", "-v").stdout
                self.assertEqual(tuple(re.findall("LOST", attr) + re.findall("build_id", attr)
                                       + re.findall("DATA_PAGE_SIZE", attr)), kept)
                self.assertEqual("no page sizes: those need Linux 5.11" in notes, not kept)

    def test_apples_pmu_is_found(self):
        self.assertIn("cpu-cycles", self.on("apple", "list", "hw").stdout)
        self.assertNotRegex(self.on("apple", "doctor", status=None).stdout, "cycles:u")

    def test_live_stacks_need_one_counter(self):
        self.on("intel one-slot", "record", "-N", "--call-graph", "live", "sh", "-c", SPIN)
        self.assertRegex(self.faultline("evlist").stdout, r"^cycles\S*\n$")
        self.assertIn("__libc_start_main", self.faultline("script").stdout)

    def test_a_ring_that_had_to_shrink_wakes_its_reader_in_time(self):
        self.on("tight", "record", "-N", "-e", "page-faults:u", "-g", faulting.program(),
                "touches", 100)
        rings = re.findall(r"size=(\d+) watermark=(\d+)", (self.dir / "rings").read_text())
        self.assertTrue(rings)
        for size, watermark in rings:
            self.assertLessEqual(int(watermark), int(size) // 8)
        self.assertGreater(len(self.faultline("script", "-F", "tid").stdout.split()), 100)


@unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "it needs CPUs 0 and 1")
class KindsOfCore(Machine):
    def record(self, machine, *options):
        """Returns the number of samples of each event, of which each has some."""
        self.on(machine, "record", "-N", *options, "--", *ON_BOTH)
        events = self.faultline("script", "-F", "event").stdout.split()
        return {name: events.count(name) for name in events}

    def test_every_reader_takes_cycles_as_one_event(self):
        for machine in CORES:
            with self.subTest(machine):
                counts = self.record(machine)
                self.assertEqual(len(counts), 2)
                total = sum(counts.values())
                self.assertEqual(re.findall(r"# Event count|of event '(.*)'", self.faultline(
                    "report", "--stdio").stdout), ["cycles:u", ""])
                rows = self.faultline("report", "--stdio", "-q", "-s", "comm", "-F", "sample,comm")
                self.assertEqual(sum(int(row.split()[0]) for row in rows.stdout.splitlines()
                                     if row.strip()), total)
                for choice in ((), ("--event", "cycles")):
                    self.assertEqual(self.exported(*choice), total)
                one = min(counts)
                self.assertEqual(self.exported("--event", one.rstrip(":")), counts[one])
                compared = self.faultline("diff", "perf.data", "perf.data").stdout
                self.assertEqual(re.findall(r"# Event '(.*)'", compared), ["cycles:u"])

    def exported(self, *options):
        text = self.faultline("export", "--format=folded", "--weight=count", *options).stdout
        return sum(int(line.rpartition(" ")[2]) for line in text.splitlines())

    def test_an_old_arm_kernel_gets_each_pmus_own_number(self):
        self.record("old-arm")
        self.assertEqual(self.opened("type", "config", "cpu"), {("8", "11", "0"), ("9", "11", "1")})

    def test_a_raw_event_is_opened_on_each_kind(self):
        self.assertEqual(len(self.record("hybrid", "-e", "r3c:u")), 2)
        self.assertEqual(self.opened("type", "config", "cpu"),
                         {("4", "3c", "0"), ("10", "3c", "1")})

    def test_a_group_is_made_for_each_kind(self):
        self.assertEqual(len(self.record("hybrid", "-e", "{page-faults,cycles}:u")), 4)
        self.assertEqual(self.opened("config", "cpu"), {("400000000", "0"), ("a00000000", "1")})
        text = self.faultline("report", "--stdio").stdout
        self.assertEqual(re.findall(r"of events? '(.*)'", text),
                         ["anon group { page-faults, cycles }"])

    def test_stat_has_one_row_for_each_event_and_the_ratio(self):
        for machine in CORES:
            with self.subTest(machine):
                text = self.on(machine, "stat", "-j", "-e", "cycles:u,instructions:u,r3c:u", "--",
                               "sh", "-c", SPIN).stderr
                rows = [json.loads(line) for line in text.splitlines()]
                self.assertEqual([row["event"] for row in rows],
                                 ["cycles:u", "instructions:u", "r3c:u"])
                self.assertEqual(rows[1]["metric-unit"], "insn per cycle")
                self.assertAlmostEqual(rows[1]["metric-value"], float(rows[1]["counter-value"])
                                       / float(rows[0]["counter-value"]), 4)

    def test_stat_gives_the_ratio_for_one_kind(self):
        text = self.on("hybrid", "stat", "-e", "cpu_atom/cycles/u,cpu_atom/instructions/u",
                       "true").stderr
        self.assertRegex(text, "cpu_atom/instructions/u .*insn per cycle")


class WithoutPageSizes(Machine):
    def test_the_history_of_each_page_gives_the_finding(self):
        for scenario, finding in (("grow", "growth"), ("give_back", "refault"),
                                  ("read_first", "zero-page"),
                                  ("take_snapshots", "fork-copy")):
            with self.subTest(scenario):
                report = self.faults("--", stalling.program(), scenario,
                                     env=self.environment("5.10"))
                found = [row["id"] for row in report["findings"]
                         if row["id"] not in stalling.OF_THE_MACHINE]
                self.assertEqual(found[0], finding, report["text"])
