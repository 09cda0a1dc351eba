/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairs the entry and the exit of each system call, and passes the calls to a sink. */
#ifndef FAULTLINE_TRACE_SYSCALL_METER_H
#define FAULTLINE_TRACE_SYSCALL_METER_H

#include "event/tracing.h"
#include "request/request.h"
#include "resolve/resolver.h"

#define SYSCALL_ARGUMENTS 6

struct syscall {
	s64 number;
	u64 arguments[SYSCALL_ARGUMENTS];
	s64 result;
	u64 start, duration_ns;
	s32 pid, tid;
	const char *comm;
	u32 stack; /* STACK_EMPTY if none was taken */
	bool has_entry; /* without it, @start is the time of the end */
	bool has_exit;
	bool is_timed; /* it has both, and no record was lost in between */
	bool is_32_bit; /* its number is then not from the architecture's table */
	bool announced; /* for the sink's own use */
};

static inline bool syscall__failed(const struct syscall *call)
{
	return call->has_exit && call->result < 0 && call->result >= -4095;
}

struct syscall_sink {
	void (*begin)(struct syscall_sink *sink, struct syscall *call);

	/* Every call that begins also ends, if only when its thread or the stream does. */
	void (*end)(struct syscall_sink *sink, const struct syscall *call);
};

/* Adds the events for the calls that pass @filter. The first event of a list brings the sideband. */
int syscall_meter__plan(struct requests *requests, const char *filter,
			const struct call_graph *stacks, struct error *err);

/* Returns true if the events hold both the entry and the exit of every call. */
bool syscall_meter__can_read(const struct events *events);

struct syscall_meter *syscall_meter__new(struct resolver *resolver, const struct events *events,
					 bool stacks, struct syscall_sink *sink);
void syscall_meter__delete(struct syscall_meter *meter);

/* The meter must take every record in order, and be finished after the last. */
void syscall_meter__take(struct syscall_meter *meter, const struct item *item);
void syscall_meter__finish(struct syscall_meter *meter);

/* Returns the call that a thread is in, or NULL. It is valid until the next record. */
struct syscall *syscall_meter__current(const struct syscall_meter *meter, s32 tid);

#endif /* FAULTLINE_TRACE_SYSCALL_METER_H */
