/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a recording says apart from its records. */
#ifndef FAULTLINE_PERFDATA_RECORDING_H
#define FAULTLINE_PERFDATA_RECORDING_H

#include "event/build_id.h"
#include "event/event.h"
#include "perfdata/archive.h"
#include "perfdata/facts.h"
#include "perfdata/trace_index.h"

struct recorded_binary {
	char *path;
	struct build_id id;
	u16 cpumode;
	s32 pid; /* the machine: -1 for the host */
};

/* A number that Faultline saves in its own feature section. */
struct recorded_fact {
	char *name;
	u64 value;
};

/* A feature section as it was read, for those that only the header listing takes apart. */
struct recorded_feature {
	u32 bit;
	void *bytes;
	size_t size;
};

/* How the file that was read is laid out. */
struct recorded_file {
	const char *name;
	bool pipe;
	bool swapped; /* it has the other byte order */
	u32 version;
	u64 data_offset, data_size;
	int fd; /* open for as long as the reader is */
	struct archive archive;
	struct trace_index trace;

	VEC(struct recorded_feature) features;
	struct table tracepoint_names; /* from an ID to a char *, as older files give them */
};

/* It owns every string. NULL or 0 means that the recording does not say. */
struct recording {
	struct events events;
	char *hostname, *os_release, *version;
	char *arch; /* as uname gives it */
	char *cpu_description, *cpu_id;
	u32 cpus_online, cpus_available;
	u64 total_memory_kb;
	VEC(char *) command_line;
	VEC(struct recorded_binary) binaries;
	u64 first_sample_time, last_sample_time;
	VEC(struct recorded_fact) facts;
	struct table binary_keys, fact_keys; /* from a hash to an index */
	struct table binary_paths, binary_fingerprints; /* the same, for the first that has it */
	u64 modified_ns; /* when the file that was read was last written, since 1970; 0 for a pipe */
	struct recorded_file file;
};

void recording__init(struct recording *recording);
void recording__exit(struct recording *recording);

/* Copies @path. A binary that is already listed with the same ID is left alone. */
void recording__add_binary(struct recording *recording, const char *path, const struct build_id *id,
			   u16 cpumode);

/* The first binary that is listed with this path, or with an ID of this fingerprint; or NULL. */
const struct recorded_binary *recording__binary_at(const struct recording *recording,
						   const char *path);
const struct recorded_binary *recording__binary_with(const struct recording *recording,
						     u64 fingerprint);

void recording__set_fact(struct recording *recording, const char *name, u64 value);

/* Removes the facts for which @is_stale returns true. */
void recording__drop_facts(struct recording *recording,
			   bool (*is_stale)(void *context, const char *name), void *context);

bool recording__fact(const struct recording *recording, const char *name, u64 *value);

#endif /* FAULTLINE_PERFDATA_RECORDING_H */
