// SPDX-License-Identifier: GPL-2.0-only
#include "export/page.h"

#include "base/text.h"
#include "export/export.h"
#include "export/page_data.h"
#include "faults/json.h"
#include "faults/text.h"

/* With the script, this keeps a page under 5 MB. */
#define LARGEST_DATA 4900000

/* The assembler looks for the file where the compiler looks for headers. */
#define EMBED(name, file)                                                              \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"export/page/" file "\"\n" \
		".byte 0\n.popsection");                                               \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_style, "page.css");
EMBED(page_data, "data.js");
EMBED(page_text, "text.js");
EMBED(page_selection, "selection.js");
EMBED(page_sums, "sums.js");
EMBED(page_tree, "tree.js");
EMBED(page_search, "search.js");
EMBED(page_flame, "flame.js");
EMBED(page_plots, "plots.js");
EMBED(page_tables, "tables.js");
EMBED(page_slowest, "slowest.js");
EMBED(page_overview, "overview.js");
EMBED(page_main, "main.js");

/* Each comes after those that it imports. */
static const char *const modules[] = { page_data,   page_text,	  page_selection, page_sums,
				       page_tree,   page_search,  page_flame,	  page_plots,
				       page_tables, page_slowest, page_overview,  page_main };

int page__collect(struct cube *cube, struct fault_summary *faults, struct aggregator *aggregator,
		  const struct fault_meter *meter, struct error *err)
{
	struct observation observation;
	int step;

	while ((step = aggregator__next(aggregator, &observation, err)) > 0) {
		if (step != STREAM_OBSERVATION)
			continue;
		cube__add(cube, &observation);
		if (meter)
			fault_summary__add(faults, observation.fault);
	}
	if (!step && meter)
		fault_summary__conclude(faults, aggregator, meter);
	return step;
}

/* Uses up the lines in @text. */
static void put_lines(struct json *json, const char *key, struct out *text)
{
	char *rest = out__terminate(text);

	json__open(json, key, '[');
	for (const char *line; (line = text__next(&rest, "\n"));)
		json__text(json, NULL, line);
	json__close(json, ']');
	text->size = 0;
}

static void put_report(struct json *json, struct fault_summary *faults)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	json__open(json, "report", '{');
	fault_json__put_overview(json, faults);
	fault_text__print_headline(&text, faults);
	put_lines(json, "headline", &text);
	fault_text__print_scope(&text, faults);
	put_lines(json, "scope", &text);
	fault_text__print_caveats(&text, faults);
	put_lines(json, "caveats", &text);
	json__close(json, '}');
}

static void print_data(struct out *out, struct dimensions *names, size_t level, struct notes *notes)
{
	struct out log __cleanup(out__exit) = OUT_MEMORY;
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	export__json_summary(&json, names->profile);
	json__number(&json, "by_count", names->profile->by_count);
	if (names->faults)
		put_report(&json, names->faults);
	page_data__put(&json, names, level);
	resolver__note_names(names->profile->resolver);
	notes__read_log(notes, &log);
	put_lines(&json, "notes", &log);
	json__close(&json, '}');
}

/* JSON has a '<' only inside a string. Without any, no name can end the element or start a tag. */
static void print_inert(struct out *out, const struct out *json)
{
	for (size_t i = 0; i < json->size; i++) {
		if (json->bytes[i] == '<')
			out__string(out, "\\u003c");
		else
			out__char(out, json->bytes[i]);
	}
}

static void print_data_that_fits(struct out *out, struct dimensions *names, struct notes *notes)
{
	struct out json __cleanup(out__exit) = OUT_MEMORY, inert __cleanup(out__exit) = OUT_MEMORY;

	for (size_t level = 0; level < DETAIL_LEVELS && (!level || inert.size > LARGEST_DATA);
	     level++) {
		json.size = inert.size = 0;
		print_data(&json, names, level, notes);
		print_inert(&inert, &json);
	}
	out__bytes(out, inert.bytes, inert.size);
}

/* The modules are joined into one, so they lose their imports, each of which is one line. */
static void print_module(struct out *out, const char *source)
{
	for (size_t length; *source; source += length) {
		length = strcspn(source, "\n");
		length += !!source[length];
		if (!text__after(source, "import "))
			out__bytes(out, source, length);
	}
}

/* Prints the template up to @mark, and gives what follows that. */
static const char *print_until(struct out *out, const char *template, const char *mark)
{
	const char *found = strstr(template, mark);

	out__bytes(out, template, found - template);
	return found + strlen(mark);
}

void page__print(struct out *out, const struct cube *cube, struct profile *profile,
		 struct fault_summary *faults, struct notes *notes)
{
	struct dimensions names __cleanup(dimensions__exit);
	const char *rest;

	dimensions__init(&names, cube, profile, faults);
	rest = print_until(out, page_html, "/* STYLE */");
	out__string(out, page_style);
	rest = print_until(out, rest, "/* DATA */");
	print_data_that_fits(out, &names, notes);
	rest = print_until(out, rest, "/* SCRIPT */");
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		print_module(out, modules[i]);
	out__string(out, rest);
}
