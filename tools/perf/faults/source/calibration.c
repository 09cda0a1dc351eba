// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/calibration.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/open/descriptor.h"
#include "event/sample.h"

#define ROUNDS 5
#define FAULTS 32
#define STARTS 4
#define ROUND_TRIPS 50

/* Starts and switches take a while to time, so that is done only for a run that had this many. */
#define MANY_STARTS 20
#define MANY_SWITCHES 1000

#define FAULT_RING (256 * KIB)

struct own_event {
	struct perf_event_attr attr;
	char *filter; /* or NULL */
};

struct calibration {
	struct capture_hook hook;
	struct recording *recording;
	VEC(struct own_event) events;
	u64 starts, switches, cpu_at_start, cpu_ns;
};

enum own_choice {
	WITH_STACKS = 1 << 0,
	INHERITED = 1 << 1,
};

struct own_session {
	VEC(int) fds;
	struct perf_event_mmap_page *ring; /* or NULL */
	size_t ring_size;
};

static struct calibration *calibration_of(struct capture_hook *hook)
{
	return container_of(hook, struct calibration, hook);
}

static void own_session__exit(struct own_session *own)
{
	if (own->ring)
		munmap(own->ring, getpagesize() + own->ring_size);
	vec__for_each(&own->fds, fd)
		file__close(fd);
	vec__exit(&own->fds);
	own->ring = NULL;
}

/* Nobody reads the ring while it is written, so it is mapped read-only, and then never fills. */
static bool give_ring(struct own_session *own, int fd)
{
	void *ring;

	if (own->ring)
		return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, own->fds.items[0]);
	ring = mmap(NULL, getpagesize() + own->ring_size, PROT_READ, MAP_SHARED, fd, 0);
	own->ring = ring == MAP_FAILED ? NULL : ring;
	return own->ring;
}

static bool takes_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN;
}

/* Opens the events on this thread, as one group. Only one CPU's can have the ring, and they go first. */
static bool open_on_cpu(struct own_session *own, const struct calibration *calibration, int choice,
			int cpu, bool with_ring)
{
	size_t first = own->fds.count;

	vec__for_each(&calibration->events, event) {
		struct perf_event_attr attr = event->attr;
		int fd;

		/* A stack is then never sampled, but its event still counts, as it does in a storm. */
		if (takes_stacks(&attr) && (!(choice & WITH_STACKS) || attr.sample_period > 1))
			attr.sample_period = U32_MAX;
		attr.disabled = attr.enable_on_exec = 0;
		attr.inherit = !!(choice & INHERITED);
		fd = descriptor__open(&attr, 0, cpu,
				      own->fds.count > first ? own->fds.items[first] : -1);
		vec__push(&own->fds, fd);
		if (fd < 0 ||
		    (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter)) ||
		    (with_ring && !give_ring(own, fd)))
			return false;
	}
	/* Events that join a running group begin to count only when the group next starts. */
	return own->fds.count > first && !ioctl(own->fds.items[first], PERF_EVENT_IOC_DISABLE, 0) &&
	       !ioctl(own->fds.items[first], PERF_EVENT_IOC_ENABLE, 0);
}

static int compare_times(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static u64 median(u64 *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[count / 2];
}

/* Each of these does its work once, and returns the nanoseconds for one unit of it. */
typedef u64 trial_t(void *context);

static u64 time_trial(trial_t *trial, void *context)
{
	u64 times[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		times[round] = trial(context);
	return median(times, ROUNDS);
}

static u64 take_faults(void *memory)
{
	size_t page = getpagesize();
	u64 start;

	madvise(memory, FAULTS * page, MADV_DONTNEED);
	start = clock__now(CLOCK_MONOTONIC);
	for (size_t offset = 0; offset < FAULTS * page; offset += page)
		((volatile char *)memory)[offset] = 1;
	return (clock__now(CLOCK_MONOTONIC) - start) / FAULTS;
}

/* Returns the usual time from a sample in @memory to the next, where both have the same address. */
static u64 time_between_samples(const struct own_session *own, const char *memory)
{
	/* Every event's samples begin with these fields. */
	struct start {
		struct perf_event_header header;
		u64 id, ip, thread, time, address;
	} const *sample, *last = NULL;
	const char *data = (const char *)own->ring + getpagesize();
	u64 times[ROUNDS * FAULTS], head = own->ring->data_head;
	size_t count = 0;

	for (u64 at = 0; head <= own->ring_size && at < head && count < ARRAY_SIZE(times);
	     at += sample->header.size) {
		sample = (const void *)(data + at);
		if (sample->header.type != PERF_RECORD_SAMPLE ||
		    sample->address - (size_t)memory >= (u64)FAULTS * getpagesize())
			continue;
		if (last && last->address == sample->address)
			times[count++] = sample->time - last->time;
		last = sample;
	}
	return count ? median(times, count) : 0;
}

static void time_faults(struct calibration *calibration, char *memory)
{
	struct own_session own __cleanup(own_session__exit) = { .ring_size = FAULT_RING };
	struct recording *recording = calibration->recording;
	u64 plain = time_trial(take_faults, memory), watched, sampled;

	if (!open_on_cpu(&own, calibration, 0, -1, true))
		return;
	watched = time_trial(take_faults, memory);
	sampled = time_between_samples(&own, memory);
	own_session__exit(&own);
	plain = min_u64(plain, time_trial(take_faults, memory));
	recording__set_fact(recording, FACT_COST, excess(watched, plain));
	if (sampled) {
		recording__set_fact(recording, FACT_PLAIN_FAULT, plain);
		recording__set_fact(recording, FACT_SAMPLED_FAULT, sampled);
	}
	if (open_on_cpu(&own, calibration, WITH_STACKS, -1, true))
		recording__set_fact(recording, FACT_STACK_COST,
				    excess(time_trial(take_faults, memory), watched));
}

static void calibrate_faults(struct capture_hook *hook, const struct requests *opened)
{
	struct calibration *calibration = calibration_of(hook);
	size_t size = (size_t)FAULTS * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	vec__for_each(&opened->list, request) {
		if (!request->standby)
			vec__push(&calibration->events,
				  { request->event->attr,
				    request->filter ? xstrdup(request->filter) : NULL });
	}
	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE);
	time_faults(calibration, memory);
	munmap(memory, size);
}

static void *do_nothing(void *unused)
{
	return unused;
}

static u64 start_threads(void *unused __maybe_unused)
{
	u64 start = clock__now(CLOCK_MONOTONIC);
	pthread_t thread;

	for (int i = 0; i < STARTS; i++) {
		if (!pthread_create(&thread, NULL, do_nothing, NULL))
			pthread_join(thread, NULL);
	}
	return (clock__now(CLOCK_MONOTONIC) - start) / STARTS;
}

struct rally {
	int serves[2], returns[2];
	pthread_t partner;
};

static void *return_serves(void *context)
{
	const struct rally *rally = context;
	char ball;

	while (read(rally->serves[0], &ball, 1) == 1 && write(rally->returns[1], &ball, 1) == 1)
		;
	return NULL;
}

static u64 play_rally(void *context)
{
	const struct rally *rally = context;
	u64 start = clock__now(CLOCK_MONOTONIC);
	char ball = 0;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		if (write(rally->serves[1], &ball, 1) != 1 ||
		    read(rally->returns[0], &ball, 1) != 1)
			break;
	}
	return (clock__now(CLOCK_MONOTONIC) - start) / ROUND_TRIPS;
}

/* Returns the time of a round trip to a new thread on this CPU, or 0. */
static u64 time_round_trip(void)
{
	struct rally rally = { { -1, -1 }, { -1, -1 }, 0 };
	bool started = !pipe(rally.serves) && !pipe(rally.returns) &&
		       !pthread_create(&rally.partner, NULL, return_serves, &rally);
	u64 ns = started ? time_trial(play_rally, &rally) : 0;

	file__close(&rally.serves[1]);
	if (started)
		pthread_join(rally.partner, NULL);
	file__close(&rally.serves[0]);
	file__close(&rally.returns[0]);
	file__close(&rally.returns[1]);
	return ns;
}

/* A task inherits a copy of the events for every CPU, wherever it runs. */
static bool open_as_on_target(struct own_session *own, const struct calibration *calibration,
			      int choice, int own_cpu)
{
	bool opened = open_on_cpu(own, calibration, choice, own_cpu, true);

	for (int cpu = 0; opened && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		opened = cpu == own_cpu || open_on_cpu(own, calibration, choice, cpu, false);
	return opened;
}

static void time_tasks(struct calibration *calibration, int cpu)
{
	struct own_session own __cleanup(own_session__exit) = { .ring_size = getpagesize() };
	struct recording *recording = calibration->recording;
	u64 start = time_trial(start_threads, NULL), trip = time_round_trip();

	if (!open_as_on_target(&own, calibration, INHERITED, cpu))
		return;
	recording__set_fact(recording, FACT_START_COST,
			    excess(time_trial(start_threads, NULL), start));
	recording__set_fact(recording, FACT_HANDOVER_COST, excess(time_round_trip(), trip) / 2);
	own_session__exit(&own);
	if (open_as_on_target(&own, calibration, 0, cpu))
		recording__set_fact(recording, FACT_SWITCH_COST, excess(time_round_trip(), trip));
}

static void start_clock(struct capture_hook *hook)
{
	calibration_of(hook)->cpu_at_start = clock__now(CLOCK_PROCESS_CPUTIME_ID);
}

static void count(struct capture_hook *hook, const struct record *record,
		  const struct thread *thread __maybe_unused, struct out *out __maybe_unused)
{
	u32 type = record->header->type;

	calibration_of(hook)->starts += type == PERF_RECORD_FORK && record->time;
	calibration_of(hook)->switches +=
		type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* This is done on the drain's thread, so the fact itself has to wait. */
static void stop_clock(struct capture_hook *hook)
{
	struct calibration *calibration = calibration_of(hook);

	calibration->cpu_ns = clock__now(CLOCK_PROCESS_CPUTIME_ID) - calibration->cpu_at_start;
}

static void calibrate_tasks(struct capture_hook *hook,
			    const struct workload_result *result __maybe_unused)
{
	struct calibration *calibration = calibration_of(hook);
	int cpu = sched_getcpu();
	cpu_set_t before, one;

	recording__set_fact(calibration->recording, FACT_OWN_CPU, calibration->cpu_ns);
	if ((calibration->starts < MANY_STARTS && calibration->switches < MANY_SWITCHES) ||
	    cpu < 0 || sched_getaffinity(0, sizeof(before), &before))
		return;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		return;
	time_tasks(calibration, cpu);
	sched_setaffinity(0, sizeof(before), &before);
}

static void destroy(struct capture_hook *hook)
{
	struct calibration *calibration = calibration_of(hook);

	vec__for_each(&calibration->events, event)
		free(event->filter);
	vec__exit(&calibration->events);
	free(calibration);
}

struct capture_hook *calibration__new(struct recording *recording)
{
	struct calibration *calibration = xcalloc(1, sizeof(*calibration));

	calibration->hook = (struct capture_hook){
		.opened = calibrate_faults,
		.starting = start_clock,
		.inspect = count,
		.stopping = stop_clock,
		.finished = calibrate_tasks,
		.destroy = destroy,
	};
	calibration->recording = recording;
	return &calibration->hook;
}
