// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/checkup_text.h"

#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/checkup.h"

static void print_machine(struct out *out)
{
	struct utsname host = {};
	s64 level;

	uname(&host);
	out__string(out, "Linux ");
	out__text(out, host.release);
	out__string(out, " on ");
	out__text(out, host.machine);
	out__format(out, ", as uid %u", geteuid());
	if (!file__read_number("/proc/sys/kernel/perf_event_paranoid", &level))
		out__format(out, ", with kernel.perf_event_paranoid at %lld", level);
	out__string(out, ".\n\n");
}

void checkup_text__print(struct out *out)
{
	print_machine(out);
	for (const struct ability *ability = abilities; ability->name; ability++) {
		struct error lack;
		char *rest = ability->check(&lack) ? lack.message : NULL;

		out__format(out, "%-5s%-24s%s\n", rest ? "no" : "yes", ability->name, ability->use);
		for (const char *line; rest && (line = text__next(&rest, "\n"));) {
			out__string(out, "       ");
			out__text(out, line);
			out__char(out, '\n');
		}
	}
}
