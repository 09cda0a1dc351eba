// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/facts.h"

#include "base/file.h"
#include "base/text.h"

#define LARGEST_PROC_FILE (1 << 20)

/* Fields of /proc/PID/stat, counted from the one after the name. */
#define STAT_MINOR_FAULTS 7
#define STAT_MAJOR_FAULTS 9

/* The counters at the start of the run. After fault_facts__stop(), the usage is that of the run. */
struct fault_facts {
	struct recording *recording;
	const struct target *target;
	bool has_machine, has_usage;
	u64 swap_ins, numa_faults, usage_faults;
};

static u64 number_after(const char *line, const char *label)
{
	const char *number = text__after(line, label);

	return number ? strtoull(number, NULL, 10) : 0;
}

/* A kernel without swap or NUMA balancing lacks their lines, and rightly gives 0. */
static bool read_machine(u64 *swap_ins, u64 *numa_faults)
{
	char *text __autofree = file__read("/proc/vmstat", LARGEST_PROC_FILE, NULL);
	char *rest = text;

	*swap_ins = 0;
	*numa_faults = 0;
	for (char *line; (line = text__next(&rest, "\n"));) {
		*swap_ins += number_after(line, "pswpin ") + number_after(line, "zswpin ") +
			     number_after(line, "swpin_zero ");
		*numa_faults += number_after(line, "numa_hint_faults ");
	}
	return text;
}

static bool add_process_faults(s32 pid, u64 *faults)
{
	char *path __autofree = xasprintf("/proc/%d/stat", pid);
	char *text __autofree = file__read(path, LARGEST_PROC_FILE, NULL);
	char *rest = text ? strrchr(text, ')') : NULL;

	if (!rest++)
		return false;
	for (int index = 0; index <= STAT_MAJOR_FAULTS; index++) {
		const char *field = text__next(&rest, " ");

		if (!field)
			return false;
		if (index == STAT_MINOR_FAULTS || index == STAT_MAJOR_FAULTS)
			*faults += number_after(field, "");
	}
	return true;
}

/* Without their children, whose totals may hold faults from before we came. */
static bool read_attached_usage(const struct target *target, u64 *faults)
{
	*faults = 0;
	vec__for_each(&target->processes, pid) {
		if (!add_process_faults(*pid, faults))
			return false;
	}
	return target->pids && !target->cpu_list;
}

struct fault_facts *fault_facts__new(struct recording *recording, const struct target *target)
{
	struct fault_facts *facts = xcalloc(1, sizeof(*facts));

	facts->recording = recording;
	facts->target = target;
	facts->has_machine = read_machine(&facts->swap_ins, &facts->numa_faults);
	facts->has_usage = read_attached_usage(target, &facts->usage_faults);
	return facts;
}

void fault_facts__delete(struct fault_facts *facts)
{
	free(facts);
}

void fault_facts__update(const struct fault_facts *facts, u64 elapsed_ns)
{
	u64 swap_ins, numa_faults;

	if (!facts)
		return;
	recording__set_fact(facts->recording, FACT_ELAPSED, elapsed_ns);
	if (!facts->has_machine || !read_machine(&swap_ins, &numa_faults))
		return;
	recording__set_fact(facts->recording, FACT_SWAP_INS, swap_ins - facts->swap_ins);
	recording__set_fact(facts->recording, FACT_NUMA_FAULTS, numa_faults - facts->numa_faults);
}

void fault_facts__stop(struct fault_facts *facts)
{
	u64 faults;

	if (!facts)
		return;
	facts->has_usage = facts->has_usage && read_attached_usage(facts->target, &faults) &&
			   faults >= facts->usage_faults;
	if (facts->has_usage)
		facts->usage_faults = faults - facts->usage_faults;
}

static void add_count(struct recording *recording, const struct event *event, u64 count)
{
	char *name __autofree = xasprintf(FACT_COUNT_PREFIX "%u", event->index);
	u64 before;

	recording__set_fact(recording, name,
			    recording__fact(recording, name, &before) ? before + count : count);
}

int fault_facts__count(const struct fault_facts *facts, const struct counters *samplers,
		       const struct live_events *live, struct error *err)
{
	if (!facts)
		return 0;
	vec__for_each(&(live ? &live->events : &facts->recording->events)->list, event) {
		struct count count;

		if (counters__read(samplers, *event, &count, err))
			return -1;
		add_count(facts->recording, live_events__recorded(live, *event), count.value);
	}
	return 0;
}

/* A command that we had to stop went on faulting after the events were turned off. */
static bool usage_is_of_the_run(const struct target *target, const struct workload_result *result)
{
	return target__is_command(target) && !target->cpu_list && !target->no_inherit &&
	       result->has_usage && !result->interrupted;
}

void fault_facts__finish(const struct fault_facts *facts, const struct workload_result *result)
{
	u64 faults = result->usage.ru_minflt + result->usage.ru_majflt;

	if (!facts)
		return;
	if (facts->has_usage)
		recording__set_fact(facts->recording, FACT_USAGE_FAULTS, facts->usage_faults);
	else if (usage_is_of_the_run(facts->target, result))
		recording__set_fact(facts->recording, FACT_USAGE_FAULTS,
				    faults - min_u64(faults, result->faults_before_exec));
}
