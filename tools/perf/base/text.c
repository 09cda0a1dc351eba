// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/out.h"

#define LONGEST_WORD 96

/* What editors and web pages leave around a value: a BOM, a no-break or zero-width space. */
static const char *const wide_blanks[] = { "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b" };

const char *text__after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

u64 text__sum_lines(const char *text, const char *prefix)
{
	u64 sum = 0;

	for (const char *line = text; line && (line = strstr(line, prefix)); line++) {
		if (line == text || line[-1] == '\n')
			sum += strtoull(line + strcspn(line, " \t"), NULL, 10);
	}
	return sum;
}

bool text__ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

static size_t blank_length(const char *text)
{
	if ((u8)*text < 0x80)
		return !!isspace((u8)*text);
	for (size_t i = 0; i < ARRAY_SIZE(wide_blanks); i++) {
		if (text__after(text, wide_blanks[i]))
			return strlen(wide_blanks[i]);
	}
	return 0;
}

static size_t leading_blanks(const char *text)
{
	size_t length = 0;

	while (blank_length(text + length))
		length += blank_length(text + length);
	return length;
}

const char *text__skip_blanks(const char *text)
{
	return text + leading_blanks(text);
}

char *text__trim(char *text)
{
	char *start = text + leading_blanks(text);
	char *end = start;

	for (char *at = start; *at; at += *at > ' ' && isascii(*at) ? 0 : leading_blanks(at))
		end = ++at;
	*end = '\0';
	return start;
}

char *text__trimmed(const char *text)
{
	return text__trim(xstrdup(text__skip_blanks(text)));
}

char *text__next(char **rest, const char *separators)
{
	while (*rest) {
		char *piece = text__trim(strsep(rest, separators));

		if (*piece)
			return piece;
	}
	return NULL;
}

int text__check_encoding(const char *text, size_t size, struct error *err)
{
	if (!memchr(text, '\0', size))
		return 0;
	return error__set(err, "it holds NUL bytes, as UTF-16 does. Save it as UTF-8 text.");
}

char *text__load(const char *path, size_t limit, struct error *err)
{
	int fd __autoclose = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t size;
	char *text = fd < 0 ? NULL : file__read_rest(fd, limit, &size);

	if (!text) {
		error__fill(err, STATUS_ERROR, errno, "cannot read %s", path);
	} else if (text__check_encoding(text, size, err)) {
		error__add_prefix(err, "cannot read %s", path);
		free(text);
		return NULL;
	}
	return text;
}

/* Steps over the digits at *@text. False if there are none, or too many for a u64. */
static bool take_digits(const char **text, unsigned int base, u64 *value)
{
	const char *start = *text;
	bool overflow = false;

	for (*value = 0; base == 16 ? isxdigit((u8) * *text) : isdigit((u8) * *text); ++*text) {
		int digit = isdigit((u8) * *text) ? **text - '0' : tolower((u8) * *text) - 'a' + 10;

		overflow |= __builtin_mul_overflow(*value, (u64)base, value);
		overflow |= __builtin_add_overflow(*value, (u64)digit, value);
	}
	return *text > start && !overflow;
}

int text__parse_u64(const char *text, u64 *value, struct error *err)
{
	const char *at = text__skip_blanks(text);
	const char *hex = text__after(at, "0x") ?: text__after(at, "0X");

	at = hex ?: at;
	if (!take_digits(&at, hex ? 16 : 10, value) || at[leading_blanks(at)])
		return error__usage(err, "'%s' is not a whole number from 0 to 2^64-1.", text);
	return 0;
}

static bool scale(const char *text, u64 unit, u64 *value)
{
	const char *at = text__skip_blanks(text);
	__uint128_t fraction = 0, divisor = 1;
	u64 whole = 0;

	if (!(at[0] == '.' && isdigit((u8)at[1])) && !take_digits(&at, 10, &whole))
		return false;
	if (*at == '.') {
		for (at++; isdigit((u8)*at); at++) {
			if (divisor > U64_MAX / 10)
				continue;
			fraction = 10 * fraction + (*at - '0');
			divisor *= 10;
		}
	}
	return !at[leading_blanks(at)] && !__builtin_mul_overflow(whole, unit, value) &&
	       !__builtin_add_overflow(*value, (u64)(fraction * unit / divisor), value);
}

int text__parse_scaled(const char *text, u64 unit, u64 *value, struct error *err)
{
	if (!scale(text, unit, value))
		return error__usage(err, "'%s' is not a number such as 2 or 0.25, or is too large.",
				    text);
	return 0;
}

int text__parse_duration(const char *text, u64 unit_ns, u64 *ns, struct error *err)
{
	static const struct {
		const char *suffix;
		u64 ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "\xc2\xb5s", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
	};
	char *copy __autofree = xstrdup(text);
	char *number = text__trim(copy);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text__ends_with(number, units[i].suffix)) {
			number[strlen(number) - strlen(units[i].suffix)] = '\0';
			unit_ns = units[i].ns;
			break;
		}
	}
	if (!scale(number, unit_ns, ns))
		return error__usage(
			err, "'%s' is not a time such as 2, 0.25 or 50us, or is too long.", text);
	return 0;
}

int text__parse_size(const char *text, u64 *bytes, struct error *err)
{
	static const char units[] = "KMG";
	char *number __autofree = text__trimmed(text);
	char *suffix = number + strcspn(number, "KMGkmg");
	bool is_unit = !*suffix || !suffix[1] || !strcasecmp(suffix + 1, "B") ||
		       !strcasecmp(suffix + 1, "iB");
	u64 unit = *suffix ? KIB << 10 * (strchr(units, *suffix & ~' ') - units) : 1;

	*suffix = '\0';
	if (!is_unit || text__parse_scaled(number, unit, bytes, err))
		return error__usage(err, "'%s' is not a size such as 500M or 2G.", text);
	return 0;
}

int text__choose(const char *text, const char *const *choices, size_t count, struct error *err)
{
	struct out list __cleanup(out__exit) = OUT_MEMORY;
	char *copy __autofree = xstrdup(text);
	const char *word = text__trim(copy);

	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(word, choices[i]))
			return i;
		out__format(&list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", choices[i]);
	}
	return error__usage(err, "'%s' is not %s.", text, out__terminate(&list));
}

/* Levenshtein's, ignoring case. @b has at most LONGEST_WORD bytes. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LONGEST_WORD + 1], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (tolower((u8)*a) != tolower((u8)b[j - 1]));

			diagonal = row[j];
			row[j] = min_u64(replaced, 1 + min_u64(row[j], row[j - 1]));
		}
	}
	return row[length];
}

void suggestion__consider(struct suggestion *suggestion, const char *word)
{
	size_t length = strlen(word), distance;

	if (length > LONGEST_WORD)
		return;
	distance = edit_distance(suggestion->typed, word);
	if (distance > 1 + length / 4 || (suggestion->best && distance >= suggestion->distance))
		return;
	suggestion->best = word;
	suggestion->distance = distance;
}
