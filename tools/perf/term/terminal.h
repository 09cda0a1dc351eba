/* SPDX-License-Identifier: GPL-2.0-only */
/* The whole screen and the keyboard. Nothing else knows of ncurses. */
#ifndef FAULTLINE_TERM_TERMINAL_H
#define FAULTLINE_TERM_TERMINAL_H

#include "base/library.h"
#include "base/tty.h"

/* Any other key is its byte. */
enum {
	PRESSED_NOTHING = -1,
	PRESSED_ESCAPE = 0x1b,
	PRESSED_UP = 0x100,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_BACKSPACE,
	PRESSED_BACK_TAB,
	PRESSED_OTHER, /* or the window has a new size */
	PRESSED_HANGUP, /* no more keys will come */
};

enum ink {
	INK_PLAIN,
	INK_WARM,
	INK_HOT,
	INK_HEADING,
	INK_BAR,
};

/* Fails unless there are ncurses, a keyboard and a terminal of a known type on standard output. */
int terminal__check(struct error *err);

/* The terminal is restored however the process ends, as tty_guard.h tells. */
struct terminal *terminal__open(struct error *err);
void terminal__close(struct terminal *terminal);

int terminal__key(struct terminal *terminal, bool wait);
struct tty_size terminal__size(const struct terminal *terminal);

/* The columns that @text takes, while a terminal is open. */
size_t terminal__text_width(const char *text);

/* Clears a row and goes to its start. Its first @skip columns are left out. */
void terminal__start_row(struct terminal *terminal, u32 row, u32 skip, enum ink ink);
/*
 * Draws UTF-8 without control characters. Unless @width is 0, the text is padded or cut to that.
 * @ink counts only in a plain row.
 */
void terminal__put(struct terminal *terminal, const char *text, size_t width, enum ink ink);
/* Makes what was drawn visible. With @anew, it assumes nothing about what is there. */
void terminal__show(struct terminal *terminal, bool anew);

/* Without ncurses no terminal can be opened, so the functions that take one are left undefined. */
#if !HAVE_NCURSES
#pragma weak terminal__key
#pragma weak terminal__size
#pragma weak terminal__start_row
#pragma weak terminal__put
#pragma weak terminal__show
#endif

#endif /* FAULTLINE_TERM_TERMINAL_H */
