# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of stacks and symbols share: recording page faults, and reading their stacks."""

import re
import shutil
from collections import Counter, namedtuple

import harness

TOUCHES = 8
OPTIMIZED = ("-O2", "-g", "-fno-ipa-cp", "-fno-ipa-sra")
START = ("__libc_start_call_main", "__libc_start_main", "_start")
CHAIN = ("leaf", "middle", "outer", "main", *START)
EVERY_FAULT = ("-e", "page-faults:u", "-c", "1", "--call-graph")
# The ring then holds a whole run, so a busy machine loses no sample.
SMALL_COPY = "dwarf,1024"

Frame = namedtuple("Frame", "address name binary")


def parse_stacks(text):
    """The stacks in the output of `script -F tid,ip,sym,dso`."""
    stacks = []
    for line in text.splitlines():
        if frame := re.fullmatch(r"\t *([0-9a-f]+) (.*?) \(((?:/|\[|inlined).*)\)", line):
            stacks[-1].append(Frame(int(frame[1], 16), frame[2], frame[3]))
        elif line.strip():
            stacks.append([])
    return [stack for stack in stacks if stack]


def names(stack):
    """Without the symbol version, which only a debug file has."""
    return tuple(re.sub(r"@@?GLIBC.*", "", frame.name) for frame in stack)


def symbols_of(test, program):
    rows = (line.split() for line in test.command("nm", program, root=True).stdout.splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


class StackTest(harness.TestCase):
    def install(self, program, name="program"):
        """A copy in the test's folder that its user may change."""
        self.command("cp", program, name)
        return self.dir / name

    def record(self, *command, graph=SMALL_COPY, options=(), **more):
        return self.faultline("record", *EVERY_FAULT, graph, *options, "--", *command, **more)

    def perf_record(self, *command, options=()):
        return self.perf("record", "--no-bpf-event", "--user-callchains", "-o", "perf.data",
                         *EVERY_FAULT, SMALL_COPY, *options, "--", *command)

    def drop_cache(self):
        shutil.rmtree(self.dir / ".cache")

    def stacks(self, *options, **more):
        """Also leaves what the tool said in self.notes."""
        inline = () if "--inline" in options else ("--no-inline",)
        result = self.faultline("script", "-F", "tid,ip,sym,dso", *inline, *options, **more)
        self.notes = result.stderr
        return parse_stacks(result.stdout)

    def assert_stack(self, expected, *options, count=TOUCHES):
        """Every fault of the innermost function has this stack. Its code may fault once, too."""
        found = Counter(names(stack) for stack in self.stacks(*options))
        found = {stack: n for stack, n in found.items() if stack[:1] == expected[:1]}
        self.assertEqual(list(found), [expected], self.notes)
        self.assertIn(found[expected], (count, count + 1))

    def assert_unnamed(self, program, note, *options):
        stacks = self.stacks(*options)
        own = {frame.name for stack in stacks for frame in stack if frame.binary == str(program)}
        self.assertEqual(own, {"[unknown]"})
        self.assertIn(f"{program} {note}", self.notes)
