// SPDX-License-Identifier: GPL-2.0-only
/*
 * The way from the ring buffers to one ordered stream. These tests play the kernel: they write
 * records into rings of plain memory, and a pipe stands for the descriptor of each event.
 */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/ring/drain.h"
#include "capture/ring/merge.h"
#include "event/encode.h"
#include "perfdata/facts.h"
#include "tests/unit/unit.h"

#define SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define SAMPLE_SIZE 32UL
#define WITH_STACKS (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC)
#define STACK_ROOM 256
#define DATA_SOURCE 0xda7aULL
#define RING_SIZE (4 * KIB)
#define MAX_WRITERS 8
#define PASS_END 1000
#define NEVER_MS (3600 * 1000)

struct machine {
	struct events events;
	struct counters counters;
	int pipes[MAX_WRITERS]; /* the writing end for each counter */
	u64 unreported[MAX_WRITERS], lost[MAX_WRITERS]; /* the samples that found no room */
	struct ring_set rings;

	struct notes notes;
	struct passes *passes;
	struct merge *merge;
	struct out text;
	struct error err;

	struct target target;
	struct workload *workload;
	struct counters no_counters;
	struct drain *drain;
};

static void machine__init(struct machine *machine)
{
	*machine = (struct machine){ .text = OUT_MEMORY };
	events__init(&machine->events);
	notes__init(&machine->notes, fopen("/dev/null", "w"));
	/* The rings point into this list, so it must never move. */
	vec__reserve(&machine->counters.list, MAX_WRITERS);
}

static void machine__exit(struct machine *machine)
{
	drain__delete(machine->drain);
	workload__delete(machine->workload);
	merge__delete(machine->merge);
	if (machine->passes)
		passes__delete(machine->passes);
	ring_set__exit(&machine->rings);
	vec__exit(&machine->counters.list);
	fclose(machine->notes.stream);
	notes__exit(&machine->notes);
	out__exit(&machine->text);
	events__exit(&machine->events);
}

static struct event *add_event(struct machine *machine, u64 config, u64 more_fields)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = config,
					      .sample_period = config != PERF_COUNT_SW_DUMMY,
					      .sample_type = SAMPLE_TYPE | more_fields,
					      .sample_stack_user = STACK_ROOM,
					      .read_format = PERF_FORMAT_LOST,
					      .sample_id_all = 1 };

	return events__add(&machine->events, &attr, NULL);
}

/* Writers are numbered in the order in which they are added, and their IDs start at 1. */
static void add_writer(struct machine *machine, struct event *event, enum lane lane, s32 cpu)
{
	size_t number = machine->counters.list.count;
	struct counter *counter = vec__add(&machine->counters.list);
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);
	machine->pipes[number] = ends[1];
	*counter = (struct counter){ .fd = ends[0], .cpu = cpu, .id = number + 1, .event = event };
	events__add_id(&machine->events, event, counter->id);
	ring_set__add(&machine->rings, lane, counter);
	machine->rings.sizes[lane] = RING_SIZE;
}

static void map_rings(struct machine *machine)
{
	ck_assert_int_eq(events__prepare(&machine->events, &machine->err), 0);
	vec__for_each(&machine->rings.list, ring) {
		const struct event *event = ring->writers.items[0]->event;
		u64 size = machine->rings.sizes[ring->lane];
		int fd = memfd_create("ring", 0);

		ck_assert_int_eq(ftruncate(fd, getpagesize() + size), 0);
		ck_assert_int_eq(ring__map(&ring->ring, fd, size), 0);
		close(fd);
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			ring->ring.stack_layout = event;
	}
}

static void start(struct machine *machine, bool mark_blind_spells)
{
	map_rings(machine);
	machine->passes = passes__new(&machine->rings);
	machine->merge = merge__new(&(struct merge_plan){ .events = &machine->events,
							  .rings = &machine->rings,
							  .mark_blind_spells = mark_blind_spells,
							  .notes = &machine->notes });
}

/* Makes a machine with one event, which has a writer and a ring on each of two CPUs. */
static void start_simply(struct machine *machine, u64 more_fields, bool mark_blind_spells)
{
	struct event *event;

	machine__init(machine);
	event = add_event(machine, PERF_COUNT_SW_PAGE_FAULTS, more_fields);
	add_writer(machine, event, LANE_SAMPLES, 0);
	add_writer(machine, event, LANE_SAMPLES, 1);
	start(machine, mark_blind_spells);
}

static struct ring *ring_of(struct machine *machine, size_t writer)
{
	vec__for_each(&machine->rings.list, ring) {
		vec__for_each(&ring->writers, counter) {
			if ((*counter)->id == writer + 1)
				return &ring->ring;
		}
	}
	abort();
}

static u64 bytes_in(const struct ring *ring)
{
	return ring->control->data_head -
	       __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

/* Writes all of @records or, if they do not fit, none. As in the kernel, one byte stays free. */
static bool publish(struct ring *ring, const struct out *records)
{
	u64 head = ring->control->data_head;

	if (bytes_in(ring) + records->size >= ring->size)
		return false;
	for (size_t i = 0; i < records->size; i++)
		((u8 *)ring->data)[(head + i) % ring->size] = records->bytes[i];
	__atomic_store_n(&ring->control->data_head, head + records->size, __ATOMIC_RELEASE);
	return true;
}

static struct record stamp_of(const struct machine *machine, size_t writer, u64 time)
{
	const struct counter *counter = &machine->counters.list.items[writer];

	return (struct record){ .event = counter->event, .id = counter->id, .time = time };
}

/* Writes a sample that carries @id. A loss is reported before the next sample that has room. */
static void emit_as(struct machine *machine, size_t writer, u64 time, u64 id)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct record stamp = stamp_of(machine, writer, time);
	const struct lost_record lost = { stamp.id, machine->unreported[writer] };

	if (lost.count)
		encode__lost(&out, &stamp, PERF_RECORD_LOST, &lost);
	stamp.id = id;
	encode__sample(&out, &stamp, PERF_RECORD_MISC_USER, &(struct sample){});
	if (publish(ring_of(machine, writer), &out)) {
		machine->unreported[writer] = 0;
	} else {
		machine->unreported[writer]++;
		machine->lost[writer]++;
	}
}

static void emit(struct machine *machine, size_t writer, u64 time)
{
	emit_as(machine, writer, time, writer + 1);
}

static void emit_many(struct machine *machine, size_t writer, u64 first_time, u64 count)
{
	for (u64 i = 0; i < count; i++)
		emit(machine, writer, first_time + i);
}

/* Writes a sample of an event WITH_STACKS. Byte N of its stack copy is the low byte of @time + N. */
static void emit_stack(struct machine *machine, size_t writer, u64 time, u64 used)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct {
		struct perf_event_header header;
		u64 id, thread, time, room;
		u8 stack[STACK_ROOM];
		u64 used, data_source;
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample) },
		     .id = writer + 1,
		     .time = time,
		     .room = STACK_ROOM,
		     .used = used,
		     .data_source = DATA_SOURCE };

	for (size_t i = 0; i < STACK_ROOM; i++)
		sample.stack[i] = time + i;
	out__bytes(&out, &sample, sizeof(sample));
	ck_assert(publish(ring_of(machine, writer), &out));
}

static void merge_pass(struct machine *machine, struct pass *pass)
{
	ck_assert_int_eq(merge__add_pass(machine->merge, pass, &machine->err), 0);
}

static void end_pass(struct machine *machine)
{
	passes__end(machine->passes, PASS_END, false);
	merge_pass(machine, passes__next(machine->passes));
}

static void visit_all(struct machine *machine)
{
	for (size_t i = 0; i < machine->rings.list.count; i++)
		passes__take(machine->passes, i);
	end_pass(machine);
}

/* Merges a pass in which only ring @index was emptied, and only so much of it was kept. */
static void visit_keeping(struct machine *machine, size_t index, enum ring_keeping keeping)
{
	struct batch batch = { index,
			       ring__empty(&machine->rings.list.items[index].ring, keeping) };
	struct pass *pass = xcalloc(1, sizeof(*pass));

	pass->end_time = PASS_END;
	vec__push(&pass->batches, batch);
	merge_pass(machine, pass);
}

/* Ends the run. Each descriptor then reads as a value of 0 and its number of lost samples. */
static void close_merge(struct machine *machine)
{
	for (size_t i = 0; i < machine->counters.list.count; i++) {
		const u64 count[] = { 0, machine->lost[i] };

		ck_assert_int_eq(write(machine->pipes[i], count, sizeof(count)), sizeof(count));
	}
	ck_assert_int_eq(merge__close(machine->merge, &machine->counters, &machine->err), 0);
}

static u64 lost_count(const struct record *record)
{
	struct lost_record lost;

	ck_assert(record__lost(record, &lost));
	return lost.count;
}

/*
 * Takes the records that are ready, and checks those from time @from on. A sample reads as its time,
 * followed by a letter for its event unless that is the first.
 */
static void expect_from(struct machine *machine, u64 from, const char *expected)
{
	struct out *text = &machine->text;
	struct record record;

	text->size = 0;
	while (merge__next(machine->merge, &record)) {
		if (record.time < from)
			continue;
		out__format(text, "%s%llu", text->size ? " " : "", record.time);
		if (record.header->type == PERF_RECORD_SAMPLE)
			out__format(text, "%.*s", !!record.event->index,
				    &"abc"[record.event->index]);
		else if (record.header->type == PERF_RECORD_LOST_SAMPLES)
			out__format(text, ":total=%llu", lost_count(&record));
		else if (lost_count(&record))
			out__format(text, ":lost=%llu", lost_count(&record));
		else
			out__format(text,
				    record.header->misc & BLIND_SPELL_BEGINS ? ":blind" : ":end");
	}
	out__bytes(text, "", 1);
	ck_assert_str_eq((const char *)text->bytes, expected);
}

static void expect(struct machine *machine, const char *expected)
{
	expect_from(machine, 0, expected);
}

static bool has_noted(const struct machine *machine, const char *words)
{
	const struct out *log = &machine->notes.log;

	return log->size && memmem(log->bytes, log->size, words, strlen(words));
}

/* Checks that @contents are one sample from emit_stack(), with @used bytes of stack, and frees them. */
static void expect_stack(struct machine *machine, struct ring_contents contents, u64 time, u64 used)
{
	struct record record;
	struct sample sample;

	ck_assert(record__identify(&record, contents.records, &machine->events));
	ck_assert(sample__decode(&sample, &record));
	ck_assert_uint_eq(record.header->size, contents.size);
	ck_assert_uint_eq(contents.size, SAMPLE_SIZE + 16 + (used ? align_up(used, 8) + 8 : 0));
	ck_assert_uint_eq(record.time, time);
	ck_assert_uint_eq(sample.data_source, DATA_SOURCE);
	ck_assert_uint_eq(sample.user_stack_size, used);
	for (u64 i = 0; i < used; i++)
		ck_assert(sample.user_stack[i] == (u8)(time + i));
	free(contents.records);
}

static void move_to(struct ring *ring, u64 position)
{
	ring->control->data_head = position;
	ring->control->data_tail = position;
}

START_TEST(records_come_out_whole_wherever_the_ring_wraps)
{
	struct machine machine __cleanup(machine__exit);
	struct ring *ring;

	start_simply(&machine, 0, false);
	ring = ring_of(&machine, 0);
	for (u64 before_wrap = 0; before_wrap <= 2 * SAMPLE_SIZE; before_wrap += 8) {
		struct out written __cleanup(out__exit) = OUT_MEMORY;
		struct ring_contents contents;

		for (u64 time = 1; time <= 2; time++) {
			struct record stamp = stamp_of(&machine, 0, before_wrap + time);

			encode__sample(&written, &stamp, 0, &(struct sample){});
		}
		move_to(ring, (1ULL << 40) - before_wrap);
		ck_assert(publish(ring, &written));
		contents = ring__empty(ring, KEEP_ALL);
		ck_assert_uint_eq(contents.size, written.size);
		ck_assert_mem_eq(contents.records, written.bytes, written.size);
		ck_assert(!contents.was_full);
		free(contents.records);
		ck_assert_uint_eq(bytes_in(ring), 0);
		ck_assert_ptr_null(ring__empty(ring, KEEP_ALL).records);
	}
}
END_TEST

START_TEST(the_unused_part_of_a_stack_copy_is_cut_out_wherever_the_ring_wraps)
{
	static const u64 sizes[] = { 1, 8, 100, STACK_ROOM };
	struct machine machine __cleanup(machine__exit);
	struct ring *ring;

	start_simply(&machine, WITH_STACKS, false);
	ring = ring_of(&machine, 0);
	for (u64 before_wrap = 0; before_wrap < STACK_ROOM + 80; before_wrap += 8) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
			bool strip = i % 2;
			struct ring_contents contents;

			move_to(ring, RING_SIZE - before_wrap);
			emit_stack(&machine, 0, before_wrap, sizes[i / 2]);
			contents = ring__empty(ring, strip ? KEEP_WITHOUT_STACKS : KEEP_ALL);
			ck_assert_uint_eq(contents.stripped, strip);
			expect_stack(&machine, contents, before_wrap, strip ? 0 : sizes[i / 2]);
		}
	}
}
END_TEST

START_TEST(dropping_a_ring_counts_what_the_kernel_had_lost_too)
{
	struct machine machine __cleanup(machine__exit);
	struct ring_contents contents;

	start_simply(&machine, 0, false);
	/* The count in the LOST record lies beyond the wrap, and its header before it. */
	move_to(ring_of(&machine, 0), RING_SIZE - SAMPLE_SIZE - 8);
	emit(&machine, 0, 1);
	machine.unreported[0] = 40;
	emit_many(&machine, 0, 2, 2);
	contents = ring__empty(ring_of(&machine, 0), KEEP_COUNT);
	ck_assert_ptr_null(contents.records);
	ck_assert_uint_eq(contents.dropped, 43);
	ck_assert_uint_eq(contents.never_written, 40);
	ck_assert_uint_eq(bytes_in(ring_of(&machine, 0)), 0);
}
END_TEST

START_TEST(a_record_waits_until_no_later_pass_can_precede_it)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, false);
	emit(&machine, 0, 10);
	passes__take(machine.passes, 0);
	/* This one just misses the pass, which gets a later one from the other CPU. */
	emit(&machine, 0, 20);
	emit(&machine, 1, 30);
	passes__take(machine.passes, 1);
	end_pass(&machine);
	expect(&machine, "");

	emit(&machine, 1, 40);
	visit_all(&machine);
	expect(&machine, "10 20 30");
	visit_all(&machine);
	expect(&machine, "40");

	emit(&machine, 0, 50);
	visit_all(&machine);
	expect(&machine, "");
	close_merge(&machine);
	expect(&machine, "50");
	ck_assert_uint_eq(merge__lost(machine.merge), 0);
}
END_TEST

START_TEST(a_loss_counts_once_whether_or_not_the_kernel_reported_it)
{
	struct machine machine __cleanup(machine__exit);

	/* A ring holds 127 samples. The loss on CPU 0 gets its report, and that on CPU 1 does not. */
	start_simply(&machine, 0, false);
	emit_many(&machine, 0, 1, 130);
	emit_many(&machine, 1, 1, 132);
	visit_all(&machine);
	emit(&machine, 0, 200);
	visit_all(&machine);
	ck_assert_uint_eq(merge__lost(machine.merge), 3);
	close_merge(&machine);
	expect_from(&machine, 127, "127 127 200:lost=3 200 200:total=8 200:lost=5");
	ck_assert_uint_eq(merge__lost(machine.merge), 8);
}
END_TEST

START_TEST(a_full_ring_is_blind_from_its_last_record_to_the_end_of_the_pass)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, true);
	emit_many(&machine, 0, 1, 130);
	emit(&machine, 1, 140);
	visit_all(&machine);
	close_merge(&machine);
	expect_from(&machine, 127, "127 127:blind 140 140:total=3 140:lost=3 1000:end");
}
END_TEST

START_TEST(what_we_drop_is_lost_from_the_last_record_that_was_kept)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, true);
	emit(&machine, 0, 10);
	visit_all(&machine);
	machine.lost[0] = 2;
	machine.unreported[0] = 2;
	emit_many(&machine, 0, 20, 4);
	visit_keeping(&machine, 0, KEEP_COUNT);
	expect(&machine, "10 10:lost=6 10:blind");
	emit(&machine, 1, 30);
	visit_all(&machine);
	close_merge(&machine);
	/* Two of the six are in the kernel's own count as well. */
	expect(&machine, "30 30:total=6 1000:end");
	ck_assert_uint_eq(merge__lost(machine.merge), 6);
}
END_TEST

START_TEST(a_loss_is_never_dated_before_a_record_that_has_left)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, false);
	emit(&machine, 0, 10);
	emit(&machine, 1, 50);
	visit_all(&machine);
	visit_all(&machine);
	expect(&machine, "10 50");
	emit(&machine, 0, 60);
	visit_keeping(&machine, 0, KEEP_COUNT);
	expect(&machine, "50:lost=1");
}
END_TEST

START_TEST(lost_mappings_and_stripped_stacks_are_notes_and_not_lost_samples)
{
	struct machine machine __cleanup(machine__exit);

	machine__init(&machine);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS, WITH_STACKS),
		   LANE_SAMPLES, 0);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_DUMMY, 0), LANE_SIDEBAND, 0);
	start(&machine, true);
	emit_stack(&machine, 0, 1, 64);
	emit_stack(&machine, 0, 2, 64);
	visit_keeping(&machine, 0, KEEP_WITHOUT_STACKS);
	emit_many(&machine, 1, 3, 3);
	visit_keeping(&machine, 1, KEEP_COUNT);
	close_merge(&machine);
	expect(&machine, "1 2 2:lost=3");
	ck_assert_uint_eq(merge__lost(machine.merge), 0);
	ck_assert(has_noted(&machine, "3 records of mappings and threads were lost"));
	ck_assert(has_noted(&machine, "2 samples were kept without their user stacks"));
}
END_TEST

START_TEST(a_sample_with_the_wrong_id_is_repaired_or_counted_as_lost)
{
	struct machine machine __cleanup(machine__exit);

	machine__init(&machine);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS, 0), LANE_SAMPLES, 0);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0), LANE_SAMPLES,
		   0);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS_MIN, 0), LANE_STACKS, 0);
	start(&machine, false);

	/* In a ring with one event, any ID means that event. In another, the kind of event decides. */
	emit_as(&machine, 2, 1, 99);
	emit_as(&machine, 1, 2, 3);
	emit(&machine, 0, 3);
	visit_all(&machine);
	ck_assert(!has_noted(&machine, "another profiler"));

	emit_as(&machine, 0, 4, 99);
	emit(&machine, 1, 5);
	visit_all(&machine);
	close_merge(&machine);
	expect(&machine, "1c 2b 3 3:lost=1 5b 5:total=1");
	ck_assert(has_noted(&machine, "another profiler"));
}
END_TEST

/* Adds @mib to the backlog, through the sideband's ring, which is the first and holds 1 MiB. */
static void pile_up(struct machine *machine, u64 mib)
{
	while (mib--) {
		ring_of(machine, 0)->control->data_head += MIB;
		passes__take(machine->passes, 0);
	}
}

/* Puts a sample through each of the other two rings, in a pass that stays in the backlog. */
static void probe_backlog(struct machine *machine, u64 time)
{
	for (size_t writer = 1; writer <= 2; writer++) {
		emit_stack(machine, writer, time, 64);
		passes__take(machine->passes, writer);
	}
	passes__end(machine->passes, time, false);
}

static void expect_probe(struct machine *machine, u64 time, u64 mib, const char *expected)
{
	struct pass *pass = passes__next(machine->passes);
	const struct batch *probes = pass->batches.items + mib;

	ck_assert_uint_eq(pass->end_time, time);
	ck_assert_uint_eq(pass->batches.count, mib + 2);
	for (size_t i = 0; i < mib; i++)
		ck_assert_uint_eq(pass->batches.items[i].contents.size, MIB);
	for (size_t i = 0; i < 2; i++) {
		ck_assert_uint_eq(probes[i].ring, 1 + i);
		ck_assert_uint_eq(probes[i].contents.stripped, expected[i] == 's');
		ck_assert_uint_eq(probes[i].contents.dropped, expected[i] == 'd');
	}
	pass__delete(pass);
}

START_TEST(a_backlog_costs_stacks_and_then_samples_but_never_mappings)
{
	/* The samples and the stacks are each kept, stripped or dropped. */
	static const struct {
		u64 more_mib;
		const char *fates;
	} steps[] = { { 255, "kk" }, { 1, "sd" }, { 511, "sd" }, { 1, "dd" }, { 1, "dd" } };
	struct machine machine __cleanup(machine__exit);
	struct event *event;

	machine__init(&machine);
	add_writer(&machine, add_event(&machine, PERF_COUNT_SW_DUMMY, 0), LANE_SIDEBAND, 0);
	event = add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS, WITH_STACKS);
	add_writer(&machine, event, LANE_SAMPLES, 0);
	add_writer(&machine, event, LANE_STACKS, 0);
	machine.rings.sizes[LANE_SIDEBAND] = MIB;
	start(&machine, false);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		pile_up(&machine, steps[i].more_mib);
		probe_backlog(&machine, i);
	}
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		expect_probe(&machine, i, steps[i].more_mib, steps[i].fates);

	/* Now that the consumer has caught up, everything is kept again. */
	probe_backlog(&machine, 99);
	expect_probe(&machine, 99, 0, "kk");
}
END_TEST

static void do_nothing(void *context)
{
	(void)context;
}

/* Starts only the threads of tight rings. The run is over at SIGINT, and @stopping is called then. */
static void new_drain(struct machine *machine, int interval_ms, void (*stopping)(void *context))
{
	struct drain_plan plan = { .rings = &machine->rings,
				   .news_fd = -1,
				   .workload =
					   workload__new(&machine->target, false, &machine->err),
				   .samplers = &machine->counters,
				   .sideband = &machine->no_counters,
				   .interval_ms = interval_ms,
				   .clock = CLOCK_MONOTONIC,
				   .between = do_nothing,
				   .stopping = stopping,
				   .context = machine };

	machine->workload = plan.workload;
	ck_assert_ptr_nonnull(machine->workload);
	machine->drain = drain__new(&plan, &machine->err);
	ck_assert_ptr_nonnull(machine->drain);
}

/* Merges the drain's next pass. Returns false if that was the last. */
static bool merge_drained(struct machine *machine)
{
	struct pass *pass = drain__next(machine->drain);
	bool is_last = pass->is_last;

	merge_pass(machine, pass);
	return !is_last;
}

static void emit_at_the_end(void *machine)
{
	emit(machine, 1, 77);
}

START_TEST(the_last_pass_has_what_came_while_the_events_were_being_stopped)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, false);
	new_drain(&machine, NEVER_MS, emit_at_the_end);
	emit(&machine, 0, 5);
	ck_assert_int_eq(drain__start(machine.drain, &machine.err), 0);
	kill(getpid(), SIGINT);
	ck_assert(!merge_drained(&machine));
	close_merge(&machine);
	expect(&machine, "5 77");
}
END_TEST

START_TEST(another_writer_wakes_the_drain_once_the_first_has_hung_up)
{
	struct machine machine __cleanup(machine__exit);
	struct record record;
	struct event *event;

	machine__init(&machine);
	event = add_event(&machine, PERF_COUNT_SW_PAGE_FAULTS, 0);
	add_writer(&machine, event, LANE_SAMPLES, 0);
	add_writer(&machine, event, LANE_SAMPLES, 0);
	start(&machine, false);
	new_drain(&machine, NEVER_MS, do_nothing);
	ck_assert_int_eq(drain__start(machine.drain, &machine.err), 0);
	close(machine.pipes[0]);
	ck_assert(merge_drained(&machine));

	emit(&machine, 1, 5);
	ck_assert_int_eq(write(machine.pipes[1], "", 1), 1);
	ck_assert(merge_drained(&machine) && merge_drained(&machine));
	ck_assert(merge__next(machine.merge, &record));
	ck_assert_uint_eq(record.time, 5);
}
END_TEST

START_TEST(a_hang_up_does_not_make_the_drain_spin)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, 0, false);
	new_drain(&machine, NEVER_MS, do_nothing);
	close(machine.pipes[0]);
	ck_assert_int_eq(drain__start(machine.drain, &machine.err), 0);
	ck_assert(merge_drained(&machine));
	/* The second hang-up has the drain go round once more, and then only the end does. */
	close(machine.pipes[1]);
	ck_assert(merge_drained(&machine));
	usleep(20000);
	kill(getpid(), SIGINT);
	ck_assert(!merge_drained(&machine));
}
END_TEST

START_TEST(a_tight_ring_is_emptied_without_a_pass)
{
	struct machine machine __cleanup(machine__exit);

	start_simply(&machine, WITH_STACKS, false);
	ck_assert(ring_set__is_tight(&machine.rings, &machine.rings.list.items[0]));
	new_drain(&machine, NEVER_MS, do_nothing);
	ck_assert_int_eq(write(machine.pipes[0], "12345678", 8), 8);
	for (u64 time = 1; time <= 20; time++) {
		emit_stack(&machine, 0, time, 64);
		while (bytes_in(ring_of(&machine, 0)))
			sched_yield();
	}
	kill(getpid(), SIGINT);
	ck_assert_int_eq(drain__start(machine.drain, &machine.err), 0);
	ck_assert(!merge_drained(&machine));
	close_merge(&machine);
	expect(&machine, "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20");
}
END_TEST

#define STORM 20000

/* Writes bursts of any size up to twice a ring's, and lets the drain catch up after each. */
static void *make_storm(void *argument)
{
	struct machine *machine = argument;
	u64 state = 1;

	for (u64 time = 1; time <= STORM;) {
		for (u64 left = unit__random(&state) % 512; left && time <= STORM; left--)
			emit(machine, unit__random(&state) % 2, time++);
		while (bytes_in(ring_of(machine, 0)))
			usleep(100);
	}
	kill(getpid(), SIGINT);
	return NULL;
}

struct storm_totals {
	u64 kept, lost, time;
};

static void add_up(struct machine *machine, struct storm_totals *totals)
{
	struct record record;

	while (merge__next(machine->merge, &record)) {
		ck_assert_uint_ge(record.time, totals->time);
		totals->time = record.time;
		totals->kept += record.header->type == PERF_RECORD_SAMPLE;
		if (record.header->type == PERF_RECORD_LOST)
			totals->lost += lost_count(&record);
	}
}

START_TEST(in_a_storm_the_stream_is_ordered_and_every_sample_is_kept_or_counted)
{
	struct machine machine __cleanup(machine__exit);
	struct storm_totals totals = {};
	pthread_t kernel;

	start_simply(&machine, 0, false);
	new_drain(&machine, 1, do_nothing);
	ck_assert_int_eq(drain__start(machine.drain, &machine.err), 0);
	ck_assert_int_eq(pthread_create(&kernel, NULL, make_storm, &machine), 0);
	while (merge_drained(&machine))
		add_up(&machine, &totals);
	pthread_join(kernel, NULL);
	close_merge(&machine);
	add_up(&machine, &totals);
	ck_assert_uint_eq(totals.lost, machine.lost[0] + machine.lost[1]);
	ck_assert_uint_eq(totals.lost, merge__lost(machine.merge));
	ck_assert_uint_eq(totals.kept + totals.lost, STORM);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, records_come_out_whole_wherever_the_ring_wraps);
	tcase_add_test(tests, the_unused_part_of_a_stack_copy_is_cut_out_wherever_the_ring_wraps);
	tcase_add_test(tests, dropping_a_ring_counts_what_the_kernel_had_lost_too);
	tcase_add_test(tests, a_record_waits_until_no_later_pass_can_precede_it);
	tcase_add_test(tests, a_loss_counts_once_whether_or_not_the_kernel_reported_it);
	tcase_add_test(tests, a_full_ring_is_blind_from_its_last_record_to_the_end_of_the_pass);
	tcase_add_test(tests, what_we_drop_is_lost_from_the_last_record_that_was_kept);
	tcase_add_test(tests, a_loss_is_never_dated_before_a_record_that_has_left);
	tcase_add_test(tests, lost_mappings_and_stripped_stacks_are_notes_and_not_lost_samples);
	tcase_add_test(tests, a_sample_with_the_wrong_id_is_repaired_or_counted_as_lost);
	tcase_add_test(tests, a_backlog_costs_stacks_and_then_samples_but_never_mappings);
	tcase_add_test(tests, the_last_pass_has_what_came_while_the_events_were_being_stopped);
	tcase_add_test(tests, another_writer_wakes_the_drain_once_the_first_has_hung_up);
	tcase_add_test(tests, a_hang_up_does_not_make_the_drain_spin);
	tcase_add_test(tests, a_tight_ring_is_emptied_without_a_pass);
	tcase_add_test(tests, in_a_storm_the_stream_is_ordered_and_every_sample_is_kept_or_counted);
}
