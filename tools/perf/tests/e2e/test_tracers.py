# SPDX-License-Identifier: GPL-2.0-only
"""Tracers, sinks and address filters as far as the start of a recording, on a made-up sysfs."""

import re
from pathlib import Path

import harness
import tracer_pmus
from tracer_pmus import CPUS, PMUS


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        tracer_pmus.write_sysfs(self.dir / "sys")
        self.program = harness.workload("branching.c", "-O0", "-pie", "-fPIE",
                                        harness.WORKLOADS / "namesake.c")
        (self.dir / "app").symlink_to(self.program)

    def record(self, event, *arguments, status=0):
        return self.faultline("record", "-e", event, *arguments, "--", "touch", "ran",
                              status=status, env={"SYSFS_PATH": str(self.dir / "sys")})

    def attr(self, event):
        line = self.record(event, "--dry-run").stdout.splitlines()[0].removeprefix(f"{event}: ")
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
        for pmu in ("swtrace", "intel_bts"):
            attr = self.attr(f"{pmu}//u")
            self.assertEqual((attr["type"], attr["sample_freq"], attr["exclude_kernel"]),
                             (str(PMUS[pmu]["type"]), "1", "1"))
            self.assertEqual(attr["sample_type"], "IP|TID|TIME|ADDR|IDENTIFIER")
            self.assertFalse(attr.keys() & {"freq", "config", "config2"})
        self.assertFalse((self.dir / "ran").exists())

    def test_each_spelling_chooses_the_sink(self):
        for term in ("@samples", "sink=samples", "sink:samples"):
            self.assertEqual(self.attr(f"swtrace/{term}/u")["config2"], "0x2")
        self.assertEqual(self.attr("cs_etm/@tmc_etr0/u")["config2"], "0x83b0f4e1")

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
        self.assertRegex(self.refusal("arm_spe_0//u", status=1), "cannot record arm_spe.*not write")
        self.assertIn("needs -e intel_pt", self.refusal("swtrace//u", "-S"))
        self.assertIn("does not go with -k", self.refusal("intel_pt//u", "-k", "monotonic"))
        self.assertIn("does not fit", self.refusal("intel_pt//u", "-S1M", "-m", ",4"))
        self.assertIn("not CPUs", self.refusal("swtrace//u", "-a"))
        self.assertIn("traces user code", self.refusal("swtrace//k"))
        self.assertIn("one trace", self.refusal("swtrace//u,intel_bts//u"))


class Metadata(TestCase):
    def perf_for_this_vendor(self):
        """perf sets up Intel PT only on Intel's CPUs, so this copy looks for this CPU's maker."""
        vendor = re.search(rb"vendor_id\t: (.{12})", Path("/proc/cpuinfo").read_bytes())[1]
        copy = self.dir / "perf"
        # The compiler has made two overlapping words of the name and its comma.
        copy.write_bytes(Path("/usr/bin/perf").read_bytes().replace(b"GenuineI", vendor[:8])
                         .replace(b"neIntel,", vendor[5:] + b","))
        copy.chmod(0o755)
        return copy

    def written_by(self, tool, event, *options):
        """Gives the attrs and AUXTRACE_INFO as perf reads them, and the filter that was set."""
        self.command(tool, "record", "-N", "-o", "perf.data", "-e", event, *options, "--", "true",
                     env=tracer_pmus.environment(self.dir))
        attrs = [dict(re.findall(r"(\w+)(?: })?: ([^,\n]+)", line.split(": ", 1)[1]))
                 for line in self.perf("evlist", "-v").stdout.splitlines()]
        info = re.search(r"AUXTRACE_INFO type.*?\n\n", self.perf("report", "-D").stdout, re.S)[0]
        set_filter = self.dir / "filter"
        return attrs, " ".join(info.split()), set_filter.exists() and set_filter.read_text()

    def test_intel_pt_is_set_up_as_perf_does_it(self):
        perf = self.perf_for_this_vendor()
        # These say how each tool reads its rings and finds its binaries, and no decoder uses them.
        own = {"read_format", "watermark", "wakeup_watermark", "build_id", "ksymbol", "bpf_event",
               "text_poke", "aux_watermark", "exclude_guest", "disabled", "enable_on_exec"}
        for event, *options in (("intel_pt//u", "--filter", f"filter main @ {self.program}"),
                                ("intel_pt/cyc,noretcomp,mtc_period=6/u", "-S")):
            ours, theirs = (self.written_by(tool, event, *options)
                            for tool in (harness.FAULTLINE, perf))
            self.assertEqual(ours[1:], theirs[1:])
            self.assertEqual(*([{key: attr[key] for key in attr.keys() - own} for attr in each[0]]
                               for each in (ours, theirs)))

    def test_coresight_is_set_up_as_perf_does_it(self):
        """Only perf for Arm records it, so these values are from its source."""
        (tracer, tracking), info, _ = self.written_by(harness.FAULTLINE, "cs_etm/@tmc_etr0/u")
        self.assertEqual([tracer[key] for key in ("type", "config", "config2", "sample_type")],
                         ["23", "0x10004000", "0x83b0f4e1", "IP|TID|TIME|CPU|IDENTIFIER"])
        self.assertLessEqual({"mmap2", "comm", "task", "context_switch"}, tracking.keys())
        self.assertIn(f"Header version 1 PMU type/num cpus 17{len(CPUS):08x} Snapshot 0", info)
        for cpu in CPUS:
            self.assertRegex(info, f"Magic number 4040404040404040 CPU {cpu} NR_TRC_PARAMS 8 "
                             f"TRCCONFIGR 840 TRCTRACEIDR {0x10 + 2 * (cpu % 48):x} "
                             "TRCIDR0 28000ea1 TRCIDR1 4100f424 TRCIDR2 20001088 TRCIDR8 0 "
                             "TRCAUTHSTATUS cc")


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
