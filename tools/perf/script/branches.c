// SPDX-License-Identifier: GPL-2.0-only
#include "script/branches.h"

#include "script/fields.h"

#define KIND_WIDTH 8
#define INDENT 4
#define DEEPEST_INDENT 256

/* perf's words. */
static const char *const kind_names[] = {
	[BRANCH_UNKNOWN] = "",
	[BRANCH_CALL] = "call",
	[BRANCH_RETURN] = "return",
	[BRANCH_JUMP] = "jmp",
	[BRANCH_CONDITIONAL] = "jcc",
	[BRANCH_SYSCALL] = "syscall",
	[BRANCH_INTERRUPT] = "hw int",
	[BRANCH_FROM_KERNEL] = "sysret",
	[BRANCH_TRACE_BEGIN] = "tr strt",
	[BRANCH_TRACE_END] = "tr end",
};

static void print_end(struct out *out, struct script_frames *frames, u64 address, u32 frame)
{
	out__hex(out, address, 16, ' ');
	script_frames__print_place(frames, out, frame);
}

void branch__print(struct out *out, struct script_frames *frames, const struct item *item,
		   const struct branch *branch)
{
	if (frames->fields & FIELD_FLAGS)
		out__format(out, "  %-*s", FLAGS_WIDTH - 2, kind_names[branch->kind]);
	if (frames->fields & FIELD_IP) {
		out__char(out, ' ');
		print_end(out, frames, item->sample.ip, branch->from);
	}
	if (frames->fields & FIELD_ADDR) {
		out__string(out, " => ");
		print_end(out, frames, item->sample.address, branch->to);
	}
	out__char(out, '\n');
}

bool branch__is_in_call_trace(const struct branch *branch)
{
	return branch__enters(branch) || branch__leaves(branch) ||
	       branch->kind == BRANCH_TRACE_BEGIN || branch->kind == BRANCH_TRACE_END;
}

void branch__print_call(struct out *out, struct script_frames *frames, const struct item *item,
			const struct branch *branch, size_t depth)
{
	bool arrives = branch__enters(branch) || branch->kind == BRANCH_TRACE_BEGIN;
	u32 frame = arrives ? branch->to : branch->from;
	const char *name = resolver__symbol_name(frames->resolver, frame);
	const struct binary *binary = resolver__frame(frames->resolver, frame).binary;

	out__format(out, "%-*s", KIND_WIDTH, kind_names[branch->kind]);
	out__repeat(out, ' ', INDENT * min_u64(depth, DEEPEST_INDENT));
	if (name)
		out__text(out, name);
	else
		out__format(out, "%#llx", arrives ? item->sample.address : item->sample.ip);
	if (frames->fields & FIELD_DSO) {
		out__char(out, ' ');
		dso__print(out, binary ? binary__path(binary) : NULL);
	}
	out__char(out, '\n');
}
