# SPDX-License-Identifier: GPL-2.0-only
"""What the end-to-end tests share: the tool, its workloads, and a user without privilege."""

import atexit
import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parents[2]
WORKLOADS = TESTS / "workloads"
NOBODY = 65534

# Outside the checkout, which another user may not be able to enter.
STAGE = Path(tempfile.mkdtemp(prefix="faultline-test-"))
STAGE.chmod(0o755)
atexit.register(shutil.rmtree, STAGE, ignore_errors=True)

FAULTLINE = shutil.copy(os.environ.get("FAULTLINE", ROOT / "build/faultline"), STAGE / "faultline")

# A sanitizer's finding must not look like one of the tool's own exit statuses.
SANITIZER_STATUS = 86

# OpenCSD never frees the 32 bytes in which a tree of decoders keeps its callback.
KNOWN_LEAKS = STAGE / "known-leaks"
KNOWN_LEAKS.write_text("leak:ocsd_dt_set_gen_elem_outfn\n")


def kept_workload(source, flags, compiler):
    """Compiling under emulation is slow, so a guest keeps its programs in a folder of the host."""
    folder = os.environ.get("FAULTLINE_WORKLOADS")
    if not folder:
        return None
    inputs = [path.read_bytes() for path in (WORKLOADS / source, *sorted(WORKLOADS.glob("*.h")))]
    return Path(folder, hashlib.sha256(repr((inputs, flags, compiler)).encode()).hexdigest())


@functools.cache
def workload(source, *flags, compiler="gcc"):
    """Compiles workloads/SOURCE once for each set of flags, and gives the program's path."""
    program = Path(tempfile.mkdtemp(dir=STAGE)) / Path(source).stem
    program.parent.chmod(0o755)
    flags = flags or ("-O1", "-g", "-fno-omit-frame-pointer", "-pthread")
    kept = kept_workload(source, flags, compiler)
    if kept and kept.exists():
        return Path(shutil.copy(kept, program))
    subprocess.run([compiler, "-D_GNU_SOURCE", WORKLOADS / source, *flags, "-o", program],
                   check=True)
    if kept:
        os.replace(shutil.copy(program, f"{kept}.new"), kept)
    return program


class TestCase(unittest.TestCase):
    """Each test has its own folder, self.dir. Commands run there, as a user without privilege."""

    maxDiff = 4000

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir=STAGE))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        if os.geteuid() == 0:
            os.chown(self.dir, NOBODY, NOBODY)

    def start(self, *command, root=False, env=None, **options):
        """Starts a command. With root=True it keeps whatever privilege the tests have."""
        if os.geteuid() == 0 and not root:
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "cwd": self.dir, "encoding": "utf-8",
                   "errors": "surrogateescape", **options}
        env = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": str(self.dir), "LC_ALL": "C",
               "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
               "LSAN_OPTIONS": f"suppressions={KNOWN_LEAKS}:print_suppressions=0",
               "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1", **(env or {})}
        process = subprocess.Popen([str(word) for word in command], env=env, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, timeout=300):
        """Waits for a command and checks its exit status; None accepts any but a crash."""
        stdout, stderr = process.communicate(timeout=timeout)
        story = f"{' '.join(process.args)} gave {process.returncode}:\n{stderr}"
        if status is None:
            self.assertTrue(process.returncode >= 0 and process.returncode != SANITIZER_STATUS,
                            story)
        else:
            self.assertEqual(process.returncode, status, story)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it did not happen in two minutes")
            time.sleep(0.05)

    def command(self, *command, status=0, **options):
        return self.finish(self.start(*command, **options), status)

    def faultline(self, *arguments, **options):
        return self.command(FAULTLINE, *arguments, **options)

    def perf(self, *arguments, **options):
        return self.command("perf", *arguments, **options)
