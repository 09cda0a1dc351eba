// SPDX-License-Identifier: GPL-2.0-only
/* Paints the browser's screen: a title, the columns' headings, a list, and a row of hints. */
#include "report/browser.h"
#include "base/units.h"

#define FIRST_LIST_ROW 2
#define OTHER_ROWS 3
#define GAP "  "
/* Key columns are cut to leave the last column ROOM_FOR_LAST, but never below NARROWEST_KEY. */
#define ROOM_FOR_LAST 40
#define NARROWEST_KEY 13

struct painter {
	struct browser *browser;
	struct terminal *terminal;
	struct tty_size size;
	size_t widest_key;
	struct out text;
};

size_t browser__page_size(const struct browser *browser)
{
	return max_u64(terminal__size(browser->terminal).rows, OTHER_ROWS + 1) - OTHER_ROWS;
}

static enum ink ink_of(enum heat heat)
{
	static const enum ink inks[] = { [HEAT_WARM] = INK_WARM, [HEAT_HOT] = INK_HOT };

	return inks[heat];
}

/* Draws what has gathered in @painter->text. */
static void put_text(struct painter *painter, enum ink ink)
{
	terminal__put(painter->terminal, out__terminate(&painter->text), 0, ink);
	painter->text.size = 0;
}

static void put_percent(struct painter *painter, int width, double percent)
{
	out__format(&painter->text, "%*.2f%%", width - 1, percent);
	put_text(painter, ink_of(heat_of(percent)));
}

/* Returns 0 for the last column, which takes the width that is left. */
static size_t column_width(const struct painter *painter, const struct text_column *column)
{
	if (column == vec__last(&painter->browser->rows.columns))
		return 0;
	return column->metric ? column->width : min_u64(column->width, painter->widest_key);
}

/*
 * The row printer measures cells in characters, but some characters take two columns of the screen.
 * This measures the rows near the cursor again.
 */
static void widen_columns(struct browser *browser)
{
	size_t page = browser__page_size(browser), cursor = browser->scroll.cursor;
	size_t end = min_u64(cursor + page, browser->outline.lines.count);
	struct row_printer *rows = &browser->rows;

	for (size_t i = cursor - min_u64(cursor, page); i < end; i++) {
		vec__for_each(&rows->columns, column) {
			row_printer__format(rows, column, browser->outline.lines.items[i].row);
			column->width = max_u64(column->width,
						terminal__text_width(out__terminate(&rows->cell)));
		}
	}
}

static void fit_columns(struct painter *painter)
{
	const struct row_printer *rows = &painter->browser->rows;

	for (painter->widest_key = painter->size.columns; painter->widest_key > NARROWEST_KEY;
	     painter->widest_key--) {
		size_t width = 1;

		vec__for_each(&rows->columns, column) {
			size_t own = column_width(painter, column);

			width += own ? own + strlen(GAP) : min_u64(column->width, ROOM_FOR_LAST);
		}
		if (width <= painter->size.columns)
			break;
	}
}

static void put_cell(struct painter *painter, const struct text_column *column, const char *text,
		     enum ink ink)
{
	size_t width = column_width(painter, column);

	/* Scrolling sideways shows keys in full. */
	if (painter->browser->scroll.skip)
		width = column->width;
	terminal__put(painter->terminal, text, width, ink);
	terminal__put(painter->terminal, GAP, 0, INK_PLAIN);
}

static void draw_headings(struct painter *painter)
{
	terminal__put(painter->terminal, " ", 0, INK_PLAIN);
	vec__for_each(&painter->browser->rows.columns, column) {
		if (column->metric)
			out__repeat(&painter->text, ' ', column->width - strlen(column->header));
		out__text(&painter->text, column->header);
		put_cell(painter, column, out__terminate(&painter->text), INK_PLAIN);
		painter->text.size = 0;
	}
}

static void draw_line(struct painter *painter, size_t index)
{
	static const char *const marks[] = {
		[FOLD_NONE] = " ", [FOLD_CLOSED] = "+", [FOLD_OPEN] = "-", [FOLD_LINK] = " "
	};
	const struct histogram *histogram = &painter->browser->histogram;
	const struct outline_line *line = &painter->browser->outline.lines.items[index];
	struct row_printer *rows = &painter->browser->rows;

	out__repeat(&painter->text, ' ', min_u64(2 * line->depth, painter->size.columns / 2));
	out__string(&painter->text, marks[line->fold]);
	put_text(painter, INK_PLAIN);
	if (!line->depth) {
		vec__for_each(&rows->columns, column) {
			row_printer__format(rows, column, line->row);
			put_cell(painter, column, out__terminate(&rows->cell),
				 ink_of(row_printer__heat(rows, column, line->row)));
		}
		return;
	}
	if (line->fold == FOLD_LINK)
		out__repeat(&painter->text, ' ', 8);
	else
		put_percent(painter, 8,
			    percent_of(line->period, histogram->members.items[0].total.period));
	out__char(&painter->text, ' ');
	labels__print(histogram->labels, line->label, &painter->text);
	put_text(painter, INK_PLAIN);
}

static bool has_chains(const struct painter *painter)
{
	const struct histogram_options *options = &painter->browser->histogram.options;

	return options->children || options->graphs;
}

static void draw_item(struct painter *painter, size_t index)
{
	const struct listing_item *item = &painter->browser->listing.items.items[index];

	if (item->name && has_chains(painter))
		put_percent(painter, 10, item->children);
	if (item->name)
		put_percent(painter, 10, item->self);
	else if (painter->browser->listing.heading)
		out__repeat(&painter->text, ' ', has_chains(painter) ? 20 : 10);
	out__format(&painter->text, "  %s", item->text);
	put_text(painter, INK_PLAIN);
}

static void draw_list(struct painter *painter, struct scroll *scroll, size_t count,
		      void (*draw)(struct painter *painter, size_t index))
{
	size_t page = browser__page_size(painter->browser);

	scroll->cursor = min_u64(scroll->cursor, count ? count - 1 : 0);
	scroll->top = min_u64(min_u64(scroll->top, scroll->cursor), count - min_u64(count, page));
	if (scroll->cursor >= scroll->top + page)
		scroll->top = scroll->cursor - page + 1;
	for (size_t i = 0, index = scroll->top; i < page; i++, index++) {
		terminal__start_row(painter->terminal, FIRST_LIST_ROW + i, scroll->skip,
				    index == scroll->cursor && count ? INK_BAR : INK_PLAIN);
		if (index < count)
			draw(painter, index);
		else if (!index)
			terminal__put(painter->terminal, "  (nothing to show)", 0, INK_PLAIN);
	}
}

static void describe_events(struct out *text, const struct browser *browser)
{
	const struct histogram *histogram = &browser->histogram;
	struct weight total = {};

	out__string(text, browser->notes->damaged ? "[damaged] " : "");
	histogram__print_events(text, histogram);
	vec__for_each(&histogram->members, member)
		weight__add(&total, member->total);
	if (browser->summary)
		out__format(text, ": %s", browser->summary);
	else if (histogram->measure->is_duration)
		out__format(text, ": %s in %s %s", units__time(total.period).text,
			    units__count(total.samples).text, histogram->measure->counted);
	else
		out__format(text, ": %s samples, event count %s", units__count(total.samples).text,
			    units__count(total.period).text);
	if (browser->aggregator->stream->lost)
		out__format(text, ", %s lost",
			    units__count(browser->aggregator->stream->lost).text);
}

static void describe_view(struct out *text, const struct browser *browser)
{
	const struct histogram_options *options = &browser->histogram.options;

	if (browser->thread_name)
		out__format(text, "[thread %s] ", browser->thread_name);
	if (browser->binary_name) {
		out__string(text, "[in ");
		out__text(text, browser->binary_name);
		out__string(text, "] ");
	}
	if (*browser->search) {
		out__string(text, "[/");
		out__text(text, browser->search);
		out__string(text, "] ");
	}
	if (options->graphs && browser->outline.inward)
		out__string(text, options->children ? "[callees] " : "[paths to it] ");
	else if (options->graphs)
		out__string(text, "[callers] ");
}

static void add_hint(struct painter *painter, const char *hint)
{
	size_t used = terminal__text_width(out__terminate(&painter->text));

	if (used + strlen(hint) <= painter->size.columns)
		out__format(&painter->text, "%s" GAP, hint);
}

/* The most useful hints come first, since those that do not fit are left out. */
static void add_hints(struct painter *painter)
{
	struct out notes __cleanup(out__exit) = OUT_MEMORY;

	add_hint(painter, "? help");
	add_hint(painter, "q quit");
	notes__read_log(painter->browser->notes, &notes);
	if (notes.size)
		add_hint(painter, "! notes");
	if (painter->browser->histogram.options.graphs)
		add_hint(painter, "Enter unfold");
	add_hint(painter, "a annotate");
	add_hint(painter, "/ search");
	add_hint(painter, "t d zoom");
	if (painter->browser->histogram.options.graphs)
		add_hint(painter, "< callers  > callees");
}

static void draw_outline(struct painter *painter)
{
	struct browser *browser = painter->browser;

	describe_events(&painter->text, browser);
	put_text(painter, INK_PLAIN);
	terminal__start_row(painter->terminal, 1, browser->scroll.skip, INK_HEADING);
	widen_columns(browser);
	fit_columns(painter);
	draw_headings(painter);
	draw_list(painter, &browser->scroll, browser->outline.lines.count, draw_line);
	if (browser->typing) {
		out__string(&painter->text, "Search: ");
		out__text(&painter->text, browser->search);
		out__char(&painter->text, '_');
	} else if (browser->message) {
		out__string(&painter->text, browser->message);
	} else {
		describe_view(&painter->text, browser);
		add_hints(painter);
	}
}

static void draw_listing(struct painter *painter)
{
	struct browser *browser = painter->browser;
	const struct listing *listing = &browser->listing;

	terminal__put(painter->terminal, listing->title, 0, INK_PLAIN);
	terminal__start_row(painter->terminal, 1, browser->listing_scroll.skip, INK_HEADING);
	if (listing->heading)
		out__format(&painter->text, "%s%10s  %s", has_chains(painter) ? "  Children" : "",
			    "Self", listing->heading);
	put_text(painter, INK_PLAIN);
	draw_list(painter, &browser->listing_scroll, listing->items.count, draw_item);
	if (listing->kind == LISTING_THREADS || listing->kind == LISTING_BINARIES)
		out__string(&painter->text, "Enter zoom in  ");
	out__string(&painter->text, "q back  , . scroll sideways");
}

void browser__draw(struct browser *browser, bool anew)
{
	struct painter painter = {
		.browser = browser,
		.terminal = browser->terminal,
		.size = terminal__size(browser->terminal),
		.text = OUT_MEMORY,
	};

	terminal__start_row(painter.terminal, 0, 0, INK_BAR);
	/* Both leave the hints in the painter's text. */
	(browser->listing.kind ? draw_listing : draw_outline)(&painter);
	terminal__start_row(painter.terminal, FIRST_LIST_ROW + browser__page_size(browser), 0,
			    INK_BAR);
	put_text(&painter, INK_PLAIN);
	terminal__show(painter.terminal, anew);
	out__exit(&painter.text);
}
