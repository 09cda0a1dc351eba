// SPDX-License-Identifier: GPL-2.0-only
#include "event/build_id.h"

#include <xxhash.h>

u64 build_id__fingerprint(const struct build_id *id)
{
	return XXH3_64bits(id->bytes, BUILD_ID_MAX) ?: 1;
}
