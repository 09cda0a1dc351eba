// SPDX-License-Identifier: GPL-2.0-only
/* Finds the code that lacks names and matters, and says in one note what would give them. */
#include "binary/hints.h"
#include "resolve/frames.h"

/* A file is worth a word if this part of all samples is in its nameless code. */
#define NOTABLE_FRACTION 10
#define MOST_LINES 4

struct coverage {
	struct binary *binary;
	u64 named, unnamed; /* distinct frames */
	u64 unnamed_samples;
	bool interprets; /* Python's interpreter loop is among the frames */
};

struct survey {
	struct table positions; /* by binary */
	VEC(struct coverage) list;
	u64 samples;
	bool has_python_names;
};

static void survey_frame(struct survey *survey, const struct known_frame *known)
{
	const char *name = known->symbol ? known->symbol->raw_name : "";
	struct coverage *coverage;
	bool is_new;
	size_t *position = table__get(&survey->positions, &known->frame.binary, &is_new);

	if (is_new) {
		*position = survey->list.count;
		vec__add(&survey->list)->binary = known->frame.binary;
	}
	coverage = &survey->list.items[*position];
	coverage->named += !!known->symbol;
	coverage->unnamed += !known->symbol;
	coverage->unnamed_samples += known->symbol ? 0 : known->samples;
	coverage->interprets |= !!text__after(name, "_PyEval_EvalFrame");
	survey->has_python_names |= !!text__after(name, PYTHON_FUNCTION_PREFIX);
}

static int compare_coverage(const void *left, const void *right)
{
	const struct coverage *a = left, *b = right;

	return compare_u64(b->unnamed_samples, a->unnamed_samples) ?:
		       strcmp(binary__path(a->binary), binary__path(b->binary));
}

static bool lacks_names(const struct survey *survey, const struct coverage *coverage)
{
	/* JIT code matters as a caller too, since that is where the user's own functions are. */
	if (binary__is_jit(coverage->binary))
		return coverage->unnamed > coverage->named;
	return coverage->unnamed_samples > survey->samples / NOTABLE_FRACTION;
}

/* Many processes of one runtime need the same line, which is said once. */
static void add_line(struct out *text, struct names *said, struct out *line)
{
	size_t known = said->count;

	if (!line->size || known == MOST_LINES)
		return;
	names__intern_bytes(said, line->bytes, line->size);
	if (said->count > known)
		out__bytes(text, line->bytes, line->size);
	line->size = 0;
}

void frames__note_unnamed(struct frames *frames, struct notes *notes)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY, line __cleanup(out__exit) = OUT_MEMORY;
	struct names said __cleanup(names__exit) = {};
	struct survey survey = {};

	table__init(&survey.positions, sizeof(struct binary *), sizeof(size_t));
	vec__for_each(&frames->list, known) {
		survey.samples += known->samples;
		if (known->frame.binary && binary__was_asked_for_names(known->frame.binary))
			survey_frame(&survey, frames__named(frames, known - frames->list.items));
	}
	vec__sort(&survey.list, compare_coverage);
	vec__for_each(&survey.list, coverage) {
		if (coverage->interprets && !survey.has_python_names &&
		    binary__is_python(coverage->binary))
			hints__for_python(&line, coverage->binary);
		add_line(&text, &said, &line);
		if (lacks_names(&survey, coverage))
			hints__for_unnamed(&line, coverage->binary);
		add_line(&text, &said, &line);
	}
	if (text.size) {
		text.size--;
		notes__add_lines(notes, &text);
	}
	table__exit(&survey.positions);
	vec__exit(&survey.list);
}
