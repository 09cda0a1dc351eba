// SPDX-License-Identifier: GPL-2.0-only
#include "cli/describe.h"

void describe__command(struct out *out, const struct command *command, describe_t *describe)
{
	struct invocation run = { .command = command, .describe = describe, .out = OUT_MEMORY };

	notes__init(&run.notes, NULL);
	command->run(&run);
	notes__exit(&run.notes);
	out__bytes(out, run.out.bytes, run.out.size);
	out__exit(&run.out);
}
