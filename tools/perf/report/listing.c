// SPDX-License-Identifier: GPL-2.0-only
#include "report/listing.h"

#include "base/text.h"
#include "report/annotation.h"
#include "report/source_text.h"

#define MOST_INLINES 128
/* Finding a line's text may mean reading a file, and nobody scrolls further than this. */
#define MOST_QUOTED 500
#define WIDEST_PLACE 32
#define MARGIN 2

void listing__exit(struct listing *listing)
{
	vec__exit(&listing->items);
	names__exit(&listing->names);
	*listing = (struct listing){};
}

static const char *keep_text(struct listing *listing, struct out *text)
{
	const char *kept = names__intern(&listing->names, out__terminate(text));

	text->size = 0;
	return kept;
}

/* Returns the length of the first line of @text, once that is broken at a space to fit. */
static size_t line_length(const char *text, size_t columns)
{
	size_t length = strcspn(text, "\n");
	const char *space = length + MARGIN > columns && columns > MARGIN ?
				    memrchr(text, ' ', columns - MARGIN) :
				    NULL;

	return space ? (size_t)(space - text) : length;
}

void listing__of_text(struct listing *listing, const char *title, const char *text, size_t columns)
{
	struct out line __cleanup(out__exit) = OUT_MEMORY;

	listing__exit(listing);
	*listing = (struct listing){ .kind = LISTING_TEXT, .title = title };
	while (*text) {
		size_t length = line_length(text, columns);

		out__text_bytes(&line, text, length);
		vec__push(&listing->items, { .text = keep_text(listing, &line) });
		text += length + !!text[length];
	}
}

/* Returns the full path of @site's source file, of which a site may know only the end, or NULL. */
static const char *path_of(struct sites *sites, struct site *site)
{
	struct frame frame = resolver__frame(sites__resolver(sites), site->frame);
	struct source_line lines[MOST_INLINES];
	size_t count;

	if (!sites__locate(sites, site))
		return NULL;
	count = binary__lines(frame.binary, frame__code_offset(&frame), lines, MOST_INLINES);
	for (size_t i = 0; i < count; i++) {
		if (lines[i].file && lines[i].line == site->line &&
		    text__ends_with(lines[i].file, site->file))
			return lines[i].file;
	}
	return NULL;
}

static void quote_lines(struct listing *listing, struct sites *sites, const struct row_parts *parts)
{
	struct source_text source __cleanup(source_text__exit) = {};
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	size_t count = min_u64(parts->count, MOST_QUOTED), width = 0;

	for (size_t i = 0; i < count; i++)
		width = max_u64(width, min_u64(out__text_width(listing->items.items[i].text),
					       WIDEST_PLACE));
	for (size_t i = 0; i < count; i++) {
		struct listing_item *item = &listing->items.items[i];
		const char *path = path_of(sites, parts->items[i].site);

		if (!path)
			continue;
		out__repeat(&text, ' ', (long)width - (long)out__text(&text, item->text));
		out__string(&text, "  ");
		source_text__quote(&source, &text, path, parts->items[i].site->line);
		item->text = keep_text(listing, &text);
	}
}

static const char *title_of(struct listing *listing, const char *topic,
			    const struct histogram *histogram, const struct row *row,
			    const struct site_function *function)
{
	const struct layout *layout = histogram->layout;
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	out__format(&text, "%s of", topic);
	if (function) {
		out__char(&text, ' ');
		out__text(&text, function->name ?: UNKNOWN_NAME);
	}
	for (size_t i = layout->keys.count - layout->has_thread_key; !function && i--;) {
		out__string(&text,
			    i + 1 < layout->keys.count - layout->has_thread_key ? ", " : " ");
		layout->keys.items[i].type->print(&text, histogram->store, row->values[i],
						  row->amounts->self);
	}
	return keep_text(listing, &text);
}

void listing__of_row(struct listing *listing, enum listing_kind kind,
		     const struct histogram *histogram, const struct row *row,
		     const struct site_function *function)
{
	static const struct {
		const char *key, *topic;
	} kinds[] = {
		[LISTING_LINES] = { "srcline", "Hot lines" },
		[LISTING_THREADS] = { "tid", "Threads" },
		[LISTING_BINARIES] = { "dso", "Libraries" },
	};
	const struct sort_key *key = sort_key__named(kinds[kind].key);
	struct row_parts parts = row_parts__collect(histogram, row, function, key);
	u64 total = histogram->members.items[0].total.period;
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	listing__exit(listing);
	*listing = (struct listing){ .kind = kind, .heading = key->header };
	listing->title = title_of(listing, kinds[kind].topic, histogram, row, function);
	vec__for_each(&parts, part) {
		struct listing_item *item = vec__add(&listing->items);

		key->type->print(&text, histogram->store, part->value, (struct weight){});
		item->text = keep_text(listing, &text);
		item->name = kind == LISTING_BINARIES ?
				     names__intern(&listing->names, part->value.text) :
				     item->text + strspn(item->text, " ");
		item->tid = part->value.number;
		item->children = percent_of(part->children, total);
		item->self = percent_of(part->self, total);
	}
	if (kind == LISTING_LINES)
		quote_lines(listing, histogram->store->sites, &parts);
	vec__exit(&parts);
}

static union key_value read_frame(struct sites *sites __maybe_unused, struct site *site)
{
	return (union key_value){ .number = site->frame };
}

static void list_annotation(struct listing *listing, const struct annotation *annotation)
{
	vec__for_each(&annotation->lines, line) {
		const char *text = names__intern(&listing->names, line->text);

		vec__push(&listing->items,
			  { .text = text,
			    .name = line->children ? text : NULL,
			    .children = percent_of(line->children, annotation->children),
			    .self = percent_of(line->self.period, annotation->self.period) });
	}
}

size_t listing__of_instructions(struct listing *listing, const struct histogram *histogram,
				const struct row *row, const struct site_function *function)
{
	struct annotation annotation __cleanup(annotation__exit) = {};
	struct resolver *resolver = sites__resolver(histogram->store->sites);
	struct sort_key by_frame = *sort_key__named("tid");
	struct row_parts parts;
	struct error why;

	by_frame.subject = KEY_SITE;
	by_frame.of_site = read_frame;
	parts = row_parts__collect(histogram, row, function, &by_frame);
	/* If the row has several functions, this is the one with its costliest place. */
	vec__for_each(&parts, part) {
		if (!annotation.symbol ||
		    resolver__symbol(resolver, part->site->frame) == annotation.symbol)
			annotation__add(&annotation, resolver, part->site->frame,
					(struct weight){ part->self, 0 }, part->children);
	}
	vec__exit(&parts);
	if (annotation__build(&annotation, true, &why)) {
		listing__of_text(listing, "No instructions", why.message, U32_MAX);
		return 0;
	}
	listing__exit(listing);
	*listing = (struct listing){ .kind = LISTING_INSTRUCTIONS,
				     .heading = "Shares of the function" };
	listing->title = title_of(listing, "Instructions", histogram, row, function);
	list_annotation(listing, &annotation);
	return annotation.hottest;
}
