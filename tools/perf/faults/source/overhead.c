// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/overhead.h"

#define MOST_CPUS 8192

/* If a watched thread runs this soon after another has stopped, no third ran between them. */
#define LONGEST_HANDOVER (2 * NSEC_PER_USEC)

static void set_running(struct overhead *overhead, struct cpu_use *cpu, bool is_running, u64 time)
{
	u64 ns = excess(time, overhead->changed_at);

	if (cpu->is_running == is_running)
		return;
	overhead->busy_ns += overhead->running ? ns : 0;
	overhead->cpu_ns += overhead->running * ns;
	overhead->changed_at = max_u64(time, overhead->changed_at);
	overhead->running += is_running ? 1 : -1;
	cpu->is_running = is_running;
	cpu->since = time;
}

static void end_wait(struct overhead *overhead, struct cpu_use *cpu, u64 time)
{
	if (!cpu->preempted)
		return;
	overhead->displaced_ns += excess(time, cpu->since + LONGEST_HANDOVER);
	overhead->waiting--;
	cpu->preempted = 0;
}

static void take_switch(struct overhead *overhead, struct cpu_use *cpu, const struct record *record)
{
	struct switch_record change;

	/* Every CPU's idle task is thread 0. */
	if (record->tid <= 0 || !record__switch(record, &change))
		return;
	end_wait(overhead, cpu, record->time);
	if (!change.out && excess(record->time, cpu->since) <= LONGEST_HANDOVER)
		overhead->handovers++;
	else if (!change.out)
		overhead->switches++;
	/* The thread may have been preempted on another CPU. */
	for (size_t i = 0; !change.out && overhead->waiting && i < overhead->cpus.count; i++) {
		if (overhead->cpus.items[i].preempted == record->tid)
			end_wait(overhead, &overhead->cpus.items[i], record->time);
	}
	set_running(overhead, cpu, !change.out, record->time);
	if (change.out && change.preempted) {
		cpu->preempted = record->tid;
		overhead->waiting++;
	}
}

static void take_own_switch(struct cpu_use *cpu, const struct record *record)
{
	if (cpu->recorder_since)
		cpu->recorder_ns += excess(record->time, cpu->recorder_since);
	cpu->recorder_since = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT ? 0 : record->time;
}

bool overhead__take(struct overhead *overhead, const struct record *record)
{
	struct cpu_use *cpu;

	if (record->cpu < 0 || record->cpu >= MOST_CPUS || !record->time)
		return true;
	while (unlikely(overhead->cpus.count <= (size_t)record->cpu))
		vec__push(&overhead->cpus, {});
	cpu = &overhead->cpus.items[record->cpu];
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		set_running(overhead, cpu, true, record->time);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (record->pid != overhead->recorder_pid || !record->pid) {
			take_switch(overhead, cpu, record);
			break;
		}
		take_own_switch(cpu, record);
		return record->header->type == PERF_RECORD_SWITCH_CPU_WIDE;
	case PERF_RECORD_FORK:
		overhead->starts++;
		break;
	case PERF_RECORD_EXIT:
		set_running(overhead, cpu, false, record->time);
		break;
	}
	return true;
}

u64 overhead__recorder_ns(const struct overhead *overhead, s32 cpu, u64 now)
{
	const struct cpu_use *use =
		(size_t)cpu < overhead->cpus.count ? &overhead->cpus.items[cpu] : NULL;

	return use ? use->recorder_ns +
			       (use->recorder_since ? excess(now, use->recorder_since) : 0) :
		     0;
}

static u64 fact_or_zero(const struct recording *recording, const char *name)
{
	u64 value;

	return recording__fact(recording, name, &value) ? value : 0;
}

u64 overhead__estimate(const struct overhead *overhead, const struct recording *recording,
		       u64 faults)
{
	u64 ns = faults * fact_or_zero(recording, FACT_COST) +
		 overhead->stacks * fact_or_zero(recording, FACT_STACK_COST) +
		 overhead->starts * fact_or_zero(recording, FACT_START_COST) +
		 overhead->switches * fact_or_zero(recording, FACT_SWITCH_COST) +
		 overhead->handovers * fact_or_zero(recording, FACT_HANDOVER_COST) +
		 min_u64(overhead->displaced_ns, fact_or_zero(recording, FACT_OWN_CPU));

	/* Threads that run side by side pay side by side. */
	return overhead->cpu_ns ? (__uint128_t)ns * overhead->busy_ns / overhead->cpu_ns : ns;
}

s64 overhead__bias(const struct recording *recording)
{
	u64 plain = fact_or_zero(recording, FACT_PLAIN_FAULT),
	    sampled = fact_or_zero(recording, FACT_SAMPLED_FAULT);

	/* A calibration that was disturbed must not do more harm than the bias would. */
	return (s64)(sampled - min_u64(max_u64(plain, sampled / 2), sampled + sampled / 2));
}

void overhead__exit(struct overhead *overhead)
{
	vec__exit(&overhead->cpus);
}
