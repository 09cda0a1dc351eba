/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULTLINE_EVENT_BUILD_ID_H
#define FAULTLINE_EVENT_BUILD_ID_H

#include "base/types.h"

#define BUILD_ID_MAX 20

struct build_id {
	u8 size; /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX]; /* zeroes after the end */
};

#endif /* FAULTLINE_EVENT_BUILD_ID_H */
