// SPDX-License-Identifier: GPL-2.0-only
#include "report/annotation.h"

#include "base/file.h"
#include "base/units.h"
#include "binary/cfi.h"
#include "binary/disassembly.h"
#include "binary/image.h"
#include "report/source_text.h"

#define COSTLIEST 5
#define RULE_WIDTH 100

struct builder {
	struct annotation *annotation;
	const struct image *image;
	struct disassembler *disassembler;
	struct source_text source;
	struct out text;
	const char *place; /* of the last line of source */
	size_t next_place;
};

void annotation__exit(struct annotation *annotation)
{
	vec__exit(&annotation->places);
	vec__exit(&annotation->lines);
	names__exit(&annotation->names);
}

void annotation__add(struct annotation *annotation, struct resolver *resolver, u32 id,
		     struct weight self, u64 children)
{
	struct frame frame = resolver__frame(resolver, id);

	if (!resolver__symbol(resolver, id))
		return;
	annotation->binary = frame.binary;
	annotation->symbol = resolver__symbol(resolver, id);
	weight__add(&annotation->self, self);
	annotation->children += children;
	vec__push(&annotation->places,
		  { frame__code_offset(&frame), frame.is_return, self, children });
}

static const char *keep_text(struct builder *builder)
{
	const char *kept =
		names__intern(&builder->annotation->names, out__terminate(&builder->text));

	builder->text.size = 0;
	return kept;
}

/* Returns "FILE:LINE" for an instruction, and adds that line if the last instruction was of another. */
static const char *add_source_line(struct builder *builder, u64 offset, bool with_source)
{
	struct source_line line;
	const char *place;

	if (!binary__lines(builder->annotation->binary, offset, &line, 1) || !line.file ||
	    !line.line)
		return "";
	out__text(&builder->text, file__name(line.file));
	out__format(&builder->text, ":%u", line.line);
	place = keep_text(builder);
	if (with_source && place != builder->place) {
		out__format(&builder->text, "%s  ", place);
		source_text__quote(&builder->source, &builder->text, line.file, line.line);
		while (builder->text.bytes[builder->text.size - 1] == ' ')
			builder->text.size--;
		vec__push(&builder->annotation->lines, { .text = keep_text(builder) });
	}
	return builder->place = place;
}

static void name_target(struct builder *builder, u64 address)
{
	struct binary *binary = builder->annotation->binary;
	const struct symbol *own = builder->annotation->symbol, *symbol;
	u64 offset = own->start + (address - binary__link_address(binary, own->start));

	symbol = binary__symbol(binary, offset);
	if (!symbol)
		return;
	out__string(&builder->text, " <");
	out__text(&builder->text, binary__symbol_name(binary, symbol));
	if (offset != symbol->start)
		out__format(&builder->text, "+%#llx", offset - symbol->start);
	out__char(&builder->text, '>');
}

/* A sample is always at the start of an instruction, so none can reach past the next of those. */
static u64 next_sampled(const struct builder *builder, u64 offset, u64 end)
{
	const struct annotation *annotation = builder->annotation;

	for (size_t i = builder->next_place; i < annotation->places.count; i++) {
		if (annotation->places.items[i].offset > offset &&
		    !annotation->places.items[i].is_return)
			return min_u64(annotation->places.items[i].offset, end);
	}
	return end;
}

/* Returns the offset of the next instruction. Without a size, that is the next one that is known to be one. */
static u64 add_instruction(struct builder *builder, struct cursor code, u64 offset,
			   bool with_source)
{
	struct annotation *annotation = builder->annotation;
	struct annotation_line line = { .place = add_source_line(builder, offset, with_source) };
	u64 address = binary__link_address(annotation->binary, offset), end;
	struct instruction instruction;

	out__format(&builder->text, "%10llx:  ", address);
	instruction = disassembler__print(builder->disassembler, &builder->text, code, address);
	if (instruction.target)
		name_target(builder, instruction.target);
	line.text = keep_text(builder);
	end = instruction.size ? offset + instruction.size :
				 next_sampled(builder, offset, offset + code.left);
	for (; builder->next_place < annotation->places.count &&
	       annotation->places.items[builder->next_place].offset < end;
	     builder->next_place++) {
		weight__add(&line.self, annotation->places.items[builder->next_place].self);
		line.children += annotation->places.items[builder->next_place].children;
	}
	vec__push(&annotation->lines, line);
	return end;
}

static int compare_places(const void *a, const void *b)
{
	return compare_u64(((const struct annotated_place *)a)->offset,
			   ((const struct annotated_place *)b)->offset);
}

static int compare_costs(const void *left, const void *right)
{
	const struct annotation_line *a = *(const struct annotation_line *const *)left;
	const struct annotation_line *b = *(const struct annotation_line *const *)right;

	return compare_u64(b->self.period, a->self.period)   ?:
		       compare_u64(b->children, a->children) ?:
							       compare_u64((size_t)a, (size_t)b);
}

static struct cursor code_of(const struct annotation *annotation, const struct image *image)
{
	struct cursor rest = {};
	u64 offset;

	if (image &&
	    image__offset(image,
			  binary__link_address(annotation->binary, annotation->symbol->start),
			  &offset))
		rest = image__at(image, offset);
	rest.left = min_u64(rest.left, annotation->symbol->size);
	return rest;
}

int annotation__build(struct annotation *annotation, bool with_source, struct error *err)
{
	struct builder builder = { .annotation = annotation, .text = OUT_MEMORY };
	struct cursor code;

	if (!annotation->symbol)
		return error__set(
			err,
			"this code has no symbol, so it is not known where its function starts.");
	builder.image = binary__image(annotation->binary);
	code = code_of(annotation, builder.image);
	if (!code.left)
		return error__set(
			err,
			"no file has its code. The kernel needs --vmlinux, and JIT code cannot be shown.");
	builder.disassembler = disassembler__new(builder.image->header.e_machine, err);
	if (!builder.disassembler)
		return -1;
	vec__sort(&annotation->places, compare_places);
	for (u64 offset = annotation->symbol->start, next; code.left; offset = next) {
		next = add_instruction(&builder, code, offset, with_source);
		cursor__take(&code, next - offset);
	}
	vec__for_each(&annotation->lines, line) {
		const struct annotation_line *hottest =
			&annotation->lines.items[annotation->hottest];

		if (compare_costs(&line, &hottest) < 0)
			annotation->hottest = line - annotation->lines.items;
	}
	disassembler__delete(builder.disassembler);
	source_text__exit(&builder.source);
	out__exit(&builder.text);
	return 0;
}

static void print_share(struct out *out, const struct annotation *annotation,
			const struct annotation_line *line, bool shows_counts)
{
	if (!line->place)
		out__repeat(out, ' ', 8);
	else if (shows_counts)
		out__format(out, "%8llu", line->self.samples);
	else
		out__format(out, "%8.2f", percent_of(line->self.period, annotation->self.period));
}

static void print_costliest(struct out *out, const struct annotation *annotation, bool shows_counts)
{
	VEC(const struct annotation_line *) sampled = {};

	vec__for_each(&annotation->lines, line) {
		if (line->self.samples)
			vec__push(&sampled, line);
	}
	vec__sort(&sampled, compare_costs);
	for (size_t i = 0; i < min_u64(sampled.count, COSTLIEST); i++) {
		print_share(out, annotation, sampled.items[i], shows_counts);
		out__format(out, "  %s%s%s\n", sampled.items[i]->text,
			    *sampled.items[i]->place ? "  at " : "", sampled.items[i]->place);
	}
	vec__exit(&sampled);
}

void annotation__print(struct out *out, const struct annotation *annotation, const char *event,
		       const char *counted, bool shows_counts)
{
	out__text(out, binary__symbol_name(annotation->binary, annotation->symbol));
	out__string(out, " in ");
	out__text(out, binary__path(annotation->binary));
	out__format(out, ": %s %s, weighed by ", units__count(annotation->self.samples).text,
		    counted);
	out__text(out, event);
	out__string(out, "\n\n");
	print_costliest(out, annotation, shows_counts);
	out__format(out, "\n%8s | Source code and disassembly\n",
		    shows_counts ? "Samples" : "Percent");
	out__repeat(out, '-', RULE_WIDTH);
	out__char(out, '\n');
	vec__for_each(&annotation->lines, line) {
		print_share(out, annotation, line, shows_counts);
		out__format(out, " : %s\n", line->text);
	}
	out__char(out, '\n');
}
