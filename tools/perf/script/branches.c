// SPDX-License-Identifier: GPL-2.0-only
#include "script/branches.h"

#include "script/fields.h"

#define KIND_WIDTH 8
#define INDENT 4
#define DEEPEST_INDENT 256

/* How far down a stack a caller is looked for, which bounds the work for each branch. */
#define SEARCH_LIMIT 1024

/* Functions are known by their symbol or, without one, by their binary. */
struct call_stack {
	VEC(const void *) callers;
	const void *current;
};

/* These are the names that perf prints. */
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

void call_depths__init(struct call_depths *depths, struct resolver *resolver)
{
	depths->resolver = resolver;
	table__init(&depths->threads, sizeof(u64), sizeof(struct call_stack));
}

void call_depths__exit(struct call_depths *depths)
{
	struct call_stack *stack;

	table__for_each(&depths->threads, stack)
		vec__exit(&stack->callers);
	table__exit(&depths->threads);
}

static const void *function_of(struct resolver *resolver, u32 frame)
{
	return (const void *)resolver__symbol(resolver, frame) ?:
		       resolver__frame(resolver, frame).binary;
}

/* Ends the latest call that @function made, and all within it. */
static void return_to(struct call_stack *stack, const void *function)
{
	size_t count = stack->callers.count;

	for (size_t up = 1; up <= min_u64(count, SEARCH_LIMIT); up++) {
		if (stack->callers.items[count - up] == function) {
			stack->callers.count -= up;
			return;
		}
	}
}

size_t call_depths__follow(struct call_depths *depths, s32 tid, const struct branch *branch)
{
	struct call_stack *stack = table__get(&depths->threads, &(u64){ tid }, NULL);
	const void *from = function_of(depths->resolver, branch->from);
	const void *to = function_of(depths->resolver, branch->to);
	size_t depth;

	/* A thread leaves the kernel from a different function than it entered by. */
	if (from != stack->current && branch->kind != BRANCH_TRACE_BEGIN &&
	    branch->kind != BRANCH_FROM_KERNEL)
		return_to(stack, from);
	if (branch__leaves(branch))
		return_to(stack, to);
	depth = stack->callers.count;
	if (branch__enters(branch) && !branch->ends_trace)
		vec__push(&stack->callers, from);
	stack->current = to;
	return depth;
}

void call_depths__forget(struct call_depths *depths, s32 tid)
{
	struct call_stack *stack = table__find(&depths->threads, &(u64){ tid });

	if (!stack)
		return;
	vec__exit(&stack->callers);
	table__remove(&depths->threads, &(u64){ tid });
}

static void print_end(struct out *out, struct script_frames *frames, u64 address, u32 frame)
{
	out__hex(out, address, 16, ' ');
	script_frames__print_place(frames, out, frame);
}

void branch__print(struct out *out, struct script_frames *frames, const struct item *item,
		   const struct branch *branch, bool with_target)
{
	if (frames->fields & FIELD_FLAGS && branch->ends_trace && branch->kind != BRANCH_TRACE_END)
		out__format(out, "  tr end  %-*s", FLAGS_WIDTH - 10,
			    branch->kind == BRANCH_INTERRUPT ? "async" : kind_names[branch->kind]);
	else if (frames->fields & FIELD_FLAGS)
		out__format(out, "  %-*s", FLAGS_WIDTH - 2, kind_names[branch->kind]);
	if (frames->fields & FIELD_IP) {
		out__char(out, ' ');
		print_end(out, frames, item->sample.ip, branch->from);
	}
	if (with_target || frames->fields & FIELD_ADDR) {
		out__string(out, " => ");
		print_end(out, frames, item->sample.address, branch->to);
	}
	out__char(out, '\n');
}

bool branch__is_in_call_trace(const struct branch *branch)
{
	return branch__enters(branch) || branch__leaves(branch) ||
	       branch->kind == BRANCH_TRACE_BEGIN || branch->ends_trace;
}

void branch__print_call(struct out *out, struct script_frames *frames, const struct item *item,
			const struct branch *branch, size_t depth)
{
	enum branch_kind kind =
		branch->ends_trace && !item->sample.address ? BRANCH_TRACE_END : branch->kind;
	bool arrives =
		item->sample.address && (branch__enters(branch) || kind == BRANCH_TRACE_BEGIN);
	u32 frame = arrives ? branch->to : branch->from;
	const char *name = resolver__symbol_name(frames->resolver, frame);
	const struct binary *binary = resolver__frame(frames->resolver, frame).binary;

	out__format(out, "%-*s", KIND_WIDTH, kind_names[kind]);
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
