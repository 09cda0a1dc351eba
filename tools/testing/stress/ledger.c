// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_fault.h>
#include <sys/stat.h>

#include "ledger.h"
#include "support.h"
#include "tracepoints.h"
#include "watch.h"

static const struct pair {
	const char *entry, *exit;
	enum activity entries, exits;
} pairs[] = {
	{ FAULT_ENTRY, FAULT_EXIT, PERF_ENTRIES, PERF_EXITS },
#ifdef __x86_64__
	{ "exceptions/page_fault_user", "exceptions/page_fault_user_exit", X86_ENTRIES, X86_EXITS },
	{ "exceptions/page_fault_kernel", "exceptions/page_fault_kernel_exit", X86_ENTRIES,
	  X86_EXITS },
#endif
};

_Static_assert(COUNT_OF(pairs) <= MAX_PAIRS, "a ledger has no room for them");

/* An ftrace instance for one event, whose statistics so count that event. */
static const struct instance {
	const char *folder, *event;
} entry_instance = { TRACEFS "/instances/entries",
		     TRACEFS "/instances/entries/events/" FAULT_ENTRY },
  exit_instance = { TRACEFS "/instances/exits", TRACEFS "/instances/exits/events/" FAULT_EXIT };

void prepare_ledgers(void)
{
	must(mkdir(entry_instance.folder, 0755));
	must(mkdir(exit_instance.folder, 0755));
}

/* The two processes that run while the instances go on and off are left out. */
static void instance__start(const struct instance *instance)
{
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "%s/trace", instance->folder);
	close(must(open(text, O_WRONLY | O_TRUNC)));
	snprintf(text, sizeof(text), "common_pid != %d && common_pid != %d", getpid(), getppid());
	write_in(instance->event, "filter", text);
	write_in(instance->event, "enable", "1");
}

/* Nothing reads the buffer, so each event is either in it or overwritten. */
static uint64_t instance__stop(const struct instance *instance)
{
	char path[PATH_MAX];
	uint64_t count = 0;

	write_in(instance->event, "enable", "0");
	for (int cpu = 0; cpu < CPUS; cpu++) {
		snprintf(path, sizeof(path), "%s/per_cpu/cpu%d/stats", instance->folder, cpu);
		count += read_field(path, "entries:") + read_field(path, "overrun:");
	}
	return count;
}

struct ledger ledger__open(pid_t root)
{
	struct ledger ledger = {
		.interrupted =
			count_where(FAULT_EXIT, root, "result", PERF_FAULT_RESULT_INTERRUPTED),
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		ledger.pairs[i].entries = count_in_family(pairs[i].entry, root);
		ledger.pairs[i].exits = count_in_family(pairs[i].exit, root);
	}
	instance__start(&entry_instance);
	instance__start(&exit_instance);
	return ledger;
}

static uint64_t take_count(int fd)
{
	uint64_t count = read_count(fd);

	close(fd);
	return count;
}

static void settle(struct board *board, const char *counter, const struct pair *pair,
		   uint64_t entries, uint64_t exits)
{
	if (entries != exits)
		fail("entries and exits differ: %s has %" PRIu64 " of %s, and %" PRIu64 " of %s",
		     counter, entries, pair->entry, exits, pair->exit);
	board__add(board, pair->entries, entries);
	board__add(board, pair->exits, exits);
}

uint64_t ledger__close(const struct ledger *ledger, struct board *board)
{
	static const struct pair traced = { FAULT_ENTRY, FAULT_EXIT, FTRACE_ENTRIES, FTRACE_EXITS };
	uint64_t exits = read_count(ledger->pairs[0].exits);

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		settle(board, "perf", &pairs[i], take_count(ledger->pairs[i].entries),
		       take_count(ledger->pairs[i].exits));
	settle(board, "ftrace", &traced, instance__stop(&entry_instance),
	       instance__stop(&exit_instance));
	board__add(board, INTERRUPTED_FAULTS, take_count(ledger->interrupted));
	return exits;
}
