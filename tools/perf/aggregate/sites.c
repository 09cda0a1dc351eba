// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/sites.h"

#include "base/file.h"

#define MOST_INLINES 128

struct function_key {
	const struct binary *binary;
	const struct symbol *symbol;
	const char *inlined_name;
	u64 offset; /* only without a symbol */
	u64 cpumode;
};

struct frame_sites {
	struct site *whole, *outermost;
};

struct sites {
	struct resolver *resolver;
	struct sites_options options;
	VEC(struct frame_sites) by_frame;
	struct table functions;
	struct arena arena;
	struct names names;
	u32 count;
};

struct sites *sites__new(struct resolver *resolver, const struct sites_options *options)
{
	struct sites *sites = xcalloc(1, sizeof(*sites));

	sites->resolver = resolver;
	sites->options = *options;
	table__init(&sites->functions, sizeof(struct function_key), sizeof(struct site_function *));
	return sites;
}

void sites__delete(struct sites *sites)
{
	vec__exit(&sites->by_frame);
	table__exit(&sites->functions);
	arena__exit(&sites->arena);
	names__exit(&sites->names);
	free(sites);
}

const char *sites__intern(struct sites *sites, const char *text)
{
	return names__intern(&sites->names, text);
}

struct resolver *sites__resolver(const struct sites *sites)
{
	return sites->resolver;
}

static const char *name_binary(struct sites *sites, const struct binary *binary)
{
	const char *name = binary ? binary__name(binary) : UNKNOWN_NAME;

	return name[0] == '[' ? sites__intern(sites, name) :
				names__format(&sites->names, "[%s]", name);
}

static const struct site_function *find_function(struct sites *sites, u32 number,
						 const char *inlined_name)
{
	const struct symbol *symbol = resolver__symbol(sites->resolver, number);
	struct frame frame = resolver__frame(sites->resolver, number);
	bool is_binary =
		sites->options.whole_binaries && !symbol && !inlined_name && !frame.boundary;
	const struct function_key key = {
		.binary = frame.binary,
		.symbol = symbol,
		.inlined_name = inlined_name ? sites__intern(sites, inlined_name) : NULL,
		.offset = symbol || is_binary ? 0 : frame__listed_offset(&frame),
		.cpumode = frame.cpumode,
	};
	struct site_function **function = table__get(&sites->functions, &key, NULL);

	if (!*function) {
		*function = arena__alloc(&sites->arena, sizeof(**function));
		**function = (struct site_function){
			.name = key.inlined_name ?: resolver__symbol_name(sites->resolver, number),
			.offset = symbol ? symbol->start : key.offset,
			.cpumode = frame.cpumode,
			.inlined = inlined_name,
			.is_binary = is_binary,
		};
		if (is_binary)
			(*function)->name = name_binary(sites, frame.binary);
	}
	return *function;
}

static struct site *add_site(struct sites *sites, u32 frame, const char *inlined_name)
{
	struct site *site = arena__alloc(&sites->arena, sizeof(*site));

	site->frame = frame;
	site->number = sites->count++;
	site->function = find_function(sites, frame, inlined_name);
	return site;
}

static struct frame_sites *sites_of(struct sites *sites, u32 frame)
{
	while (sites->by_frame.count <= frame)
		vec__add(&sites->by_frame);
	return &sites->by_frame.items[frame];
}

struct site *sites__whole(struct sites *sites, u32 frame)
{
	struct frame_sites *known = sites_of(sites, frame);

	if (!known->whole)
		known->whole = add_site(sites, frame, NULL);
	return known->whole;
}

static size_t find_lines(const struct sites *sites, u32 number, struct source_line *lines)
{
	struct frame frame = resolver__frame(sites->resolver, number);

	if (!frame.binary)
		return 0;
	return binary__lines(frame.binary, frame__code_offset(&frame), lines, MOST_INLINES);
}

static void set_line(struct sites *sites, struct site *site, const struct source_line *line)
{
	site->located = true;
	if (!line || !line->file)
		return;
	site->file = sites__intern(sites,
				   sites->options.full_paths ? line->file : file__name(line->file));
	site->line = line->line;
}

static bool expands(const struct sites *sites, u32 frame)
{
	if (sites->options.inlining == INLINE_UNWOUND)
		return resolver__frame(sites->resolver, frame).unwound;
	return sites->options.inlining == INLINE_ALL;
}

static struct site *expand(struct sites *sites, u32 frame)
{
	struct source_line lines[MOST_INLINES];
	size_t count = expands(sites, frame) ? find_lines(sites, frame, lines) : 0;
	struct site *inner = NULL;

	if (count < 2)
		return sites__whole(sites, frame);
	for (size_t i = 0; i < count; i++) {
		const char *name = lines[i].function ?: UNKNOWN_NAME;
		struct site *site = add_site(sites, frame, i + 1 < count ? name : NULL);

		set_line(sites, site, &lines[i]);
		site->callee = inner;
		inner = site;
	}
	return inner;
}

struct site *sites__outermost(struct sites *sites, u32 frame)
{
	struct frame_sites *known = sites_of(sites, frame);

	if (!known->outermost)
		known->outermost = expand(sites, frame);
	return known->outermost;
}

bool sites__locate(struct sites *sites, struct site *site)
{
	struct source_line lines[MOST_INLINES];

	if (!site->located)
		set_line(sites, site, find_lines(sites, site->frame, lines) ? lines : NULL);
	return site->file;
}

const char *sites__source_line(struct sites *sites, struct site *site)
{
	struct frame frame = resolver__frame(sites->resolver, site->frame);
	const struct site_function *function = site->function;

	if (sites__locate(sites, site))
		return names__format(&sites->names, "%s:%u", site->file, site->line);
	if (function->name && !function->is_binary)
		return names__format(&sites->names, "%s+%llu", function->name,
				     frame__shown_offset(&frame) - function->offset);
	if (frame.binary)
		return names__format(&sites->names, "%s[%llx]", binary__name(frame.binary),
				     frame__listed_offset(&frame));
	return sites__intern(sites, "??:0");
}

const char *sites__binary_name(struct sites *sites, const struct site *site)
{
	const struct binary *binary = resolver__frame(sites->resolver, site->frame).binary;

	return sites__intern(sites, binary ? binary__name(binary) : UNKNOWN_NAME);
}
