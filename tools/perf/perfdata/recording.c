// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/recording.h"

#include <xxhash.h>

void recording__init(struct recording *recording)
{
	*recording = (struct recording){};
	events__init(&recording->events);
	table__init(&recording->binary_keys, sizeof(XXH128_hash_t), sizeof(u64));
	table__init(&recording->binary_paths, sizeof(XXH128_hash_t), sizeof(u64));
	table__init(&recording->binary_fingerprints, sizeof(u64), sizeof(u64));
	table__init(&recording->file.tracepoint_names, sizeof(u64), sizeof(char *));
	table__init(&recording->fact_keys, sizeof(XXH128_hash_t), sizeof(u64));
}

void recording__exit(struct recording *recording)
{
	trace_index__exit(&recording->file.trace);
	char **name;

	events__exit(&recording->events);
	archive__exit(&recording->file.archive);
	free(recording->hostname);
	free(recording->os_release);
	free(recording->version);
	free(recording->arch);
	free(recording->cpu_description);
	free(recording->cpu_id);
	vec__for_each(&recording->command_line, word)
		free(*word);
	vec__exit(&recording->command_line);
	vec__for_each(&recording->binaries, binary)
		free(binary->path);
	vec__exit(&recording->binaries);
	table__exit(&recording->binary_keys);
	table__exit(&recording->binary_paths);
	table__exit(&recording->binary_fingerprints);
	vec__for_each(&recording->facts, fact)
		free(fact->name);
	vec__exit(&recording->facts);
	table__exit(&recording->fact_keys);
	vec__for_each(&recording->file.features, feature)
		free(feature->bytes);
	vec__exit(&recording->file.features);
	table__for_each(&recording->file.tracepoint_names, name)
		free(*name);
	table__exit(&recording->file.tracepoint_names);
}

/* False if @key has an index already, which then stands. */
static bool index_once(struct table *table, const void *key, u64 index)
{
	bool added;
	u64 *kept = table__get(table, key, &added);

	if (added)
		*kept = index;
	return added;
}

void recording__add_binary(struct recording *recording, const char *path, const struct build_id *id,
			   u16 cpumode)
{
	XXH128_hash_t key = XXH3_128bits_withSeed(path, strlen(path), XXH3_64bits(id, sizeof(*id)));
	XXH128_hash_t path_key = XXH3_128bits(path, strlen(path));
	u64 fingerprint = build_id__fingerprint(id), index = recording->binaries.count;

	if (!index_once(&recording->binary_keys, &key, index))
		return;
	index_once(&recording->binary_paths, &path_key, index);
	index_once(&recording->binary_fingerprints, &fingerprint, index);
	vec__push(&recording->binaries,
		  (struct recorded_binary){ xstrdup(path), *id, cpumode, -1 });
}

const struct recorded_binary *recording__binary_at(const struct recording *recording,
						   const char *path)
{
	XXH128_hash_t key = XXH3_128bits(path, strlen(path));
	const u64 *index = table__find(&recording->binary_paths, &key);

	return index ? &recording->binaries.items[*index] : NULL;
}

const struct recorded_binary *recording__binary_with(const struct recording *recording,
						     u64 fingerprint)
{
	const u64 *index = table__find(&recording->binary_fingerprints, &fingerprint);

	return index ? &recording->binaries.items[*index] : NULL;
}

void recording__set_fact(struct recording *recording, const char *name, u64 value)
{
	XXH128_hash_t key = XXH3_128bits(name, strlen(name));
	bool added;
	u64 *index = table__get(&recording->fact_keys, &key, &added);

	if (added) {
		*index = recording->facts.count;
		vec__add(&recording->facts)->name = xstrdup(name);
	}
	recording->facts.items[*index].value = value;
}

bool recording__fact(const struct recording *recording, const char *name, u64 *value)
{
	XXH128_hash_t key = XXH3_128bits(name, strlen(name));
	const u64 *index = table__find(&recording->fact_keys, &key);

	if (index)
		*value = recording->facts.items[*index].value;
	return index;
}

void recording__drop_facts(struct recording *recording,
			   bool (*is_stale)(void *context, const char *name), void *context)
{
	typeof(recording->facts) old = recording->facts;

	recording->facts = (typeof(old)){};
	table__exit(&recording->fact_keys);
	vec__for_each(&old, fact) {
		if (!is_stale(context, fact->name))
			recording__set_fact(recording, fact->name, fact->value);
		free(fact->name);
	}
	vec__exit(&old);
}
