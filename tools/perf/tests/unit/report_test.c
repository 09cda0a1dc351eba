// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "event/tracing.h"
#include "report/text.h"
#include "story.h"
#include "unit.h"

#define USER PERF_RECORD_MISC_USER

static void begin(struct story *story, u64 sample_type)
{
	story__init(story);
	story__event(story, "cycles", (struct perf_event_attr){ .sample_type = sample_type });
	story__thread(story, 10, 10);
	story__comm(story, "prog", false);
	story__map(story, USER, "/absent/prog", 0x1000, 0x1000, PROT_EXEC);
}

static void print_report(struct out *out, struct story *story, struct aggregator_options options,
			 struct report_style style)
{
	struct aggregator *aggregator;
	struct stream *stream;
	struct error err;

	story__open(story);
	stream = sample_stream__new(story->resolver, story->source->recording, NULL, false);
	aggregator = aggregator__new(stream, &options, &story->notes, &err);
	ck_assert_msg(aggregator && !aggregator__run(aggregator, &err), "%s", err.message);
	report__print(out, aggregator, &style);
	aggregator__note_gaps(aggregator, &story->notes);
	aggregator__delete(aggregator);
	stream->close(stream);
	out__terminate(out);
}

/* The rows with the fields that @options name, joined by | and without padding. It ends the story. */
static void expect(struct story *story, struct aggregator_options options, const char *rows)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	size_t kept = 0;

	print_report(&out, story, options,
		     (struct report_style){ .separator = "|", .quiet = true });
	for (const char *at = out.bytes; *at; at++) {
		if (*at != ' ' && (*at != '\n' || (kept && out.bytes[kept - 1] != '\n')))
			out.bytes[kept++] = *at;
	}
	out.bytes[kept] = '\0';
	ck_assert_str_eq(out.bytes, rows);
	story__exit(story);
}

#define FIELDS(list, ...) ((struct aggregator_options){ .layout.fields = list, __VA_ARGS__ })

/* Four samples, at 1.004 s and then each millisecond. */
static void tell_of_memory(struct story *story)
{
	static const struct {
		s32 tid, cpu;
		u64 period, weight, address, page_size;
	} samples[] = {
		{ 10, 0, 10, 7, 0x8010, 4096 },
		{ 10, 1, 20, 7, 0x8010, 4096 },
		{ 11, 1, 30, 50, 0x8020, 2 << 20 },
		{ 11, 3, 40, 0, 0x4, 0 },
	};

	begin(story, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE |
			     PERF_SAMPLE_PHYS_ADDR);
	story__map(story, USER, "[heap]", 0x8000, 0x1000, PROT_READ);
	story->recording.first_sample_time = story->stamp.time + NSEC_PER_MSEC;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		story__thread(story, 10, samples[i].tid);
		story->stamp.cpu = samples[i].cpu;
		story__sample(story, i == 3 ? PERF_RECORD_MISC_KERNEL : USER,
			      (struct sample){ .ip = 0x1100,
					       .period = samples[i].period,
					       .weight = samples[i].weight,
					       .address = samples[i].address,
					       .physical_address = samples[i].address & ~0xff,
					       .data_page_size = samples[i].page_size });
	}
	story->recording.last_sample_time = story->stamp.time;
}

static const struct {
	struct aggregator_options options;
	const char *rows;
} memory_reports[] = {
#define CASE(list, rows, ...)                                \
	{                                                    \
		{ .layout.fields = list, __VA_ARGS__ }, rows \
	}
	CASE("overhead,cpu", "50.00%|001\n40.00%|003\n10.00%|000\n"),
	CASE("period,tid", "70|11::11\n30|10:prog\n"),
	CASE("sample,tgid", "4|10:prog\n"),
	CASE("weight,local_weight,sample", "50|50|1\n14|7|2\n0|0|1\n"),
	CASE("daddr,period", "0x4|40\n0x8010|30\n0x8020|30\n"),
	CASE("phys_daddr,period", "0|40\n0x8000|60\n"),
	CASE("dso_daddr,period", "[heap]|60\n[unknown]|40\n"),
	CASE("symbol_daddr",
	     "[k]0x0000000000000004\n[.]0x0000000000008010\n[.]0x0000000000008020\n"),
	CASE("data_page_size,sample", "N/A|1\n4K|2\n2M|1\n"),
	CASE("overhead_sys,overhead_us", "40.00%|60.00%\n"),
	CASE("dso,sym,srcline,addr",
	     "prog|[.]0x0000000000000100|prog[100]|0x1100\n[unknown]|[k]0x0000000000001100|??:0|0x1100\n"),
	CASE("period,dso_daddr", "64|[heap]\n1|[unknown]\n", .by_weight = true),
	CASE("overhead,cpu", "55.56%|001\n44.44%|003\n", .filter.cpus = "1,2-3"),
	CASE("overhead,cpu", "40.00%|003\n30.00%|001\n", .filter.tids = "11"),
	CASE("overhead,cpu", "66.67%|001\n33.33%|000\n", .filter.comms = "prog", .relative = true),
	CASE("overhead,dso", "60.00%|prog\n", .filter.dsos = "/absent/prog"),
	CASE("period", "", .filter.pids = "11"),
	CASE("period", "50\n", .filter.times = "1.005,1.006"),
	CASE("period", "70\n", .filter.times = "50%/2"),
};

START_TEST(keys_and_filters)
{
	struct story story;

	tell_of_memory(&story);
	expect(&story, memory_reports[_i].options, memory_reports[_i].rows);
}

static const char open_format[] =
	"name: open\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:char path[8];\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:unsigned int mode;\toffset:16;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"path=%s mode=%s\", REC->path, "
	"__print_symbolic(REC->mode, { 1, \"read\" }, { 2, \"write\" })\n";

static const char *const trace_reports[][2] = {
	{ NULL, "66.67%|path=abmode=read\n33.33%|path=cmode=write\n" },
	{ "mode", "66.67%|read\n33.33%|write\n" },
	{ "open.mode/raw,fs:open.path", "66.67%|1|ab\n33.33%|2|c\n" },
	{ "trace_fields", "66.67%|ab|read\n33.33%|c|write\n" },
};

START_TEST(tracepoint_fields)
{
	struct {
		u16 type;
		u8 common[6];
		char path[8];
		u32 mode;
	} raws[] = { { 7, {}, "a b", 1 }, { 7, {}, "c", 2 }, { 7, {}, "a b", 1 } };
	struct story story;
	struct error err;

	story__init(&story);
	ck_assert(tracing__add_format(story.recording.events.tracing, "fs", open_format, &err));
	story__event(&story, "fs:open",
		     (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
					       .config = 7,
					       .sample_type = PERF_SAMPLE_RAW });
	for (size_t i = 0; i < ARRAY_SIZE(raws); i++)
		story__sample(
			&story, USER,
			(struct sample){ .raw = (u8 *)&raws[i], .raw_size = sizeof(raws[i]) });
	expect(&story, (struct aggregator_options){ .layout.sort = trace_reports[_i][0] },
	       trace_reports[_i][1]);
}

START_TEST(branches_are_counted_one_by_one)
{
	const struct sample_branch branches[] = {
		{ 0x1010, 0x1020, 5 << 4 | 2 },
		{ 0x1030, 0x9000, 1 },
		{ 0x1010, 0x1020, 5 << 4 | 2 },
	};
	struct story story;

	begin(&story, PERF_SAMPLE_BRANCH_STACK);
	story__sample(&story, USER,
		      (struct sample){ .period = 99, .branches = branches, .branch_count = 3 });
	if (_i)
		expect(&story, FIELDS("period", .branches = CHOICE_NO), "99\n");
	else
		expect(&story, FIELDS("period,srcline_from,dso_to,mispredict,cycles"),
		       "2|prog[10]|prog|N|5\n1|prog[30]|[unknown]|Y|-\n");
}

START_TEST(names_stay_text_and_in_their_column)
{
	struct story story;

	begin(&story, 0);
	story__comm(&story, "a|\n\033[m", false);
	story__sample(&story, USER, (struct sample){ .ip = 0x1000 });
	expect(&story, FIELDS("comm,sample"), "a.\\x0a\\x1b[m|1\n");
}

/* A recorder may tell of one loss both as it happens and at the end. */
START_TEST(lost_samples_are_told_once)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct story story;

	begin(&story, 0);
	encode__lost(&story.records, &story.stamp, PERF_RECORD_LOST,
		     &(struct lost_record){ 100, 5 });
	encode__lost(&story.records, &story.stamp, PERF_RECORD_LOST_SAMPLES,
		     &(struct lost_record){ 100, 8 });
	print_report(&out, &story, (struct aggregator_options){}, (struct report_style){});
	ck_assert(strstr(out.bytes, "# Total Lost Samples: 8\n"));
	ck_assert(strstr(story__notes(&story), "8 samples were lost"));
	ck_assert(strstr(story__notes(&story), "no samples"));
	story__exit(&story);
}

/*
 * The naive model of call graphs. Frames are the digits 1 to 4, so that chains recurse a lot, and
 * a chain is a string of them in the direction of the graph.
 */
#define MODEL_SAMPLES 300
#define MODEL_DEPTH 7

struct model_sample {
	char self;
	char chain[MODEL_DEPTH + 1];
	u64 period;
};

/* What the sample adds to the graph of @row; NULL if it does not count there. */
static const char *model_part(const struct model_sample *sample, char row, bool children)
{
	if (sample->self == row)
		return sample->chain;
	return children ? strchr(sample->chain, row) : NULL;
}

static void tell_model(struct story *story, struct model_sample *samples, bool inward)
{
	u64 seed = 11;

	for (int i = 0; i < MODEL_SAMPLES; i++) {
		u64 ips[MODEL_DEPTH], count = unit__random(&seed) % (MODEL_DEPTH + 1);
		u64 ip = 1 + unit__random(&seed) % 4;

		for (u64 depth = 0; depth < count; depth++) {
			/* Most chains start at the sample's own address. */
			ips[depth] = depth || i % 5 == 0 ? 1 + unit__random(&seed) % 4 : ip;
			samples[i].chain[inward ? count - 1 - depth : depth] = '0' + ips[depth];
		}
		samples[i].self = '0' + ip;
		samples[i].period = 1 + unit__random(&seed) % 1000;
		story__sample(story, USER,
			      (struct sample){ .ip = ip,
					       .period = samples[i].period,
					       .callchain = ips,
					       .callchain_length = count });
	}
}

/* Checks a line "PERIOD 0x1;0x2" of @row against the model, and gives the period. */
static u64 check_folded(const char *line, const struct model_sample *samples, char row,
			bool children)
{
	char chain[MODEL_DEPTH + 1] = {}, *at;
	u64 period = strtoull(line, &at, 10), expected = 0;

	for (int depth = 0; (at = strchr(at, 'x')); depth++)
		chain[depth] = *++at;
	for (int i = 0; i < MODEL_SAMPLES; i++) {
		const char *part = model_part(&samples[i], row, children);

		expected += part && !strcmp(part, chain) ? samples[i].period : 0;
	}
	ck_assert_msg(period == expected, "row %c: %s should be %llu", row, line, expected);
	return period;
}

START_TEST(children_and_graphs_follow_a_naive_model)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct model_sample samples[MODEL_SAMPLES] = {};
	bool inward = _i & 1, children = _i & 2;
	u64 total = 0, shown = 0, expected = 0;
	struct story story;
	char row = 0, *rest;

	begin(&story, PERF_SAMPLE_CALLCHAIN);
	tell_model(&story, samples, inward);
	print_report(
		&out, &story,
		(struct aggregator_options){ .layout.sort = "sym",
					     .no_children = !children,
					     .inward = inward ? CHOICE_YES : CHOICE_NO },
		(struct report_style){ .graph = { .form = GRAPH_FOLDED, .value = GRAPH_PERIOD },
				       .quiet = true });
	for (int i = 0; i < MODEL_SAMPLES; i++)
		total += samples[i].period;
	rest = out.bytes;
	for (char *line; (line = text__next(&rest, "\n"));) {
		u64 counted = 0;

		if (!strchr(line, '%')) {
			shown += check_folded(line, samples, row, children);
			continue;
		}
		row = line[strlen(line) - 1];
		for (int i = 0; i < MODEL_SAMPLES; i++) {
			const char *part = model_part(&samples[i], row, children);

			counted += part ? samples[i].period : 0;
			expected += part && *part ? samples[i].period : 0;
		}
		ck_assert_double_eq_tol(strtod(line, NULL), percent_of(counted, total), 0.006);
	}
	ck_assert_uint_gt(shown, total / 2);
	ck_assert_uint_eq(shown, expected);
	story__exit(&story);
}

void unit__add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, keys_and_filters, 0, ARRAY_SIZE(memory_reports));
	tcase_add_loop_test(tests, tracepoint_fields, 0, ARRAY_SIZE(trace_reports));
	tcase_add_loop_test(tests, branches_are_counted_one_by_one, 0, 2);
	tcase_add_test(tests, names_stay_text_and_in_their_column);
	tcase_add_test(tests, lost_samples_are_told_once);
	tcase_add_loop_test(tests, children_and_graphs_follow_a_naive_model, 0, 4);
}
