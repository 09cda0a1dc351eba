// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/meter.h"

#include <sys/mman.h>

#include "arch/syscalls.h"
#include "binary/cfi.h"
#include "faults/source/estimates.h"
#include "faults/source/overhead.h"
#include "faults/source/waits.h"

/* A fault on a small page that runs for this long has done more than clear or map it. */
#define SLOW_RUNNING (200 * NSEC_PER_USEC)

/* Starting read-ahead takes at least this many times as long as mapping what is there. */
#define READ_AHEAD_FACTOR 4

/* Two samples of the same end of a fault have these in common. */
struct end_key {
	u64 ip, address, weight;
};

struct entry {
	u64 time, ip, address, page_size;
	u64 destination; /* where a string copy was writing, or 0 if that is not known */
	s32 cpu;
	struct fault_stack_id stack;
	bool open;
	bool switched; /* so its later records may be in any CPU's ring */
};

/* This is what the meter knows of one thread. */
struct watched {
	u64 number;
	u64 stack_pointer; /* in its latest fault */
	struct entry entry;
	struct waits waits;
	s32 left_cpu; /* when it last stopped running */
	u64 recorder_ns; /* for how long the recorder had run on that CPU by then */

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
	struct cases *cases;
	VEC(u8) accesses; /* by frame: one more than its instruction's enum access, or 0 */
	bool has_all_mappings; /* no record of one has been left out or lost */
	struct wait_events wait_events;
	struct table threads; /* struct watched, by tid */
	struct watched *thread; /* of the sample that the source is taking */
	struct fault_counts counts;
	struct incidents incidents;
	void (*tell_stall)(void *context, const struct incident *stall); /* or NULL */
	void *stall_context;
	struct filter *stall_filter; /* or NULL */
	bool refuses_stalls;
	u64 refused_faults; /* those of the stalls that were refused */
	struct syscall_names system_calls;
	struct overhead overhead;
	u64 usual_file_ns; /* follows the lower quartile of the time that a fault in a file runs */
	s64 bias_ns; /* what pairing adds to each duration */
	struct stack_estimates *estimates; /* or NULL */
	struct fault_list complete;
	size_t given; /* of those that are complete */
	u64 next_number, threads_seen;

	struct table cpu_losses; /* the time of the last loss, by CPU */
	u32 blind_cpus;
	u64 loss_time; /* of the last loss on any CPU, or the end of the last blind spell */
};

struct fault_meter *fault_meter__new(struct resolver *resolver, const struct recording *recording,
				     u64 threshold_ns, enum meter_stacks stacks, struct error *err)
{
	struct fault_meter *meter = xcalloc(1, sizeof(*meter));
	u64 filter, pid;

	meter->resolver = resolver;
	meter->recording = recording;
	meter->arch = recording->arch ? arch__find(recording->arch) : NULL;
	meter->threshold_ns = threshold_ns;
	meter->regions = regions__new();
	incidents__init(&meter->incidents);
	syscall_names__init(&meter->system_calls, meter->arch);
	meter->cases = cases__new(recording,
				  !recording__fact(recording, FACT_THRESHOLD, &filter) || !filter);
	vec__for_each(&recording->events.list, event)
		meter->has_all_mappings |= (*event)->attr.mmap_data;
	if (recording__fact(recording, FACT_RECORDER_PID, &pid))
		meter->overhead.recorder_pid = (s32)pid;
	meter->bias_ns = overhead__bias(recording);
	meter->counts.first_time = U64_MAX;
	wait_events__init(&meter->wait_events, &recording->events);
	table__init(&meter->threads, sizeof(u64), sizeof(struct watched));
	table__init(&meter->cpu_losses, sizeof(u64), sizeof(u64));
	if (fault_roles__init(&meter->roles, &recording->events, err)) {
		fault_meter__delete(meter);
		return NULL;
	}
	meter->stacks = stacks != METER_NO_STACKS && meter->roles.has_stacks;
	if (meter->stacks && stacks == METER_ESTIMATED_STACKS)
		meter->estimates = stack_estimates__new();
	return meter;
}

void fault_meter__delete(struct fault_meter *meter)
{
	struct watched *thread;

	if (!meter)
		return;
	table__for_each(&meter->threads, thread)
		waits__exit(&thread->waits);
	table__exit(&meter->threads);
	table__exit(&meter->cpu_losses);
	stack_estimates__delete(meter->estimates);
	cases__delete(meter->cases);
	regions__delete(meter->regions);
	vec__exit(&meter->accesses);
	incidents__exit(&meter->incidents);
	overhead__exit(&meter->overhead);
	wait_events__exit(&meter->wait_events);
	vec__exit(&meter->complete);
	fault_roles__exit(&meter->roles);
	free(meter);
}

/* The rusage lacks the children of a process that we attached to, and those that were not waited for. */
static void count_invisible(const struct fault_meter *meter, struct fault_coverage *coverage,
			    u64 seen)
{
	const struct fault_counts *counts = &meter->counts;
	u64 counted;

	if (recording__fact(meter->recording, FACT_USAGE_FAULTS, &counted)) {
		coverage->invisible = excess(counted, seen);
		coverage->invisible_is_known = counted >= seen;
	} else if (recording__fact(meter->recording, FACT_ATTACHED_FAULTS, &counted)) {
		coverage->invisible = excess(counted, excess(seen, counts->in_children));
		coverage->invisible_is_known = !counts->in_children && !coverage->hidden_programs;
	}
	if (coverage->invisible_is_known &&
	    recording__fact(meter->recording, FACT_USAGE_MAJOR, &counted)) {
		coverage->unseen_major = excess(counted, counts->major);
		coverage->unseen_major_is_known = true;
	}
}

struct fault_coverage fault_meter__coverage(const struct fault_meter *meter)
{
	const struct recording *recording = meter->recording;
	const struct fault_counts *counts = &meter->counts;
	const struct fault_roles *roles = &meter->roles;
	struct fault_coverage coverage = {
		.source = roles->source,
		.recording = recording,
		.incidents = roles->has_incidents ? &meter->incidents : NULL,
		.sees_user = roles->timed_modes & MODE_USER,
		.sees_kernel = roles->timed_modes & MODE_KERNEL,
		.first_time = counts->first_time,
		.elapsed_ns = excess(counts->last_time, counts->first_time),
		.threshold_ns = meter->threshold_ns,
		.quick = counts->quick,
		.quick_ns = counts->quick_ns,
		.stacks_estimated = counts->estimated,
	};
	u64 seen, fact;

	if (recording__fact(recording, FACT_THRESHOLD, &fact))
		coverage.threshold_ns = max_u64(coverage.threshold_ns, fact);
	seen = roles->source->cover(&coverage, counts, roles, recording);
	if (recording__fact(recording, FACT_ELAPSED, &fact))
		coverage.elapsed_ns = max_u64(coverage.elapsed_ns, fact);
	coverage.overhead_ns = min_u64(overhead__estimate(&meter->overhead, recording, seen),
				       coverage.elapsed_ns - coverage.elapsed_ns / MOST_SLOWDOWN);
	if (meter->has_all_mappings)
		coverage.hidden_programs =
			regions__hidden_programs(meter->regions, &coverage.hidden_name);
	count_invisible(meter, &coverage, seen + meter->incidents.faults + meter->refused_faults);
	return coverage;
}

void fault_meter__tell_stalls(struct fault_meter *meter,
			      void (*tell)(void *context, const struct incident *stall),
			      void *context)
{
	meter->tell_stall = tell;
	meter->stall_context = context;
}

void fault_meter__filter_stalls(struct fault_meter *meter, struct filter *filter, bool refuse_all)
{
	meter->stall_filter = filter;
	meter->refuses_stalls = refuse_all;
}

bool fault_meter__takes_samples(const struct fault_meter *meter)
{
	u64 value;

	return recording__fact(meter->recording, FACT_QUICK_SAMPLES, &value) && value;
}

bool fault_meter__has_stacks(const struct fault_meter *meter)
{
	return meter->stacks;
}

/* Returns true if a fault is two records, and false if the one at its end says it all. */
static bool pairs_ends(const struct fault_meter *meter)
{
	return meter->roles.modes[ROLE_ENTRY];
}

static const struct event_role *role_of(const struct fault_meter *meter, const struct event *event)
{
	static const struct event_role none = { .role = ROLE_NONE };

	return event && event->index < meter->roles.list.count ?
		       &meter->roles.list.items[event->index] :
		       &none;
}

static struct watched *watched_thread(struct fault_meter *meter, const struct item *item)
{
	struct watched *thread = table__get(&meter->threads, &(u64){ item->record.tid }, NULL);

	thread->number = thread->number ?: ++meter->threads_seen;
	return thread;
}

/* Returns true if a record of any thread, on any CPU, may be missing since @time. */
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
	if (entry->switched || entry->cpu < 0 || !meter->wait_events.has_switches)
		return true;
	time = table__find(&meter->cpu_losses, &(u64){ entry->cpu });
	return time && *time >= entry->time;
}

static void emit(struct fault_meter *meter, const struct fault *fault)
{
	if (meter->estimates)
		stack_estimates__pass(meter->estimates, fault, &meter->complete);
	else
		vec__push(&meter->complete, *fault);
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
	meter->counts.unended += thread->entry.open && !loss_since_entry(meter, &thread->entry);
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

struct fault_stack_id fault_meter__stack(struct fault_meter *meter, const struct item *item)
{
	struct chain chain;

	if (!meter->stacks || !event__has_stack(item->record.event))
		return (struct fault_stack_id){ .id = STACK_EMPTY };
	chain = resolver__sample_chain(meter->resolver, item);
	return (struct fault_stack_id){ resolver__intern_chain(meter->resolver, &chain),
					chain.truncated, false };
}

static void take_stack(struct fault_meter *meter, struct watched *thread, const struct item *item)
{
	if (thread->holds && same_end(thread->held_key, end_key(item))) {
		thread->held.stack = fault_meter__stack(meter, item);
		release_held(meter, thread);
	} else if (thread->entry.open || !pairs_ends(meter)) {
		thread->early_key = end_key(item);
		thread->early_time = item->record.time;
		thread->early_stack = fault_meter__stack(meter, item);
	}
}

static void note_stack_pointer(struct fault_meter *meter, const struct item *item)
{
	u64 *pointer = &meter->thread->stack_pointer;

	if (meter->arch &&
	    sample_registers__get(&item->sample.user_registers, meter->arch->sp_register, pointer))
		regions__claim_stack(meter->regions, item->thread, *pointer);
}

static bool is_resolved(const struct fault *fault)
{
	return fault->result == PERF_FAULT_RESULT_MINOR || fault->result == PERF_FAULT_RESULT_MAJOR;
}

static enum access decode_access(struct fault_meter *meter, u32 id)
{
	struct frame frame = resolver__frame(meter->resolver, id);
	const struct image *image = NULL;

	if (frame.binary && frame.cpumode == PERF_RECORD_MISC_USER &&
	    !binary__is_absolute(frame.binary))
		image = binary__image(frame.binary);
	return image ? access__of(image->header.e_machine, image__at(image, frame.offset)) :
		       ACCESS_UNKNOWN;
}

/* The software events do not say whether a fault was a write, but its instruction does. */
static enum access infer_access(struct fault_meter *meter, const struct item *item,
				const struct fault *fault)
{
	u64 destination = meter->thread->entry.destination;
	u8 *known;

	/* An instruction that faults on an address this near its own has failed to be fetched. */
	if (fault->address - item->sample.ip <= LONGEST_INSTRUCTION)
		return ACCESS_READ;
	while (meter->accesses.count <= fault->frame)
		vec__push(&meter->accesses, 0);
	known = &meter->accesses.items[fault->frame];
	if (!*known)
		*known = decode_access(meter, fault->frame) + 1;
	if (*known - 1 != ACCESS_COPY)
		return *known - 1;
	if (!destination)
		return ACCESS_UNKNOWN;
	/* The CPU copies in blocks, so it can fault a little ahead of its registers. */
	return fault->address - destination < cases__page_size(meter->cases) ? ACCESS_WRITE :
									       ACCESS_READ;
}

static void describe(struct fault_meter *meter, const struct item *item, struct fault *fault)
{
	const struct thread *thread = item->thread;

	fault->start = excess(item->record.time, fault->duration_ns);
	fault->thread = (struct thread){ thread->pid, thread->tid, thread->comm, NULL };
	fault->thread_number = meter->thread->number;
	fault->in_kernel = record__cpumode(&item->record) == PERF_RECORD_MISC_KERNEL;
	fault->frame = resolver__sample_frame(meter->resolver, item);
	if (fault->stack_pointer)
		regions__claim_stack(meter->regions, thread, fault->stack_pointer);
	else
		fault->stack_pointer = meter->thread->stack_pointer;
	if (meter->roles.has_waits) {
		if (fault->wait_ns[WAIT_PREEMPTED] && meter->wait_events.has_switches)
			waits__spare_recorder(&meter->thread->waits, &meter->wait_events,
					      item->record.time, fault);
		return;
	}
	fault->wait_ns[WAIT_UNKNOWN] = fault->duration_ns;
	/* A pair has been checked for losses already. */
	if (pairs_ends(meter) || !any_loss_since(meter, fault->start))
		waits__measure(&meter->thread->waits, &meter->wait_events, item->record.time,
			       fault);
}

/* This is done at the fault's end, since a stack that grows is mapped only during the fault. */
static struct place locate(struct fault_meter *meter, const struct item *item, struct fault *fault,
			   enum access access)
{
	const struct touch touch = {
		.thread = item->thread,
		.ip = item->sample.ip,
		.address = fault->address,
		.page_size = cases__page_size(meter->cases),
		.writes = access == ACCESS_WRITE,
		.succeeded = is_resolved(fault),
		.may_be_moved = meter->has_all_mappings && !meter->roles.source->sees_mremap,
	};
	struct place place = regions__find(meter->regions, &touch);

	fault->program = place.program;
	fault->region = place.region;
	if (place.mapping) {
		fault->mapping_name = place.mapping->name;
		fault->mapping_offset =
			fault->address - place.mapping->start + place.mapping->offset;
		fault->in_code = place.mapping->prot & PROT_EXEC;
		fault->file = (struct mapped_file){ place.mapping->offset,
						    place.mapping->offset + place.mapping->end -
							    place.mapping->start,
						    place.mapping->inode, place.mapping->binary };
	}
	return place;
}

/* Returns one more than the position of the call that last gave the memory back, or 0. */
static u32 find_release(struct fault_meter *meter, const struct item *item, u64 address)
{
	u32 position;

	/* The sums may have been forgotten since. */
	if (meter->incidents.list.count &&
	    regions__find_release(meter->regions, item->thread, address, &position) &&
	    position < meter->incidents.list.count)
		return position + 1;
	return 0;
}

static void find_holder(const struct fault_meter *meter, struct fault *fault)
{
	const struct map_change *change = &fault->fault_case->holder;

	if (fault->wait_ns[WAIT_LOCK])
		fault->holder =
			incidents__holder(&meter->incidents, fault->thread.pid, fault->start);
	else if (!meter->roles.has_waits && fault->fault_case->key.flags & CASE_CONTENDED)
		fault->holder = (struct lock_holder){ .tid = change->tid, .comm = change->comm };
}

static bool runs_long_for_a_file(struct fault_meter *meter, u64 ns)
{
	u64 usual = meter->usual_file_ns ?: ns;

	meter->usual_file_ns = ns > usual ? usual + usual / 32 + 1 : usual - usual / 32 * 3;
	return ns / READ_AHEAD_FACTOR > usual;
}

static void diagnose(struct fault_meter *meter, const struct item *item, struct fault *fault,
		     struct fault_evidence *evidence)
{
	u32 release = find_release(meter, item, fault->address);
	struct match match;

	if (evidence->access == ACCESS_UNKNOWN)
		evidence->access = infer_access(meter, item, fault);
	evidence->place = locate(meter, item, fault, evidence->access);
	evidence->address = fault->address;
	evidence->start = fault->start;
	evidence->end = item->record.time;
	evidence->tid = fault->thread.tid;
	evidence->slept = fault->wait_ns[WAIT_BLOCKED] || fault->wait_ns[WAIT_IO];
	evidence->was_preempted = fault->wait_ns[WAIT_PREEMPTED];
	evidence->was_released = release;
	evidence->is_fixup = fault->result == PERF_FAULT_RESULT_FIXUP;
	evidence->has_exact_waits = meter->roles.has_waits;
	evidence->may_have_slept = evidence->slept || !fault->off_cpu.known;
	evidence->slow = fault->wait_ns[WAIT_RUNNING] >= SLOW_RUNNING && !evidence->huge_size &&
			 region__is_anonymous(fault->region) && !fault->stalls.known[STALL_RECLAIM];
	evidence->in_memory = fault->region->kind == REGION_FILE &&
			      cases__is_in_memory(meter->cases, evidence->place.mapping);
	if (evidence->cause == CAUSE_UNKNOWN && fault->region->kind == REGION_FILE)
		evidence->reads_ahead = runs_long_for_a_file(meter, fault->wait_ns[WAIT_RUNNING]);
	fault->fault_case = cases__add(meter->cases, evidence, &match);
	fault->bytes = match.bytes;
	fault->is_first = match.is_first;
	fault->release = match.pattern == PATTERN_AGAIN ? release : 0;
	find_holder(meter, fault);
}

/*
 * A fault's two samples are apart by some of their own cost, and leave out the CPU's entry into the
 * kernel and its return. Both are time on the CPU.
 */
static void remove_bias(struct fault *fault, s64 bias_ns)
{
	u64 *running = &fault->wait_ns[fault->off_cpu.known ? WAIT_RUNNING : WAIT_UNKNOWN];

	if (bias_ns > 0)
		bias_ns = (s64)min_u64(bias_ns, *running / 2);
	*running -= bias_ns;
	fault->duration_ns -= bias_ns;
}

/* A stall was timed with what has since been taken out of the fault's duration. */
static void fit_stalls(struct fault *fault)
{
	u64 left = fault->duration_ns;

	for (int kind = 0; kind < STALL_KINDS; kind++) {
		fault->stalls.ns[kind] = min_u64(fault->stalls.ns[kind], left);
		left -= fault->stalls.ns[kind];
	}
}

void fault_meter__end(struct fault_meter *meter, const struct item *item, struct fault *fault,
		      struct fault_evidence *evidence)
{
	struct watched *thread = meter->thread;

	meter->counts.timed_ns += fault->duration_ns;
	describe(meter, item, fault);
	if (pairs_ends(meter))
		remove_bias(fault, meter->bias_ns);
	fit_stalls(fault);
	diagnose(meter, item, fault, evidence);
	release_held(meter, thread);
	meter->counts.timed++;
	meter->counts.resolved += is_resolved(fault);
	meter->counts.major += fault->result == PERF_FAULT_RESULT_MAJOR;
	meter->counts.in_children += is_resolved(fault) && fault->program->is_child;
	meter->counts.first_time = min_u64(meter->counts.first_time, fault->start);
	if (fault->duration_ns < meter->threshold_ns) {
		meter->counts.quick++;
		meter->counts.quick_ns += fault->duration_ns;
		return;
	}
	if (!fault->stack.id)
		fault->stack = fault_meter__stack(meter, item);
	if (!fault->stack.id && thread->early_time >= fault->start &&
	    same_end(thread->early_key, end_key(item)))
		fault->stack = thread->early_stack;
	if (fault->stack.id || !meter->stacks || !meter->roles.modes[ROLE_STACK]) {
		emit(meter, fault);
		return;
	}
	thread->held = *fault;
	thread->held_key = end_key(item);
	thread->holds = true;
}

static bool refuses_stall(const struct fault_meter *meter, const struct item *item, u64 ns)
{
	const struct observation stall = { .thread = item->thread,
					   .time = excess(item->record.time, ns) };

	return meter->stall_filter &&
	       (meter->refuses_stalls || !filter__covers(meter->stall_filter, &stall) ||
		!filter__accepts_thread(meter->stall_filter, &stall));
}

void fault_meter__note(struct fault_meter *meter, const struct item *item, struct incident incident)
{
	const struct mapping *mapping = space__find(item->thread->space, incident.start);
	const char *call = syscall_names__find(&meter->system_calls, incident.system_call);
	struct incident_sum model = { .tid = item->thread->tid, .system_call = call };
	bool is_release = incident.kind > INCIDENT_HOLDER;
	u32 position;

	if (incident.kind < STALL_INCIDENTS && refuses_stall(meter, item, incident.ns)) {
		meter->refused_faults += incident.faults;
		return;
	}
	if (is_release && (!incident.size || incident.start + incident.size < incident.start))
		return;
	/* Unmapping a file gives no memory back, and neither does moving memory elsewhere. */
	if (incident.kind == INCIDENT_MUNMAP && mapping && mapping->inode)
		return;
	if (incident.kind == INCIDENT_MUNMAP && !strcmp(call ?: "", "mremap")) {
		regions__forget_releases(meter->regions, item->thread, incident.start,
					 incident.size);
		return;
	}
	if (incident.kind == INCIDENT_MUNMAP && !strcmp(call ?: "", "brk"))
		incident.kind = INCIDENT_BRK;
	model.frame =
		resolver__address_frame(meter->resolver, item, PERF_RECORD_MISC_USER, incident.ip);
	model.stack = fault_meter__stack(meter, item).id;
	position = incidents__add(&meter->incidents, &incident, model);
	if (incident.kind == INCIDENT_HOLDER)
		incidents__let_go(&meter->incidents, item->thread->pid, item->record.time,
				  position);
	if (meter->tell_stall && incident.kind < STALL_INCIDENTS)
		meter->tell_stall(meter->stall_context, &incident);
	if (is_release)
		regions__release(meter->regions, item->thread, incident.start, incident.size,
				 position);
}

void fault_meter__discard(struct fault_meter *meter)
{
	meter->counts.lost_records++;
}

void fault_meter__begin(struct fault_meter *meter, const struct item *item)
{
	move_on(meter, meter->thread);
	meter->thread->entry = (struct entry){
		.time = item->record.time,
		.ip = item->sample.ip,
		.address = item->sample.address,
		.page_size = item->sample.data_page_size,
		.cpu = item->record.cpu,
		.stack = fault_meter__stack(meter, item),
		.open = true,
	};
	if (meter->arch && meter->arch->destination_register &&
	    record__cpumode(&item->record) == PERF_RECORD_MISC_USER)
		sample_registers__get(&item->sample.user_registers,
				      meter->arch->destination_register,
				      &meter->thread->entry.destination);
}

/* The low bits are left out: some kernels give a fault's end only the page of its address. */
static bool ends_entry(const struct entry *entry, const struct item *item)
{
	return entry->open && entry->ip == item->sample.ip && item->record.time >= entry->time &&
	       (entry->address ^ item->sample.address) >> 16 == 0;
}

bool fault_meter__pair(struct fault_meter *meter, const struct item *item, struct fault *fault,
		       u64 *page_size)
{
	struct entry *entry = &meter->thread->entry;

	if (!ends_entry(entry, item) || loss_since_entry(meter, entry)) {
		move_on(meter, meter->thread);
		meter->counts.unpaired++;
		return false;
	}
	entry->open = false;
	fault->duration_ns = item->record.time - entry->time;
	fault->address = entry->address;
	fault->stack = entry->stack;
	*page_size = entry->page_size;
	return true;
}

static void take_sample(struct fault_meter *meter, const struct item *item)
{
	const struct event_role *role = role_of(meter, item->record.event);
	const struct stall_edge *edge;

	if (role->role == ROLE_STACK) {
		meter->overhead.stacks++;
		take_stack(meter, watched_thread(meter, item), item);
	} else if (role->role == ROLE_INCIDENT_STACK) {
		meter->overhead.stacks++;
		incidents__expect(&meter->incidents, resolver__sample_frame(meter->resolver, item),
				  fault_meter__stack(meter, item).id);
	} else if (role->role != ROLE_NONE) {
		meter->thread = watched_thread(meter, item);
		if (role->role == ROLE_ENTRY || role->role == ROLE_EXIT)
			note_stack_pointer(meter, item);
		meter->roles.source->take(meter, role, item);
	} else {
		edge = wait_events__edge(&meter->wait_events, item->record.event);
		if (edge)
			waits__stall(&watched_thread(meter, item)->waits, item->record.time, edge);
	}
}

static void take_switch(struct fault_meter *meter, const struct item *item)
{
	struct switch_record change;
	struct watched *thread;
	u64 recorder_ns;

	/* Every CPU's idle task is thread 0. */
	if (item->record.tid <= 0 || !record__switch(&item->record, &change))
		return;
	thread = watched_thread(meter, item);
	thread->entry.switched = true;
	recorder_ns = overhead__recorder_ns(&meter->overhead,
					    change.out ? item->record.cpu : thread->left_cpu,
					    item->record.time);
	if (change.out) {
		thread->left_cpu = item->record.cpu;
		thread->recorder_ns = recorder_ns;
	} else {
		recorder_ns = excess(recorder_ns, thread->recorder_ns);
	}
	waits__switch(&thread->waits, item->record.time, &change, recorder_ns);
}

static u64 take_loss(struct fault_meter *meter, const struct record *record)
{
	struct lost_record lost;
	enum fault_role role;

	if (!record__lost(record, &lost))
		return 0;
	role = role_of(meter, events__by_id(&meter->recording->events, lost.id))->role;
	if (role == ROLE_STACK || role == ROLE_INCIDENT_STACK || role == ROLE_REPORT_WITH_STACK)
		return 0;
	meter->loss_time = max_u64(record->time ?: meter->counts.last_time, 1);
	if (lost.count)
		*(u64 *)table__get(&meter->cpu_losses, &(u64){ record->cpu }, NULL) =
			meter->loss_time;
	else
		meter->blind_cpus = blind_spell__count(meter->blind_cpus, record->header);
	meter->counts.lost_records += lost.count;
	meter->has_all_mappings &= !lost.count;
	return lost.count;
}

static void take_thread_exit(struct fault_meter *meter, const struct item *item)
{
	u64 tid = item->thread->tid;
	struct watched *thread = table__find(&meter->threads, &tid);

	if (!thread)
		return;
	move_on(meter, thread);
	waits__exit(&thread->waits);
	table__remove(&meter->threads, &tid);
}

u64 fault_meter__take(struct fault_meter *meter, const struct item *item)
{
	const struct record *record = &item->record;

	if (!overhead__take(&meter->overhead, record))
		return 0;
	if (record->time) {
		meter->counts.first_time = min_u64(meter->counts.first_time, record->time);
		meter->counts.last_time = max_u64(meter->counts.last_time, record->time);
	}
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(meter, item);
		return 0;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(meter, item);
		return 0;
	case PERF_RECORD_LOST:
		return take_loss(meter, record);
	case PERF_RECORD_EXIT:
		if (item->thread)
			take_thread_exit(meter, item);
		break;
	}
	regions__apply(meter->regions, item);
	return 0;
}

const struct fault *fault_meter__next(struct fault_meter *meter)
{
	struct fault *fault;

	if (meter->given == meter->complete.count) {
		meter->given = meter->complete.count = 0;
		return NULL;
	}
	fault = &meter->complete.items[meter->given++];
	fault->number = meter->next_number++;
	meter->counts.estimated += fault->stack.estimated;
	return fault;
}

void fault_meter__flush(struct fault_meter *meter)
{
	struct watched *thread;

	table__for_each(&meter->threads, thread)
		release_held(meter, thread);
	if (meter->estimates)
		stack_estimates__flush(meter->estimates, &meter->complete);
}

void fault_meter__finish(struct fault_meter *meter)
{
	struct watched *thread;

	table__for_each(&meter->threads, thread)
		move_on(meter, thread);
	fault_meter__flush(meter);
}

/* Only the threads that are in the middle of a fault are kept, and without their stacks. */
void fault_meter__forget(struct fault_meter *meter)
{
	struct table old = meter->threads;
	struct watched *thread;

	table__init(&meter->threads, sizeof(u64), sizeof(struct watched));
	table__for_each(&old, thread) {
		struct watched *kept;

		if (!thread->entry.open) {
			waits__exit(&thread->waits);
			continue;
		}
		kept = table__get(&meter->threads, table__key(&old, thread), NULL);
		*kept = (struct watched){ .number = thread->number,
					  .entry = thread->entry,
					  .waits = thread->waits,
					  .left_cpu = thread->left_cpu,
					  .recorder_ns = thread->recorder_ns };
		kept->entry.stack = (struct fault_stack_id){};
	}
	table__exit(&old);
	meter->accesses.count = 0;
	incidents__exit(&meter->incidents);
	incidents__init(&meter->incidents);
	if (meter->estimates)
		stack_estimates__forget(meter->estimates);
	if (regions__forget(meter->regions))
		cases__forget(meter->cases);
}
