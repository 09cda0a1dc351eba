// SPDX-License-Identifier: GPL-2.0-only
#include "base/units.h"

#include <stdio.h>

static struct quantity three_digits(double value, const char *space, const char *unit)
{
	struct quantity quantity;
	int decimals = value < 9.995 ? 2 : value < 99.95;

	snprintf(quantity.text, sizeof(quantity.text), "%.*f%s%s", decimals, value, space, unit);
	return quantity;
}

struct quantity units__time(u64 ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = (double)ns / NSEC_PER_USEC;
	struct quantity quantity;
	size_t unit = 0;

	if (ns < NSEC_PER_USEC) {
		snprintf(quantity.text, sizeof(quantity.text), "%llu%s", ns, ns ? " ns" : "");
		return quantity;
	}
	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return three_digits(value, " ", units[unit]);
}

struct quantity units__size(u64 bytes)
{
	static const char *const units[] = { "B", "K", "M", "G", "T", "P", "E" };
	struct quantity quantity;
	size_t unit = 0;
	u64 step = 1;

	for (; bytes / step >= 1024; unit++)
		step *= 1024;
	if (bytes % step)
		return three_digits((double)bytes / (double)step, "", units[unit]);
	snprintf(quantity.text, sizeof(quantity.text), "%llu%s", bytes / step, units[unit]);
	return quantity;
}

struct quantity units__count(u64 count)
{
	struct quantity quantity = {};
	char digits[24], *to = quantity.text;
	int length = snprintf(digits, sizeof(digits), "%llu", count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return quantity;
}

struct quantity units__share(u64 part, u64 whole)
{
	struct quantity quantity;

	snprintf(quantity.text, sizeof(quantity.text), "%.1f%%",
		 whole ? 100 * (double)part / (double)whole : 0);
	return quantity;
}
