# SPDX-License-Identifier: GPL-2.0-only
"""Makes a recording with ten times the samples of another, and nothing else new."""

import struct
from pathlib import Path

SAMPLE, EXIT, FINISHED_ROUND = 9, 4, 68
DATA_SECTION, FEATURE_BITS = 40, 72

# In a sample of one event with no identifier: after the header, the IP and the thread.
TIME = 24


def write(source: Path, target: Path) -> None:
    """The run is played ten times over, by threads that never exit."""
    file = source.read_bytes()
    start, size = struct.unpack_from("QQ", file, DATA_SECTION)
    first, again = bytearray(), bytearray()
    times: list[tuple[int, int]] = []
    at = start
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", file, at)
        if kind == SAMPLE:
            times.append((len(again) + TIME, struct.unpack_from("Q", file, at + TIME)[0]))
        if kind in (SAMPLE, FINISHED_ROUND):
            again += file[at:at + length]
        if kind != EXIT:
            first += file[at:at + length]
        at += length

    span = max(time for _, time in times) - min(time for _, time in times) + 10**9
    growth = len(first) + 9 * len(again) - size
    head, tail = bytearray(file[:start]), bytearray(file[start + size:])
    struct.pack_into("Q", head, DATA_SECTION + 8, size + growth)
    for index in range(int.from_bytes(file[FEATURE_BITS:FEATURE_BITS + 32], "little").bit_count()):
        offset = struct.unpack_from("Q", tail, 16 * index)[0]
        struct.pack_into("Q", tail, 16 * index, offset + growth)
    with target.open("wb") as output:
        output.write(head + first)
        for turn in range(1, 10):
            for offset, time in times:
                struct.pack_into("Q", again, offset, time + turn * span)
            output.write(again)
        output.write(tail)
