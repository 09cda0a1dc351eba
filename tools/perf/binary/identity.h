/* SPDX-License-Identifier: GPL-2.0-only */
/* What another tool needs in order to know a binary again. */
#ifndef FAULTLINE_BINARY_IDENTITY_H
#define FAULTLINE_BINARY_IDENTITY_H

#include "binary/binaries.h"

/* The recording's, or else that of the file that gives the names. It may be empty. */
struct build_id binary__build_id(struct binary *binary);

/* The same, but only if the recording has it. */
struct build_id binary__recorded_id(const struct binary *binary);

/* All zeroes for a kernel that no record has mapped. */
const struct mmap_record *binary__first_mapping(const struct binary *binary);

#endif /* FAULTLINE_BINARY_IDENTITY_H */
