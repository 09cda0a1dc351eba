// SPDX-License-Identifier: GPL-2.0-only
/* The names that perf gives to events of which it knows only the attr. */
#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "event/tracing.h"

#define NAME_OF(names, index, otherwise) \
	((index) < ARRAY_SIZE(names) ? (names)[index] : (otherwise))

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static void print_cache(struct out *out, u64 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	u8 cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(accesses) || result > 1)
		out__string(out, "invalid-cache");
	else
		out__format(out, "%s-%s", caches[cache], (result ? misses : accesses)[operation]);
}

static void print_modifiers(struct out *out, const struct perf_event_attr *attr)
{
	bool by_level = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	size_t start = out->size;

	out__char(out, ':');
	if (by_level)
		out__format(out, "%s%s%s", attr->exclude_kernel ? "" : "k",
			    attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	out__repeat(out, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == (by_level || attr->precise_ip))
		out__format(out, "%s%s", attr->exclude_host ? "" : "H",
			    attr->exclude_guest ? "" : "G");
	if (out->size == start + 1)
		out->size = start;
}

char *event__default_name(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct out name = OUT_MEMORY;

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		out__string(&name, NAME_OF(hardware_names, (u32)attr->config, "unknown-hardware"));
		break;
	case PERF_TYPE_SOFTWARE:
		out__string(&name, NAME_OF(software_names, attr->config, "unknown-software"));
		break;
	case PERF_TYPE_HW_CACHE:
		print_cache(&name, attr->config);
		break;
	case PERF_TYPE_RAW:
		out__format(&name, "raw 0x%llx", attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		out__format(&name, "mem:0x%llx:%s%s%s", attr->bp_addr,
			    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		if (!event->tracepoint)
			return xstrdup("unknown tracepoint");
		return xasprintf("%s:%s", tracepoint__system(event->tracepoint),
				 tracepoint__name(event->tracepoint));
	default:
		return xasprintf("unknown attr type: %u", attr->type);
	}
	print_modifiers(&name, attr);
	return out__terminate(&name);
}

char *event__name_on_all_cores(const struct event *event)
{
	static const char *const kinds[] = { "cpu_", "armv7_", "armv8_", "armv9_", "apple_" };
	const char *open = strchr(event->name, '/'), *close = strrchr(event->name, '/');

	for (size_t i = 0; open != close && i < ARRAY_SIZE(kinds); i++) {
		if (text__after(event->name, kinds[i]))
			return xasprintf("%.*s%s%s", (int)(close - open - 1), open + 1,
					 close[1] && close[1] != ':' ? ":" : "", close + 1);
	}
	return NULL;
}
