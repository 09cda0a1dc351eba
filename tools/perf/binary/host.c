// SPDX-License-Identifier: GPL-2.0-only
#include "binary/host.h"

#include <sys/utsname.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/image.h"

#define LARGEST_LIST (4 << 20)

u64 host__boot(void)
{
	char *text __autofree = file__read("/proc/sys/kernel/random/boot_id", 64, NULL);

	return text ? XXH3_64bits(text, strlen(text)) : 0;
}

struct build_id host__build_id(const char *module)
{
	char *path __autofree =
		module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			 xstrdup("/sys/kernel/notes");
	size_t size;
	char *notes __autofree = file__read(path, LARGEST_LIST, &size);
	struct build_id id = {};

	if (notes)
		build_id__from_notes(&id, cursor__over(notes, size), 4);
	return id;
}

u64 host__module_address(const char *module)
{
	char *text __autofree = file__read("/proc/modules", LARGEST_LIST, NULL);
	char *rest = text;

	for (const char *line; (line = text__next(&rest, "\n"));) {
		const char *fields = text__after(line, module);
		const char *address = fields && *fields == ' ' ? strstr(fields, " 0x") : NULL;

		if (address)
			return strtoull(address, NULL, 16);
	}
	return 0;
}

bool host__made(const struct recording *recording)
{
	struct utsname host;

	return !recording->hostname ||
	       (!uname(&host) && !strcmp(host.nodename, recording->hostname));
}

bool host__has_release(const struct recording *recording)
{
	struct utsname host;

	return !uname(&host) && recording->os_release &&
	       !strcmp(host.release, recording->os_release) &&
	       (!recording->arch || !strcmp(host.machine, recording->arch));
}

char *module_name(const char *path)
{
	const char *base = *path == '[' ? path + 1 : file__name(path);
	const char *end = strstr(base, ".ko") ?: strchrnul(base, ']');
	char *name = xstrndup(base, end - base);

	for (char *dash = name; (dash = strpbrk(dash, "-/"));)
		*dash = '_';
	return name;
}
