// SPDX-License-Identifier: GPL-2.0-only
#include "export/dimensions.h"

#include "base/numbering.h"
#include "faults/names.h"

static u32 dimension__add(struct dimension *dimension, const char *name, struct binary *binary)
{
	u32 number;

	if (numbering__get(&dimension->numbers, (size_t)name, (size_t)binary, &number))
		vec__push(&dimension->members,
			  { .name = name, .binary = binary, .places = EMPTY_AXIS });
	return number;
}

static int compare_members(const void *left, const void *right)
{
	const struct dimension_member *a = *(struct dimension_member *const *)left,
				      *b = *(struct dimension_member *const *)right;

	return compare_u64(b->value, a->value) ?: compare_u64((size_t)a, (size_t)b);
}

static void dimension__rank(struct dimension *dimension)
{
	VEC(struct dimension_member *) order = {};

	vec__for_each(&dimension->members, member)
		vec__push(&order, member);
	vec__sort(&order, compare_members);
	vec__for_each(&order, member) {
		(*member)->rank = dimension->by_rank.count;
		vec__push(&dimension->by_rank, *member - dimension->members.items);
	}
	vec__exit(&order);
}

static void dimension__exit(struct dimension *dimension)
{
	vec__exit(&dimension->members);
	vec__exit(&dimension->by_rank);
	table__exit(&dimension->numbers);
}

static u32 descend(struct dimensions *names, u32 caller, struct named_function function)
{
	u32 member = dimension__add(&names->functions, function.name, function.binary), number;

	names->functions.members.items[member].kind = box_kind__of(&function);
	if (numbering__get(&names->node_numbers, caller, member, &number))
		vec__push(&names->nodes, { caller, member, 0 });
	return number + 1;
}

static u32 find_node(struct dimensions *names, const struct traits *traits)
{
	struct profile *profile = names->profile;
	u32 node = descend(names, 0,
			   (struct named_function){ .name = profile__text(profile, traits->comm) });

	profile__walk(profile, &(struct profile_sum){ .frame = traits->frame,
						      .stack = traits->stack,
						      .truncated = traits->truncated });
	vec__for_each(&profile->calls, call)
		node = descend(names, node, profile->functions.items[call->function]);
	return node;
}

static u32 find_process(struct dimensions *names, const struct traits *traits)
{
	const char *const *sampled =
		table__find(&names->cube->process_names, &(u64){ traits->pid });
	char *name __autofree =
		xasprintf("%s/%d", traits->program ? traits->program->comm : *sampled, traits->pid);

	return dimension__add(&names->tables[PROCESSES], profile__text(names->profile, name), NULL);
}

static u32 find_cgroup(struct dimensions *names, u64 id)
{
	const char *name = id ? resolver__cgroup(names->profile->resolver, id) : UNKNOWN_NAME;

	return dimension__add(&names->tables[CGROUPS], profile__text(names->profile, name), NULL);
}

static u32 find_mapping(struct dimensions *names, const struct region *region)
{
	struct dimension *mappings = &names->tables[MAPPINGS];
	struct out name __cleanup(out__exit) = OUT_MEMORY;
	u32 number;

	if (region)
		fault_names__region(&name, region, names->faults->processes.count > 1);
	number = dimension__add(mappings, profile__text(names->profile, out__terminate(&name)),
				NULL);
	if (region) {
		const struct axis *places =
			table__find(&names->cube->places, &(u64){ (size_t)region });

		axis__cover(&mappings->members.items[number].places, *places, MOST_PLACES);
		mappings->members.items[number].is_file = region->kind == REGION_FILE;
	}
	return number;
}

static struct outcome judge(const struct traits *traits)
{
	struct verdict verdict = fault_case__judge(traits->fault_case);
	struct outcome outcome = { verdict.cause,
				   verdict__wait(&verdict, traits->part),
				   verdict__finding(&verdict, traits->part),
				   true,
				   true,
				   true,
				   0 };

	for (int part = 0; part < traits->part; part++) {
		if (!(traits->waits >> part & 1))
			continue;
		outcome.is_first = false;
		outcome.is_first_of_wait &= verdict__wait(&verdict, part) != outcome.wait;
		outcome.is_first_of_finding &= verdict__finding(&verdict, part) != outcome.finding;
	}
	return outcome;
}

static struct named_traits name_traits(struct dimensions *names, const struct traits *traits)
{
	struct named_traits named = { .is_used = traits->series == names->profile->series };

	if (!named.is_used)
		return named;
	named.node = find_node(names, traits);
	named.members[PROCESSES] = find_process(names, traits);
	named.members[CGROUPS] = find_cgroup(names, traits->cgroup);
	named.members[MAPPINGS] = find_mapping(names, traits->region);
	if (traits->fault_case)
		named.outcome = judge(traits);
	return named;
}

static void add_values(struct dimensions *names)
{
	struct call_node *nodes = names->nodes.items;
	const struct weight *weight;

	table__for_each(&names->cube->cells, weight) {
		const struct cell *cell = table__key(&names->cube->cells, weight);
		const struct named_traits *traits = &names->traits.items[cell->traits];
		u64 value = profile__value(names->profile, *weight);

		if (!traits->is_used)
			continue;
		nodes[traits->node].total += value;
		names->functions.members.items[nodes[traits->node].function].value += value;
		for (int i = 0; i < TABLE_DIMENSIONS; i++)
			names->tables[i].members.items[traits->members[i]].value += value;
	}
	for (size_t node = names->nodes.count - 1; node; node--)
		nodes[nodes[node].caller].total += nodes[node].total;
}

static void attach_row(struct dimension *dimension, u32 number, struct fault_row *row)
{
	struct dimension_member *member = &dimension->members.items[number];

	member->row = member->rows++ ? NULL : row;
}

/* With inlined functions, a function's own time is not that of its row. */
static void attach_rows(struct dimensions *names)
{
	struct profile *profile = names->profile;

	vec__for_each(&names->faults->by_mapping.list, row)
		attach_row(&names->tables[MAPPINGS], find_mapping(names, row->region), row);
	if (profile->inlines)
		return;
	vec__for_each(&names->faults->by_function.list, row) {
		const char *name = sites__whole(profile->sites, row->frame)->function->name;

		attach_row(&names->functions,
			   dimension__add(&names->functions, profile__text(profile, name),
					  row->function.binary),
			   row);
	}
}

void dimensions__init(struct dimensions *names, const struct cube *cube, struct profile *profile,
		      struct fault_summary *faults)
{
	*names = (struct dimensions){ .cube = cube, .profile = profile, .faults = faults };
	numbering__init(&names->functions.numbers);
	numbering__init(&names->node_numbers);
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		numbering__init(&names->tables[i].numbers);
	vec__push(&names->nodes,
		  { .function = dimension__add(&names->functions, profile__text(profile, "all"),
					       NULL) });
	vec__for_each(&cube->traits, traits)
		vec__push(&names->traits, name_traits(names, traits));
	add_values(names);
	if (faults)
		attach_rows(names);
	dimension__rank(&names->functions);
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		dimension__rank(&names->tables[i]);
}

void dimensions__exit(struct dimensions *names)
{
	dimension__exit(&names->functions);
	for (int i = 0; i < TABLE_DIMENSIONS; i++)
		dimension__exit(&names->tables[i]);
	vec__exit(&names->nodes);
	table__exit(&names->node_numbers);
	vec__exit(&names->traits);
}
