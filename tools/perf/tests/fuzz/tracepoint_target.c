// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recorded format, a NUL, and a sample's raw data. What this tries is our judgement of what
 * libtraceevent can be given.
 */
#include "event/tracing_internal.h"
#include "tests/fuzz/fuzz.h"

static char *name_function(void *name, unsigned long long *address, char **module)
{
	*module = NULL;
	return *address & 1 ? NULL : name;
}

static void print(const struct tracepoint *tracepoint, struct cursor raw)
{
	struct sample sample = { .raw = raw.at, .raw_size = min_u64(raw.left, RECORD_SIZE_MAX) };
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	const struct tracepoint_field *field;
	u64 value;

	tracepoint__print(tracepoint, &sample, &out);
	for (size_t i = 0; (field = tracepoint__field_at(tracepoint, i)); i++) {
		tracepoint_field__print(field, &sample, &out);
		tracepoint_field__number(field, &sample, &value);
		tracepoint_field__element(field, &sample, 1, &value);
	}
}

void fuzz__tracepoint(struct cursor input)
{
	char *text __autofree = fuzz__take_text(&input);
	struct notes notes __cleanup(notes__exit);
	struct tracing *tracing = tracing__new();
	struct error err = {};

	notes__init(&notes, NULL);
	tracing->notes = &notes;
	tracing__set_headers(tracing, NULL, NULL, "0x1 : \"one\\n\"\n");
	tracing__set_resolver(tracing, name_function, "function");
	fuzz__check_result(tracing__add_recorded(tracing, "test", text, &err), &err);
	vec__for_each(&tracing->tracepoints, tracepoint)
		print(*tracepoint, input);
	tracing__delete(tracing);
}
