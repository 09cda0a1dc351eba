// SPDX-License-Identifier: GPL-2.0-only
#include "term/tty_guard.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>

#include "base/file.h"

/* Messages beyond this many bytes are dropped, so that a long run cannot fill memory. */
#define MOST_HELD (64 * 1024)

/* SIGBUS is left out: a truncated binary raises it, and the tool survives that. */
static const int fatal_signals[] = {
	SIGHUP,	 SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGFPE,  SIGUSR1, SIGSEGV,
	SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGPROF, SIGSYS,	SIGVTALRM,
};

/* A signal handler takes no argument, so this is the one piece of state that is global. */
static struct {
	volatile sig_atomic_t active;
	int fd;
	struct termios modes;
	char reset[256];
	int held, standard_error; /* both -1 if nothing is held back */
	struct sigaction actions[NSIG];
} guard;

static void write_held(void)
{
	off_t end = lseek(guard.held, 0, SEEK_CUR);
	char piece[1024];
	ssize_t size;

	for (off_t at = 0; at < end; at += size) {
		size = pread(guard.held, piece, min_u64(sizeof(piece), end - at), at);
		if (size <= 0 || file__write_all(STDERR_FILENO, piece, size))
			break;
	}
}

/* Signal handlers call this too. */
static void restore(void)
{
	guard.active = false;
	tcsetattr(guard.fd, TCSANOW, &guard.modes);
	if (guard.held < 0)
		return;
	dup2(guard.standard_error, STDERR_FILENO);
	write_held();
	close(guard.standard_error);
	close(guard.held);
}

static void restore_suddenly(void)
{
	if (!guard.active)
		return;
	file__write_all(STDOUT_FILENO, guard.reset, strlen(guard.reset));
	restore();
}

static void pass_on_signal(int number)
{
	restore_suddenly();
	sigaction(number, &guard.actions[number], NULL);
	raise(number);
}

static void hold_standard_error(void)
{
	guard.held = memfd_create("held messages", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	guard.standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (guard.held >= 0 && isatty(guard.standard_error) && !ftruncate(guard.held, MOST_HELD) &&
	    !fcntl(guard.held, F_ADD_SEALS, F_SEAL_GROW) && dup2(guard.held, STDERR_FILENO) >= 0)
		return;
	file__close(&guard.held);
	file__close(&guard.standard_error);
	guard.held = guard.standard_error = -1;
}

void tty_guard__start(int fd)
{
	const struct sigaction action = { .sa_handler = pass_on_signal };

	guard.fd = fd;
	guard.reset[0] = '\0';
	tcgetattr(fd, &guard.modes);
	hold_standard_error();
	guard.active = true;
	at_quick_exit(restore_suddenly);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction *old = &guard.actions[fatal_signals[i]];

		if (!sigaction(fatal_signals[i], NULL, old) && old->sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

void tty_guard__add_reset(const char *sequence)
{
	size_t used = strlen(guard.reset);
	/* What follows "$<" asks for a delay, which only printing terminals need. */
	size_t length = (strstr(sequence, "$<") ?: strchr(sequence, '\0')) - sequence;

	if (used + length >= sizeof(guard.reset))
		return;
	memcpy(guard.reset + used, sequence, length);
	guard.reset[used + length] = '\0';
}

void tty_guard__end(void)
{
	restore();
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &guard.actions[fatal_signals[i]], NULL);
}
