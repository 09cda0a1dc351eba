// SPDX-License-Identifier: GPL-2.0-only
#include "report/top.h"

#include <math.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "report/browser.h"
#include "term/tty_guard.h"
#include "base/units.h"

#define USUAL_ENTRIES 20
#define CLEAR_SCREEN "\033[H\033[2J"

static const char more_help[] = "f                pause, or go on\n"
				"z                show each interval by itself, or let them fade\n"
				"K U              hide or show new kernel or user samples\n";

struct top {
	struct live_viewer viewer;
	struct live_profile *live;
	const struct top_style *style;
	struct out *out;
	struct notes *notes;
	struct browser *browser; /* or NULL */
	bool reads_keys; /* without a browser */
	u64 refreshes;
	struct out summary;
};

static const char *summarise(struct top *top)
{
	const struct live_profile *live = top->live;
	double per_second = live->latest_ns ? (double)NSEC_PER_SEC / live->latest_ns : 0;
	struct quantity rate = units__count(llround(live->decay.latest.samples * per_second));
	struct out *text = &top->summary;

	text->size = 0;
	if (live->paused)
		out__string(text, "paused");
	else if (!live->latest_ns)
		out__string(text, "collecting");
	else if (live->meter)
		out__format(text, "%s a second, in %s faults",
			    units__time(live->decay.latest.period * per_second).text, rate.text);
	else
		out__format(text, "%s samples a second", rate.text);
	out__string(text, live->zero ? ", no history" : "");
	out__string(text, live->hide_kernel ? ", kernel hidden" : "");
	out__string(text, live->hide_user ? ", user hidden" : "");
	return out__terminate(text);
}

static void print_table(struct out *out, const struct top *top, const struct histogram *histogram)
{
	const struct report_style *style = &top->style->report;
	const struct row_style row_style = { .faults = top->live->meter,
					     .colour = style->colour,
					     .narrow_binaries = true };
	u64 left = top->style->entries;
	struct graph_printer *graphs = NULL;
	struct row_printer rows;

	if (!left)
		left = isatty(top->out->fd) ? tty__size(top->out->fd).rows : USUAL_ENTRIES;
	out__string(out, "# ");
	histogram__print_events(out, histogram, row_style.faults);
	out__char(out, '\n');
	row_printer__init(&rows, out, histogram, &row_style);
	if (histogram->options.graphs && !top->style->browse)
		graphs = graph_printer__new(out, histogram, &style->graph);
	row_printer__print_headers(&rows);
	vec__for_each(&histogram->rows, row) {
		if (!left || !histogram__reaches(histogram, *row, style->percent_limit))
			continue;
		left--;
		row_printer__print(&rows, *row);
		if (graphs)
			graph_printer__print(graphs, *row);
	}
	out__char(out, '\n');
	graph_printer__delete(graphs);
	row_printer__exit(&rows);
}

static void print_tables(struct out *out, struct top *top)
{
	struct report *report = top->live->decay.report;
	size_t count = top->live->meter ? 1 : report->events->list.count;

	out__format(out, "# faultline top: %s, %s lost\n", summarise(top),
		    units__count(report__lost(report)).text);
	for (size_t i = 0; i < count; i++) {
		struct histogram histogram;

		if (!report__histogram(report, report->events->list.items[i], &histogram))
			continue;
		print_table(out, top, &histogram);
		histogram__exit(&histogram);
	}
}

/* Leaves out the lines that would push the first ones off the screen. */
static void print_screenful(struct out *out, const char *text)
{
	struct tty_size size = tty__size(out->fd);

	for (u64 used = 0; *text;) {
		size_t length = strcspn(text, "\n");

		used += length ? (length + size.columns - 1) / size.columns : 1;
		if (used >= size.rows)
			break;
		length += !!text[length];
		out__bytes(out, text, length);
		text += length;
	}
}

static int print_text(struct top *top, bool in_place, struct error *err)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	print_tables(&text, top);
	if (in_place)
		out__string(top->out, CLEAR_SCREEN);
	if (tty__is_interactive(top->out->fd) && !top->style->entries)
		print_screenful(top->out, out__terminate(&text));
	else
		out__bytes(top->out, text.bytes, text.size);
	return out__flush(top->out, err);
}

static void draw(struct top *top, bool anew)
{
	top->browser->summary = summarise(top);
	browser__draw(top->browser, anew);
}

static int show(struct live_viewer *viewer, struct error *err)
{
	struct top *top = container_of(viewer, struct top, viewer);

	if (top->browser) {
		browser__reload(top->browser);
		draw(top, top->style->shares_terminal);
	} else if (print_text(top, tty__is_interactive(top->out->fd), err)) {
		return -1;
	}
	return ++top->refreshes == top->style->refreshes;
}

static void press(struct live_profile *live, int key)
{
	live->paused ^= key == 'f';
	live->zero ^= key == 'z';
	live->hide_kernel ^= key == 'K';
	live->hide_user ^= key == 'U';
}

static int poll_browser(struct live_viewer *viewer, struct error *err __maybe_unused)
{
	struct top *top = container_of(viewer, struct top, viewer);
	int key;

	while ((key = terminal__key(top->browser->terminal, false)) != PRESSED_NOTHING) {
		enum browser_answer answer = browser__press(top->browser, key);

		if (answer == BROWSER_QUIT)
			return 1;
		if (answer == BROWSER_UNKNOWN_KEY)
			press(top->live, key);
		draw(top, false);
	}
	return 0;
}

static int poll_text(struct live_viewer *viewer, struct error *err __maybe_unused)
{
	struct top *top = container_of(viewer, struct top, viewer);
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char key;

	if (!top->reads_keys || !tty__is_interactive(STDIN_FILENO) || poll(&keyboard, 1, 0) <= 0 ||
	    read(STDIN_FILENO, &key, 1) != 1)
		return 0;
	press(top->live, key);
	return key == 'q';
}

static int run_in_browser(struct top *top, struct error *err)
{
	int verdict;

	top->browser = browser__new(top->live->decay.report, &top->style->report, top->live->meter,
				    top->notes, err);
	if (!top->browser)
		return -1;
	top->browser->more_help = more_help;
	top->viewer.poll = poll_browser;
	draw(top, false);
	verdict = live_profile__run(top->live, &top->viewer, err);
	browser__delete(top->browser);
	return verdict;
}

static int run_as_text(struct top *top, struct error *err)
{
	struct termios modes;
	int verdict;

	top->viewer.poll = poll_text;
	top->reads_keys = !top->style->shares_terminal && tty__is_interactive(top->out->fd) &&
			  tty__is_interactive(STDIN_FILENO) && !tcgetattr(STDIN_FILENO, &modes);
	if (!top->reads_keys)
		return live_profile__run(top->live, &top->viewer, err);
	tty_guard__start(STDIN_FILENO);
	modes.c_lflag &= ~(ICANON | ECHO);
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	verdict = live_profile__run(top->live, &top->viewer, err);
	tty_guard__end();
	return verdict;
}

int top__show(struct out *out, struct live_profile *live, const struct top_style *style,
	      struct notes *notes, struct error *err)
{
	struct top top = { .viewer.show = show,
			   .live = live,
			   .style = style,
			   .out = out,
			   .notes = notes,
			   .summary = OUT_MEMORY };
	int verdict = (style->browse ? run_in_browser : run_as_text)(&top, err);

	if (!verdict)
		verdict = print_text(&top, false, err);
	out__exit(&top.summary);
	return verdict < 0 ? -1 : 0;
}
