// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/features.h"

#include "event/put.h"
#include "event/tracing.h"

#define STRING_STEP 64

/* perf 6.1 loses the event names of a file in which a later attr flag is set. */
#define KNOWN_ATTR_FLAGS ((1ULL << 38) - 1)

static bool put_string(struct out *out, const char *text)
{
	if (!text)
		return false;
	put__u32(out, align_up(strlen(text) + 1, STRING_STEP));
	put__padded(out, text, STRING_STEP);
	return true;
}

void features__write_attr(struct out *out, const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	u64 words[WRITTEN_ATTR_SIZE / sizeof(u64)] = {};

	attr.size = sizeof(words);
	memcpy(words, &attr, min_u64(sizeof(words), sizeof(attr)));
	words[ATTR_FLAGS_OFFSET / sizeof(u64)] &= KNOWN_ATTR_FLAGS;
	out__bytes(out, words, sizeof(words));
}

void features__write_binary(struct out *out, const struct recorded_binary *binary)
{
	size_t start = put__begin_record(out, RECORD_BUILD_ID, binary->cpumode | BUILD_ID_HAS_SIZE);

	put__u32(out, binary->pid);
	out__bytes(out, binary->id.bytes, BUILD_ID_MAX);
	out__char(out, binary->id.size);
	out__repeat(out, 0, 3);
	put__padded(out, binary->path, sizeof(u64));
	put__u32(out, 0); /* so that the next record is aligned */
	put__end_record(out, start);
}

static bool put_tracing_data(struct out *out, const struct events *events)
{
	vec__for_each(&events->list, event) {
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT) {
			tracing__encode(events->tracing, out);
			return true;
		}
	}
	return false;
}

static bool put_binaries(struct out *out, const struct recording *recording)
{
	vec__for_each(&recording->binaries, binary)
		features__write_binary(out, binary);
	return recording->binaries.count;
}

static bool put_cpus(struct out *out, const struct recording *recording)
{
	put__u32(out, recording->cpus_available);
	put__u32(out, recording->cpus_online);
	return recording->cpus_available;
}

static bool put_command_line(struct out *out, const struct recording *recording)
{
	put__u32(out, recording->command_line.count);
	vec__for_each(&recording->command_line, word)
		put_string(out, *word);
	return recording->command_line.count;
}

static bool put_events(struct out *out, const struct events *events)
{
	put__u32(out, events->list.count);
	put__u32(out, WRITTEN_ATTR_SIZE);
	vec__for_each(&events->list, entry) {
		const struct event *event = *entry;

		features__write_attr(out, event);
		put__u32(out, event->ids.count);
		put_string(out, event->name ?: "");
		out__bytes(out, event->ids.items, event->ids.count * sizeof(u64));
	}
	return true;
}

static bool has_branches(const struct events *events)
{
	vec__for_each(&events->list, event) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	}
	return false;
}

static bool put_groups(struct out *out, const struct events *events)
{
	struct out groups __cleanup(out__exit) = OUT_MEMORY;
	u32 count = 0;

	for (size_t leader = 0, members; leader < events->list.count; leader += members) {
		members = events__group_size(events, leader);
		if (members == 1)
			continue;
		put_string(&groups, events->list.items[leader]->group_name ?: ANONYMOUS_GROUP);
		put__u32(&groups, leader);
		put__u32(&groups, members);
		count++;
	}
	put__u32(out, count);
	out__bytes(out, groups.bytes, groups.size);
	return count;
}

static bool put_compression(struct out *out, const struct written_data *data)
{
	put__u32(out, 0); /* the version */
	put__u32(out, COMPRESSION_ZSTD);
	put__u32(out, data->compression);
	put__u32(out, data->compression_ratio);
	put__u32(out, data->inflated_max);
	return data->compression > 0;
}

/* perf reads only the string, and `perf inject` copies the whole section. A bit of our own would crash it. */
bool features__write_chunk_index(struct out *out, const struct written_data *data, u64 start,
				 u64 end)
{
	size_t count = data->chunks.count;

	while (count && start + data->chunks.items[count - 1] >= end)
		count--;
	if (!count)
		return false;
	put__u64(out, count);
	for (size_t i = 0; i < count; i++) {
		put__u64(out, start + data->chunks.items[i]);
		put__u64(out, TRACE_CHUNK_RECORD_SIZE);
	}
	return true;
}

static bool put_version(struct out *out, const struct recording *recording,
			const struct written_data *data)
{
	if (data->in_pipe || !recording->facts.count)
		return put_string(out, recording->version);
	put_string(out, recording->version ?: "");
	put__u64(out, FACTS_MAGIC);
	put__u32(out, FACTS_VERSION);
	put__u32(out, recording->facts.count);
	vec__for_each(&recording->facts, fact) {
		put__u64(out, fact->value);
		put_string(out, fact->name);
	}
	return true;
}

static bool put_feature(struct out *out, u32 bit, const struct recording *recording,
			const struct written_data *data)
{
	switch (bit) {
	case FEATURE_TRACING_DATA:
		return put_tracing_data(out, &recording->events);
	case FEATURE_BUILD_ID:
		return put_binaries(out, recording);
	case FEATURE_HOSTNAME:
		return put_string(out, recording->hostname);
	case FEATURE_OSRELEASE:
		return put_string(out, recording->os_release);
	case FEATURE_VERSION:
		return put_version(out, recording, data);
	case FEATURE_ARCH:
		return put_string(out, recording->arch);
	case FEATURE_NRCPUS:
		return put_cpus(out, recording);
	case FEATURE_CPUDESC:
		return put_string(out, recording->cpu_description);
	case FEATURE_CPUID:
		return put_string(out, recording->cpu_id);
	case FEATURE_TOTAL_MEM:
		put__u64(out, recording->total_memory_kb);
		return recording->total_memory_kb;
	case FEATURE_CMDLINE:
		return put_command_line(out, recording);
	case FEATURE_EVENT_DESC:
		return put_events(out, &recording->events);
	case FEATURE_BRANCH_STACK:
		return has_branches(&recording->events);
	case FEATURE_GROUP_DESC:
		return put_groups(out, &recording->events);
	case FEATURE_SAMPLE_TIME:
		put__u64(out, data->first_sample_time);
		put__u64(out, data->last_sample_time);
		return data->last_sample_time;
	case FEATURE_COMPRESSED:
		return put_compression(out, data);
	default:
		return false;
	}
}

bool features__write(struct out *out, u32 bit, const struct recording *recording,
		     const struct written_data *data)
{
	size_t start = out->size;

	if (put_feature(out, bit, recording, data))
		return true;
	out->size = start;
	return false;
}
