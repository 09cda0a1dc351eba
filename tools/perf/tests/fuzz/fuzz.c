// SPDX-License-Identifier: GPL-2.0-only
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

static const struct {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "event_syntax", fuzz__event_syntax }, { "expression", fuzz__expression },
	{ "filters", fuzz__filters },		{ "jitdump", fuzz__jitdump },
	{ "perf_data", fuzz__perf_data },	{ "perf_map", fuzz__perf_map },
	{ "tracepoint", fuzz__tracepoint },
};

void fuzz__fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: %s does not hold (errno: %m).\n", file, line, what);
	abort();
}

fuzz_target *fuzz__start(char *const *arguments)
{
	char *folder __autofree = get_current_dir_name();

	fuzz__require(folder && !setenv("HOME", folder, true) && !unsetenv("XDG_CACHE_HOME") &&
		      !unsetenv("SYSFS_PATH"));
	for (; *arguments; arguments++) {
		const char *name = text__after(*arguments, "--target=");

		for (size_t i = 0; name && i < ARRAY_SIZE(targets); i++) {
			if (!strcmp(name, targets[i].name))
				return targets[i].run;
		}
	}
	fputs("Name a target with --target=NAME.\n", stderr);
	exit(STATUS_USAGE);
}

char *fuzz__take_text(struct cursor *input)
{
	char *text = input->left ? xstrndup((const char *)input->at, input->left) : xstrdup("");

	cursor__take(input, min_u64(strlen(text) + 1, input->left));
	return text;
}

/* Cutting a file to nothing before it is written makes ext4 write it to the disk when it closes. */
void fuzz__write_file(const char *path, struct cursor bytes)
{
	int fd __autoclose = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	fuzz__require(fd >= 0 && !file__write_all(fd, bytes.at, bytes.left) &&
		      !ftruncate(fd, bytes.left));
}

void fuzz__check_result(int result, const struct error *err)
{
	fuzz__require(result >= 0 || (*err->message && (err->status == STATUS_ERROR ||
							err->status == STATUS_USAGE)));
}
