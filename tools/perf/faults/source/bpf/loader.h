/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The loader puts the BPF programs into the kernel, tells them whom to watch and where to report, and
 * saves their counts as facts. They are attached only through its descriptors, so they go with us.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_BPF_LOADER_H
#define FAULTLINE_FAULTS_SOURCE_BPF_LOADER_H

#include "faults/source/source.h"

/* This is the index of each of the source's events. The second is there only with stacks. */
enum {
	BPF_PLAIN_EVENT,
	BPF_STACK_EVENT,
};

/* Returns false if this kernel or this user certainly cannot load the programs. */
bool bpf_loader__may_work(void);

/* Returns the enum perf_fault_cause of a fault with these notes and this result. */
u8 bpf_source__cause(u32 notes, u32 result, bool waited_for_io);

/* Loads the programs. The hook attaches them once the events are open. */
struct capture_hook *bpf_loader__new(const struct fault_plan *plan, struct error *err);

#endif /* FAULTLINE_FAULTS_SOURCE_BPF_LOADER_H */
