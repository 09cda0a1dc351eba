// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/features.h"

#include "base/text.h"
#include "event/tracing.h"
#include "perfdata/swap.h"

void features__keep(struct recording *recording, u32 bit, void *bytes, size_t size)
{
	vec__for_each(&recording->file.features, feature) {
		if (feature->bit != bit)
			continue;
		free(feature->bytes);
		*feature = (struct recorded_feature){ bit, bytes, size };
		return;
	}
	vec__push(&recording->file.features, (struct recorded_feature){ bit, bytes, size });
}

bool features__find(const struct recording *recording, u32 bit, struct cursor *bytes)
{
	vec__for_each(&recording->file.features, feature) {
		if (feature->bit != bit)
			continue;
		*bytes = cursor__over(feature->bytes, feature->size);
		bytes->swapped = recording->file.swapped;
		return true;
	}
	return false;
}

bool features__clock(const struct recording *recording, struct clock_reference *reference)
{
	struct cursor bytes;

	if (!features__find(recording, FEATURE_CLOCK_DATA, &bytes) || cursor__u32(&bytes) != 1)
		return false;
	reference->clock = cursor__u32(&bytes);
	reference->wall_ns = cursor__u64(&bytes);
	reference->clock_ns = cursor__u64(&bytes);
	return !bytes.overrun;
}

static void read_string(char **text, struct cursor *bytes)
{
	const char *value = feature__string(bytes);

	if (!bytes->overrun)
		*text = xstrdup(value);
}

static bool read_binary(struct recording *recording, struct cursor body, u16 misc)
{
	size_t known = recording->binaries.count;
	s32 pid = cursor__u32(&body);
	struct cursor digest = cursor__split(&body, BUILD_ID_MAX);
	u8 size = cursor__u8(&body);
	struct build_id id = { .size = misc & BUILD_ID_HAS_SIZE ? size : BUILD_ID_MAX };
	const char *path;

	cursor__take(&body, 3);
	path = cursor__string(&body);
	if (!path || id.size > BUILD_ID_MAX)
		return false;
	cursor__copy(&digest, id.bytes, id.size);
	recording__add_binary(recording, path, &id, misc & PERF_RECORD_MISC_CPUMODE_MASK);
	if (recording->binaries.count > known)
		vec__last(&recording->binaries)->pid = pid;
	return true;
}

static void read_binaries(struct recording *recording, struct cursor *bytes)
{
	while (bytes->left) {
		u16 misc, size;

		cursor__u32(bytes);
		misc = cursor__u16(bytes);
		size = cursor__u16(bytes);
		if (!read_binary(recording,
				 cursor__split(bytes, size - sizeof(struct perf_event_header)),
				 misc))
			cursor__fail(bytes);
	}
}

static void read_command_line(struct recording *recording, struct cursor *bytes)
{
	u32 count = cursor__u32(bytes);

	/* Linux takes 6 MiB of arguments at most, and counts 9 bytes or more for each. */
	if (count > COMMAND_WORDS_MAX)
		cursor__fail(bytes);
	for (; count; count--) {
		const char *word = feature__string(bytes);

		if (bytes->overrun)
			return;
		vec__push(&recording->command_line, xstrdup(word));
	}
}

static void read_event_names(struct events *events, struct cursor *bytes)
{
	u32 count = cursor__u32(bytes);
	u32 attr_size = cursor__u32(bytes);

	for (u32 i = 0; i < count; i++) {
		struct cursor ids;
		struct event *event;
		const char *name;
		u32 id_count;

		cursor__take(bytes, attr_size);
		id_count = cursor__u32(bytes);
		name = feature__string(bytes);
		ids = cursor__split(bytes, id_count * sizeof(u64));
		if (bytes->overrun)
			return;
		event = events__by_id(events, cursor__u64(&ids));
		if (!event && i < events->list.count)
			event = events->list.items[i];
		if (event && *name)
			event__rename(event, name);
	}
}

static void read_groups(struct events *events, struct cursor *bytes)
{
	u64 grouped = 0;

	for (u32 count = cursor__u32(bytes); count; count--) {
		const char *name = feature__string(bytes);
		u64 leader = cursor__u32(bytes);
		u64 members = cursor__u32(bytes);

		if (!members || leader < grouped || leader + members > events->list.count)
			cursor__fail(bytes);
		if (bytes->overrun)
			return;
		if (strcmp(name, ANONYMOUS_GROUP) != 0)
			events->list.items[leader]->group_name = xstrdup(name);
		for (grouped = leader; grouped < leader + members; grouped++)
			events->list.items[grouped]->leader = leader;
	}
}

/* Later versions may add to the end, so any version will do. Others may use the bit too. */
static bool read_facts(struct recording *recording, struct cursor *bytes)
{
	if (cursor__u64(bytes) != FACTS_MAGIC)
		return false;
	cursor__u32(bytes);
	for (u32 count = cursor__u32(bytes); count; count--) {
		u64 value = cursor__u64(bytes);
		const char *name = feature__string(bytes);

		if (bytes->overrun)
			break;
		recording__set_fact(recording, name, value);
	}
	return true;
}

/* The first name for an ID stands. */
static void offer_name(struct recording *recording, u64 id, const char *name)
{
	char **kept = *name ? table__get(&recording->file.tracepoint_names, &id, NULL) : NULL;

	if (kept && !*kept)
		*kept = xstrdup(name);
}

static void name_tracepoints(struct recording *recording)
{
	vec__for_each(&recording->events.list, event) {
		const struct perf_event_attr *attr = &(*event)->attr;
		char **name = table__find(&recording->file.tracepoint_names, &attr->config);

		if (name && attr->type == PERF_TYPE_TRACEPOINT && !(*event)->named)
			event__rename(*event, *name);
	}
}

/* Pairs of strings, of which one holds a line "NAME,TYPE,CONFIG" for each event. */
static void read_simpleperf_names(struct recording *recording, struct cursor bytes)
{
	const char *key, *value;
	char *copy __autofree = NULL;
	char *rest, *line;
	struct error ignored;

	while ((key = cursor__string(&bytes)) && (value = cursor__string(&bytes))) {
		if (!copy && !strcmp(key, "event_type_info"))
			copy = xstrdup(value);
	}
	for (rest = copy; copy && (line = text__next(&rest, "\n"));) {
		const char *name = text__next(&line, ",");
		const char *type = text__next(&line, ",");
		u64 config;

		if (type && !strcmp(type, "2") && line && !text__parse_u64(line, &config, &ignored))
			offer_name(recording, config, name);
	}
}

/* False for a feature that we do not know. */
static bool read_feature(struct recording *recording, u32 bit, struct cursor *bytes)
{
	switch (bit) {
	case FEATURE_BUILD_ID:
		read_binaries(recording, bytes);
		break;
	case FEATURE_HOSTNAME:
		read_string(&recording->hostname, bytes);
		break;
	case FEATURE_OSRELEASE:
		read_string(&recording->os_release, bytes);
		break;
	case FEATURE_VERSION:
		read_string(&recording->version, bytes);
		if (bytes->left >= sizeof(u64))
			read_facts(recording, bytes);
		break;
	case FEATURE_ARCH:
		read_string(&recording->arch, bytes);
		break;
	case FEATURE_NRCPUS:
		recording->cpus_available = cursor__u32(bytes);
		recording->cpus_online = cursor__u32(bytes);
		break;
	case FEATURE_CPUDESC:
		read_string(&recording->cpu_description, bytes);
		break;
	case FEATURE_CPUID:
		read_string(&recording->cpu_id, bytes);
		break;
	case FEATURE_TOTAL_MEM:
		recording->total_memory_kb = cursor__u64(bytes);
		break;
	case FEATURE_CMDLINE:
		read_command_line(recording, bytes);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(&recording->events, bytes);
		break;
	case FEATURE_GROUP_DESC:
		read_groups(&recording->events, bytes);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor__u64(bytes);
		recording->last_sample_time = cursor__u64(bytes);
		break;
	case FEATURE_SIMPLEPERF_META:
		read_simpleperf_names(recording, *bytes);
		break;
	case FEATURE_FIRST_FACTS:
		return read_facts(recording, bytes);
	default:
		return bit < FEATURE_PERF_END;
	}
	return true;
}

void features__apply(struct recording *recording, struct notes *notes)
{
	struct cursor bytes;
	struct error why;

	if (features__find(recording, FEATURE_TRACING_DATA, &bytes) &&
	    tracing__decode(recording->events.tracing, bytes, notes, &why))
		notes__damage(notes, "%s Some tracepoint fields cannot be shown.", why.message);

	for (u32 bit = 0; bit < FEATURE_BITS; bit++) {
		/* perf leaves a section empty when it has nothing to say. */
		if (!features__find(recording, bit, &bytes) || !bytes.left)
			continue;
		if (!read_feature(recording, bit, &bytes))
			notes__add(notes,
				   "skipping feature section %u, which this version does not know.",
				   bit);
		else if (bytes.overrun)
			notes__damage(notes,
				      "feature section %u is malformed, so part of it is ignored.",
				      bit);
	}
	name_tracepoints(recording);
}

static void take_event_type(struct recording *recording, struct cursor entry)
{
	u64 value = cursor__u64(&entry);
	const char *name = cursor__string(&entry) ?: "";
	const char *fact = text__after(name, PIPE_FACT_PREFIX);

	if (fact)
		recording__set_fact(recording, fact, value);
	else
		offer_name(recording, value, name);
}

void features__take_event_types(struct recording *recording, struct cursor bytes)
{
	while (bytes.left)
		take_event_type(recording,
				cursor__split(&bytes, sizeof(u64) + EVENT_TYPE_NAME_SIZE));
}

static bool take_attr(struct events *events, struct cursor body)
{
	struct cursor ahead = body;
	struct perf_event_attr attr;
	struct event *event;

	cursor__u32(&ahead);
	attr__read(&attr, cursor__split(&body, cursor__u32(&ahead) ?: PERF_ATTR_SIZE_VER0));
	if (body.overrun)
		return false;
	event = events__add(events, &attr, NULL);
	while (body.left >= sizeof(u64))
		events__add_id(events, event, cursor__u64(&body));
	return true;
}

static bool take_update(struct events *events, struct cursor body)
{
	u64 kind = cursor__u64(&body);
	struct event *event = events__by_id(events, cursor__u64(&body));
	const char *name = kind == EVENT_UPDATE_NAME ? cursor__string(&body) : NULL;

	if (event && name && !(event->named && !strcmp(event->name, name)))
		event__rename(event, name);
	return !body.overrun;
}

static bool keep_copy(struct recording *recording, u64 bit, struct cursor bytes)
{
	/* An empty one ends the list, with a number that differs between versions of perf. */
	if (bit < FEATURE_BITS && (bytes.left || bit == FEATURE_BRANCH_STACK))
		features__keep(recording, bit, xmemdup(bytes.at, bytes.left), bytes.left);
	return !bytes.overrun;
}

bool features__take_record(struct recording *recording, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 bit;

	body.swapped = recording->file.swapped;
	switch (record->header->type) {
	case RECORD_ATTR:
		return take_attr(&recording->events, body);
	case RECORD_EVENT_TYPE:
		take_event_type(recording, body);
		return true;
	case RECORD_BUILD_ID:
		return read_binary(recording, body, record->header->misc);
	case RECORD_EVENT_UPDATE:
		return take_update(&recording->events, body);
	case RECORD_FEATURE:
		bit = cursor__u64(&body);
		return keep_copy(recording, bit, body);
	case SIMPLEPERF_TRACING_DATA:
		return keep_copy(recording, FEATURE_TRACING_DATA,
				 cursor__split(&body, cursor__u32(&body)));
	default:
		return true;
	}
}
