// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/recording.h"

#include <xxhash.h>

void recording__init(struct recording *recording)
{
	*recording = (struct recording){};
	events__init(&recording->events);
	table__init(&recording->binary_keys, sizeof(XXH128_hash_t), sizeof(u64));
	table__init(&recording->fact_keys, sizeof(XXH128_hash_t), sizeof(u64));
}

void recording__exit(struct recording *recording)
{
	events__exit(&recording->events);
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
	vec__for_each(&recording->facts, fact)
		free(fact->name);
	vec__exit(&recording->facts);
	table__exit(&recording->fact_keys);
	vec__for_each(&recording->file.features, feature)
		free(feature->bytes);
	vec__exit(&recording->file.features);
}

void recording__add_binary(struct recording *recording, const char *path, const struct build_id *id,
			   u16 cpumode)
{
	XXH128_hash_t key = XXH3_128bits_withSeed(path, strlen(path), XXH3_64bits(id, sizeof(*id)));
	bool added;
	u64 *index = table__get(&recording->binary_keys, &key, &added);

	if (!added)
		return;
	*index = recording->binaries.count;
	vec__push(&recording->binaries,
		  (struct recorded_binary){ xstrdup(path), *id, cpumode, -1 });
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
