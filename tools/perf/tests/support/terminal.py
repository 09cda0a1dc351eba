# SPDX-License-Identifier: GPL-2.0-only
"""Runs the tool in tmux, on a socket in the test's own folder, and reads the screen."""

import re
import shlex
import time

import harness

# The pane outlives the tool, so that what it leaves behind can be seen.
SCRIPT = """trap : INT; stty -g > modes.before; echo BEFORE
sh -c {command}
status=$?; stty -g > modes.after; echo; echo "status=$status"; exec sleep 600"""


class TestCase(harness.TestCase):
    panes = 0

    def tmux(self, *arguments, **options):
        return self.command("tmux", "-u", "-f", "/dev/null", "-S", self.dir / "tmux", *arguments,
                            env={"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"}, **options).stdout

    def open(self, *arguments, size=(80, 24), before="", after=""):
        """Starts the tool on a new screen. The shell puts `before` and `after` around it."""
        if not self.panes:
            self.addCleanup(self.tmux, "kill-server", status=None)
        self.panes += 1
        words = shlex.join(str(word) for word in (harness.FAULTLINE, *arguments))
        script = SCRIPT.format(command=shlex.quote(f"echo $$ > pid; {before} exec {words} {after}"))
        self.tmux("new-session", "-d", "-s", f"s{self.panes}", "-x", size[0], "-y", size[1], script)

    def pane(self, command, *arguments):
        return self.tmux(command, "-t", f"s{self.panes}", *arguments)

    def press(self, *keys):
        self.pane("send-keys", *keys)

    def screen(self, *flags):
        return self.pane("capture-pane", "-p", *flags)

    def see(self, pattern, *flags, absent=None):
        """Waits until the screen matches `pattern` and not `absent`, and gives it."""
        deadline = time.monotonic() + 60
        while True:
            screen = self.screen(*flags)
            unwanted = absent and re.search(absent, screen, re.M)
            if re.search(pattern, screen, re.M) and not unwanted:
                return screen
            self.assertLess(time.monotonic(), deadline, f"{pattern} is not on:\n{screen}")
            time.sleep(0.02)

    def see_first_row(self, pattern):
        """The browser's list starts in the third line."""
        return self.see(rf"\A.*\n.*\n.*{pattern}")

    def tool_pid(self):
        return int((self.dir / "pid").read_text())

    def see_end(self, status=0):
        """Waits for the tool to end, and checks that it left the terminal as it found it."""
        screen = self.see(r"^status=\d+$")
        self.assertIn(f"status={status}\n", screen)
        self.assertEqual((self.dir / "modes.after").read_text(),
                         (self.dir / "modes.before").read_text())
        self.assertEqual(self.pane("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_flag}"),
                         "010\n")
        return screen
