// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/facts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define LARGEST_PROC_FILE (1 << 20)

/* Fields of /proc/PID/stat, counted from the one after the name. */
#define STAT_MINOR_FAULTS 7
#define STAT_MAJOR_FAULTS 9

/* Each of these facts is the growth of some lines of /proc/vmstat, which start with these words. */
static const struct {
	const char *fact;
	const char *lines[4];
	u64 unit;
} machine_counters[] = {
	{ FACT_SWAP_INS, { "pswpin ", "zswpin ", "swpin_zero " }, 1 },
	{ FACT_NUMA_FAULTS, { "numa_hint_faults " }, 1 },
	{ FACT_ALLOCATION_STALLS, { "allocstall", "compact_stall " }, 1 },
	{ FACT_EVICTIONS, { "pgsteal", "workingset_refault" }, 1 },
	{ FACT_MIGRATIONS, { "pgmigrate_success " }, 1 },
	{ FACT_READ_BYTES, { "pgpgin " }, KIB },
};

#define MACHINE_COUNTERS ARRAY_SIZE(machine_counters)

/* getrusage() counts what was read in blocks of this size. */
#define USAGE_BLOCK 512

/* The counters are those at the start. Once the run is stopping, the usage is that of the run. */
struct fault_facts {
	struct capture_hook hook;
	struct recording *recording;
	const struct target *target;
	bool has_machine, has_usage;
	u64 machine[MACHINE_COUNTERS];
	u64 usage_faults, read_bytes;
	bool has_read_bytes; /* of the target, which are better than those of the machine */
};

/* A kernel without swap or NUMA balancing lacks their lines, and rightly gives 0. */
static bool read_machine(u64 values[MACHINE_COUNTERS])
{
	char *text __autofree = file__read("/proc/vmstat", LARGEST_PROC_FILE, NULL);

	for (size_t i = 0; text && i < MACHINE_COUNTERS; i++) {
		values[i] = 0;
		for (const char *const *line = machine_counters[i].lines; *line; line++)
			values[i] += text__sum_lines(text, *line) * machine_counters[i].unit;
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
			*faults += strtoull(field, NULL, 10);
	}
	return true;
}

/* The children are left out, since their totals may hold faults from before we came. */
static bool read_attached_usage(const struct target *target, u64 *faults)
{
	*faults = 0;
	vec__for_each(&target->processes, pid) {
		if (!add_process_faults(*pid, faults))
			return false;
	}
	return target->pids && !target->cpu_list;
}

static struct fault_facts *facts_of(struct capture_hook *hook)
{
	return container_of(hook, struct fault_facts, hook);
}

static void start_counting(struct capture_hook *hook)
{
	struct fault_facts *facts = facts_of(hook);

	facts->has_machine = read_machine(facts->machine);
	facts->has_usage = read_attached_usage(facts->target, &facts->usage_faults);
}

static void save_progress(struct capture_hook *hook, u64 elapsed_ns)
{
	const struct fault_facts *facts = facts_of(hook);
	u64 machine[MACHINE_COUNTERS];

	recording__set_fact(facts->recording, FACT_ELAPSED, elapsed_ns);
	recording__set_fact(facts->recording, FACT_END_DATE, clock__now(CLOCK_REALTIME));
	if (facts->has_machine && read_machine(machine)) {
		for (size_t i = 0; i < MACHINE_COUNTERS; i++)
			recording__set_fact(facts->recording, machine_counters[i].fact,
					    machine[i] - facts->machine[i]);
	}
	if (facts->has_read_bytes)
		recording__set_fact(facts->recording, FACT_READ_BYTES, facts->read_bytes);
}

/* The events still count at this point, so the usage covers no more time than they do. */
static void stop_counting(struct capture_hook *hook)
{
	struct fault_facts *facts = facts_of(hook);
	u64 faults;

	facts->has_usage = facts->has_usage && read_attached_usage(facts->target, &faults) &&
			   faults >= facts->usage_faults;
	if (facts->has_usage)
		facts->usage_faults = faults - facts->usage_faults;
}

static int save_counts(struct capture_hook *hook, const struct capture *capture, struct error *err)
{
	struct recording *recording = facts_of(hook)->recording;

	vec__for_each(&recording->events.list, event) {
		char *name __autofree = xasprintf(FACT_COUNT, (*event)->index);
		u64 count;

		if (capture__count(capture, *event, &count, err))
			return -1;
		recording__set_fact(recording, name, count);
	}
	return 0;
}

/* A command that we had to stop went on faulting after the events were turned off. */
static bool usage_is_of_the_run(const struct target *target, const struct workload_result *result)
{
	return target__is_command(target) && !target->cpu_list && !target->no_inherit &&
	       result->has_usage && !result->interrupted;
}

static void save_usage(struct capture_hook *hook, const struct workload_result *result)
{
	struct fault_facts *facts = facts_of(hook);
	const struct rusage *usage = &result->usage;

	if (facts->has_usage)
		recording__set_fact(facts->recording, FACT_ATTACHED_FAULTS, facts->usage_faults);
	if (!usage_is_of_the_run(facts->target, result))
		return;
	recording__set_fact(
		facts->recording, FACT_USAGE_FAULTS,
		excess(usage->ru_minflt + usage->ru_majflt, result->faults_before_exec));
	recording__set_fact(facts->recording, FACT_USAGE_MAJOR, usage->ru_majflt);
	recording__set_fact(facts->recording, FACT_PEAK_RSS, usage->ru_maxrss * KIB);
	facts->read_bytes = (u64)usage->ru_inblock * USAGE_BLOCK;
	facts->has_read_bytes = true;
}

static void destroy(struct capture_hook *hook)
{
	free(facts_of(hook));
}

struct capture_hook *fault_facts__new(struct recording *recording, const struct target *target)
{
	struct fault_facts *facts = xcalloc(1, sizeof(*facts));

	facts->hook = (struct capture_hook){
		.starting = start_counting,
		.update = save_progress,
		.stopping = stop_counting,
		.stopped = save_counts,
		.finished = save_usage,
		.destroy = destroy,
	};
	facts->recording = recording;
	facts->target = target;
	recording__set_fact(recording, FACT_PAGE_SIZE, getpagesize());
	return &facts->hook;
}
