/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the tests need to know about an architecture.
 */
#ifndef PERF_CONTEXT_ARCH_H
#define PERF_CONTEXT_ARCH_H

#include <stdint.h>

/* A user frame starts with the address of its caller's. This word is a return address. */
#ifdef __powerpc64__
#define RETURN_WORD 2
#else
#define RETURN_WORD 1
#endif

/* Whether the kernel follows a user frame that points at itself. */
#ifdef __aarch64__
#define FOLLOWS_LOOPS 0
#else
#define FOLLOWS_LOOPS 1
#endif

/* What the kernel makes of a user's return address before it stores it. */
static inline uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
	/* xpaclri, which does nothing without pointer authentication */
	asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
#endif
	return address;
}

/* A tracepoint that fires in the NMIs of sysrq-l, and a function that is then on the stack. */
#ifdef __x86_64__
#define NMI_TRACEPOINT "nmi/nmi_handler"
#define NMI_FUNCTION "exc_nmi"
#elif defined(__aarch64__)
#define NMI_TRACEPOINT "printk/console"
#define NMI_FUNCTION "nmi_cpu_backtrace"
#else
#define NMI_TRACEPOINT NULL
#define NMI_FUNCTION NULL
#endif

#endif /* PERF_CONTEXT_ARCH_H */
