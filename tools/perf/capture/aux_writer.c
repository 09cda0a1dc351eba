// SPDX-License-Identifier: GPL-2.0-only
#include "capture/aux_writer.h"

#include <sys/ioctl.h>

#include "event/put.h"

/* Later kernels have these fields for a counter that is short, where older ones have only padding. */
#define CAP_USER_TIME_SHORT (1 << 5)
#define TIME_CYCLES_OFFSET (offsetof(struct perf_event_mmap_page, time_zero) + 2 * sizeof(u64))

/* The kernel changes the lock before and after it changes the rest. */
static struct time_conversion read_conversion(const struct perf_event_mmap_page *control)
{
	struct time_conversion time;
	u32 lock;

	do {
		lock = __atomic_load_n(&control->lock, __ATOMIC_ACQUIRE);
		time = (struct time_conversion){};
		if (control->cap_user_time_zero)
			time = (struct time_conversion){ .shift = control->time_shift,
							 .multiplier = control->time_mult,
							 .zero = control->time_zero };
		if (control->capabilities & CAP_USER_TIME_SHORT) {
			memcpy(&time.cycles, (const u8 *)control + TIME_CYCLES_OFFSET, sizeof(u64));
			memcpy(&time.mask, (const u8 *)control + TIME_CYCLES_OFFSET + sizeof(u64),
			       sizeof(u64));
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (lock != __atomic_load_n(&control->lock, __ATOMIC_RELAXED));
	return time;
}

int aux_writer__start(struct aux_writer *aux, struct writer *writer, const struct trace_plan *plan,
		      struct ring_set *rings, struct error *err)
{
	struct trace_metadata metadata = plan->metadata;

	*aux = (struct aux_writer){ writer, plan, rings, .scratch = OUT_MEMORY,
				    .packets = OUT_MEMORY };
	branch_queues__init(&aux->queues);
	vec__for_each(&rings->list, ring) {
		vec__push(&aux->heads, 0);
		if (ring->aux.data && !aux->time.multiplier)
			aux->time = read_conversion(ring->ring.control);
	}
	metadata.time = aux->time;
	trace_metadata__put(&aux->scratch, &metadata);
	return writer__add_uncompressed(writer, aux->scratch.bytes, aux->scratch.size, err);
}

void aux_writer__exit(struct aux_writer *aux)
{
	branch_queues__exit(&aux->queues);
	out__exit(&aux->scratch);
	out__exit(&aux->packets);
	vec__exit(&aux->heads);
}

/*
 * A decoder takes a chunk's reference for a reading of the CPU's counter, from which it gets the bits that
 * the trace lacks. So this turns the time of the latest record back into that.
 */
static u64 reference_of(const struct aux_writer *aux)
{
	const struct time_conversion *time = &aux->time;

	return time->multiplier ?
		       (u64)(((__uint128_t)(aux->latest - time->zero) << time->shift % 64) /
			     time->multiplier) :
		       0;
}

static int add_packets(struct aux_writer *aux, s32 cpu, u64 offset, struct error *err)
{
	struct trace_chunk chunk = { .size = align_up(aux->packets.size, sizeof(u64)),
				     .offset = offset,
				     .reference = reference_of(aux),
				     .area = cpu,
				     .tid = -1,
				     .cpu = cpu };

	if (!chunk.size)
		return 0;
	aux->scratch.size = 0;
	trace_chunk__put_record(&aux->scratch, &chunk);
	out__bytes(&aux->scratch, aux->packets.bytes, aux->packets.size);
	out__repeat(&aux->scratch, 0, chunk.size - aux->packets.size);
	aux->packets.size = 0;
	return writer__add_indexed_chunk(aux->writer, aux->scratch.bytes, aux->scratch.size, err);
}

static void put_aux_record(struct out *out, const struct aux_fields *fields,
			   const struct record *record, struct cursor body)
{
	out->size = 0;
	put__begin_record(out, PERF_RECORD_AUX, 0);
	out__bytes(out, fields, sizeof(*fields));
	out__bytes(out, body.at + body.left,
		   (const u8 *)record->header + record->header->size - (body.at + body.left));
	put__end_record(out, 0);
}

/* Each piece of branches stands alone. Packets are joined again, and follow the record as the kernel wrote it. */
static int add_filled(struct aux_writer *aux, const struct record *record, struct error *err)
{
	struct cursor body = record__body(record), bytes;
	struct out *out = &aux->scratch;
	struct aux_fields fields;

	cursor__copy(&body, &fields, sizeof(fields));
	bytes = cursor__split(&body, fields.size);
	aux->truncations += !!(fields.flags & PERF_AUX_FLAG_TRUNCATED);
	if (aux->plan->metadata.format == TRACE_BTS) {
		aux->branches += bytes.left / BRANCH_RECORD_SIZE;
		fields.flags &= ~AUX_FLAG_CONTINUES;
		put_aux_record(out, &fields, record, body);
		if (bytes.left)
			branch_trace__put_chunk(out, &aux->queues, record, fields.offset, bytes);
		return writer__add_uncompressed(aux->writer, out->bytes, out->size, err);
	}
	fields.offset -= aux->packets.size;
	out__bytes(&aux->packets, bytes.at, bytes.left);
	fields.size = aux->packets.size;
	if (fields.flags & AUX_FLAG_CONTINUES)
		return 0;
	put_aux_record(out, &fields, record, body);
	return writer__add_uncompressed(aux->writer, out->bytes, out->size, err) ?:
		       add_packets(aux, record->cpu, fields.offset, err);
}

int aux_writer__add(struct aux_writer *aux, const struct record *record, struct error *err)
{
	const struct perf_event_header *header = record->header;

	aux->latest = max_u64(aux->latest, record->time);
	if (header->type == PERF_RECORD_AUX && !aux->plan->is_snapshot)
		return add_filled(aux, record, err);
	if (header->type == PERF_RECORD_FINISHED_ROUND)
		branch_queues__end_round(&aux->queues);
	/* Readers look for these before they decompress anything. */
	if (header->type == PERF_RECORD_AUX || header->type == RECORD_AUX_HARDWARE_ID)
		return writer__add_uncompressed(aux->writer, header, header->size, err);
	return writer__add(aux->writer, header, header->size, err);
}

static void switch_tracers(const struct aux_writer *aux, unsigned long request)
{
	vec__for_each(&aux->rings->list, ring) {
		vec__for_each(&ring->writers, writer) {
			if ((*writer)->event == aux->plan->event)
				ioctl((*writer)->fd, request, 0);
		}
	}
}

int aux_writer__take_snapshot(struct aux_writer *aux, bool goes_on, struct error *err)
{
	int result = 0;

	aux->snapshots++;
	switch_tracers(aux, PERF_EVENT_IOC_DISABLE);
	for (size_t i = 0; i < aux->rings->list.count && !result; i++) {
		const struct lane_ring *ring = &aux->rings->list.items[i];
		u64 most = aux->plan->snapshot_size ?: U64_MAX, head, offset;

		if (!ring->aux.data)
			continue;
		head = __atomic_load_n(&ring->ring.control->aux_head, __ATOMIC_ACQUIRE);
		if (aux->plan->trace_pmu->counts_bytes)
			most = min_u64(most - most % CORESIGHT_FRAME_SIZE,
				       head - aux->heads.items[i]);
		aux->heads.items[i] = head;
		offset = aux_area__copy_latest(&ring->aux, &ring->ring, most, &aux->packets);
		result = add_packets(aux, ring->cpu, offset, err);
	}
	if (goes_on)
		switch_tracers(aux, PERF_EVENT_IOC_ENABLE);
	return result;
}
