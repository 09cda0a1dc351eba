// SPDX-License-Identifier: GPL-2.0-only
#include "dump/sample_text.h"

#include <stdio.h>
#include <time.h>

#include "base/text.h"

enum {
	BLOCKED_UNKNOWN = 1 << 0,
	BLOCKED_BY_DATA = 1 << 1,
	BLOCKED_BY_ADDRESS = 1 << 2,
};

/* Older headers lack these two fields. */
static u32 blockers_of(union perf_mem_data_src source)
{
	return source.val >> 40 & 7;
}

static u32 hops_of(union perf_mem_data_src source)
{
	return source.val >> 43 & 7;
}

static void print_fraction(struct out *out, u64 ns, bool nanoseconds)
{
	out__char(out, '.');
	ns %= NSEC_PER_SEC;
	out__decimal(out, nanoseconds ? ns : ns / NSEC_PER_USEC, nanoseconds ? 9 : 6, '0');
}

void time__print(struct out *out, u64 ns, int width, bool nanoseconds)
{
	out__decimal(out, ns / NSEC_PER_SEC, width, ' ');
	print_fraction(out, ns, nanoseconds);
}

void time__print_date(struct out *out, u64 ns, bool nanoseconds)
{
	time_t seconds = ns / NSEC_PER_SEC;
	struct tm local;
	char date[64];

	if (localtime_r(&seconds, &local))
		out__bytes(out, date, strftime(date, sizeof(date), "%F %T", &local));
	print_fraction(out, ns, nanoseconds);
}

void page_size__print(struct out *out, u64 size)
{
	const char *unit = "BKMG";

	if (!size) {
		out__string(out, "N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	out__format(out, "%llu%c", size, *unit);
}

/* Prints the names of the bits that are set, joined by " or ". @names separates them by '|'. */
static bool print_choices(struct out *out, u64 bits, const char *names)
{
	bool any = false;

	for (; *names; bits >>= 1) {
		size_t length = strcspn(names, "|");

		if (bits & 1 && length) {
			out__string(out, any ? " or " : "");
			out__bytes(out, names, length);
			any = true;
		}
		names += length + !!names[length];
	}
	return any;
}

static void print_outcome(struct out *out, bool named, u64 bits)
{
	out__format(out, "%s%s%s", named ? "" : "N/A", bits & PERF_MEM_LVL_HIT ? " hit" : "",
		    bits & PERF_MEM_LVL_MISS ? " miss" : "");
}

static void print_level(struct out *out, union perf_mem_data_src source)
{
	static const char *const numbered[16] = { [9] = "CXL", "I/O",  "Any cache", "LFB/MAB",
						  "RAM",       "PMEM", "N/A" };
	bool named;

	out__string(out, source.mem_remote ? "Remote " : "");
	if (hops_of(source)) {
		named = false;
		print_choices(out, 1U << hops_of(source),
			      "|core, same node |node, same socket |socket, same board |board ");
	} else {
		named = print_choices(
			out, source.mem_lvl,
			"N/A|||L1|LFB/MAB|L2|L3|Local RAM|Remote RAM (1 hop)|Remote RAM (2 hops)|Remote Cache (1 hop)|Remote Cache (2 hops)|I/O|Uncached");
	}
	if (source.mem_lvl_num) {
		out__string(out, named ? " or " : "");
		if (numbered[source.mem_lvl_num])
			out__string(out, numbered[source.mem_lvl_num]);
		else
			out__format(out, "L%u", (u32)source.mem_lvl_num);
	}
	print_outcome(out, named || source.mem_lvl_num || source.mem_remote || hops_of(source),
		      source.mem_lvl);
}

static u64 lowest_bit(u64 bits)
{
	return bits & -bits;
}

void data_source__print(struct out *out, u64 value)
{
	union perf_mem_data_src source = { .val = value };

	out__string(out, "|OP ");
	if (!print_choices(out, lowest_bit(source.mem_op), "N/A|LOAD|STORE|PFETCH|EXEC"))
		out__string(out, "No");
	out__string(out, "|LVL ");
	print_level(out, source);
	out__string(out, "|SNP ");
	print_outcome(out,
		      print_choices(out, source.mem_snoop | source.mem_snoopx << 5,
				    "N/A|None|Hit|Miss|HitM|Fwd|Peer"),
		      0);
	out__string(out, "|TLB ");
	print_outcome(out, print_choices(out, source.mem_dtlb, "N/A|||L1|L2|Walker|Fault"),
		      source.mem_dtlb);
	out__string(out, "|LCK ");
	if (!print_choices(out, lowest_bit(source.mem_lock), "N/A|Yes"))
		out__string(out, "No");
	out__string(out, "|BLK ");
	if (!blockers_of(source) || blockers_of(source) & BLOCKED_UNKNOWN)
		out__string(out, " N/A");
	else
		out__format(out, "%s%s", blockers_of(source) & BLOCKED_BY_DATA ? " Data" : "",
			    blockers_of(source) & BLOCKED_BY_ADDRESS ? " Addr" : "");
}

/* Registers from @first_numbered on are @prefix and a number; the rest are listed in order. */
static const struct register_names {
	const char *arch; /* the start of its name */
	const char *prefix;
	u32 first_numbered, numbered, first_number;
	const char *others;
} register_names[] = {
	{ "x86", "R", 16, 8, 8, "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS" },
	{ "i686", "R", 16, 8, 8, "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS" },
	{ "aarch64", "x", 0, 30, 0, "lr sp pc" },
	{ "arm", "r", 0, 11, 0, "fp ip sp lr pc" },
	{ "ppc", "r", 0, 32, 0,
	  "nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra" },
};

static const char *name_in(const struct register_names *names, u32 number, char *name)
{
	const char *other = names->others;

	if (number >= names->first_numbered && number - names->first_numbered < names->numbered) {
		snprintf(name, REGISTER_NAME_SIZE, "%s%u", names->prefix,
			 number - names->first_numbered + names->first_number);
		return name;
	}
	if (number >= names->first_numbered)
		number -= names->numbered;
	for (; number && *other; other++)
		number -= *other == ' ';
	snprintf(name, REGISTER_NAME_SIZE, "%.*s", (int)strcspn(other, " "), other);
	return *name ? name : "unknown";
}

const char *register__name(const char *arch, u32 number, char name[REGISTER_NAME_SIZE])
{
	for (size_t i = 0; arch && i < ARRAY_SIZE(register_names); i++) {
		if (text__after(arch, register_names[i].arch))
			return name_in(&register_names[i], number, name);
	}
	return "unknown";
}

struct branch_flags sample_branch__flags(const struct sample_branch *branch)
{
	static const char *const types[16] = { "",	   "COND", "UNCOND",  "IND",	"CALL",
					       "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
					       "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const extended_types[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
							"ARCH_1",     "ARCH_2",	    "ARCH_3",
							"ARCH_4",     "ARCH_5" };
	u64 flags = branch->flags;

	return (struct branch_flags){
		.prediction = "-MPP"[flags & 3],
		.in_transaction = flags >> 2 & 1,
		.aborted = flags >> 3 & 1,
		.cycles = flags >> 4,
		.type = types[flags >> 20 & 15]			 ?:
				extended_types[flags >> 26 & 15] ?:
								   "",
	};
}
