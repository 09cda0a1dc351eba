# SPDX-License-Identifier: GPL-2.0-only
"""Tracers, sinks and address filters as far as `record --dry-run`, on a made-up sysfs."""

import re

import harness
from tracer_pmus import PMUS


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        for pmu, files in PMUS.items():
            for name, value in files.items():
                path = self.dir / "sys/bus/event_source/devices" / pmu / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{value}\n")
        self.program = harness.workload("branching.c", "-O0", "-pie", "-fPIE",
                                        harness.WORKLOADS / "namesake.c")
        (self.dir / "app").symlink_to(self.program)

    def record(self, event, *arguments, status=0):
        return self.faultline("record", "-e", event, *arguments, "--", "touch", "ran",
                              status=status, env={"SYSFS_PATH": str(self.dir / "sys")})

    def attr(self, event):
        line = self.record(event, "--dry-run").stdout.removeprefix(f"{event}: ")
        return dict(re.findall(r"(\w+)(?: })?: ([^,\n]+)", line))

    def filter(self, *filters, event="swtrace//u"):
        arguments = [word for text in filters for word in ("--filter", text)]
        output = self.record(event, *arguments, "--dry-run").stdout
        return re.search(r"^  filter: (.*)", output, re.M)[1].replace(str(self.program), "APP")

    def refusal(self, event, *arguments, status=2):
        message = self.record(event, *arguments, status=status).stderr
        self.assertEqual(sorted(path.name for path in self.dir.iterdir()), ["app", "sys"])
        return message

    def symbols(self, name):
        """(offset, size, type) by nm, in order."""
        lines = self.command("nm", "-nS", self.program).stdout
        found = re.findall(rf"^(\w+) (\w+) (\w) {name}$", lines, re.M)
        return [(int(start, 16), int(size, 16), kind) for start, size, kind in found]


class Sinks(TestCase):
    def test_every_tracer_records_each_branch(self):
        for pmu, files in PMUS.items():
            attr = self.attr(f"{pmu}//u")
            self.assertEqual((attr["type"], attr["sample_freq"], attr["exclude_kernel"]),
                             (str(files["type"]), "1", "1"))
            self.assertEqual(attr["sample_type"], "IP|TID|TIME|ADDR|IDENTIFIER")
            self.assertFalse(attr.keys() & {"freq", "config", "config2"})
        self.assertFalse((self.dir / "ran").exists())

    def test_each_spelling_chooses_the_sink(self):
        for term in ("@samples", "sink=samples", "sink:samples"):
            self.assertEqual(self.attr(f"swtrace/{term}/u")["config2"], "0x2")
        self.assertEqual(self.attr("cs_etm/@tmc_etr0/u")["config2"], "0x83b0f4e1")
        self.assertEqual(self.attr("intel_pt/tsc/u")["config"], "0x400")

    def test_unknown_sink_lists_the_known(self):
        self.assertIn("tmc_etf0, tmc_etr0", self.refusal("cs_etm/@etr/u"))
        self.assertIn("has no sinks", self.refusal("intel_pt/@etr/u"))

    def test_sink_as_a_filter_gets_the_spelling(self):
        for text in ("sink:samples", "limit 5, sink=samples"):
            self.assertIn("-e swtrace/@samples/u", self.refusal("swtrace//u", "--filter", text))

    def test_list_shows_the_sinks(self):
        result = self.faultline("list", "pmu", env={"SYSFS_PATH": str(self.dir / "sys")})
        self.assertIn("swtrace/@samples/", result.stdout)

    def test_what_cannot_be_recorded_is_refused(self):
        for pmu in ("intel_pt", "cs_etm"):
            self.assertRegex(self.refusal(f"{pmu}//u", status=1), f"cannot record {pmu}.*not write")
        self.assertIn("not CPUs", self.refusal("swtrace//u", "-a"))
        self.assertIn("traces user code", self.refusal("swtrace//k"))
        self.assertIn("one trace", self.refusal("swtrace//u,intel_bts//u"))


class Filters(TestCase):
    def test_symbols(self):
        (row, size, _), = self.symbols("parse_row")
        (main, main_size, _), = self.symbols("main")
        for text, wanted in {
            "filter parse_row @ ./app": f"filter {row:#x}/{size:#x}@APP",
            "filter parse_row@app": f"filter {row:#x}/{size:#x}@APP",
            "filter parse_row / 16 @ app": f"filter {row:#x}/0x10@APP",
            "filter parse_row / main @ app": f"filter {row:#x}/{main + main_size - row:#x}@APP",
            "start main @ app stop parse_row @ app": f"start {main:#x}@APP,stop {row:#x}@APP",
            "tracestop parse_row @ app": f"stop {row:#x}/{size:#x}@APP",
            "filter * @ app": f"filter 0x0/{self.program.stat().st_size:#x}@APP",
        }.items():
            for event in ("swtrace//u", "intel_pt//u", "cs_etm/@tmc_etf0/u"):
                self.assertEqual(self.filter(text, event=event), wanted)

    def test_addresses_and_options(self):
        self.assertEqual(self.filter("filter 0x1000/64@app, limit 0x10", "start 0x401000"),
                         "filter 0x1000/0x40@APP,limit 16,start 0x401000")
        for text in ("kernel:0xffffffff81000000/0x20", "filter kernel:0xffffffff81000000/0x20"):
            self.assertEqual(self.filter(text), "filter 0xffffffff81000000/0x20")

    def test_offset_is_not_the_link_address(self):
        self.program = harness.workload("branching.c", "-O0", "-no-pie")
        (row, size, _), = self.symbols("parse_row")
        self.assertEqual(self.filter(f"filter parse_row @ {self.program}"),
                         f"filter {row - 0x400000:#x}/{size:#x}@APP")

    def test_namesakes(self):
        both = self.symbols("parse_field")
        message = self.refusal("swtrace//u", "--filter", "start parse_field @ app", status=1)
        self.assertIn("ambiguous", message)
        for number, (start, _, kind) in enumerate(both, 1):
            self.assertIn(f"#{number} at {start:#x}", message)
            for choice in [number] + ["g", "0"] * (kind == "T"):
                self.assertEqual(self.filter(f"start parse_field #{choice} @ app"),
                                 f"start {start:#x}@APP")

    def test_mistakes_are_explained_before_the_workload_runs(self):
        for event, text, status, wanted in (
            ("swtrace", "filter parse_rwo @ app", 1, "Did you mean 'parse_row'"),
            ("swtrace", "filter parse_row", 1, "'parse_row @ FILE'"),
            ("swtrace", "filter parse_field #3 @ app", 1, "has 2 of that name"),
            ("swtrace", "filter main @ nothing", 1, "cannot find nothing"),
            ("swtrace", "filter main @ /etc/passwd", 2, "not an ELF"),
            ("swtrace", "filter main / parse_row @ app", 2, "comes before"),
            ("swtrace", "filter 0x1000 @ app", 2, "needs a size"),
            ("swtrace", "start * @ app", 2, "stands alone"),
            ("swtrace", "filter", 2, "is missing"),
            ("swtrace", "fliter main @ app", 2, "no filter or option 'fliter'"),
            ("swtrace", "limit 0", 2, "above 0"),
            ("intel_pt", "limit 5", 2, "no filter or option 'limit'"),
            ("intel_pt", "start 1,stop 2,start 3", 2, "takes 2, and these are 3"),
            ("intel_bts", "filter main @ app", 2, "intel_bts has no address filters"),
        ):
            with self.subTest(text):
                self.assertIn(wanted, self.refusal(f"{event}//u", "--filter", text, status=status))
