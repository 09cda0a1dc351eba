// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_meter.h"

#include "perfdata/facts.h"
#include "host/tracepoint_names.h"

/* The entry or the exit tracepoint. @value is its field with the arguments or the result. */
struct end {
	const struct event *event;
	const struct tracepoint_field *number, *value;
};

struct syscall_meter {
	struct resolver *resolver;
	struct syscall_sink *sink;
	struct end entry, exit;
	bool stacks;
	struct table calls; /* struct syscall, by tid; one without an entry is over */
	u64 loss_time;
	u32 blind_cpus;
};

static struct event_request *add_event(struct requests *requests, const char *name,
				       const char *filter, struct error *err)
{
	struct event_request *request;
	u64 id;

	if (requests__find_tracepoint(requests, name, &id, err))
		return NULL;
	request = requests__add_traced(requests, PERF_TYPE_TRACEPOINT, id, PERF_SAMPLE_RAW, name);
	request->filter = xstrdup(filter);
	return request;
}

int syscall_meter__plan(struct requests *requests, const char *filter,
			const struct call_graph *stacks, struct error *err)
{
	struct event_request *request = add_event(requests, SYSCALL_ENTRY_TRACEPOINT, filter, err);

	if (!request)
		return -1;
	/* The ABI that comes with a register tells a 32-bit program's calls from the others. */
	request__sample_stack_pointer(request);
	if (!request->event->index)
		sideband__set_bits(&request->event->attr);
	request = add_event(requests, SYSCALL_EXIT_TRACEPOINT, filter, err);
	if (!request)
		return -1;
	request->event->attr.exclude_callchain_kernel = 1;
	return call_graph__apply(stacks, &request->event->attr, err);
}

static struct end find_end(const struct events *events, const char *name, const char *value)
{
	const u64 needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;

	vec__for_each(&events->list, each) {
		const struct event *event = *each;
		struct end end = { .event = event };

		if (!tracepoint__is(event->tracepoint, name) || event->attr.freq ||
		    event->attr.sample_period > 1 || (event->attr.sample_type & needed) != needed)
			continue;
		end.number = tracepoint__field(event->tracepoint, "id");
		end.value = tracepoint__field(event->tracepoint, value);
		if (end.number && end.value)
			return end;
	}
	return (struct end){};
}

static bool find_ends(const struct events *events, struct end *entry, struct end *exit)
{
	*entry = find_end(events, SYSCALL_ENTRY_TRACEPOINT, "args");
	*exit = find_end(events, SYSCALL_EXIT_TRACEPOINT, "ret");
	return entry->event && exit->event;
}

bool syscall_meter__can_read(const struct events *events)
{
	struct end entry, exit;

	return find_ends(events, &entry, &exit);
}

struct syscall_meter *syscall_meter__new(struct resolver *resolver, const struct events *events,
					 bool stacks, struct syscall_sink *sink)
{
	struct syscall_meter *meter = xcalloc(1, sizeof(*meter));

	meter->resolver = resolver;
	meter->sink = sink;
	meter->stacks = stacks;
	find_ends(events, &meter->entry, &meter->exit);
	table__init(&meter->calls, sizeof(u64), sizeof(struct syscall));
	return meter;
}

void syscall_meter__delete(struct syscall_meter *meter)
{
	if (meter)
		table__exit(&meter->calls);
	free(meter);
}

struct syscall *syscall_meter__current(const struct syscall_meter *meter, s32 tid)
{
	struct syscall *call = table__find(&meter->calls, &(u64){ tid });

	return call && call->has_entry ? call : NULL;
}

static void abandon(struct syscall_meter *meter, struct syscall *call)
{
	if (call->has_entry)
		meter->sink->end(meter->sink, call);
	call->has_entry = false;
}

static void restart(struct syscall_meter *meter, struct syscall *call, const struct item *item,
		    s64 number)
{
	abandon(meter, call);
	*call = (struct syscall){
		.number = number,
		.start = item->record.time,
		.pid = item->thread->pid,
		.tid = item->thread->tid,
		.comm = item->thread->comm,
		.is_32_bit = item->sample.user_registers.abi == PERF_SAMPLE_REGS_ABI_32,
	};
}

static void take_entry(struct syscall_meter *meter, struct syscall *call, const struct item *item)
{
	u64 number;

	if (!tracepoint_field__number(meter->entry.number, &item->sample, &number))
		return;
	restart(meter, call, item, number);
	call->has_entry = true;
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		tracepoint_field__element(meter->entry.value, &item->sample, i,
					  &call->arguments[i]);
	meter->sink->begin(meter->sink, call);
}

static void take_exit(struct syscall_meter *meter, struct syscall *call, const struct item *item)
{
	u64 fields = item->record.event->attr.sample_type, number, result;
	bool is_nameless;

	if (!tracepoint_field__number(meter->exit.number, &item->sample, &number) ||
	    !tracepoint_field__number(meter->exit.value, &item->sample, &result))
		return;
	/* rt_sigreturn ends with the registers of the code that was interrupted, and so no number. */
	is_nameless = (s64)number < 0;
	if (is_nameless && !call->has_entry)
		return;
	if (!call->has_entry || (!is_nameless && call->number != (s64)number))
		restart(meter, call, item, number);
	call->has_exit = true;
	call->result = result;
	call->is_timed = call->has_entry && item->record.time >= call->start &&
			 !meter->blind_cpus &&
			 (!meter->loss_time || meter->loss_time < call->start);
	call->duration_ns = call->is_timed ? item->record.time - call->start : 0;
	call->comm = item->thread->comm;
	if (meter->stacks && fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		call->stack = resolver__sample_stack(meter->resolver, item);
	meter->sink->end(meter->sink, call);
	call->has_entry = false;
}

static void take_sample(struct syscall_meter *meter, const struct item *item)
{
	const struct event *event = item->record.event;
	u64 tid = item->thread->tid;

	if (event == meter->entry.event)
		take_entry(meter, table__get(&meter->calls, &tid, NULL), item);
	else if (event == meter->exit.event)
		take_exit(meter, table__get(&meter->calls, &tid, NULL), item);
}

static void take_thread_exit(struct syscall_meter *meter, s32 tid)
{
	struct syscall *call = syscall_meter__current(meter, tid);

	if (call)
		abandon(meter, call);
	table__remove(&meter->calls, &(u64){ tid });
}

static void take_loss(struct syscall_meter *meter, const struct record *record)
{
	struct lost_record lost;

	if (!record__lost(record, &lost))
		return;
	meter->loss_time = max_u64(meter->loss_time, record->time);
	if (!lost.count)
		meter->blind_cpus = blind_spell__count(meter->blind_cpus, record->header);
}

void syscall_meter__take(struct syscall_meter *meter, const struct item *item)
{
	switch (item->record.header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(meter, item);
		break;
	case PERF_RECORD_EXIT:
		if (item->thread)
			take_thread_exit(meter, item->thread->tid);
		break;
	case PERF_RECORD_LOST:
		take_loss(meter, &item->record);
		break;
	}
}

void syscall_meter__finish(struct syscall_meter *meter)
{
	struct syscall *call;

	table__for_each(&meter->calls, call)
		abandon(meter, call);
}
