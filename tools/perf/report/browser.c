// SPDX-License-Identifier: GPL-2.0-only
#include "report/browser.h"

#define SIDEWAYS_STEP 8

static const char help[] = "Up Down j k      move; PgUp PgDn Space Home End move further\n"
			   ", .              scroll sideways\n"
			   "Enter +          unfold or fold the call graph; Right and Left too\n"
			   "> <              show the row's callees, or its callers\n"
			   "e c              unfold or fold all below this line\n"
			   "E C              the same for every row\n"
			   "a                the function's instructions among its source lines\n"
			   "l                its hot source lines alone\n"
			   "t                zoom into a thread of this row, or out again\n"
			   "d                zoom into its library, or out again\n"
			   "/                search for functions\n"
			   "Esc              end the search, or else zoom out\n"
			   "Tab Shift-Tab    the next or the previous event\n"
			   "!                the notes so far\n"
			   "? h              this help\n"
			   "q                go back, or quit\n";

static const struct outline_line *selected_line(const struct browser *browser)
{
	const struct outline *outline = &browser->outline;

	return outline->lines.count ? &outline->lines.items[browser->scroll.cursor] : NULL;
}

static void select_line(struct browser *browser, size_t index)
{
	size_t count = browser->outline.lines.count;

	browser->scroll.cursor = count ? min_u64(index, count - 1) : 0;
	browser->selected = count ? selected_line(browser)->id : 0;
}

/* Returns false if the selected line has gone, and then leaves the cursor about where it was. */
static bool rebuild_outline(struct browser *browser)
{
	struct outline *outline = &browser->outline;

	outline->search = *browser->search ? browser->search : NULL;
	outline__build(outline, &browser->histogram);
	vec__for_each(&outline->lines, line) {
		if (line->id == browser->selected) {
			browser->scroll.cursor = line - outline->lines.items;
			return true;
		}
	}
	if (browser->selected)
		select_line(browser, browser->scroll.cursor);
	else
		browser->scroll.cursor = 0;
	return false;
}

static void drop_histogram(struct browser *browser)
{
	row_printer__exit(&browser->rows);
	histogram__exit(&browser->histogram);
	browser->histogram = (struct histogram){};
}

/*
 * Loads the first event that has samples, trying them from @first on in steps of @step. If none has
 * any, it loads event 0.
 */
static void load_histogram(struct browser *browser, size_t first, size_t step)
{
	const struct events *events = browser->aggregator->stream->events;
	size_t count = events->list.count;

	for (size_t i = 0; i <= count; i++) {
		drop_histogram(browser);
		browser->event = i < count ? (first + i * step) % count : 0;
		if (aggregator__histogram(browser->aggregator, events->list.items[browser->event],
					  &browser->histogram) &&
		    histogram__has_samples(&browser->histogram))
			break;
	}
	row_printer__init(&browser->rows, NULL, &browser->histogram, &browser->row_style);
}

static void list_parts(struct browser *browser, enum listing_kind kind)
{
	const struct outline_line *line = selected_line(browser);
	const struct site *site;

	if (!line)
		return;
	/* From now on the cursor follows this line, even from the top. */
	browser->selected = line->id;
	site = line->depth ? browser->histogram.labels->list.items[line->label] : NULL;
	if (kind != LISTING_INSTRUCTIONS) {
		listing__of_row(&browser->listing, kind, &browser->histogram, line->row,
				site ? site->function : NULL);
		return;
	}
	browser->listing_scroll.cursor = listing__of_instructions(
		&browser->listing, &browser->histogram, line->row, site ? site->function : NULL);
	browser->listing_scroll.top =
		excess(browser->listing_scroll.cursor, browser__page_size(browser) / 2);
}

void browser__reload(struct browser *browser)
{
	load_histogram(browser, browser->event_is_chosen ? browser->event : 0, 1);
	if (rebuild_outline(browser) && browser->listing.kind == LISTING_LINES)
		list_parts(browser, LISTING_LINES);
}

struct browser *browser__new(struct aggregator *aggregator, const struct report_style *style,
			     struct notes *notes, struct error *err)
{
	struct browser *browser = xcalloc(1, sizeof(*browser));

	browser->aggregator = aggregator;
	browser->notes = notes;
	browser->row_style = (struct row_style){ .narrow_binaries = true };
	outline__init(&browser->outline);
	browser->outline.inward = aggregator->view.inward;
	browser->outline.percent_limit = style->percent_limit;
	browser->outline.threshold = style->graph.threshold;
	browser__reload(browser);
	notes__end_progress(notes);
	browser->terminal = terminal__open(err);
	if (browser->terminal)
		return browser;
	browser__delete(browser);
	return NULL;
}

void browser__delete(struct browser *browser)
{
	terminal__close(browser->terminal);
	browser->aggregator->view.focus = (struct focus){};
	listing__exit(&browser->listing);
	outline__exit(&browser->outline);
	drop_histogram(browser);
	free(browser->thread_name);
	free(browser->binary_name);
	free(browser);
}

/* Returns false if @key is not a movement key. */
static bool move(struct scroll *scroll, int key, size_t count, size_t page)
{
	size_t back = 0, forth = 0;

	if (key == PRESSED_UP || key == 'k')
		back = 1;
	else if (key == PRESSED_DOWN || key == 'j')
		forth = 1;
	else if (key == PRESSED_PAGE_UP)
		back = page;
	else if (key == PRESSED_PAGE_DOWN || key == ' ')
		forth = page;
	else if (key == PRESSED_HOME || key == 'g')
		back = count;
	else if (key == PRESSED_END || key == 'G')
		forth = count;
	else if (key == ',')
		scroll->skip -= min_u64(scroll->skip, SIDEWAYS_STEP);
	else if (key == '.')
		scroll->skip += SIDEWAYS_STEP;
	else
		return false;
	scroll->cursor -= min_u64(back, scroll->cursor);
	scroll->cursor = min_u64(scroll->cursor + forth, count ? count - 1 : 0);
	return true;
}

/* Zooms into the thread or binary @item, or out again if @item is NULL. */
static void zoom(struct browser *browser, enum listing_kind kind, const struct listing_item *item)
{
	char **name = kind == LISTING_THREADS ? &browser->thread_name : &browser->binary_name;
	struct focus *focus = &browser->aggregator->view.focus;

	free(*name);
	*name = item ? xstrdup(item->name) : NULL;
	focus->binary = browser->binary_name;
	focus->on_thread = browser->thread_name;
	if (item && kind == LISTING_THREADS)
		focus->tid = item->tid;
	listing__exit(&browser->listing);
	browser->scroll = (struct scroll){};
	browser__reload(browser);
}

static void toggle_zoom(struct browser *browser, enum listing_kind kind)
{
	if (kind == LISTING_THREADS ? browser->thread_name : browser->binary_name) {
		zoom(browser, kind, NULL);
	} else if (kind == LISTING_BINARIES || browser->aggregator->layout.has_thread_key) {
		list_parts(browser, kind);
		if (browser->listing.items.count == 1)
			zoom(browser, kind, browser->listing.items.items);
	}
}

static void show_text(struct browser *browser, bool notes)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	if (notes)
		notes__read_log(browser->notes, &text);
	else
		out__format(&text, "%s%s", help, browser->more_help ?: "");
	listing__of_text(&browser->listing, notes ? "Notes" : "Keys", out__terminate(&text),
			 terminal__size(browser->terminal).columns);
}

static void press_in_listing(struct browser *browser, int key)
{
	struct listing *listing = &browser->listing;
	bool is_menu = listing->kind == LISTING_THREADS || listing->kind == LISTING_BINARIES;

	if (move(&browser->listing_scroll, key, listing->items.count, browser__page_size(browser)))
		return;
	if (key == '\n' && is_menu && listing->items.count)
		zoom(browser, listing->kind, &listing->items.items[browser->listing_scroll.cursor]);
	else if (key == '\n' || key == 'q' || key == PRESSED_ESCAPE || key == PRESSED_LEFT)
		listing__exit(listing);
}

static void type_search(struct browser *browser, int key)
{
	char *search = browser->search;
	size_t length = strlen(search);

	browser->typing = key != '\n' && key != PRESSED_ESCAPE;
	if (key == PRESSED_ESCAPE) {
		length = 0;
	} else if (key == PRESSED_BACKSPACE) {
		while (length && (search[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= 0xff && length < LONGEST_SEARCH) {
		search[length++] = key;
	}
	search[length] = '\0';
	browser->selected = 0;
	rebuild_outline(browser);
}

static void back_out(struct browser *browser)
{
	if (*browser->search) {
		*browser->search = '\0';
		rebuild_outline(browser);
	} else if (browser->binary_name || browser->thread_name) {
		zoom(browser, browser->binary_name ? LISTING_BINARIES : LISTING_THREADS, NULL);
	}
}

static void switch_event(struct browser *browser, bool forth)
{
	size_t count = browser->aggregator->stream->events->list.count,
	       step = forth ? 1 : count - 1;
	size_t before = browser->event;

	load_histogram(browser, before + step, step);
	if (browser->event == before) {
		browser->message = "No other event has samples.";
	} else {
		browser->event_is_chosen = true;
		browser->selected = 0;
	}
	rebuild_outline(browser);
}

static void select_row(struct browser *browser)
{
	while (selected_line(browser)->depth)
		select_line(browser, selected_line(browser)->parent);
}

static void fold_all(struct browser *browser, bool open)
{
	struct outline *outline = &browser->outline;

	select_row(browser);
	vec__for_each(&outline->lines, line) {
		if (!open)
			outline__close(outline, line);
		else if (histogram__reaches(&browser->histogram, line->row, outline->threshold))
			outline__open(outline, line, true);
	}
}

static void fold(struct browser *browser, int key)
{
	struct outline *outline = &browser->outline;
	bool closes = key == PRESSED_LEFT || key == 'c';
	const struct outline_line *line = selected_line(browser);

	select_line(browser, browser->scroll.cursor);
	if (key == 'E' || key == 'C') {
		fold_all(browser, key == 'E');
	} else if (key == '<' || key == '>') {
		outline->inward = key == '>';
		select_row(browser);
		outline__open(outline, selected_line(browser), false);
	} else if (line->fold == FOLD_OPEN && key != 'e' && key != PRESSED_RIGHT) {
		outline__close(outline, line);
	} else if (closes) {
		select_line(browser, line->parent);
	} else {
		outline__open(outline, line, key == 'e');
	}
	rebuild_outline(browser);
}

static bool is_for_folding(int key)
{
	return key == PRESSED_LEFT || key == PRESSED_RIGHT ||
	       (key > 0 && key <= 0x7f && strchr("\n+<>ecEC", key));
}

static enum browser_answer press_command(struct browser *browser, int key)
{
	browser->listing_scroll = (struct scroll){};
	switch (key) {
	case 'a':
		list_parts(browser, LISTING_INSTRUCTIONS);
		break;
	case 'l':
		list_parts(browser, LISTING_LINES);
		break;
	case 't':
	case 'd':
		toggle_zoom(browser, key == 't' ? LISTING_THREADS : LISTING_BINARIES);
		break;
	case '/':
		browser->typing = true;
		*browser->search = '\0';
		rebuild_outline(browser);
		break;
	case PRESSED_ESCAPE:
		back_out(browser);
		break;
	case '\t':
	case PRESSED_BACK_TAB:
		switch_event(browser, key == '\t');
		break;
	case '?':
	case 'h':
	case '!':
		show_text(browser, key == '!');
		break;
	case 'q':
		return BROWSER_QUIT;
	default:
		return BROWSER_UNKNOWN_KEY;
	}
	return BROWSER_DONE;
}

enum browser_answer browser__press(struct browser *browser, int key)
{
	size_t count = browser->outline.lines.count;

	if (key == PRESSED_HANGUP)
		return BROWSER_QUIT;
	if (key == PRESSED_NOTHING || key == PRESSED_OTHER)
		return BROWSER_DONE;
	browser->message = NULL;
	if (browser->listing.kind) {
		press_in_listing(browser, key);
	} else if (browser->typing) {
		type_search(browser, key);
	} else if (move(&browser->scroll, key, count, browser__page_size(browser))) {
		browser->selected = browser->scroll.cursor ? selected_line(browser)->id : 0;
	} else if (!is_for_folding(key)) {
		return press_command(browser, key);
	} else if (!browser->histogram.options.graphs) {
		browser->message =
			"There are no call graphs: they need -g. Press a for source lines.";
	} else if (count) {
		fold(browser, key);
	}
	return BROWSER_DONE;
}

int report__browse(struct aggregator *aggregator, const struct report_style *style,
		   struct notes *notes, struct error *err)
{
	struct browser *browser = browser__new(aggregator, style, notes, err);

	if (!browser)
		return -1;
	aggregator__note_gaps(aggregator, notes);
	do
		browser__draw(browser, false);
	while (browser__press(browser, terminal__key(browser->terminal, true)) != BROWSER_QUIT);
	browser__delete(browser);
	return 0;
}
