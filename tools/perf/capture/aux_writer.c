// SPDX-License-Identifier: GPL-2.0-only
#include "capture/aux_writer.h"

#include "capture/ring/aux_area.h"
#include "event/put.h"

int aux_writer__start(struct aux_writer *aux, struct writer *writer, u32 pmu_type,
		      struct error *err)
{
	*aux = (struct aux_writer){ .writer = writer, .scratch = OUT_MEMORY };
	branch_queues__init(&aux->queues);
	branch_trace__put_info(&aux->scratch, pmu_type);
	return writer__add_uncompressed(writer, aux->scratch.bytes, aux->scratch.size, err);
}

void aux_writer__exit(struct aux_writer *aux)
{
	branch_queues__exit(&aux->queues);
	out__exit(&aux->scratch);
}

/* The record as the kernel wrote it, then its bytes as a chunk. */
static int add_filled(struct aux_writer *aux, const struct record *record, struct error *err)
{
	struct cursor body = record__body(record), bytes;
	struct out *out = &aux->scratch;
	struct aux_fields fields;

	cursor__copy(&body, &fields, sizeof(fields));
	bytes = cursor__split(&body, fields.size);
	aux->branches += bytes.left / BRANCH_RECORD_SIZE;
	aux->truncations += !!(fields.flags & PERF_AUX_FLAG_TRUNCATED);

	out->size = 0;
	put__begin_record(out, PERF_RECORD_AUX, 0);
	out__bytes(out, &fields, sizeof(fields));
	out__bytes(out, body.at + body.left,
		   (const u8 *)record->header + record->header->size - (body.at + body.left));
	put__end_record(out, 0);
	if (bytes.left)
		branch_trace__put_chunk(out, &aux->queues, record, fields.offset, bytes);
	return writer__add_uncompressed(aux->writer, out->bytes, out->size, err);
}

int aux_writer__add(struct aux_writer *aux, const struct record *record, struct error *err)
{
	if (record->header->type == PERF_RECORD_AUX)
		return add_filled(aux, record, err);
	if (record->header->type == PERF_RECORD_FINISHED_ROUND)
		branch_queues__end_round(&aux->queues);
	return writer__add(aux->writer, record->header, record->header->size, err);
}
