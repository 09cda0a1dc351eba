/*
 * Without privilege, a library that has been deleted can be reached only in the memory of a process
 * that maps it. That holds its build ID, its exported names and its call-frame information.
 */
#ifndef FAULTLINE_BINARY_SALVAGE_H
#define FAULTLINE_BINARY_SALVAGE_H

#include "event/record.h"

/* A file in memory, with the read-only parts of the ELF file and no sections. -1 on failure. */
int salvage__open(const struct mmap_record *mmap);

#endif /* FAULTLINE_BINARY_SALVAGE_H */
