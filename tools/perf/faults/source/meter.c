// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/meter.h"

#include <sys/mman.h>

#include "faults/source/cause.h"
#include "faults/source/off_cpu.h"
#include "faults/memory/regions.h"
#include "faults/source/stalls.h"
#include "arch/arch.h"
#include "perfdata/facts.h"

/* What two samples of the same end of a fault have in common. */
struct end_key {
	u64 ip, address, weight;
};

struct entry {
	u64 time, ip, address, page_size;
	s32 cpu;
	struct fault_stack_id stack;
	bool open;
	bool switched; /* so its later records may be in any CPU's ring */
};

struct watched {
	struct entry entry;
	struct off_cpu off_cpu;

	/* A fault and its stack come from different rings, in either order. */
	struct fault held;
	struct end_key held_key, early_key;
	u64 early_time;
	struct fault_stack_id early_stack;
	bool holds;
};

struct fault_meter {
	struct resolver *resolver;
	const struct recording *recording;
	const struct arch *arch;
	u64 threshold_ns;
	bool stacks;

	struct fault_roles roles;
	struct regions *regions;
	struct stalls stalls;
	struct table threads; /* struct watched, by tid */
	struct fault_tally tally;
	struct fault_sink *sink;

	struct table cpu_losses; /* the time of the last loss, by CPU */
	u32 blind_cpus;
	u64 loss_time; /* of the last loss on any CPU, or the end of the last blind spell */
};

struct fault_meter *fault_meter__new(struct resolver *resolver, const struct recording *recording,
				     u64 threshold_ns, bool stacks, struct error *err)
{
	struct fault_meter *meter = xcalloc(1, sizeof(*meter));

	meter->resolver = resolver;
	meter->recording = recording;
	meter->arch = recording->arch ? arch__find(recording->arch) : NULL;
	meter->threshold_ns = threshold_ns;
	meter->regions = regions__new();
	stalls__init(&meter->stalls, &recording->events);
	table__init(&meter->threads, sizeof(u64), sizeof(struct watched));
	table__init(&meter->cpu_losses, sizeof(u64), sizeof(u64));
	if (fault_roles__init(&meter->roles, &recording->events, err)) {
		fault_meter__delete(meter);
		return NULL;
	}
	meter->stacks = stacks && meter->roles.has_stacks;
	return meter;
}

void fault_meter__delete(struct fault_meter *meter)
{
	struct watched *thread;

	if (!meter)
		return;
	table__for_each(&meter->threads, thread)
		off_cpu__exit(&thread->off_cpu);
	table__exit(&meter->threads);
	table__exit(&meter->cpu_losses);
	regions__delete(meter->regions);
	stalls__exit(&meter->stalls);
	fault_roles__exit(&meter->roles);
	free(meter);
}

struct fault_coverage fault_meter__ledger(const struct fault_meter *meter)
{
	return fault_coverage__balance(&meter->tally, &meter->roles, meter->recording,
				       meter->threshold_ns);
}

static struct watched *watched_thread(struct fault_meter *meter, const struct item *item)
{
	return table__get(&meter->threads, &(u64){ item->record.tid }, NULL);
}

/* True if a record of any thread, on any CPU, may be missing since @time. */
static bool any_loss_since(const struct fault_meter *meter, u64 time)
{
	return meter->blind_cpus || (meter->loss_time && meter->loss_time >= time);
}

/* A thread that stayed on its CPU wrote to one ring, where a loss is reported in its place. */
static bool loss_since_entry(const struct fault_meter *meter, const struct entry *entry)
{
	const u64 *time;

	if (likely(!any_loss_since(meter, entry->time)))
		return false;
	if (entry->switched || entry->cpu < 0 || !meter->roles.has_switches)
		return true;
	time = table__find(&meter->cpu_losses, &(u64){ entry->cpu });
	return time && *time >= entry->time;
}

static void emit(struct fault_meter *meter, const struct fault *fault)
{
	meter->tally.stackless += meter->stacks && fault->stack.id == STACK_EMPTY;
	meter->sink->fault(meter->sink, fault);
}

static void release_held(struct fault_meter *meter, struct watched *thread)
{
	if (thread->holds)
		emit(meter, &thread->held);
	thread->holds = false;
}

/* The thread has gone on, so whatever it was in the middle of is over. */
static void move_on(struct fault_meter *meter, struct watched *thread)
{
	release_held(meter, thread);
	meter->tally.unended += thread->entry.open && !loss_since_entry(meter, &thread->entry);
	thread->entry.open = false;
}

static struct end_key end_key(const struct item *item)
{
	return (struct end_key){ item->sample.ip, item->sample.address, item->sample.weight };
}

static bool same_end(struct end_key a, struct end_key b)
{
	return a.ip == b.ip && a.address == b.address && a.weight == b.weight;
}

static struct fault_stack_id own_stack(struct fault_meter *meter, const struct item *item)
{
	u64 fields = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
	struct chain chain;

	if (!meter->stacks || !(item->record.event->attr.sample_type & fields))
		return (struct fault_stack_id){ .id = STACK_EMPTY };
	chain = resolver__sample_chain(meter->resolver, item);
	return (struct fault_stack_id){ resolver__intern_chain(meter->resolver, &chain),
					chain.truncated };
}

static void take_stack(struct fault_meter *meter, struct watched *thread, const struct item *item)
{
	if (thread->holds && same_end(thread->held_key, end_key(item))) {
		thread->held.stack = own_stack(meter, item);
		release_held(meter, thread);
	} else if (thread->entry.open || meter->roles.tracepoints) {
		thread->early_key = end_key(item);
		thread->early_time = item->record.time;
		thread->early_stack = own_stack(meter, item);
	}
}

static void note_stack_pointer(struct fault_meter *meter, const struct item *item)
{
	u64 pointer;

	if (meter->arch &&
	    sample_registers__get(&item->sample.user_registers, meter->arch->sp_register, &pointer))
		regions__claim_stack(meter->regions, item->thread, pointer);
}

static bool is_resolved(const struct fault *fault)
{
	return fault->result == PERF_FAULT_RESULT_MINOR || fault->result == PERF_FAULT_RESULT_MAJOR;
}

/* Looked up at the fault's end, since a stack that grows is mapped only during the fault. */
static const struct mapping *find_mapping(const struct item *item, const struct fault *fault)
{
	const struct mapping *mapping = space__find(item->thread->space, fault->address);

	/* Memory that cannot be accessed was unmapped, and mremap() has put something there. */
	return mapping && mapping->prot == PROT_NONE && is_resolved(fault) ? NULL : mapping;
}

/* Fills in all that is the same for both sources, given the address, result and duration. */
static struct region *describe(struct fault_meter *meter, const struct watched *thread,
			       const struct item *item, const struct mapping *mapping,
			       struct fault *fault)
{
	struct region *region =
		regions__find(meter->regions, item->thread, mapping, fault->address);

	fault->start = item->record.time - min_u64(item->record.time, fault->duration_ns);
	fault->pid = item->thread->pid;
	fault->tid = item->thread->tid;
	fault->comm = item->thread->comm;
	fault->ip = item->sample.ip;
	fault->in_kernel = record__cpumode(&item->record) == PERF_RECORD_MISC_KERNEL;
	fault->region = region;
	if (mapping) {
		fault->mapping_name = mapping->name;
		fault->mapping_offset = fault->address - mapping->start + mapping->offset;
		fault->in_code = mapping->prot & PROT_EXEC;
	}
	/* A pair has been checked for losses already. */
	if (meter->roles.tracepoints && any_loss_since(meter, fault->start))
		return region;
	if (meter->roles.has_switches)
		fault->off_cpu =
			off_cpu__measure(&thread->off_cpu, fault->start, item->record.time);
	if (meter->stalls.edges.count)
		fault->stalls = stalls__measure(&meter->stalls, fault->tid, fault->start,
						item->record.time);
	return region;
}

static void complete(struct fault_meter *meter, struct watched *thread, const struct item *item,
		     struct fault *fault)
{
	meter->tally.timed++;
	meter->tally.resolved += is_resolved(fault);
	meter->tally.first_time = min_u64(meter->tally.first_time, fault->start);
	if (fault->duration_ns < meter->threshold_ns) {
		meter->tally.quick++;
		return;
	}
	fault->frame = resolver__sample_frame(meter->resolver, item);
	if (!fault->stack.id)
		fault->stack = own_stack(meter, item);
	if (!fault->stack.id && thread->early_time >= fault->start &&
	    same_end(thread->early_key, end_key(item)))
		fault->stack = thread->early_stack;
	if (fault->stack.id || !meter->stacks || !meter->roles.has_stack_events) {
		emit(meter, fault);
		return;
	}
	thread->held = *fault;
	thread->held_key = end_key(item);
	thread->holds = true;
}

static void take_entry(struct fault_meter *meter, struct watched *thread, const struct item *item)
{
	move_on(meter, thread);
	note_stack_pointer(meter, item);
	thread->entry = (struct entry){
		.time = item->record.time,
		.ip = item->sample.ip,
		.address = item->sample.address,
		.page_size = item->sample.data_page_size,
		.cpu = item->record.cpu,
		.stack = own_stack(meter, item),
		.open = true,
	};
}

/* The low bits are left out: some kernels give a fault's end only the page of its address. */
static bool ends_entry(const struct entry *entry, const struct item *item)
{
	return entry->open && entry->ip == item->sample.ip && item->record.time >= entry->time &&
	       (entry->address ^ item->sample.address) >> 16 == 0;
}

static void take_completion(struct fault_meter *meter, struct watched *thread,
			    const struct item *item, bool major)
{
	const struct entry *entry = &thread->entry;
	struct fault fault = {
		.duration_ns = item->record.time - entry->time,
		.address = entry->address,
		.result = major ? PERF_FAULT_RESULT_MAJOR : PERF_FAULT_RESULT_MINOR,
		.stack = entry->stack,
	};
	const struct mapping *mapping = find_mapping(item, &fault);
	struct region *region;

	if (!ends_entry(entry, item) || loss_since_entry(meter, entry)) {
		move_on(meter, thread);
		meter->tally.unpaired++;
		return;
	}
	thread->entry.open = false;
	region = describe(meter, thread, item, mapping, &fault);
	fault.cause = fault_cause__infer(&(struct fault_evidence){
		.mapping = mapping,
		.region = region,
		.major = major,
		.off_cpu = fault.off_cpu,
		.has_page_sizes = item->record.event->attr.sample_type & PERF_SAMPLE_DATA_PAGE_SIZE,
		.page_size_before = entry->page_size,
		.page_size_after = item->sample.data_page_size,
	});
	region->swapped |= major;
	complete(meter, thread, item, &fault);
}

static void take_exit(struct fault_meter *meter, struct watched *thread, const struct item *item)
{
	const struct event_role *fields = &meter->roles.list.items[item->record.event->index];
	struct fault fault = {};
	u64 cause, result;

	release_held(meter, thread);
	if (!tracepoint_field__number(fields->address, &item->sample, &fault.address) ||
	    !tracepoint_field__number(fields->duration, &item->sample, &fault.duration_ns) ||
	    !tracepoint_field__number(fields->cause, &item->sample, &cause) ||
	    !tracepoint_field__number(fields->result, &item->sample, &result)) {
		meter->tally.lost_records++;
		return;
	}
	/* A later kernel may know more of them than we do. */
	fault.cause = min_u64(cause, CAUSE_UNKNOWN);
	fault.result = min_u64(result, PERF_FAULT_RESULT_OTHER);
	note_stack_pointer(meter, item);
	describe(meter, thread, item, find_mapping(item, &fault), &fault);
	complete(meter, thread, item, &fault);
}

static void take_sample(struct fault_meter *meter, const struct item *item)
{
	enum fault_role role = fault_roles__of(&meter->roles, item->record.event);

	switch (role) {
	case ROLE_ENTRY:
		take_entry(meter, watched_thread(meter, item), item);
		break;
	case ROLE_MINOR:
	case ROLE_MAJOR:
		take_completion(meter, watched_thread(meter, item), item, role == ROLE_MAJOR);
		break;
	case ROLE_EXIT:
		take_exit(meter, watched_thread(meter, item), item);
		break;
	case ROLE_STACK:
		take_stack(meter, watched_thread(meter, item), item);
		break;
	default:
		stalls__take_sample(&meter->stalls, &item->record);
		break;
	}
}

static void take_switch(struct fault_meter *meter, const struct item *item)
{
	struct switch_record change;
	struct watched *thread;

	/* Every CPU's idle task is thread 0. */
	if (item->record.tid <= 0 || !record__switch(&item->record, &change))
		return;
	thread = watched_thread(meter, item);
	thread->entry.switched = true;
	off_cpu__switch(&thread->off_cpu, item->record.time, &change);
}

static void take_loss(struct fault_meter *meter, const struct record *record)
{
	struct lost_record lost;

	if (!record__lost(record, &lost) ||
	    fault_roles__of(&meter->roles, events__by_id(&meter->recording->events, lost.id)) ==
		    ROLE_STACK)
		return;
	meter->loss_time = max_u64(record->time ?: meter->tally.last_time, 1);
	if (lost.count) {
		*(u64 *)table__get(&meter->cpu_losses, &(u64){ record->cpu }, NULL) =
			meter->loss_time;
		meter->tally.lost_records += lost.count;
		if (meter->sink->loss)
			meter->sink->loss(meter->sink, lost.count);
	} else {
		meter->blind_cpus = blind_spell__count(meter->blind_cpus, record->header);
	}
}

static void take_thread_exit(struct fault_meter *meter, const struct item *item)
{
	u64 tid = item->thread->tid;
	struct watched *thread = table__find(&meter->threads, &tid);

	stalls__forget(&meter->stalls, item->thread->tid);
	if (!thread)
		return;
	move_on(meter, thread);
	off_cpu__exit(&thread->off_cpu);
	table__remove(&meter->threads, &tid);
}

static void take_item(struct fault_meter *meter, const struct item *item)
{
	const struct record *record = &item->record;

	if (record->time) {
		meter->tally.first_time = min_u64(meter->tally.first_time, record->time);
		meter->tally.last_time = max_u64(meter->tally.last_time, record->time);
	}
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(meter, item);
		return;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(meter, item);
		return;
	case PERF_RECORD_LOST:
		take_loss(meter, record);
		return;
	case PERF_RECORD_EXIT:
		if (item->thread)
			take_thread_exit(meter, item);
		break;
	}
	regions__apply(meter->regions, item);
}

int fault_meter__run(struct fault_meter *meter, struct fault_sink *sink, struct error *err)
{
	struct watched *thread;
	struct item item;
	int more;

	meter->sink = sink;
	meter->tally.first_time = U64_MAX;
	while ((more = resolver__next(meter->resolver, &item, err)) > 0) {
		take_item(meter, &item);
		if (sink->item)
			sink->item(sink, &item);
		if (item.record.header->type == PERF_RECORD_FINISHED_ROUND && sink->idle) {
			more = sink->idle(sink, err);
			if (more)
				break;
		}
	}
	table__for_each(&meter->threads, thread)
		move_on(meter, thread);
	return more < 0 ? -1 : 0;
}

void fault_meter__forget(struct fault_meter *meter)
{
	struct table old = meter->threads;
	struct watched *thread;

	table__init(&meter->threads, sizeof(u64), sizeof(struct watched));
	table__for_each(&old, thread) {
		release_held(meter, thread);
		off_cpu__exit(&thread->off_cpu);
		thread->entry.stack = (struct fault_stack_id){};
		if (thread->entry.open)
			*(struct watched *)table__get(&meter->threads, table__key(&old, thread),
						      NULL) =
				(struct watched){ .entry = thread->entry };
	}
	table__exit(&old);
	regions__delete(meter->regions);
	meter->regions = regions__new();
}
