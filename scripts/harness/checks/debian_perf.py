# SPDX-License-Identifier: GPL-2.0-only
"""Debian's unmodified perf on the new tracepoints, with make_fault as the known answer."""

import re

from ..guest import Guest
from .tap import Report, expect, expect_equal

_SCRIPT = r"""
set -e
record() {
    name=$1
    shift
    perf record -q --no-bpf-event -B -m 1024 -o $name.data "$@" >$name.out
    perf script -i $name.data -F period,addr,ip,sym,trace >$name.txt
    cat $name.out $name.txt | sed "s/^/$name /"
}
exit=exceptions:page_fault_exit
record all -d -e $exit make_fault copy-on-write 50
record user -d -e $exit:u make_fault kernel-read 50
record kernel -d -e $exit:k make_fault kernel-read 50
record slow -d -e $exit --filter 'duration > 1000000' make_fault userfault 20
record time -d -e exceptions:page_fault_time make_fault userfault 20
perf stat -x, -e page-faults:u,exceptions:page_fault_entry:u,$exit:u \
    -e exceptions:page_fault_user,exceptions:page_fault_user_exit \
    -e exceptions:page_fault_time:u make_fault userfault 20 2>&1 | sed 's/^/stat /'
"""

Sample = dict[str, str]


class _Output:
    """The script's lines, each of which starts with the name of its run."""

    def __init__(self, text: str) -> None:
        self._text = text

    def lines(self, run: str) -> list[str]:
        return re.findall(rf"^{run} +(.*)", self._text, re.MULTILINE)

    def workload(self, run: str) -> dict[str, int]:
        line = next((line for line in self.lines(run) if line.startswith("scenario=")), "")
        expect(line, f"make_fault did not report in:\n{self._text}")
        return {name: int(value, 0) for name, value in re.findall(r" (\w+)=(\w+)", line)}

    def samples(self, run: str) -> list[Sample]:
        return [
            dict(re.findall(r"(\w+)=(\S+)", line), period=line.split()[0], symbol=line.split()[-1])
            for line in self.lines(run)
            if "duration=" in line
        ]

    def in_arena(self, run: str) -> list[Sample]:
        arena = self.workload(run)
        addresses = range(arena["start"], arena["end"])
        return [sample for sample in self.samples(run) if int(sample["address"], 0) in addresses]


def _fields(samples: list[Sample], *names: str) -> list[tuple[str, ...]]:
    return [tuple(sample[name] for name in names) for sample in samples]


def _modes(samples: list[Sample]) -> set[str]:
    return {sample["access"].split("-")[0] for sample in samples}


def _check_recordings(report: Report, output: _Output) -> None:
    with report.test("perf.record"):
        got = _fields(output.in_arena("all"), "symbol", "access", "cause", "result")
        expect_equal(got, [("fault_copy_on_write", "user-write", "copy-on-write", "minor")] * 50)
        expect_equal(_modes(output.samples("all")), {"user", "kernel"})
    with report.test("perf.record.user"):
        expect_equal(_modes(output.samples("user")), {"user"})
        expect_equal(output.in_arena("user"), [])
    with report.test("perf.record.kernel"):
        expect_equal(_modes(output.samples("kernel")), {"kernel"})
        expect_equal(_fields(output.in_arena("kernel"), "cause"), [("first-touch",)] * 50)
        symbols = {sample["symbol"] for sample in output.in_arena("kernel")}
        expect(symbols <= {"rep_stos_alternative", "read_zero"}, f"read() faulted in {symbols}")
    with report.test("perf.record.filter"):
        got = _fields(output.in_arena("slow"), "symbol", "cause")
        expect_equal(got, [("fault_userfault", "userfault")] * 20)
        shortest = min(int(sample["duration"]) for sample in output.samples("slow"))
        expect(shortest > 1_000_000, f"a fault of {shortest} ns passed the filter")
    with report.test("perf.record.time"):
        waits = output.in_arena("time")
        expect_equal(len(waits), 20)
        expect_equal(_fields(waits, "period"), _fields(waits, "duration"))
        total, own = sum(int(s["period"]) for s in waits), output.workload("time")["elapsed_ns"]
        expect(100_000_000 <= total <= own, f"20 waits of 5 ms took {total} ns of {own}")


def _check_counts(output: _Output) -> None:
    counts = [int(line.split(",")[0]) for line in output.lines("stat") if "," in line]
    faults, *tracepoints, time = counts
    expect(faults > 20 and time >= 100_000_000, f"{faults} faults took {time} ns")
    expect_equal(tracepoints, [faults] * 4)


def check(report: Report, guest: Guest) -> None:
    with report.test("perf"):
        status, text = guest.capture(_SCRIPT)
        expect(status == 0, text)
        _check_recordings(report, _Output(text))
        with report.test("perf.stat"):
            _check_counts(_Output(text))
