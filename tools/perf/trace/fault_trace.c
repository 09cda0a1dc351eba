// SPDX-License-Identifier: GPL-2.0-only
#include "trace/fault_trace.h"

#include "faults/source/cause.h"

static void print_code(struct out *out, struct resolver *resolver, u32 id)
{
	const struct symbol *symbol = resolver__symbol(resolver, id);
	struct frame frame = resolver__frame(resolver, id);

	if (symbol) {
		out__text(out, binary__symbol_name(frame.binary, symbol));
		out__char(out, '+');
	}
	out__string(out, "0x");
	out__hex(out, frame.offset - (symbol ? symbol->start : 0), 0, ' ');
}

static void print_memory(struct out *out, const struct fault *fault)
{
	bool has_offset = fault->mapping_name && !region__is_anonymous(fault->region);

	if (fault->mapping_name) {
		out__text(out, fault->mapping_name);
		out__char(out, '@');
	}
	out__string(out, "0x");
	out__hex(out, has_offset ? fault->mapping_offset : fault->address, 0, ' ');
	out__string(out, !fault->mapping_name ? " (?" : fault->in_code ? " (x" : " (d");
	out__string(out, fault->in_kernel ? "k)" : ".)");
}

void fault_trace__print(struct trace_lines *lines, const struct fault *fault)
{
	bool is_major = fault->result == PERF_FAULT_RESULT_MAJOR;
	struct out *out = lines->out;

	trace_lines__begin(lines, fault->start, fault->duration_ns, fault->comm, fault->tid);
	out__string(out, is_major ? "majfault [" : "minfault [");
	print_code(out, lines->resolver, fault->frame);
	out__string(out, "] => ");
	print_memory(out, fault);
	if (!is_major && fault->result != PERF_FAULT_RESULT_MINOR)
		out__format(out, " = %s", fault_result__name(fault->result));
	out__char(out, '\n');
}

void fault_trace__note_missing(const struct fault_coverage *coverage, struct notes *notes)
{
	if (coverage->lost)
		notes__add(
			notes,
			"%s%llu faults were lost. Larger buffers (-m, ulimit -l) would keep them.",
			coverage->lost_is_estimate ? "about " : "", coverage->lost);
	if (coverage->unfinished)
		notes__add(notes, "%llu faults are not listed, as only one end of each was seen.",
			   coverage->unfinished);
}
