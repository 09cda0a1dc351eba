# SPDX-License-Identifier: GPL-2.0-only
"""The HTML page, used with a mouse and keys in headless Chromium."""

import json
import math
import struct
from collections import Counter
from urllib.parse import parse_qs

import faulting
import harness
import stalling
import stories
from browser import Browser
from stories import MS, SHOWN

SHARE_OF_WIDTH = "Math.round(100 * node.offsetWidth / node.parentNode.offsetWidth)"
CELLS = """[...node.cells]
    .map(cell => 'value' in cell.dataset ? +cell.dataset.value : cell.textContent)"""
BOXES = """(function list(box, depth) {
    return [[depth, box.fn, box.value], ...box.children().flatMap(child => list(child, depth + 1))]
})(node.place.node, 0)"""
PAINTED = """node.getContext('2d').getImageData(0, 0, node.width, node.height).data
    .reduce((cells, byte, at) => (byte == 255 && at % 4 == 3 && cells.push(
        [(at >> 2) % node.width, node.height - 1 - Math.floor((at >> 2) / node.width)]),
        cells), [])"""


class TestCase(stories.TestCase, stalling.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser("--disable-gpu")
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        """No page complains, opens a dialog, or asks for anything but itself."""
        self.browser.value("0")
        self.assertEqual(self.browser.reported(
            "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
            "Page.javascriptDialogOpening"), [])
        requests = self.browser.reported("Network.requestWillBeSent")
        urls = [sent["request"]["url"] for sent in requests]
        self.assertEqual([url for url in urls if not url.startswith(("data:,", "blob:"))],
                         [self.url])

    def open(self, path, fragment=""):
        self.url = path.as_uri()
        self.browser.open(self.url + fragment)
        self.data = json.loads(self.text("#data"))

    def show(self, story, *options):
        self.open(self.export("html", story, *options))

    def text(self, selector):
        return self.browser.each(selector)[0]

    def widths(self):
        return dict(self.browser.each(".box", f"[node.textContent, {SHARE_OF_WIDTH}]"))

    def click(self, selector, text):
        self.browser.click(selector, self.browser.each(selector).index(text))

    def table(self, name):
        """Gives all its rows, each as a dictionary by heading."""
        self.browser.value(f"for (const more = document.querySelector('#by-{name} .more');"
                           "!more.hidden;) more.click()")
        headings = self.browser.each(f"#by-{name} th")
        return [dict(zip(headings, row))
                for row in self.browser.each(f"#by-{name} tbody tr", CELLS)]

    def selected(self):
        return tuple(self.browser.each("#selected",
                                       "[+node.dataset.count, +node.dataset.value]")[0])

    def in_url(self):
        return {key: value for key,
                (value,) in parse_qs(self.browser.value("location.hash")[1:]).items()}

    def search(self, text):
        self.browser.value("document.getElementById('search').select()")
        self.browser.type(text)
        self.browser.wait_for("!document.getElementById('matched').textContent.includes('…')")
        return self.text("#matched")


class Views(TestCase):
    def test_zoom(self):
        self.show(stories.faults())
        whole = self.widths()
        self.assertEqual((whole["main"], whole["left"], whole["right"]), (100, 10, 90))
        self.click(".box", "left")
        self.assertEqual(self.widths(), dict.fromkeys(("all", "job", "main", "left", "touch"), 100))
        self.browser.click("#reset")
        self.assertEqual(self.widths(), whole)

    def test_callers(self):
        self.show(stories.samples())
        self.click("#by-function td button", "touch")
        self.assertEqual(self.text("#flame-title"), "Callers of touch")
        row = "[node.textContent, parseInt(node.style.top) / 18, " + SHARE_OF_WIDTH + "]"
        self.assertEqual(sorted(box for box in self.browser.each(".box", row) if box[1] < 2),
                         [["left", 1, 56], ["recurse", 1, 22], ["shared", 1, 22],
                          ["touch", 0, 100]])
        self.assertEqual(self.search("right"), "Matched 2.00 ms, 22.2% of touch")
        self.click("#by-function td button", "recurse")
        self.assertEqual(self.browser.each(".box"), ["recurse", "recurse", "right", "main", "job"])
        self.browser.click("#callees")
        self.browser.click("#callers")
        self.assertEqual((self.widths()["touch"], self.widths()[SHOWN]), (90, 10))

    def test_self_and_total(self):
        self.show(stories.samples())
        self.assertEqual({row["function"]: (row["self"] / MS, row["total"] / MS)
                          for row in self.table("function")},
                         {"main": (0, 10), "left": (0, 7), "touch": (9, 9), "shared": (0, 2),
                          "right": (0, 2), "recurse": (0, 2), SHOWN: (1, 1)})

    def test_a_search_is_literal(self):
        self.show(stories.samples())
        self.browser.press("/")
        for typed, matched, boxes in (("LEFT", "7.00 ms, 70.0%", ["left"]),
                                      ("[main]", "0, 0.0%", []),
                                      ("left|", "0, 0.0%", []), ("[2J", "1.00 ms, 10.0%", [SHOWN]),
                                      ("recurse", "2.00 ms, 20.0%", ["recurse", "recurse"])):
            self.assertEqual((self.search(typed), self.browser.each(".match")),
                             (f"Matched {matched} of all", boxes))
        self.click(".box", "left")
        self.assertEqual(self.search("shared"), "Matched 2.00 ms, 28.6% of left")
        self.browser.press("Escape")
        self.assertEqual((self.text("#matched"), self.browser.each(".match")), ("", []))

    def test_a_pattern_cannot_freeze_the_page(self):
        self.show(stories.samples())
        self.browser.click("#pattern")
        self.assertIn("Invalid regular expression", self.search("("))
        self.assertEqual(self.search("^((.*)*)*never$"), "That pattern takes too long.")
        self.assertEqual(self.search("^(recurse|right)$"), "Matched 2.00 ms, 20.0% of all")

    def test_a_search_scrolls_to_a_match_that_is_too_narrow_to_see(self):
        deep = "main " + "recurse " * 100 + "rare"
        self.show(stories.samples((("main left", 1, 10000 * MS), (deep, 1, MS))))
        self.search("script")
        top, scrolled, height = self.browser.each(
            ".match",
            "[node.offsetTop, node.parentNode.scrollTop, node.parentNode.clientHeight]")[0]
        self.assertTrue(0 < scrolled <= top < scrolled + height, (top, scrolled, height))

    def test_hostile_names_stay_text(self):
        self.show(stories.faults())
        self.browser.point(".box", self.browser.each(".box").index(SHOWN))
        self.assertEqual(self.text("#tip"),
                         f"{SHOWN}\ntotal 40.0 µs (0.4%), self 40.0 µs (0.4%), 1 fault")
        self.assertEqual(self.table("function")[2]["function"], SHOWN)
        self.browser.click("figcaption button")
        self.assertTrue(self.text(".chip").startswith(f"mapping {stories.HOSTILE_FILE}"))
        self.assertEqual(self.browser.each("img, b"), [])

    def test_a_cell_of_a_map(self):
        self.show(stories.faults())
        cells = self.browser.each("#maps canvas", PAINTED)[0]
        self.assertEqual(sorted(row for _, row in cells), [0, 1, 2])
        column = next(column for column, row in cells if row == 2)
        self.browser.click("#maps canvas", x=(column + 0.5) / self.data["time"]["columns"], y=0.1)
        self.assertEqual(self.selected(), (1, 3 * MS))
        self.assertIn("file offset 0x2000 to 0x3000", self.browser.each(".chip"))
        self.assertEqual(self.widths(),
                         dict.fromkeys(("all", "job", "main", "right", "shared"), 100))
        self.assertEqual(len(self.table("slowest")), 1)
        self.assertEqual(self.browser.each(".legend"),
                         ["fault time in a cell: 03.00 msnot selected"] * 2)

    def test_tables_sort_both_ways(self):
        self.show(stories.faults())
        self.assertEqual(self.table("cause")[0], {
            "cause": "file-read", "total": 9 * MS, "total %": 9 * MS, "faults": 3, "p50": 3 * MS,
            "p99": 3 * MS, "max": 3 * MS})
        for expected in [96, 3, 1, 0, 0, 0], [0, 0, 0, 1, 3, 96]:
            self.click("#by-function th button", "faults")
            self.assertEqual([row["faults"] for row in self.table("function")], expected)

    def test_a_cgroup(self):
        """A fault's cgroup follows its time asleep, by which three are moved to a second one."""
        data = (harness.TESTS / "releases/0.2/tracepoint.data").read_bytes()
        (self.dir / "perf.data").write_bytes(data)
        moved = [fault for fault in self.faults("-i", "perf.data", "--top=100")["slowest"]
                 if fault["cause"] == "userfault"]
        for fault in moved:
            data = data.replace(*(struct.pack("<QQ", fault["blocked_ns"], to) for to in (1, 2)))
        (self.dir / "perf.data").write_bytes(data)
        self.show(None)
        self.assertEqual({row["cgroup"]: row["faults"] for row in self.table("cgroup")},
                         {"[cgroup 1]": 76, "[cgroup 2]": 3})
        self.click("#by-cgroup td button", "[cgroup 2]")
        self.assertEqual(self.selected(), (3, sum(fault["duration_ns"] for fault in moved)))
        self.assertEqual([row["cause"] for row in self.table("cause")], ["userfault"])
        self.assertEqual(len(self.table("slowest")), 3)

    def test_a_slow_fault_opens(self):
        self.show(stories.faults())
        self.browser.click("#by-slowest td button")
        details = dict(zip(self.browser.each("dt"), self.browser.each("dd")))
        self.assertEqual(details["Stack"], "shared\nright\nmain")
        self.assertEqual(details["Mapping"], f"{stories.HOSTILE_FILE} @ 0x0, at file offset 0x0")
        self.assertRegex(details["Waits"], r"^\w+ 3.00 ms \(100.0%\)$")
        self.assertRegex(details["Line"], r"^call_tree.c:\d+$")

    def test_the_url_holds_the_selection(self):
        self.show(stories.faults())
        self.click("#by-cause td button", "file-read")
        self.browser.drag("#latency canvas", (0.8, 0.5), (0.99, 0.5))
        self.click(".box", "right")
        self.search("shared")
        before = self.text("#views")
        self.open(self.dir / "out.html", self.browser.value("location.hash"))
        self.assertEqual((self.text("#views"), self.selected()), (before, (1, 3 * MS)))
        self.open(self.dir / "out.html", "#cause=none&time=9-1&place=0-1&zoom=1e9.x&callers=-1")
        self.assertEqual(self.selected(), (100, 10 * MS))

    def test_the_keyboard_does_it_all(self):
        def tab_to(selector):
            for _ in range(80):
                self.browser.press("Tab")
                if self.browser.value(f"document.activeElement.matches({json.dumps(selector)})"):
                    return
            self.fail(f"Tab does not reach {selector}")

        self.show(stories.faults())
        tab_to("#latency canvas")
        for key in "End", "PageUp", "Enter":
            self.browser.press(key, shift=key == "PageUp")
        self.assertEqual((self.selected(), list(self.in_url())), ((1, 40 * stories.US), ["time"]))
        self.browser.press("Escape")
        tab_to(".box")
        for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft", "Enter":
            self.browser.press(key)
        self.assertEqual(self.widths(), dict.fromkeys(("all", "job", "main", "left", "touch"), 100))
        tab_to("#by-cause td button")
        for expected in (3, 9 * MS), (100, 10 * MS):
            self.browser.press("Enter")
            self.assertEqual(self.selected(), expected)

    def test_it_fits_a_phone_and_follows_dark_mode(self):
        self.addCleanup(self.browser.resize, 1200, 900)
        self.addCleanup(self.browser.set_scheme, "light")
        self.browser.resize(390, 800)
        self.browser.set_scheme("dark")
        self.show(stories.faults())
        self.browser.click("figcaption button")
        self.browser.click("#by-slowest td button")
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 390)
        self.assertEqual(self.browser.each("body", "getComputedStyle(node).backgroundColor"),
                         ["rgb(20, 24, 29)"])

    def test_a_part_says_so(self):
        self.show(stories.faults(), "--cause", "file-read")
        self.assertIn("only the part with --cause file-read. The whole has 100 faults",
                      self.text("#scope"))
        self.show(stories.samples(), "--comms", "job")
        self.assertIn("only the part with --comms job", self.text("#scope"))

    def test_a_page_without_faults_says_why(self):
        stories.faults().save(self.dir / "perf.data")
        for options, why in ((("--pid", 1), "Widen the filter"),
                             (("--duration", 5), "All 100 faults were quicker")):
            self.faultline("faults", "-i", "perf.data", "--html", "out.html", *options)
            self.open(self.dir / "out.html")
            self.assertIn(why, self.text("#scope"))
        self.show(stories.faults([]))
        self.assertIn("No fault happened", self.text("#scope"))

    def test_a_million_faults_make_a_small_page(self):
        report = self.faults("--html", "big.html", "--call-graph", "fp", "--", faulting.program(),
                             "storm", 10**6)
        self.assertLess((self.dir / "big.html").stat().st_size, 1 << 20)
        self.open(self.dir / "big.html")
        self.assertEqual(self.selected(), (report["faults"], report["total_ns"]))
        self.assertLess(len(self.browser.each("*", "0")), 3000)

    def test_too_many_stacks_are_folded_and_keep_their_sums(self):
        rows = [(" ".join("left" if number >> bit & 1 else "right" for bit in range(110)) + leaf, 1,
                 1 + (number == 0))
                for number in range(1400) for leaf in (" touch", " shared" + " recurse" * 100)]
        self.show(stories.samples(rows))
        self.assertIn("[small callees]", self.text("#flame-note"))
        self.assertEqual({row["function"]: row["self"] for row in self.table("function")
                          if row["self"]},
                         {"touch": 1401, "recurse": 1401})


def sums(rows, name="name", value="total_ns"):
    """Rows of one name count together."""
    found = Counter()
    for row in rows:
        found[row[name], "faults"] += row["faults"]
        found[row[name], "ns"] += row[value]
    return +found


class AgainstTheJson(TestCase):
    """A shell runs two programs, of which one reads a cold file."""

    def setUp(self):
        super().setUp()
        self.make_data(cold=True)
        script = f"{stalling.program()} read_file_at_random; {stalling.program()} read_first; true"
        self.whole = self.faults("-o", "perf.data", "--html", "out.html", "--", "sh", "-c", script)
        self.open(self.dir / "out.html")

    def assert_page_is(self, *options):
        part = self.faults("-i", "perf.data", *options)
        self.assertTrue(0 < part["faults"] < self.whole["faults"] or not options)
        self.assertEqual(self.selected(), (part["faults"], part["total_ns"]))
        self.assertEqual(sums(self.table("function"), "function", "self"),
                         sums(part["by_function"]))
        for key in "cause", "process":
            self.assertEqual(sums(self.table(key), key, "total"), sums(part[f"by_{key}"]))
        # A mapping is named after its process only in a report that has several.
        mappings = [{**row, "name": row["mapping"].partition(" in ")[0]}
                    for row in self.table("mapping")]
        self.assertEqual(sums(mappings, value="total"), sums(
            {**row, "name": row["name"].partition(" in ")[0]} for row in part["by_mapping"]))
        self.assertEqual({row["finding"]: row["total"] for row in self.table("finding")},
                         {row["id"]: row["total_ns"] for row in part["findings"]
                          if "mapping" in row})
        wait = "[node.textContent.split(' ')[0], +node.dataset.value]"
        self.assertEqual(dict(self.browser.each(".wait", wait)),
                         {row["name"]: row["total_ns"] for row in part["by_wait"]})
        slowest = {fault["start_ns"] for fault in self.whole["slowest"]}
        self.assertEqual([row["at"] for row in self.table("slowest")],
                         [fault["start_ns"] for fault in part["slowest"]
                          if fault["start_ns"] in slowest])
        self.assert_flame_is(part, options)
        return part

    def assert_flame_is(self, part, options):
        """Each box, drawn or not, has the value of the stacks that start with its path."""
        boxes = self.browser.each(".box:first-child", BOXES)[0]
        self.assertEqual(boxes[0], [0, 0, part["total_ns"]])
        # `export` cannot choose by duration.
        if "--duration" in options:
            return
        totals, shown, path = Counter(), Counter(), []
        for stack in json.loads(self.export("json", None, *options).read_text())["stacks"]:
            names = ("all", stack["comm"], *reversed(stack["frames"]))
            for depth in range(len(names)):
                totals[names[:depth + 1]] += stack["value"]
        for depth, function, value in boxes:
            path[depth:] = [self.data["functions"][function]["name"]]
            shown[tuple(path)] += value
        self.assertEqual(shown, totals)

    def test_it_opens_with_what_the_text_says(self):
        self.assert_page_is()
        header = " ".join(self.text("header").replace("µ", "u").split())
        lines = self.whole["text"].splitlines()
        caveats = [line for line in lines if line.startswith(("Source:", "Watching"))
                   or " major; " in line]
        for line in (lines[0], *caveats, self.whole["advice"].replace("`", "")):
            self.assertIn(line, header)
        self.assertEqual(len(caveats), 3)

    def test_a_range_of_time(self):
        self.browser.drag("#latency canvas", (0.2, 0.5), (0.99, 0.5))
        first, last = map(int, self.in_url()["time"].split("-"))
        time = self.data["time"]
        start, end = (self.whole["clock_ns"] + time["start"] + column * time["step"]
                      for column in (first, last + 1))
        self.assert_page_is("--time",
                            ",".join(f"{ns // 10**9}.{ns % 10**9:09}" for ns in (start, end - 1)))
        self.assertTrue(all(first <= column <= last
                            for cells in self.browser.each("canvas", PAINTED) for column,
                            _ in cells))

    def test_a_range_of_latency(self):
        self.browser.drag("#latency canvas", (0.5, 0.6), (0.5, 0.001))
        first, _ = map(int, self.in_url()["latency"].split("-"))
        least = math.ceil(2 ** ((self.data["latency"]["bottom"] + first) / 4))
        self.assert_page_is("--duration", f"{least / 1e6:.6f}")
        self.assertGreaterEqual(min(row for _,
                                    row in self.browser.each("#latency canvas", PAINTED)[0]), first)

    def test_a_process_and_a_cause(self):
        process = self.whole["by_process"][1]
        self.click("#by-process td button", process["name"])
        cause = self.assert_page_is("--pid", process["pid"])["by_cause"][0]["name"]
        self.click("#by-cause td button", cause)
        self.assert_page_is("--pid", process["pid"], "--cause", cause)
        self.browser.click(".chip")
        self.assert_page_is("--cause", cause)

    def test_a_mapping_a_finding_and_a_wait(self):
        for row in self.whole["by_mapping"][:2]:
            self.click("#by-mapping td button", row["name"])
            self.assertEqual(self.selected(), (row["faults"], row["total_ns"]))
            self.assertEqual(len(self.browser.each("#maps canvas")), 1)
            self.browser.press("Escape")
        choices = [("#by-finding td button", row["id"], row) for row in self.whole["findings"]
                   if "mapping" in row]
        for selector, name, row in choices + [(".wait", row["name"], row)
                                              for row in self.whole["by_wait"]]:
            self.browser.click(selector, [text.split()[0]
                                          for text in self.browser.each(selector)].index(name))
            self.assertEqual(self.selected()[1], row["total_ns"])
            for table, column in ("function", "self"), ("mapping", "total"), ("process", "total"):
                self.assertEqual(sum(each[column] for each in self.table(table)), row["total_ns"])
            self.browser.press("Escape")

    def test_every_name_in_the_tables_is_found(self):
        stacks = json.loads(self.export("json", None).read_text())["stacks"]
        names = {row["function"] for row in self.table("function")}
        self.assertGreater(len(names), 30)
        self.browser.press("/")
        for name in names:
            expected = sum(stack["value"] for stack in stacks
                           if any(name.lower() in frame.lower()
                                  for frame in (stack["comm"], *stack["frames"])))
            self.search(name)
            self.assertEqual(self.browser.each("#matched", "+node.dataset.value"), [expected], name)
            self.assertTrue(self.browser.each(".match"), name)
