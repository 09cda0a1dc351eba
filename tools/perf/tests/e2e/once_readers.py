# SPDX-License-Identifier: GPL-2.0-only
"""Other projects' tools read what we write: Go's pprof, and speedscope."""

import base64
import re

import harness
import stories
from browser import Browser
from stories import FAULTS, MS, SHOWN, totals


class Pprof(stories.TestCase):
    def pprof(self, *arguments):
        result = self.command("go", "tool", "pprof", *arguments)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def top(self, *arguments):
        """Each function's own value, and that with its callees."""
        text = self.pprof("-top", "-nodefraction=0", *arguments)
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", text, re.M)
        return {name: (int(own), int(total)) for own, total, name in rows}

    def test_totals_are_those_of_report(self):
        self.record_call_tree()
        text = self.faultline("report", "--no-children", "-g", "none", "-F", "period,sym").stdout
        own = {name: int(period) for period, name in re.findall(r"(\d+) +\[\.\] (.*?) *\n", text)}
        top = self.top(self.export("pprof", None))
        self.assertEqual(sum(values[0] for values in top.values()),
                         int(re.search(r"Event count \(approx.\): (\d+)", text)[1]))
        self.assertEqual((top["touch"][0], top["right"][0]), (own["touch"], own["right"]))
        self.assertEqual((top["left"][1], top["recurse"][1]), (640, 95))
        lines = self.top("-lines", self.export("pprof", None, "--inline"))
        self.assertEqual([own for name, (own, _) in lines.items()
                          if re.fullmatch(r"folded .*/call_tree.c:\d+ \(inline\)", name)], [57])

    def test_fault_time_count_and_labels(self):
        path = self.export("pprof", stories.faults())
        for options, counted in ((("-unit=ns",), False), (("-sample_index=faults",), True)):
            top = self.top(*options, path)
            self.assertEqual({name: own for name, (own, _) in top.items() if own},
                             {stack[-1]: value for stack, value in totals(FAULTS, counted).items()})
        self.assertEqual(self.top("-unit=ns", "-tagfocus=cause=file-read", path)["main"][1], 9 * MS)
        raw = self.pprof("-raw", path)
        for label in ("comm:[job]", "pid:[7]", "tid:[7]", f"mapping:[{stories.HOSTILE_FILE}]"):
            self.assertIn(label, raw)
        self.assertIn("Type: faults",
                      self.pprof("-top", self.export("pprof", None, "--weight", "count")))

    def test_runs_at_other_addresses_merge(self):
        first = self.export("pprof", stories.samples()).rename(self.dir / "first")
        second = self.export("pprof", stories.samples(base=stories.CODE + (1 << 32)))
        self.assertEqual(self.top("-unit=ns", first, second)[SHOWN], (2 * MS, 2 * MS))
        _, locations, mappings = re.split("Locations|Mappings", self.pprof("-raw", first, second))
        path, offsets, build_id = stories.program()
        self.assertEqual(mappings.split(), ["1:", "0x550000000000/0x550001000000/0x0", str(path),
                                            build_id, "[FN]"])
        self.assertEqual(re.findall(r"(0x\w+) M=1 touch", locations),
                         [hex(stories.CODE + offsets["touch"] + 4)])


class Speedscope(stories.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = stories.tool(harness.ROOT / "scripts/install-speedscope").strip()
        # It draws with WebGL.
        cls.browser = Browser("--use-angle=swiftshader", "--enable-unsafe-swiftshader")
        cls.addClassCleanup(cls.browser.close)

    def load(self, name, content):
        """Opens a profile as speedscope's command does. Gives its table: total and self by name."""
        loader = self.dir / "load.js"
        loader.write_text(f"speedscope.loadFileFromBase64('{name}', "
                          f"'{base64.b64encode(content).decode()}')")
        self.browser.open("about:blank")
        self.browser.open(f"file://{self.page}#localProfilePath={loader}&view=sandwich")
        self.browser.wait_for("document.querySelectorAll('tr').length > 1")
        rows = self.browser.each("tr", "[...node.cells].map(cell => cell.textContent)")
        return {name: (total, own) for total, own, name in rows}

    def test_folded(self):
        table = self.load("out.folded", self.export("folded", stories.faults()).read_bytes())
        self.assertEqual(table["right"], ("9,000,000 (90%)", "0 (<0.01%)"))
        self.assertEqual(table["touch"], ("960,000 (9.6%)", "960,000 (9.6%)"))

    def test_script(self):
        stories.samples([("main left touch", 30, MS), ("main right", 10, MS)]).save(
            self.dir / "perf.data")
        table = self.load("out.txt", self.faultline("script").stdout.encode())
        shares = {name: [int(re.search(r"\(<?(\d+)", cell)[1]) for cell in cells]
                  for name, cells in table.items() if name in ("main", "touch")}
        self.assertEqual(shares["main"], [100, 0])
        self.assertAlmostEqual(shares["touch"][1], 75, delta=1)
