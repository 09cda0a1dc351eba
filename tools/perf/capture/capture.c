// SPDX-License-Identifier: GPL-2.0-only
#include "capture/capture.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/aux_writer.h"
#include "capture/ring/drain.h"
#include "host/hotplug.h"
#include "capture/stages.h"
#include "capture/storm.h"
#include "capture/synthesize.h"
#include "capture/sideband.h"
#include "perfdata/writer.h"

/* A program can map data far more often than code. */
#define SIDEBAND_RING (512 * KIB)
#define DATA_SIDEBAND_RING (4 * MIB)

/* The rings are emptied at least this often. */
#define INTERVAL_MS 10

#define FLUSH_INTERVAL (500 * NSEC_PER_MSEC)

struct capture {
	struct source source;
	struct capture_options options;
	struct notes *notes;
	struct capture_summary summary;

	struct workload *workload;
	struct live_events *live; /* or NULL */
	struct storm_watch storm;
	struct hotplug hotplug;
	struct counters samplers;
	struct sideband sideband;
	struct ring_set rings;
	struct drain *drain;
	struct merge *merge;
	struct stages *stages; /* or NULL */
	struct collector *collector;
	struct writer *writer;
	struct aux_writer aux; /* zeroes without an AUX area */

	clockid_t clock;
	u64 start_time, pass_time, flush_time;
	bool in_round; /* records have passed since the last FINISHED_ROUND */
	bool maps_data; /* the records tell of mappings of data too */
	bool drained, finished;
};

static const struct perf_event_header finished_round __attribute__((aligned(8))) = {
	.type = PERF_RECORD_FINISHED_ROUND,
	.size = sizeof(finished_round),
};

static enum lane lane_of(const struct capture *capture, const struct event *event)
{
	u64 bit = event->index < 64 ? 1ULL << event->index : 0;

	if (capture->options.fair_stack_events & bit)
		return LANE_FAIR_STACKS;
	return capture->options.stack_events & bit ? LANE_STACKS : LANE_SAMPLES;
}

static u64 sideband_size(const struct capture *capture)
{
	return capture->maps_data ? DATA_SIDEBAND_RING : SIDEBAND_RING;
}

static void size_rings(struct capture *capture, const struct events *events)
{
	const struct trace_plan *trace = capture->options.trace;
	u64 *sizes = capture->rings.sizes;

	if (trace) {
		capture->rings.aux_type = trace->event->attr.type;
		capture->rings.aux_size = trace->aux_pages * getpagesize();
		capture->rings.overwrites_aux = trace->is_snapshot;
	}
	vec__for_each(&events->list, event) {
		enum lane lane = lane_of(capture, *event);

		capture->maps_data |= (*event)->attr.mmap_data;
		sizes[lane] = max_u64(sizes[lane], ring_set__useful_size(&(*event)->attr));
	}
	sizes[LANE_SIDEBAND] = sideband_size(capture);
	if (capture->options.needs_every_sample)
		memcpy(capture->rings.useful_sizes, sizes, sizeof(capture->rings.sizes));
	else if (sizes[LANE_SIDEBAND] > SIDEBAND_RING)
		capture->rings.useful_sizes[LANE_SIDEBAND] = sizes[LANE_SIDEBAND];
	ring_set__fit(&capture->rings, capture->options.target->cpus.count +
					       capture->options.target->offline_cpus.count);
	for (int lane = LANE_SAMPLES; lane < LANES && capture->options.ring_pages; lane++) {
		if (sizes[lane])
			sizes[lane] = capture->options.ring_pages * getpagesize();
	}
}

static void complete_attrs(struct capture *capture, struct events *events)
{
	vec__for_each(&events->list, event) {
		struct perf_event_attr *attr = &(*event)->attr;

		attr->sample_id_all = 1;
		attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		if (events->list.count > 1 || capture->options.unwind_live)
			attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
		attr->read_format |= PERF_FORMAT_LOST;
		attr->watermark = 1;
		attr->wakeup_watermark =
			ring__watermark(capture->rings.sizes[lane_of(capture, *event)]);
		if (attr->use_clockid)
			capture->clock = attr->clockid;
	}
}

/* Tracking running processes would take descriptors for each of their threads. */
static bool filters_sideband(const struct capture *capture)
{
	return capture->options.on_cpus && target__is_attached(capture->options.target);
}

static int open_events(struct capture *capture, struct requests *requests, struct error *err)
{
	const struct target *target = capture->options.target;
	/* A BPF program cannot write to an event that is inherited. */
	const struct target cpus = { .system_wide = true,
				     .no_inherit = true,
				     .cpus = target->cpus,
				     .offline_cpus = target->offline_cpus };
	const struct target *sampled = capture->options.on_cpus ? &cpus : target;
	const struct target *tracked = filters_sideband(capture) ? &cpus : target;
	s32 pid = workload__pid(capture->workload);
	int failed;

	requests->deferred = capture->options.delay_ns;
	sideband__init(&capture->sideband, requests->events);
	failed = counters__open(&capture->samplers, requests, sampled, pid, true, capture->notes,
				err) ||
		 sideband__open(&capture->sideband, requests->events, tracked, pid,
				ring__watermark(capture->rings.sizes[LANE_SIDEBAND]),
				capture->notes, err);
	if (!failed && capture->options.shows_own_switches) {
		recording__set_fact(capture->source.recording, FACT_RECORDER_PID, getpid());
		if (!target__is_cpus(target))
			sideband__watch_self(&capture->sideband, requests->events, &target->cpus);
	}
	sideband__restore(&capture->sideband);
	if (failed || events__prepare(requests->events, err))
		return -1;

	capture_hooks__for_each(capture->options.hooks, hook, opened)
		hook->opened(hook, requests);

	vec__for_each(&capture->sideband.counters.list, counter)
		ring_set__add(&capture->rings, LANE_SIDEBAND, counter);
	vec__for_each(&capture->samplers.list, counter) {
		const struct event *event = live_events__recorded(capture->live, counter->event);

		ring_set__add(&capture->rings, lane_of(capture, event), counter);
		if (event == capture->options.storm_event)
			capture->storm.event = counter->event;
	}
	if (ring_set__map(&capture->rings, capture->options.ring_pages, err))
		return -1;
	capture_hooks__for_each(capture->options.hooks, hook, mapped) {
		if (hook->mapped(hook,
				 &(struct capture_parts){ &capture->samplers, capture->live, pid },
				 err))
			return -1;
	}
	return 0;
}

static int open_live_events(struct capture *capture, struct requests *requests, struct error *err)
{
	const struct capture_options *options = &capture->options;
	const u64 *sizes = capture->rings.sizes;

	vec__for_each(&requests->list, request) {
		if (lane_of(capture, request->event) == LANE_FAIR_STACKS)
			live_events__enlarge_copy(&request->event->attr, sizes[LANE_FAIR_STACKS]);
	}
	capture->live = live_events__new(requests, options->fair_stack_events,
					 sizes[LANE_STACKS] ?: sizes[LANE_SAMPLES]);
	if (open_events(capture, &capture->live->requests, err))
		return -1;
	live_events__opened(capture->live, &capture->samplers, requests);
	return events__prepare(requests->events, err);
}

static void add_stages(struct capture *capture)
{
	const struct capture_options *options = &capture->options;
	/* Stacks are unwound by the files that run, which --symfs would hide. */
	bool shared = options->binaries && !options->binaries->symfs;
	bool needed = capture->live || filters_sideband(capture);

	capture_hooks__for_each(options->hooks, hook, inspect)
		needed = true;
	if (!needed)
		return;
	capture->stages = stages__new(&(struct stages_plan){
		.recording = capture->source.recording,
		.binaries = shared ? options->binaries : NULL,
		.hooks = options->hooks,
		.live = capture->live,
		.stacks_apart = options->stack_events,
		.only = filters_sideband(capture) ? options->target : NULL,
		.collector = filters_sideband(capture) ? capture->collector : NULL,
		.notes = capture->notes,
	});
	if (shared)
		capture->source.machine = stages__machine(capture->stages);
}

static int prepare(struct capture *capture, struct requests *requests, struct error *err)
{
	const struct capture_options *options = &capture->options;
	struct recording *recording = capture->source.recording;

	capture->workload = workload__new(
		options->target,
		options->quiet_stdout || (options->output && !strcmp(options->output, "-")), err);
	if (!capture->workload)
		return -1;
	if (options->output) {
		capture->writer =
			writer__new(options->output, recording, options->compression, err);
		if (!capture->writer)
			return -1;
	}
	hotplug__init(&capture->hotplug, options->target,
		      options->on_cpus || target__is_cpus(options->target));
	size_rings(capture, &recording->events);
	complete_attrs(capture, &recording->events);
	if ((options->unwind_live ? open_live_events : open_events)(capture, requests, err))
		return -1;

	synthesize__header(recording, options->command_line);
	recording__set_fact(recording, FACT_UNFINISHED, 1);
	if (options->output && !options->no_build_ids)
		capture->collector =
			collector__new(recording, !options->no_build_id_cache, capture->notes);
	capture->merge = merge__new(&(struct merge_plan){
		.events = capture->live ? &capture->live->events : &recording->events,
		.rings = &capture->rings,
		.sideband_size = sideband_size(capture),
		.collector = filters_sideband(capture) ? NULL : capture->collector,
		.mark_blind_spells = options->needs_every_sample,
		.notes = capture->notes,
	});
	add_stages(capture);
	return 0;
}

static bool sees_kernel(const struct events *events)
{
	vec__for_each(&events->list, event) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

static int describe_present(struct capture *capture, struct error *err)
{
	const struct event *owner = capture->sideband.owner;
	struct record stamp = { .event = owner, .id = owner->ids.items[0] };
	struct out records __cleanup(out__exit) = OUT_MEMORY;

	if (sees_kernel(&capture->source.recording->events))
		synthesize__kernel(&records, &stamp, capture->notes);
	if (attr__flags(&owner->attr) & ATTR_CGROUP)
		synthesize__cgroups(&records, &stamp);
	if (!target__is_command(capture->options.target))
		synthesize__tasks(&records, &stamp, capture->options.target, owner->attr.mmap_data,
				  capture->notes);
	return merge__add_records(capture->merge, &records, err);
}

static void update_facts(struct source *source)
{
	struct capture *capture = container_of(source, struct capture, source);
	u64 unwatched = __atomic_load_n(&capture->hotplug.unwatched_count, __ATOMIC_RELAXED);

	if (unwatched)
		recording__set_fact(source->recording, FACT_UNWATCHED_CPUS, unwatched);
	capture_hooks__for_each(capture->options.hooks, hook, update)
		hook->update(hook, capture->pass_time - capture->start_time);
}

/* Returns 0 if the run can go on without its file. */
static int lose_output(struct capture *capture, const struct error *err)
{
	if (!capture->options.outlives_output)
		return -1;
	notes__add_error(capture->notes, err, "going on without the file");
	capture->summary.output_failed = true;
	writer__delete(capture->writer);
	capture->writer = NULL;
	return 0;
}

static int flush(struct capture *capture, struct error *err)
{
	capture->flush_time = capture->pass_time;
	update_facts(&capture->source);
	return capture->writer && writer__flush(capture->writer, err) ? lose_output(capture, err) :
									0;
}

static sigset_t snapshot_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	return set;
}

static bool takes_snapshots(const struct capture *capture)
{
	return capture->options.trace && capture->options.trace->is_snapshot;
}

static int take_due_snapshot(struct capture *capture, struct error *err)
{
	sigset_t set = snapshot_signal();
	bool is_asked_for = sigtimedwait(&set, NULL, &(struct timespec){}) > 0;

	if (!is_asked_for && !(capture->drained && capture->options.trace->snapshot_on_exit))
		return 0;
	return aux_writer__take_snapshot(&capture->aux, !capture->drained, err);
}

static int take_pass(struct capture *capture, struct error *err)
{
	struct pass *pass = drain__next(capture->drain);

	capture->pass_time = max_u64(pass->end_time, capture->start_time);
	capture->drained = pass->is_last;
	capture->summary.wakeups += pass->batches.count > 0;
	capture->in_round = capture->options.endless;
	if (merge__add_pass(capture->merge, pass, err))
		return -1;
	return capture->drained ? merge__close(capture->merge, &capture->samplers, err) : 0;
}

static int finish(struct capture *capture, struct error *err)
{
	capture->finished = true;
	capture->summary.lost = merge__lost(capture->merge);
	capture->summary.aux_branches = capture->aux.branches;
	capture->summary.aux_truncations = capture->aux.truncations;
	capture->summary.aux_snapshots = capture->aux.snapshots;
	capture_hooks__for_each(capture->options.hooks, hook, stopped) {
		if (hook->stopped(hook, capture, err))
			return -1;
	}
	recording__set_fact(capture->source.recording, FACT_UNFINISHED, 0);
	/* The file is whole before we wait for a command, which may take long to end. */
	if (flush(capture, err))
		return -1;
	workload__finish(capture->workload, &capture->summary.workload);
	capture_hooks__for_each(capture->options.hooks, hook, finished)
		hook->finished(hook, &capture->summary.workload);
	if (capture->collector)
		collector__finish(capture->collector);
	if (flush(capture, err))
		return -1;
	if (capture->writer)
		writer__sizes(capture->writer, &capture->summary.bytes,
			      &capture->summary.file_bytes);
	return 0;
}

static int deliver(struct capture *capture, const struct record *record, struct error *err)
{
	struct recording *recording = capture->source.recording;

	if (record->header->type == PERF_RECORD_SAMPLE) {
		if (!capture->summary.samples++)
			recording->first_sample_time = record->time;
		recording->last_sample_time = record->time;
	}
	capture->in_round = record->header != &finished_round;
	if (capture->aux.writer)
		return aux_writer__add(&capture->aux, record, err) ?: 1;
	if (capture->writer &&
	    writer__add(capture->writer, record->header, record->header->size, err))
		return lose_output(capture, err) ?: 1;
	return 1;
}

static int next_record(struct source *source, struct record *record, struct error *err)
{
	struct capture *capture = container_of(source, struct capture, source);

	while (!capture->finished) {
		if (capture->stages ?
			    stages__next(capture->stages, capture->merge, record, &source->thread) :
			    merge__next(capture->merge, record))
			return deliver(capture, record, err);
		if (capture->in_round) {
			source->thread = NULL;
			*record =
				(struct record){ &finished_round, .pid = -1, .tid = -1, .cpu = -1 };
			return deliver(capture, record, err);
		}
		if (takes_snapshots(capture) && take_due_snapshot(capture, err))
			return -1;
		if (capture->drained)
			return finish(capture, err);
		if (capture->pass_time - capture->flush_time >= FLUSH_INTERVAL &&
		    flush(capture, err))
			return -1;
		if (take_pass(capture, err))
			return -1;
	}
	return 0;
}

static void sweep(struct source *source)
{
	struct capture *capture = container_of(source, struct capture, source);

	if (capture->stages)
		stages__sweep(capture->stages, capture->pass_time);
}

static void close_source(struct source *source)
{
	capture__delete(container_of(source, struct capture, source));
}

struct capture *capture__open(struct recording *recording, struct requests *requests,
			      const struct capture_options *options, struct notes *notes,
			      struct error *err)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->source = (struct source){
		.recording = recording,
		.live = true,
		.next = next_record,
		.update_facts = update_facts,
		.sweep = sweep,
		.close = close_source,
	};
	capture->options = *options;
	capture->notes = notes;
	capture->clock = CLOCK_MONOTONIC;
	if (!prepare(capture, requests, err))
		return capture;
	capture__delete(capture);
	return NULL;
}

static void switch_stacks(void *context, bool is_storm)
{
	const struct capture *capture = context;

	vec__for_each(&capture->samplers.list, counter) {
		if (lane_of(capture, live_events__recorded(capture->live, counter->event)) ==
			    LANE_STACKS &&
		    live_events__is_chosen(capture->live, counter->event))
			ioctl(counter->fd,
			      is_storm ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	}
}

static int watch_cpu(void *context, s32 cpu)
{
	struct capture *capture = context;
	int tracking = counters__renew(&capture->sideband.counters, cpu);
	int sampling = tracking < 0 ? -1 : counters__renew(&capture->samplers, cpu);

	if (sampling <= 0)
		return sampling ?: tracking;
	capture_hooks__for_each(capture->options.hooks, hook, renewed)
		hook->renewed(hook,
			      &(struct capture_parts){ &capture->samplers, capture->live, -1 });
	return 1;
}

static void adapt(void *context)
{
	struct capture *capture = context;

	hotplug__check(&capture->hotplug, false, watch_cpu, capture, capture->notes);
	if (capture->storm.event)
		storm_watch__look(&capture->storm, &capture->samplers, switch_stacks, capture);
	if (capture->live && !capture->storm.is_storm)
		live_events__apply_choice(capture->live, &capture->samplers);
}

static void note_stop(void *context)
{
	struct capture *capture = context;

	hotplug__check(&capture->hotplug, true, watch_cpu, capture, capture->notes);
	capture_hooks__for_each(capture->options.hooks, hook, stopping)
		hook->stopping(hook);
}

struct source *capture__start(struct capture *capture, struct error *err)
{
	const struct capture_options *options = &capture->options;
	sigset_t set = snapshot_signal();

	/* The command has been forked already, and our other threads have not yet been started. */
	if (takes_snapshots(capture))
		pthread_sigmask(SIG_BLOCK, &set, NULL);
	capture->drain = drain__new(
		&(struct drain_plan){
			.rings = &capture->rings,
			.workload = capture->workload,
			.samplers = &capture->samplers,
			.sideband = &capture->sideband.counters,
			.delay_ns = options->delay_ns,
			.interval_ms = options->interval_ms ?: INTERVAL_MS,
			.clock = capture->clock,
			.news_fd = capture->hotplug.fd,
			.between = adapt,
			.stopping = note_stop,
			.context = capture,
		},
		err);
	if (!capture->drain)
		return NULL;

	/* Tracking comes first, so that nothing falls between the description and the records. */
	counters__enable(&capture->sideband.counters);
	if (describe_present(capture, err))
		return NULL;
	capture->start_time = clock__now(capture->clock);
	capture->pass_time = capture->start_time;
	capture->flush_time = capture->start_time;
	if (!options->delay_ns)
		counters__enable(&capture->samplers);
	capture_hooks__for_each(options->hooks, hook, starting)
		hook->starting(hook);
	if (workload__start(capture->workload, err) || drain__start(capture->drain, err))
		return NULL;

	/* The old file gives way only once the command is known to run. */
	if (capture->writer && writer__start(capture->writer, err))
		return NULL;
	if (options->trace &&
	    aux_writer__start(&capture->aux, capture->writer, options->trace, &capture->rings, err))
		return NULL;
	return &capture->source;
}

int capture__record(struct capture *capture, struct error *err)
{
	struct source *source = capture__start(capture, err);
	struct record record;
	int more;

	if (!source)
		return -1;
	while ((more = next_record(source, &record, err)) > 0)
		;
	return more;
}

int capture__count(const struct capture *capture, const struct event *event, u64 *count,
		   struct error *err)
{
	struct count sum = {};

	vec__for_each(&capture->samplers.list, counter) {
		if (live_events__recorded(capture->live, counter->event) == event &&
		    counter__read(counter, &sum, err))
			return -1;
	}
	*count = sum.value;
	return 0;
}

const struct capture_summary *capture__summary(const struct capture *capture)
{
	return &capture->summary;
}

void capture__delete(struct capture *capture)
{
	if (!capture)
		return;
	drain__delete(capture->drain);
	if (capture->workload)
		workload__delete(capture->workload);
	if (capture->writer)
		writer__delete(capture->writer);
	aux_writer__exit(&capture->aux);
	stages__delete(capture->stages);
	merge__delete(capture->merge);
	if (capture->collector)
		collector__delete(capture->collector);
	ring_set__exit(&capture->rings);
	sideband__exit(&capture->sideband);
	counters__close(&capture->samplers);
	hotplug__exit(&capture->hotplug);
	live_events__delete(capture->live);
	capture_hooks__destroy(capture->options.hooks);
	free(capture);
}
