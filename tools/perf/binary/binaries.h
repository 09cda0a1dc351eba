/* SPDX-License-Identifier: GPL-2.0-only */
/* The binaries of one recording, each known once. */
#ifndef FAULTLINE_BINARY_BINARIES_H
#define FAULTLINE_BINARY_BINARIES_H

#include "binary/binary.h"
#include "event/record.h"

/* All zeroes gives the defaults. */
struct binaries_options {
	const char *symfs; /* a folder to look in instead of the root */
	const char *kallsyms;
	const char *guest_kallsyms;
	const char *vmlinux;
	bool mangled; /* leave C++ and Rust names as they are */
	bool unopened; /* no names are wanted, and reading a binary would change the page cache */
	bool force; /* read perf map and jitdump files that belong to another user */
	char debuginfod[1024]; /* the servers to fetch missing files from; empty to ask none */
};

/* With @live, a file may also be reached through the process that maps it. */
struct binaries *binaries__new(const struct recording *recording,
			       const struct binaries_options *options, bool live,
			       struct notes *notes);
void binaries__delete(struct binaries *binaries);

/*
 * The binary behind a mapping, never NULL. Call it for each executable mapping as it comes, with
 * the record's cpumode and time: the kernel's and modules' too, and a jitdump file's, which is how
 * that is found. Anonymous executable memory gives the process's JIT binary, /tmp/perf-PID.map.
 */
struct binary *binaries__for_mapping(struct binaries *binaries, const struct mmap_record *mmap,
				     u32 cpumode, u64 time);

/* The kernel, also for a recording that has no mapping of it. */
struct binary *binaries__kernel(struct binaries *binaries);

/* The first record that mapped it. */
const struct mmap_record *binary__mapping(const struct binary *binary);

/* True where a place in the binary is the address itself. */
bool binary__is_absolute(const struct binary *binary);

/* Returns true for a file that can be run, as opposed to a library. */
bool binary__is_program(struct binary *binary);

/* True for JIT code, where one address can hold different functions in turn. */
bool binary__is_jit(const struct binary *binary);

/* The place in a JIT binary of what @address held at @time. Different code gets different places. */
u64 binary__jit_offset(struct binary *binary, u64 address, u64 time);

/*
 * Adds the files that have been used so far to an archive, with their debug files. Afterwards the
 * binaries have no lines.
 */
void binaries__pack(struct binaries *binaries, struct archive_writer *writer);

/* Fails unless files can be fetched. @urls is NULL for those of the environment. */
int binaries_options__use_debuginfod(struct binaries_options *options, const char *urls,
				     struct error *err);

/* Deletes the binaries that binary__keep() has not been given since the last sweep. */
void binaries__sweep(struct binaries *binaries);
void binary__keep(struct binary *binary);

#endif /* FAULTLINE_BINARY_BINARIES_H */
