/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The optional libraries. None is linked into the program: a command loads one when it first needs
 * it, so that the others do not pay for it and run without it. The build defines HAVE_NAME as 1 if it
 * found the library's header, and as 0 otherwise.
 *
 * A user of a library lists the symbols that it needs in a macro, and gets a pointer to each:
 *
 * 	#define CURSES_SYMBOLS(X) X(cbreak) X(noecho)
 * 	struct { CURSES_SYMBOLS(LIBRARY_POINTER) } curses;
 *
 * 	library__load(LIBRARY_NCURSES, LIBRARY_NAMES(CURSES_SYMBOLS), &curses, err);
 */
#ifndef FAULTLINE_BASE_LIBRARY_H
#define FAULTLINE_BASE_LIBRARY_H

#include <faultline/libraries.h>

#include "base/error.h"

enum library_id {
	LIBRARY_NCURSES,
	LIBRARY_BPF,
	LIBRARY_HTTP,
	LIBRARY_DEBUGINFOD,
	LIBRARY_IPT,
	LIBRARY_OPENCSD,
	LIBRARY_CAPSTONE,
	LIBRARY_COUNT,
};

struct library {
	const char *name;
	const char *purpose;
	bool is_built; /* The code that uses it was compiled. */
	const char *soname;
	const char *package, *build_package; /* These are Debian's names. */
};

extern const struct library libraries[LIBRARY_COUNT];

#define LIBRARY_POINTER(symbol) typeof (&(symbol))(symbol);
#define LIBRARY_NAME(symbol) #symbol,
#define LIBRARY_NAMES(symbols) ((const char *const[]){ symbols(LIBRARY_NAME) NULL })

/*
 * Loads a library for the rest of the run, and stores the address of each of @names in @pointers.
 * @names ends with NULL, or is NULL. On failure, the error says which package to install.
 */
int library__load(enum library_id id, const char *const *names, void *pointers, struct error *err);

#endif /* FAULTLINE_BASE_LIBRARY_H */
