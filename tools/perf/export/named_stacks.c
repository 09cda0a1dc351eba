// SPDX-License-Identifier: GPL-2.0-only
#include "export/named_stacks.h"

#include "faults/names.h"
#include "base/numbering.h"

void named_stacks__init(struct named_stacks *stacks, const struct stack_sums *sums, bool inlines)
{
	const struct sites_options options = { inlines ? INLINE_ALL : INLINE_NONE, true };

	*stacks = (struct named_stacks){
		.sums = sums,
		.sites = sites__new(sums->resolver, &options),
		.inlines = inlines,
		.scratch = OUT_MEMORY,
	};
	numbering__init(&stacks->by_name);
}

void named_stacks__exit(struct named_stacks *stacks)
{
	sites__delete(stacks->sites);
	vec__exit(&stacks->functions);
	vec__exit(&stacks->calls);
	vec__exit(&stacks->frames);
	vec__exit(&stacks->by_site);
	table__exit(&stacks->by_name);
	out__exit(&stacks->scratch);
}

static const char *take_scratch(struct named_stacks *stacks)
{
	const char *text = sites__intern(stacks->sites, out__terminate(&stacks->scratch));

	stacks->scratch.size = 0;
	return text;
}

const char *named_stacks__text(struct named_stacks *stacks, const char *text)
{
	out__text(&stacks->scratch, text);
	return take_scratch(stacks);
}

const char *named_stacks__region(struct named_stacks *stacks, const struct region *region)
{
	if (region->kind == REGION_FILE || region->kind == REGION_SPECIAL ||
	    region->kind == REGION_NAMED)
		return named_stacks__text(stacks, region->name);
	out__format(&stacks->scratch, "[%s]", fault_names__region_kind(region));
	return take_scratch(stacks);
}

const char *named_stacks__title(struct named_stacks *stacks)
{
	const struct stack_sums *sums = stacks->sums;

	if (!sums->event)
		return sums->by_count ? "faults" : "fault time";
	out__text(&stacks->scratch, sums->event->name);
	out__string(&stacks->scratch, sums->by_count ? " samples" : "");
	return take_scratch(stacks);
}

static u32 number_function(struct named_stacks *stacks, struct named_function function)
{
	u32 number;

	if (numbering__get(&stacks->by_name, (size_t)function.name, (size_t)function.binary,
			   &number))
		vec__push(&stacks->functions, function);
	return number;
}

static struct named_function name_site(struct named_stacks *stacks, const struct site *site)
{
	struct function function = function__of(stacks->sums->resolver, site->frame);
	u8 mode = site->function->cpumode;

	if (site->function->inlined)
		out__text(&stacks->scratch, site->function->name);
	else
		fault_names__function(&stacks->scratch, function);
	return (struct named_function){
		.name = take_scratch(stacks),
		.binary = function.binary,
		.in_kernel = cpumode__is_kernel(mode),
	};
}

static u32 function_of(struct named_stacks *stacks, const struct site *site)
{
	u32 *known;

	while (stacks->by_site.count <= site->number)
		vec__push(&stacks->by_site, 0);
	known = &stacks->by_site.items[site->number];
	if (!*known)
		*known = number_function(stacks, name_site(stacks, site)) + 1;
	return *known - 1;
}

/* A chain need not start at the sample's own address: it may skid, or leave the kernel out. */
static void list_frames(struct named_stacks *stacks, const struct stack_key *key)
{
	const struct resolver *resolver = stacks->sums->resolver;
	u32 own = function_of(stacks, sites__whole(stacks->sites, key->frame)), id = key->stack;

	stacks->frames.count = 0;
	if (id == STACK_EMPTY ||
	    function_of(stacks, sites__whole(stacks->sites, resolver__stack(resolver, id).frame)) !=
		    own)
		vec__push(&stacks->frames, key->frame);
	for (; id != STACK_EMPTY; id = resolver__stack(resolver, id).callers)
		vec__push(&stacks->frames, resolver__stack(resolver, id).frame);
}

void named_stacks__walk(struct named_stacks *stacks, const struct stack_sum *sum)
{
	stacks->calls.count = 0;
	if (sum->key.truncated) {
		struct named_function mark = { .name = named_stacks__text(stacks, "[truncated]") };

		vec__push(&stacks->calls, { NULL, number_function(stacks, mark) });
	}
	list_frames(stacks, &sum->key);
	for (size_t i = stacks->frames.count; i--;) {
		struct site *site = sites__outermost(stacks->sites, stacks->frames.items[i]);

		for (; site; site = site->callee)
			vec__push(&stacks->calls, { site, function_of(stacks, site) });
	}
}

u32 named_stacks__line(struct named_stacks *stacks, const struct call *call, const char **file)
{
	bool known = stacks->inlines && call->site && sites__locate(stacks->sites, call->site);

	*file = known ? call->site->file : NULL;
	return known ? call->site->line : 0;
}
