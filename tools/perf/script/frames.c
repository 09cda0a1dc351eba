// SPDX-License-Identifier: GPL-2.0-only
#include "script/frames.h"

#include "base/file.h"
#include "script/fields.h"

#define INLINES_MAX 256

/* One line of text. A frame has several where functions were inlined. */
struct entry {
	struct frame frame;
	u64 offset; /* as it is shown */
	const struct symbol *symbol;
	const char *name; /* NULL if unknown */
	const struct source_line *line; /* NULL if unknown */
	bool inlined;
};

void script_frames__exit(struct script_frames *frames)
{
	vec__exit(&frames->places);
	vec__exit(&frames->links);
	arena__exit(&frames->arena);
}

/* As in perf, the name is that of the address shown, even if it follows a call that never returns. */
static struct entry entry_of(struct frame frame)
{
	struct entry entry = { .frame = frame, .offset = frame__shown_offset(&frame) };

	if (frame.binary)
		entry.symbol = binary__symbol(frame.binary, entry.offset);
	if (entry.symbol)
		entry.name = binary__symbol_name(frame.binary, entry.symbol);
	return entry;
}

static void print_symbol(struct out *out, const struct entry *entry, bool with_offset)
{
	out__text(out, entry->name ?: "[unknown]");
	if (entry->symbol && with_offset) {
		out__string(out, "+0x");
		out__hex(out, entry->offset - entry->symbol->start, 0, ' ');
	}
}

void frame__print_symbol(struct out *out, struct frame frame, bool with_offset)
{
	struct entry entry = entry_of(frame);

	print_symbol(out, &entry, with_offset);
}

void dso__print(struct out *out, const char *path)
{
	out__char(out, '(');
	out__text(out, path ?: "[unknown]");
	out__char(out, ')');
}

/* perf names a module by its path only if the recording has a build ID for that path. */
static const char *shown_path(const struct script_frames *frames, const struct frame *frame)
{
	const char *path = frame->binary ? binary__path(frame->binary) : NULL;

	if (!path || frame->cpumode != PERF_RECORD_MISC_KERNEL || !strstr(path, ".ko"))
		return path;
	return recording__binary_at(frames->recording, path) ? path : binary__name(frame->binary);
}

static void print_source_line(const struct script_frames *frames, struct out *out,
			      const struct entry *entry)
{
	struct binary *binary = entry->frame.binary;
	const char *file = entry->line ? entry->line->file : NULL;

	out__string(out, "\n  ");
	if (file) {
		out__text(out, frames->full_paths ? file : file__name(file));
		out__format(out, ":%u", entry->line->line);
	} else {
		out__text(out, binary__name(binary));
		out__format(out, "[%llx]", binary__link_address(binary, entry->offset));
	}
}

static void print_entry(const struct script_frames *frames, struct out *out,
			const struct entry *entry)
{
	if (frames->fields & FIELD_SYM) {
		out__char(out, ' ');
		print_symbol(out, entry, frames->fields & FIELD_SYMOFF);
	}
	if (frames->fields & FIELD_DSO && !entry->inlined) {
		out__char(out, ' ');
		dso__print(out, shown_path(frames, &entry->frame));
	}
	if (frames->fields & FIELD_SRCLINE && entry->frame.binary)
		print_source_line(frames, out, entry);
	if (entry->inlined)
		out__string(out, " (inlined)");
}

static void make_place(const struct script_frames *frames, struct out *out, u32 frame)
{
	struct entry entry = entry_of(resolver__frame(frames->resolver, frame));
	struct source_line line;

	if (frames->fields & FIELD_SRCLINE && entry.frame.binary &&
	    binary__lines(entry.frame.binary, entry.offset, &line, 1))
		entry.line = &line;
	print_entry(frames, out, &entry);
}

static void print_link_address(struct out *out, const struct entry *entry)
{
	const struct frame *frame = &entry->frame;

	/* Code in a user's file is shown by its offset there, and all other code by its address. */
	bool in_file = frame->binary && frame->cpumode == PERF_RECORD_MISC_USER &&
		       !binary__is_jit(frame->binary);
	u64 base = in_file ? 0 : frame->address - frame->offset;

	out__char(out, '\t');
	out__hex(out, base + entry->offset, 16, ' ');
}

static void make_link(const struct script_frames *frames, struct out *out, u32 frame)
{
	const struct entry own = entry_of(resolver__frame(frames->resolver, frame));
	struct source_line lines[INLINES_MAX];
	size_t count = 0;

	if (frames->inlines && own.frame.unwound && own.symbol)
		count = binary__lines(own.frame.binary, own.offset, lines, ARRAY_SIZE(lines));
	if (!count) {
		print_link_address(out, &own);
		make_place(frames, out, frame);
		out__char(out, '\n');
	}
	for (size_t i = 0; i < count; i++) {
		struct entry entry = own;

		/* perf also calls a function inlined if its symbol has another name, as clones do. */
		entry.name = lines[i].function ?: own.name;
		entry.inlined = lines[i].inlined || strcmp(entry.name, own.name) != 0;
		entry.line = &lines[i];
		print_link_address(out, &entry);
		print_entry(frames, out, &entry);
		out__char(out, '\n');
	}
}

static void remember(struct script_frames *frames, struct frame_text *text, u32 frame,
		     void (*make)(const struct script_frames *, struct out *, u32))
{
	struct out made __cleanup(out__exit) = OUT_MEMORY;

	make(frames, &made, frame);
	text->size = made.size;
	text->bytes = arena__string(&frames->arena, out__terminate(&made), made.size);
}

void script_frames__print_place(struct script_frames *frames, struct out *out, u32 frame)
{
	while (frames->places.count <= frame)
		vec__add(&frames->places);
	if (!frames->places.items[frame].bytes)
		remember(frames, &frames->places.items[frame], frame, make_place);
	out__bytes(out, frames->places.items[frame].bytes, frames->places.items[frame].size);
}

void script_frames__print_link(struct script_frames *frames, struct out *out, u32 frame)
{
	while (frames->links.count <= frame)
		vec__add(&frames->links);
	if (!frames->links.items[frame].bytes)
		remember(frames, &frames->links.items[frame], frame, make_link);
	out__bytes(out, frames->links.items[frame].bytes, frames->links.items[frame].size);
}
