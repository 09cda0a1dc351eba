// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/ranges.h"

#include "base/text.h"

/* Shares of a recording are in billionths of a percent. */
#define PERCENT 1000000000ULL
#define WHOLE (100 * PERCENT)

#define BLANKS " \t\r\n"

/* Ends @text at @separator, and gives what follows; NULL if there is none. */
static char *cut_at(char *text, char separator)
{
	char *found = strchr(text, separator);

	if (!found)
		return NULL;
	*found = '\0';
	return found + 1;
}

static int add_range(struct ranges *ranges, struct range range, struct error *err)
{
	if (range.last < range.first)
		return error__usage(err, "a range ends before it starts.");
	vec__push(&ranges->list, range);
	return 0;
}

int ranges__parse_numbers(struct ranges *ranges, const char *text, struct error *err)
{
	char *copy __autofree = xstrdup(text), *rest = copy, *piece;

	while ((piece = text__next(&rest, LIST_SEPARATORS))) {
		const char *last = cut_at(piece, '-') ?: piece;
		struct range range;

		if (text__parse_u64(piece, &range.first, err) ||
		    text__parse_u64(last, &range.last, err) || add_range(ranges, range, err))
			return -1;
	}
	return ranges->list.count ? 0 : error__usage(err, "the list is empty.");
}

static int parse_percent(char *text, u64 *share, struct error *err)
{
	text = text__trim(text);
	if (!text__ends_with(text, "%"))
		return error__usage(err, "'%s' does not end in %%.", text);
	text[strlen(text) - 1] = '\0';
	return text__parse_scaled(text, PERCENT, share, err);
}

static int parse_shares(char *text, struct range *shares, struct error *err)
{
	char *end = cut_at(text, '-'), *ordinal = cut_at(text, '/');
	u64 size, number = 1;

	if (parse_percent(text, &size, err))
		return -1;
	if (end && !ordinal) {
		shares->first = size;
		return parse_percent(end, &shares->last, err);
	}
	if (ordinal && text__parse_u64(ordinal, &number, err))
		return -1;
	if (end || !size || !number || number > WHOLE / size)
		return error__usage(err, "the recording has no such slice.");
	*shares = (struct range){ size * (number - 1), size * number };
	return 0;
}

static u64 time_at(const struct recording *recording, u64 share)
{
	__uint128_t length = recording->last_sample_time - recording->first_sample_time;

	return recording->first_sample_time + (u64)((length * share + WHOLE / 2) / WHOLE);
}

static int add_shares(struct ranges *ranges, char *text, const struct recording *recording,
		      struct error *err)
{
	struct range shares, range;

	if (parse_shares(text, &shares, err))
		return -1;
	if (shares.first > WHOLE || shares.last > WHOLE)
		return error__usage(err, "the recording ends at 100%%.");
	if (!recording->last_sample_time)
		return error__set(
			err,
			"the recording's header does not say when its samples start and end. Give the times in seconds.");
	range = (struct range){ time_at(recording, shares.first), time_at(recording, shares.last) };
	/* Neighbouring slices share no instant. */
	if (range.last > range.first && range.last != recording->last_sample_time)
		range.last--;
	/* A fault may have begun before the sample that tells of it, and so before the first one. */
	range.first = shares.first ? range.first : 0;
	range.last = shares.last < WHOLE ? range.last : U64_MAX;
	return add_range(ranges, range, err);
}

/* Steps over a time, if one comes next. */
static int take_seconds(const char **text, u64 *ns, struct error *err)
{
	size_t length = strcspn(*text, "," BLANKS);
	char *number __autofree = xstrndup(*text, length);

	*text += length;
	*text += strspn(*text, BLANKS);
	return length ? text__parse_scaled(number, NSEC_PER_SEC, ns, err) : 0;
}

static int take_interval(struct ranges *ranges, const char **text, struct error *err)
{
	struct range range = {};

	if (take_seconds(text, &range.first, err))
		return -1;
	if (**text != ',')
		return error__usage(err, "a range needs a comma.");
	*text += 1 + strspn(*text + 1, BLANKS);
	if (take_seconds(text, &range.last, err))
		return -1;
	if (**text == ',')
		return error__usage(err, "a range has only two ends.");
	range.last = range.last ?: U64_MAX;
	return add_range(ranges, range, err);
}

static int add_times(struct ranges *ranges, char *text, const struct recording *recording,
		     struct error *err)
{
	const char *intervals = text;
	char *piece;

	if (strchr(text, '%')) {
		while ((piece = text__next(&text, LIST_SEPARATORS))) {
			if (add_shares(ranges, piece, recording, err))
				return -1;
		}
		return 0;
	}
	do {
		if (take_interval(ranges, &intervals, err))
			return -1;
	} while (*intervals);
	return 0;
}

static int compare_ranges(const void *a, const void *b)
{
	return compare_u64(((const struct range *)a)->first, ((const struct range *)b)->first);
}

int ranges__parse_times(struct ranges *ranges, const char *text, const struct recording *recording,
			struct error *err)
{
	char *copy __autofree = xstrdup(text);

	if (add_times(ranges, text__trim(copy), recording, err))
		return error__remedy(
			err,
			"Give START,END in seconds, or a share such as 10%%, 10%%/2 or 30%%-40%%.");
	vec__sort(&ranges->list, compare_ranges);
	return 0;
}

u64 ranges__overlap(const struct ranges *ranges, u64 start, u64 end)
{
	u64 overlap = 0;

	vec__for_each(&ranges->list, range) {
		u64 stop = range->last < end ? range->last + 1 : end;

		overlap += excess(stop, max_u64(start, range->first));
		start = max_u64(start, stop);
	}
	return overlap;
}
