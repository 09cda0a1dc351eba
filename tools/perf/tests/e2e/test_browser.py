# SPDX-License-Identifier: GPL-2.0-only
"""`report` on a terminal, and progress, colour and the pager. call_tree.c gives the numbers."""

import os
import re
import shutil
import signal

import harness
import terminal

RED = "\x1b[31m"
# Every fault of the workload's own functions, and no other: 1039 in touch and 57 in right.
OWN = ("--symbols", "touch,right", "--percentage", "relative", "--no-children")


class TestCase(terminal.TestCase):
    def record(self, *arguments, program=None):
        self.faultline("record", "-q", *(arguments or ("-e", "page-faults", "-g")),
                       program or harness.workload("call_tree.c", "-O0", "-g", "-pthread"))

    def share(self, count):
        """The pattern for so many of the recording's samples, as a percentage."""
        total = re.search(r"SAMPLE events: +(\d+)", self.faultline("report", "--stats").stdout)
        return re.escape(f"{100 * count / int(total[1]):.2f}%")


class Browser(TestCase):
    def test_rows_are_those_of_the_text(self):
        self.record()
        text = self.faultline("report", "-q").stdout
        rows = [line.split() for line in text.splitlines()
                if re.match(r" +[\d.]+% +[\d.]+% ", line)]
        self.open("report", size=(160, 24))
        lines = self.see(r"\? help").splitlines()
        self.assertEqual([line[1:].split() for line in lines[2:12]], rows[:10])
        self.press("End")
        self.see(rf"{re.escape(rows[-1][-1])}\n+\[callees\]")
        self.press("q")
        self.assertIn("BEFORE", self.see_end())

    def test_without_ncurses_there_is_text_and_a_package_to_install(self):
        self.record()
        (self.dir / "libncursesw.so.6").touch()
        broken = f"export LD_LIBRARY_PATH={self.dir};"
        self.assertRegex(self.faultline("version", env={"LD_LIBRARY_PATH": str(self.dir)}).stdout,
                         r"\nno +ncurses .*install libncursesw6")
        self.open("report", "--tui", before=broken)
        self.assertIn("Install the package libncursesw6.", self.see_end(1))
        self.open("report", "-g", "none", *OWN, before=broken)
        self.assertIn("[.] touch", self.see_end())

    def test_callers_and_callees(self):
        self.record()
        share = self.share
        self.open("report")
        self.see(r"\? help")
        self.press("/", "SHARED", "Enter", ">")
        self.see(rf"^- +{share(400)} .* shared\n +touch$")
        self.press("<")
        self.see(rf"shared\n  \+ +{share(230)} left\n  \+ +{share(170)} right\n\+.* helper ")
        self.press("Down", "Right")
        self.see(rf"^  - +{share(230)} left\n +main$")
        self.press("Down", "Left", "Left")
        self.see(rf"^  \+ +{share(230)} left\n  \+")
        self.press("/", "lef", "Enter", ">", "e")
        self.see(rf"left\n +{share(410)} touch\n  - +{share(230)} shared\n +touch$")
        self.press("/", "main", "Enter", "E")
        self.see(r"recurse\n +recurse\n +recurse\n +touch$", absent="rare")
        self.press("/", "lef", "Enter", "e", "C")
        self.see(r"^\+.* left\n\n")
        self.press("/", "no such", "Enter", "Enter", "a", "t", "Down")
        self.see_first_row("nothing to show")
        self.press("Escape")
        self.see(r" main$", absent=r"\[/")

    def test_zooming_into_a_thread_and_a_library(self):
        self.record()
        share = self.share
        self.open("report", "--no-children", "-s", "dso,sym")
        self.see_first_row(rf"{share(1039)} +call_tree .* touch$")
        self.press("t")
        self.see(rf"\AThreads of.*\n.*\n.*{share(908)} +\d+:call_tree\n.*{share(131)} +\d+:helper$")
        self.press("Down", "Enter")
        self.see(rf"{share(131)} .* touch$(?s:.*)^\[thread \d+:helper\]", absent="right")
        self.press("t")
        self.see("ld-linux", absent=r"\[thread")
        self.press("d")
        self.see(rf"{share(57)} .* right$(?s:.*)^\[in call_tree\]", absent="ld-linux|libc")
        self.press("Escape")
        self.see("ld-linux", absent=r"\[in ")

    def test_hot_lines(self):
        self.record()
        source = (harness.WORKLOADS / "call_tree.c").read_text().splitlines()
        first, second = (source.index(f"\t{call};") + 1 for call in ("touch(410)", "shared(230)"))
        self.open("report")
        self.see(r"\? help")
        self.press("/", "lef", "Enter", "l")
        self.see(rf"{self.share(410)} +0.00%  call_tree.c:{first}\b.*\n"
                 rf" +{self.share(230)} +0.00%  call_tree.c:{second}\b")

    def test_the_text_of_a_hot_line(self):
        shutil.copy(harness.WORKLOADS / "call_tree.c", self.dir)
        self.command("gcc", "-O1", "-g", "-pthread", "call_tree.c")
        self.record("-e", "page-faults", program="./a.out")
        self.open("report", *OWN, "-s", "sym")
        self.see_first_row(r"94.80%  \[\.\] touch")
        self.press("l")
        self.see_first_row(r"94.80%  call_tree.c:\d+  \*\(volatile char \*\)next_page = 1;$")
        self.press("q", "a")
        self.see(r"\AInstructions of.*touch(?s:.*)"
                 r"call_tree.c:\d+  \*\(volatile char \*\)next_page = 1;\n"
                 r"(.*\n)* +100.00% +\w+:  movb +\$1, ")

    def test_switching_events_and_help(self):
        self.record("-e", "page-faults,major-faults,minor-faults/period=2/")
        self.open("report", "-n", "-s", "sym")
        self.see(r"\Apage-faults.*\n.*\n.* 1039 .* touch$")
        self.press("BTab")
        self.see(r"\Aminor-faults.*\n.*\n.* 5[12]\d .* touch$")
        self.press("Tab", "Enter")
        self.see(r"\Apage-faults(?s:.*)no call graphs")
        self.press("?")
        self.see("zoom into a thread(?s:.*)go back, or quit")

    def test_names_stay_text_and_in_their_columns(self):
        program = self.dir / "\x1b[2J\u65e5\u672c\u8a9e-and-a-very-long-name"
        shutil.copy(harness.workload("call_tree.c"), program)
        self.record("-e", "page-faults", program=program)
        self.open("report", *OWN, "-s", "dso,sym", size=(44, 24))
        self.see_first_row("94.80%  \\\\x1b\\[2J\u65e5\u672c\u8a9e-and-a-v~  \\[\\.\\] touch$")
        self.press(".", ".")
        self.see_first_row("-and-a-very-long-name +\\[\\.\\] touch$")

    def test_a_recording_on_standard_input_with_damage(self):
        self.record()
        self.open("report", "-i", "-", *OWN, before="head -c -30001 perf.data |")
        self.see(r"\A\[damaged\](?s:.*)! notes")
        self.press("!")
        self.see(r"\ANotes(?s:.*)cut short")
        self.press("q", "q")
        self.assertIn("cut short", self.see_end(3))

    def test_signals_restore_the_terminal(self):
        self.record()
        for number in signal.SIGINT, signal.SIGTERM:
            self.open("report")
            self.see(r"\? help")
            os.kill(self.tool_pid(), number)
            self.see_end(128 + number)

    def test_text_where_no_browser_can_be(self):
        self.record()
        for flags, options in ((("--stdio",), {}), ((), {"after": "| cat"}),
                               ((), {"before": "TERM=dumb"}), ((), {"before": "TERM=no-such"})):
            self.open("report", *OWN, "-g", "none", *flags, **options)
            self.assertRegex(self.see_end(), r"# Overhead")


class Colour(TestCase):
    def test_only_on_a_terminal_and_without_no_color(self):
        self.record()
        for flags, before, coloured in (
                ((), "", True), ((), "NO_COLOR=1", False), (("--stdio",), "", True),
                (("--stdio",), "NO_COLOR=", True), (("--stdio",), "NO_COLOR=1", False),
                (("--stdio", "--stdio-color", "never"), "", False)):
            self.open("report", *OWN, "-g", "none", *flags, before=before)
            self.assertEqual(RED in self.see(r"5\.20%", "-e"), coloured, (flags, before))
        self.assertNotIn("\x1b", self.faultline("report").stdout)
        self.assertIn(RED, self.faultline("report", "--stdio-color", "always").stdout)


class Pager(TestCase):
    def setUp(self):
        super().setUp()
        self.record()

    def test_long_output_goes_through_it_whole(self):
        for words in ("script",), ("report", "--stdio", "--stdio-color", "never"), ("list",):
            self.open(*words, size=(80, 10), before="PAGER='cat > paged'")
            self.see_end()
            self.assertEqual((self.dir / "paged").read_text(), self.faultline(*words).stdout)

    def test_when_there_is_none(self):
        for words, before in ((("--no-pager", "script"), ""), (("script", "--no-pager"), ""),
                              (("evlist",), ""), (("script",), "PERF_PAGER=cat"),
                              (("script",), "FAULTLINE_PAGER=")):
            self.open(*words, before=f"PAGER='cat > paged' {before}")
            self.see_end()
            self.assertFalse((self.dir / "paged").exists())

    def test_leaving_less_early_is_quiet(self):
        self.open("script")
        self.see(r"^:$")
        self.press("C-c")
        self.see(r"^:$")
        self.press("q")
        self.assertNotIn("faultline:", self.see_end())

    def test_notes_come_after_it(self):
        self.command("truncate", "-s", "-30001", "perf.data")
        self.open("report", "--stdio", size=(80, 10), before="PAGER='cat > paged; echo LEFT'")
        self.assertIn("LEFT", self.see_end(3) + self.screen("-S", "-"))
        self.assertNotIn("faultline:", (self.dir / "paged").read_text())
        self.assertIn("faultline:", self.screen("-S", "-"))

    def test_a_missing_one_is_an_error(self):
        self.open("script", before="PAGER=no-such-pager")
        self.assertIn("cannot run the pager 'no-such-pager'", self.see_end(1))


class Progress(TestCase):
    def setUp(self):
        super().setUp()
        with open(self.dir / "stream", "wb") as stream:
            self.faultline("record", "-q", "-e", "page-faults", "-o", "-",
                           harness.workload("faulting.c"), "storm", 20000, stdout=stream)

    # Holds the reader up until the test has looked.
    SLOWLY = ("{ head -c 200000 stream; sleep 0.6; tail -c +200001 stream | head -c 200000; "
              "until [ -e go ]; do sleep 0.05; done; tail -c +400001 stream; } |")

    def test_it_is_shown_and_then_taken_away(self):
        self.open("report", "--stdio", "--percent-limit", 50, before=self.SLOWLY)
        self.see(r"^Reading the recording: \d\.\d MiB$")
        (self.dir / "go").touch()
        screen = self.see_end()
        self.assertRegex(screen, r"\ABEFORE\n# To display")
        self.assertNotIn("Reading", screen)

    def test_not_without_a_terminal(self):
        (self.dir / "go").touch()
        result = self.command("sh", "-c", f"{self.SLOWLY} {harness.FAULTLINE} report",
                              env={"TERM": "xterm"})
        self.assertNotIn("Reading", result.stderr + result.stdout)
