# SPDX-License-Identifier: GPL-2.0-only
"""`diff`, against recordings with known numbers and against perf."""

import stories
from stories import FILE, MEMORY, MS, SHOWN, US

BEFORE = (("main left", 6, 100), ("main right", 3, 100), ("main shared", 1, 100))
AFTER = (("main left", 4, 100), ("main right", 11, 100), ("main touch", 5, 100))
FIXED = (("main left touch", 96, 20 * US, MEMORY), ("main right shared", 1, MS, FILE))
ELSEWHERE = stories.CODE + (1 << 32)


class DiffTest(stories.TestCase):
    def rows(self, *options):
        lines = self.faultline("diff", "-q", "-t", "|", *options).stdout.split("\n")[:-1]
        return [line.replace("[.] ", "").split("|") for line in lines]


class Samples(DiffTest):
    def setUp(self):
        super().setUp()
        stories.samples(BEFORE).save(self.dir / "perf.data.old")
        stories.samples(AFTER, base=ELSEWHERE).save(self.dir / "perf.data")

    def test_exact_text(self):
        self.assertEqual(self.faultline("diff").stdout, """\
# Event 'cpu-clock:HG'
#
# Baseline  Delta Abs  Shared Object  Symbol
# ........  .........  .............  ..........
#
    60.00%    -40.00%  story          [.] left
    30.00%    +25.00%  story          [.] right
              +25.00%  story          [.] touch
    10.00%    -10.00%  story          [.] shared
""")

    def test_computations_and_order(self):
        self.assertEqual(self.rows("-s", "sym", "-c", "ratio"),
                         [["30.00%", "3.666667", "right"], ["60.00%", "0.666667", "left"],
                          ["10.00%", "0.000000", "shared"], ["", "N/A", "touch"]])
        self.assertEqual([row[-1] for row in self.rows("-c", "delta", "-b")],
                         ["right", "shared", "left"])
        self.assertEqual([row[-1] for row in self.rows("-o", "0")],
                         ["left", "right", "shared", "touch"])
        self.assertEqual(self.rows("-s", "sym", "-c", "wdiff:2,3", "-F", "-p")[0],
                         ["30.00%", "300", "2700", "(1100 * 3) - (300 * 2)", "1100", "right"])

    def test_three_files_and_options_among_them(self):
        self.assertEqual(self.rows("perf.data.old", "perf.data.old", "-o", "2", "perf.data")[0],
                         ["60.00%", "+0.00%", "-40.00%", "story", "left"])

    def test_a_time_range_for_each_file(self):
        self.assertEqual(self.rows("-s", "sym", "--time", ",1.0000006:,1.0000008"),
                         [["100.00%", "-50.00%", "left"], ["", "+50.00%", "right"]])

    def test_agrees_with_perf(self):
        def shared_rows(text):
            rows = (line.replace("story", "").split() for line in text.splitlines())
            return sorted(row for row in rows if row[-1:] in (["left"], ["right"]))

        for options in ((), ("-c", "ratio"), ("-c", "wdiff:2,3"), ("-p",), ("-S", "left,right"),
                        ("-S", "left,right", "--percentage", "relative")):
            ours = shared_rows(self.faultline("diff", *options).stdout)
            self.assertEqual(len(ours), 2)
            self.assertEqual(ours, shared_rows(self.perf("diff", "-f", *options).stdout), options)

    def test_mistakes(self):
        stories.Story(stories.SWITCHES).save(self.dir / "other.data")
        stories.faults().save(self.dir / "faults.data")
        for options, status, words in ((["other.data"], 1, "no event in common"),
                                       (["faults.data"], 1, "faults.data can time faults"),
                                       (["none.data"], 1, "none.data"), (["-o", "2"], 2, "0 to 1"),
                                       (["-c", "wdiff:1"], 2, "two weights"),
                                       (["--time", "1,:1,:1,"], 2, "one for each"),
                                       (["--stream"], 2, "--stream")):
            self.assertIn(words, self.faultline("diff", *options, status=status).stderr)


class Faults(DiffTest):
    def setUp(self):
        super().setUp()
        stories.faults().save(self.dir / "perf.data.old")
        stories.faults(FIXED, base=ELSEWHERE).save(self.dir / "perf.data")

    def test_time_by_function(self):
        self.assertEqual(self.rows(), [
            ["9000000", "1000000", "-8000000", "3", "1", "story", "shared"],
            ["960000", "1920000", "+960000", "96", "96", "story", "touch"],
            ["40000", "0", "-40000", "1", "0", "story", SHOWN]])
        text = self.faultline("diff").stdout
        self.assertIn("# perf.data: 2.92 ms in 97 faults (-70.8%), 1 major, p99 1.00 ms", text)
        self.assertRegex(text, r"9\.00 ms +1\.00 ms +-8\.00 ms +3 +1  story +shared\n")

    def test_other_keys_and_filters(self):
        self.assertEqual(self.rows("-s", "comm,cause,mapping", "-c", "ratio", "-S", "shared"),
                         [["9000000", "1000000", "0.111111", "3", "1", "job", "file-read",
                           stories.HOSTILE_FILE]])
        self.assertIn("mapping", self.faultline("diff", "-s", "daddr", status=2).stderr)
        self.assertIn("# Event 'major-faults", self.faultline("diff", "--events").stdout)
