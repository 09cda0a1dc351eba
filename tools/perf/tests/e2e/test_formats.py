# SPDX-License-Identifier: GPL-2.0-only
"""Tracepoint formats in a recording that would crash or hang libtraceevent."""

import synthetic as s
from synthetic import Event, Recording
from test_perfdata import ReaderCase

FIELDS = [("u32 n", 8, 4, 0), ("u32 d", 12, 4, 0), ("u8 bytes[4]", 16, 4, 0)]
KERNEL_TEXT = 0xffffffff81000000
UNPRINTABLE = "libtraceevent cannot print demo:bad by its format"


def recording(formats, *values):
    """Each of the values is (n, d), and gives a sample of every format in turn."""
    made = Recording([Event(1 + i, 2, 9 + i, s.BASIC | s.RAW) for i in range(len(formats))])
    made.features = {s.TRACING_DATA: made.tracing_data("demo", *formats)}
    return made.file([
        made.sample(1 + i, rest=made.raw(9 + event, made.pack("II4B", *pair, 1, 2, 3, 4)),
                    event=event) for i, pair in enumerate(values) for event in range(len(formats))])


def bad_and_good(print_format, fields=FIELDS):
    return [s.tracepoint_format("bad", 9, fields, print_format),
            s.tracepoint_format("good", 10, FIELDS, '"rest=%u", REC->n % 4')]


class Formats(ReaderCase):
    def lines(self, data, *arguments, **options):
        result = self.read(data, "-F", "trace", *arguments, **options)
        self.notes = result.stderr
        return [line.strip() for line in result.stdout.splitlines()]

    def test_an_unusual_format_prints_like_any_other(self):
        text = s.tracepoint_format("odd", 9, FIELDS, '"q=%u %s %pI4 %ps", REC->n / REC->d, '
                                   "__print_hex(REC->bytes, 3), REC->bytes, "
                                   f"{KERNEL_TEXT} + REC->n")
        (self.dir / "kallsyms").write_text(f"{KERNEL_TEXT:x} T one\n{KERNEL_TEXT + 8:x} T two\n"
                                           f"{KERNEL_TEXT + 99:x} T end\n")
        data = recording([text], (6, 2), (9, 9))
        self.assertEqual(self.lines(data, "--kallsyms", "kallsyms"),
                         ["q=3 01 02 03 1.2.3.4 one", "q=1 01 02 03 1.2.3.4 two"])
        self.assertRegex(self.read(data, "-s", "d", command="report").stdout, r"50.00% +9\b")

    def test_a_format_that_cannot_be_printed_costs_only_its_own_wording(self):
        for print_format in ('"%s", __print_symbolic(REC->typo, { 0, "zero" })',
                             '"%s", __print_hex(REC->bytes, 0x7fffffff)',
                             '"%d", ' + "(" * 400_000, '"%d", 1 / 0',
                             '"%d", REC->n ? 0 : REC->bytes[1]',
                             '"' + "%999999999d" * 99 + '"' + ", REC->n" * 99):
            with self.subTest(print_format[:40]):
                lines = self.lines(recording(bad_and_good(print_format), (6, 0), (7, 0)), status=3)
                self.assertEqual([line.split()[0] for line in lines],
                                 ["n=6", "rest=2", "n=7", "rest=3"])
                self.assertIn(UNPRINTABLE, self.notes)

    def test_data_that_divides_by_zero_in_every_command(self):
        data = recording(bad_and_good('"q=%u", REC->n / REC->d'), (6, 2), (7, 0))
        self.assertEqual([line.split()[0] for line in self.lines(data, status=3)],
                         ["q=3", "rest=2", "n=7", "rest=3"])
        for arguments in ((), ("-s", "n")):
            result = self.read(data, *arguments, command="report", status=3)
            self.assertIn(UNPRINTABLE, result.stderr)

    def test_malformed_fields_cost_only_their_own_tracepoint(self):
        for field in (("u32 n[", 8, 4, 0), ("n", 8, 4, 0), ("u32 n", 1 << 31, 4, 0),
                      ("u32 n", 8, -1, 0), ('u32 "n', 8, 4, 0), ("__data_loc u8[] n", 8, 2, 0),
                      ("u32 VIF_PR_FMT", 8, 4, 0)):
            data = recording(bad_and_good('"%u", REC->n', [field]), (6, 0))
            self.assertEqual(self.lines(data, status=3), ["", "rest=2"])
            self.assertIn("the format of a tracepoint in demo is malformed", self.notes)

    def test_attributes_in_a_declaration_are_read(self):
        fields = [("const char __attribute__((btf_type_tag(\"user\"))) * n", 8, 4, 0)]
        data = recording(bad_and_good('"%x", REC->n', fields), (26, 0))
        self.assertEqual(self.lines(data), ["1a", "rest=2"])
