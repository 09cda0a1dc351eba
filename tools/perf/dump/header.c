// SPDX-License-Identifier: GPL-2.0-only
#include "dump/header.h"

#include "base/clock.h"
#include "dump/attr_text.h"
#include "dump/sample_text.h"
#include "perfdata/features.h"

/* clang-format off */
static const char *const feature_names[FEATURE_PERF_END] = {
	NULL, "TRACING_DATA", "BUILD_ID", "HOSTNAME", "OSRELEASE", "VERSION", "ARCH", "NRCPUS",
	"CPUDESC", "CPUID", "TOTAL_MEM", "CMDLINE", "EVENT_DESC", "CPU_TOPOLOGY", "NUMA_TOPOLOGY",
	"BRANCH_STACK", "PMU_MAPPINGS", "GROUP_DESC", "AUXTRACE", "STAT", "CACHE", "SAMPLE_TIME",
	"MEM_TOPOLOGY", "CLOCKID", "DIR_FORMAT", "BPF_PROG_INFO", "BPF_BTF", "COMPRESSED",
	"CPU_PMU_CAPS", "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS",
};

static const char *const clock_names[] = {
	[CLOCK_REALTIME] = "realtime", [CLOCK_MONOTONIC] = "monotonic",
	[CLOCK_MONOTONIC_RAW] = "monotonic_raw", [CLOCK_BOOTTIME] = "boottime", [CLOCK_TAI] = "tai",
};
/* clang-format on */

static void print_line(struct out *out, const char *label, const char *text)
{
	out__format(out, "# %s : ", label);
	out__text(out, text ?: "");
	out__char(out, '\n');
}

static void print_command_line(struct out *out, const struct recording *recording)
{
	out__string(out, "# cmdline : ");
	vec__for_each(&recording->command_line, word) {
		for (const char *rest = *word; *rest;) {
			size_t length = strcspn(rest, "'");

			out__text_bytes(out, rest, length);
			rest += length;
			if (*rest)
				out__format(out, "\\%c", *rest++);
		}
		out__char(out, ' ');
	}
	out__char(out, '\n');
}

static void print_events(struct out *out, const struct events *events)
{
	vec__for_each(&events->list, entry) {
		const struct event *event = *entry;

		out__string(out, "# event : name = ");
		out__text(out, event->name);
		out__string(out, ", ");
		for (size_t i = 0; i < event->ids.count; i++)
			out__format(out, "%s%llu", i ? ", " : ", id = { ", event->ids.items[i]);
		out__string(out, event->ids.count ? " }, " : ", ");
		attr__print(out, &event->attr, " = ");
		out__char(out, '\n');
	}
}

static void print_groups(struct out *out, const struct events *events)
{
	for (size_t leader = 0; leader < events->list.count; leader++) {
		if (events__group_size(events, leader) == 1)
			continue;
		out__string(out, "# group: ");
		group__print(out, events, leader);
		out__char(out, '\n');
	}
}

static void print_pmus(struct out *out, struct cursor bytes)
{
	u32 count = cursor__u32(&bytes);

	out__string(out, count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (u32 i = 0; i < count && bytes.left; i++) {
		u32 type = cursor__u32(&bytes);

		out__string(out, i ? ", " : "");
		out__text(out, feature__string(&bytes));
		out__format(out, " = %u", type);
	}
	out__char(out, '\n');
}

/* Prints one PMU's capabilities. If @pmu is NULL, its name follows them in @bytes. */
static void print_capabilities(struct out *out, struct cursor *bytes, const char *pmu)
{
	struct out list __cleanup(out__exit) = OUT_MEMORY;

	for (u32 count = cursor__u32(bytes); count && bytes->left; count--) {
		out__string(&list, list.size ? ", " : "");
		out__text(&list, feature__string(bytes));
		out__char(&list, '=');
		out__text(&list, feature__string(bytes));
	}
	out__string(out, "# ");
	out__text(out, pmu ?: feature__string(bytes));
	out__format(out, " pmu capabilities: %s\n",
		    list.size ? out__terminate(&list) : "not available");
}

static void print_sample_times(struct out *out, const struct recording *recording)
{
	out__string(out, "# time of first sample : ");
	time__print(out, recording->first_sample_time, 0, false);
	out__string(out, "\n# time of last sample : ");
	time__print(out, recording->last_sample_time, 0, false);
	out__format(out, "\n# sample duration : %10.3f ms\n",
		    (double)(recording->last_sample_time - recording->first_sample_time) /
			    NSEC_PER_MSEC);
}

static void print_compression(struct out *out, struct cursor bytes)
{
	u32 type, level;

	cursor__u32(&bytes);
	type = cursor__u32(&bytes);
	level = cursor__u32(&bytes);
	out__format(out, "# compressed : %s, level = %u, ratio = %u\n",
		    type == COMPRESSION_ZSTD ? "Zstd" : "Unknown", level, cursor__u32(&bytes));
}

static void print_clock(struct out *out, const struct recording *recording)
{
	struct clock_reference reference;
	const char *name = NULL;

	if (!features__clock(recording, &reference))
		return;
	if (reference.clock < ARRAY_SIZE(clock_names))
		name = clock_names[reference.clock];
	out__format(out, "# clockid: %s (%u)\n# reference time: ", name ?: "unknown",
		    reference.clock);
	time__print_date(out, reference.wall_ns, false);
	out__string(out, " = ");
	time__print(out, reference.wall_ns, 0, false);
	out__string(out, " (TOD) = ");
	time__print(out, reference.clock_ns, 0, true);
	out__format(out, " (%s)\n", name ?: "unknown");
}

static void print_feature(struct out *out, const struct recording *recording, u32 bit,
			  struct cursor bytes)
{
	switch (bit) {
	case FEATURE_HOSTNAME:
		print_line(out, "hostname", recording->hostname);
		break;
	case FEATURE_OSRELEASE:
		print_line(out, "os release", recording->os_release);
		break;
	case FEATURE_VERSION:
		print_line(out, "perf version", recording->version);
		break;
	case FEATURE_ARCH:
		print_line(out, "arch", recording->arch);
		break;
	case FEATURE_NRCPUS:
		out__format(out, "# nrcpus online : %u\n# nrcpus avail : %u\n",
			    recording->cpus_online, recording->cpus_available);
		break;
	case FEATURE_CPUDESC:
		print_line(out, "cpudesc", recording->cpu_description);
		break;
	case FEATURE_CPUID:
		print_line(out, "cpuid", recording->cpu_id);
		break;
	case FEATURE_TOTAL_MEM:
		out__format(out, "# total memory : %llu kB\n", recording->total_memory_kb);
		break;
	case FEATURE_CMDLINE:
		print_command_line(out, recording);
		break;
	case FEATURE_EVENT_DESC:
		print_events(out, &recording->events);
		break;
	case FEATURE_CPU_TOPOLOGY:
	case FEATURE_NUMA_TOPOLOGY:
	case FEATURE_CACHE:
	case FEATURE_MEM_TOPOLOGY:
	case FEATURE_HYBRID_TOPOLOGY:
		out__format(out, "# %s info available, use -I to display\n", feature_names[bit]);
		break;
	case FEATURE_BRANCH_STACK:
		out__string(out, "# contains samples with branch stack\n");
		break;
	case FEATURE_PMU_MAPPINGS:
		print_pmus(out, bytes);
		break;
	case FEATURE_GROUP_DESC:
		print_groups(out, &recording->events);
		break;
	case FEATURE_AUXTRACE:
		out__string(out, "# contains AUX area data (e.g. instruction trace)\n");
		break;
	case FEATURE_STAT:
		out__string(out, "# contains stat data\n");
		break;
	case FEATURE_SAMPLE_TIME:
		print_sample_times(out, recording);
		break;
	case FEATURE_CLOCKID:
		out__format(out, "# clockid frequency: %llu MHz\n", cursor__u64(&bytes) * 1000);
		break;
	case FEATURE_COMPRESSED:
		print_compression(out, bytes);
		break;
	case FEATURE_CPU_PMU_CAPS:
		print_capabilities(out, &bytes, "cpu");
		break;
	case FEATURE_CLOCK_DATA:
		print_clock(out, recording);
		break;
	case FEATURE_PMU_CAPS:
		for (u32 count = cursor__u32(&bytes); count && bytes.left; count--)
			print_capabilities(out, &bytes, NULL);
		break;
	default:
		break;
	}
}

static void print_missing(struct out *out, const struct recording *recording)
{
	struct cursor bytes;

	out__string(out, "# missing features: ");
	for (u32 bit = FEATURE_TRACING_DATA; bit < FEATURE_PERF_END; bit++) {
		if (!features__find(recording, bit, &bytes))
			out__format(out, "%s ", feature_names[bit]);
	}
	out__char(out, '\n');
}

void header__print(struct out *out, const struct recording *recording)
{
	static const char end[] = "# ========\n#\n";
	const struct recorded_file *file = &recording->file;
	time_t captured = (recording->modified_ns ?: clock__now(CLOCK_REALTIME)) / NSEC_PER_SEC;
	struct cursor bytes;
	char date[32];

	out__format(out, "# ========\n# captured on    : %s", ctime_r(&captured, date) ?: "\n");
	out__format(out, "# header version : %u\n# data offset    : %llu\n", file->version,
		    file->data_offset);
	out__format(out, "# data size      : %llu\n# feat offset    : %llu\n", file->data_size,
		    file->data_offset + file->data_size);

	/* In pipe mode, perf prints the features as they come, which is after its header. */
	if (file->pipe)
		out__string(out, end);
	for (u32 bit = 0; bit < FEATURE_PERF_END; bit++) {
		if (features__find(recording, bit, &bytes))
			print_feature(out, recording, bit, bytes);
	}
	if (!file->pipe) {
		print_missing(out, recording);
		out__string(out, end);
	}
}
