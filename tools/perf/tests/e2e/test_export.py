# SPDX-License-Identifier: GPL-2.0-only
"""`export`, against recordings with known numbers. once_readers.py has other tools read it."""

import json
import os
import pty
from collections import Counter
from xml.etree import ElementTree

import stories
from stories import FAULTS, MS, SAMPLES, SHOWN, SWITCHES, totals

SVG = "{http://www.w3.org/2000/svg}"

# The columns of each table, in version 48 of the Firefox Profiler's processed format.
FIREFOX_TABLES = {
    "samples": "stack time weight",
    "markers": "data name startTime endTime phase category",
    "stackTable": "frame prefix category subcategory",
    "frameTable": "address inlineDepth category subcategory func nativeSymbol innerWindowID "
                  "implementation line column",
    "funcTable": "isJS relevantForJS name resource fileName lineNumber columnNumber",
    "resourceTable": "lib name host type",
    "nativeSymbols": "libIndex address name functionSize",
}


def page_data(page):
    return json.loads(page.split('type="application/json">')[1].split("</script>")[0])


class Folded(stories.TestCase):
    def stacks(self, story, *options):
        lines = self.export("folded", story, *options).read_text().split("\n")[:-1]
        return {tuple(name.replace("\\x3b", ";") for name in stack.split(";")[1:]): int(value)
                for stack, value in (line.rsplit(" ", 1) for line in lines)}

    def test_exact_text(self):
        stories.samples(SAMPLES[:3]).save(self.dir / "perf.data")
        self.assertEqual(self.faultline("export", "--format=folded").stdout,
                         "job;main;left;shared;touch 2000000\njob;main;left;touch 5000000\n"
                         "job;main;right;recurse;recurse;touch 2000000\n")

    def test_samples_weigh_their_periods_or_one(self):
        self.assertEqual(self.stacks(stories.samples()), totals(SAMPLES))
        self.assertEqual(self.stacks(None, "--weight", "count"), totals(SAMPLES, counted=True))

    def test_faults_weigh_their_time_or_one(self):
        self.assertEqual(self.stacks(stories.faults()), totals(FAULTS))
        self.assertEqual(self.stacks(None, "--weight", "count"), totals(FAULTS, counted=True))
        self.assertEqual(self.stacks(None, "-e", "major-faults"), {("main", "right", "shared"): 3})

    def test_filters(self):
        self.assertEqual(self.stacks(stories.faults(), "-S", "shared"), totals(FAULTS[1:2]))
        self.assertEqual(self.stacks(None, "--time", "1.0,1.00105"),
                         {("main", "left", "touch"): 9 * 10000})
        self.assertEqual(self.stacks(stories.samples(), "-S", "touch"), totals(SAMPLES[:3]))
        self.assertEqual(self.stacks(None, "--comms", "other"), {})
        self.assertIn("no samples", self.notes)

    def test_events_are_never_mixed(self):
        story = stories.Story(stories.CPU_CLOCK, SWITCHES)
        story.samples([("main", 4, 1)], SWITCHES).samples()
        self.assertEqual(self.stacks(story), totals(SAMPLES))
        self.assertIn("--event", self.notes)
        self.assertEqual(self.stacks(None, "--event", "context-switches"), {("main",): 4})
        self.export("folded", None, "-e", "context-switches", "--weight", "time", status=1)
        self.export("folded", None, "-e", "cycles", status=2)
        self.assertIn("cpu-clock", self.notes)

    def test_real_stacks_and_inlines(self):
        self.record_call_tree()
        for options, last in (((), ("right",)), (("--inline",), ("right", "folded"))):
            ends = Counter()
            for stack, value in self.stacks(None, *options).items():
                if "main" in stack:
                    ends[stack[stack.index("main") + 1:]] += value
            self.assertEqual((ends["left", "touch"], ends[last]), (410, 57))

    def test_truncated_stacks_say_so(self):
        self.record_call_tree("dwarf,16")
        self.assertEqual(sum(value for stack, value in self.stacks(None).items()
                             if stack[0] == "[truncated]" and stack[-1] == "touch"),
                         self.stacks(None, "-S", "touch", "--max-stack", "1")["touch",])
        self.assertNotIn("[truncated]", (self.dir / "out.folded").read_text())


class Formats(stories.TestCase):
    def test_svg_boxes_have_their_shares(self):
        boxes = {}
        for group in ElementTree.parse(self.export("svg", stories.faults())).iter(f"{SVG}g"):
            box = group.find(f"{SVG}rect")
            boxes[group.findtext(f"{SVG}title")] = float(box.get("x")), float(box.get("width"))
        self.assertEqual(boxes["all (10.0 ms, 100.0%)"], (10, 1180))
        self.assertEqual(boxes[f"{SHOWN} (40.0 us, 0.4%)"], (10, 4.72))
        self.assertEqual(boxes["touch (960 us, 9.6%)"], (14.72, 113.28))
        self.assertEqual(boxes["shared (9.00 ms, 90.0%)"], (128, 1062))

    def test_svg_has_only_characters_that_xml_allows(self):
        story = stories.samples([])
        story.records.append(story.comm(b"\xef\xbf\xbf<\x01"))
        titles = ElementTree.parse(self.export("svg", story.samples())).iter(f"{SVG}title")
        self.assertIn("\\xef\\xbf\\xbf<\\x01 (10.0 ms, 100.0%)", [each.text for each in titles])

    def test_json(self):
        result = json.loads(self.export("json", stories.samples()).read_text())
        self.assertEqual((result["unit"], result["total"], result["samples"]),
                         ("nanoseconds", 10 * MS, 9))
        self.assertEqual({tuple(row["frames"][::-1]): row["value"] for row in result["stacks"]},
                         totals(SAMPLES))
        self.assertEqual([(row["name"], row["self"], row["total"]) for row in result["functions"]
                          if row["name"] in ("touch", "main", "recurse")],
                         [("touch", 9 * MS, 9 * MS), ("main", 0, 10 * MS), ("recurse", 0, 2 * MS)])
        read = json.loads(self.export("json", stories.faults()).read_text())["stacks"][1]
        self.assertEqual((read["cause"], read["mapping"], read["value"], read["samples"]),
                         ("file-read", stories.HOSTILE_FILE, 9 * MS, 3))

    def firefox_stacks(self, profile, thread):
        for name, columns in FIREFOX_TABLES.items():
            self.assertEqual({key: len(column) for key, column in thread[name].items()
                              if key not in ("length", "weightType")},
                             dict.fromkeys(columns.split(), thread[name]["length"]))
        samples, stacks, functions = thread["samples"], thread["stackTable"], thread["funcTable"]
        self.assertEqual(samples["time"], sorted(samples["time"]))
        found = Counter()
        for stack, weight in zip(samples["stack"], samples["weight"]):
            names = ()
            while stack is not None:
                function = thread["frameTable"]["func"][stacks["frame"][stack]]
                names = (thread["stringArray"][functions["name"][function]], *names)
                library = thread["resourceTable"]["lib"][functions["resource"][function]]
                self.assertEqual(profile["libs"][library]["codeId"], stories.program()[2])
                category = profile["meta"]["categories"][stacks["category"][stack]]
                self.assertEqual(category["name"], "User")
                self.assertLess(stacks["prefix"][stack] or -1, stack)
                stack = stacks["prefix"][stack]
            found[names] += round(weight * MS) if samples["weightType"] == "tracing-ms" else weight
        return found

    def test_firefox(self):
        story = stories.samples(SAMPLES[:2]).samples(SAMPLES[1:], tid=8).samples(SAMPLES[2:])
        profile = json.loads(self.export("firefox", story).read_text())
        self.assertEqual(profile["meta"]["preprocessedProfileVersion"], 48)
        self.assertEqual([(thread["pid"], thread["tid"], thread["isMainThread"],
                           self.firefox_stacks(profile, thread)) for thread in profile["threads"]],
                         [("7", 7, True, totals(SAMPLES)), ("7", 8, False, totals(SAMPLES[1:]))])
        for weight, counted in (("time", False), ("count", True)):
            path = self.export("firefox", stories.faults(), "--weight", weight)
            profile = json.loads(path.read_text())
            self.assertEqual(self.firefox_stacks(profile, *profile["threads"]),
                             totals(FAULTS, counted))

    def test_page_holds_names_only_as_data(self):
        page = self.export("html", stories.faults()).read_text()
        self.assertEqual([page.count(tag) for tag in ("</script>", "<img", "<b>")], [2, 0, 0])
        data = page_data(page)
        self.assertIn(SHOWN, [function["name"] for function in data["functions"]])
        self.assertEqual([(int(grid["bottom"]), int(grid["rise"]), grid["rows"])
                          for grid in data["members"]["mapping"]],
                         [(0, 4096, 3), (stories.MEMORY, 8192, 48)])
        self.faultline("faults", "-i", "perf.data", "--html", "same.html")
        self.assertEqual((self.dir / "same.html").read_text(), page)

    def test_every_format_of_nothing(self):
        for story in (stories.samples([]), stories.faults([])):
            for kind in ("folded", "svg", "html", "pprof", "firefox", "json"):
                self.assertEqual(self.export(kind, story).stat().st_size == 0, kind == "folded")


class Mistakes(stories.TestCase):
    def test_usage(self):
        stories.samples().save(self.dir / "perf.data")
        self.assertIn("--format", self.faultline("export", status=2).stderr)
        self.assertIn("pprof", self.faultline("export", "--format", "prof", status=2).stderr)
        near, far = pty.openpty()
        self.addCleanup(os.close, near)
        self.addCleanup(os.close, far)
        self.faultline("export", "--format", "pprof", stdout=far, status=2)

    def test_no_file_is_lost(self):
        recording = stories.faults().save(self.dir / "perf.data")
        recording.chmod(0o666)
        before = recording.read_bytes()
        self.faultline("export", "--format", "svg", "-o", "./perf.data", status=2)
        with recording.open() as redirected:
            self.faultline("export", "--format", "svg", "-i", "-", "-o", "perf.data",
                           stdin=redirected, status=2)
        self.faultline("faults", "-i", "perf.data", "--html", "perf.data", status=2)
        self.faultline("faults", "-i", "perf.data", "--html", "x", "--json", "x", status=2)
        self.assertEqual(recording.read_bytes(), before)
        picture = self.export("svg", None).read_text()
        self.assertEqual(self.export("svg", None, "-e", "cycles", status=2).read_text(), picture)
        self.faultline("export", "--format", "svg", "-o", "/dev/full", status=1)

    def test_a_cut_recording_gives_what_it_has(self):
        recording = stories.samples().save(self.dir / "perf.data")
        recording.write_bytes(recording.read_bytes()[:-8])
        self.assertEqual(json.loads(self.export("json", None, status=3).read_text())["samples"], 8)


class Budget(stories.TestCase):
    def test_limits(self):
        stories.faults().save(self.dir / "perf.data")
        broken = {"p99>2ms": "3.00 ms", "p97 > 39us": "40.0 us", "max>=3ms": "3.00 ms",
                  "total>0.0099s": "10.0 ms", "faults>99": "100", "major>0": "3"}
        holding = "p99>3ms,p96>10us,total>10ms,faults>100,major>=4,lost>0"
        self.assertEqual(self.faultline("faults", "-i", "perf.data", "--fail-over",
                                        holding).stderr, "")
        result = self.faultline("faults", "-i", "perf.data", "--fail-over", holding,
                                *(f"--fail-over={limit}" for limit in broken), status=1)
        self.assertIn("100 page faults took 10.0 ms", result.stdout)
        self.assertEqual(result.stderr, "".join(f"faultline: over budget: {limit}, at {figure}.\n"
                                                for limit, figure in broken.items()))

    def test_a_bad_limit_costs_no_run(self):
        for limit in ("p99", "", "p99>2", "p0>1s", "p101>1s", "mean>1s", "faults>2ms", "max>s"):
            self.faultline("faults", "--fail-over", limit, "--", "touch", "ran", status=2)
        self.assertFalse((self.dir / "ran").exists())

    def test_the_program_status_comes_first(self):
        self.faultline("faults", "--fail-over", "faults>0", "--", "true", status=1)
        self.faultline("faults", "--fail-over", "faults>0", "--", "sh", "-c", "exit 7", status=7)
