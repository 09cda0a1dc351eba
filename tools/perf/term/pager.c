// SPDX-License-Identifier: GPL-2.0-only
#include "term/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/tty.h"
#include "host/program.h"

/* The shell's statuses for a command that it cannot run, and for one that it cannot find. */
#define SHELL_CANNOT_RUN 126
#define SHELL_CANNOT_FIND 127

/* Ctrl-C is the pager's to handle. We end when it does, by a write that fails. */
static const int ignored_signals[] = { SIGINT, SIGQUIT, SIGPIPE };

/* Returns the command of the pager, or NULL if there is to be none. */
static const char *choose_command(void)
{
	const char *command = getenv("FAULTLINE_PAGER") ?: getenv("PERF_PAGER") ?: getenv("PAGER");
	struct error ignored;
	char *less __autofree = command ? NULL : program__find("less", &ignored);

	if (!command)
		return less ? "less" : NULL;
	return *command && strcmp(command, "cat") != 0 ? command : NULL;
}

static bool outgrows_screen(struct pager *pager, const struct out *out)
{
	struct tty_size size = tty__size(out->fd);

	for (size_t i = 0; i < out->size && pager->rows < size.rows; i++) {
		if (out->bytes[i] == '\n' || ++pager->column > size.columns) {
			pager->rows++;
			pager->column = out->bytes[i] != '\n';
		}
	}
	return pager->rows >= size.rows;
}

/* Returns the descriptor that leads to the pager, or -1. */
static int spawn(struct pager *pager)
{
	char *const words[] = { (char *)"sh", (char *)"-c", (char *)pager->command, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], failure;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	/* Like perf, have less keep colours, not wrap, and leave the text on the screen. */
	setenv("LESS", "FRSX", false);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	failure = posix_spawn(&pager->pid, "/bin/sh", &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (!failure)
		return ends[1];
	pager->pid = 0;
	close(ends[1]);
	return -1;
}

static void start(struct pager *pager)
{
	int fd;

	pager->command = choose_command();
	fd = pager->command ? spawn(pager) : -1;
	if (fd < 0)
		return;
	pager->out->fd = fd;
	for (size_t i = 0; i < ARRAY_SIZE(ignored_signals); i++)
		signal(ignored_signals[i], SIG_IGN);

	pthread_mutex_lock(&pager->notes->lock);
	pager->notes_stream = pager->notes->stream;
	pager->notes->stream = open_memstream(&pager->held_notes, &pager->held_size);
	if (!pager->notes->stream)
		out_of_memory();
	pthread_mutex_unlock(&pager->notes->lock);
}

static void before_write(struct out_watcher *watcher, struct out *out)
{
	struct pager *pager = container_of(watcher, struct pager, watcher);
	struct stat status;

	/* Whatever reads a pipe may be drawing on the terminal. */
	if (fstat(out->fd, &status) || S_ISFIFO(status.st_mode) || isatty(out->fd))
		notes__end_progress(pager->notes);
	if (pager->off || !tty__is_interactive(out->fd)) {
		out->watcher = NULL;
	} else if (outgrows_screen(pager, out)) {
		out->watcher = NULL;
		start(pager);
	}
}

void pager__init(struct pager *pager, struct out *out, struct notes *notes)
{
	*pager = (struct pager){ .watcher.before_write = before_write, .out = out, .notes = notes };
	out->watcher = &pager->watcher;
}

int pager__finish(struct pager *pager, struct error *err)
{
	int status = 0;

	notes__end_progress(pager->notes);
	if (!pager->pid)
		return 0;
	close(pager->out->fd);
	pager->out->fd = STDOUT_FILENO;
	TEMP_FAILURE_RETRY(waitpid(pager->pid, &status, 0));

	fclose(pager->notes->stream);
	pager->notes->stream = pager->notes_stream;
	fputs(pager->held_notes, pager->notes_stream);
	free(pager->held_notes);
	if (WEXITSTATUS(status) == SHELL_CANNOT_RUN || WEXITSTATUS(status) == SHELL_CANNOT_FIND)
		return error__set(
			err, "cannot run the pager '%s'. Set PAGER to another, or give --no-pager.",
			pager->command);
	return 0;
}
