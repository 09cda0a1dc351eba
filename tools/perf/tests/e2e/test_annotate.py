# SPDX-License-Identifier: GPL-2.0-only
"""A function's instructions and their shares, with perf and objdump as oracles."""

import re

import harness
from stacks import symbols_of
from synthetic_stacks import USER, mapping, sample, write_recording

BASE = 0x10000000


def shares(text):
    """Gives each instruction's figure by its address, from either tool's listing."""
    return {int(address, 16): float(share)
            for share, address in re.findall(r"^ +([\d.]+) : +(\w+): ", text, re.MULTILINE)}


class Annotate(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.workload("storing.c", "-O1", "-g", "-no-pie")

    def test_shares_are_perfs(self):
        self.faultline("record", "-N", "-e", "cpu-clock:u", "-c", "100000", self.program, "20000")
        for options in ((), ("-n",)):
            ours, theirs = (shares(tool("annotate", "--stdio", *options, "-s", "fill").stdout)
                            for tool in (self.faultline, self.perf))
            self.assertGreater(sum(theirs.values()), 50)
            self.assertEqual(ours, theirs)

    def test_the_faulting_store_comes_first(self):
        self.faultline("faults", "-o", "perf.data", "--", self.program, "100")
        lines = self.faultline("annotate", "--faults").stdout.splitlines()
        source = (harness.WORKLOADS / "storing.c").read_text().splitlines()
        number = next(at for at, line in enumerate(source, 1) if "/* the store */" in line)
        self.assertRegex(lines[0], r"^fill in .*storing: 2,000 faults")
        self.assertRegex(lines[2], rf"^ *100.00 +\w+: +movb +%\w+, \(.*\)  at storing.c:{number}$")

    def test_source_lines_stand_above_their_instructions(self):
        self.faultline("record", "-N", "-e", "page-faults:u", "-c", "1", self.program, "1")
        text = self.faultline("annotate", "fill").stdout
        self.assertRegex(text, r"/\* the store \*/\n( +0.00 : .*\n)*  100.00 : +\w+: +movb")
        self.assertRegex(text, r"j\w+ +0x\w+ <fill\+0x\w+>")
        self.assertNotIn("the store", self.faultline("annotate", "--no-source", "fill").stdout)
        self.assertIn("nothing to show of fil.",
                      self.faultline("annotate", "fil", status=1).stderr)

    def test_vector_code_of_the_c_library_is_cut_as_objdump_cuts_it(self):
        program = harness.workload("sorting.c", "-O1", "-static")
        at = symbols_of(self, program)
        names = [name for name in at if re.fullmatch(r"__(strlen|memchr|strcmp)_(evex|avx2)", name)]
        self.assertTrue(names)
        write_recording(self.dir / "perf.data", "x86_64",
                        [mapping(USER, 0x400000, 1 << 20, 0, program),
                         *(sample(USER, at[name]) for name in names)], False)
        for name in names:
            listing = self.command("objdump", "-w", f"--disassemble={name}", program).stdout
            self.assertEqual(list(shares(self.faultline("annotate", name).stdout)),
                             [int(each, 16) for each in re.findall(r"^ +(\w+):\t", listing, re.M)])

    def test_other_architectures(self):
        for source, target, function, wanted in (
            ("traced_arm64.S", "aarch64", "parse_row", r"bl +#0x\w+ <parse_field>"),
            ("foreign_ppc64le.S", "powerpc64le", "_start", r"bl +0x\w+ <\w+"),
        ):
            program = harness.workload(source, f"--target={target}-linux-gnu", "-fuse-ld=lld",
                                       "-shared", "-nostdlib",
                                       "-Wl,-Bsymbolic,-z,separate-loadable-segments",
                                       compiler="clang")
            start = symbols_of(self, program)[function]
            write_recording(self.dir / "perf.data", target,
                            [mapping(USER, BASE, 1 << 20, 0, program),
                             *(sample(USER, BASE + start + offset) for offset in (0, 4, 4, 4))],
                            False)
            text = self.faultline("annotate").stdout
            self.assertRegex(text, wanted)
            self.assertEqual({address: share for address, share in shares(text).items() if share},
                             {start: 25, start + 4: 75})
