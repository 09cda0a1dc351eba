// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/passes.h"

#include <malloc.h>
#include <pthread.h>

/* The bytes that may wait for the consumer before stacks are dropped, and before samples are. */
#define STACKS_BACKLOG (256 * MIB)
#define SAMPLES_BACKLOG (768 * MIB)

struct passes {
	struct ring_set *rings;
	pthread_mutex_t *ring_locks; /* each is taken before @lock */
	u64 backlog; /* atomic */

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t has_pass;
	struct pass *open, *oldest, *newest;
};

struct passes *passes__new(struct ring_set *rings)
{
	struct passes *passes = xcalloc(1, sizeof(*passes));

#ifdef __GLIBC__
	/* Batches are large and short-lived. Giving their memory back would mean faulting it in again. */
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 128 * MIB);
	mallopt(M_TOP_PAD, 4 * MIB);
#endif

	passes->rings = rings;
	passes->ring_locks = xcalloc(rings->list.count, sizeof(*passes->ring_locks));
	for (size_t i = 0; i < rings->list.count; i++)
		pthread_mutex_init(&passes->ring_locks[i], NULL);
	pthread_mutex_init(&passes->lock, NULL);
	pthread_cond_init(&passes->has_pass, NULL);
	passes->open = xcalloc(1, sizeof(*passes->open));
	return passes;
}

void pass__delete(struct pass *pass)
{
	vec__for_each(&pass->batches, batch)
		free(batch->contents.records);
	vec__exit(&pass->batches);
	free(pass);
}

void passes__delete(struct passes *passes)
{
	while (passes->oldest)
		pass__delete(passes__next(passes));
	pass__delete(passes->open);
	pthread_cond_destroy(&passes->has_pass);
	pthread_mutex_destroy(&passes->lock);
	for (size_t i = 0; i < passes->rings->list.count; i++)
		pthread_mutex_destroy(&passes->ring_locks[i]);
	free(passes->ring_locks);
	free(passes);
}

static enum ring_keeping what_to_keep(enum lane lane, u64 backlog)
{
	if (lane == LANE_SIDEBAND || backlog < STACKS_BACKLOG)
		return KEEP_ALL;
	return lane == LANE_SAMPLES && backlog < SAMPLES_BACKLOG ? KEEP_WITHOUT_STACKS : KEEP_COUNT;
}

void passes__take(struct passes *passes, size_t index)
{
	struct lane_ring *ring = &passes->rings->list.items[index];
	u64 backlog = __atomic_load_n(&passes->backlog, __ATOMIC_RELAXED);
	struct batch batch = { .ring = index };

	pthread_mutex_lock(&passes->ring_locks[index]);
	batch.contents = lane_ring__empty(ring, what_to_keep(ring->lane, backlog));
	if (batch.contents.records || batch.contents.dropped) {
		__atomic_add_fetch(&passes->backlog, batch.contents.size, __ATOMIC_RELAXED);
		pthread_mutex_lock(&passes->lock);
		vec__push(&passes->open->batches, batch);
		pthread_mutex_unlock(&passes->lock);
	}
	pthread_mutex_unlock(&passes->ring_locks[index]);
}

void passes__end(struct passes *passes, u64 time, bool is_last)
{
	struct pass *fresh = xcalloc(1, sizeof(*fresh));

	pthread_mutex_lock(&passes->lock);
	passes->open->end_time = time;
	passes->open->is_last = is_last;
	*(passes->oldest ? &passes->newest->next : &passes->oldest) = passes->open;
	passes->newest = passes->open;
	passes->open = fresh;
	pthread_mutex_unlock(&passes->lock);
	pthread_cond_signal(&passes->has_pass);
}

struct pass *passes__next(struct passes *passes)
{
	struct pass *pass;

	pthread_mutex_lock(&passes->lock);
	while (!passes->oldest)
		pthread_cond_wait(&passes->has_pass, &passes->lock);
	pass = passes->oldest;
	passes->oldest = pass->next;
	pthread_mutex_unlock(&passes->lock);
	vec__for_each(&pass->batches, batch)
		__atomic_sub_fetch(&passes->backlog, batch->contents.size, __ATOMIC_RELAXED);
	return pass;
}
