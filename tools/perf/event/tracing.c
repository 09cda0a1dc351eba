// SPDX-License-Identifier: GPL-2.0-only
#include <faultline/libraries.h>
#include <limits.h>

#include "base/text.h"
#include "event/format.h"
#include "event/tracing_internal.h"

/* A dynamic field can claim 64 KiB at an offset of 64 KiB, counted from a field as far in. */
#define PADDED_SIZE (4 * (RECORD_SIZE_MAX + 1UL))

struct tracing *tracing__new(void)
{
	struct tracing *tracing = xcalloc(1, sizeof(*tracing));
	enum tep_endian order = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;

	tracing->tep = tep_alloc();
	if (!tracing->tep)
		out_of_memory();
#if HAVE_tep_set_loglevel
	tep_set_loglevel(TEP_LOG_NONE);
#endif
	tep_set_flag(tracing->tep, TEP_NSEC_OUTPUT);
	tep_set_long_size(tracing->tep, sizeof(long));
	tep_set_file_bigendian(tracing->tep, order);
	tep_set_local_bigendian(tracing->tep, order);
	table__init(&tracing->by_id, sizeof(u64), sizeof(struct tracepoint *));
	trace_seq_init(&tracing->line);
	return tracing;
}

void tracing__delete(struct tracing *tracing)
{
	if (!tracing)
		return;
	printer__stop(&tracing->printer);
	vec__for_each(&tracing->tracepoints, tracepoint) {
		free((*tracepoint)->text);
		vec__exit(&(*tracepoint)->fields);
		free(*tracepoint);
	}
	vec__exit(&tracing->tracepoints);
	table__exit(&tracing->by_id);
	trace_seq_destroy(&tracing->line);
	tep_free(tracing->tep);
	free(tracing->header_page);
	free(tracing->header_event);
	free(tracing->printk_formats);
	free(tracing->padded);
	free(tracing);
}

static int refuse_format(const char *system, struct error *err)
{
	return error__set(err, "the format of a tracepoint in %s is malformed.", system);
}

/* libtraceevent is given @parsed, which is @text or stands for it. */
static struct tracepoint *add(struct tracing *tracing, const char *system, const char *parsed,
			      const char *text, struct error *err)
{
	struct tep_event *format = NULL;
	struct tracepoint *tracepoint;

	/* Where only the print format is beyond it, libtraceevent prints the fields by name. */
	if (tep_parse_format(tracing->tep, &format, parsed, strlen(parsed), system) || !format) {
		refuse_format(system, err);
		return NULL;
	}
	tracepoint = xcalloc(1, sizeof(*tracepoint));
	tracepoint->format = format;
	tracepoint->tracing = tracing;
	tracepoint->text = xstrdup(text);
	for (struct tep_format_field *field = format->format.fields; field; field = field->next)
		vec__push(&tracepoint->fields, (struct tracepoint_field){ field, tracepoint });
	vec__push(&tracing->tracepoints, tracepoint);
	*(struct tracepoint **)table__get(&tracing->by_id, &(u64){ format->id }, NULL) = tracepoint;
	return tracepoint;
}

const struct tracepoint *tracing__add_format(struct tracing *tracing, const char *system,
					     const char *text, struct error *err)
{
	const char *id_line = strstr(text, "\nID: ");

	if (!id_line) {
		refuse_format(system, err);
		return NULL;
	}
	return tracing__find(tracing, strtoull(id_line + strlen("\nID: "), NULL, 10)) ?:
		       add(tracing, system, text, text, err);
}

int tracing__add_recorded(struct tracing *tracing, const char *system, const char *text,
			  struct error *err)
{
	struct format format __cleanup(format__exit) = { .outline = OUT_MEMORY };
	struct tracepoint *tracepoint;
	bool plain;

	if (tracing->tracepoints.count == FORMATS_MAX)
		return error__set(err,
				  "there are more than %d tracepoint formats, which is the limit.",
				  FORMATS_MAX);
	if (strlen(text) > FORMAT_SIZE_MAX)
		return error__set(
			err, "the format of a tracepoint in %s is beyond the limit of %llu MiB.",
			system, FORMAT_SIZE_MAX / MIB);
	if (strlen(system) > NAME_MAX || !format__read(&format, text))
		return refuse_format(system, err);
	if (tracing__find(tracing, format.id))
		return 0;

	/* libtraceevent has code of its own for some of ftrace's events. */
	plain = strcmp(system, "ftrace") != 0 && format__is_plain(&format);
	out__format(&format.outline, "print fmt: %s", plain ? format.print : "\"\"\n");
	tracepoint = add(tracing, system, out__terminate(&format.outline), text, err);
	if (!tracepoint)
		return -1;
	tracepoint->isolated = !plain;
	return 0;
}

static void replace_text(char **kept, const char *text)
{
	free(*kept);
	*kept = text && *text ? xstrdup(text) : NULL;
}

/* Each line is `0xADDRESS : "TEXT"`. */
static void register_strings(struct tracing *tracing, const char *printk_formats)
{
	char *copy __autofree = xstrdup(printk_formats);
	char *rest = copy, *line;

	while ((line = text__next(&rest, "\n"))) {
		char *end;
		u64 address = strtoull(line, &end, 16);
		const char *quoted = text__after(end, " : ");

		if (quoted && strlen(quoted) > strlen("\"\\n"))
			tep_register_print_string(tracing->tep, quoted, address);
	}
}

void tracing__set_headers(struct tracing *tracing, const char *header_page,
			  const char *header_event, const char *printk_formats)
{
	replace_text(&tracing->header_page, header_page);
	replace_text(&tracing->header_event, header_event);
	replace_text(&tracing->printk_formats, printk_formats);
	if (printk_formats)
		register_strings(tracing, printk_formats);
}

void tracing__set_resolver(struct tracing *tracing, tracing_resolver resolve, void *context)
{
	tracing->resolve = resolve;
	tracing->resolve_context = context;
	if (resolve)
		tep_set_function_resolver(tracing->tep, resolve, context);
	else
		tep_reset_function_resolver(tracing->tep);
}

const struct tracepoint *tracing__find(const struct tracing *tracing, u64 id)
{
	struct tracepoint **tracepoint = table__find(&tracing->by_id, &id);

	return tracepoint ? *tracepoint : NULL;
}

u64 tracepoint__id(const struct tracepoint *tracepoint)
{
	return tracepoint->format->id;
}

const char *tracepoint__system(const struct tracepoint *tracepoint)
{
	return tracepoint->format->system;
}

const char *tracepoint__name(const struct tracepoint *tracepoint)
{
	return tracepoint->format->name;
}

/* libtraceevent trusts the offsets in the data, so it gets a copy with room for any of them. */
static struct tep_record begin_printing(struct tracing *tracing, const struct sample *sample)
{
	if (!tracing->padded)
		tracing->padded = xcalloc(1, PADDED_SIZE);
	memcpy(tracing->padded, sample->raw, sample->raw_size);
	trace_seq_reset(&tracing->line);
	return (struct tep_record){ .data = tracing->padded, .size = sample->raw_size };
}

static void end_printing(struct tracing *tracing, const struct sample *sample, struct out *out)
{
	memset(tracing->padded, 0, sample->raw_size);
	out__text_bytes(out, tracing->line.buffer,
			strnlen(tracing->line.buffer, tracing->line.len));
}

/* False if the caller is to print it, as far as that can be done without the print format. */
static bool print_isolated(struct tracepoint *tracepoint, const struct tracepoint_field *field,
			   const struct sample *sample, struct out *out)
{
	struct tracing *tracing = tracepoint->tracing;

	if (!tracepoint->isolated || tracepoint->unprintable)
		return false;
	if (printer__print(&tracing->printer, tracepoint, field, sample, out))
		return true;
	tracepoint->unprintable = true;
	notes__damage(
		tracing->notes,
		"libtraceevent cannot print %s:%s by its format, so its fields are shown as NAME=VALUE.",
		tracepoint__system(tracepoint), tracepoint__name(tracepoint));
	return false;
}

void tracepoint__print(const struct tracepoint *tracepoint, const struct sample *sample,
		       struct out *out)
{
	struct tracing *tracing = tracepoint->tracing;
	const struct tep_format_field *type = tracepoint->format->format.common_fields;
	struct tep_record record;

	if (!sample->raw_size || print_isolated((struct tracepoint *)tracepoint, NULL, sample, out))
		return;
	record = begin_printing(tracing, sample);

	/* libtraceevent picks the format by the first field, which is the event's ID. */
	if (!tracepoint->isolated && type &&
	    tep_read_number(tracing->tep, tracing->padded + type->offset, type->size) ==
		    tracepoint__id(tracepoint))
		tep_print_event(tracing->tep, &tracing->line, &record, "%s", TEP_PRINT_INFO);
	else
		tep_print_fields(&tracing->line, record.data, record.size, tracepoint->format);
	end_printing(tracing, sample, out);
}

bool tracepoint__is(const struct tracepoint *tracepoint, const char *name)
{
	const char *rest = tracepoint ? text__after(name, tracepoint__system(tracepoint)) : NULL;

	return rest && *rest == ':' && !strcmp(rest + 1, tracepoint__name(tracepoint));
}

const struct tracepoint_field *tracepoint__field(const struct tracepoint *tracepoint,
						 const char *name)
{
	vec__for_each(&tracepoint->fields, field) {
		if (!strcmp(field->format->name, name))
			return field;
	}
	return NULL;
}

const struct tracepoint_field *tracepoint__field_at(const struct tracepoint *tracepoint,
						    size_t index)
{
	return index < tracepoint->fields.count ? &tracepoint->fields.items[index] : NULL;
}

const char *tracepoint_field__name(const struct tracepoint_field *field)
{
	return field->format->name;
}

const char *tracepoint_field__type(const struct tracepoint_field *field)
{
	return field->format->type;
}

size_t tracepoint_field__width(const struct tracepoint_field *field)
{
	const struct tep_format_field *format = field->format;

	return format->flags & TEP_FIELD_IS_STRING ? format->size : 2 * format->size + 2;
}

static bool read_number(const struct tracepoint_field *field, const struct sample *sample,
			size_t index, size_t size, u64 *value)
{
	struct cursor raw = cursor__over(sample->raw, sample->raw_size);
	bool is_signed = field->format->flags & TEP_FIELD_IS_SIGNED;

	if (field->format->flags & TEP_FIELD_IS_DYNAMIC || !sample->raw)
		return false;
	raw.swapped = tep_is_file_bigendian(field->tracepoint->tracing->tep) != tep_is_bigendian();
	cursor__take(&raw, field->format->offset);
	cursor__take_array(&raw, index, size);
	if (size == sizeof(u8))
		*value = is_signed ? (u64)(s8)cursor__u8(&raw) : cursor__u8(&raw);
	else if (size == sizeof(u16))
		*value = is_signed ? (u64)(s16)cursor__u16(&raw) : cursor__u16(&raw);
	else if (size == sizeof(u32))
		*value = is_signed ? (u64)(s32)cursor__u32(&raw) : cursor__u32(&raw);
	else if (size == sizeof(u64))
		*value = cursor__u64(&raw);
	else
		return false;
	return !raw.overrun;
}

bool tracepoint_field__number(const struct tracepoint_field *field, const struct sample *sample,
			      u64 *value)
{
	return !(field->format->flags & TEP_FIELD_IS_ARRAY) &&
	       read_number(field, sample, 0, field->format->size, value);
}

bool tracepoint_field__element(const struct tracepoint_field *field, const struct sample *sample,
			       size_t index, u64 *value)
{
	const struct tep_format_field *format = field->format;

	return format->flags & TEP_FIELD_IS_ARRAY && index < format->arraylen &&
	       read_number(field, sample, index, format->size / format->arraylen, value);
}

void tracepoint_field__print(const struct tracepoint_field *field, const struct sample *sample,
			     struct out *out)
{
	struct tracing *tracing = field->tracepoint->tracing;
	struct tep_record record;

	if (!sample->raw_size || print_isolated(field->tracepoint, field, sample, out))
		return;
	record = begin_printing(tracing, sample);
#if HAVE_tep_print_field_content
	tep_print_field_content(&tracing->line, record.data, record.size, field->format);
#else
	tep_print_field(&tracing->line, record.data, field->format);
#endif
	end_printing(tracing, sample, out);
}
