// SPDX-License-Identifier: GPL-2.0-only
#include "export/profile.h"

#include "base/numbering.h"
#include "event/tracing.h"

/* These are the places of the keys in a context. The measure's own keys follow them. */
enum {
	COMM,
	PID,
	TID,
	LABELS
};

struct aggregator_options profile__aggregation(bool inlines)
{
	struct aggregator_options options = FLAT_AGGREGATION("comm,tgid,tid");

	options.layout.own_keys = true;
	options.sites = (struct sites_options){ inlines ? INLINE_ALL : INLINE_NONE, true, true };
	options.keep_stacks = true;
	options.drop_filtered = true;
	return options;
}

void profile__init(struct profile *profile, struct aggregator *aggregator, u32 series,
		   bool by_count)
{
	const struct stream *stream = aggregator->stream;
	const struct sums *sums = &aggregator->series.items[series];
	struct sum *list __autofree = sums__by_arrival(sums);

	*profile = (struct profile){
		.measure = stream->measure,
		.recording = stream->recording,
		.event = stream->measure->has_records ? stream->events->list.items[series] : NULL,
		.series = series,
		.filter = aggregator->filter_text,
		.resolver = stream->resolver,
		.sites = aggregator->store.sites,
		.inlines = aggregator->options.sites.inlining == INLINE_ALL,
		.by_count = by_count,
		.has_estimates = stream->estimated,
		.moments = sums->moments.items,
		.moment_count = sums->moments.count,
		.total = sums->total,
		.first_time = min_u64(aggregator->first_time, aggregator->last_time),
		.last_time = aggregator->last_time,
		.scratch = OUT_MEMORY,
	};
	numbering__init(&profile->by_name);
	for (const struct sum *sum = list; sum < list + sums->table.count; sum++) {
		const union key_value *values = sums__context(sums, sum->key.context);

		vec__push(&profile->sums, { values[COMM].text, values[PID].number,
					    values[TID].number, &values[LABELS], sum->key.frame,
					    sum->key.stack, sum->key.truncated, sum->weight });
	}
}

void profile__exit(struct profile *profile)
{
	vec__exit(&profile->sums);
	vec__exit(&profile->functions);
	vec__exit(&profile->calls);
	vec__exit(&profile->frames);
	vec__exit(&profile->by_site);
	table__exit(&profile->by_name);
	out__exit(&profile->scratch);
}

static const char *take_scratch(struct profile *profile)
{
	const char *text = sites__intern(profile->sites, out__terminate(&profile->scratch));

	profile->scratch.size = 0;
	return text;
}

const char *profile__text(struct profile *profile, const char *text)
{
	out__text(&profile->scratch, text);
	return take_scratch(profile);
}

const char *profile__title(struct profile *profile)
{
	if (!profile->event)
		return profile->by_count ? "faults" : "fault time";
	out__text(&profile->scratch, profile->event->name);
	out__string(&profile->scratch, profile->by_count ? " samples" : "");
	return take_scratch(profile);
}

const char *profile__full_title(struct profile *profile)
{
	const char *title = profile__title(profile);

	if (!profile->filter)
		return title;
	out__format(&profile->scratch, "%s, only with %s", title, profile->filter);
	return take_scratch(profile);
}

static u32 number_function(struct profile *profile, struct named_function function)
{
	u32 number;

	if (numbering__get(&profile->by_name, (size_t)function.name, (size_t)function.binary,
			   &number))
		vec__push(&profile->functions, function);
	return number;
}

static struct named_function name_site(struct profile *profile, const struct site *site)
{
	return (struct named_function){
		.name = profile__text(profile, site->function->name),
		.binary = resolver__frame(profile->resolver, site->frame).binary,
		.in_kernel = cpumode__is_kernel(site->function->cpumode),
	};
}

static u32 function_of(struct profile *profile, const struct site *site)
{
	u32 *known;

	while (profile->by_site.count <= site->number)
		vec__push(&profile->by_site, 0);
	known = &profile->by_site.items[site->number];
	if (!*known)
		*known = number_function(profile, name_site(profile, site)) + 1;
	return *known - 1;
}

/* A chain need not start at the sample's own address: it may skid, or leave the kernel out. */
static void list_frames(struct profile *profile, const struct profile_sum *sum)
{
	const struct resolver *resolver = profile->resolver;
	u32 own = function_of(profile, sites__whole(profile->sites, sum->frame)), id = sum->stack;

	profile->frames.count = 0;
	if (id == STACK_EMPTY ||
	    function_of(profile,
			sites__whole(profile->sites, resolver__stack(resolver, id).frame)) != own)
		vec__push(&profile->frames, sum->frame);
	for (; id != STACK_EMPTY; id = resolver__stack(resolver, id).callers)
		vec__push(&profile->frames, resolver__stack(resolver, id).frame);
}

void profile__walk(struct profile *profile, const struct profile_sum *sum)
{
	profile->calls.count = 0;
	if (sum->truncated) {
		struct named_function mark = { .name = profile__text(profile, "[truncated]") };

		vec__push(&profile->calls, { NULL, number_function(profile, mark) });
	}
	list_frames(profile, sum);
	for (size_t i = profile->frames.count; i--;) {
		struct site *site = sites__outermost(profile->sites, profile->frames.items[i]);

		for (; site; site = site->callee)
			vec__push(&profile->calls, { site, function_of(profile, site) });
	}
}

u32 profile__line(struct profile *profile, const struct call *call, const char **file)
{
	bool known = profile->inlines && call->site && sites__locate(profile->sites, call->site);

	*file = known ? call->site->file : NULL;
	return known ? call->site->line : 0;
}

bool profile__period_is_time(const struct profile *profile)
{
	const struct event *event = profile->event;

	if (!event)
		return profile->measure->is_duration;
	if (event->tracepoint)
		return !strcmp(tracepoint__name(event->tracepoint), "page_fault_time");
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

u64 profile__start_date(const struct profile *profile)
{
	u64 written = profile->recording->modified_ns;

	return written - min_u64(written, profile->last_time - profile->first_time);
}
