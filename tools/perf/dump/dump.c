// SPDX-License-Identifier: GPL-2.0-only
#include "dump/dump.h"

#include "auxtrace/auxtrace.h"
#include "dump/record_text.h"
#include "dump/sample_text.h"

#define BYTES_PER_LINE 16

static void print_bytes(struct out *out, struct cursor bytes)
{
	out__format(out, ".\n. ... raw event: size %zu bytes\n", bytes.left);
	for (size_t offset = 0; bytes.left; offset += BYTES_PER_LINE) {
		size_t count = min_u64(bytes.left, BYTES_PER_LINE);
		const u8 *line = cursor__take(&bytes, count);

		out__format(out, ".  %04zx: ", offset);
		for (size_t i = 0; i < count; i++) {
			out__char(out, ' ');
			out__hex(out, line[i], 2, '0');
		}
		out__repeat(out, ' ', 3 * (BYTES_PER_LINE - count) + 2);
		for (size_t i = 0; i < count; i++)
			out__char(out, line[i] >= ' ' && line[i] <= '~' ? line[i] : '.');
		out__repeat(out, ' ', BYTES_PER_LINE - count);
		out__char(out, '\n');
	}
}

static void print_branches(struct out *out, const struct sample *sample)
{
	out__format(out, "... branch stack: nr:%llu\n", sample->branch_count);
	for (u64 i = 0; i < sample->branch_count; i++) {
		const struct sample_branch *branch = &sample->branches[i];
		struct branch_flags flags = sample_branch__flags(branch);

		out__format(out, "..... %2llu: %016llx -> %016llx %u cycles %c%c%c%c 0 %s\n", i,
			    branch->from, branch->to, flags.cycles,
			    flags.prediction == 'M' ? 'M' : ' ',
			    flags.prediction == 'P' ? 'P' : ' ', flags.aborted ? 'A' : ' ',
			    flags.in_transaction ? 'T' : ' ', flags.type);
	}
}

static void print_registers(struct out *out, const char *kind,
			    const struct sample_registers *registers, const char *arch)
{
	char name[REGISTER_NAME_SIZE];
	u64 value;

	if (!registers->abi)
		return;
	out__format(out, "... %s regs: mask 0x%llx ABI %s\n", kind, registers->mask,
		    registers->abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (u32 number = 0; number < 64; number++) {
		if (sample_registers__get(registers, number, &value))
			out__format(out, ".... %-5s 0x%016llx\n",
				    register__name(arch, number, name), value);
	}
}

static void print_page_size(struct out *out, const char *kind, u64 size)
{
	out__format(out, " .. %s page size: ", kind);
	page_size__print(out, size);
	out__char(out, '\n');
}

static void print_memory_access(struct out *out, const struct sample *sample, u64 type)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		out__format(out, "... weight: %llu,0x%llx,0x%llx\n", sample->weight,
			    sample->weight_rest & 0xffff, sample->weight_rest >> 16);
	else if (type & PERF_SAMPLE_WEIGHT)
		out__format(out, "... weight: %llu\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		out__format(out, " . data_src: 0x%llx\n", sample->data_source);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		out__format(out, " .. phys_addr: 0x%llx\n", sample->physical_address);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		print_page_size(out, "data", sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		print_page_size(out, "code", sample->code_page_size);
	if (type & PERF_SAMPLE_TRANSACTION)
		out__format(out, "... transaction: %llx\n", sample->transaction);
}

static void print_sample(struct out *out, const struct record *record, const char *arch)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct sample_counter counter;
	struct sample sample;

	if (!sample__decode(&sample, record)) {
		out__string(out, "PERF_RECORD_SAMPLE: malformed\n");
		return;
	}
	out__format(out, "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#llx period: %llu addr: %#llx\n",
		    record->header->misc, record->pid, record->tid, sample.ip, sample.period,
		    sample.address);
	if (sample.callchain)
		out__format(out, "... FP chain: nr:%llu\n", sample.callchain_length);
	for (u64 i = 0; sample.callchain && i < sample.callchain_length; i++)
		out__format(out, "..... %2llu: %016llx\n", i, sample.callchain[i]);
	if (sample.branches)
		print_branches(out, &sample);
	print_registers(out, "user", &sample.user_registers, arch);
	print_registers(out, "intr", &sample.interrupt_registers, arch);
	if (sample.user_stack)
		out__format(out, "... ustack: size %llu, offset 0x%zx\n", sample.user_stack_size,
			    sample.user_stack - sizeof(u64) - (const u8 *)record->header);
	print_memory_access(out, &sample, attr->sample_type);
	if (sample.read)
		out__string(out, "... sample_read:\n");
	for (u64 i = 0; sample.read && sample__counter(&sample, attr->read_format, i, &counter);
	     i++)
		out__format(out, "..... id %016llx, value %016llx\n", counter.id, counter.value);
}

static void print_record(struct out *out, const struct recording *recording,
			 const struct record *record)
{
	const struct perf_event_header *header = record->header;

	out__format(out, "\n%#llx@", record->offset);
	out__text(out, recording->file.name ?: "");
	out__format(out, " [%#x]: event: %u\n", header->size, header->type);
	print_bytes(out, cursor__over(header, header->size));
	out__char(out, '\n');
	if (record->cpu >= 0)
		out__format(out, "%d ", record->cpu);
	out__format(out, "%llu %#llx [%#x]: ", record->time, record->offset, header->size);
	if (header->type == PERF_RECORD_SAMPLE)
		print_sample(out, record, recording->arch);
	else
		record__print(out, record);
	if (header->type == RECORD_AUXTRACE)
		auxtrace__dump(out, recording, record);
}

/* Types that we do not know count as type 0, which Linux does not use. */
struct type_counts {
	u64 of[RECORD_TYPE_COUNT];
};

static void print_count(struct out *out, const char *name, u64 count, u64 total)
{
	out__format(out, "%16s events: %10llu", name, count);
	if (total)
		out__format(out, "  (%4.1f%%)", 100.0 * count / total);
	out__char(out, '\n');
}

static void print_counts(struct out *out, const struct type_counts *counts, u64 total)
{
	for (u32 type = 0; type < RECORD_TYPE_COUNT; type++) {
		if (counts->of[type])
			print_count(out, record__type_name(type) ?: "UNKNOWN", counts->of[type],
				    total);
	}
}

/* An event's LOST_SAMPLES line counts samples, not records. */
static void count_for_event(struct type_counts *counts, const struct record *record)
{
	struct lost_record lost;

	if (record->header->type == PERF_RECORD_SAMPLE)
		counts->of[PERF_RECORD_SAMPLE]++;
	else if (record->header->type == PERF_RECORD_LOST_SAMPLES && record__lost(record, &lost))
		counts->of[PERF_RECORD_LOST_SAMPLES] += lost.count;
}

/* Prints the counts, after passing each record to @each in time order if that is not NULL. */
static int print_records(struct out *out, struct source *source,
			 void (*each)(struct out *, const struct recording *,
				      const struct record *),
			 struct error *err)
{
	const struct events *events = &source->recording->events;
	struct type_counts *by_event __autofree = xcalloc(events->list.count, sizeof(*by_event));
	struct type_counts all = {};
	struct record record;
	u64 total = 0;
	int got;

	source->verbatim = true;
	source->unsorted |= !each;
	if (each)
		source->index_trace(source);
	while ((got = source->next(source, &record, err)) > 0 && !out->failure) {
		if (each)
			each(out, source->recording, &record);
		all.of[record__type_name(record.header->type) ? record.header->type : 0]++;
		total++;
		if (record.event)
			count_for_event(&by_event[record.event->index], &record);
	}
	if (got < 0)
		return -1;

	out__string(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", total, 0);
	print_counts(out, &all, total);
	vec__for_each(&events->list, event) {
		const struct type_counts *counts = &by_event[(*event)->index];

		if (!counts->of[PERF_RECORD_SAMPLE] && !counts->of[PERF_RECORD_LOST_SAMPLES])
			continue;
		out__text(out, (*event)->name);
		out__string(out, " stats:\n");
		print_counts(out, counts, 0);
	}
	return 0;
}

int dump__print_stats(struct out *out, struct source *source, struct error *err)
{
	return print_records(out, source, NULL, err);
}

int dump__print(struct out *out, struct source *source, struct error *err)
{
	return print_records(out, source, print_record, err);
}
