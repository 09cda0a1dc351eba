# SPDX-License-Identifier: GPL-2.0-only
"""With each real runtime, the default report of `faults` names the function that allocates."""

import os
import re
import shutil
import subprocess

import faulting
import harness

PYTHON = """
def load_rows(count):
    return [{"id": i} for i in range(count)]

def handle():
    return len(load_rows(500000))

handle()
"""
JAVASCRIPT = """
function loadRows() { return Buffer.alloc(1 << 20, 1); }
function handle() { const kept = []; while (kept.length < 200) kept.push(loadRows()); }
handle();
"""
JAVA = """
public class App {
    static long[][] loadRows(int count) {
        long[][] rows = new long[count][];
        for (int i = 0; i < count; i++) rows[i] = new long[30];
        return rows;
    }
    public static void main(String[] arguments) { System.exit(loadRows(1000000).length & 0); }
}
"""


class Runtimes(faulting.TestCase):
    def run_faults(self, *command, **options):
        """Python lies in the cache of whoever runs the tests, so they keep their own user."""
        report = self.faults("--source=software", "--", *command, root=True, **options)
        for row in report["by_process"]:
            for name in (f"/tmp/perf-{row['pid']}.map", f"/tmp/jit-{row['pid']}.dump"):
                if os.path.exists(name):
                    os.unlink(name)
        return report

    def assert_blamed(self, report, function):
        self.assertRegex(report["text"], rf"\n  Code: +[\d.]+% in {function}")
        self.assertRegex(report["text"].partition("CALL STACK")[2], function)
        self.assertNotIn("no names", report["notes"])

    def follow_note(self, report, pattern):
        found = re.search(pattern, report["notes"])
        self.assertTrue(found, report["notes"])
        return found[1].split()

    def python(self, version):
        (self.dir / "app.py").write_text(PYTHON)
        path = subprocess.check_output([harness.ROOT / "scripts/install-python", version],
                                       text=True).strip()
        return path or self.skipTest(f"Python {version} needs micromamba")

    def check_python(self, python, *flags):
        report = self.run_faults(python, *flags, "app.py")
        self.assert_blamed(report, r"py::load_rows:\S*app.py")
        stacks = [stack["frames"] for stack in report["stacks"]
                  if any("load_rows" in frame for frame in stack["frames"])]
        self.assertTrue(stacks)
        for frames in stacks:
            own = [frame.split(":")[2] for frame in frames if frame.startswith("py::")]
            self.assertEqual((own, frames[-1]), (["load_rows", "handle", "<module>"], "_start"))

    def test_python_3_12(self):
        python = self.python("3.12")
        flags = self.follow_note(self.run_faults(python, "app.py"), r"Start it with (-X \w+)")
        self.check_python(python, *flags)

    def test_python_3_13(self):
        for option in ("perf", "perf_jit"):
            with self.subTest(option):
                self.check_python(self.python("3.13"), "-X", option)

    def test_an_older_python_is_said_to_be_so(self):
        (self.dir / "app.py").write_text(PYTHON)
        self.assertIn("no names before Python 3.12",
                      self.run_faults("/usr/bin/python3", "app.py")["notes"])

    def test_node(self):
        (self.dir / "app.js").write_text(JAVASCRIPT)
        plain = self.run_faults("node", "--always-sparkplug", "app.js")
        flags = self.follow_note(plain, r"Start node with (.*)\.\n")
        self.assert_blamed(self.run_faults("node", *flags, "app.js"), r"\w+:\W?loadRows \S*app.js")

    def test_java(self):
        (self.dir / "App.java").write_text(JAVA)
        self.command("javac", "App.java")
        # Without a collection, no thread of the JVM's own copies the rows.
        command = ("-XX:+UseSerialGC", "-Xmn600m", "-Xmx700m", "-Xbatch", "App")
        flags = self.follow_note(self.run_faults("java", *command), r"Start java with (.*?)\. ")
        report = self.run_faults("java", *flags, *command)
        self.assert_blamed(report, r"long\[\]\[\] App.loadRows\(int\)")
        self.assertIn("-XX:+UseTransparentHugePages", report["advice"])

    def test_go(self):
        shutil.copy(harness.WORKLOADS / "rows.go", self.dir)
        self.command("go", "build", "-ldflags=-s -w", "rows.go", env={"CGO_ENABLED": "0"})
        self.assert_blamed(self.run_faults("./rows", env={"LOAD": "1"}), "main.loadRows")
