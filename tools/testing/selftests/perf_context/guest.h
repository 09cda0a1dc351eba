/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A KVM guest that runs guest_code.S.
 */
#ifndef PERF_CONTEXT_GUEST_H
#define PERF_CONTEXT_GUEST_H

#include <stdbool.h>
#include <stdint.h>

/* Where the guest sees its memory: in supervisor pages, and again in user pages. */
#define GUEST_KERNEL_BASE 0xffffffff81000000
#define GUEST_USER_BASE 0x400000

/* Physical addresses. */
#define GUEST_CODE 0x10000
#define GUEST_SCRATCH 0x20000

enum paging {
	PAGING_64,
	PAGING_PAE,
	PAGING_32,
	PAGING_NONE,
};

enum injection {
	INJECT_NOTHING,
	INJECT_NMI,
	INJECT_INTERRUPT,
};

struct scene {
	enum paging paging;
	bool user;
	enum injection injection;
	bool stay; /* in the handler itself: the NMI does not return, and no softirq runs */
	uint64_t frame_pointer; /* if set, the guest only idles, with this in %rbp */
};

struct guest {
	struct scene scene;
	uint64_t *memory;
	struct kvm_run *run;
	int vcpu;
};

extern const char guest_code[], guest_code_end[];

/* Ends with a NULL name. */
extern const struct guest_symbol {
	const char *name;
	uint64_t offset; /* from GUEST_CODE */
} guest_symbols[];

/* Brings the guest to the place where it spins. Skips the test if there is no KVM. */
struct guest guest__start(struct scene scene);

/* Lets it spin for this much CPU time. */
void guest__run(const struct guest *guest, unsigned int milliseconds);

/* Where the scene's code sees physical address 0, unless it is in a handler. */
uint64_t scene__base(const struct scene *scene);

#endif /* PERF_CONTEXT_GUEST_H */
