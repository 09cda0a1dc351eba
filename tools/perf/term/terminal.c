// SPDX-License-Identifier: GPL-2.0-only
#include "term/terminal.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <term.h>
#include <wchar.h>

#include "base/file.h"
#include "base/memory.h"
#include "term/tty_guard.h"

/* term.h makes a macro of every capability's name. */
#undef columns

/* How long an Escape waits for the rest of a key's sequence. */
#define ESCAPE_MS 50
#define CONTROL_L 0x0c

struct terminal {
	FILE *keyboard;
	SCREEN *screen;
	attr_t inks[INK_BAR + 1];

	int row;
	long column; /* negative within the part that is left out */
	enum ink row_ink;
};

/* Standard input may be the recording. */
static int open_keyboard(void)
{
	if (isatty(STDIN_FILENO))
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

bool terminal__is_available(void)
{
	int keyboard __autoclose = tty__is_interactive(STDOUT_FILENO) ? open_keyboard() : -1;
	bool can_move;
	int reason;

	if (keyboard < 0 || setupterm(NULL, STDOUT_FILENO, &reason) != OK)
		return false;
	can_move = tigetstr("cup");
	del_curterm(cur_term);
	return can_move;
}

static void choose_inks(struct terminal *terminal)
{
	terminal->inks[INK_HEADING] = A_BOLD;
	terminal->inks[INK_BAR] = A_REVERSE;
	if (!tty__takes_colour(STDOUT_FILENO) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return;
	init_pair(INK_WARM, COLOR_GREEN, -1);
	init_pair(INK_HOT, COLOR_RED, -1);
	terminal->inks[INK_WARM] = COLOR_PAIR(INK_WARM);
	terminal->inks[INK_HOT] = COLOR_PAIR(INK_HOT);
}

static void prepare_reset(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		tty_guard__add_reset(tigetstr(capabilities[i]) ?: "");
}

struct terminal *terminal__open(struct error *err)
{
	int fd = open_keyboard();
	FILE *keyboard = fd < 0 ? NULL : fdopen(fd, "r");
	struct terminal *terminal;

	if (!keyboard) {
		error__system(err, errno, "cannot read the keyboard");
		file__close(&fd);
		return NULL;
	}
	terminal = xcalloc(1, sizeof(*terminal));
	terminal->keyboard = keyboard;
	setlocale(LC_CTYPE, "");
	/* First, so that ncurses leaves the signals to the guard. */
	tty_guard__start(fd);
	terminal->screen = newterm(NULL, stdout, keyboard);
	if (!terminal->screen) {
		terminal__close(terminal);
		error__set(err, "cannot draw on this terminal. Check TERM, or use --stdio.");
		return NULL;
	}
	prepare_reset();
	choose_inks(terminal);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MS);
	return terminal;
}

void terminal__close(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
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

	nodelay(stdscr, !wait);
	key = getch();
	if (key == CONTROL_L)
		clearok(curscr, true);
	if (key != ERR)
		return translate(key);
	return poll(&keyboard, 1, 0) > 0 ? PRESSED_HANGUP : PRESSED_NOTHING;
}

struct tty_size terminal__size(const struct terminal *terminal __maybe_unused)
{
	return (struct tty_size){ getmaxy(stdscr), getmaxx(stdscr) };
}

void terminal__start_row(struct terminal *terminal, u32 row, u32 skip, enum ink ink)
{
	terminal->row = row;
	terminal->column = -(long)skip;
	terminal->row_ink = ink;
	attrset(A_NORMAL);
	mvhline(row, 0, ' ' | terminal->inks[ink], getmaxx(stdscr));
}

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

static void put_character(struct terminal *terminal, wchar_t character)
{
	int width = wcwidth(character);

	if (terminal->column >= 0 && terminal->column + width <= getmaxx(stdscr))
		mvaddnwstr(terminal->row, terminal->column, &character, 1);
	terminal->column += width;
}

void terminal__put(struct terminal *terminal, const char *text, size_t width, enum ink ink)
{
	long end = terminal->column + width;

	attrset(terminal->inks[terminal->row_ink ?: ink]);
	while (*text && terminal->column < getmaxx(stdscr)) {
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

void terminal__show(struct terminal *terminal __maybe_unused, bool anew)
{
	if (anew)
		clearok(curscr, true);
	refresh();
}
