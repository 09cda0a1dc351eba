// SPDX-License-Identifier: GPL-2.0-only
#include "term/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <wchar.h>

#include "base/file.h"
#include "base/memory.h"
#include "term/tty_guard.h"

/* Steps over one character. One that the locale cannot show becomes a question mark. */
static wchar_t next_character(const char **text)
{
	mbstate_t state = {};
	wchar_t character;
	size_t length = mbrtowc(&character, *text, strnlen(*text, MB_CUR_MAX), &state);

	if (length <= MB_CUR_MAX && wcwidth(character) > 0) {
		*text += length;
		return character;
	}
	do
		++*text;
	while ((**text & 0xc0) == 0x80);
	return L'?';
}

size_t terminal__text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += wcwidth(next_character(&text));
	return width;
}

#if HAVE_NCURSES

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

/* term.h makes a macro of every capability's name. */
#undef columns

/* How long an Escape waits for the rest of a key's sequence. */
#define ESCAPE_MS 50
#define CONTROL_L 0x0c

/* clang-format off */
#define CURSES_SYMBOLS(X) \
	X(COLOR_PAIR) X(attrset) X(cbreak) X(clearok) X(cur_term) X(curs_set) X(curscr) \
	X(del_curterm) X(delscreen) X(endwin) X(getch) X(getmaxx) X(getmaxy) X(has_colors) \
	X(init_pair) X(keypad) X(mvaddnwstr) X(mvhline) X(newterm) X(nodelay) X(noecho) \
	X(refresh) X(set_escdelay) X(setupterm) X(start_color) X(stdscr) X(tigetstr) \
	X(use_default_colors)
/* clang-format on */

struct curses {
	CURSES_SYMBOLS(LIBRARY_POINTER)
};

struct terminal {
	struct curses curses;
	FILE *keyboard;
	SCREEN *screen;
	attr_t inks[INK_BAR + 1];
	int row;
	long column; /* It is negative within the part of a row that is left out. */
	enum ink row_ink;
};

static int load_curses(struct curses *curses, struct error *err)
{
	return library__load(LIBRARY_NCURSES, LIBRARY_NAMES(CURSES_SYMBOLS), curses, err);
}

/* Standard input may be the recording. */
static int open_keyboard(void)
{
	if (isatty(STDIN_FILENO))
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

static bool can_move_cursor(const struct curses *curses)
{
	bool can_move;
	int reason;

	if (curses->setupterm(NULL, STDOUT_FILENO, &reason) != OK)
		return false;
	can_move = curses->tigetstr("cup");
	curses->del_curterm(*curses->cur_term);
	return can_move;
}

int terminal__check(struct error *err)
{
	int keyboard __autoclose = tty__is_interactive(STDOUT_FILENO) ? open_keyboard() : -1;
	struct curses curses;

	if (keyboard >= 0 && load_curses(&curses, err))
		return -1;
	if (keyboard < 0 || !can_move_cursor(&curses))
		return error__set(
			err,
			"--tui needs a terminal, and a TERM that names its type. --stdio prints text.");
	return 0;
}

static int screen_width(const struct terminal *terminal)
{
	return terminal->curses.getmaxx(*terminal->curses.stdscr);
}

static void choose_inks(struct terminal *terminal)
{
	terminal->inks[INK_HEADING] = A_BOLD;
	terminal->inks[INK_BAR] = A_REVERSE;
	if (!tty__takes_colour(STDOUT_FILENO) || !terminal->curses.has_colors() ||
	    terminal->curses.start_color() != OK || terminal->curses.use_default_colors() != OK)
		return;
	terminal->curses.init_pair(INK_WARM, COLOR_GREEN, -1);
	terminal->curses.init_pair(INK_HOT, COLOR_RED, -1);
	terminal->inks[INK_WARM] = terminal->curses.COLOR_PAIR(INK_WARM);
	terminal->inks[INK_HOT] = terminal->curses.COLOR_PAIR(INK_HOT);
}

static void prepare_reset(const struct terminal *terminal)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		tty_guard__add_reset(terminal->curses.tigetstr(capabilities[i]) ?: "");
}

struct terminal *terminal__open(struct error *err)
{
	struct terminal *terminal;
	struct curses curses;
	FILE *keyboard;
	int fd;

	if (load_curses(&curses, err))
		return NULL;
	fd = open_keyboard();
	keyboard = fd < 0 ? NULL : fdopen(fd, "r");
	if (!keyboard) {
		error__system(err, errno, "cannot read the keyboard");
		file__close(&fd);
		return NULL;
	}
	terminal = xcalloc(1, sizeof(*terminal));
	terminal->keyboard = keyboard;
	terminal->curses = curses;
	setlocale(LC_CTYPE, "");
	/* The guard starts first, because ncurses leaves alone the signals that have a handler. */
	tty_guard__start(fd);
	terminal->screen = terminal->curses.newterm(NULL, stdout, keyboard);
	if (!terminal->screen) {
		terminal__close(terminal);
		error__set(err, "cannot draw on this terminal. Check TERM, or use --stdio.");
		return NULL;
	}
	prepare_reset(terminal);
	choose_inks(terminal);
	terminal->curses.cbreak();
	terminal->curses.noecho();
	terminal->curses.curs_set(0);
	terminal->curses.keypad(*terminal->curses.stdscr, true);
	terminal->curses.set_escdelay(ESCAPE_MS);
	return terminal;
}

void terminal__close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		terminal->curses.endwin();
		terminal->curses.delscreen(terminal->screen);
	}
	tty_guard__end();
	setlocale(LC_CTYPE, "C");
	fclose(terminal->keyboard);
	free(terminal);
}

static int translate(int key)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESSED_UP },
		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },
		{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP },
		{ KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },
		{ KEY_END, PRESSED_END },
		{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ '\b', PRESSED_BACKSPACE },
		{ 0x7f, PRESSED_BACKSPACE },
		{ KEY_BTAB, PRESSED_BACK_TAB },
		{ KEY_ENTER, '\n' },
		{ '\r', '\n' },
		{ KEY_F(1), '?' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i][0] == key)
			return keys[i][1];
	}
	return key > 0xff ? PRESSED_OTHER : key;
}

int terminal__key(struct terminal *terminal, bool wait)
{
	struct pollfd keyboard = { .fd = fileno(terminal->keyboard) };
	int key;

	terminal->curses.nodelay(*terminal->curses.stdscr, !wait);
	key = terminal->curses.getch();
	if (key == CONTROL_L)
		terminal->curses.clearok(*terminal->curses.curscr, true);
	if (key != ERR)
		return translate(key);
	return poll(&keyboard, 1, 0) > 0 ? PRESSED_HANGUP : PRESSED_NOTHING;
}

struct tty_size terminal__size(const struct terminal *terminal)
{
	return (struct tty_size){ terminal->curses.getmaxy(*terminal->curses.stdscr),
				  screen_width(terminal) };
}

void terminal__start_row(struct terminal *terminal, u32 row, u32 skip, enum ink ink)
{
	terminal->row = row;
	terminal->column = -(long)skip;
	terminal->row_ink = ink;
	terminal->curses.attrset(A_NORMAL);
	terminal->curses.mvhline(row, 0, ' ' | terminal->inks[ink], screen_width(terminal));
}

static void put_character(struct terminal *terminal, wchar_t character)
{
	int width = wcwidth(character);

	if (terminal->column >= 0 && terminal->column + width <= screen_width(terminal))
		terminal->curses.mvaddnwstr(terminal->row, terminal->column, &character, 1);
	terminal->column += width;
}

void terminal__put(struct terminal *terminal, const char *text, size_t width, enum ink ink)
{
	long end = terminal->column + width;

	terminal->curses.attrset(terminal->inks[terminal->row_ink ?: ink]);
	while (*text && terminal->column < screen_width(terminal)) {
		wchar_t character = next_character(&text);

		if (width && terminal->column + wcwidth(character) + !!*text > end) {
			put_character(terminal, L'~');
			break;
		}
		put_character(terminal, character);
	}
	if (width)
		terminal->column = end;
}

void terminal__show(struct terminal *terminal, bool anew)
{
	if (anew)
		terminal->curses.clearok(*terminal->curses.curscr, true);
	terminal->curses.refresh();
}

#else

int terminal__check(struct error *err)
{
	return library__load(LIBRARY_NCURSES, NULL, NULL, err);
}

struct terminal *terminal__open(struct error *err)
{
	terminal__check(err);
	return NULL;
}

void terminal__close(struct terminal *terminal __maybe_unused)
{
}

#endif /* HAVE_NCURSES */
