# SPDX-License-Identifier: GPL-2.0-only
"""report: known answers from workloads/call_tree.c, and the text of perf report --stdio."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import WORKLOADS, TestCase, workload

CORPUS = os.environ.get("FAULTLINE_CORPUS")

# Without optimization, even a leaf function has a frame of its own.
FLAGS = ("-O0", "-g", "-fno-omit-frame-pointer", "-pthread")
DWARF = ("-m", "256", "--call-graph")

PATHS = {
    "main;left;touch": 410,
    "main;left;shared;touch": 230,
    "main;right;shared;touch": 170,
    "main;right;recurse;recurse;recurse;touch": 95,
    "main;rare;touch": 3,
    "helper;shared;touch": 131,
}


def line_of(text):
    lines = (WORKLOADS / "call_tree.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def body(text):
    """A report without what is free to differ: the tip, and the width of the last header."""
    lines = [line for line in text.splitlines() if not line.startswith("# (")]
    return [line.rstrip(". ") if line.startswith("#") else line for line in lines]


class ReportCase(TestCase):
    def record(self, *options, event="page-faults:u", tool="perf"):
        options += ("-q", "-o", "perf.data", "-e", event, "-c", "1",
                    workload("call_tree.c", *FLAGS))
        if tool == "perf":
            self.perf("record", "--no-bpf-event", "-N", "--user-callchains", *options)
        else:
            self.faultline("record", *options)

    def report(self, *options, **keywords):
        return self.faultline("report", *options, **keywords)

    def rows(self, *options):
        text = self.report("-q", "-t", "|", "-g", "none", *options).stdout
        return [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if line]

    def chains(self, *options):
        """The folded chains from main or helper inwards, with their counts."""
        text = self.report("-q", "--no-children", "-g", "folded,0,caller,count", *options).stdout
        found = re.findall(r"^(\d+) (?:\S.*;)?((?:main|helper);.*)$", text, re.MULTILINE)
        return {chain: int(count) for count, chain in found}


class KnownAnswers(ReportCase):
    def test_functions_and_their_callers(self):
        self.record("-g", tool="faultline")
        self.assertEqual(self.rows("--no-children", "-F", "sample,comm,sym")[:3],
                         [["908", "call_tree", "[.] touch"], ["131", "helper", "[.] touch"],
                          ["57", "call_tree", "[.] right"]])
        self.assertEqual(self.chains("-s", "sym", "-S", "touch"), PATHS)

        total = sum(int(count) for count, in self.rows("-F", "sample"))
        children = {"left": 640, "shared": 531, "right": 322, "recurse": 95, "rare": 3}
        self.assertEqual(self.rows("-F", "overhead_children,sym", "-S", ",".join(children)),
                         [[f"{100 * count / total:.2f}%", f"[.] {name}"]
                          for name, count in children.items()])

        text = self.report("-q", "--no-children", "-s", "sym", "-S", "touch", "--max-stack", "2",
                           "-g", "folded,1,callee,count").stdout
        self.assertEqual(text.split("\n")[1:4],
                         ["531 touch;shared", "410 touch;left", "95 touch;recurse"])

    def test_lines_and_inlines(self):
        self.record("-g")
        store, inlined_store = line_of("next_page = 1"), line_of("next_page = 2")
        self.assertEqual(self.rows("--no-children", "-F", "sample,srcline,srcfile")[:2],
                         [["1039", f"call_tree.c:{store}", "call_tree.c"],
                          ["57", f"call_tree.c:{inlined_store}", "call_tree.c"]])
        self.assertEqual(self.rows("-F", "srcfile", "-S", "touch", "--full-source-path"),
                         [[str(WORKLOADS / "call_tree.c")]])
        self.assertIn([f"call_tree.c:{line_of('touch(410)')}"],
                      self.rows("-F", "srcline", "-S", "left"))
        self.assertEqual(self.chains("-S", "right"), {"main;right": 57})
        self.assertEqual(self.chains("-S", "right", "--inline"),
                         {"main;right;folded (inlined)": 57})
        for detail in "srcline", "address":
            self.assertIn(f";right call_tree.c:{line_of('folded(57)')};"
                          f"folded call_tree.c:{inlined_store} (inlined)\n",
                          self.report("-S", "right", "--inline", "-g", f"folded,{detail}").stdout)

    def test_dwarf_stacks_have_inlines(self):
        self.record(*DWARF, "dwarf,512", tool="faultline")
        self.assertEqual(self.chains("-S", "right"), {"main;right;folded (inlined)": 57})
        self.assertEqual(self.chains("-S", "right", "--no-inline"), {"main;right": 57})
        self.assertIn(["0", "[.] folded (inlined)"], self.rows("-F", "sample,sym"))

    def test_truncated_stacks_are_marked_and_counted(self):
        self.record(*DWARF, "dwarf,8", tool="faultline")
        result = self.report("--no-children", "-s", "sym", "-g", "folded,0,caller,count")
        marked = re.findall(r"^(\d+) \[truncated\];", result.stdout, re.MULTILINE)
        self.assertIn("\n1039 [truncated];touch\n", result.stdout)
        self.assertRegex(result.stderr, rf"{sum(map(int, marked))} of \d+ stacks .* are truncated")
        self.assertIn("--call-graph dwarf,32 ", result.stderr)
        self.assertEqual(self.report("-q").stderr, "")

    def test_data_addresses(self):
        self.record("-d", tool="faultline")
        self.assertEqual(self.rows("-F", "sample,dso_daddr", "-S", "touch"), [["1039", "anon"]])
        self.assertIn(["1", "[.] ledger+0x80000"], self.rows("-F", "sample,symbol_daddr"))
        pages = [int(cell, 16) for cell, in self.rows("-F", "daddr", "-S", "right")]
        self.assertEqual([page - pages[0] for page in pages],
                         [number * os.sysconf("SC_PAGE_SIZE") for number in range(57)])

    def test_names_from_a_file(self):
        self.record()
        (self.dir / "names").write_bytes(b"\xef\xbb\xbftouch \r\n\r\nright\r\n")
        self.assertEqual(self.rows("-F", "sample,sym", "-S", "file://names"),
                         [["1039", "[.] touch"], ["57", "[.] right"]])

    def test_header_stats_and_dump(self):
        self.record(tool="faultline")
        total = sum(int(count) for count, in self.rows("-F", "sample"))
        self.assertRegex(self.report("--stats").stdout, rf"SAMPLE events: +{total} ")
        self.assertEqual(self.report("-D").stdout.count("PERF_RECORD_SAMPLE("), total)
        header = self.report("--header-only").stdout
        self.assertIn("# event : name = page-faults:u", header)
        whole = self.report("--header").stdout
        self.assertTrue(whole.startswith(header) and "[.] touch" in whole)

    def test_a_cut_file_gives_what_it_holds(self):
        self.record("-g")
        path = self.dir / "perf.data"
        os.truncate(path, path.stat().st_size // 2)
        self.assertIn("[.] touch", self.report(status=3).stdout)

    def test_mistakes(self):
        self.record()
        for options, status, message in [
            (("-s", "symbl"), 2, "Did you mean 'symbol'?"),
            (("-F", ","), 2, "--fields: the list is empty"),
            (("-s", "dso_to"), 2, "Record with -b"),
            (("-g", "sideways"), 2, "'sideways' is not supported"),
            (("-g", "1,2,3"), 2, "two numbers at most"),
            (("--percent-limit", "101"), 2, "more than 100"),
            (("--percentage", "half"), 2, "neither relative nor absolute"),
            (("--max-stack", "0"), 2, "1 or more"),
            (("--time", "5"), 2, "Give START,END"),
            (("--pid", "x"), 2, "--pid x"),
            (("-t", "."), 2, "a dot cannot"),
            (("--hierarchy",), 2, "perf report has --hierarchy"),
            (("--stdio-color", "pink"), 2, "always"),
            (("--tui",), 1, "needs a terminal"),
            (("-g", "graph"), 1, "no call chains"),
            (("-b",), 1, "no branch stacks"),
            (("-C", "0"), 1, "--sample-cpu"),
            (("-S", "file://absent"), 1, "cannot read absent"),
            (("-s", "daddr"), 0, "Record with -d"),
        ]:
            with self.subTest(options):
                self.assertIn(message, self.report(*options, status=status).stderr)

    def test_every_flag_of_perf_is_known(self):
        usage = self.perf("report", "-h", status=None).stderr
        flags = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", usage, re.MULTILINE)
        self.assertGreater(len(flags), 50)
        for flag in flags:
            self.assertNotIn("unknown option", self.report(flag, status=None).stderr, flag)


class SameTextAsPerf(ReportCase):
    """The limit hides the loader's few faults, where perf gets some names wrong."""

    def compare(self, *option_lists):
        for options in option_lists:
            with self.subTest(options):
                arguments = ("report", "--stdio", "--percent-limit", "4.5", *options.split())
                ours = body(self.faultline(*arguments).stdout)
                # perf reads an uninitialized flag for the remainder in a fractal graph.
                theirs = self.perf(*arguments).stdout.replace("[...] (inlined)", "[...]")
                self.assertEqual(ours, body(theirs))
                self.assertTrue(any(line and line[0] != "#" for line in ours))

    def test_graphs(self):
        self.record("-g")
        self.compare("", "--no-children", "--no-children -G", "--no-children -g", "-g callee",
                     "-g graph,10,caller,count", "-g graph,5,1,period", "-g fractal,15",
                     "-g fractal,15,callee,count -s sym", "--no-children -g fractal,20",
                     "-g flat", "--no-children -g flat,5,2", "-g folded", "-g folded,count -t @",
                     "-g folded,callee,period", "-s dso", "-s comm -g callee", "-s sym",
                     "--no-children --max-stack 2")

    def test_keys_columns_and_filters(self):
        self.record("-g", "--sample-cpu", "-W")
        self.compare(*("-g none " + options for options in (
            "", "-q", "-n --show-total-period --show-cpu-utilization", "-t , -n", "-s pid",
            "-s cpu,comm", "-s weight,local_weight,period", "-s +pid --no-children -S touch,right",
            "-F overhead,sample,sym", "-F +period -s dso", "-F sample,comm -s dso",
            "-s comm,overhead --no-children", "--no-children -s srcline",
            "--no-children -s srcfile", "--no-children -s addr", "-c helper",
            "--no-children -d call_tree", "--no-children -S touch",
            "--no-children -c helper --percentage relative",
            "--no-children -s comm --time 0%-30%,40%-100%")))

    def test_several_events(self):
        self.record(event="page-faults:u,minor-faults:u,major-faults:u")
        self.compare("-n", "--group", "--no-skip-empty")

    def test_groups(self):
        self.record("-g", event="{page-faults:u,minor-faults:u}")
        self.compare("", "-g none -n", "-g none -t :", "-q --no-group")

    def test_dwarf(self):
        self.record(*DWARF, "dwarf,512")
        self.compare("--no-inline --no-children -s sym --max-stack 3")


@unittest.skipUnless(CORPUS, "FAULTLINE_CORPUS is not set")
class Corpus(ReportCase):
    # perf 6.1 cannot read these.
    UNREAD = {"simpleperf-callchain_record.data", "simpleperf-etm.data",
              "simpleperf-trace_offcpu_v2.data", "simpleperf-tracepoint_event_dynamic_field.data"}

    # perf cuts a name to the length of the last one that any thread had.
    CUT_NAMES = {"quipper-hybrid_topology.data": ("perf-exec", "perf-ex"),
                 "simpleperf-add_counter.data": ("simpleperf", "simplep")}

    # The registers of a foreign architecture give a frame that perf leaves out.
    EXTRA_ROWS = {"simpleperf-no_unwind.data": ["100.00% 0.00% e.sample.tunnel libc.so"]}

    @staticmethod
    def words(text):
        return [" ".join(line.split()) for line in body(text) if line and "Lost" not in line]

    def compare(self, name):
        options = ["report", "--stdio", "-f", "--sort", "comm,dso", "-g", "none"]
        if "intel_pt" in name:
            options.append("--no-children")
        ours = self.faultline(*options, "-i", name).stdout
        if name in self.UNREAD:
            return
        if name == "quipper-piped.intel_pt-4.14.data":
            theirs = self.command("sh", "-c", 'cat "$0" | perf "$@" -i -', name, *options).stdout
        else:
            theirs = self.perf(*options, "-i", name).stdout
        if "intel_pt" in name:
            # perf goes on to events that it decodes from the trace.
            ours, theirs = (text.split("\n\n\n")[0] for text in (ours, theirs))
        if name in self.CUT_NAMES:
            ours = ours.replace(*self.CUT_NAMES[name])
        # perf 6.1 reports each kind of core apart. Only one kind has samples here.
        ours = self.words(ours.replace("'cycles:ppp'", "'cpu_core/cycles:ppp/'")
                          if "hybrid" in name else ours)
        for row in self.EXTRA_ROWS.get(name, []):
            ours.remove(row)
        self.assertEqual(ours, self.words(theirs))

    def test_comm_and_dso_agree_with_perf(self):
        paths = sorted(Path(CORPUS).glob("*.data"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                shutil.copy(path, self.dir)
                self.compare(path.name)
