# SPDX-License-Identifier: GPL-2.0-only
"""A made-up machine with each tracer: its files in sysfs, and what its drivers would write."""

import os
import struct

import harness

CPUS = range(os.cpu_count())

# After so long, the counter has more bits than an Intel PT packet does.
START = 10**17

INTEL_PT = {
    "type": 22, "nr_addr_filters": 2, "max_nonturbo_ratio": 24,
    "caps/mtc": 1, "caps/mtc_periods": "249", "caps/psb_cyc": 1, "caps/psb_periods": "3f",
    **{f"format/{name}": f"config:{bits}" for name, bits in (
        ("pt", 0), ("cyc", 1), ("mtc", 9), ("tsc", 10), ("noretcomp", 11), ("branch", 13),
        ("mtc_period", "14-17"), ("psb_period", "24-27"))},
}

ETM_V4 = {"trcidr/trcidr0": 0x28000ea1, "trcidr/trcidr1": 0x4100f424, "trcidr/trcidr2": 0x20001088,
          "trcidr/trcidr8": 0, "mgmt/trcauthstatus": 0xcc}
ETE = {"trcidr/trcidr0": 0x2801cea1, "trcidr/trcidr1": 0x4100fff0, "trcidr/trcidr2": 0xc0001088,
       "trcidr/trcidr8": 0, "mgmt/trcauthstatus": 0x88, "mgmt/trcdevarch": 0x47705a13}


def coresight(registers):
    return {"type": 23, "nr_addr_filters": 16, "format/sinkid": "config2:0-31",
            "format/contextid": "config:14", "format/timestamp": "config:28",
            "sinks/tmc_etf0": "0x5c3d1a2b", "sinks/tmc_etr0": "0x83b0f4e1",
            **{f"cpu{cpu}/{name}": hex(value) for cpu in CPUS for name, value in registers.items()}}


PMUS = {
    "swtrace": {"type": 20, "nr_addr_filters": 8, "sinks/aux": "0x1", "sinks/samples": "0x2"},
    "intel_bts": {"type": 21},
    "intel_pt": INTEL_PT,
    "cs_etm": coresight(ETM_V4),
    "arm_spe_0": {"type": 24},
}


def write_sysfs(root, pmus=PMUS):
    for pmu, files in pmus.items():
        for name, value in files.items():
            path = root / "bus/event_source/devices" / pmu / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{value}\n")


def environment(folder):
    """With this, `record` finds the tracers of folder/sys, and they write what Cpu.save() has."""
    return {"SYSFS_PATH": str(folder / "sys"),
            "ASAN_OPTIONS": f"verify_asan_link_order=0:exitcode={harness.SANITIZER_STATUS}",
            "LD_PRELOAD": str(harness.workload("mock_tracer.c", "-O1", "-shared", "-fPIC"))}


def cycles(time):
    """The counter of mock_tracer.c at a time of perf's clock."""
    return (time - 1000) * 2


class Cpu:
    """The records in one CPU's ring, and the bytes in its AUX area. Each record takes 1 us."""

    def __init__(self, number=0):
        self.number, self.time = number, START
        self.records, self.trace, self.told = bytearray(), bytearray(), 0

    def record(self, kind, tid, body=b"", misc=0):
        self.time += 1000
        body += bytes(-len(body) % 8) + struct.pack("<IIQQQ", tid, tid, self.time, self.number, 0)
        self.records += struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def execute(self, tid, path, start, size, offset):
        ids, name = struct.pack("<II", tid, tid), os.fsencode(path)
        self.record(3, tid, ids + os.path.basename(name)[:15] + b"\0", misc=0x2000)
        file = os.stat(path)
        self.record(10, tid, ids + struct.pack("<3QIIQQII", start, size, offset,
                                               os.major(file.st_dev), os.minor(file.st_dev),
                                               file.st_ino, 0, 5, 2) + name + b"\0", misc=2)
        self.record(12, tid, ids)

    def switch_in(self, tid):
        self.record(14, tid)

    def switch_out(self, tid, flags=0):
        """The driver tells of the bytes so far whenever its tracer stops."""
        self.record(14, tid, misc=0x2000)
        self.record(11, tid, struct.pack("<3Q", self.told, len(self.trace) - self.told, flags))
        self.told = len(self.trace)

    def save(self, folder):
        (folder / f"cpu{self.number}.records").write_bytes(self.records)
        (folder / f"cpu{self.number}.trace").write_bytes(self.trace)
