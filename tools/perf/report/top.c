// SPDX-License-Identifier: GPL-2.0-only
#include "report/top.h"

#include <math.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "aggregate/decay.h"
#include "base/clock.h"
#include "base/units.h"
#include "report/browser.h"
#include "term/tty_guard.h"

#define USUAL_ENTRIES 20
/* The browser's first picture comes this soon, whatever the interval. */
#define FIRST_INTERVAL (500 * NSEC_PER_MSEC)
#define CLEAR_SCREEN "\033[H\033[2J"

static const char more_help[] = "f                pause, or go on\n"
				"z                show each interval by itself, or let them fade\n"
				"K U              hide or show new kernel or user samples\n";

struct top {
	struct top_options options;
	struct aggregator *aggregator;
	struct source *source;
	struct decay decay;
	struct out *out;
	struct browser *browser; /* or NULL */
	bool reads_keys; /* without a browser */
	bool paused; /* take nothing in, and let nothing fade */
	u64 interval_start;
	u64 latest_ns; /* the length of the last interval; 0 during the first */
	u64 refreshes;
	struct out summary;
};

static const char *summarise(struct top *top)
{
	const struct measure *measure = top->aggregator->stream->measure;
	double per_second = top->latest_ns ? (double)NSEC_PER_SEC / top->latest_ns : 0;
	struct quantity rate = units__count(llround(top->decay.latest.samples * per_second));
	struct out *text = &top->summary;

	text->size = 0;
	if (top->paused)
		out__string(text, "paused");
	else if (!top->latest_ns)
		out__string(text, "collecting");
	else if (measure->is_duration)
		out__format(text, "%s a second, in %s %s",
			    units__time(top->decay.latest.period * per_second).text, rate.text,
			    measure->counted);
	else
		out__format(text, "%s %s a second", rate.text, measure->counted);
	out__string(text, top->options.zero ? ", no history" : "");
	out__string(text, top->options.hide_kernel ? ", kernel hidden" : "");
	out__string(text, top->options.hide_user ? ", user hidden" : "");
	return out__terminate(text);
}

static void print_table(struct out *out, const struct top *top, const struct histogram *histogram)
{
	const struct report_style *style = &top->options.style;
	const struct row_style row_style = { .colour = style->colour, .narrow_binaries = true };
	u64 left = top->options.entries;
	struct graph_printer *graphs = NULL;
	struct row_printer rows;

	if (!left)
		left = isatty(top->out->fd) ? tty__size(top->out->fd).rows : USUAL_ENTRIES;
	out__string(out, "# ");
	histogram__print_events(out, histogram);
	out__char(out, '\n');
	row_printer__init(&rows, out, histogram, &row_style);
	if (histogram->options.graphs && !top->options.browse)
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
	const struct stream *stream = top->aggregator->stream;

	out__format(out, "# faultline top: %s, %s lost\n", summarise(top),
		    units__count(stream->lost).text);
	vec__for_each(&stream->events->list, event) {
		struct histogram histogram;

		if (!aggregator__histogram(top->aggregator, *event, &histogram))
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
	if (tty__is_interactive(top->out->fd) && !top->options.entries)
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

/* This and the next ones return 1 when it is time to stop. */
static int show(struct top *top, struct error *err)
{
	if (top->browser) {
		browser__reload(top->browser);
		draw(top, top->options.shares_terminal);
	} else if (print_text(top, tty__is_interactive(top->out->fd), err)) {
		return -1;
	}
	return ++top->refreshes == top->options.refreshes;
}

static void press(struct top *top, int key)
{
	top->paused ^= key == 'f';
	top->options.zero ^= key == 'z';
	top->options.hide_kernel ^= key == 'K';
	top->options.hide_user ^= key == 'U';
}

static int poll_browser(struct top *top)
{
	int key;

	while ((key = terminal__key(top->browser->terminal, false)) != PRESSED_NOTHING) {
		enum browser_answer answer = browser__press(top->browser, key);

		if (answer == BROWSER_QUIT)
			return 1;
		if (answer == BROWSER_UNKNOWN_KEY)
			press(top, key);
		draw(top, false);
	}
	return 0;
}

static int poll_text(struct top *top)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char key;

	if (!top->reads_keys || !tty__is_interactive(STDIN_FILENO) || poll(&keyboard, 1, 0) <= 0 ||
	    read(STDIN_FILENO, &key, 1) != 1)
		return 0;
	press(top, key);
	return key == 'q';
}

static void end_interval(struct top *top, u64 now)
{
	u32 parts = top->options.zero ? 0 : DECAY_PARTS - 1;

	/* Some causes are settled by the facts, so those must be as new as the observations. */
	top->source->update_facts(top->source);
	decay__step(&top->decay, top->paused ? DECAY_PARTS : parts);
	top->latest_ns = max_u64(now - top->interval_start, 1);
	top->interval_start = now;
}

static int refresh_if_due(struct top *top, struct error *err)
{
	struct stream *stream = top->aggregator->stream;
	u64 interval = top->options.interval_ns, now = clock__now(CLOCK_MONOTONIC);

	if (top->browser && !top->latest_ns)
		interval = min_u64(interval, FIRST_INTERVAL);
	if (now - top->interval_start < interval)
		return 0;
	if (stream->flush) {
		stream->flush(stream);
		if (aggregator__catch_up(top->aggregator, err) < 0)
			return -1;
	}
	end_interval(top, now);
	return show(top, err);
}

static int run(struct top *top, struct error *err)
{
	int step, verdict;

	top->interval_start = clock__now(CLOCK_MONOTONIC);
	do {
		top->aggregator->hide_kernel = top->paused || top->options.hide_kernel;
		top->aggregator->hide_user = top->paused || top->options.hide_user;
		step = aggregator__catch_up(top->aggregator, err);
		if (step != STREAM_IDLE)
			return step;
		verdict = refresh_if_due(top, err) ?:
				  top->browser	   ? poll_browser(top) :
						     poll_text(top);
	} while (!verdict);
	return verdict;
}

static int run_in_browser(struct top *top, struct notes *notes, struct error *err)
{
	int verdict;

	top->browser = browser__new(top->aggregator, &top->options.style, notes, err);
	if (!top->browser)
		return -1;
	top->browser->more_help = more_help;
	draw(top, false);
	verdict = run(top, err);
	browser__delete(top->browser);
	return verdict;
}

static int run_as_text(struct top *top, struct error *err)
{
	struct termios modes;
	int verdict;

	top->reads_keys = !top->options.shares_terminal && tty__is_interactive(top->out->fd) &&
			  tty__is_interactive(STDIN_FILENO) && !tcgetattr(STDIN_FILENO, &modes);
	if (!top->reads_keys)
		return run(top, err);
	tty_guard__start(STDIN_FILENO);
	modes.c_lflag &= ~(ICANON | ECHO);
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	verdict = run(top, err);
	tty_guard__end();
	return verdict;
}

int top__show(struct out *out, struct aggregator *aggregator, struct source *source,
	      const struct top_options *options, struct notes *notes, struct error *err)
{
	struct top top = { *options, aggregator, source, .out = out, .summary = OUT_MEMORY };
	int verdict = decay__init(&top.decay, aggregator, err);

	if (!verdict)
		verdict =
			options->browse ? run_in_browser(&top, notes, err) : run_as_text(&top, err);
	if (verdict == STREAM_END) {
		end_interval(&top, clock__now(CLOCK_MONOTONIC));
		verdict = print_text(&top, false, err);
	}
	decay__exit(&top.decay);
	out__exit(&top.summary);
	return verdict < 0 ? -1 : 0;
}
