// SPDX-License-Identifier: GPL-2.0-only
#include "cli/ring_options.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define LARGEST_RING (1ULL << 32)

int ring_options__parse_pages(void *pages, const char *value, struct error *err)
{
	static const char units[] = "BKMG";
	char *copy __autofree = xstrdup(value);
	char *number = text__trim(copy);
	char *last = number + strlen(number) - !!*number;
	const char *suffix = *last ? strchr(units, toupper((u8)*last)) : NULL;
	u64 page = getpagesize(), unit = page, count;

	if (suffix) {
		unit = 1ULL << 10 * (suffix - units);
		*last = '\0';
	}
	if (text__parse_u64(number, &count, err) || !count || count > LARGEST_RING / unit)
		return error__usage(
			err, "'%s' is not a number of pages, or a size such as 4M, up to 4G.",
			value);
	for (*(u64 *)pages = 1; *(u64 *)pages * page < count * unit;)
		*(u64 *)pages *= 2;
	return 0;
}
