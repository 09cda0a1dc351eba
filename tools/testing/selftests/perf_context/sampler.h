/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf event whose samples are callchains.
 */
#ifndef PERF_CONTEXT_SAMPLER_H
#define PERF_CONTEXT_SAMPLER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* For older headers. Newer ones must agree, since the values are ABI. */
#ifndef PERF_CONTEXT_BASE
#define PERF_CONTEXT_BASE 0x8765432112345000ULL
#define PERF_CONTEXT_RESERVED 256
#define PERF_CONTEXT_NMI (PERF_CONTEXT_BASE + 1)
#define PERF_CONTEXT_HARDIRQ (PERF_CONTEXT_BASE + 2)
#define PERF_CONTEXT_SOFTIRQ (PERF_CONTEXT_BASE + 3)
#define PERF_CONTEXT_GUEST_NMI (PERF_CONTEXT_BASE + 4)
#define PERF_CONTEXT_GUEST_HARDIRQ (PERF_CONTEXT_BASE + 5)
#define PERF_CONTEXT_GUEST_SOFTIRQ (PERF_CONTEXT_BASE + 6)
#endif

#define MAX_FRAMES 100

/* How long a test waits for a sample that depends on timing. */
#define PATIENCE_SECONDS 60

struct sampler {
	int fd;
	struct perf_event_mmap_page *ring;
};

/* As it lies in a record. */
struct chain {
	struct perf_event_header header;
	uint64_t ip;
	uint64_t length;
	uint64_t word[MAX_FRAMES + 2 * PERF_MAX_CONTEXTS_PER_STACK];
};

void ask_for_markers(struct perf_event_attr *attr, bool on);

/* These ask for context markers. A tracepoint is named as "system/event". */
struct perf_event_attr software_attr(uint64_t config, uint64_t period);
struct perf_event_attr tracepoint_attr(const char *name);

/* Fails if the kernel has no context markers, whether or not @attr asks for them. */
struct sampler sampler__open(struct perf_event_attr attr, pid_t pid, int cpu);
void sampler__enable(const struct sampler *sampler, bool on);
void sampler__close(struct sampler *sampler);

/* Takes the oldest sample that has not been read. False if there is none. */
bool sampler__next(const struct sampler *sampler, struct chain *chain);

bool is_new_marker(uint64_t word);
bool is_marker(uint64_t word);
size_t chain__count(const struct chain *chain, bool (*is_wanted)(uint64_t word));

/* Prints the chain with the reason, and fails. */
_Noreturn void chain__fail(const struct chain *chain, const char *reason);

/* Whether PATIENCE_SECONDS have yet to pass since the process first asked. */
bool is_patient(void);

void write_file(const char *path, const char *text);
long read_number(const char *path);

#endif /* PERF_CONTEXT_SAMPLER_H */
