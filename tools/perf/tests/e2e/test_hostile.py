# SPDX-License-Identifier: GPL-2.0-only
"""Line ends and escape codes in names stay text, whichever command prints them and wherever."""

import functools
import gzip
import json
import os
import re
import shutil
from xml.etree import ElementTree

import harness
import stories
import synthetic
import terminal

# Short enough for a comm, with each letter in turn for the X.
NAME = "X\nEVIL\x1b[2J\r\udc9b<"
SHOWN = r"X\x0aEVIL\x1b[2J\x0d\x9b<"
COMM, FUNCTION, SOURCE, EVENT, WORD = "cfsew"


def name(kind):
    return NAME.replace("X", kind)


@functools.cache
def program():
    """Its path, and so its comm, its source file and the function that faults have such names."""
    plain = harness.workload("chain.c", "-O1", "-g", "-fno-omit-frame-pointer",
                             f"-ffile-prefix-map={harness.WORKLOADS}/chain.c=/{name(SOURCE)}")
    path = plain.with_name(name(COMM))
    stories.tool("objcopy", "--redefine-sym", f"leaf={name(FUNCTION)}", plain, path)
    return path


class TestCase(harness.TestCase):
    def assert_text(self, text, kinds):
        """`kinds` are the names that it must show."""
        self.assertIsNone(re.search("(?m)[\0-\b\v-\x1f\x7f-\x9f\udc80-\udcff]|^EVIL", text), text)
        for kind in kinds:
            self.assertIn(SHOWN.replace("X", kind), text)

    def check(self, kinds, command, *more, **options):
        with self.subTest(command):
            # As bytes, since Python would take a carriage return for a line end.
            result = self.faultline(*command.split(), *more, encoding=None, errors=None, **options)
            self.assert_text(os.fsdecode(result.stdout + result.stderr), kinds)

    def record(self):
        """A typed name cannot hold a line end, so the event gets its own afterwards."""
        typed, path = "Q" * len(NAME), self.dir / "perf.data"
        self.faultline("record", "-d", "-c1", "--call-graph=dwarf,1024", "-e",
                       f"page-faults/name={typed}/u", program())
        path.write_bytes(path.read_bytes().replace(typed.encode(), os.fsencode(name(EVENT))))

    def record_faults(self):
        self.faultline("faults", "-o", "perf.data", "--call-graph=fp", program())


class Text(TestCase):
    def test_commands_that_watch(self):
        for kinds, command in (("cf", "faults -n99"), ("c", "stat"),
                               ("cf", "trace -F all --no-syscalls --call-graph fp"),
                               ("c", "trace -F all --no-syscalls -s"),
                               ("cf", "top --stdio -E99 -g -e page-faults -s comm,dso,sym"),
                               ("cf", "top --stdio -E99 --faults")):
            self.check(kinds, command, "--", program())
        for command in ("stat", "stat -x,", "stat -I1000", "record --dry-run"):
            self.check("", command, "-e", "cs/name='\x1b[2J\udc9b'/u", "true")
        self.check("w", "record -e page-faults -o", name(WORD), "true")

    def test_commands_that_read(self):
        self.record()
        for kinds, command in (
                ("ce", "report --header-only"), ("e", "report --stats"), ("c", "report -D"),
                ("cfe", "report --no-inline -g graph,0"), ("f", "report --no-inline -g folded,0"),
                ("cs", "report -s pid,srcline,srcfile,dso_daddr,symbol_daddr -t,"),
                ("s", "report -g flat,0,srcline"), ("cfe", "script --no-inline"),
                ("cs", "script -F +srcline,+addr --show-mmap-events --show-task-events"),
                ("cf", "script -G -F comm,ip,sym,dso,addr"), ("e", "evlist -v"), ("e", "evlist -g"),
                ("c", "buildid-list"), ("cfe", "diff perf.data perf.data"),
                ("cf", "diff -t, perf.data perf.data")):
            self.check(kinds, command)
        self.check("cf", "report --no-inline -c", name(COMM), "-S", name(FUNCTION))

    def test_recordings_of_faults(self):
        self.record_faults()
        self.check("cf", "diff -s comm,dso,symbol,mapping perf.data perf.data")

    def test_the_header_and_tracepoint_fields(self):
        made = synthetic.Recording([synthetic.Event(1, 2, 5, synthetic.BASIC | synthetic.RAW)])
        text = os.fsencode(name(WORD))
        described = synthetic.tracepoint_format("probe", 5, [("char word[16]", 8, 16, 0)],
                                                '"word=%s", REC->word')
        made.features = {bit: made.pack("I", 64) + text.ljust(64, b"\0") for bit in range(3, 7)}
        made.features[synthetic.TRACING_DATA] = made.tracing_data("test", described)
        sample = made.sample(1, rest=made.raw(5, text.ljust(16, b"\0")))
        (self.dir / "perf.data").write_bytes(made.file([sample]))
        for command in ("script", "report", "script --header-only"):
            self.check("w", command)
        self.check("", "report -s word")

    def test_warnings_and_errors(self):
        copy = shutil.copy(program(), self.dir)
        self.faultline("record", "-N", "-e", "page-faults", copy)
        os.unlink(copy)
        self.check("c", "report -s sym")
        word = name(WORD)
        for status, command in ((1, "report -i"), (127, "stat"), (2, "stat -r"), (0, "list"),
                                (2, "script --max-stack"), (2, ""), (0, "script --symfs")):
            self.check("w", command, word, status=status)
        self.check("w", "export --format svg -o", f"{word}/out", status=1)


class Formats(TestCase):
    def strings(self, value):
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            return [string for item in value for string in self.strings(item)]
        return [value] if isinstance(value, str) else []

    def parse(self, kind, data):
        """The strings that another program gets out of it."""
        if kind == "svg":
            return list(ElementTree.fromstring(data).itertext())
        if kind == "pprof":
            data = gzip.decompress(data)
            self.assertNotIn(b"\nEVIL", data)
            return [text.decode() for text in re.findall(rb"[ -~]+", data)]
        if kind == "html":
            data = re.search(rb'(?s)type="application/json"[^>]*>(.*?)</script>', data)[1]
            self.assertNotIn(b"<", data)
        return [data.decode()] if kind == "folded" else self.strings(json.loads(data))

    def check_file(self, kind, kinds):
        with self.subTest(kind):
            self.assert_text("\n".join(self.parse(kind, (self.dir / kind).read_bytes())), kinds)

    def test_exports(self):
        for record in (self.record, self.record_faults):
            record()
            for kind in ("folded", "svg", "html", "pprof", "firefox", "json"):
                self.check("", f"export --format {kind} -o {kind}")
                self.check_file(kind, "f")

    def test_the_files_of_faults(self):
        self.check("", "faults --json json --html html", program())
        self.check_file("json", "cf")
        self.check_file("html", "cf")


class Screens(terminal.TestCase):
    def test_top(self):
        self.open("top", "--faults", "-d", "0.05", "--", "sh", "-c", '"$0"; sleep 600', program(),
                  size=(160, 50))
        self.assertNotRegex(self.see(re.escape(SHOWN.replace("X", FUNCTION))), r"(?m)^EVIL")
        self.press("q")
        self.see_end()
