# SPDX-License-Identifier: GPL-2.0-only
"""The HTML page, used with a mouse and keys in headless Chromium."""

import faulting
import stories
from browser import Browser
from stories import SHOWN

SHARE_OF_WIDTH = "Math.round(100 * node.offsetWidth / node.parentNode.offsetWidth)"


class Page(stories.TestCase):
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
        self.assertEqual([url for url in urls if url != "data:,"], [self.url])

    def open(self, path):
        self.url = path.as_uri()
        self.browser.open(self.url)

    def show(self, story):
        self.open(self.export("html", story))

    def text(self, selector):
        return self.browser.each(selector)[0]

    def widths(self):
        return dict(self.browser.each(".box", f"[node.textContent, {SHARE_OF_WIDTH}]"))

    def box(self, name):
        return ".box", self.browser.each(".box").index(name)

    def table(self, number):
        return self.browser.each(f"#tables section:nth-child({number}) tbody tr",
                                 "[...node.cells].map(cell => cell.textContent)")

    def test_zoom(self):
        self.show(stories.faults())
        whole = self.widths()
        self.assertEqual((whole["main"], whole["left"], whole["right"]), (100, 10, 90))
        self.browser.click(*self.box("left"))
        self.assertEqual(self.widths(), dict.fromkeys(("all", "job", "main", "left", "touch"), 100))
        self.browser.click("#reset")
        self.assertEqual(self.widths(), whole)

    def test_search(self):
        self.show(stories.samples())
        for typed, matched, boxes in (("LEFT", "7.00 ms, 70.0%", ["left"]),
                                      ("^(recurse|right)$", "2.00 ms, 20.0%",
                                       ["right", "recurse", "recurse"]),
                                      ("[2J", "1.00 ms, 10.0%", [SHOWN]), ("none", "0, 0.0%", [])):
            self.browser.press("/")
            self.browser.type(typed)
            self.assertEqual((self.text("#matched"), self.browser.each(".match")),
                             (f"Matched {matched}", boxes))
            self.browser.press("Escape")
            self.assertEqual((self.text("#matched"), self.browser.each(".match")), ("", []))

    def test_hostile_names_stay_text(self):
        self.show(stories.faults())
        self.browser.point(*self.box(SHOWN))
        self.assertEqual(self.text("#tip"), f"{SHOWN}\n40.0 µs, 0.4% of all, 1 fault")
        self.assertEqual(self.table(1)[2][6], SHOWN)
        self.assertTrue(self.text("figcaption").startswith(stories.HOSTILE_FILE))
        self.assertEqual(self.browser.each("img, b"), [])

    def test_maps(self):
        self.show(stories.faults())
        self.browser.point("#latency canvas", x=0.003, y=0.99)
        self.assertRegex(self.text("#tip"), r"^\d faults? took \d0.0 µs\n8.19 µs to 10.3 µs each")
        self.browser.point("#maps canvas", y=0.1, x=self.browser.value(
            "(data.maps[0].cells.find(cell => cell[1] == 2)[0] + 0.5) / data.maps[0].columns"))
        self.assertRegex(self.text("#tip"),
                         r"^1 fault took 3.00 ms\nfile offset 0x2000 to 0x3000\n16\.\d ms into")
        painted = ("node.getContext('2d').getImageData(0, 0, node.width, node.height)"
                   ".data.filter((byte, at) => at % 4 == 3 && byte).length")
        self.assertEqual(self.browser.each("#maps canvas", painted)[0], 3)

    def test_tables(self):
        self.show(stories.faults())
        self.assertTrue(self.text("h1").startswith("100 page faults took 10.0 ms"))
        self.assertEqual(self.table(1)[0][:8], ["9.00 ms", "90.0%", "3", "3.00 ms", "3.00 ms",
                                                "3.00 ms", "shared", "file-read"])
        self.browser.click("th", 2)
        self.assertEqual([row[2] for row in self.table(1)], ["96", "3", "1"])
        self.assertEqual(len(self.table(4)), 10)
        self.browser.click("#tables .more", 3)
        self.assertEqual(len(self.table(4)), 40)

    def test_no_faults(self):
        self.show(stories.faults([]))
        self.assertTrue(self.text("h1").startswith("0 page faults"))

    def test_a_million_faults_make_a_small_page(self):
        self.faultline("faults", "--html", "big.html", "--call-graph", "fp", "--",
                       faulting.program(), "storm", 1000000)
        self.assertLess((self.dir / "big.html").stat().st_size, 1 << 20)
        self.open(self.dir / "big.html")
        self.assertGreaterEqual(self.browser.value("data.faults.faults + data.faults.lost"), 10**6)
        self.assertLess(len(self.browser.each("*", "0")), 3000)
        self.assertIn("first_touch", self.widths())
