// SPDX-License-Identifier: GPL-2.0-only
#include "base/tty.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool tty__is_interactive(int fd)
{
	const char *type = getenv("TERM");
	/* This fails on a terminal that does not control us, where there is no background. */
	pid_t foreground = tcgetpgrp(fd);

	return isatty(fd) && type && *type && strcmp(type, "dumb") != 0 &&
	       (foreground <= 0 || foreground == getpgrp());
}

bool tty__takes_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR");

	return !(refusal && *refusal) && tty__is_interactive(fd);
}

struct tty_size tty__size(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
		return (struct tty_size){ 24, 80 };
	return (struct tty_size){ size.ws_row, size.ws_col };
}
