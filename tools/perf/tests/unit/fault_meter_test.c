// SPDX-License-Identifier: GPL-2.0-only
/* The orders of records that a real kernel gives too seldom to test with. */
#include <sys/mman.h>

#include "faults/source/meter.h"
#include "event/encode.h"
#include "tests/unit/unit.h"

#define TID 7
#define IP 0x1000
#define ADDRESS 0x500000

enum {
	STACK,
	MINOR,
	MAJOR,
	ENTRY
};

/* Records that a test writes, and the faults that come of them. */
struct story {
	struct source source;
	struct recording recording;
	struct out records;
	size_t read;
	VEC(struct fault) faults;
	VEC(u8) causes;
	struct fault_coverage coverage;
};

static int next_record(struct source *source, struct record *record,
		       __maybe_unused struct error *err)
{
	struct story *story = container_of(source, struct story, source);

	if (story->read == story->records.size)
		return 0;
	ck_assert(record__identify(record, (void *)(story->records.bytes + story->read),
				   &story->recording.events));
	story->read += record->header->size;
	return 1;
}

static struct record stamp(struct story *story, int event, u64 time, s32 cpu)
{
	return (struct record){ .event = story->recording.events.list.items[event],
				.time = time,
				.id = event + 1,
				.pid = TID,
				.tid = TID,
				.cpu = cpu };
}

static void story__init(struct story *story)
{
	static const u64 configs[] = { PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_COUNT_SW_PAGE_FAULTS_MIN,
				       PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_PAGE_FAULTS };
	struct mmap_record mmap = { TID,
				    TID,
				    ADDRESS,
				    1 << 20,
				    .prot = PROT_READ | PROT_WRITE,
				    .flags = MAP_PRIVATE,
				    .name = "//anon" };
	struct events *events = &story->recording.events;
	struct record first;
	struct error err;

	*story = (struct story){ .records = OUT_MEMORY };
	story->source = (struct source){ .recording = &story->recording, .next = next_record };
	recording__init(&story->recording);
	for (int i = STACK; i <= ENTRY; i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.config = configs[i],
						.sample_period = 1,
						.sample_id_all = 1,
						.context_switch = 1 };

		attr.sample_type =
			PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			(i == STACK ? PERF_SAMPLE_CALLCHAIN : PERF_SAMPLE_DATA_PAGE_SIZE);
		events__add_id(events, events__add(events, &attr, NULL), i + 1);
	}
	ck_assert_int_eq(events__prepare(events, &err), 0);
	first = stamp(story, ENTRY, 1, 0);
	encode__mmap(&story->records, &first, PERF_RECORD_MISC_USER, &mmap);
}

static void story__exit(struct story *story)
{
	vec__exit(&story->faults);
	vec__exit(&story->causes);
	out__exit(&story->records);
	recording__exit(&story->recording);
}

static void sized(struct story *story, int event, u64 time, s32 cpu, u64 page_size)
{
	static const u64 chain[] = { PERF_CONTEXT_USER, IP, 2 * IP };
	struct sample sample = { IP, ADDRESS, .data_page_size = page_size, .callchain = chain,
				 .callchain_length = ARRAY_SIZE(chain) };
	struct record record = stamp(story, event, time, cpu);

	encode__sample(&story->records, &record, PERF_RECORD_MISC_USER, &sample);
}

static void fires(struct story *story, int event, u64 time, s32 cpu)
{
	sized(story, event, time, cpu, event == ENTRY ? 0 : 4096);
}

static void away(struct story *story, u64 from, s32 from_cpu, u64 to, s32 to_cpu, bool preempted)
{
	struct record out = stamp(story, ENTRY, from, from_cpu),
		      in = stamp(story, ENTRY, to, to_cpu);

	if (from)
		encode__switch(&story->records, &out,
			       &(struct switch_record){ true, preempted, -1, -1 });
	if (to)
		encode__switch(&story->records, &in,
			       &(struct switch_record){ false, false, -1, -1 });
}

static void loses(struct story *story, int event, u64 time, s32 cpu, u64 count, u16 misc)
{
	struct record record = stamp(story, event, time, cpu);
	size_t start = story->records.size;

	encode__lost(&story->records, &record, PERF_RECORD_LOST,
		     &(struct lost_record){ record.id, count });
	((struct perf_event_header *)(story->records.bytes + start))->misc |= misc;
}

static size_t measure(struct story *story)
{
	struct fault_meter *meter;
	struct resolver *resolver;
	const struct fault *fault;
	struct notes notes;
	struct item item;
	struct error err;

	notes__init(&notes, NULL);
	resolver = resolver__new(&story->source, &(struct resolver_options){}, &notes);
	meter = fault_meter__new(resolver, &story->recording, 0, METER_OWN_STACKS, &err);
	while (resolver__next(resolver, &item, &err) > 0)
		fault_meter__take(meter, &item);
	fault_meter__finish(meter);
	story->faults.count = story->causes.count = story->read = 0;
	while ((fault = fault_meter__next(meter))) {
		vec__push(&story->faults, *fault);
		vec__push(&story->causes, fault_case__judge(fault->fault_case).cause);
	}
	story->coverage = fault_meter__coverage(meter);
	fault_meter__delete(meter);
	resolver__delete(resolver);
	notes__exit(&notes);
	return story->faults.count;
}

#define STORY(name)                               \
	struct story name __cleanup(story__exit); \
	story__init(&name)

START_TEST(time_is_split_across_cpus)
{
	STORY(story);

	away(&story, 20, 0, 50, 0, false);
	fires(&story, ENTRY, 100, 0);
	away(&story, 110, 0, 410, 1, false);
	away(&story, 420, 1, 490, 0, true);
	fires(&story, MINOR, 500, 0);
	ck_assert_uint_eq(measure(&story), 1);
	ck_assert_uint_eq(story.faults.items[0].duration_ns, 400);
	ck_assert_uint_eq(story.faults.items[0].off_cpu.blocked_ns, 300);
	ck_assert_uint_eq(story.faults.items[0].off_cpu.preempted_ns, 70);
	ck_assert_uint_eq(story.faults.items[0].wait_ns[WAIT_RUNNING], 30);
}
END_TEST

START_TEST(an_interrupted_wait_is_unfinished)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	fires(&story, ENTRY, 900, 0);
	fires(&story, MINOR, 950, 0);
	ck_assert_uint_eq(measure(&story), 1);
	ck_assert_uint_eq(story.faults.items[0].duration_ns, 50);
	ck_assert_uint_eq(story.coverage.unfinished, 1);
}
END_TEST

START_TEST(no_pair_spans_a_loss)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	loses(&story, ENTRY, 900, 0, 2, 0);
	fires(&story, MINOR, 900, 0);
	ck_assert_uint_eq(measure(&story), 0);
	ck_assert_uint_eq(story.coverage.lost, 2);
	ck_assert_uint_eq(story.coverage.unfinished, 0);
}
END_TEST

/* The thread ends one fault on CPU 1 and begins the next there, and CPU 1 says so only later. */
START_TEST(no_pair_spans_a_loss_that_is_reported_late)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	away(&story, 110, 0, 0, 0, false);
	loses(&story, ENTRY, 200, 1, 0, BLIND_SPELL_BEGINS);
	away(&story, 0, 0, 800, 0, false);
	fires(&story, MINOR, 900, 0);
	loses(&story, ENTRY, 950, 1, 0, 0);
	loses(&story, ENTRY, 990, 1, 4, 0);
	ck_assert_uint_eq(measure(&story), 0);
}
END_TEST

START_TEST(losses_elsewhere_cost_no_fault)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	loses(&story, ENTRY, 110, 1, 0, BLIND_SPELL_BEGINS);
	loses(&story, ENTRY, 120, 1, 4, 0);
	loses(&story, STACK, 130, 0, 9, 0);
	fires(&story, MINOR, 140, 0);
	ck_assert_uint_eq(measure(&story), 1);
	ck_assert_uint_eq(story.faults.items[0].stack.id, STACK_EMPTY);
}
END_TEST

START_TEST(a_stack_joins_its_own_fault_in_either_order)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	fires(&story, STACK, 110, 0);
	fires(&story, MINOR, 110, 0);
	fires(&story, ENTRY, 200, 0);
	fires(&story, MINOR, 210, 0);
	fires(&story, ENTRY, 300, 0);
	fires(&story, MINOR, 310, 0);
	fires(&story, STACK, 320, 0);
	ck_assert_uint_eq(measure(&story), 3);
	ck_assert_uint_ne(story.faults.items[0].stack.id, STACK_EMPTY);
	ck_assert_uint_eq(story.faults.items[1].stack.id, STACK_EMPTY);
	ck_assert_uint_eq(story.faults.items[2].stack.id, story.faults.items[0].stack.id);
}
END_TEST

static const char *cause_of(struct story *story, size_t index)
{
	return fault_cause__name(story->causes.items[index]);
}

START_TEST(a_cause_is_unknown_where_the_evidence_allows_two)
{
	STORY(story);

	fires(&story, ENTRY, 100, 0);
	fires(&story, MINOR, 110, 0);
	sized(&story, ENTRY, 200, 0, 4096);
	fires(&story, MINOR, 210, 0);
	fires(&story, ENTRY, 300, 0);
	fires(&story, MAJOR, 310, 0);
	fires(&story, ENTRY, 400, 0);
	fires(&story, MINOR, 410, 0);
	recording__set_fact(&story.recording, FACT_SWAP_INS, 0);
	ck_assert_uint_eq(measure(&story), 4);
	ck_assert_str_eq(cause_of(&story, 0), "first-touch");
	ck_assert_str_eq(cause_of(&story, 1), "copy-on-write");
	ck_assert_str_eq(cause_of(&story, 2), "unknown");
	ck_assert_str_eq(cause_of(&story, 3), "first-touch");

	/* The machine's NUMA faults take nothing from a copy that the page's history explains. */
	recording__set_fact(&story.recording, FACT_NUMA_FAULTS, 5);
	recording__set_fact(&story.recording, FACT_SWAP_INS, 5);
	ck_assert_uint_eq(measure(&story), 4);
	ck_assert_str_eq(cause_of(&story, 1), "copy-on-write");
	ck_assert_str_eq(cause_of(&story, 2), "swap-in");
	ck_assert_str_eq(cause_of(&story, 3), "swap-in");
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, time_is_split_across_cpus);
	tcase_add_test(tests, an_interrupted_wait_is_unfinished);
	tcase_add_test(tests, no_pair_spans_a_loss);
	tcase_add_test(tests, no_pair_spans_a_loss_that_is_reported_late);
	tcase_add_test(tests, losses_elsewhere_cost_no_fault);
	tcase_add_test(tests, a_stack_joins_its_own_fault_in_either_order);
	tcase_add_test(tests, a_cause_is_unknown_where_the_evidence_allows_two);
}
