// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "aggregate/decay.h"
#include "report/text.h"
#include "story.h"
#include "unit.h"

#define USER PERF_RECORD_MISC_USER
#define CODE 0x10000

/* Unit tests are built with AddressSanitizer, which keeps the count. */
size_t __sanitizer_get_current_allocated_bytes(void);

/* A story that is read while it is told, as a live one is. */
struct live_story {
	struct story story;
	struct source source;
	size_t read;
	struct stream *stream;
	struct aggregator *aggregator;
	struct decay decay;
};

static int next_record(struct source *source, struct record *record,
		       struct error *err __maybe_unused)
{
	struct live_story *live = container_of(source, struct live_story, source);
	struct out *records = &live->story.records;

	if (live->read == records->size) {
		live->read = records->size = 0;
		return 0;
	}
	ck_assert(record__identify(record, (void *)(records->bytes + live->read),
				   &source->recording->events));
	live->read += record->header->size;
	return 1;
}

static void begin(struct live_story *live, struct aggregator_options options)
{
	struct story *story = &live->story;
	struct error err;

	*live = (struct live_story){
		.source = { .recording = &story->recording, .next = next_record },
	};
	story__init(story);
	story->notes.quiet = true;
	story__event(story, "cycles",
		     (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN });
	story->resolver = resolver__new(&live->source, &story->options, &story->notes);
	live->stream = sample_stream__new(story->resolver, &story->recording, NULL, false);
	live->aggregator = aggregator__new(live->stream, &options, &story->notes, &err);
	ck_assert_msg(live->aggregator && !decay__init(&live->decay, live->aggregator, &err), "%s",
		      err.message);
}

static void end(struct live_story *live)
{
	decay__exit(&live->decay);
	aggregator__delete(live->aggregator);
	live->stream->close(live->stream);
	story__exit(&live->story);
}

static void step(struct live_story *live, u32 parts)
{
	struct error err;

	ck_assert_int_eq(aggregator__run(live->aggregator, &err), 0);
	decay__step(&live->decay, parts);
}

static void start_process(struct story *story, s32 pid, const char *name)
{
	char *path __autofree = xasprintf("/absent/%s", name);

	story__thread(story, pid, pid);
	story__comm(story, name, true);
	story__map(story, USER, path, CODE, 0x100000, PROT_EXEC);
}

static void sample(struct story *story, u64 offset, u64 caller, u64 period)
{
	const u64 chain[] = { PERF_CONTEXT_USER, CODE + offset, CODE + caller };

	story__sample(story, USER,
		      (struct sample){ .ip = CODE + offset,
				       .period = period,
				       .callchain = chain,
				       .callchain_length = ARRAY_SIZE(chain) });
}

/* The report's text with no blank space, to be freed. */
static char *print(struct live_story *live)
{
	struct out out = OUT_MEMORY;
	size_t kept = 0;

	report__print(&out, live->aggregator,
		      &(struct report_style){ .separator = "|", .quiet = true });
	for (const char *at = out__terminate(&out); *at; at++) {
		if (*at != ' ' && *at != '\n')
			out.bytes[kept++] = *at;
	}
	out.bytes[kept] = '\0';
	return out.bytes;
}

static void expect(struct live_story *live, const char *rows)
{
	char *text __autofree = print(live);

	ck_assert_str_eq(text, rows);
}

#define FLAT(list)                    \
	((struct aggregator_options){ \
		.layout.fields = list, .graphs = CHOICE_NO, .no_children = true })

START_TEST(an_eighth_goes_at_each_step)
{
	struct live_story live;

	begin(&live, FLAT("period,pid,dso"));
	start_process(&live.story, 10, "old");
	sample(&live.story, 1, 2, 6400);
	step(&live, 7);
	expect(&live, "6400|10:old|old");
	start_process(&live.story, 11, "new");
	sample(&live.story, 1, 2, 6000);
	step(&live, 7);
	expect(&live, "6000|11:new|new5600|10:old|old");
	step(&live, DECAY_PARTS);
	expect(&live, "6000|11:new|new5600|10:old|old");
	sample(&live.story, 1, 2, 5);
	step(&live, 0);
	expect(&live, "5|11:new|new");
	for (int i = 0; i < 100; i++)
		step(&live, 7);
	expect(&live, "");
	end(&live);
}
END_TEST

START_TEST(many_small_sums_fade_like_one_large_one)
{
	struct live_story live;
	char *text __autofree = NULL;

	begin(&live, FLAT("comm,overhead"));
	start_process(&live.story, 10, "many");
	for (int i = 0; i < 8000; i++)
		sample(&live.story, i, 0, 1);
	start_process(&live.story, 11, "one");
	for (int i = 0; i < 8000; i++)
		sample(&live.story, 1, 0, 1);
	for (int i = 0; i < 6; i++)
		step(&live, 7);
	text = print(&live);
	ck_assert_double_eq_tol(strtod(text + strlen("many|"), NULL), 50, 1);
	end(&live);
}
END_TEST

START_TEST(a_sweep_changes_no_row_and_no_graph)
{
	struct live_story live;
	char *before __autofree = NULL;

	begin(&live, (struct aggregator_options){});
	start_process(&live.story, 10, "gone");
	for (int i = 0; i < 50; i++)
		sample(&live.story, i, 100 + i, 1);
	step(&live, 0);
	start_process(&live.story, 10, "kept");
	sample(&live.story, 0x10, 0x21, 30);
	sample(&live.story, 0x10, 0x31, 10);
	/* Only the samples now hold on to the binary and to the name. */
	start_process(&live.story, 10, "next");
	step(&live, 0);
	before = print(&live);
	ck_assert_ptr_nonnull(strstr(
		before, "100.00%|100.00%|kept|kept|[.]0x0000000000000010||--75.00%--0x10021"));
	ck_assert_ptr_null(strstr(before, "gone"));
	step(&live, DECAY_PARTS);
	expect(&live, before);
	end(&live);
}
END_TEST

/* Nothing repeats: not the ID, the name, the binary, the JIT's code or the unmapped address. */
static void live_briefly(struct story *story, s32 pid)
{
	char *name __autofree = xasprintf("job%d", pid);

	start_process(story, pid, name);
	story__map(story, USER, "//anon", CODE + 0x100000, 0x1000, PROT_EXEC);
	sample(story, pid, 2, 250000);
	sample(story, 0x100000, 0x200000 + pid, 250000);
	story__end_thread(story);
}

START_TEST(memory_stays_flat_as_processes_come_and_go)
{
	size_t early = 0, late = 0;
	struct live_story live;
	s32 pid = 100;

	begin(&live, (struct aggregator_options){
			     .layout = { .sort = "comm,pid,dso,sym", .threads = true } });
	for (int i = 0; i < 120; i++) {
		size_t *peak = i < 40 ? &early : &late;

		for (int j = 0; j < 100; j++)
			live_briefly(&live.story, pid++);
		step(&live, 6);
		*peak = max_u64(*peak, __sanitizer_get_current_allocated_bytes());
	}
	/* Keeping a mere 16 bytes of each process would be more. */
	ck_assert_uint_lt(late, early + 16 * 80 * 100);
	end(&live);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, an_eighth_goes_at_each_step);
	tcase_add_test(tests, many_small_sums_fade_like_one_large_one);
	tcase_add_test(tests, a_sweep_changes_no_row_and_no_graph);
	tcase_add_test(tests, memory_stays_flat_as_processes_come_and_go);
}
