/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The software branch tracer.
 *
 *	pmu.c		events, and the state that a task's events share
 *	step.c		what to do on each entry from and exit to user mode
 *	trap.c		the trap flag and the debug registers
 *	decode.c	what the next instruction is
 *	filter.c	ranges, triggers and the limit
 *	sink.c		where the records go
 *
 * Apart from opening and closing events and parsing filters, everything runs
 * on the traced task's CPU with interrupts off, and so needs no lock.
 */
#ifndef _X86_EVENTS_SWTRACE_H
#define _X86_EVENTS_SWTRACE_H

#include <linux/perf_branch.h>

#define SWTRACE_NR_FILTERS 8

/* An event's filters, at the addresses that they have in its task. */
struct swtrace_filters {
	struct swtrace_filter {
		enum perf_addr_filter_action_t action;
		unsigned long start; /* 0 while its file is not mapped */
		unsigned long size;
	} filter[SWTRACE_NR_FILTERS];
	unsigned int nr;
	u64 limit; /* 0 for none */
	unsigned long serial; /* of the filter string */
};

/* Where a task was when it entered the kernel. */
struct swtrace_departure {
	unsigned long ip; /* 0 if it was not being followed */
	unsigned long next; /* resuming here or at @ip is no jump */
	bool own_trap; /* untraced, it would not have entered */
};

/*
 * An inherited event must be bound to a CPU if it is to have a ring, so a task
 * may have one on each. They share this, which lets it migrate in mid-trace.
 */
struct swtrace_task {
	struct hlist_node node;
	struct task_struct *task;
	unsigned int nr_events;

	unsigned long serial; /* of the filters that the next two obey */
	u64 branches;
	bool triggered; /* past a start, and no stop since */
	bool in_gap;
	struct swtrace_departure left;
};

struct swtrace_sink {
	/* Returns false if the sink is full, and takes no more until it has been read. */
	bool (*write)(struct perf_event *event, const struct perf_branch_record *records,
		      size_t nr);
};

/* perf_event::pmu_private */
struct swtrace_event {
	struct swtrace_task *task;
	const struct swtrace_sink *sink;
	struct swtrace_filters filters;
};

enum swtrace_insn_kind {
	SWTRACE_INSN_PLAIN, /* a branch if it ends up elsewhere */
	SWTRACE_INSN_JUMP, /* a branch wherever it goes */
	SWTRACE_INSN_REPEAT, /* a string operation, which traps on every round */
	SWTRACE_INSN_ENTER_KERNEL,
	SWTRACE_INSN_STORE_FLAGS,
	SWTRACE_INSN_LOAD_FLAGS,
	SWTRACE_INSN_HIDE_NEXT, /* holds back debug traps for one instruction */
	SWTRACE_INSN_UNREADABLE,
};

struct swtrace_insn {
	enum swtrace_insn_kind kind;
	unsigned long ip;
	unsigned long next;
};

/* Why a task entered the kernel. */
struct swtrace_trap {
	bool stepped; /* a single step is complete, whoever asked for it */
	bool own; /* the tracer asked for it */
};

/* decode.c */
void swtrace_decode(struct swtrace_insn *insn, unsigned long ip);
bool swtrace_insn_branched(const struct swtrace_insn *insn, unsigned long to);
bool swtrace_in_rseq(unsigned long ip, unsigned long exits[2]);

/* filter.c */
int swtrace_filters_option(struct perf_addr_filter_options *options, const char *word, char **rest);
int swtrace_filters_validate(struct list_head *filters);
void swtrace_filters_sync(struct perf_event *event);
bool swtrace_filters_have(const struct swtrace_filters *filters,
			  enum perf_addr_filter_action_t action);
bool swtrace_filters_match(const struct swtrace_filters *filters,
			   enum perf_addr_filter_action_t action, unsigned long ip);
bool swtrace_filters_keep(const struct swtrace_filters *filters, unsigned long from);
bool swtrace_filters_dormant(const struct swtrace_filters *filters);
int swtrace_filters_starts(const struct swtrace_filters *filters,
			   unsigned long starts[SWTRACE_NR_FILTERS]);

/* sink.c */
extern const struct attribute_group swtrace_sinks_group;
const struct swtrace_sink *swtrace_sink_find(u64 id);
void *swtrace_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite);
void swtrace_free_aux(void *aux);

/* step.c */
void swtrace_attach(struct perf_event *event);
void swtrace_detach(struct perf_event *event);

/* trap.c */
void swtrace_trap_after_step(struct pt_regs *regs);
bool swtrace_trap_at(const unsigned long *addresses, unsigned int nr);
struct swtrace_trap swtrace_trap_disarm(struct pt_regs *regs, bool step_loads_flags);

#endif /* _X86_EVENTS_SWTRACE_H */
