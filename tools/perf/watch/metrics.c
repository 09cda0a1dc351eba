// SPDX-License-Identifier: GPL-2.0-only
#include "watch/metrics.h"

#include <pthread.h>

#include "base/version.h"
#include "host/cgroups.h"

/* The faults of any further cgroups are summed under one name, until one of these has been idle. */
#define MOST_CGROUPS 100
#define LONGEST_IDLE (900 * NSEC_PER_SEC)
#define OTHER_CGROUPS "[other]"
#define MOST_KNOWN_IDS 65536

static const u64 bounds_us[] = { 100,	 300,	 1000,	  3000,	   10000,   30000,
				 100000, 300000, 1000000, 3000000, 10000000 };

struct durations {
	u64 buckets[ARRAY_SIZE(bounds_us) + 1];
	u64 ns;
};

struct totals {
	struct durations by_cause[CAUSES];
	u64 wait_ns[WAITS];
	u64 stall_ns[STALL_INCIDENTS], stalls[STALL_INCIDENTS];
};

struct cgroup_totals {
	char *label; /* ready for between the quotes */
	u64 changed_at;
	struct totals totals;
};

/* These are faults whose cause is not yet settled. */
struct pending_key {
	u64 cgroup;
	const struct fault_case *fault_case;
};

struct pending {
	struct durations durations;
	u64 wait_ns[WAITS];
};

struct metrics {
	const struct resolver *resolver;
	const char *source;
	bool sees_stalls;
	struct table pending;
	struct table labels; /* from a cgroup's ID to its label, in @names */
	struct names names;
	u64 now;

	pthread_mutex_t lock; /* for the rest */
	VEC(struct cgroup_totals) cgroups;
	u64 counts[WATCH_COUNTS];
};

struct metrics *metrics__new(const struct resolver *resolver, const struct fault_coverage *coverage)
{
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));

	metrics->resolver = resolver;
	metrics->source = coverage->source->name;
	metrics->sees_stalls = coverage->incidents;
	table__init(&metrics->pending, sizeof(struct pending_key), sizeof(struct pending));
	table__init(&metrics->labels, sizeof(u64), sizeof(char *));
	pthread_mutex_init(&metrics->lock, NULL);
	return metrics;
}

void metrics__delete(struct metrics *metrics)
{
	if (!metrics)
		return;
	vec__for_each(&metrics->cgroups, cgroup)
		free(cgroup->label);
	vec__exit(&metrics->cgroups);
	table__exit(&metrics->pending);
	table__exit(&metrics->labels);
	names__exit(&metrics->names);
	pthread_mutex_destroy(&metrics->lock);
	free(metrics);
}

static void learn_path(void *context, u64 id, const char *path)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY, label __cleanup(out__exit) = OUT_MEMORY;
	struct metrics *metrics = context;

	out__text(&text, path);
	for (size_t i = 0; i < text.size; i++) {
		out__repeat(&label, '\\', text.bytes[i] == '\\' || text.bytes[i] == '"');
		out__char(&label, text.bytes[i]);
	}
	*(const char **)table__get(&metrics->labels, &id, NULL) =
		names__intern(&metrics->names, out__terminate(&label));
}

/* No record names a cgroup that has had only quick faults. */
static const char *find_label(struct metrics *metrics, u64 id)
{
	const char **known = table__find(&metrics->labels, &id), *path;

	if (known)
		return *known;
	if (metrics->labels.count > MOST_KNOWN_IDS) {
		table__exit(&metrics->labels);
		names__exit(&metrics->names);
		metrics->names = (struct names){};
	}
	if (id)
		cgroups__visit(learn_path, metrics);
	if (!table__find(&metrics->labels, &id)) {
		path = resolver__cgroup(metrics->resolver, id);
		learn_path(metrics, id, *path == '/' ? path : "[unknown]");
	}
	return *(const char **)table__get(&metrics->labels, &id, NULL);
}

static struct cgroup_totals *find_totals(struct metrics *metrics, const char *label)
{
	vec__for_each(&metrics->cgroups, cgroup) {
		if (!strcmp(cgroup->label, label))
			return cgroup;
	}
	return NULL;
}

/* Returns with the lock held. */
static struct totals *lock_totals(struct metrics *metrics, u64 id)
{
	const char *label = find_label(metrics, id);
	struct cgroup_totals *cgroup;

	pthread_mutex_lock(&metrics->lock);
	if (metrics->cgroups.count >= MOST_CGROUPS && !find_totals(metrics, label))
		label = OTHER_CGROUPS;
	cgroup = find_totals(metrics, label) ?: vec__add(&metrics->cgroups);
	cgroup->label = cgroup->label ?: xstrdup(label);
	cgroup->changed_at = metrics->now;
	return &cgroup->totals;
}

void metrics__add_fault(struct metrics *metrics, const struct fault *fault)
{
	struct pending *pending = table__get(
		&metrics->pending, &(struct pending_key){ fault->cgroup, fault->fault_case }, NULL);
	size_t bucket = 0;

	while (bucket < ARRAY_SIZE(bounds_us) &&
	       fault->duration_ns > bounds_us[bucket] * NSEC_PER_USEC)
		bucket++;
	pending->durations.buckets[bucket]++;
	pending->durations.ns += fault->duration_ns;
	for (int wait = 0; wait < WAITS; wait++)
		pending->wait_ns[wait] += fault->wait_ns[wait];
}

void metrics__add_quick(struct metrics *metrics, const struct quick_faults *quick)
{
	struct totals *totals = lock_totals(metrics, quick->cgroup);

	totals->by_cause[quick->cause].buckets[0] += quick->count;
	totals->by_cause[quick->cause].ns += quick->ns;
	totals->wait_ns[WAIT_RUNNING] += quick->ns;
	pthread_mutex_unlock(&metrics->lock);
}

void metrics__add_stall(struct metrics *metrics, const struct incident *stall)
{
	struct totals *totals = lock_totals(metrics, stall->cgroup);

	totals->stalls[stall->kind]++;
	totals->stall_ns[stall->kind] += stall->ns;
	pthread_mutex_unlock(&metrics->lock);
}

void metrics__count(struct metrics *metrics, enum watch_count which, u64 more)
{
	pthread_mutex_lock(&metrics->lock);
	metrics->counts[which] += more;
	pthread_mutex_unlock(&metrics->lock);
}

static void settle(struct metrics *metrics, const struct pending_key *key,
		   const struct pending *pending)
{
	struct verdict verdict = fault_case__judge(key->fault_case);
	struct totals *totals = lock_totals(metrics, key->cgroup);
	struct durations *durations = &totals->by_cause[verdict.cause];

	for (size_t i = 0; i < ARRAY_SIZE(durations->buckets); i++)
		durations->buckets[i] += pending->durations.buckets[i];
	durations->ns += pending->durations.ns;
	for (int wait = 0; wait < WAITS; wait++)
		totals->wait_ns[verdict__wait(&verdict, wait)] += pending->wait_ns[wait];
	pthread_mutex_unlock(&metrics->lock);
}

/* A cgroup's series end only to make way for others, since a rare stall needs them to be there. */
static void drop_idle(struct metrics *metrics)
{
	size_t kept = 0;

	pthread_mutex_lock(&metrics->lock);
	if (metrics->cgroups.count >= MOST_CGROUPS) {
		vec__for_each(&metrics->cgroups, cgroup) {
			if (metrics->now - cgroup->changed_at > LONGEST_IDLE)
				free(cgroup->label);
			else
				metrics->cgroups.items[kept++] = *cgroup;
		}
		metrics->cgroups.count = kept;
	}
	pthread_mutex_unlock(&metrics->lock);
}

void metrics__publish(struct metrics *metrics, u64 now)
{
	const struct pending *pending;

	metrics->now = now;
	table__for_each(&metrics->pending, pending)
		settle(metrics, table__key(&metrics->pending, pending), pending);
	table__exit(&metrics->pending);
	drop_idle(metrics);
}

static void print_heading(struct out *out, const char *name, const char *type, const char *help)
{
	out__format(out, "# HELP faultline_%s %s\n# TYPE faultline_%s %s\n", name, help, name,
		    type);
}

/* This leaves the labels open. */
static void begin_series(struct out *out, const char *name, const struct cgroup_totals *cgroup,
			 const char *label, const char *value)
{
	out__format(out, "faultline_%s{cgroup=\"%s\",%s=\"%s\"", name, cgroup->label, label, value);
}

static void end_with_seconds(struct out *out, u64 ns)
{
	out__format(out, "} %llu.%09llu\n", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

static void print_histogram(struct out *out, const struct cgroup_totals *cgroup, u8 cause)
{
	const struct durations *durations = &cgroup->totals.by_cause[cause];
	const char *name = fault_cause__name(cause);
	u64 count = 0;

	if (!memcmp(durations, &(struct durations){}, sizeof(*durations)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(durations->buckets); i++) {
		count += durations->buckets[i];
		begin_series(out, "fault_seconds_bucket", cgroup, "cause", name);
		if (i < ARRAY_SIZE(bounds_us))
			out__format(out, ",le=\"%g\"} %llu\n", (double)bounds_us[i] / 1e6, count);
		else
			out__format(out, ",le=\"+Inf\"} %llu\n", count);
	}
	begin_series(out, "fault_seconds_sum", cgroup, "cause", name);
	end_with_seconds(out, durations->ns);
	begin_series(out, "fault_seconds_count", cgroup, "cause", name);
	out__format(out, "} %llu\n", count);
}

static void print_faults(const struct metrics *metrics, struct out *out)
{
	print_heading(out, "fault_seconds", "histogram", "How long page faults took.");
	vec__for_each(&metrics->cgroups, cgroup) {
		for (int cause = 0; cause < CAUSES; cause++)
			print_histogram(out, cgroup, cause);
	}
	print_heading(out, "wait_seconds_total", "counter", "Where the time in page faults went.");
	vec__for_each(&metrics->cgroups, cgroup) {
		for (int wait = 0; wait < WAITS; wait++) {
			begin_series(out, "wait_seconds_total", cgroup, "wait", wait__name(wait));
			end_with_seconds(out, cgroup->totals.wait_ns[wait]);
		}
	}
}

static void print_stalls(const struct metrics *metrics, struct out *out)
{
	print_heading(out, "stall_seconds_total", "counter", "The time in stalls outside faults.");
	vec__for_each(&metrics->cgroups, cgroup) {
		for (int kind = 0; kind < STALL_INCIDENTS; kind++) {
			begin_series(out, "stall_seconds_total", cgroup, "stall",
				     incident_kind__name(kind));
			end_with_seconds(out, cgroup->totals.stall_ns[kind]);
		}
	}
	print_heading(out, "stalls_total", "counter", "The number of stalls outside faults.");
	vec__for_each(&metrics->cgroups, cgroup) {
		for (int kind = 0; kind < STALL_INCIDENTS; kind++) {
			begin_series(out, "stalls_total", cgroup, "stall",
				     incident_kind__name(kind));
			out__format(out, "} %llu\n", cgroup->totals.stalls[kind]);
		}
	}
}

/* A source that cannot see the other stalls has no series for them, rather than zeroes. */
void metrics__print(struct metrics *metrics, struct out *out)
{
	static const struct {
		const char *name, *help;
	} counts[WATCH_COUNTS] = {
		[COUNT_LOST_FAULTS] = { "lost_faults_total",
					"The faults that are in no other series." },
		[COUNT_RECORDINGS] = { "recordings_total", "The recordings that were written." },
		[COUNT_FAILED_RECORDINGS] = { "failed_recordings_total",
					      "The recordings that could not be written." },
	};

	pthread_mutex_lock(&metrics->lock);
	print_heading(out, "info", "gauge", "The version of Faultline, and its source of faults.");
	out__format(out, "faultline_info{version=\"" FAULTLINE_VERSION "\",source=\"%s\"} 1\n",
		    metrics->source);
	print_faults(metrics, out);
	if (metrics->sees_stalls)
		print_stalls(metrics, out);
	for (int i = 0; i < WATCH_COUNTS; i++) {
		print_heading(out, counts[i].name, "counter", counts[i].help);
		out__format(out, "faultline_%s %llu\n", counts[i].name, metrics->counts[i]);
	}
	pthread_mutex_unlock(&metrics->lock);
}
