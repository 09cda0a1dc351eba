// SPDX-License-Identifier: GPL-2.0-only
#include "faults/findings.h"

#include "faults/advice.h"

/* A run is incomplete if more faults than both of these are missing. */
#define MISSING_FAULTS 100
#define MISSING_PART 10

/* Time is negligible if it is less than this part of the run, and no one stall is this long. */
#define NEGLIGIBLE_PART 100
#define NOTICEABLE_STALL (10 * NSEC_PER_MSEC)

/* Where the whole is not negligible, a finding with this part of it gets advice however small. */
#define MAIN_PART 4

/* With fewer faults of one finding than this, a program has done little more than start. */
#define SMALL_PROGRAM_FAULTS 1000

struct case_sums {
	struct amount all;
	u64 max_ns;
	struct amount by_wait[WAITS];
	struct verdict verdict;
};

/* The subject is a frame with its stack, a region or a program. */
struct share_key {
	const struct fault_case *fault_case;
	u64 subject;
};

struct share {
	u64 wait_ns[WAITS];
};

struct header {
	struct fault_code code;
	u64 time;
};

struct program_share {
	u64 faults;
	u32 waits; /* a bit for each that took any time */
};

void findings__init(struct findings *findings)
{
	*findings = (struct findings){};
	table__init(&findings->by_case, sizeof(u64), sizeof(struct case_sums));
	table__init(&findings->by_code, sizeof(struct share_key), sizeof(struct share));
	table__init(&findings->by_region, sizeof(struct share_key), sizeof(struct share));
	table__init(&findings->headers, sizeof(u64), sizeof(struct header));
	table__init(&findings->by_program, sizeof(struct share_key), sizeof(struct program_share));
}

void findings__exit(struct findings *findings)
{
	vec__for_each(&findings->list, finding) {
		free(finding->evidence);
		free(finding->advice);
	}
	vec__exit(&findings->list);
	vec__exit(&findings->waits);
	vec__exit(&findings->incidents);
	vec__exit(&findings->blamed);
	table__exit(&findings->by_case);
	table__exit(&findings->by_code);
	table__exit(&findings->by_region);
	table__exit(&findings->by_program);
	table__exit(&findings->headers);
}

static void amount__add(struct amount *amount, struct amount more)
{
	amount->faults += more.faults;
	amount->ns += more.ns;
	amount->bytes += more.bytes;
	amount->distinct_bytes += more.distinct_bytes;
}

static void *get_share(struct table *table, const struct fault *fault, u64 subject)
{
	return table__get(table, &(struct share_key){ fault->fault_case, subject }, NULL);
}

/* A fault that has waited for an estimate of its stack comes after later ones. */
static void note_header(struct findings *findings, const struct fault *fault)
{
	bool added;
	struct header *header =
		table__get(&findings->headers, &(u64){ (size_t)fault->region }, &added);

	if (added || fault->start < header->time)
		*header = (struct header){ { fault->frame, fault->stack.id }, fault->start };
}

/* @incident is one more than a position, or 0. */
static void blame(struct findings *findings, u32 incident, u64 ns)
{
	if (!incident)
		return;
	while (findings->blamed.count < incident)
		vec__add(&findings->blamed);
	amount__add(&findings->blamed.items[incident - 1],
		    (struct amount){ .faults = 1, .ns = ns });
}

void findings__add(struct findings *findings, const struct fault *fault)
{
	struct case_sums *sums =
		table__get(&findings->by_case, &(u64){ (size_t)fault->fault_case }, NULL);
	struct share *code =
		get_share(&findings->by_code, fault, (u64)fault->stack.id << 32 | fault->frame);
	struct share *region = get_share(&findings->by_region, fault, (size_t)fault->region);
	struct amount amount = { 1, fault->duration_ns, fault->bytes,
				 fault->is_first ? fault->bytes : 0 };
	struct program_share *program =
		get_share(&findings->by_program, fault, (size_t)fault->program);

	findings->limited_cgroup = fault->limited_cgroup ?: findings->limited_cgroup;
	blame(findings, fault->release, fault->duration_ns);
	blame(findings, fault->holder.incident, fault->wait_ns[WAIT_LOCK]);
	amount__add(&sums->all, amount);
	sums->max_ns = max_u64(sums->max_ns, fault->duration_ns);
	for (u64 wait = 0, left = fault->duration_ns; left && wait < WAITS; wait++) {
		amount.ns = fault->wait_ns[wait];
		if (!amount.ns)
			continue;
		left -= amount.ns;
		amount__add(&sums->by_wait[wait], amount);
		code->wait_ns[wait] += amount.ns;
		region->wait_ns[wait] += amount.ns;
		program->waits |= 1U << wait;
	}
	program->faults++;
	if (fault->address - fault->region->start < ALLOCATOR_HEADER || fault->region->summed)
		note_header(findings, fault);
}

static const struct verdict *verdict_of(const struct findings *findings,
					const struct share_key *key)
{
	const struct case_sums *sums =
		table__find(&findings->by_case, &(u64){ (size_t)key->fault_case });

	return &sums->verdict;
}

/* A fault may give several of its waits to one finding, and must count there only once. */
static void add_case(struct findings *findings, const struct fault_case *judged,
		     const struct case_sums *sums)
{
	const struct verdict *verdict = &sums->verdict;
	struct amount parts[FINDINGS] = {};

	for (int wait = 0; wait < WAITS; wait++) {
		enum finding_id id = verdict__finding(verdict, wait);
		bool is_guess =
			verdict__wait(verdict, wait) != (enum wait)wait && verdict->waits_inferred;
		struct amount part = sums->by_wait[wait];
		u64 ns = parts[id].ns + part.ns;

		amount__add(&findings->waits.items[verdict__wait(verdict, wait)].amount, part);
		if (id == verdict->finding ? verdict->inferred : is_guess)
			findings->list.items[id].inferred_ns += part.ns;
		if (part.faults > parts[id].faults)
			parts[id] = part;
		parts[id].ns = ns;
	}
	vec__for_each(&findings->list, finding) {
		struct amount part = parts[finding->id];

		if (!part.faults)
			continue;
		amount__add(&finding->all, part);
		amount__add(&finding->by_pattern[judged->key.pattern], part);
		finding->max_ns = max_u64(finding->max_ns, min_u64(sums->max_ns, part.ns));
		if (judged->holder.tid)
			finding->holder = judged->holder;
	}
}

static void add_cases(struct findings *findings)
{
	struct case_sums *sums;

	table__for_each(&findings->by_case, sums) {
		const struct fault_case *judged =
			*(void *const *)table__key(&findings->by_case, sums);

		sums->verdict = fault_case__judge(judged);
		findings->page_size = cases__page_size(judged->owner);
		add_case(findings, judged, sums);
	}
}

/* These add up the time of each finding by some subject, to find the largest. */
struct total_key {
	u64 finding, first, second;
};

/* Returns the subject's time so far. */
static u64 add_total(struct table *totals, enum finding_id id, u64 first, u64 second, u64 ns)
{
	return *(u64 *)table__get(totals, &(struct total_key){ id, first, second }, NULL) += ns;
}

/* A program is small until its faults of this finding reach the limit, and then none of them count. */
static void count_small(struct finding *finding, struct table *totals, u64 program, u64 faults)
{
	u64 after = add_total(totals, finding->id, program, 0, faults), before = after - faults;

	if (after < SMALL_PROGRAM_FAULTS)
		finding->small_faults += faults;
	else if (before < SMALL_PROGRAM_FAULTS)
		finding->small_faults -= before;
}

static void add_programs(struct findings *findings)
{
	struct table seen __cleanup(table__exit);
	struct table faults __cleanup(table__exit);
	const struct program_share *share;

	table__init(&seen, sizeof(struct total_key), sizeof(u64));
	table__init(&faults, sizeof(struct total_key), sizeof(u64));
	table__for_each(&findings->by_program, share) {
		const struct share_key *key = table__key(&findings->by_program, share);
		const struct program *program = (const void *)(size_t)key->subject;

		count_small(&findings->list.items[verdict_of(findings, key)->finding], &faults,
			    key->subject, share->faults);
		for (int wait = 0; wait < WAITS; wait++) {
			struct finding *finding =
				&findings->list
					 .items[verdict__finding(verdict_of(findings, key), wait)];

			if (!(share->waits >> wait & 1) ||
			    add_total(&seen, finding->id, key->subject, 0, 1) > 1)
				continue;
			finding->programs++;
			finding->forks += program->forks;
			finding->children += program->forks + (program->origin == PROGRAM_FORKED);
			finding->execs +=
				program->child_execs +
				(program->origin == PROGRAM_FORKED && program->called_exec);
		}
	}
}

/* Tables are visited in no fixed order, so a tie must be broken by what does not change. */
static bool is_larger(u64 ns, u64 than_ns, u64 place, u64 than_place)
{
	return ns > than_ns || (ns == than_ns && place < than_place);
}

static u64 start_of(struct function function)
{
	return function.symbol ? function.symbol->start : 0;
}

/* @places has the time of each finding at each of the program's own frames. */
static void choose_frames(struct findings *findings, struct resolver *resolver,
			  const struct table *places)
{
	u64 most_ns[FINDINGS] = {};
	const u64 *ns;

	table__for_each(places, ns) {
		const struct total_key *key = table__key(places, ns);
		struct finding *finding = &findings->list.items[key->finding];
		struct function code = function__of(resolver, key->first);

		if (memcmp(&code, &finding->code, sizeof(code)) != 0 ||
		    !is_larger(*ns, most_ns[finding->id], key->first, finding->code_frame))
			continue;
		most_ns[finding->id] = *ns;
		finding->code_frame = key->first;
	}
}

static void add_code(struct findings *findings, struct resolver *resolver,
		     u64 allocator_ns[][ALLOCATORS])
{
	struct table totals __cleanup(table__exit), places __cleanup(table__exit);
	const struct share *share;

	table__init(&totals, sizeof(struct total_key), sizeof(u64));
	table__init(&places, sizeof(struct total_key), sizeof(u64));
	table__for_each(&findings->by_code, share) {
		const struct share_key *key = table__key(&findings->by_code, share);
		enum allocator allocator =
			allocator__of_code(function__of(resolver, (u32)key->subject));
		u32 frame = frame__find_own(resolver, (u32)key->subject, key->subject >> 32);
		struct function code = function__of(resolver, frame);

		for (int wait = 0; wait < WAITS; wait++) {
			enum finding_id id = verdict__finding(verdict_of(findings, key), wait);
			struct finding *finding = &findings->list.items[id];
			u64 ns = share->wait_ns[wait];

			if (!ns)
				continue;
			allocator_ns[id][allocator] += ns;
			add_total(&places, id, frame, 0, ns);
			ns = add_total(&totals, id, (size_t)code.binary, (size_t)code.symbol, ns);
			if (is_larger(ns, finding->code_ns, start_of(code),
				      start_of(finding->code))) {
				finding->code = code;
				finding->code_ns = ns;
			}
		}
	}
	choose_frames(findings, resolver, &places);
}

static void add_regions(struct findings *findings, struct resolver *resolver,
			u64 allocator_ns[][ALLOCATORS])
{
	struct table totals __cleanup(table__exit);
	const struct share *share;

	table__init(&totals, sizeof(struct total_key), sizeof(u64));
	table__for_each(&findings->by_region, share) {
		const struct share_key *key = table__key(&findings->by_region, share);
		const struct region *region = (const void *)(size_t)key->subject;
		const struct header *header = table__find(&findings->headers, &key->subject);
		enum allocator allocator =
			allocator__of_region(region, header ? &header->code : NULL, resolver);

		for (int wait = 0; wait < WAITS; wait++) {
			enum finding_id id = verdict__finding(verdict_of(findings, key), wait);
			struct finding *finding = &findings->list.items[id];
			u64 ns = share->wait_ns[wait];

			allocator_ns[id][allocator] += ns;
			ns = ns ? add_total(&totals, id, key->subject, 0, ns) : 0;
			if (ns && (!finding->region ||
				   is_larger(ns, finding->region_ns, region->start + region->offset,
					     finding->region->start + finding->region->offset))) {
				finding->region = region;
				finding->region_ns = ns;
			}
		}
	}
}

/* An allocator is named if its code or its memory had a good part of the time. */
static void name_allocator(struct finding *finding, const u64 by_code[], const u64 by_region[])
{
	u64 most = finding->all.ns / 4;

	for (int allocator = ALLOCATOR_UNKNOWN + 1; allocator < ALLOCATORS; allocator++) {
		u64 ns = max_u64(by_code[allocator], by_region[allocator]);

		if (ns > most) {
			most = ns;
			finding->allocator = allocator;
		}
	}
}

static int compare_incidents(const void *left, const void *right)
{
	const struct incident_sum *a = left, *b = right;

	return compare_u64(b->ns, a->ns)		     ?:
		       compare_u64(b->refaults, a->refaults) ?:
		       compare_u64(b->bytes, a->bytes)	     ?:
							       compare_u64(a->stack, b->stack);
}

/* A part of a run has only the releases and the holders that explain its own faults. */
static void list_incidents(struct findings *findings, const struct fault_coverage *coverage)
{
	for (size_t i = 0; i < coverage->incidents->list.count; i++) {
		struct amount blamed =
			i < findings->blamed.count ? findings->blamed.items[i] : (struct amount){};
		struct incident_sum sum = coverage->incidents->list.items[i];

		if (sum.kind > INCIDENT_HOLDER)
			sum.refaults = blamed.faults;
		else if (sum.kind == INCIDENT_HOLDER && coverage->filter)
			sum.ns = blamed.ns;
		if (sum.kind < STALL_INCIDENTS || !coverage->filter || blamed.faults)
			vec__push(&findings->incidents, sum);
	}
}

static void add_incidents(struct findings *findings, struct resolver *resolver,
			  const struct fault_coverage *coverage)
{
	list_incidents(findings, coverage);
	vec__sort(&findings->incidents, compare_incidents);
	vec__for_each(&findings->incidents, sum) {
		enum finding_id id = sum->kind < STALL_INCIDENTS  ? FINDING_POPULATE + sum->kind :
				     sum->kind == INCIDENT_HOLDER ? FINDING_LOCK :
								    FINDING_REFAULT;
		struct finding *finding = &findings->list.items[id];

		if (sum->kind < STALL_INCIDENTS) {
			finding->all.ns += sum->ns;
			finding->max_ns = max_u64(finding->max_ns, sum->max_ns);
			finding->stalls += sum->count;
			finding->io_throttled_ns += sum->io_ns;
		}
		if (finding->culprit)
			continue;
		finding->culprit = sum;
		finding->culprit_code =
			function__of(resolver, frame__find_own(resolver, sum->frame, sum->stack));
	}
	findings->list.items[FINDING_POPULATE].all.faults = coverage->incidents->faults;
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;

	return compare_u64(b->amount.ns, a->amount.ns) ?: compare_u64(a->wait, b->wait);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_u64(b->id >= FINDING_INCOMPLETE, a->id >= FINDING_INCOMPLETE) ?:
		       compare_u64(b->all.ns, a->all.ns)			     ?:
		       compare_u64(a->id, b->id);
}

static bool is_negligible(u64 ns, u64 max_ns, const struct fault_coverage *coverage)
{
	return ns <= fault_coverage__run_ns(coverage) / NEGLIGIBLE_PART &&
	       max_ns < NOTICEABLE_STALL;
}

/* Returns the finding about the whole run, or FINDINGS. Missing faults may have cost any time. */
static enum finding_id judge_run(struct findings *findings, const struct fault_coverage *coverage)
{
	struct finding *incomplete = &findings->list.items[FINDING_INCOMPLETE];
	struct finding *negligible = &findings->list.items[FINDING_NEGLIGIBLE];
	u64 missing = fault_coverage__missing(coverage);
	struct case_sums *sums;

	table__for_each(&findings->by_case, sums) {
		amount__add(&negligible->all, sums->all);
		negligible->max_ns = max_u64(negligible->max_ns, sums->max_ns);
	}
	for (int id = FINDING_POPULATE; id <= FINDING_THROTTLED; id++) {
		negligible->all.ns += findings->list.items[id].all.ns;
		negligible->max_ns = max_u64(negligible->max_ns, findings->list.items[id].max_ns);
	}
	incomplete->all.faults = missing;
	/* Where a program was hidden, there may be no count of its faults to go by. */
	findings->is_incomplete =
		(missing > MISSING_FAULTS &&
		 missing > (missing + coverage->all_faults + coverage->quick +
			    (coverage->incidents ? coverage->incidents->faults : 0)) /
				   MISSING_PART) ||
		(coverage->hidden_programs &&
		 (!coverage->all_faults || !coverage->invisible_is_known));
	if (findings->is_incomplete)
		return FINDING_INCOMPLETE;
	return is_negligible(negligible->all.ns + coverage->quick_ns, negligible->max_ns,
			     coverage) ?
		       FINDING_NEGLIGIBLE :
		       FINDINGS;
}

void findings__conclude(struct findings *findings, struct resolver *resolver,
			const struct fault_coverage *coverage)
{
	u64 by_code[FINDINGS][ALLOCATORS] = {}, by_region[FINDINGS][ALLOCATORS] = {};
	enum finding_id of_run;
	size_t kept = 0;
	u64 total_ns;

	for (int id = 0; id < FINDINGS; id++)
		vec__add(&findings->list)->id = id;
	for (int wait = 0; wait < WAITS; wait++)
		vec__add(&findings->waits)->wait = wait;
	add_cases(findings);
	vec__sort(&findings->waits, compare_waits);
	while (findings->waits.count && !vec__last(&findings->waits)->amount.ns)
		findings->waits.count--;
	add_programs(findings);
	add_code(findings, resolver, by_code);
	add_regions(findings, resolver, by_region);
	if (coverage->incidents)
		add_incidents(findings, resolver, coverage);
	of_run = judge_run(findings, coverage);
	total_ns = findings->list.items[FINDING_NEGLIGIBLE].all.ns;
	vec__for_each(&findings->list, finding) {
		if (finding->id >= FINDING_INCOMPLETE ? finding->id != of_run : !finding->all.ns)
			continue;
		if (findings->limited_cgroup)
			finding->limited_cgroup =
				resolver__cgroup(resolver, findings->limited_cgroup);
		name_allocator(finding, by_code[finding->id], by_region[finding->id]);
		finding->is_trivial =
			finding->id < FINDING_INCOMPLETE &&
			is_negligible(finding->all.ns, finding->max_ns, coverage) &&
			(of_run != FINDINGS || finding->all.ns < total_ns / MAIN_PART);
		finding__explain(finding, coverage, findings->page_size);
		findings->list.items[kept++] = *finding;
	}
	findings->list.count = kept;
	vec__sort(&findings->list, compare_findings);
}

static u64 share__total(const struct share *share)
{
	u64 ns = 0;

	for (int wait = 0; wait < WAITS; wait++)
		ns += share->wait_ns[wait];
	return ns;
}

void findings__visit_frames(const struct findings *findings,
			    void (*visit)(void *context, u32 frame, u8 cause, u64 ns),
			    void *context)
{
	const struct share *share;

	table__for_each(&findings->by_code, share) {
		const struct share_key *key = table__key(&findings->by_code, share);

		visit(context, (u32)key->subject, verdict_of(findings, key)->cause,
		      share__total(share));
	}
}

void findings__visit_regions(const struct findings *findings,
			     void (*visit)(void *context, const struct region *region, u8 cause,
					   u64 ns),
			     void *context)
{
	const struct share *share;

	table__for_each(&findings->by_region, share) {
		const struct share_key *key = table__key(&findings->by_region, share);

		visit(context, (const void *)(size_t)key->subject, verdict_of(findings, key)->cause,
		      share__total(share));
	}
}
