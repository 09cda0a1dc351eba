# SPDX-License-Identifier: GPL-2.0-only
"""Records a long Intel PT trace for `make bench`: long_trace.py FOLDER BRANCHES NAME.

It is one run of gzip again and again, each time at a later time.
"""

import re
import subprocess
import sys
from pathlib import Path

import harness
import pt_traces
import tracer_pmus


def record(folder, branches, name):
    (folder / "text").write_bytes((harness.ROOT / "README.md").read_bytes()[:2000])
    run = pt_traces.stepped(folder, 5_000_001, "/usr/bin/gzip", "-c", "text")
    tracer = pt_traces.Tracer(tracer_pmus.Cpu(), psb_period=16384)
    cpu = tracer.cpu
    tracer.switch_in(run, 0)
    tracer.run(run, 0, len(run.path))
    times = re.compile(b"\x19.{4}" + re.escape(
        tracer.encoder.packet(pt_traces.TSC, tracer_pmus.cycles(cpu.time) % (1 << 56))[5:]), re.S)
    pieces, cpu.trace = times.split(cpu.trace), bytearray()
    repeats = -(-branches // len(tracer.branches))
    for _ in range(repeats):
        for piece in pieces[:-1]:
            cpu.trace += piece
            tracer.put_time()
        cpu.trace += pieces[-1]
        cpu.switch_out(run.tid)
        cpu.switch_in(run.tid)
    cpu.save(folder)
    tracer_pmus.write_sysfs(folder / "sys")
    subprocess.run([harness.FAULTLINE, "record", "-qN", "-e", "intel_pt//u", "-m", ",64M", "-o",
                    name, "true"], cwd=folder, check=True,
                   env={"PATH": "/usr/bin", **tracer_pmus.environment(folder)})
    print(repeats * len(tracer.branches))


if __name__ == "__main__":
    record(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
