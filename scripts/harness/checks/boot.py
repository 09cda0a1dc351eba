# SPDX-License-Identifier: GPL-2.0-only
"""The images and scripts/vm keep their promises."""

import os
import subprocess
import tempfile
from pathlib import Path

from .. import image
from ..guest import Guest
from ..host import CHECKOUT, run
from .tap import Report, expect, expect_equal

_AWKWARD_COMMAND = """x='a  "b"'; echo "$x" $((1 + 2)) '$(error) \\' >f # it's\ncat f; exit 3"""

_SURROUNDINGS = """
set -e
cat /share/in; echo out >/share/out
as-user id -un
as-user ls /sys/kernel/tracing >/dev/null 2>&1 || echo tracefs is closed
as-user make_fault file-read 2 | cut -d' ' -f1,2
as-user python3 -c 'open("here", "w"); print("python", file=open("/dev/stdout", "w"))'
cat /proc/sys/kernel/perf_event_paranoid /sys/devices/system/node/online
ls /sys/class/net
test -x "$CHECKOUT/scripts/vm" && echo "$CHECKOUT"
perf record -q --no-bpf-event -B -e page-faults true && ls perf.data | cat
echo to stderr >/dev/stderr
sleep 1000 &
exit 7
"""


def _outcome(*command: str) -> tuple[int, str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run(
        command, cwd=CHECKOUT, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


def _expect_error(status: int, message: str, *command: str) -> None:
    got, _, errors = _outcome(*command)
    expect(got == status and message in errors, f"status {got}, and:\n{errors}")


def _plain_boot(guest: Guest) -> None:
    variant = guest.variant
    kernel = image.image(guest.source, guest.arch, variant)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        compiler = f"{guest.arch.compiler_prefix}gcc"
        run([compiler, "-static", "-o", "init", CHECKOUT / "scripts/guest/plain_init.c"], folder)
        run(["cpio", "--quiet", "-o", "-H", "newc", "-O", "initrd"], folder, "init\n")
        options = ["-nographic", "-no-reboot", "-nic", "none", "-m", "512", "-initrd", "initrd"]
        options += ["-kernel", str(kernel), "-append", f"{guest.arch.boot_options} panic=-1"]
        console = run(["timeout", "300", *guest.arch.qemu, *options], folder)
    wanted = f"devtmpfs=1 sysfs=1 tracefs=1 userfaultfd=1 hrtimers=1 series={variant != 'stock':d}"
    expect(wanted in console, f"no '{wanted}' in:\n{console}")


def plain_initrd(report: Report, guest: Guest) -> None:
    """`make bench` boots its own variant in this way."""
    with report.test(f"image.{guest.variant}.boots-a-plain-initrd"):
        _plain_boot(guest)


def images(report: Report, guest: Guest) -> None:
    plain_initrd(report, guest)
    if guest.arch.is_foreign:
        return
    for name, setting, message in (
        ("arch", "ARCH=vax", "does not support ARCH=vax"),
        ("variant", "VARIANT=fast", "there is no VARIANT=fast"),
        ("source", "LINUX_SRC=scripts/configs", "is not Linux 6.12.y"),
    ):
        with report.test(f"image.wrong-{name}-is-explained"):
            _expect_error(2, message, "make", "-s", "kernel-image", setting)


def vm(report: Report, guest: Guest) -> None:
    boot = ("scripts/vm", "--arch", guest.arch.name, "--variant", guest.variant)
    with report.test("vm.surroundings"), tempfile.TemporaryDirectory() as share:
        Path(share, "in").write_text("in\n")
        status, output, errors = _outcome(*boot, "--share", share, "--", _SURROUNDINGS)
        lines = ["in", "user", "tracefs is closed", "scenario=file-read faults=2", "python"]
        expect_equal(output.splitlines(), [*lines, "2", "0-1", "lo", str(CHECKOUT), "perf.data"])
        expect_equal((status, errors.splitlines()[-1:]), (7, ["to stderr"]))
        expect_equal(Path(share, "out").read_text(), "out\n")
    with report.test("vm.make-passes-cmd-intact"):
        settings = [f"ARCH={guest.arch.name}", f"VARIANT={guest.variant}"]
        settings.append(f"CMD={_AWKWARD_COMMAND}")
        _, output, errors = _outcome("make", "-s", "-o", "build/faultline", "vm", *settings)
        expect_equal(output, 'a  "b" 3 $(error) \\\n')
        expect("Error 3" in errors, f"make did not see the status:\n{errors}")
    with report.test("vm.output-is-whole"):
        status, output, _ = _outcome(*boot, "--", "seq 300000")
        expect(output == "".join(f"{n}\n" for n in range(1, 300001)), f"got {len(output)} bytes")
    with report.test("vm.warning-fails"):
        warn = "echo '<4>WARNING: made up by a test' >/dev/kmsg"
        _expect_error(125, "WARNING: made up by a test", *boot, "--", warn)
    with report.test("vm.panic-fails"):
        _expect_error(125, "Kernel panic", *boot, "--", "echo c >/proc/sysrq-trigger")
    with report.test("vm.hang-fails"):
        _expect_error(124, "the guest hung", *boot, "--timeout", "8", "--", "sleep 1000")
