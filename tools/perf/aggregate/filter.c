// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/filter.h"

#include "aggregate/ranges.h"
#include "base/text.h"

#define LARGEST_LIST_FILE (64UL << 20)

enum verdict {
	VERDICT_NONE,
	VERDICT_ACCEPT,
	VERDICT_REJECT
};

/* A list is sorted once it is complete. An empty one stands for all names. */
struct name_list {
	VEC(char *) names;
};

struct filter {
	struct resolver *resolver;
	struct name_list comms, dsos, symbols;
	struct ranges pids, tids, cpus, times;
	u32 contexts; /* a bit for each, or 0 for all */
	VEC(u8) verdicts; /* by frame */
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool name_list__has(const struct name_list *list, const char *name)
{
	if (!list->names.count)
		return true;
	return name &&
	       bsearch(&name, list->names.items, list->names.count, sizeof(char *), compare_names);
}

static int name_list__load(struct name_list *list, const char *path, struct error *err)
{
	char *text __autofree = text__load(path, LARGEST_LIST_FILE, err), *rest = text, *line;

	if (!text)
		return -1;
	while ((line = text__next(&rest, LINE_ENDS)))
		vec__push(&list->names, xstrdup(line));
	return 0;
}

static int name_list__parse(struct name_list *list, const char *option, const char *text,
			    struct error *err)
{
	char *copy __autofree = text ? xstrdup(text) : NULL, *rest = copy, *name;

	if (!text)
		return 0;
	while ((name = text__next(&rest, LIST_SEPARATORS))) {
		const char *path = text__after(name, "file://");

		if (!path)
			vec__push(&list->names, xstrdup(name));
		else if (name_list__load(list, path, err))
			return error__context(err, "%s", option);
	}
	if (!list->names.count)
		return error__usage(err, "%s: the list is empty.", option);
	/* The name of a C++ function may itself hold commas, and any name may end in a blank. */
	vec__push(&list->names, text__trimmed(text));
	vec__push(&list->names, xstrdup(text));
	vec__sort(&list->names, compare_names);
	return 0;
}

static void name_list__exit(struct name_list *list)
{
	vec__for_each(&list->names, name)
		free(*name);
	vec__exit(&list->names);
}

static int parse_numbers(struct ranges *ranges, const char *option, const char *text,
			 struct error *err)
{
	if (text && ranges__parse_numbers(ranges, text, err))
		return error__context(err, "%s %s", option, text);
	return 0;
}

/* Without the field, every sample would pass, or none, and nothing would say why. */
static int require_field(const struct recording *recording, const char *option, u64 field,
			 const char *remedy, struct error *err)
{
	vec__for_each(&recording->events.list, event) {
		if ((*event)->attr.sample_type & field)
			return 0;
	}
	return error__set(err, "%s: the samples do not hold that field. Record with %s.", option,
			  remedy);
}

static int parse_options(struct filter *filter, const struct filter_options *options,
			 const struct recording *recording, struct error *err)
{
	if (name_list__parse(&filter->comms, "--comms", options->comms, err) ||
	    name_list__parse(&filter->dsos, "--dsos", options->dsos, err) ||
	    name_list__parse(&filter->symbols, "--symbols", options->symbols, err) ||
	    parse_numbers(&filter->pids, "--pid", options->pids, err) ||
	    parse_numbers(&filter->tids, "--tid", options->tids, err) ||
	    parse_numbers(&filter->cpus, "--cpu", options->cpus, err))
		return -1;
	if (options->contexts && context__parse_list(options->contexts, &filter->contexts, err))
		return error__context(err, "--context");
	if (options->cpus &&
	    require_field(recording, "--cpu", PERF_SAMPLE_CPU, "--sample-cpu", err))
		return -1;
	if (!options->times)
		return 0;
	if (ranges__parse_times(&filter->times, options->times, recording, err))
		return error__context(err, "--time %s", options->times);
	return require_field(recording, "--time", PERF_SAMPLE_TIME, "-T", err);
}

char *filter_options__describe(const struct filter_options *options)
{
	const char *const given[][2] = {
		{ "time", options->times },	 { "comms", options->comms },
		{ "pid", options->pids },	 { "tid", options->tids },
		{ "cpu", options->cpus },	 { "dsos", options->dsos },
		{ "symbols", options->symbols }, { "context", options->contexts },
		{ "cause", options->causes },
	};
	struct out text = OUT_MEMORY;

	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		char *value __autofree = given[i][1] ? text__trimmed(given[i][1]) : NULL;

		if (!value)
			continue;
		out__format(&text, "%s--%s ", text.size ? " " : "", given[i][0]);
		out__text(&text, value);
	}
	return text.size ? out__terminate(&text) : NULL;
}

struct filter *filter__new(const struct filter_options *options, struct resolver *resolver,
			   const struct recording *recording, struct error *err)
{
	struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->resolver = resolver;
	if (!parse_options(filter, options, recording, err))
		return filter;
	filter__delete(filter);
	return NULL;
}

void filter__delete(struct filter *filter)
{
	if (!filter)
		return;
	name_list__exit(&filter->comms);
	name_list__exit(&filter->dsos);
	name_list__exit(&filter->symbols);
	vec__exit(&filter->pids.list);
	vec__exit(&filter->tids.list);
	vec__exit(&filter->cpus.list);
	vec__exit(&filter->times.list);
	vec__exit(&filter->verdicts);
	free(filter);
}

static bool passes(const struct ranges *ranges, u64 value)
{
	return !ranges->list.count || ranges__contain(ranges, value);
}

bool filter__covers(const struct filter *filter, const struct observation *observation)
{
	return (!observation->time || passes(&filter->times, observation->time)) &&
	       (!observation->item || passes(&filter->cpus, observation->item->record.cpu));
}

u64 filter__covered_ns(const struct filter *filter, u64 start, u64 length)
{
	return filter->times.list.count ? ranges__overlap(&filter->times, start, start + length) :
					  length;
}

static enum context context_of(const struct filter *filter, const struct observation *observation)
{
	if (observation->item)
		return resolver__sample_context(filter->resolver, observation->item);
	return observation->in_kernel ? CONTEXT_KERNEL : CONTEXT_USER;
}

bool filter__accepts_thread(struct filter *filter, const struct observation *observation)
{
	const struct thread *thread = observation->thread;

	return passes(&filter->pids, thread->pid) && passes(&filter->tids, thread->tid) &&
	       name_list__has(&filter->comms, thread->comm) &&
	       (!filter->contexts || filter->contexts & 1U << context_of(filter, observation));
}

static bool judge_frame(const struct filter *filter, u32 frame)
{
	const struct binary *binary = resolver__frame(filter->resolver, frame).binary;

	if (!name_list__has(&filter->dsos, binary ? binary__name(binary) : "[unknown]") &&
	    !(binary && name_list__has(&filter->dsos, binary__path(binary))))
		return false;
	return !filter->symbols.names.count ||
	       name_list__has(&filter->symbols, resolver__symbol_name(filter->resolver, frame));
}

static bool looks_at_frames(const struct filter *filter)
{
	return filter->dsos.names.count || filter->symbols.names.count;
}

bool filter__accepts_frame(struct filter *filter, u32 frame)
{
	u8 *verdict;

	if (!looks_at_frames(filter))
		return true;
	while (filter->verdicts.count <= frame)
		vec__push(&filter->verdicts, VERDICT_NONE);
	verdict = &filter->verdicts.items[frame];
	if (*verdict == VERDICT_NONE)
		*verdict = judge_frame(filter, frame) ? VERDICT_ACCEPT : VERDICT_REJECT;
	return *verdict == VERDICT_ACCEPT;
}

bool filter__accepts(struct filter *filter, const struct item *item)
{
	const struct observation observation = observation__of_sample(item);

	if (!filter__covers(filter, &observation) || !filter__accepts_thread(filter, &observation))
		return false;
	return !looks_at_frames(filter) ||
	       filter__accepts_frame(filter, resolver__sample_frame(filter->resolver, item));
}

void filter__forget_frames(struct filter *filter)
{
	vec__exit(&filter->verdicts);
}
