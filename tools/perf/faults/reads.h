/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * These are the parts of files that a run touched through its mappings, and had to have read from
 * storage. Reading them in beforehand spares another such run its major faults.
 */
#ifndef FAULTLINE_FAULTS_READS_H
#define FAULTLINE_FAULTS_READS_H

#include "aggregate/aggregator.h"
#include "faults/source/meter.h"

struct file_range {
	u64 start, end;
};

/* This is what one fault made usable. */
struct file_use {
	struct file_range range;
	u64 page, mapping_end; /* offsets; both are 0 if the fault is no part of a scan */
};

struct read_file {
	const char *path;
	u64 inode; /* or 0 */
	struct binary *binary; /* if the run executed it */
	u64 major, repeated; /* its major faults, and those in a window that had another */
	u64 first_repeat; /* the time of the first of the latter */
	u64 window_bytes; /* of the windows around those */
	u64 first_time; /* of a wait for it */
	VEC(struct file_use) used; /* until they have been merged */
	VEC(struct file_range) ranges; /* in order, and apart */
};

struct file_reads {
	VEC(struct read_file) files; /* in the order in which they were first waited for */
	u64 ranges, bytes; /* of them all */
	u64 page_size;
	struct table file_numbers, touches;
};

/* Runs an aggregator of faults to its end. The results point into its resolver. */
int file_reads__collect(struct file_reads *reads, struct aggregator *aggregator, struct error *err);

/* All zeroes is a list that was never collected. */
void file_reads__exit(struct file_reads *reads);

/* Prints "OFFSET LENGTH PATH" for each range. */
void file_reads__print(struct out *out, const struct file_reads *reads);

/* Tells the user what the list leaves out, and how much the run read without using it. */
void file_reads__note(const struct file_reads *reads, const struct aggregator *aggregator,
		      const struct fault_meter *meter, struct notes *notes);

#endif /* FAULTLINE_FAULTS_READS_H */
