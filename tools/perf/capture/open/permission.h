/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What this user may watch on this kernel, found by opening an event and closing it again. None is
 * ever enabled. Each gives 0, or -1 with the reason and the remedy.
 */
#ifndef FAULTLINE_CAPTURE_OPEN_PERMISSION_H
#define FAULTLINE_CAPTURE_OPEN_PERMISSION_H

#include "request/request.h"

/* On this thread, or with @whole_cpu on the CPU that it runs on. */
int permission__event(struct perf_event_attr attr, const char *name, bool whole_cpu,
		      struct error *err);

int permission__kernel_mode(struct error *err);

/* Samples of "SYSTEM:NAME" with these fields, in kernel mode too unless @user_only. */
int permission__tracepoint(const char *name, u64 sample_type, bool user_only, struct error *err);

/* Returns true if we have the capabilities that tracing with BPF takes. */
bool permission__has_bpf(void);

#endif /* FAULTLINE_CAPTURE_OPEN_PERMISSION_H */
