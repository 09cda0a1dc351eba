// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/chains.h"

#include "perfdata/facts.h"

void chains__init(struct chains *chains, const struct machine *machine, struct frames *frames,
		  struct contexts *contexts, const struct arch *arch, u64 max_stack)
{
	*chains = (struct chains){
		.machine = machine,
		.frames = frames,
		.contexts = contexts,
		.arch = arch,
		.max_stack = max_stack,
		.unwinder = unwinder__new(arch),
		.unwound = xcalloc(STACK_DEPTH_MAX, sizeof(*chains->unwound)),
	};
}

void chains__exit(struct chains *chains)
{
	unwinder__delete(chains->unwinder);
	vec__exit(&chains->repaired);
	free(chains->unwound);
	vec__exit(&chains->links);
}

/* @address is the innermost one that will be looked up. */
static struct view view_of(const struct chains *chains, const struct item *item, u32 cpumode,
			   u64 address)
{
	struct view view = { .time = item->record.time };

	if (cpumode == PERF_RECORD_MISC_KERNEL) {
		view.space = chains->machine->kernel;
	} else if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL) {
		view.space = chains->machine->guest_kernel;
	} else if (cpumode == PERF_RECORD_MISC_USER) {
		view.space = thread__space_at(item->thread, address);
	}
	if (view.space)
		view.generation = space__code_generation(view.space);
	return view;
}

u32 chains__frame(struct chains *chains, const struct item *item, u32 cpumode, u64 address)
{
	struct view view = view_of(chains, item, cpumode, address);
	u32 frame = frames__resolve(chains->frames, &view, address,
				    cpumode & PERF_RECORD_MISC_CPUMODE_MASK);

	chains->frames->list.items[frame].samples += address == item->sample.ip;
	return frame;
}

/* False for a marker that we do not know, after which the words mean nothing. */
static bool apply_marker(u64 marker, enum context *context)
{
	enum context marked = context__of_marker(marker);

	/* On an unpatched kernel, a user's stack can hold the series' markers. They change no mode. */
	if (marker < PERF_CONTEXT_MAX && context__cpumode(marked) != context__cpumode(*context))
		return true;
	*context = marked;
	return marked != CONTEXT_UNKNOWN;
}

static size_t count_frames(const u64 *words, size_t count)
{
	size_t i = 0;

	while (i < count && !callchain__is_marker(words[i]))
		i++;
	return i;
}

/*
 * ppc64's kernel puts the link register second, and zeroes what it knows to be bogus. A register
 * that points into the first function is left over from a call that has returned, unless the
 * third entry was zeroed for repeating it. Gives the new count.
 */
static size_t drop_bogus_links(struct chains *chains, struct chain_link *links, size_t count)
{
	const struct symbol *innermost = frames__symbol(chains->frames, links[0].frame);
	bool stale = count > 2 && links[2].address && innermost &&
		     innermost == frames__symbol(chains->frames, links[1].frame);
	size_t kept = 1;

	for (size_t i = 1 + stale; i < count; i++) {
		if (links[i].address)
			links[kept++] = links[i];
	}
	return kept;
}

static bool has_back_links(const struct chains *chains)
{
	return chains->arch && chains->arch->frame_chain == CHAIN_BACK_LINK;
}

static bool is_trap(struct chains *chains, u32 frame)
{
	enum trap_frame trap = frames__named(chains->frames, frame)->trap;

	return trap == TRAP_VECTOR || (trap == TRAP_PPC64_HANDLER && has_back_links(chains));
}

/*
 * The first address is where the context was interrupted, and the rest are return addresses. A
 * softirq interrupts nothing: it is called. A trap has no marker, nor has an interrupt in a plain
 * chain, so this stops before an address that one of those interrupted. Gives how many it took.
 */
static size_t add_context(struct chains *chains, const struct item *item, enum context context,
			  const u64 *addresses, size_t count)
{
	bool called = context != CONTEXT_SOFTIRQ && chains->links.count &&
		      vec__last(&chains->links)->context == CONTEXT_SOFTIRQ;
	u32 cpumode = context__cpumode(context);
	size_t taken = count;
	struct view view = view_of(chains, item, cpumode, addresses[0]);
	struct chain_link *links;
	u32 kind = cpumode | (called && cpumode == PERF_RECORD_MISC_KERNEL ? FRAME_RETURN : 0);

	if (cpumode == PERF_RECORD_MISC_USER && chains->arch && chains->arch->link_register &&
	    !(item->record.header->misc & LIVE_UNWOUND)) {
		u64 *copy = vec__reserve(&chains->repaired, count + 1);

		addresses = memcpy(copy, addresses, count * sizeof(*copy));
		count = unwinder__repair_chain(chains->unwinder, view.space, &item->sample, copy,
					       count);
	}
	links = vec__reserve(&chains->links, chains->links.count + count);
	links += chains->links.count;
	for (size_t i = 0; i < count; i++, kind |= FRAME_RETURN) {
		links[i].address = addresses[i];
		links[i].context = context;
		links[i].frame = frames__resolve(chains->frames, &view, addresses[i], kind);
		if (cpumode__is_kernel(cpumode) && is_trap(chains, links[i].frame))
			/* ppc64 zeroes an entry that repeats the link register. */
			taken = count = i + 1 + (i + 1 < count && !addresses[i + 1]);
	}
	if (cpumode == PERF_RECORD_MISC_KERNEL && has_back_links(chains))
		count = drop_bogus_links(chains, links, count);
	chains->links.count += count;
	return taken;
}

/* Code without frame pointers can lead the kernel round in circles, through no code at all. */
static bool ends_in_code(const struct chains *chains)
{
	return chains->frames->list.items[vec__last(&chains->links)->frame].frame.binary;
}

static void limit_callchain(struct chains *chains, const struct perf_event_attr *attr,
			    size_t recorded)
{
	if (chains->max_stack && chains->links.count > chains->max_stack)
		chains->links.count = chains->max_stack;
	else if (recorded == (attr->sample_max_stack ?: (size_t)PERF_MAX_STACK_DEPTH) &&
		 ends_in_code(chains))
		chains->counts.too_deep++;
}

/* Makes the links those of the callchain. Gives the number of addresses in it. */
static size_t read_callchain(struct chains *chains, const struct item *item, bool *has_user)
{
	const u64 *words = item->sample.callchain;
	size_t left = item->sample.callchain_length;
	enum context context = CONTEXT_USER;
	size_t frames = 0;

	chains->links.count = 0;
	*has_user = false;
	while (left) {
		size_t used = 1;

		if (!callchain__is_marker(*words)) {
			used = count_frames(words, left);
			for (size_t i = 0; i < used;)
				i += add_context(chains, item, context, words + i, used - i);
			frames += used;
			*has_user |= context == CONTEXT_USER;
		} else if (!apply_marker(*words, &context)) {
			break;
		}
		words += used;
		left -= used;
	}
	if (chains->contexts->wanted)
		contexts__infer(chains->contexts, chains->links.items, chains->links.count);
	return frames;
}

enum context chains__context(struct chains *chains, const struct item *item)
{
	u32 cpumode = record__cpumode(&item->record);
	bool has_user;

	chains->contexts->wanted = true;
	if (cpumode == PERF_RECORD_MISC_USER)
		return CONTEXT_USER;
	read_callchain(chains, item, &has_user);
	return contexts__innermost(chains->contexts, cpumode, chains->links.items,
				   chains->links.count);
}

static enum unwind_end add_unwound(struct chains *chains, const struct item *item)
{
	size_t room = min_u64(chains->max_stack ?: STACK_DEPTH_MAX, STACK_DEPTH_MAX), count;
	const struct arch *arch = chains->arch;
	enum unwind_end end;
	struct view view;
	u64 ip;

	if (!arch || !sample_registers__get(&item->sample.user_registers, arch->ip_register, &ip))
		return UNWIND_NO_RULE;
	view = view_of(chains, item, PERF_RECORD_MISC_USER, ip);
	count = unwinder__walk(chains->unwinder, view.space, &item->sample, view.time,
			       chains->unwound, room, &end);
	vec__reserve(&chains->links, chains->links.count + count);
	for (size_t i = 0; i < count; i++) {
		const struct unwound_frame *found = &chains->unwound[i];
		u32 kind = PERF_RECORD_MISC_USER | FRAME_UNWOUND;

		if (found->is_return)
			kind |= FRAME_RETURN;
		chains->links.items[chains->links.count++] = (struct chain_link){
			found->address,
			frames__resolve(chains->frames, &view, found->address, kind), CONTEXT_USER
		};
	}
	return end;
}

/* True if unwinding stopped short for a reason other than the limit that the user set. */
static bool count_end(struct chains *chains, const struct item *item, enum unwind_end end)
{
	if (end == UNWIND_COMPLETE || (end == UNWIND_TOO_DEEP && chains->max_stack))
		return false;
	if (end == UNWIND_OUT_OF_STACK) {
		chains->counts.out_of_stack++;
		chains->stack_copy_size = item->record.event->attr.sample_stack_user;
	} else {
		/* More frames than a copy can hold come from rules that go round in a circle. */
		chains->counts.no_rule++;
	}
	return true;
}

struct chain chains__walk(struct chains *chains, const struct item *item)
{
	const struct sample *sample = &item->sample;
	bool has_user, truncated = false;

	limit_callchain(chains, &item->record.event->attr, read_callchain(chains, item, &has_user));
	if (!has_user && sample->user_stack_size && sample->user_registers.abi)
		truncated = count_end(chains, item, add_unwound(chains, item));
	else if (unlikely(item->record.header->misc & (LIVE_OUT_OF_STACK | LIVE_NO_RULE)))
		truncated =
			count_end(chains, item,
				  item->record.header->misc & LIVE_NO_RULE ? UNWIND_NO_RULE :
									     UNWIND_OUT_OF_STACK);
	chains->counts.chains++;
	return contexts__shape(chains->contexts, (struct chain){ chains->links.items,
								 chains->links.count, truncated });
}

static void note_cause(const struct chains *chains, struct notes *notes, u64 count,
		       const char *cause, const char *remedy)
{
	if (count)
		notes__add(notes, "%llu of %llu stacks (%.1f%%) are truncated: %s.\n%s", count,
			   chains->counts.chains, 100.0 * count / chains->counts.chains, cause,
			   remedy);
}

void chains__note_truncation(const struct chains *chains, struct notes *notes)
{
	/* A recording that was unwound live has no copies. */
	u64 larger =
		min_u64(4 * (chains->stack_copy_size ?: LARGEST_STACK_COPY), LARGEST_STACK_COPY);
	char *enlarge __autofree = xasprintf("Record with --call-graph %s,%llu to copy more of it.",
					     chains->stack_copy_size ? "dwarf" : "live", larger);

	note_cause(
		chains, notes, chains->counts.out_of_stack,
		"the copy of the stack ends before the outermost frame",
		larger > chains->stack_copy_size ?
			enlarge :
			"No larger copy is possible: build with -fno-omit-frame-pointer, and record with -g.");
	note_cause(
		chains, notes, chains->counts.no_rule,
		"a frame's binary is missing or has no unwind tables",
		"Point --symfs at the binaries, or build with -fasynchronous-unwind-tables. JIT code needs frame pointers and -g.");
	note_cause(
		chains, notes, chains->counts.too_deep,
		"they reach the kernel's limit on callchains",
		"Raise the sysctl kernel.perf_event_max_stack, or record with --call-graph dwarf.");
}
