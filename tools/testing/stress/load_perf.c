// SPDX-License-Identifier: GPL-2.0-only
/* The fault tracepoints and the context markers, through perf. */
#include <sys/ioctl.h>

#include "../selftests/perf_context/loopback.h"
#include "kernel_variable.h"
#include "load.h"
#include "support.h"
#include "tracepoints.h"
#include "watch.h"

#define OWN_FAULTS 16
#define CLOCK_PERIOD_NS 20000000

enum scope {
	OWN_TASK,
	OTHER_TASK,
	OTHER_FAMILY,
	WHOLE_CPU,
	SCOPES
};

static uint64_t any_sample_type(void)
{
	static const uint64_t fields[] = {
		PERF_SAMPLE_TID,
		PERF_SAMPLE_TIME,
		PERF_SAMPLE_ADDR,
		PERF_SAMPLE_CALLCHAIN,
		PERF_SAMPLE_RAW,
		PERF_SAMPLE_STACK_USER,
		PERF_SAMPLE_PHYS_ADDR,
		PERF_SAMPLE_DATA_PAGE_SIZE,
		PERF_SAMPLE_CODE_PAGE_SIZE,
		PERF_SAMPLE_REGS_INTR,
		PERF_SAMPLE_REGS_USER,
	};
	uint64_t type = PERF_SAMPLE_IP;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		type |= one_in(2) ? fields[i] : 0;
	return type | (one_in(2) ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT);
}

static void make_sampling(struct perf_event_attr *attr, bool counts_time)
{
	attr->sample_type = any_sample_type();
	attr->sample_period = counts_time ? CLOCK_PERIOD_NS : 1 + below(16);
	attr->sample_regs_user = 0xff;
	attr->sample_regs_intr = 0xff;
	attr->sample_stack_user = 512;
	attr->mmap_data = attr->mmap = attr->mmap2 = one_in(2);
	/* This is attr.mmap_anon_name, for which the C library's header has no name. */
	*(uint64_t *)((char *)attr + offsetof(struct perf_event_attr, read_format) + 8) |=
		(uint64_t)one_in(2) << 62;
	attr->comm = attr->task = one_in(2);
	attr->sample_id_all = 1;
	ask_for_markers(attr, one_in(2));
}

/* Of each two, one counts and one samples. Filters come while the event runs. */
static struct watch open_any(struct board *board, enum scope scope, bool samples)
{
	const struct tracepoint *tracepoint = any_tracepoint();
	struct perf_event_attr attr = counter_attr(tracepoint->name);
	pid_t pid = scope == OWN_TASK ? 0 : scope == WHOLE_CPU ? -1 : board__any_target(board);
	bool needs_cpu = scope == WHOLE_CPU || (scope == OTHER_FAMILY && samples);
	struct watch watch;

	attr.inherit = scope == OTHER_FAMILY;
	attr.exclude_kernel = one_in(8);
	attr.exclude_user = one_in(8);
	if (tracepoint->has_duration && one_in(3))
		attr.config1 = below(1000000);
	if (samples)
		make_sampling(&attr, !strcmp(tracepoint->name, FAULT_TIME));
	watch = watch__open(attr, pid, needs_cpu ? (int)below(CPUS) : -1, false);
	if (scope == OWN_TASK || one_in(2))
		board__add(board, PERF_FILTERS,
			   watch__control(&watch, PERF_EVENT_IOC_SET_FILTER,
					  tracepoint__any_filter(tracepoint)));
	return watch;
}

void churn_events(struct board *board)
{
	static const unsigned long requests[] = { PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_ENABLE,
						  PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_RESET };
	struct watch watches[2 * SCOPES];

	for (size_t i = 0; i < COUNT_OF(watches); i++)
		watches[i] = open_any(board, i / 2, i % 2);
	take_faults(OWN_FAULTS);
	for (size_t i = 0; i < COUNT_OF(watches); i++) {
		nap(20);
		watch__drain(&any_of(watches), board);
		watch__control(&any_of(watches), any_of(requests), NULL);
	}
	for (size_t i = 0; i < COUNT_OF(watches); i++)
		watch__close(&watches[i], board);
}

/* A group starts and stops as one, and a task that is in a system call is in no fault. */
void count_own_faults(struct board *board)
{
	bool was_off = !kernel_variable(FAULT_KEY);
	struct perf_event_attr attr = counter_attr(FAULT_ENTRY);
	int entries, exits;

	attr.disabled = 1;
	entries = must(open_in_group(attr, 0, -1, -1));
	exits = must(open_in_group(counter_attr(FAULT_EXIT), 0, -1, entries));
	check(kernel_variable(FAULT_KEY));

	must(ioctl(entries, PERF_EVENT_IOC_ENABLE, 0));
	take_faults(OWN_FAULTS);
	must(ioctl(entries, PERF_EVENT_IOC_DISABLE, 0));
	check_range(read_count(entries), OWN_FAULTS, UINT64_MAX);
	check_eq(read_count(exits), read_count(entries));

	close(exits);
	close(entries);
	board__add(board, OPENS, 2);
	board__add(board, FAULT_KEY_FLIPS, was_off && !kernel_variable(FAULT_KEY));
}

/* This tracepoint fires in a softirq, whatever lies under that. */
static size_t count_softirq_chains(const struct sampler *sampler)
{
	struct chain chain;
	size_t count = 0;

	for (; sampler__next(sampler, &chain); count++) {
		if (chain.length < 3 || chain.word[0] != PERF_CONTEXT_KERNEL ||
		    chain.word[1] != PERF_CONTEXT_SOFTIRQ)
			chain__fail(&chain, "a softirq's chain does not open with its marker");
	}
	return count;
}

void sample_contexts(struct board *board)
{
	bool was_off = !kernel_variable(CONTEXT_KEY);
	struct watch clock = watch__open(software_attr(PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS),
					 -1, below(CPUS), false);
	struct sampler softirqs = sampler__open(tracepoint_attr("irq/softirq_entry"), 0, -1);
	size_t chains;

	check(kernel_variable(CONTEXT_KEY));
	sampler__enable(&softirqs, true);
	do {
		send_some();
		chains = count_softirq_chains(&softirqs);
	} while (!chains);

	sampler__close(&softirqs);
	watch__close(&clock, board);
	board__add(board, OPENS, 1);
	board__add(board, MARKED_CHAINS, chains);
	board__add(board, CONTEXT_KEY_FLIPS, was_off && !kernel_variable(CONTEXT_KEY));
}
