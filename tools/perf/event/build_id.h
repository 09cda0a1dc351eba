/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULTLINE_EVENT_BUILD_ID_H
#define FAULTLINE_EVENT_BUILD_ID_H

#include "base/out.h"

#define BUILD_ID_MAX 20

struct build_id {
	u8 size; /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX]; /* zeroes after the end */
};

/* Never 0. The size is left out of it, since old recordings pad every ID to 20 bytes. */
u64 build_id__fingerprint(const struct build_id *id);

static inline void build_id__print(struct out *out, const struct build_id *id)
{
	for (size_t i = 0; i < id->size; i++)
		out__hex(out, id->bytes[i], 2, '0');
}

#endif /* FAULTLINE_EVENT_BUILD_ID_H */
