// SPDX-License-Identifier: GPL-2.0-only
#include <xxhash.h>

#include "export/export.h"
#include "export/flame.h"
#include "base/units.h"

/* In pixels. */
#define WIDTH 1200
#define MARGIN 10
#define HEADING 40
#define ROW 17
#define PADDING 3
#define CHARACTER 7.3
#define NARROWEST 0.1

struct picture {
	struct out *out;
	const struct profile *profile;
	double scale; /* pixels for a value of 1 */
	u32 deepest;
};

static bool starts_character(char byte)
{
	return ((u8)byte & 0xc0) != 0x80;
}

/* At most @most characters of text that is safe to print. XML also bans U+FFFE and U+FFFF. */
static void print_escaped(struct out *out, const char *text, size_t most)
{
	for (; *text && (!starts_character(*text) || most--); text++) {
		if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			text += 2;
			out__format(out, "\\xef\\xbf\\x%02x", (u8)*text);
		} else if (*text == '<') {
			out__string(out, "&lt;");
		} else if (*text == '>') {
			out__string(out, "&gt;");
		} else if (*text == '&') {
			out__string(out, "&amp;");
		} else {
			out__char(out, *text);
		}
	}
}

static double width_of(const struct picture *picture, const struct box *box)
{
	return (double)profile__value(picture->profile, box->total) * picture->scale;
}

static struct quantity amount(const struct profile *profile, struct weight weight)
{
	u64 value = profile__value(profile, weight);

	return profile__value_is_time(profile) ? units__time(value) : units__count(value);
}

/* A name has one colour, in every picture. */
static void print_colour(struct out *out, const struct box *box)
{
	unsigned int shade = XXH3_64bits(box->name, strlen(box->name)) % 80;

	if (box->kind == BOX_USER)
		out__format(out, "#f8%02x6e", 135 + shade);
	else if (box->kind == BOX_KERNEL)
		out__format(out, "#8c%02xf0", 170 + shade / 2);
	else
		out__string(out, "#d0d4d9");
}

static void print_label(struct out *out, const char *name, double x, u32 y, double width)
{
	double room = (width - 2 * PADDING) / CHARACTER;
	bool fits = (double)out__text_width(name) <= room;

	if (room < 3)
		return;
	out__format(out, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, y + ROW - 5);
	print_escaped(out, name, fits ? U32_MAX : (size_t)room - 1);
	out__string(out, fits ? "</text>" : "&#8230;</text>");
}

static void print_box(const struct picture *picture, const struct box *box)
{
	const struct profile *profile = picture->profile;
	double x = MARGIN + (double)box->start * picture->scale, width = width_of(picture, box);
	u32 y = HEADING + (picture->deepest - box->depth) * ROW;
	struct out *out = picture->out;

	out__string(out, "<g><title>");
	print_escaped(out, box->name, U32_MAX);
	out__format(out, " (%s, %s)</title>", amount(profile, box->total).text,
		    units__share(profile__value(profile, box->total),
				 profile__value(profile, profile->total))
			    .text);
	out__format(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"",
		    x, y, width, ROW - 1);
	print_colour(out, box);
	out__string(out, "\"/>");
	print_label(out, box->name, x, y, width);
	out__string(out, "</g>\n");
}

static void print_heading(const struct picture *picture, const char *title)
{
	u32 height = HEADING + (picture->deepest + 1) * ROW + MARGIN;
	struct out *out = picture->out;

	out__format(out,
		    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		    "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
		    "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		    "<text x=\"%d\" y=\"24\" font-size=\"16\">",
		    WIDTH, height, WIDTH, height, MARGIN);
	print_escaped(out, title, U32_MAX);
	out__format(out, ": %s%s</text>\n", amount(picture->profile, picture->profile->total).text,
		    picture->profile->has_estimates ?
			    " (callers are estimated from a sample of stacks)" :
			    "");
}

void export__svg(struct out *out, struct profile *profile)
{
	u64 total = profile__value(profile, profile->total);
	struct picture picture = { out, profile, (WIDTH - 2.0 * MARGIN) / (total ?: 1), 0 };
	struct flame flame __cleanup(flame__exit);

	flame__init(&flame, profile);
	vec__for_each(&flame, box) {
		if (width_of(&picture, box) >= NARROWEST)
			picture.deepest = max_u64(picture.deepest, box->depth);
	}
	print_heading(&picture, profile__full_title(profile));
	vec__for_each(&flame, box) {
		if (width_of(&picture, box) >= NARROWEST)
			print_box(&picture, box);
	}
	out__string(out, "</svg>\n");
}
