// SPDX-License-Identifier: GPL-2.0-only
#include "base/library.h"
#include "base/version.h"
#include "cli/command.h"

static void print_library(struct out *out, enum library_id id)
{
	const struct library *library = &libraries[id];
	struct error err;

	if (!library__load(id, NULL, NULL, &err))
		out__format(out, "yes  %-10s %s\n", library->name, library->purpose);
	else if (library->is_built)
		out__format(out, "no   %-10s %s (install %s)\n", library->name, library->purpose,
			    library->package);
	else
		out__format(out, "no   %-10s %s (install %s and rebuild)\n", library->name,
			    library->purpose, library->build_package);
}

static int run_version(struct invocation *run)
{
	const struct option options[] = { OPT_END() };

	if (options__parse_all(run, options))
		return -1;
	out__string(&run->out, "faultline version " FAULTLINE_VERSION "\n");
	for (enum library_id id = 0; id < LIBRARY_COUNT; id++)
		print_library(&run->out, id);
	return 0;
}

const struct command version_command = {
	.name = "version",
	.summary = "Print the version",
	.examples = "  faultline version\n",
	.refused = "--build-options",
	.run = run_version,
};
