# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of mappings, registers and stacks that never were, on top of synthetic.py."""

import synthetic
from synthetic import ARCH, BASIC, CALLCHAIN, REGS_USER, SAMPLE_ID_ALL, STACK_USER, padded

KERNEL, USER = 1, 2
BASE, SP = 0x7f0000000000, 0x7ffff0000000
BUILD_ID, OS_RELEASE, HAS_ID_SIZE, EXCLUDE_CALLCHAIN_USER = 2, 4, 1 << 15, 22
REGISTERS = 40

WRITER = synthetic.Recording()
words = WRITER.words


def mapping(mode, start, size, offset, name):
    pid = 7 if mode == USER else -1
    body = WRITER.pack("ii3Q", pid, pid, start, size, offset) + f"{name}\0".encode()
    return WRITER.stamped(1, body, misc=mode)


def sample(mode, ip, chain=(), registers=None, stack=b"", marks=0):
    """Registers that are not given are 0."""
    marker = synthetic.USER if mode == USER else synthetic.KERNEL
    rest = WRITER.chain(marker, *chain) if chain else WRITER.chain()
    rest += words(2, *(registers.get(n, 0) for n in range(REGISTERS))) if registers else words(0)
    rest += words(len(stack)) + (stack + words(len(stack)) if stack else b"")
    return WRITER.sample(1000, ip, rest, misc=mode | marks)


def write_recording(path, arch, records, dwarf=False, build_ids=(), release="0.1-other"):
    """Each build ID is (cpumode, name, bytes)."""
    flags = (SAMPLE_ID_ALL, EXCLUDE_CALLCHAIN_USER) if dwarf else (SAMPLE_ID_ALL,)
    event = synthetic.Event(1, sample_type=BASIC | CALLCHAIN | REGS_USER | STACK_USER, flags=flags,
                            registers=2**REGISTERS - 1)
    listed = b"".join(WRITER.record(0, WRITER.pack("i20sB3x", -1, raw, len(raw))
                                    + padded(name.encode() + b"\0"), mode | HAS_ID_SIZE)
                      for mode, name, raw in build_ids)
    features = {BUILD_ID: listed, OS_RELEASE: WRITER.string(release), ARCH: WRITER.string(arch)}
    path.write_bytes(synthetic.Recording([event], features=features).file(records))
