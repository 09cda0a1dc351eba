// SPDX-License-Identifier: GPL-2.0-only
#define ZLIB_CONST
#include <zlib.h>

#include "binary/identity.h"
#include "export/export.h"
#include "base/numbering.h"

/* These are the two wire types of Protocol Buffers that pprof uses. */
#define WIRE_VARINT 0
#define WIRE_BYTES 2

/* These make deflateInit2() write the gzip format. */
#define GZIP_WINDOW (16 + MAX_WBITS)
#define MEMORY_LEVEL 8

/* The fields of pprof's profile.proto. IDs count from 1, and strings are indexes into a table. */
/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
	PROFILE_COMMENT = 13, PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
/* clang-format on */

/* Processes share a binary's frames, so all are placed where the first of them mapped it. */
struct pprof_mapping {
	u32 id;
	struct binary *binary;
	u64 start, limit;
	u64 bias; /* an address less its offset */
};

struct pprof {
	struct profile *profile;
	struct out message;
	struct table strings, functions, locations, binaries;
	VEC(struct pprof_mapping) mappings;
};

#define MESSAGE(name) struct out name __cleanup(out__exit) = OUT_MEMORY

/* A packed field is a run of these, which is then added as a message is. */
static void protobuf__varint(struct out *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		out__char(out, (char)(value | 0x80));
	out__char(out, (char)value);
}

static void protobuf__number(struct out *out, u32 field, u64 value)
{
	protobuf__varint(out, field << 3 | WIRE_VARINT);
	protobuf__varint(out, value);
}

static void put_bytes(struct out *out, u32 field, const char *bytes, size_t size)
{
	protobuf__varint(out, field << 3 | WIRE_BYTES);
	protobuf__varint(out, size);
	out__bytes(out, bytes, size);
}

static void protobuf__string(struct out *out, u32 field, const char *text)
{
	put_bytes(out, field, text, strlen(text));
}

/* Adds the memory buffer @message to @out, and empties it for the next use. */
static void protobuf__message(struct out *out, u32 field, struct out *message)
{
	put_bytes(out, field, message->bytes, message->size);
	message->size = 0;
}

static void write_gzip(struct out *out, const struct out *message)
{
	z_stream stream = { .next_in = (const u8 *)message->bytes };
	u8 piece[16384];
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		size_t left = message->size - stream.total_in;

		stream.avail_in = min_u64(left, U32_MAX);
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		status = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
		out__bytes(out, piece, sizeof(piece) - stream.avail_out);
	} while (status == Z_OK);
	deflateEnd(&stream);
}

static u32 string_index(struct pprof *pprof, const char *text)
{
	u32 index;

	text = profile__text(pprof->profile, text ?: "");
	if (numbering__get(&pprof->strings, (size_t)text, 0, &index))
		protobuf__string(&pprof->message, PROFILE_STRING, text);
	return index;
}

/* NULL if it is the name that is shown: given twice, pprof would cut its <> and () out. */
static const char *mangled_name(const struct pprof *pprof, const struct call *call)
{
	const struct site *site = call->site;
	const struct symbol *symbol = NULL;

	if (site && !site->function->inlined)
		symbol = resolver__symbol(pprof->profile->resolver, site->frame);
	return symbol && strcmp(symbol->raw_name, site->function->name) != 0 ? symbol->raw_name :
									       NULL;
}

static u32 function_id(struct pprof *pprof, const struct call *call, const char *file)
{
	const char *name = pprof->profile->functions.items[call->function].name;
	MESSAGE(function);
	u32 number;

	if (numbering__get(&pprof->functions, call->function, (size_t)file, &number)) {
		protobuf__number(&function, FUNCTION_ID, number + 1);
		protobuf__number(&function, FUNCTION_NAME, string_index(pprof, name));
		protobuf__number(&function, FUNCTION_SYSTEM_NAME,
				 string_index(pprof, mangled_name(pprof, call)));
		protobuf__number(&function, FUNCTION_FILE, string_index(pprof, file));
		protobuf__message(&pprof->message, PROFILE_FUNCTION, &function);
	}
	return number + 1;
}

static struct pprof_mapping *mapping_of(struct pprof *pprof, struct binary *binary)
{
	const struct mmap_record *first = binary__first_mapping(binary);
	u32 number;

	if (numbering__get(&pprof->binaries, (size_t)binary, 0, &number))
		*vec__add(&pprof->mappings) = (struct pprof_mapping){
			.id = number + 1,
			.binary = binary,
			.start = first->start,
			.limit = first->start + first->length,
			.bias = first->start - first->offset,
		};
	return &pprof->mappings.items[number];
}

static void add_address(struct pprof *pprof, struct out *location, const struct site *site)
{
	struct frame frame = resolver__frame(pprof->profile->resolver, site->frame);
	u64 address = frame.address - frame.offset + frame__code_offset(&frame);

	if (frame.binary) {
		struct pprof_mapping *mapping = mapping_of(pprof, frame.binary);

		if (!binary__is_absolute(frame.binary))
			address = mapping->bias + frame__code_offset(&frame);
		mapping->start = min_u64(mapping->start, address);
		mapping->limit = max_u64(mapping->limit, address + 1);
		protobuf__number(location, LOCATION_MAPPING, mapping->id);
	}
	protobuf__number(location, LOCATION_ADDRESS, address);
}

/* The calls from @outer to @inner are one frame: a function, and those inlined into it. */
static u32 location_id(struct pprof *pprof, const struct call *outer, const struct call *inner)
{
	MESSAGE(location);
	MESSAGE(line);
	u32 number;

	if (!numbering__get(&pprof->locations, (size_t)outer->site, 0, &number))
		return number + 1;
	protobuf__number(&location, LOCATION_ID, number + 1);
	if (outer->site)
		add_address(pprof, &location, outer->site);
	for (size_t i = inner - outer + 1; i--;) {
		const char *file;

		protobuf__number(&line, LINE_NUMBER,
				 profile__line(pprof->profile, &outer[i], &file));
		protobuf__number(&line, LINE_FUNCTION, function_id(pprof, &outer[i], file));
		protobuf__message(&location, LOCATION_LINE, &line);
	}
	protobuf__message(&pprof->message, PROFILE_LOCATION, &location);
	return number + 1;
}

static void add_locations(struct pprof *pprof, struct out *sample)
{
	const struct call *calls = pprof->profile->calls.items;
	MESSAGE(ids);

	for (size_t left = pprof->profile->calls.count; left;) {
		const struct call *inner = &calls[--left];

		while (left && calls[left].site && calls[left].site->function->inlined)
			left--;
		protobuf__varint(&ids, location_id(pprof, &calls[left], inner));
	}
	protobuf__message(sample, SAMPLE_LOCATIONS, &ids);
}

/* Always a string: servers index those, and pprof would give a number a unit. */
static void add_label(struct pprof *pprof, struct out *sample, const char *key, const char *value)
{
	MESSAGE(label);

	protobuf__number(&label, LABEL_KEY, string_index(pprof, key));
	protobuf__number(&label, LABEL_STRING, string_index(pprof, value));
	protobuf__message(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct pprof *pprof, const struct profile_sum *sum)
{
	char *pid __autofree = xasprintf("%d", sum->pid);
	char *tid __autofree = xasprintf("%d", sum->tid);
	MESSAGE(sample);
	MESSAGE(values);

	profile__walk(pprof->profile, sum);
	add_locations(pprof, &sample);
	protobuf__varint(&values, sum->weight.samples);
	protobuf__varint(&values, sum->weight.period);
	protobuf__message(&sample, SAMPLE_VALUES, &values);
	add_label(pprof, &sample, "comm", sum->comm);
	add_label(pprof, &sample, "pid", pid);
	add_label(pprof, &sample, "tid", tid);
	if (pprof->profile->recording->hostname)
		add_label(pprof, &sample, "host", pprof->profile->recording->hostname);
	for (size_t i = 0; i < pprof->profile->measure->label_count; i++)
		add_label(pprof, &sample, pprof->profile->measure->keys[i].name,
			  sum->labels[i].text);
	protobuf__message(&pprof->message, PROFILE_SAMPLE, &sample);
}

static void add_mapping(struct pprof *pprof, const struct pprof_mapping *known)
{
	struct build_id id = binary__build_id(known->binary);
	MESSAGE(mapping);
	MESSAGE(digits);

	build_id__print(&digits, &id);
	protobuf__number(&mapping, MAPPING_ID, known->id);
	protobuf__number(&mapping, MAPPING_START, known->start);
	protobuf__number(&mapping, MAPPING_LIMIT, known->limit);
	protobuf__number(&mapping, MAPPING_OFFSET, known->start - known->bias);
	protobuf__number(&mapping, MAPPING_FILE, string_index(pprof, binary__path(known->binary)));
	protobuf__number(&mapping, MAPPING_BUILD_ID, string_index(pprof, out__terminate(&digits)));
	protobuf__number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	protobuf__number(&mapping, MAPPING_HAS_FILES, pprof->profile->inlines);
	protobuf__number(&mapping, MAPPING_HAS_LINES, pprof->profile->inlines);
	protobuf__number(&mapping, MAPPING_HAS_INLINES, pprof->profile->inlines);
	protobuf__message(&pprof->message, PROFILE_MAPPING, &mapping);
}

static bool is_program(const struct binary *binary)
{
	const char *name = binary__name(binary);

	return !binary__is_absolute(binary) && name[0] != '[' && !strstr(name, ".so");
}

/* pprof takes the first mapping for the program. */
static int compare_mappings(const void *left, const void *right)
{
	const struct pprof_mapping *a = left, *b = right;

	return is_program(b->binary) - is_program(a->binary) ?: compare_u64(a->id, b->id);
}

static void add_type(struct pprof *pprof, u32 field, const char *name, const char *unit)
{
	MESSAGE(type);

	protobuf__number(&type, TYPE_NAME, string_index(pprof, name));
	protobuf__number(&type, TYPE_UNIT, string_index(pprof, unit));
	protobuf__message(&pprof->message, field, &type);
}

/* Profiles merge only if their types are equal, so the clocks go by pprof's usual name. */
static const char *period_name(const struct profile *profile)
{
	if (profile->event && !profile__period_is_time(profile))
		return profile->event->name;
	return !profile->event || profile->event->tracepoint ? "fault_time" : "cpu";
}

static void add_header(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	const char *unit = profile__period_is_time(profile) ? "nanoseconds" : "count";
	const char *counted = profile->measure->counted, *weighed = period_name(profile);

	add_type(pprof, PROFILE_SAMPLE_TYPE, counted, "count");
	add_type(pprof, PROFILE_SAMPLE_TYPE, weighed, unit);
	add_type(pprof, PROFILE_PERIOD_TYPE, weighed, unit);
	protobuf__number(&pprof->message, PROFILE_PERIOD,
			 profile->total.period / (profile->total.samples ?: 1));
	protobuf__number(&pprof->message, PROFILE_DEFAULT_SAMPLE_TYPE,
			 string_index(pprof, profile->by_count ? counted : weighed));
	if (profile->filter)
		protobuf__number(&pprof->message, PROFILE_COMMENT,
				 string_index(pprof, profile__full_title(pprof->profile)));
	protobuf__number(&pprof->message, PROFILE_TIME, profile__start_date(profile));
	protobuf__number(&pprof->message, PROFILE_DURATION,
			 profile->last_time - profile->first_time);
}

void export__pprof(struct out *out, struct profile *profile)
{
	struct pprof pprof = { .profile = profile, .message = OUT_MEMORY };
	struct table *tables[] = { &pprof.strings, &pprof.functions, &pprof.locations,
				   &pprof.binaries };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		numbering__init(tables[i]);
	string_index(&pprof, "");
	add_header(&pprof);
	vec__for_each(&profile->sums, sum)
		add_sample(&pprof, sum);
	vec__sort(&pprof.mappings, compare_mappings);
	vec__for_each(&pprof.mappings, mapping)
		add_mapping(&pprof, mapping);
	write_gzip(out, &pprof.message);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table__exit(tables[i]);
	vec__exit(&pprof.mappings);
	out__exit(&pprof.message);
}
