# SPDX-License-Identifier: GPL-2.0-only
"""Real programs' stacks against perf's, which libunwind walks, and lines against addr2line."""

import re
from collections import defaultdict, namedtuple
from pathlib import Path

from harness import WORKLOADS, workload
from stacks import OPTIMIZED, StackTest, names, parse_stacks
from synthetic_stacks import BASE, USER, mapping, sample, write_recording

OUTERMOST = r"(\b_start|_dl_start_user|clone3?|__libc_start_main \S+)$"
QUERY = ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 60000) "
         "select count(distinct printf('%x', i * 7919)) from n")
PYTHON = "import json, re\nfor n in range(60): re.findall('1+', json.dumps(list(range(9000))))"
SCRIPT = "f = n => n < 2 ? n : f(n - 1) + f(n - 2); for (i = 20; i--;) JSON.stringify([f(26)])"

Line = namedtuple("Line", "function file number")


def all_but_the_symbol(lines):
    """LLVM names the outermost function by one of its symbols."""
    return lines[:-1] + [line[1:] for line in lines[-1:]]


def places(stack):
    """The frames in files, without the mark that perf ends a broken stack with."""
    return [(frame.binary, frame.address) for frame in stack if frame.binary.startswith("/")]


def lacks_frame(binary, offset):
    """At `push %rbp`, `mov %rsp, %rbp` or `ret`."""
    if binary.endswith(".map"):
        return False
    with open(binary, "rb") as file:
        file.seek(offset)
        return file.read(3).startswith((b"\x55", b"\x48\x89\xe5", b"\xc3", b"\xc2"))


class Unwinding(StackTest):
    def compare(self, *command):
        self.perf("record", "--no-bpf-event", "--user-callchains", "-o", "perf.data",
                  "-N", "-e", "cpu-clock:u", "-F", "1500", "-m", "128",
                  "--call-graph", "dwarf,16384", "--", *command)
        ours = self.stacks()
        theirs = parse_stacks(
            self.perf("script", "--no-inline", "-F", "tid,ip,sym,symoff,dso").stdout)
        entries = {places(stack)[0] for stack in theirs if stack[0].name.endswith("+0x0")
                   and stack[0].binary.startswith("/")}
        # V8 calls many of its built-in routines without giving them a frame.
        entries |= {places(stack)[0] for stack in ours if stack[0].name.startswith("Builtins_")}
        self.assertEqual(len(ours), len(theirs))
        self.assertGreater(len(ours), 10)
        whole = [own for own in ours if own[-1].name != "[truncated]"]
        for stack in whole:
            self.assertRegex(" ".join(names(stack)), OUTERMOST)
        ends = {places(stack)[-1] for stack in whole}
        # perf has no copy of the vdso, and guesses its way out.
        pairs = [(places(own), places(other)) for own, other in zip(ours, theirs)
                 if ends.intersection(places(other)[-1:]) and own[0].binary != "[vdso]"]
        print(f"# {Path(command[0]).name}: {len(ours)} stacks, {len(whole)} whole, "
              f"{len(pairs)} with perf")
        self.assertGreaterEqual(len(whole), max(len(pairs), len(ours) / 2))
        self.assertTrue(pairs)
        for own, other in pairs:
            # Without a table, libunwind follows the frame pointer even there, and skips a caller.
            if own != other and (own[0] in entries or lacks_frame(*own[0])):
                del own[1]
            self.assertEqual(own, other)

    def test_gxx(self):
        """The compiler proper, since perf 6.1 loses its way in a child that has called exec."""
        compiler = self.command("g++", "-print-prog-name=cc1plus").stdout.strip()
        multiarch = self.command("g++", "-print-multiarch").stdout.strip()
        self.compare(compiler, "-quiet", "-imultiarch", multiarch, "-D_GNU_SOURCE",
                     WORKLOADS / "inlines.cpp", "-o", "inlines.s")

    def test_python(self):
        self.compare("python3", "-c", PYTHON)

    def test_sqlite(self):
        self.compare("sqlite3", ":memory:", QUERY)

    def test_node(self):
        self.compare("node", "-e", SCRIPT)


class Lines(StackTest):
    """
    Samples at addresses all over a file's code. GNU addr2line 2.40 misreads parts of DWARF 5, so
    LLVM's judges the files and the inlined names, and GNU's what it gets right.
    """

    def ours(self, program, addresses):
        """The files that are used here are laid out as they are loaded."""
        segments = self.command("readelf", "-lW", program).stdout
        first = int(re.search(r"LOAD +\w+ (\w+)", segments)[1], 16)
        samples = [sample(USER, BASE + at, registers={8: BASE + at}, stack=bytes(8))
                   for at in addresses]
        write_recording(self.dir / "perf.data", "x86_64",
                        [mapping(USER, BASE + first, 1 << 30, 0, program), *samples], dwarf=True)
        text = self.faultline("script", "-F", "ip,sym,srcline", "--no-demangle").stdout
        found = defaultdict(list)
        for at, name, file, line in re.findall(r"\t *(\w+) (.+)\n  (\S+):(\d+)", text):
            found[first + int(at, 16)].append(Line(name, file, int(line)))
        return found

    def theirs(self, oracle, program, addresses):
        text = self.command(oracle, "-afie", program, *map(hex, addresses)).stdout
        found = {}
        for block in re.split(r"^0x", text, flags=re.M)[1:]:
            rows = re.findall(r"(.+)\n(?:\S*/)?([^?\s]+):(\d+)(?: \(disc.*)?\n", block)
            found[int(block.split()[0], 16)] = [
                Line(name.replace("??", "[unknown]"), file, int(line)) for name, file, line in rows]
        return found

    def compare(self, program, views, count=600):
        tables = self.command("readelf", "-wNf", program).stdout
        code = [at for start, end in re.findall(r"pc=(\w+)\.\.(\w+)", tables)
                for at in range(int(start, 16), int(end, 16))]
        addresses = code[::len(code) // count + 1]
        ours = self.ours(program, addresses)
        self.assertGreater(sum(len(lines) > 1 for lines in ours.values()), count / 10)
        for oracle, view in views.items():
            theirs = self.theirs(oracle, program, addresses)
            for at in addresses:
                self.assertEqual(view(ours[at]), view(theirs[at]), f"{oracle} {at:#x}")

    def test_libc(self):
        self.compare("/usr/lib/x86_64-linux-gnu/libc.so.6", {
            "llvm-addr2line": all_but_the_symbol,
            "addr2line": lambda lines: [line[::2] for line in lines[:-1]] + [
                line.number for line in lines[-1:]]})

    def test_gcc(self):
        self.compare(workload("inlines.cpp", *OPTIMIZED, compiler="g++"),
                     {"llvm-addr2line": all_but_the_symbol})

    def test_gcc_with_dwarf_4(self):
        self.compare(workload("inlines.cpp", *OPTIMIZED, "-gdwarf-4", compiler="g++"),
                     {"addr2line": lambda lines: [line[1:] for line in lines]})

    def test_clang(self):
        self.compare(workload("inlines.cpp", "-O2", "-g", compiler="clang++"),
                     {"llvm-addr2line": all_but_the_symbol})
