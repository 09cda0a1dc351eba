/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_CONTEXT_LOOPBACK_H
#define PERF_CONTEXT_LOOPBACK_H

/* For the functions that a test looks for among the user frames. */
#define __ours __attribute((section("ours")))
extern const char __start_ours[], __stop_ours[];

/* Sends the caller a few datagrams. Each is received in a softirq, within its send(). */
void send_some(void);

#endif /* PERF_CONTEXT_LOOPBACK_H */
