/* SPDX-License-Identifier: GPL-2.0-only */
/* Quantities as people read them. Each gives a small value that can be printed with "%s". */
#ifndef FAULTLINE_BASE_UNITS_H
#define FAULTLINE_BASE_UNITS_H

#include "base/types.h"

struct quantity {
	char text[32];
};

/* Three digits and a unit: "850 ns", "1.25 us", "31.0 ms", "2.50 s". */
struct quantity units__time(u64 ns);

/* "132K", "12M", "11.7M". */
struct quantity units__size(u64 bytes);

/* "1,234,567". */
struct quantity units__count(u64 count);

/* "12.5%" of @whole, which may be 0. */
struct quantity units__share(u64 part, u64 whole);

#endif /* FAULTLINE_BASE_UNITS_H */
