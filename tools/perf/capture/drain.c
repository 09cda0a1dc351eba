// SPDX-License-Identifier: GPL-2.0-only
#include "capture/drain.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define MIB (1024 * 1024ULL)

/* The bytes that may wait for the consumer before stacks are dropped, and before samples are. */
#define STACKS_BACKLOG (256 * MIB)
#define SAMPLES_BACKLOG (768 * MIB)

struct drain {
	struct drain_plan plan;
	pthread_t thread;
	struct pollfd *polled; /* one writer of each ring, and then the run */
	size_t *polled_writers;

	pthread_mutex_t lock; /* guards all that follows */
	pthread_cond_t has_pass;
	struct pass *oldest, *newest;
	u64 backlog;
	bool stopping;
};

/*
 * Asks to run soon after each wake-up. Anyone may ask for a short time slice, which has that effect
 * since Linux 6.12; a higher priority needs privilege. Neither is needed, so failure is ignored.
 */
static void ask_for_prompt_wakeups(void)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attr = { .size = sizeof(attr), .policy = SCHED_OTHER, .runtime = 500 * NSEC_PER_USEC };

	setpriority(PRIO_PROCESS, gettid(), -20);
	attr.nice = getpriority(PRIO_PROCESS, gettid());
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

static u64 pass_size(const struct drain *drain, const struct pass *pass)
{
	u64 size = sizeof(*pass) + drain->plan.rings->list.count * sizeof(pass->rings[0]);

	for (size_t i = 0; i < drain->plan.rings->list.count; i++)
		size += pass->rings[i].size;
	return size;
}

static u64 current_backlog(struct drain *drain)
{
	u64 backlog;

	pthread_mutex_lock(&drain->lock);
	backlog = drain->backlog;
	pthread_mutex_unlock(&drain->lock);
	return backlog;
}

static enum ring_keeping what_to_keep(enum lane lane, u64 backlog)
{
	if (lane == LANE_TRACKING || backlog < STACKS_BACKLOG)
		return KEEP_ALL;
	return lane == LANE_SAMPLES && backlog < SAMPLES_BACKLOG ? KEEP_WITHOUT_STACKS : KEEP_COUNT;
}

/* False once the consumer wants no more. */
static bool make_pass(struct drain *drain, bool is_last)
{
	struct ring_set *set = drain->plan.rings;
	struct pass *pass = xcalloc(1, sizeof(*pass) + set->list.count * sizeof(pass->rings[0]));
	u64 backlog = current_backlog(drain);
	bool wanted;

	for (size_t i = 0; i < set->list.count; i++) {
		struct lane_ring *ring = &set->list.items[i];

		pass->rings[i] = ring__empty(&ring->ring, what_to_keep(ring->lane, backlog));
	}
	pass->end_time = clock__now(drain->plan.clock);
	pass->is_last = is_last;

	pthread_mutex_lock(&drain->lock);
	*(drain->oldest ? &drain->newest->next : &drain->oldest) = pass;
	drain->newest = pass;
	drain->backlog += pass_size(drain, pass);
	wanted = !drain->stopping;
	pthread_mutex_unlock(&drain->lock);
	pthread_cond_signal(&drain->has_pass);
	return wanted;
}

/* A writer whose task has gone hangs up for good. Any other writer wakes us just as well. */
static void replace_dead_writers(struct drain *drain)
{
	for (size_t i = 0; i < drain->plan.rings->list.count; i++) {
		const struct lane_ring *ring = &drain->plan.rings->list.items[i];
		size_t *writer = &drain->polled_writers[i];

		if (drain->polled[i].revents & (POLLHUP | POLLERR))
			drain->polled[i].fd = ++*writer < ring->writers.count ?
						      ring->writers.items[*writer]->fd :
						      -1;
	}
}

static void *drain_rings(void *argument)
{
	struct drain *drain = argument;
	const struct drain_plan *plan = &drain->plan;
	u64 start = clock__now(CLOCK_MONOTONIC), delay = plan->delay_ns;
	size_t rings = plan->rings->list.count;

	ask_for_prompt_wakeups();
	do {
		u64 passed = clock__now(CLOCK_MONOTONIC) - start;
		u64 timeout = plan->interval_ms;

		if (delay && passed >= delay) {
			counters__enable(plan->samplers);
			delay = 0;
		} else if (delay) {
			timeout = min_u64(timeout, (delay - passed) / NSEC_PER_MSEC + 1);
		}
		plan->between(plan->context);
		if (poll(drain->polled, rings + 1, timeout) > 0)
			replace_dead_writers(drain);
	} while (!run__is_over(plan->run) && make_pass(drain, false));

	plan->stopping(plan->context);
	counters__disable(plan->samplers);
	counters__disable(plan->tracker);
	make_pass(drain, true);
	return NULL;
}

static void release(struct drain *drain)
{
	pthread_cond_destroy(&drain->has_pass);
	pthread_mutex_destroy(&drain->lock);
	free(drain->polled_writers);
	free(drain->polled);
	free(drain);
}

struct drain *drain__start(const struct drain_plan *plan, struct error *err)
{
	struct drain *drain = xcalloc(1, sizeof(*drain));
	size_t rings = plan->rings->list.count;
	int number;

	/* Passes are large and short-lived. Giving their memory back would mean faulting it in again. */
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 128 * MIB);
	mallopt(M_TOP_PAD, 4 * MIB);

	drain->plan = *plan;
	drain->polled = xcalloc(rings + 1, sizeof(*drain->polled));
	drain->polled_writers = xcalloc(rings, sizeof(*drain->polled_writers));
	for (size_t i = 0; i <= rings; i++) {
		drain->polled[i].events = POLLIN;
		drain->polled[i].fd = i < rings ? plan->rings->list.items[i].writers.items[0]->fd :
						  run__fd(plan->run);
	}
	pthread_mutex_init(&drain->lock, NULL);
	pthread_cond_init(&drain->has_pass, NULL);

	number = pthread_create(&drain->thread, NULL, drain_rings, drain);
	if (!number)
		return drain;
	error__fill(err, STATUS_ERROR, number, "cannot start the thread that reads the samples");
	release(drain);
	return NULL;
}

struct pass *drain__next(struct drain *drain)
{
	struct pass *pass;

	pthread_mutex_lock(&drain->lock);
	while (!drain->oldest)
		pthread_cond_wait(&drain->has_pass, &drain->lock);
	pass = drain->oldest;
	drain->oldest = pass->next;
	drain->backlog -= pass_size(drain, pass);
	pthread_mutex_unlock(&drain->lock);
	return pass;
}

void drain__delete(struct drain *drain)
{
	if (!drain)
		return;
	pthread_mutex_lock(&drain->lock);
	drain->stopping = true;
	pthread_mutex_unlock(&drain->lock);
	pthread_join(drain->thread, NULL);

	while (drain->oldest) {
		struct pass *pass = drain__next(drain);

		for (size_t i = 0; i < drain->plan.rings->list.count; i++)
			free(pass->rings[i].records);
		free(pass);
	}
	release(drain);
}
