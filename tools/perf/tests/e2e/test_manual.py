# SPDX-License-Identifier: GPL-2.0-only
"""The manual pages and completions, through man, bash and zsh themselves; and suggestions."""

import os
import pty
import re
import select
import shlex

import harness


class TestCase(harness.TestCase):
    def commands(self):
        commands = re.findall(r"^  (\S+) ", self.faultline("--help").stdout, re.M)
        self.assertIn("faults", commands)
        return commands

    def options(self, command):
        text = self.faultline(command, "--help").stdout
        return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.M)

    def save(self, name, *arguments):
        (self.dir / name).write_text(self.faultline("help", *arguments).stdout)


class Manual(TestCase):
    def page(self, *command):
        self.save("page.1", "--man", *command)
        result = self.command("man", "--warnings", "-l", "page.1", env={"MANWIDTH": "200"})
        self.assertEqual(result.stderr, "")
        return " ".join(result.stdout.split())

    def test_each_page_says_all_that_the_help_does(self):
        overview = self.page()
        for command in self.commands():
            self.assertIn(f"faultline-{command}(1)", overview)
            page = self.page(command)
            for line in self.faultline(command, "--help").stdout.splitlines():
                if line not in ("Options:", "Examples:"):
                    self.assertIn(" ".join(line.removeprefix("usage:").split()), page)


class Completion(TestCase):
    def bash(self, *words):
        script = (f"source ./completion; COMP_WORDS=(faultline {shlex.join(words)}); "
                  f"COMP_CWORD={len(words)}; _faultline; echo ${{COMPREPLY[*]}}")
        result = self.command("bash", "-c", script, env={"PATH": f"{harness.STAGE}:/usr/bin"})
        self.assertEqual(result.stderr, "")
        return result.stdout.split()

    def test_bash(self):
        self.save("completion", "--bash")
        self.assertEqual(self.bash(""), self.commands())
        for command in self.commands():
            self.assertEqual(self.bash(command, "--"), ["--help", *self.options(command)])
        self.assertEqual(self.bash("help", "fau"), ["faults"])
        self.assertEqual(self.bash("trace", "-F", "m"), ["maj", "min"])
        self.assertEqual(self.bash("trace", "--pf", "=", "a"), ["all"])
        self.assertEqual(self.bash("export", "--format", "f"), ["folded", "firefox"])
        self.assertEqual(self.bash("stat", "-e", "task-c"), ["task-clock"])
        self.assertIn(str(os.getpid()), self.bash("faults", "-p", ""))
        self.assertIn("sha256sum", self.bash("faults", "--", "sha256"))

    def test_zsh(self):
        self.save("_faultline", "--zsh")
        (self.dir / "unusual.data").touch()
        (self.dir / ".zshrc").write_text(
            "fpath=($PWD $fpath); autoload compinit; compinit -u -D\n"
            'show() { print -r -- "<$BUFFER>"; BUFFER= }; zle -N show; bindkey "^T" show\n'
            "print ready\n")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.start("zsh", "-d", "-i", stdin=theirs, stdout=theirs, stderr=theirs,
                   start_new_session=True,
                   env={"PATH": f"{harness.STAGE}:/usr/bin", "TERM": "vt100"})
        os.close(theirs)

        def read_until(pattern):
            screen = ""
            while not re.search(pattern, screen):
                self.assertTrue(select.select([ours], [], [], 120)[0], screen)
                screen += os.read(ours, 4096).decode()
            self.assertNotIn("_arguments", screen)
            return re.search(pattern, screen)

        read_until(r"(?s)ready.*\x1b\[\?2004h")
        cases = [("fau", "faults "), ("faults --dura", "faults --duration="),
                 ("trace -F al", "trace -F all "), ("stat -e task-c", "stat -e task-clock "),
                 ("report -i unus", "report -i unusual.data "),
                 ("faults -- sha256s", "faults -- sha256sum ")]
        cases += [(f"{command} --hel", f"{command} --help ") for command in self.commands()]
        for typed, completed in cases:
            os.write(ours, f"faultline {typed}\t\x14".encode())
            self.assertEqual(read_until(r"<faultline (.*)>")[1], completed)


class Suggestions(TestCase):
    def test_every_command_and_option(self):
        for command in self.commands():
            for words in ([command + "x"], ["help", command + "x"]):
                self.assertIn(f"Did you mean '{command}'?", self.faultline(*words, status=2).stderr)
            for option in ["--help", *self.options(command)[-1:]]:
                self.assertIn(f"Did you mean {option}?",
                              self.faultline(command, option + "x", status=2).stderr)

    def test_events(self):
        for meant, status, *words in (
                ("page-faults", 2, "record", "-e", "page-fualts", "true"),
                ("task-clock", 2, "stat", "-e", "{cpu-clock,taskclock:u}", "true"),
                ("exceptions:page_fault_exit", 1, "record", "-e", "exceptions:page_fualt_exit",
                 "true"),
                ("page-faults", 0, "list", "page-fualts"),
                ("openat", 2, "trace", "-e", "opneat", "true")):
            with self.subTest(words):
                result = self.faultline(*words, status=status)
                self.assertRegex(result.stderr, rf"Did you mean '?{meant}'?\?")
