// SPDX-License-Identifier: GPL-2.0-only
#include "watch/watch.h"

#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "watch/incident_file.h"

/* An incident is over when no limit has been exceeded for this long. Its recording ends then too. */
#define AFTERMATH (3 * NSEC_PER_SEC)

/* One that goes on for longer than this is recorded no further. */
#define LONGEST_INCIDENT (60 * NSEC_PER_SEC)

#define SWEEP_INTERVAL (5 * NSEC_PER_SEC)

/* The history must leave a recording room for its aftermath, and that room for the binaries. */
#define HISTORY_PART_OF_FOLDER 4

struct watch {
	struct watch_options *options;
	struct notes *notes;
	struct quick_sink quick;
	struct server *server; /* or NULL */
	struct profiles *profiles;
	struct trigger trigger;
	struct open_binaries binaries;

	struct source *source;
	struct resolver *resolver;
	struct fault_meter *meter;
	struct history *history;
	struct metrics *metrics;
	u64 now, step_time, sweep_time;
	u64 lost;

	struct incident_file file;
	u64 incident_start, incident_end; /* the latter is 0 between incidents */
};

static void take_quick(void *context, const struct quick_faults *quick)
{
	struct watch *watch = context;

	trigger__add_quick(&watch->trigger, quick);
	metrics__add_quick(watch->metrics, quick);
}

static void ignore(int signal __maybe_unused)
{
}

struct watch *watch__new(struct watch_options *options, struct notes *notes, struct error *err)
{
	struct watch *watch = xcalloc(1, sizeof(*watch));

	/* Unlike SIG_IGN, a handler is not passed on to the command. */
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = ignore, .sa_flags = SA_RESTART },
		  NULL);
	watch->options = options;
	watch->notes = notes;
	watch->quick = (struct quick_sink){ min_u64(METRICS_FIRST_BOUND,
						    trigger__threshold(&options->triggers)),
					    take_quick, watch };
	watch->profiles = profiles__new();
	trigger__init(&watch->trigger, &options->triggers);
	open_binaries__init(&watch->binaries, notes);
	if (!folder__open(&options->folder, err) &&
	    (!options->listen || (watch->server = server__new(options->listen, err))))
		return watch;
	watch__delete(watch);
	return NULL;
}

void watch__delete(struct watch *watch)
{
	if (!watch)
		return;
	profiles__stop(watch->profiles);
	server__delete(watch->server);
	profiles__delete(watch->profiles);
	incident_file__exit(&watch->file);
	metrics__delete(watch->metrics);
	history__delete(watch->history);
	open_binaries__exit(&watch->binaries);
	trigger__exit(&watch->trigger);
	folder__close(&watch->options->folder);
	free(watch);
}

const struct quick_sink *watch__quick_sink(const struct watch *watch)
{
	return &watch->quick;
}

static sigset_t request_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	return set;
}

void watch__take_signal(void)
{
	sigset_t set = request_signal();

	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static struct clip_plan plan_clip(const struct watch *watch)
{
	return (struct clip_plan){ .recording = watch->source->recording,
				   .history = watch->history,
				   .now = watch->now,
				   .notes = watch->notes };
}

static void begin_incident(struct watch *watch, const char *reason)
{
	watch->incident_start = watch->now;
	incident_file__begin(&watch->file, &watch->options->folder, watch->metrics,
			     plan_clip(watch), reason);
}

static void check_limits(struct watch *watch, bool step_is_over)
{
	const struct fault_limit *limit = trigger__check(&watch->trigger, step_is_over);

	if (limit && !watch->incident_end)
		begin_incident(watch, limit->text);
	if (limit)
		watch->incident_end = watch->now + AFTERMATH;
}

static void check_signal(struct watch *watch)
{
	sigset_t set = request_signal();

	if (sigtimedwait(&set, NULL, &(struct timespec){}) < 0)
		return;
	if (!watch->file.clip)
		begin_incident(watch, "SIGUSR2");
	watch->incident_end = watch->now + AFTERMATH;
}

static void follow_incident(struct watch *watch)
{
	if (watch->now >= watch->incident_end)
		watch->incident_end = 0;
	if (!watch->file.clip)
		return;
	folder__make_room(&watch->options->folder, 0);
	if (!watch->incident_end || clip__is_full(watch->file.clip) ||
	    watch->now - watch->incident_start >= LONGEST_INCIDENT)
		incident_file__end(&watch->file, watch->now, &watch->binaries);
}

static void take_stall(void *context, const struct incident *stall)
{
	struct watch *watch = context;

	trigger__add_stall(&watch->trigger, stall);
	metrics__add_stall(watch->metrics, stall);
	check_limits(watch, false);
}

static void take_faults(struct watch *watch)
{
	for (const struct fault *fault; (fault = fault_meter__next(watch->meter));) {
		trigger__add_fault(&watch->trigger, fault->duration_ns,
				   fault->result == PERF_FAULT_RESULT_MAJOR);
		metrics__add_fault(watch->metrics, fault);
		check_limits(watch, false);
	}
}

static void take_record(struct watch *watch, const struct item *item)
{
	watch->now = max_u64(watch->now, item->record.time);
	history__add(watch->history, &item->record);
	open_binaries__take(&watch->binaries, item);
	profiles__add(watch->profiles, &item->record);
	if (watch->file.clip)
		clip__add(watch->file.clip, &item->record);
	fault_meter__take(watch->meter, item);
	take_faults(watch);
}

struct living {
	struct table pids;
	u64 since;
};

static void note_living(void *context, const struct thread *thread)
{
	*(bool *)table__get(&((struct living *)context)->pids, &(u64){ thread->pid }, NULL) = true;
}

static bool is_of_the_dead(void *context, const char *fact)
{
	const struct living *living = context;
	u64 since;
	s32 pid;

	return sscanf(fact, "program %d@%llu", &pid, &since) == 2 && since < living->since &&
	       !table__find(&living->pids, &(u64){ pid });
}

/* What an open recording needs stays until that is finished. */
static void sweep(struct watch *watch)
{
	struct machine *machine = history__machine(watch->history);
	struct living living = { .since = history__start(watch->history) };

	watch->sweep_time = watch->now;
	fault_meter__forget(watch->meter);
	resolver__sweep(watch->resolver, &(struct survivors){});
	machine__sweep(machine);
	if (watch->file.clip)
		return;
	open_binaries__sweep(&watch->binaries, machine,
			     min_u64(living.since, profiles__start(watch->profiles)));
	table__init(&living.pids, sizeof(u64), sizeof(bool));
	threads__visit(machine->threads, note_living, &living);
	recording__drop_facts(watch->source->recording, is_of_the_dead, &living);
	table__exit(&living.pids);
}

static void count_losses(struct watch *watch)
{
	u64 more = excess(fault_meter__coverage(watch->meter).lost, watch->lost);

	watch->lost += more;
	trigger__add_lost(&watch->trigger, more);
	metrics__count(watch->metrics, COUNT_LOST_FAULTS, more);
}

static void step(struct watch *watch)
{
	watch->step_time = watch->now;
	watch->source->update_facts(watch->source);
	count_losses(watch);
	metrics__publish(watch->metrics, watch->now);
	check_limits(watch, true);
	trigger__step(&watch->trigger);
	history__advance(watch->history, watch->now);
	follow_incident(watch);
	if (watch->now - watch->sweep_time >= SWEEP_INTERVAL)
		sweep(watch);
}

/* The capture is about to wait for more records. */
static void rest(struct watch *watch)
{
	struct clip_plan plan;

	watch->now = max_u64(watch->now, clock__now(CLOCK_MONOTONIC));
	check_signal(watch);
	if (watch->now - watch->step_time >= TRIGGER_STEP)
		step(watch);
	if (!watch->server)
		return;
	plan = plan_clip(watch);
	plan.present = resolver__machine(watch->resolver);
	profiles__advance(watch->profiles, plan, &watch->binaries);
	server__enforce_deadlines(watch->server);
}

static int start(struct watch *watch, struct error *err)
{
	const struct fault_coverage coverage = fault_meter__coverage(watch->meter);
	const struct watch_options *options = watch->options;

	watch->now = watch->step_time = watch->sweep_time = clock__now(CLOCK_MONOTONIC);
	watch->metrics = metrics__new(watch->resolver, &coverage);
	watch->history =
		history__new(watch->source->recording, options->keep_ns,
			     options->folder.most_bytes / HISTORY_PART_OF_FOLDER, watch->notes);
	history__advance(watch->history, watch->now);
	fault_meter__tell_stalls(watch->meter, take_stall, watch);
	vec__for_each(&options->triggers, limit) {
		if (fault_limit__is_stall(limit) && !coverage.incidents)
			notes__warn(
				watch->notes,
				"%s will never trigger: only root or the series sees that stall.",
				limit->text);
	}
	if (watch->server && server__start(watch->server, watch->metrics, watch->profiles, err))
		return -1;
	watch_log("watching with %s%s%s", coverage.source->title,
		  watch->server ? ", and serving on http://" : "",
		  watch->server ? server__address(watch->server) : "");
	return 0;
}

int watch__run(struct watch *watch, struct source *source, struct resolver *resolver,
	       struct fault_meter *meter, struct error *err)
{
	struct item item;
	int more;

	watch->source = source;
	watch->resolver = resolver;
	watch->meter = meter;
	if (start(watch, err))
		return -1;
	while ((more = resolver__next(resolver, &item, err)) > 0) {
		if (item.record.header->type == PERF_RECORD_FINISHED_ROUND)
			rest(watch);
		else
			take_record(watch, &item);
	}
	fault_meter__finish(meter);
	take_faults(watch);
	check_signal(watch);
	check_limits(watch, true);
	if (watch->file.clip)
		incident_file__end(&watch->file, watch->now, &watch->binaries);
	return more;
}
