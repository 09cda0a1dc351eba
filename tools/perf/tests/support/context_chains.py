# SPDX-License-Identifier: GPL-2.0-only
"""Callchains that cross interrupts, spelled with the names of their frames and markers."""

MARKERS = {
    "KERNEL": 2**64 - 128, "USER": 2**64 - 512,
    "GUEST_KERNEL": 2**64 - 2176, "GUEST_USER": 2**64 - 2560,
    **{name: 0x8765432112345001 + index for index, name in enumerate(
        ("NMI", "HARDIRQ", "SOFTIRQ", "GUEST_NMI", "GUEST_HARDIRQ", "GUEST_SOFTIRQ"))},
}
MODES = {"KERNEL": 1, "USER": 2, "GUEST_KERNEL": 4, "GUEST_USER": 5}

TASK = "KERNEL udp_sendmsg do_syscall_64 USER 0x1000"
TIMER = "HARDIRQ tick sysvec_apic_timer_interrupt asm_sysvec_apic_timer_interrupt"
RECEIVE = "SOFTIRQ udp_rcv handle_softirqs"
PREEMPTED = ("KERNEL __schedule preempt_schedule_irq irqentry_exit sysvec_apic_timer_interrupt "
             "asm_sysvec_apic_timer_interrupt udp_sendmsg USER 0x1000")

# Each chain, and how many samples have it.
HOST = {
    "USER 0x1000": 40,
    TASK: 25,
    f"KERNEL {RECEIVE} {TASK}": 15,
    f"KERNEL {RECEIVE} HARDIRQ irq_exit_rcu asm_common_interrupt USER 0x1000": 5,
    f"KERNEL {RECEIVE} KERNEL run_ksoftirqd": 4,
    f"KERNEL {TIMER} {RECEIVE} {TASK}": 6,
    f"KERNEL NMI nmi_handle exc_nmi end_repeat_nmi {TIMER} {TASK}": 2,
    PREEMPTED: 3,
}


def without_markers(chain):
    """As an unpatched kernel gives it."""
    opening, *rest = chain.split()
    return " ".join([opening] + [word for word in rest if word not in MARKERS or "USER" in word])
