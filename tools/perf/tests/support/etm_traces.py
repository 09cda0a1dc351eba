# SPDX-License-Identifier: GPL-2.0-only
"""The packets of ETMv4 and ETE, and the frames of a shared sink, as Arm's manuals lay them out."""

import struct

import tracer_pmus

SYNC = bytes(11) + b"\x80" + b"\x01\x00"
TRACE_ON, OVERFLOW = b"\x04", b"\x00\x05"
NOT_TAKEN, TAKEN = b"\xf6", b"\xf7"

# This flag of an AUX record says that the bytes have no frames.
RAW = 0x100


def address(ip, header=b"\x9d"):
    return header + bytes([ip >> 2 & 0x7f, ip >> 9 & 0x7f]) + (ip >> 16).to_bytes(6, "little")


def context(ip, tid):
    """Tracing goes on at @ip, in 64-bit user code of this thread."""
    return TRACE_ON + address(ip, b"\x85") + b"\xb0" + struct.pack("<I", tid)


def system_call(return_address):
    return b"\x06\x05" + address(return_address)


def timestamp(time):
    cycles = tracer_pmus.cycles(time)
    return bytes([2, *(cycles >> 7 * at & 0x7f | 0x80 for at in range(8)), cycles >> 56])


def frame(trace_id, data):
    """An even byte is an ID, or else data whose lowest bit is in the last byte. ID 0 pads."""
    body, flags = bytearray([trace_id << 1 | 1]) + data, 0
    is_id = {0}
    if len(data) < 14:
        at = len(body) - len(body) % 2
        # With its flag set, a new ID holds only after the next byte.
        flags = (len(body) % 2) << at // 2
        body.insert(at, 1)
        is_id.add(at)
    body = body.ljust(15, b"\0")
    for at in set(range(0, 15, 2)) - is_id:
        flags |= (body[at] & 1) << at // 2
        body[at] &= 0xfe
    return bytes(body) + bytes([flags])


def frames(cpu, data):
    """Before Linux 6.3, a CPU's ID follows from its number."""
    return [frame(0x10 + 2 * cpu, data[at:at + 14]) for at in range(0, len(data), 14)]
