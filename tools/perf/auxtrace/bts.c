// SPDX-License-Identifier: GPL-2.0-only
/* The records of Intel BTS and of swtrace are the branches themselves. */
#include "auxtrace/decoder.h"
#include "perfdata/branch_trace.h"

static bool recognise(const struct recording *recording, struct trace_setup *setup)
{
	const struct event *tracer = branch_trace__find_tracer(recording);

	setup->tracer = tracer ? recording->events.list.items[tracer->index] : NULL;
	return tracer;
}

static void *create(struct decoder_context *context)
{
	return context;
}

static void destroy(void *state __maybe_unused)
{
}

static void open_segment(void *state __maybe_unused, const struct trace_span *first __maybe_unused)
{
}

static bool decode(void *state, struct trace_steps *steps)
{
	const struct decoder_context *context = state;
	u8 bytes[STEP_BATCH * BRANCH_RECORD_SIZE];
	size_t size = trace_queue__read(context->queue, bytes, sizeof(bytes));
	struct cursor records = cursor__over(bytes, size);

	records.swapped = context->recording->file.swapped;
	while (records.left >= BRANCH_RECORD_SIZE) {
		u64 from = cursor__u64(&records), to = cursor__u64(&records);

		cursor__u64(&records);
		if (from || to)
			vec__push(steps,
				  { STEP_BRANCH, .tid = -1, .cpu = -1, .from = from, .to = to });
	}
	return size == sizeof(bytes);
}

const struct trace_decoder bts_decoder = {
	.name = "BTS",
	.library = LIBRARY_COUNT,
	.comes_in_order = true,
	.recognise = recognise,
	.create = create,
	.destroy = destroy,
	.open_segment = open_segment,
	.decode = decode,
};
