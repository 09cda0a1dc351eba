// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/drain.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"

#define THREAD_STACK (256 * 1024UL)

/* This is the thread that empties one CPU's tight rings. */
struct ring_reader {
	struct drain *drain;
	s32 cpu;
	size_t rings[LANES], count;
	pthread_t thread;
	bool started;
};

struct drain {
	struct drain_plan plan;
	struct passes *passes;
	int stop_fd; /* readable once every thread is to end */
	pthread_t thread;
	bool started;

	VEC(struct ring_reader) readers;
	bool *has_reader; /* by ring */
	sem_t reader_ready;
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
	} attr = { .size = sizeof(attr), .policy = SCHED_OTHER, .runtime = 600 * NSEC_PER_USEC };

	setpriority(PRIO_PROCESS, 0, -20);
	attr.nice = getpriority(PRIO_PROCESS, 0);
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* A writer whose task has gone hangs up for good. Any other writer wakes us just as well. */
static void poll_live_writer(const struct lane_ring *ring, struct pollfd *polled, size_t *writer)
{
	*writer += !!(polled->revents & (POLLHUP | POLLERR));
	*polled = (struct pollfd){ .fd = -1, .events = POLLIN };
	if (*writer < ring->writers.count)
		polled->fd = ring->writers.items[*writer]->fd;
}

static void *read_tight_rings(void *argument)
{
	const struct ring_reader *reader = argument;
	struct drain *drain = reader->drain;
	struct pollfd polled[LANES + 1] = {};
	size_t writers[LANES] = {};
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(reader->cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	ask_for_prompt_wakeups();
	sem_post(&drain->reader_ready);
	polled[reader->count] = (struct pollfd){ drain->stop_fd, POLLIN, 0 };
	while (!polled[reader->count].revents) {
		for (size_t i = 0; i < reader->count; i++)
			poll_live_writer(&drain->plan.rings->list.items[reader->rings[i]],
					 &polled[i], &writers[i]);
		poll(polled, reader->count + 1, -1);
		for (size_t i = 0; i < reader->count; i++)
			passes__take(drain->passes, reader->rings[i]);
	}
	return NULL;
}

static void make_pass(struct drain *drain, bool is_last)
{
	for (size_t i = 0; i < drain->plan.rings->list.count; i++)
		passes__take(drain->passes, i);
	passes__end(drain->passes, clock__now(drain->plan.clock), is_last);
}

/* Enables the samplers when their time has come, and gives the milliseconds until the next pass. */
static int end_delay(struct drain_plan *plan, u64 passed_ns)
{
	if (plan->delay_ns > passed_ns)
		return min_u64(plan->interval_ms, (plan->delay_ns - passed_ns) / NSEC_PER_MSEC + 1);
	if (plan->delay_ns)
		counters__enable(plan->samplers);
	plan->delay_ns = 0;
	return plan->interval_ms;
}

static void *visit_rings(void *argument)
{
	struct drain *drain = argument;
	struct drain_plan *plan = &drain->plan;
	size_t rings = plan->rings->list.count;
	struct pollfd *polled __autofree = xcalloc(rings + 3, sizeof(*polled));
	size_t *writers __autofree = xcalloc(rings, sizeof(*writers));
	u64 start = clock__now(CLOCK_MONOTONIC);

	ask_for_prompt_wakeups();
	polled[rings] = (struct pollfd){ drain->stop_fd, POLLIN, 0 };
	polled[rings + 1] = (struct pollfd){ workload__fd(plan->workload), POLLIN, 0 };
	polled[rings + 2] = (struct pollfd){ plan->news_fd, POLLIN, 0 };
	for (;;) {
		for (size_t i = 0; i < rings; i++) {
			poll_live_writer(&plan->rings->list.items[i], &polled[i], &writers[i]);
			if (drain->has_reader[i])
				polled[i].fd = -1;
		}
		plan->between(plan->context);
		poll(polled, rings + 3, end_delay(plan, clock__now(CLOCK_MONOTONIC) - start));
		if (polled[rings].revents || workload__is_over(plan->workload))
			break;
		make_pass(drain, false);
	}
	plan->stopping(plan->context);
	counters__disable(plan->samplers);
	counters__disable(plan->sideband);
	make_pass(drain, true);
	return NULL;
}

/* Gives 0 or the errno. */
static int start_thread(pthread_t *thread, void *(*function)(void *), void *argument)
{
	pthread_attr_t attr;
	int number;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	number = pthread_create(thread, &attr, function, argument);
	pthread_attr_destroy(&attr);
	return number;
}

static void plan_readers(struct drain *drain)
{
	const struct ring_set *rings = drain->plan.rings;

	for (size_t i = 0; i < rings->list.count; i++) {
		const struct lane_ring *ring = &rings->list.items[i];
		struct ring_reader *own = NULL;

		if (!ring_set__is_tight(rings, ring))
			continue;
		vec__for_each(&drain->readers, reader)
			own = reader->cpu == ring->cpu ? reader : own;
		own = own ?: vec__add(&drain->readers);
		own->drain = drain;
		own->cpu = ring->cpu;
		own->rings[own->count++] = i;
	}
}

static void start_readers(struct drain *drain)
{
	vec__for_each(&drain->readers, reader) {
		reader->started = !start_thread(&reader->thread, read_tight_rings, reader);
		for (size_t i = 0; i < reader->count; i++)
			drain->has_reader[reader->rings[i]] = reader->started;
	}
	vec__for_each(&drain->readers, reader) {
		if (reader->started)
			TEMP_FAILURE_RETRY(sem_wait(&drain->reader_ready));
	}
}

struct drain *drain__new(const struct drain_plan *plan, struct error *err)
{
	int stop_fd = eventfd(0, EFD_CLOEXEC);
	struct drain *drain;

	if (stop_fd < 0) {
		error__fill(err, STATUS_ERROR, errno, "cannot prepare to read the samples");
		return NULL;
	}
	drain = xcalloc(1, sizeof(*drain));
	*drain = (struct drain){ .plan = *plan,
				 .passes = passes__new(plan->rings),
				 .stop_fd = stop_fd };
	drain->has_reader = xcalloc(plan->rings->list.count, sizeof(*drain->has_reader));
	sem_init(&drain->reader_ready, 0, 0);
	plan_readers(drain);
	start_readers(drain);
	return drain;
}

int drain__start(struct drain *drain, struct error *err)
{
	int number = start_thread(&drain->thread, visit_rings, drain);

	drain->started = !number;
	return number ? error__system(err, number,
				      "cannot start the thread that reads the samples") :
			0;
}

struct pass *drain__next(struct drain *drain)
{
	return passes__next(drain->passes);
}

void drain__delete(struct drain *drain)
{
	if (!drain)
		return;
	eventfd_write(drain->stop_fd, 1);
	if (drain->started)
		pthread_join(drain->thread, NULL);
	vec__for_each(&drain->readers, reader) {
		if (reader->started)
			pthread_join(reader->thread, NULL);
	}
	close(drain->stop_fd);
	sem_destroy(&drain->reader_ready);
	passes__delete(drain->passes);
	vec__exit(&drain->readers);
	free(drain->has_reader);
	free(drain);
}
