// SPDX-License-Identifier: GPL-2.0-only
#include "watch/analysis.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/cache.h"

#define LARGEST_OUTPUT (64 * MIB)

/* Returns what the command printed, to be freed; or NULL if it failed. */
static char *run_self(char *const *words, size_t *size)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int ends[2], status = -1;
	char *output;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	/* In a group of its own, it is spared the Ctrl-C that ends the watch. */
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawn(&child, "/proc/self/exe", &actions, &attributes, words, environ))
		child = 0;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(ends[1]);
	output = file__read_rest(ends[0], LARGEST_OUTPUT, size);
	close(ends[0]);
	if (child && waitpid(child, &status, 0) == child && !status)
		return output;
	free(output);
	return NULL;
}

void analysis__leading_finding(const char *path, struct out *out)
{
	char *report __autofree = run_self(
		(char *[]){ "faultline", "faults", "-n1", "-i", (char *)path, NULL }, NULL);
	char *rest = report ? strstr(report, "\nFinding: ") : NULL, *end;

	if (!rest) {
		out__string(out, report ? "there were no faults" : "it could not be read");
		return;
	}
	end = strstr(rest, "\n\n");
	if (end)
		*end = '\0';
	for (const char *line; (line = text__next(&rest, "\n"));) {
		if (text__after(line, "Finding: "))
			out__string(out, text__after(line, "Finding: "));
		else if (text__after(line, "Code:"))
			out__format(out, "; %s", text__skip_blanks(text__after(line, "Code:")));
	}
}

static int link_to(int folder_fd, const struct kept_binary *binary)
{
	char *target __autofree = xasprintf("/proc/%d/fd/%d", getpid(), binary->fd);

	return symlinkat(target, folder_fd, binary->name);
}

/* The reader finds the binaries beside the recording, as links to our descriptors. */
char *analysis__profile(const char *folder, const char *path, const struct kept_binaries *kept,
			size_t *size)
{
	char *binaries __autofree = xasprintf("%s/" BINARIES_BESIDE, folder), *profile;
	int fd __autoclose = mkdir(binaries, 0700) ? -1 : open(binaries, O_DIRECTORY | O_CLOEXEC);

	vec__for_each(kept, binary)
		link_to(fd, binary);
	profile = run_self(
		(char *[]){ "faultline", "export", "--format=pprof", "-i", (char *)path, NULL },
		size);
	vec__for_each(kept, binary)
		unlinkat(fd, binary->name, 0);
	rmdir(binaries);
	return profile;
}
