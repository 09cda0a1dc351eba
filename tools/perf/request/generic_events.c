// SPDX-License-Identifier: GPL-2.0-only
#include "request/generic_events.h"

#include <strings.h>

#define HARDWARE(name, alias, id)                                              \
	{                                                                      \
		name, alias, PERF_COUNT_HW_##id, PERF_TYPE_HARDWARE, TOOL_NONE \
	}
#define SOFTWARE(name, alias, id)                                              \
	{                                                                      \
		name, alias, PERF_COUNT_SW_##id, PERF_TYPE_SOFTWARE, TOOL_NONE \
	}
#define TOOL(name, tool)                                                  \
	{                                                                 \
		name, NULL, PERF_COUNT_SW_DUMMY, PERF_TYPE_SOFTWARE, tool \
	}

static const struct generic_event named_events[] = {
	HARDWARE("branch-instructions", "branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", NULL, BRANCH_MISSES),
	HARDWARE("bus-cycles", NULL, BUS_CYCLES),
	HARDWARE("cache-misses", NULL, CACHE_MISSES),
	HARDWARE("cache-references", NULL, CACHE_REFERENCES),
	HARDWARE("cpu-cycles", "cycles", CPU_CYCLES),
	HARDWARE("instructions", NULL, INSTRUCTIONS),
	HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS),
	SOFTWARE("bpf-output", NULL, BPF_OUTPUT),
	SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-clock", NULL, CPU_CLOCK),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("dummy", NULL, DUMMY),
	SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS),
	SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ),
	SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("task-clock", NULL, TASK_CLOCK),
	TOOL("duration_time", TOOL_DURATION),
	TOOL("user_time", TOOL_USER_TIME),
	TOOL("system_time", TOOL_SYSTEM_TIME),
};

/* The spellings of each part of a cache event's name, in the order of the ABI's values. */
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data",
	"L1-icache l1-i l1i L1-instruction",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch bpu btb bpc",
	"node",
};
static const char *const operations[] = {
	"load loads read",
	"store stores write",
	"prefetch prefetches speculative-read speculative-load",
};
static const char *const results[] = { "refs Reference ops access", "misses miss" };

/* Steps over a spelling and the dash after it, and gives its index; -1 if there is none. */
static int take_part(const char **text, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *word = parts[i]; *word; word += strspn(word, " ")) {
			size_t length = strcspn(word, " ");

			if (!strncasecmp(*text, word, length) &&
			    (!(*text)[length] || ((*text)[length] == '-' && (*text)[length + 1]))) {
				*text += length + !!(*text)[length];
				return i;
			}
			word += length;
		}
	}
	return -1;
}

/* Nothing writes to the caches of instructions, and only one of them is prefetched into. */
static bool cache_allows(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool find_cache_event(struct generic_event *event, const char *name)
{
	const char *rest = name;
	int cache = take_part(&rest, caches, ARRAY_SIZE(caches));
	int operation = take_part(&rest, operations, ARRAY_SIZE(operations));
	int result = take_part(&rest, results, ARRAY_SIZE(results));

	if (operation < 0)
		operation = take_part(&rest, operations, ARRAY_SIZE(operations));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *rest || !cache_allows(cache, operation))
		return false;
	*event = (struct generic_event){
		.name = name,
		.type = PERF_TYPE_HW_CACHE,
		.config = cache | operation << 8 | (result > 0) << 16,
	};
	return true;
}

bool generic_event__find(struct generic_event *event, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		*event = named_events[i];
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias)))
			return true;
	}
	return find_cache_event(event, name);
}

void generic_events__for_each(void (*visit)(void *context, const struct generic_event *event),
			      void *context)
{
	const size_t per_cache = ARRAY_SIZE(operations) * ARRAY_SIZE(results);

	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++)
		visit(context, &named_events[i]);
	for (size_t i = 0; i < ARRAY_SIZE(caches) * per_cache; i++) {
		u64 cache = i / per_cache, operation = i % per_cache / 2, result = i % 2;
		const struct event event = { .attr = { .type = PERF_TYPE_HW_CACHE,
						       .exclude_guest = 1,
						       .config = cache | operation << 8 |
								 result << 16 } };
		char *name __autofree = event__default_name(&event);

		if (cache_allows(cache, operation))
			visit(context, &(struct generic_event){ name, NULL, event.attr.config,
								PERF_TYPE_HW_CACHE, TOOL_NONE });
	}
}
