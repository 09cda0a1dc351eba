// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/sort_keys.h"

#include "base/file.h"
#include "aggregate/trace_keys.h"
#include "process/variables.h"

/* The bit fields of struct perf_branch_entry. */
#define BRANCH_MISPREDICTED 1
#define BRANCH_PREDICTED 2
#define BRANCH_CYCLES(flags) ((flags) >> 4 & 0xffff)

/* Every reader has the same arguments, and few need them all. */
#define READER(name)                                                           \
	static union key_value name(struct key_store *store __maybe_unused,    \
				    const struct sort_key *key __maybe_unused, \
				    const struct observation *observation)

#define NUMBER(value) ((union key_value){ .number = (value) })
#define TEXT(value) ((union key_value){ .text = (value) })

void key_store__init(struct key_store *store, struct sites *sites,
		     const struct recording *recording, bool bare_symbols)
{
	*store = (struct key_store){ .sites = sites,
				     .recording = recording,
				     .bare_symbols = bare_symbols,
				     .scratch = OUT_MEMORY };
	table__init(&store->thread_names, sizeof(u64), sizeof(char *));
	table__init(&store->process_names, sizeof(u64), sizeof(char *));
	table__init(&store->data_places, sizeof(struct data_place), sizeof(struct data_place *));
}

void key_store__exit(struct key_store *store)
{
	sites__delete(store->sites);
	table__exit(&store->thread_names);
	table__exit(&store->process_names);
	table__exit(&store->data_places);
	arena__exit(&store->arena);
	out__exit(&store->scratch);
}

READER(read_comm)
{
	const char *comm = observation->thread->comm;

	if (comm != store->last_comm) {
		store->last_comm = comm;
		store->last_comm_copy = sites__intern(store->sites, comm);
	}
	return TEXT(store->last_comm_copy);
}

READER(read_thread)
{
	const struct thread *thread = observation->thread;
	u64 id = (u32)thread->tid;

	*(const char **)table__get(&store->thread_names, &id, NULL) = thread->comm;
	return NUMBER(id);
}

READER(read_process)
{
	const struct thread *thread = observation->thread;
	u64 id = (u32)thread->pid;
	const char **name = table__get(&store->process_names, &id, NULL);

	if (!*name || thread->tid == thread->pid)
		*name = thread->comm;
	return NUMBER(id);
}

READER(read_cpu)
{
	return NUMBER((u32)observation->item->record.cpu);
}

READER(read_context)
{
	enum context context =
		resolver__sample_context(sites__resolver(store->sites), observation->item);

	return TEXT(sites__intern(store->sites, context__name(context)));
}

READER(read_cgroup)
{
	return TEXT(
		sites__intern(store->sites, resolver__cgroup(sites__resolver(store->sites),
							     observation->item->sample.cgroup)));
}

READER(read_weight)
{
	return NUMBER(observation->item->sample.weight);
}

READER(read_data_address)
{
	return NUMBER(observation->item->sample.address);
}

/* The value is the variable and the offset in it, or else the address. */
READER(read_data_symbol)
{
	const struct item *item = observation->item;
	const struct space *space = item->thread->space;
	u64 address = item->sample.address;
	struct data_place place = { .address = address, .cpumode = PERF_RECORD_MISC_USER };
	const struct data_place **known;
	struct variable variable;

	if (space__find_variable(space, address, &variable)) {
		place.address = variable.start + variable.offset;
		place.symbol = variable.name;
		place.offset = variable.offset;
	} else if (!space__find(space, address)) {
		place.cpumode = record__cpumode(&item->record);
	}
	known = table__get(&store->data_places, &place, NULL);
	if (!*known)
		*known = memcpy(arena__alloc(&store->arena, sizeof(place)), &place, sizeof(place));
	return (union key_value){ .data = *known };
}

READER(read_data_object)
{
	const struct item *item = observation->item;
	const struct mapping *mapping = space__find(item->thread->space, item->sample.address);
	const char *name = mapping ? file__name(mapping->name) : UNKNOWN_NAME;

	return (union key_value){ .text = sites__intern(store->sites, name) };
}

READER(read_physical_address)
{
	return NUMBER(observation->item->sample.physical_address);
}

READER(read_page_size)
{
	return NUMBER(observation->item->sample.data_page_size);
}

READER(read_misprediction)
{
	u64 flags = observation->branch->flags;
	const char *answer = flags & BRANCH_PREDICTED ? "N" : "N/A";

	return TEXT(sites__intern(store->sites, flags & BRANCH_MISPREDICTED ? "Y" : answer));
}

READER(read_cycles)
{
	return NUMBER(BRANCH_CYCLES(observation->branch->flags));
}

static union key_value site_binary(struct sites *sites, struct site *site)
{
	return TEXT(sites__binary_name(sites, site));
}

static union key_value site_function(struct sites *sites __maybe_unused, struct site *site)
{
	return (union key_value){ .function = site->function };
}

static union key_value site_line(struct sites *sites, struct site *site)
{
	return TEXT(sites__source_line(sites, site));
}

static union key_value site_file(struct sites *sites, struct site *site)
{
	return TEXT(sites__locate(sites, site) ? site->file : sites__intern(sites, UNKNOWN_NAME));
}

static union key_value site_address(struct sites *sites, struct site *site)
{
	return NUMBER(resolver__frame(sites__resolver(sites), site->frame).address);
}

/* clang-format off */
#define RECORD_KEY(name_, header_, values, reader, ...) \
	{ name_, header_, &(values), KEY_RECORD, .of_observation = reader, __VA_ARGS__ }
#define THREAD_KEY(name_, header_, values, reader) \
	{ name_, header_, &(values), KEY_OBSERVATION, .of_observation = reader }
#define BRANCH_KEY(name_, header_, values, reader) \
	{ name_, header_, &(values), KEY_BRANCH, .of_observation = reader }
#define SITE_KEY(name_, header_, values, subject_, reader, width_) \
	{ name_, header_, &(values), subject_, .of_site = reader, .width = width_ }
#define NEEDS(field, flag) .needs = PERF_SAMPLE_##field, .record_flag = flag

/* A name may be cut short, and then means the first key that starts so. */
static const struct sort_key keys[] = {
	THREAD_KEY("pid", "    Pid:Command", thread_values, read_thread),
	THREAD_KEY("comm", "Command", name_values, read_comm),
	SITE_KEY("dso", "Shared Object", name_values, KEY_SITE, site_binary, 0),
	SITE_KEY("symbol", "Symbol", function_values, KEY_SITE, site_function, 0),
	THREAD_KEY("tid", "    Tid:Command", thread_values, read_thread),
	THREAD_KEY("tgid", "   Tgid:Command", process_values, read_process),
	RECORD_KEY("cpu", "CPU", cpu_values, read_cpu, NEEDS(CPU, "--sample-cpu")),
	SITE_KEY("srcline", "Source:Line", line_values, KEY_SITE, site_line, 0),
	SITE_KEY("srcfile", "Source File", line_values, KEY_SITE, site_file, 0),
	SITE_KEY("addr", "Address", address_values, KEY_SITE, site_address, 18),
	RECORD_KEY("local_weight", "Local Weight", local_weight_values, read_weight,
		   .width = 12, NEEDS(WEIGHT_TYPE, "-W")),
	RECORD_KEY("weight", "Weight", summed_weight_values, read_weight,
		   .width = 12, NEEDS(WEIGHT_TYPE, "-W")),
	RECORD_KEY("trace", "Trace output", line_values, trace_key__read_all),
	RECORD_KEY("daddr", "Data Address", address_values, read_data_address,
		   .width = 18, NEEDS(ADDR, "-d")),
	RECORD_KEY("symbol_daddr", "Data Symbol", data_values, read_data_symbol,
		   .width = 22, NEEDS(ADDR, "-d")),
	RECORD_KEY("dso_daddr", "Data Object", name_values, read_data_object,
		   NEEDS(ADDR, "-d")),
	RECORD_KEY("phys_daddr", "Data Physical Address", address_values, read_physical_address,
		   .width = 22, NEEDS(PHYS_ADDR, "--phys-data")),
	RECORD_KEY("data_page_size", "Data Page Size", size_values, read_page_size,
		   .width = 22, NEEDS(DATA_PAGE_SIZE, "--data-page-size")),
	RECORD_KEY("context", "Context", name_values, read_context),
	RECORD_KEY("cgroup", "Cgroup", name_values, read_cgroup, NEEDS(CGROUP, "--all-cgroups")),
	SITE_KEY("dso_from", "Source Shared Object", branch_binary_values, KEY_BRANCH_FROM,
		 site_binary, 0),
	SITE_KEY("dso_to", "Target Shared Object", branch_binary_values, KEY_BRANCH_TO,
		 site_binary, 0),
	SITE_KEY("symbol_from", "Source Symbol", function_values, KEY_BRANCH_FROM, site_function, 0),
	SITE_KEY("symbol_to", "Target Symbol", function_values, KEY_BRANCH_TO, site_function, 0),
	SITE_KEY("srcline_from", "From Source:Line", name_values, KEY_BRANCH_FROM, site_line, 0),
	SITE_KEY("srcline_to", "To Source:Line", name_values, KEY_BRANCH_TO, site_line, 0),
	BRANCH_KEY("mispredict", "Branch Mispredicted", name_values, read_misprediction),
	BRANCH_KEY("cycles", "Basic Block Cycles", cycles_values, read_cycles),
};
/* clang-format on */

const struct sort_key *sort_key__at(size_t index)
{
	return index < ARRAY_SIZE(keys) ? &keys[index] : NULL;
}

union key_value sort_key__value(const struct sort_key *key, struct key_store *store,
				const struct observation *observation)
{
	u32 frame;

	if (key->of_observation)
		return key->of_observation(store, key, observation);
	frame = key->subject == KEY_BRANCH_FROM ? observation->from_frame : observation->frame;
	return key->of_site(store->sites, sites__whole(store->sites, frame));
}

const struct sort_key *sort_key__named(const char *name)
{
	const struct sort_key *key = keys;

	while (strcmp(key->name, name) != 0)
		key++;
	return key;
}
