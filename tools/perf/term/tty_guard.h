/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts a terminal back as it was, also when a signal or a lack of memory ends the process. Until
 * then it holds back standard error, which would be drawn over. There is one guard at a time.
 */
#ifndef FAULTLINE_TERM_TTY_GUARD_H
#define FAULTLINE_TERM_TTY_GUARD_H

/* Saves the modes of @fd. */
void tty_guard__start(int fd);
/* Adds a control sequence that is written to standard output if the process dies. */
void tty_guard__add_reset(const char *sequence);
/* Restores the modes, and writes what was held back. */
void tty_guard__end(void);

#endif /* FAULTLINE_TERM_TTY_GUARD_H */
