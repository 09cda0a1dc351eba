# SPDX-License-Identifier: GPL-2.0-only
"""Running suites side by side, each after what it needs and within its deadline."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .host import CHECKOUT

_TIMED_OUT = 124  # from scripts/deadline


@dataclass(frozen=True)
class Suite:
    command: str  # for the shell, in the checkout
    minutes: float  # the deadline, which starts when its needs are met and it has its turn
    needs: tuple[str, ...] = ()
    is_build: bool = False  # prints no TAP, and counts as a test only when it fails


@dataclass(frozen=True)
class _Running:
    name: str
    process: "subprocess.Popen[bytes]"
    start: float


def _with_needs(suites: Mapping[str, Suite], names: Iterable[str]) -> set[str]:
    return {found for name in names for found in (name, *_with_needs(suites, suites[name].needs))}


def _read(log: Path) -> str:
    return log.read_text(errors="replace")


def _problem(suite: Suite, status: int, seconds: float, output: str) -> str:
    """What has gone wrong that the suite's own lines do not say."""
    if status == _TIMED_OUT and seconds >= suite.minutes * 60:
        return f"it passed its deadline of {suite.minutes:g} minutes, and was stopped"
    if re.search("^not ok", output, re.MULTILINE):
        return ""
    if status:
        return f"it ended with status {status}"
    return "" if suite.is_build or re.search("^ok ", output, re.MULTILINE) else "it ran no test"


class Runner:
    """Of the suites that are ready, the one that comes first in `suites` starts first."""

    def __init__(self, suites: Mapping[str, Suite], logs: Path, jobs: int) -> None:
        self._suites, self._logs, self._jobs = suites, logs, jobs
        self._running: dict[int, _Running] = {}
        self._passed: dict[str, bool] = {}

    def run(self, names: Iterable[str]) -> list[Path]:
        """Print each suite's log when it ends, and return the logs."""
        wanted = _with_needs(self._suites, names)
        waiting = [name for name in self._suites if name in wanted]
        self._logs.mkdir(parents=True, exist_ok=True)
        logs = [self._log(name) for name in waiting]
        for log in logs:
            log.write_text("")
        try:
            while waiting or self._running:
                ready = [n for n in waiting if self._passed.keys() >= set(self._suites[n].needs)]
                if ready and len(self._running) < self._jobs:
                    waiting.remove(ready[0])
                    self._start(ready[0])
                else:
                    self._await_one()
        finally:
            for running in self._running.values():
                running.process.terminate()
            for running in self._running.values():
                running.process.wait()
        return logs

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.tap"

    def _start(self, name: str) -> None:
        suite = self._suites[name]
        if failed := [need for need in suite.needs if not self._passed[need]]:
            self._conclude(name, f"it needs {' and '.join(failed)}, which failed")
            return
        print(f"# {name} has started; {self._log(name)} shows how far it is", flush=True)
        command = [f"{CHECKOUT}/scripts/deadline", f"{suite.minutes * 60}", "sh", "-c"]
        start = time.monotonic()
        with open(self._log(name), "ab") as log:
            process = subprocess.Popen(
                [*command, suite.command], cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, process_group=0,
            )
        self._running[process.pid] = _Running(name, process, start)

    def _await_one(self) -> None:
        pid, status, usage = os.wait4(-1, 0)
        ended = self._running.pop(pid)
        status = ended.process.returncode = os.waitstatus_to_exitcode(status)
        seconds, cpu = time.monotonic() - ended.start, usage.ru_utime + usage.ru_stime
        problem = _problem(self._suites[ended.name], status, seconds, _read(self._log(ended.name)))
        self._conclude(ended.name, problem, f"took {seconds:.0f} s, and {cpu:.0f} s of CPU time")

    def _conclude(self, name: str, problem: str, note: str = "did not run") -> None:
        output = _read(self._log(name))
        # A suite that was stopped may have been in the middle of a line.
        output += "\n" if output[-1:] not in ("", "\n") else ""
        output += f"not ok {name} # {problem}\n" if problem else ""
        output += f"# {name} {note}\n"
        self._log(name).write_text(output)
        self._passed[name] = not re.search("^not ok", output, re.MULTILINE)
        sys.stdout.write(output)
        sys.stdout.flush()


def sum_up(logs: Sequence[Path]) -> bool:
    """Print the failures again and then the totals. Return whether all is well."""
    passed = failed = skipped = 0
    for log in logs:
        for line in _read(log).split("\n"):
            if line.startswith("not ok"):
                failed += 1
                print(f"# failed, in {log}: {line.removeprefix('not ok ')}")
            elif line.startswith("ok ") and "# SKIP" in line:
                skipped += 1
            elif line.startswith("ok "):
                passed += 1
    if skipped:
        print(f"# {skipped} skipped; each SKIP line gives its reason")
    print(f"{passed} passed, {failed} failed", flush=True)
    return not failed
