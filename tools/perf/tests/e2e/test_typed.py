# SPDX-License-Identifier: GPL-2.0-only
"""What people type or save means the same in each of its usual forms, or is refused by name."""

import os

import harness
import stories
from synthetic_stacks import KERNEL, USER, mapping, sample, write_recording

BOM = "\ufeff"


def typed_forms(text, is_list):
    yield f"{BOM} \t{text} \r\n\r\n"
    yield f"\u00a0{text}\u200b"
    if is_list:
        yield text.replace(",", " ,\t")
        yield text.replace(",", " \r\n\r\n")
        yield text.replace(",", "\r")


def saved_forms(text):
    yield BOM + text.replace("\n", "\r\n")
    yield text.replace("\n", "\r")
    yield "\n" + text.replace(" ", " \t ").replace("\n", "  \n\n ")
    yield text.rstrip("\n")


class Options(harness.TestCase):
    def check(self, command, *values):
        """Each is "OPTION VALUE", where a list has ;. It must change the output, however typed."""
        def run(*words):
            return self.faultline(*command.split(), *words, status=None)

        def outcome(result):
            return result.returncode, result.stdout

        plain = outcome(run())
        for option, value in (both.split(" ", 1) for both in values):
            with self.subTest(f"{command} {option}"):
                result = run(option, value.replace(";", ","))
                self.assertNotEqual(outcome(result), plain)
                self.assertTrue(result.stdout, result.stderr)
                for form in typed_forms(value.replace(";", ","), ";" in value):
                    self.assertEqual(outcome(run(option, form)), outcome(result), repr(form))

    def test_events_times_and_sizes(self):
        self.check("record --dry-run -p 1 -e cs", "-e page-faults:u;{cpu-clock;task-clock}:u",
                   "-F max", "-c 0x10", "--call-graph dwarf,512", "-k realtime", "-j any_call;u")
        for form in typed_forms("3M", False):
            self.faultline("record", "--dry-run", "-m", form, "-D", form.replace("M", "ms"), "true")

    def test_filters_and_keys(self):
        stories.samples().samples(tid=8).samples(tid=9).save(self.dir / "perf.data")
        self.check("report", "-S touch;main", "--tid 7;9", "--time 1.002,1.008", "-s sym;pid",
                   "-s +pid", "-F +period", "-g flat;callee", "--percent-limit 50%")
        self.check("report -S touch", "--percentage relative")
        self.check("script", "-F tid;time", "-c job;other", "--max-stack 2")
        self.check("diff perf.data perf.data", "-c wdiff:1,2")

    def test_faults(self):
        stories.faults().save(self.dir / "perf.data")
        self.check("faults -i perf.data", "--duration 0.02", "--fail-over lost>0;p99>2ms", "-n 1")
        self.check("export --format folded", "-e major-faults", "--weight count")
        self.check("diff perf.data perf.data", "-s cause;dso")

    def test_a_decimal_comma_is_never_guessed_at(self):
        stories.faults().save(self.dir / "perf.data")
        for words in ("faults -i perf.data --duration 0,5", "report --percent-limit 0,5",
                      "stat -I 0,5 true", "record -m 0,5M,1 true", "record -c 0,500 true"):
            self.assertRegex(self.faultline(*words.split(), status=2).stderr, r"'0(,5\w*)?' is not")

    def test_no_locale_changes_what_is_read_or_written(self):
        """Turkish has a decimal comma, and an I whose lower case is not i."""
        self.command("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr")
        turkish = {"LOCPATH": str(self.dir), "LC_ALL": "tr"}
        self.assertEqual(self.command("printf", "%.1f", 2, env=turkish).stdout, "2,0")
        stories.faults().save(self.dir / "perf.data")
        for words in ("faults -i perf.data --duration 0.02", "export --format FIREFOX",
                      "export --format svg", "report --percent-limit 1.5 --time 1.001,1.02"):
            self.assertEqual(self.faultline(*words.split(), env=turkish).stdout,
                             self.faultline(*words.split()).stdout)
        self.assertRegex(self.faultline("stat", "-x;", "true", env=turkish).stderr, r"^\d+\.\d+;")


class Files(harness.TestCase):
    TEXT, CODE = 0xffffffff9a000000, 0x10000
    KALLSYMS = (f"{TEXT:x} T _text\n{TEXT + 0x100:x} t first\n{TEXT + 0x200:x} T second\n"
                f"{TEXT + 0x300:x} T third\n")
    FILES = {"kallsyms": KALLSYMS, "tmp/perf-7.map": f"{CODE:x} 10 one\n{CODE + 16:x} 10 two\n",
             "list": "second\none\nfirst\ntwo\n"}
    NAMES = ["first", "second", "one", "two"]

    def setUp(self):
        super().setUp()
        write_recording(self.dir / "perf.data", os.uname().machine, [
            mapping(KERNEL, self.TEXT, 1 << 25, self.TEXT, "[kernel.kallsyms]_text"),
            mapping(USER, self.CODE, 4096, 0, "//anon"),
            *(sample(KERNEL, self.TEXT + at) for at in (0x180, 0x280, 0x380)),
            *(sample(USER, self.CODE + at) for at in (1, 17))])
        (self.dir / "tmp").mkdir()
        self.save(self.FILES)

    def save(self, files, encoding="utf-8"):
        for name, text in files.items():
            (self.dir / name).write_bytes(text.encode(encoding))

    def script(self, **options):
        return self.faultline("script", "-G", "-F", "ip,sym", "--symfs", ".", "--kallsyms",
                              "kallsyms", "-S", "file://list", **options)

    def assert_read(self, result):
        self.assertEqual((result.stdout.split()[1::2], result.stderr), (self.NAMES, ""))

    def test_line_ends_marks_and_blanks(self):
        for forms in zip(*map(saved_forms, self.FILES.values())):
            self.save(dict(zip(self.FILES, forms)))
            self.assert_read(self.script())

    def test_they_may_be_pipes(self):
        self.assert_read(self.command(
            "bash", "-c", f"{harness.FAULTLINE} script -G -F ip,sym --symfs . "
            "--kallsyms <(cat kallsyms) -S file://<(cat list)"))

    def test_utf_16_is_named_as_the_cause(self):
        for name, text in self.FILES.items():
            for encoding in ("utf-16", "utf-16-be"):
                self.save({name: text}, encoding)
                self.assertRegex(self.script(status=int(name == "list")).stderr,
                                 rf"{name}.*UTF-16")
            self.save(self.FILES)

    def test_a_broken_line_of_kallsyms_is_owned_up_to(self):
        self.save({"kallsyms": self.KALLSYMS.replace(" T second", "T second")})
        self.assertIn("lines that are not ADDRESS TYPE NAME (1)", self.script().stderr)
