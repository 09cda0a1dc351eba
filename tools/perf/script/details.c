// SPDX-License-Identifier: GPL-2.0-only
#include "script/details.h"

#include "dump/sample_text.h"
#include "script/fields.h"
#include "script/frames.h"
#include "process/variables.h"

#define MISC_WIDTH 6

void script_details__print_misc(struct out *out, const struct perf_event_header *header)
{
	/* perf tests the CPU modes as if they were bits, so some modes print several letters. */
	static const char *const modes[] = { "", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg" };
	const char *mode = modes[header->misc & PERF_RECORD_MISC_CPUMODE_MASK], *more = "";
	u32 type = header->type;

	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    header->misc & PERF_RECORD_MISC_MMAP_DATA)
		more = "M";
	else if (type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
		more = "E";
	else if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		 header->misc & PERF_RECORD_MISC_SWITCH_OUT)
		more = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	out__format(out, "%s%-*s", mode, MISC_WIDTH - (int)strlen(mode), more);
}

/* Where a data or branch address lies. It may be in the kernel when the IP is not. */
struct place {
	struct frame frame;
	const char *path; /* NULL if nothing is mapped there */
};

static struct place place_of(struct resolver *resolver, const struct item *item, u64 address)
{
	const struct mapping *mapping = space__find(item->thread->space, address);
	u32 cpumode = mapping ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	struct frame frame;

	if (mapping && !mapping->binary)
		return (struct place){ { .offset = address - mapping->start + mapping->offset },
				       mapping->name };
	frame = resolver__frame(resolver,
				resolver__address_frame(resolver, item, cpumode, address));
	return (struct place){ frame, frame.binary ? binary__path(frame.binary) : NULL };
}

static bool is_fault(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void print_data_symbol(struct out *out, const struct item *item, const struct place *place,
			      bool with_offset)
{
	/* perf leaves the anonymous part of a bss without names. */
	bool in_file = place->path && strcmp(place->path, "//anon") != 0;
	struct variable variable;

	if (!in_file ||
	    !space__find_variable(item->thread->space, item->sample.address, &variable)) {
		frame__print_symbol(out, place->frame, with_offset);
		return;
	}
	out__text(out, variable.name);
	if (with_offset)
		out__format(out, "+0x%llx", variable.offset);
}

static void print_address(struct script_details *details, struct out *out, const struct item *item,
			  u32 fields)
{
	struct place place;

	out__hex(out, item->sample.address, 16, ' ');
	if (!is_fault(&item->record.event->attr) || !(fields & (FIELD_SYM | FIELD_DSO)))
		return;
	place = place_of(details->resolver, item, item->sample.address);
	if (fields & FIELD_SYM) {
		out__char(out, ' ');
		print_data_symbol(out, item, &place, fields & FIELD_SYMOFF);
	}
	if (fields & FIELD_DSO) {
		out__char(out, ' ');
		dso__print(out, place.path);
	}
}

static void print_data_source(struct script_details *details, struct out *out, u64 source)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	out__hex(&text, source, 16, ' ');
	out__char(&text, ' ');
	data_source__print(&text, source);
	details->data_source_width = max_u64(details->data_source_width, text.size);
	out__bytes(out, text.bytes, text.size);
	out__repeat(out, ' ', details->data_source_width - text.size);
}

void script_details__print_access(struct script_details *details, struct out *out,
				  const struct item *item, u32 fields)
{
	if (fields & FIELD_ADDR)
		print_address(details, out, item, fields);
	if (fields & FIELD_DATA_SRC)
		print_data_source(details, out, item->sample.data_source);
	if (fields & FIELD_WEIGHT)
		out__decimal(out, item->sample.weight, 16, ' ');
	if (fields & FIELD_INS_LAT)
		out__decimal(out, (u16)item->sample.weight_rest, 16, ' ');
}

static void print_registers(struct out *out, const struct sample_registers *registers,
			    const char *arch)
{
	char name[REGISTER_NAME_SIZE];
	u64 value;

	if (!registers->abi)
		return;
	out__format(out, " ABI:%llu ", registers->abi);
	for (u32 number = 0; number < 64; number++) {
		if (sample_registers__get(registers, number, &value))
			out__format(out, "%5s:0x%llx ", register__name(arch, number, name), value);
	}
}

static void print_branch_end(struct script_details *details, struct out *out,
			     const struct item *item, u64 address, u32 fields)
{
	bool plain = fields & FIELD_BRSTACK;
	struct place place = plain && !(fields & FIELD_DSO) ?
				     (struct place){} :
				     place_of(details->resolver, item, address);

	if (!plain && fields & FIELD_BRSTACKSYM) {
		frame__print_symbol(out, place.frame, true);
	} else {
		out__string(out, "0x");
		out__hex(out, plain ? address : place.frame.offset, 0, ' ');
	}
	if (fields & FIELD_DSO)
		dso__print(out, place.path);
	out__char(out, '/');
}

static void print_branches(struct script_details *details, struct out *out, const struct item *item,
			   u32 fields)
{
	for (u64 i = 0; i < item->sample.branch_count; i++) {
		const struct sample_branch *branch = &item->sample.branches[i];
		struct branch_flags flags = sample_branch__flags(branch);
		const char marks[] = {
			flags.prediction,	   '/', flags.in_transaction ? 'X' : '-', '/',
			flags.aborted ? 'A' : '-', '/'
		};

		if (fields & FIELD_BRSTACK || !(fields & FIELD_BRSTACKSYM))
			out__char(out, ' ');
		print_branch_end(details, out, item, branch->from, fields);
		print_branch_end(details, out, item, branch->to, fields);
		out__bytes(out, marks, sizeof(marks));
		out__decimal(out, flags.cycles, 0, ' ');
		out__char(out, '/');
		out__string(out, flags.type);
		out__char(out, ' ');
	}
}

void script_details__print_rest(struct script_details *details, struct out *out,
				const struct item *item, u32 fields)
{
	const struct sample *sample = &item->sample;

	if (fields & FIELD_IREGS)
		print_registers(out, &sample->interrupt_registers, details->arch);
	if (fields & FIELD_UREGS)
		print_registers(out, &sample->user_registers, details->arch);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF))
		print_branches(details, out, item, fields);
	if (fields & FIELD_PHYS_ADDR)
		out__hex(out, sample->physical_address, 16, ' ');
	if (fields & FIELD_DATA_PAGE_SIZE) {
		out__char(out, ' ');
		page_size__print(out, sample->data_page_size);
	}
	if (fields & FIELD_CODE_PAGE_SIZE) {
		out__char(out, ' ');
		page_size__print(out, sample->code_page_size);
	}
}
