# SPDX-License-Identifier: GPL-2.0-only
"""The command line, as every subcommand reads it."""

import re

import harness


class CommandLine(harness.TestCase):
    def test_every_command_has_help_with_examples(self):
        commands = re.findall(r"^  (\S+) ", self.faultline("--help").stdout, re.M)
        self.assertLessEqual({"faults", "trace", "record", "report", "script", "stat", "list",
                              "evlist", "buildid-list", "version"}, set(commands))
        for command in commands:
            text = self.faultline(command, "--help").stdout
            self.assertRegex(text, rf"(?s)^usage: faultline {command}.*Examples:\n.*faultline ")
            self.assertEqual(self.faultline("help", command).stdout, text)

    def test_a_mistyped_command(self):
        self.assertIn("Did you mean 'faults'?", self.faultline("fualts", status=2).stderr)
        self.assertIn("perf has kmem", self.faultline("kmem", status=2).stderr)
        self.assertIn("faults", self.faultline(status=2).stdout)

    def test_version(self):
        self.assertRegex(self.faultline("version").stdout,
                         r"^faultline version \d+\.\d+\n(yes .*\n)+$")
        self.assertEqual(self.faultline("--version").stdout, self.faultline("version").stdout)

    def test_spellings_of_an_option(self):
        for words in (["--duration", "1000"], ["--duration=1000"], ["--dur", "1s"],
                      ["-fn1", "--duration", " 1000\r\n"]):
            self.assertIn("of 1.00 s or more", self.faultline("faults", *words, "true").stdout)

    def test_wrong_spellings(self):
        for word, message in (("--d", "could mean"), ("-duration", "two dashes"),
                              ("--all-cpus=1", "takes no value"), ("-Z", "unknown option -Z")):
            self.assertIn(message, self.faultline("faults", word, "true", status=2).stderr)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.faultline("version", stdout=full, status=1).stderr)
