// SPDX-License-Identifier: GPL-2.0-only
/* Records are decoded as they were encoded, and come out of the order as a sort would give them. */
#include <sys/mman.h>

#include "event/encode.h"
#include "event/tracing.h"
#include "perfdata/order.h"
#include "tests/unit/unit.h"

#define STAMP_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static struct event *add_event(struct events *events, u64 sample_type, u64 id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.sample_type = sample_type,
		.sample_period = 77,
		.sample_id_all = 1,
		.sample_regs_user = 5,
		.sample_regs_intr = 5,
	};
	struct event *event = events__add(events, &attr, NULL);

	events__add_id(events, event, id);
	return event;
}

START_TEST(samples_of_any_layout_decode_as_they_were_encoded)
{
	static const u64 words[] = { 11, 22, 33 };
	static const struct sample_branch branch = { 1, 2, 3 };
	const struct sample whole = {
		.ip = 1,
		.address = 2,
		.stream_id = 3,
		.period = 4,
		.weight = 5,
		.data_source = 6,
		.physical_address = 7,
		.data_page_size = 8,
		.code_page_size = 9,
		.transaction = 10,
		.cgroup = 11,
		.read = words,
		.read_words = 1,
		.callchain = words,
		.callchain_length = 3,
		.raw = (const u8 *)"raw",
		.raw_size = 4,
		.branches = &branch,
		.branch_count = 1,
		.user_registers = { 2, 5, words },
		.interrupt_registers = { 2, 5, words + 1 },
		.user_stack = (const u8 *)words,
		.user_stack_size = 20,
	};
	u64 seed = _i, type = (unit__random(&seed) >> 20) % PERF_SAMPLE_MAX & ~PERF_SAMPLE_AUX;
	struct out first __cleanup(out__exit) = OUT_MEMORY,
			 second __cleanup(out__exit) = OUT_MEMORY;
	struct events events __cleanup(events__exit);
	struct record stamp = { .time = 1000, .id = 9, .pid = 5, .tid = 6, .cpu = 7 }, record;
	struct perf_event_header *header;
	struct sample sample;

	events__init(&events);
	stamp.event = add_event(&events, type, stamp.id);
	encode__sample(&first, &stamp, PERF_RECORD_MISC_USER, &whole);
	header = (void *)first.bytes;
	ck_assert(record__identify(&record, header, &events) && sample__decode(&sample, &record));
	ck_assert_int_eq(record.tid, type & PERF_SAMPLE_TID ? 6 : -1);
	ck_assert_uint_eq(sample.period, type & PERF_SAMPLE_PERIOD ? 4 : 77);
	ck_assert_uint_eq(sample.code_page_size, type & PERF_SAMPLE_CODE_PAGE_SIZE ? 9 : 0);
	encode__sample(&second, &record, PERF_RECORD_MISC_USER, &sample);
	ck_assert_uint_eq(first.size, second.size);
	ck_assert_mem_eq(first.bytes, second.bytes, first.size);

	while (--header->size >= sizeof(*header))
		ck_assert(!record__identify(&record, header, &events) ||
			  !sample__decode(&sample, &record));
}
END_TEST

START_TEST(the_id_in_a_record_chooses_its_event)
{
	const struct mmap_record given = { .pid = 3,
					   .start = 4096,
					   .length = 8192,
					   .build_id = { 2, { 0xab, 0xcd } },
					   .prot = PROT_EXEC,
					   .name = "/bin/true" };
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct events events __cleanup(events__exit);
	struct mmap_record mmap;
	struct record record;
	struct error err;

	events__init(&events);
	add_event(&events, PERF_SAMPLE_IDENTIFIER | STAMP_FIELDS, 10);
	add_event(&events, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME, 20);
	ck_assert_int_eq(events__prepare(&events, &err), 0);

	/* A made-up record has ID 0, and the first event's layout. */
	for (u64 index = 0; index < 2; index++) {
		struct record stamp = { .event = events.list.items[index],
					.id = 20 * index,
					.time = index };

		out.size = 0;
		encode__mmap(&out, &stamp, PERF_RECORD_MISC_USER, &given);
		ck_assert(record__identify(&record, (void *)out.bytes, &events));
		ck_assert(record.event == stamp.event && record.time == stamp.time);
		ck_assert(record__mmap(&record, &mmap));
		ck_assert_str_eq(mmap.name, given.name);
		ck_assert(mmap.build_id.size == 2 && mmap.build_id.bytes[1] == 0xcd);
	}
	out.size = 0;
	encode__sample(&out, &(struct record){ .event = record.event, .id = 30 }, 0,
		       &(struct sample){});
	ck_assert(!record__identify(&record, (void *)out.bytes, &events));

	add_event(&events, PERF_SAMPLE_IP | PERF_SAMPLE_ID, 30);
	ck_assert_int_eq(events__prepare(&events, &err), -1);
}
END_TEST

START_TEST(the_order_is_a_stable_sort)
{
	struct events events __cleanup(events__exit);
	u64 seed = _i, added = 0, taken = 0, last_time = 0, last_number = 0;
	struct record stamp = {}, record;
	struct order *order;
	struct error err;

	events__init(&events);
	stamp.event = add_event(&events, PERF_SAMPLE_IP | PERF_SAMPLE_TIME, 1);
	order = order__new(&events);
	for (u64 round = 0; round <= 20; round++) {
		u64 limit = round < 20 ? 50 * round : U64_MAX;
		struct out batch = OUT_MEMORY;
		struct sample sample;

		for (u64 count = 1 + unit__random(&seed) % 60; count; count--) {
			stamp.time = 50 * round + unit__random(&seed) % 120;
			encode__sample(&batch, &stamp, 0, &(struct sample){ .ip = ++added });
		}
		ck_assert_int_eq(order__add(order, batch.bytes, batch.size, &err), 0);
		for (; order__next(order, limit, &record); taken++) {
			ck_assert(sample__decode(&sample, &record) && record.time <= limit);
			ck_assert(record.time > last_time ||
				  (record.time == last_time && sample.ip > last_number));
			last_time = record.time;
			last_number = sample.ip;
		}
	}
	ck_assert_uint_eq(taken, added);
	ck_assert_uint_eq(order__held(order), 0);
	order__delete(order);
}
END_TEST

START_TEST(tracepoint_fields_stay_inside_the_raw_data)
{
	static const char format[] =
		"name: demo\nID: 3\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n"
		"\tfield:__data_loc char[] name;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		"print fmt: \"%hd %s\", REC->delta, __get_str(name)\n";
	u16 raw[] = { 3, -2, 8, 3, 'a' | '\n' << 8, 0 };
	struct sample sample = { .raw = (const u8 *)raw, .raw_size = sizeof(raw) };
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct tracing *tracing = tracing__new();
	const struct tracepoint *tracepoint;
	struct error err;
	u64 value;

	tracepoint = tracing__add_format(tracing, "test", format, &err);
	ck_assert(tracepoint && tracepoint == tracing__find(tracing, 3));
	ck_assert(
		tracepoint_field__number(tracepoint__field(tracepoint, "delta"), &sample, &value));
	ck_assert_int_eq((s64)value, -2);
	tracepoint__print(tracepoint, &sample, &out);
	ck_assert_str_eq(out__terminate(&out), "-2 a\\x0a");

	out.size = 0;
	raw[2] = 60000;
	tracepoint__print(tracepoint, &sample, &out);
	ck_assert_str_eq(out__terminate(&out), "-2 ");
	sample.raw_size = 3;
	ck_assert(!tracepoint_field__number(tracepoint__field_at(tracepoint, 0), &sample, &value));
	ck_assert(!tracing__add_format(tracing, "test", "name: cut", &err));
	tracing__delete(tracing);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, samples_of_any_layout_decode_as_they_were_encoded, 0, 40);
	tcase_add_test(tests, the_id_in_a_record_chooses_its_event);
	tcase_add_loop_test(tests, the_order_is_a_stable_sort, 0, 3);
	tcase_add_test(tests, tracepoint_fields_stay_inside_the_raw_data);
}
