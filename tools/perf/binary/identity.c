// SPDX-License-Identifier: GPL-2.0-only
#include "binary/identity.h"

#include "binary/internal.h"

struct build_id binary__build_id(struct binary *binary)
{
	struct build_id recorded = binary__recorded_id(binary);
	const struct image *image = recorded.size ? NULL : binary__image(binary);

	return image ? image->id : recorded;
}

const struct mmap_record *binary__first_mapping(const struct binary *binary)
{
	return &binary->mmap;
}
