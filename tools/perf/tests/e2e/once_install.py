# SPDX-License-Identifier: GPL-2.0-only
"""Each way of installing gives a tool that works once the source is gone.

These build the tool themselves, so they run once and not again under the sanitizers.
"""

import json
import os
import re
import shutil

import faulting
import harness


class Install(harness.TestCase):
    def as_builder(self, *command, **options):
        env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        return self.command(*command, root=True, env=env, **options).stdout

    def make(self, source, *arguments):
        return self.as_builder("make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", *arguments,
                               cwd=source)

    def assert_installed(self, prefix, zsh_folder):
        tool, program = prefix / "bin/faultline", faulting.program()
        text = self.command(tool, "faults", "--json=-", "--", program, "touches", 300).stdout
        faults = {row["name"]: row["faults"] for row in json.loads(text)["by_function"]}
        self.assertEqual(faults["first_touch"], 300)

        commands = re.findall(r"^  (\S+) ", self.command(tool, "--help").stdout, re.M)
        self.assertEqual({page.name.split(".")[0] for page in prefix.glob("share/man/man1/*")},
                         {"faultline", *(f"faultline-{command}" for command in commands)})
        self.assertIn("--json FILE",
                      self.command("man", "-M", prefix / "share/man", "faultline-faults").stdout)
        for path, option in (("bash-completion/completions/faultline", "--bash"),
                             (f"zsh/{zsh_folder}/_faultline", "--zsh")):
            self.assertEqual((prefix / "share" / path).read_text(),
                             self.command(tool, "help", option).stdout)

    def install_package(self, package, root):
        depends = self.as_builder("dpkg-deb", "--field", package, "Depends").strip()
        self.assertIn("libdw1", depends)
        self.as_builder("dpkg-checkbuilddeps", "-I", "-d", depends, "/dev/null")

        # The scratch root has no packages: its programs use this machine's libraries.
        (root / "var/lib/dpkg").mkdir(parents=True)
        self.as_builder("dpkg", f"--root={root}", f"--log={root}/log", "--path-include=*",
                        "--force-depends", "--force-not-root", "--install", package)

    def build_without_ncurses(self, source):
        """A header of the same name hides the real one, and fails as a missing one does."""
        (self.dir / "curses.h").write_text("#error\n")
        self.make(source, f"CPPFLAGS=-I{self.dir}")
        tool, recording = source / "build/faultline", source / "tools/perf/tests/releases/0.1.data"
        self.assertRegex(self.as_builder(tool, "version"), r"\nno +ncurses .*libncurses-dev")
        self.assertIn("# Samples", self.as_builder(tool, "report", "-i", recording))
        self.assertIn("Install the package libncurses-dev",
                      self.command(tool, "report", "--tui", "-i", recording, root=True,
                                   status=1).stderr)

    def test_the_tarball_and_its_package(self):
        tarball = harness.ROOT / self.make(harness.ROOT, "dist").strip()
        self.as_builder("tar", "-xf", tarball)
        source = self.dir / tarball.name.removesuffix(".tar.gz")
        self.make(source, "install", f"DESTDIR={self.dir}/staged files", "PREFIX=/opt/fl")
        package = shutil.copy(source / self.make(source, "deb").strip(), self.dir)

        self.make(source, "install", f"PREFIX={self.dir}/brief")
        self.make(source, "uninstall", f"PREFIX={self.dir}/brief")
        self.assertEqual([path for path in self.dir.glob("brief/**/*") if path.is_file()], [])

        shutil.rmtree(source)
        self.assert_installed(self.dir / "staged files/opt/fl", "site-functions")
        self.install_package(package, self.dir / "root")
        self.assert_installed(self.dir / "root/usr", "vendor-completions")

    def test_a_clone(self):
        if not (harness.ROOT / ".git").exists():
            self.skipTest("this source is not a git checkout")
        self.as_builder("git", "clone", "--depth=1", harness.ROOT.as_uri(), "clone")
        self.build_without_ncurses(self.dir / "clone")
        self.make(self.dir / "clone", "install", f"PREFIX={self.dir}/local")
        self.assertRegex(self.as_builder(self.dir / "local/bin/faultline", "version"),
                         r"\nyes +ncurses ")
        shutil.rmtree(self.dir / "clone")
        self.assert_installed(self.dir / "local", "site-functions")
