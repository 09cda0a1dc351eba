// SPDX-License-Identifier: GPL-2.0-only
#include "script/fields.h"

#include "base/text.h"
#include "perfdata/features.h"

#define WHO_AND_WHEN (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define WHERE (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)
#define MEMORY_ACCESS                                                                   \
	(FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_PHYS_ADDR | \
	 FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)

static const struct field {
	const char *name;
	u32 bit;
	u64 needs; /* it needs at least one of these bits of sample_type */
	const char *recorded_by;
} known_fields[] = {
	{ "comm", FIELD_COMM, 0, NULL },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, NULL },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, NULL },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "--sample-cpu" },
	{ "misc", FIELD_MISC, 0, NULL },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, "-T" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "-T" },
	{ "period", FIELD_PERIOD, 0, NULL },
	{ "event", FIELD_EVENT, 0, NULL },
	{ "context", FIELD_CONTEXT, 0, NULL },
	{ "flags", FIELD_FLAGS, 0, NULL },
	{ "trace", FIELD_TRACE, 0, NULL },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, NULL },
	{ "sym", FIELD_SYM, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR, NULL },
	{ "symoff", FIELD_SYMOFF, 0, NULL },
	{ "dso", FIELD_DSO, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR, NULL },
	{ "srcline", FIELD_SRCLINE, 0, NULL },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "--intr-regs" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", FIELD_BRSTACK, 0, NULL },
	{ "brstacksym", FIELD_BRSTACKSYM, 0, NULL },
	{ "brstackoff", FIELD_BRSTACKOFF, 0, NULL },
	{ "insnlen", FIELD_INSNLEN, 0, NULL },
	{ "insn", FIELD_INSN, 0, NULL },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

static const char *const refused_fields[] = { "bpf-output", "brstackinsn", "brstackinsnlen",
					      "callindent", "ipc",	   "machine_pid",
					      "metric",	    "srccode",	   "synth",
					      "vcpu" };

static const char *const kind_names[EVENT_KINDS] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
	[PERF_TYPE_BREAKPOINT] = "break",
};

/* Looks up a field. One that we never print may still be removed, and then has no bit. */
static int find_field(const char *name, bool removing, u32 *bit, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		*bit = known_fields[i].bit;
		if (!strcmp(name, known_fields[i].name))
			return 0;
		suggestion__consider(&suggestion, known_fields[i].name);
	}
	*bit = 0;
	for (size_t i = 0; i < ARRAY_SIZE(refused_fields); i++) {
		if (!strcmp(name, refused_fields[i]))
			return removing ? 0 :
					  error__usage(err, "perf's field '%s' is not supported.",
						       name);
	}
	if (suggestion.best)
		return error__usage(err, "'%s' is not a field. Did you mean '%s'?", name,
				    suggestion.best);
	return error__usage(err, "'%s' is not a field. `faultline script --help` lists them.",
			    name);
}

static int parse_list(char *list, struct field_choice *choice, struct error *err)
{
	bool plain = false, relative = false;
	const char *word;
	u32 bit;

	while ((word = text__next(&list, LIST_SEPARATORS))) {
		bool removing = *word == '-', signed_ = removing || *word == '+';

		if (find_field(word + signed_, removing, &bit, err))
			return -1;
		*(signed_ ? &relative : &plain) = true;
		choice->added = removing ? choice->added & ~bit : choice->added | bit;
		choice->removed = removing ? choice->removed | bit : choice->removed & ~bit;
	}
	if (plain && relative)
		return error__usage(
			err,
			"give either a whole list of fields, or changes with + and -, but not both.");
	choice->replaced = !relative;
	return 0;
}

static void combine(struct field_choice *choice, const struct field_choice *later)
{
	if (later->replaced)
		*choice = *later;
	choice->added = (choice->added & ~later->removed) | later->added;
	choice->removed = (choice->removed & ~later->added) | later->removed;
}

int script_fields__parse(void *target, const char *text, struct error *err)
{
	struct script_fields *fields = target;
	char *copy __autofree = xstrdup(text);
	char *list = copy;
	const char *kind = strchr(copy, ':') ? text__trim(strsep(&list, ":")) : NULL;
	struct field_choice choice = { .by_name = kind };
	bool found = false;

	if (parse_list(list, &choice, err))
		return -1;
	if (!kind && choice.replaced && !choice.added)
		return error__usage(err, "the list of fields is empty.");
	for (size_t i = 0; i < EVENT_KINDS; i++) {
		if (kind && (!kind_names[i] || strcmp(kind, kind_names[i]) != 0))
			continue;
		combine(&fields->of[i], &choice);
		found = true;
	}
	return found ? 0 :
		       error__usage(err,
				    "'%s' is not a kind of event: use hw, sw, trace, raw or break.",
				    kind);
}

static u32 default_fields(u32 kind)
{
	if (kind == PERF_TYPE_TRACEPOINT)
		return WHO_AND_WHEN | FIELD_TRACE;
	return WHO_AND_WHEN | FIELD_PERIOD | WHERE | (kind == PERF_TYPE_RAW ? MEMORY_ACCESS : 0);
}

/* Returns the first event of a kind, which is a dummy event only if there is no other. */
static const struct event *first_of_kind(const struct events *events, u32 kind, u64 *sample_types)
{
	const struct event *first = NULL;

	vec__for_each(&events->list, event) {
		if (event__kind(*event) != kind)
			continue;
		*sample_types |= (*event)->attr.sample_type;
		if (!first || (event__is_dummy(first) && !event__is_dummy(*event)))
			first = *event;
	}
	return first;
}

static int keep_recorded(u32 *fields, u32 asked, const struct event *event, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		const struct field *field = &known_fields[i];

		if (!field->needs || event->attr.sample_type & field->needs)
			continue;
		*fields &= ~field->bit;
		if (!(asked & field->bit))
			continue;
		error__fill(err, STATUS_ERROR, 0,
			    "cannot print '%s': the samples of %s do not hold it.", field->name,
			    event->name);
		if (field->recorded_by)
			return error__remedy(err, "Record with %s, or leave the field out.",
					     field->recorded_by);
		return error__remedy(err, "Leave the field out.");
	}
	return 0;
}

/* Returns the fields that perf adds for call chains. Its rule differs for a pipe. */
static u32 fields_for_chains(const struct field_choice *choice, u32 kind, u64 sample_types,
			     bool pipe)
{
	if (!(sample_types & PERF_SAMPLE_CALLCHAIN))
		return 0;
	if (pipe)
		return (FIELD_IP | FIELD_SYM) & ~choice->removed;
	return kind == PERF_TYPE_TRACEPOINT && !choice->replaced &&
			       !(choice->added | choice->removed) ?
		       WHERE :
		       0;
}

int script_fields__resolve(const struct script_fields *fields, const struct recording *recording,
			   bool call_graphs, u32 resolved[EVENT_KINDS], struct error *err)
{
	struct clock_reference reference;

	for (u32 kind = 0; kind < EVENT_KINDS; kind++) {
		const struct field_choice *choice = &fields->of[kind];
		u64 sample_types = 0;
		const struct event *event = first_of_kind(&recording->events, kind, &sample_types);

		if (!event && choice->by_name && choice->added)
			return error__set(
				err,
				"-F names fields for '%s' events, and the recording has none.\n`faultline evlist` lists its events.",
				kind_names[kind]);
		if (!event)
			continue;
		resolved[kind] = choice->replaced ? 0 : default_fields(kind);
		resolved[kind] = (resolved[kind] | choice->added) & ~choice->removed;
		if (kind != PERF_TYPE_TRACEPOINT)
			resolved[kind] &= ~FIELD_TRACE;
		if (call_graphs)
			resolved[kind] |=
				fields_for_chains(choice, kind, sample_types, recording->file.pipe);
		if (!event__is_dummy(event) && !event->only_traces &&
		    keep_recorded(&resolved[kind], choice->added, event, err))
			return -1;
		if (choice->added & FIELD_SYMOFF && !(resolved[kind] & FIELD_SYM))
			return error__usage(err, "the field 'symoff' needs 'sym'.");
		if (choice->added & FIELD_SRCLINE && !(resolved[kind] & FIELD_IP))
			return error__usage(err, "the field 'srcline' needs 'ip'.");
		if (choice->added & FIELD_TOD && !features__clock(recording, &reference))
			return error__set(
				err,
				"cannot print 'tod': the recording does not tie its clock to the time of day.\nRecord with -k, such as `-k monotonic`.");
	}
	return 0;
}
