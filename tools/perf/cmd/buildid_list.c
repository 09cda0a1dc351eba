// SPDX-License-Identifier: GPL-2.0-only
#include "binary/host.h"
#include "binary/image.h"
#include "cli/command.h"
#include "cli/input_options.h"
#include "dump/build_ids.h"
#include "perfdata/reader.h"

static int print_one(struct invocation *run, struct build_id id, const char *owner)
{
	if (!id.size)
		return error__set(&run->err, "%s has no build ID.", owner);
	build_id__print(&run->out, &id);
	out__char(&run->out, '\n');
	return 0;
}

static int run_buildid_list(struct invocation *run)
{
	struct input_options input = {};
	bool only_hit = false, kernel = false;
	const struct option options[] = {
		OPT_INPUT(&input),
		OPT_FLAG('H', "with-hits", &only_hit, "list only binaries that samples fell in"),
		OPT_FLAG('k', "kernel", &kernel, "print the running kernel's build ID"),
		OPT_END(),
	};
	struct source *source __cleanup(source__close) = NULL;
	struct image *image;

	if (options__parse_all(run, options))
		return -1;
	if (kernel)
		return print_one(run, host__build_id(NULL), "the running kernel");
	image = input.path ? image__open(input.path) : NULL;
	if (image) {
		struct build_id id = image->id;

		image__delete(image);
		return print_one(run, id, input.path);
	}
	source = reader__open(input.path, &run->notes, &run->err);
	return source ? build_ids__print(&run->out, source, only_hit, &run->notes, &run->err) : -1;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "List the build IDs in a recording",
	.usage = "[OPTIONS]",
	.examples = "  faultline buildid-list --with-hits\n"
		    "  faultline buildid-list -i /usr/bin/python3\n",
	.refused = "-m,--kernel-maps -v,--verbose",
	.run = run_buildid_list,
};
