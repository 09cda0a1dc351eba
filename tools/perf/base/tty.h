/* SPDX-License-Identifier: GPL-2.0-only */
/* What kind of terminal a descriptor leads to, if any. */
#ifndef FAULTLINE_BASE_TTY_H
#define FAULTLINE_BASE_TTY_H

#include "base/types.h"

struct tty_size {
	u32 rows, columns;
};

/* A terminal that can move its cursor, and that we are not in the background of. */
bool tty__is_interactive(int fd);
/* The same, unless NO_COLOR is set. */
bool tty__takes_colour(int fd);
/* 24 by 80 if it is not known. */
struct tty_size tty__size(int fd);

#endif /* FAULTLINE_BASE_TTY_H */
