// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded recordings through the writer and the reader, as a file and as a pipe, plain and
 * compressed. The model is the list of what was written, sorted by time.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "event/encode.h"
#include "event/put.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "tests/unit/unit.h"

/* The low bits of a test's number choose among the ways, and all of it is the seed. */
#define AS_PIPE 1
#define COMPRESSED 2
#define WAYS 4

#define EVENT_COUNT 3
#define ROUND_NS 1000

struct written {
	u64 time;
	size_t offset, size; /* among the records */
	u64 round;
};

struct model {
	struct recording recording;
	struct out records;
	VEC(struct written) sorted;
	VEC(u64) flushed_sizes; /* of a pipe, after each round */
	u64 seed, deepest;
};

static char folder[] = "/tmp/faultline-round-trip-XXXXXX";
static struct model model;
static struct error err;

static u64 below(u64 bound)
{
	return unit__random(&model.seed) % bound;
}

static void set_up(void)
{
	ck_assert(mkdtemp(folder) && !chdir(folder));
	model = (struct model){ .records = OUT_MEMORY };
	recording__init(&model.recording);
}

static void tear_down(void)
{
	recording__exit(&model.recording);
	out__exit(&model.records);
	vec__exit(&model.sorted);
	vec__exit(&model.flushed_sizes);
	ck_assert(!unlink("out") && !rmdir(folder));
}

static void add_events(void)
{
	static const u64 optional[] = { PERF_SAMPLE_IP,	    PERF_SAMPLE_ADDR,
					PERF_SAMPLE_CPU,    PERF_SAMPLE_CALLCHAIN,
					PERF_SAMPLE_PERIOD, PERF_SAMPLE_WEIGHT };
	struct events *events = &model.recording.events;

	for (u64 id = 1; id <= EVENT_COUNT; id++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.config = id,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			.sample_id_all = 1,
		};

		for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
			attr.sample_type |= below(3) ? optional[i] : 0;
		events__add_id(events, events__add(events, &attr, NULL), id);
	}
	ck_assert(!events__prepare(events, &err));
}

static void encode_any(const struct record *stamp)
{
	static u64 chain[STACK_DEPTH_MAX];
	struct sample sample = { .ip = below(U64_MAX),
				 .address = below(U64_MAX),
				 .callchain = chain };
	char name[40] = {};

	memset(name, 'a' + below(26), 1 + below(sizeof(name) - 1));
	switch (below(8)) {
	case 0:
		encode__comm(&model.records, stamp, &(struct comm_record){ 1, 1, false, name });
		break;
	case 1:
		encode__mmap(&model.records, stamp, PERF_RECORD_MISC_USER,
			     &(struct mmap_record){ .start = sample.ip, .name = name });
		break;
	default:
		sample.callchain_length = below(below(20) ? 4 : model.deepest);
		for (u64 i = 0; i < sample.callchain_length; i++)
			chain[i] = below(1 << 16);
		encode__sample(&model.records, stamp, PERF_RECORD_MISC_USER, &sample);
	}
}

/* A round overlaps the next, as far as the format allows, and many times are equal. */
static void write_round(struct writer *writer, u64 round, u64 most_records)
{
	size_t start = model.records.size;
	struct stat status;

	for (u64 count = 1 + below(most_records); count; count--) {
		struct record stamp = { .id = 1 + below(EVENT_COUNT), .pid = 1, .tid = 1 };
		size_t offset = model.records.size;

		stamp.event = events__by_id(&model.recording.events, stamp.id);
		stamp.time = 1 + round * ROUND_NS + below(2 * ROUND_NS) / 50 * 50;
		encode_any(&stamp);
		vec__push(&model.sorted, (struct written){ stamp.time, offset,
							   model.records.size - offset, round });
	}
	put__end_record(&model.records,
			put__begin_record(&model.records, PERF_RECORD_FINISHED_ROUND, 0));
	ck_assert(!writer__add(writer, model.records.bytes + start, model.records.size - start,
			       &err));
	ck_assert(!writer__flush(writer, &err) && !stat("out", &status));
	vec__push(&model.flushed_sizes, status.st_size);
}

static struct writer *open_writer(int way)
{
	int compression = way & COMPRESSED ? 1 : 0;
	int kept __autoclose = -1, file __autoclose = -1;
	struct writer *writer;

	if (!(way & AS_PIPE))
		return writer__new("out", &model.recording, compression, &err);
	kept = dup(STDOUT_FILENO);
	file = open("out", O_WRONLY | O_CREAT, 0600);
	dup2(file, STDOUT_FILENO);
	writer = writer__new("-", &model.recording, compression, &err);
	dup2(kept, STDOUT_FILENO);
	return writer;
}

static int compare_written(const void *left, const void *right)
{
	const struct written *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->offset, b->offset);
}

static void write_recording(int number, u64 rounds, u64 most_records, u64 deepest)
{
	struct writer *writer;

	model.seed = number;
	model.deepest = deepest;
	add_events();
	writer = open_writer(number);
	ck_assert(writer && !writer__start(writer, &err));
	for (u64 round = 0; round < rounds; round++)
		write_round(writer, round, most_records);
	writer__delete(writer);
	vec__sort(&model.sorted, compare_written);
}

struct reading {
	bool opened, damaged;
	size_t count;
	size_t end; /* all the records before this offset were read, and no other */
	u64 data_offset;
};

static bool is_record(const struct written *written, const struct record *record)
{
	return written->time == record->time && written->size == record->header->size &&
	       !memcmp(model.records.bytes + written->offset, record->header, written->size);
}

/* Whatever is read must be the first records that were written, unchanged, in the model's order. */
static struct reading read_back(void)
{
	struct notes notes __cleanup(notes__exit);
	struct source *source __cleanup(source__close) = NULL;
	struct reading reading = { .opened = true };
	size_t next = 0, before_end = 0;
	struct record record;

	notes__init(&notes, NULL);
	source = reader__open("out", &notes, &err);
	if (!source)
		return (struct reading){};
	while (source->next(source, &record, &err) > 0) {
		if (record.header->type >= RECORD_FIRST_USER_TYPE)
			continue;
		while (next < model.sorted.count && !is_record(&model.sorted.items[next], &record))
			next++;
		if (next == model.sorted.count)
			ck_abort_msg("record %zu is changed or out of order", reading.count);
		reading.end =
			max_u64(reading.end, model.sorted.items[next].offset + record.header->size);
		reading.count++;
		next++;
	}
	vec__for_each(&model.sorted, written)
		before_end += written->offset < reading.end;
	if (before_end != reading.count)
		ck_abort_msg("%zu records were left out", before_end - reading.count);
	reading.damaged = notes.damaged;
	reading.data_offset = source->recording->file.data_offset;
	return reading;
}

START_TEST(what_is_written_is_read_in_the_order_of_time)
{
	struct reading reading;

	write_recording(_i, 12, 400, STACK_DEPTH_MAX - 16);
	reading = read_back();
	ck_assert(reading.opened && !reading.damaged);
	ck_assert_uint_eq(reading.count, model.sorted.count);
}
END_TEST

/* The records that a file of @size bytes is known to hold whole. */
static size_t whole_records(int way, u64 data_offset, u64 size)
{
	size_t count = 0;

	vec__for_each(&model.sorted, written) {
		/* FINISHED_INIT comes first. */
		if (!way)
			count += data_offset + sizeof(struct perf_event_header) + written->offset +
					 written->size <=
				 size;
		else if (way & AS_PIPE)
			count += model.flushed_sizes.items[written->round] <= size;
	}
	return count;
}

START_TEST(a_cut_at_any_offset_loses_only_what_follows)
{
	struct reading whole, longer;
	int way = _i % WAYS;
	size_t counts = 0;

	write_recording(_i, 3, 8, 10);
	longer = whole = read_back();
	for (u64 size = *vec__last(&model.flushed_sizes); size--;) {
		struct reading cut = truncate("out", size) ? whole : read_back();

		/* A pipe that ends between two records looks complete. */
		bool is_noticed = cut.damaged || !cut.opened || (way & AS_PIPE && longer.damaged);

		if (!is_noticed || cut.count > longer.count ||
		    cut.count < whole_records(way, whole.data_offset, size))
			ck_abort_msg("%llu bytes give %zu records, %s", size, cut.count,
				     cut.damaged ? "and a warning" : "and no warning");
		counts += cut.count != longer.count;
		longer = cut;
	}
	/* Records are lost one by one, or where they are compressed, round by round. */
	ck_assert_uint_eq(counts,
			  way & COMPRESSED ? model.flushed_sizes.count : model.sorted.count);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, what_is_written_is_read_in_the_order_of_time, 0, 3 * WAYS);
	tcase_add_loop_test(tests, a_cut_at_any_offset_loses_only_what_follows, 0, WAYS);
}
