/* Apart from the rest, because libiberty declares allocators under the same names as ours. */
#ifndef FAULTLINE_BINARY_DEMANGLE_H
#define FAULTLINE_BINARY_DEMANGLE_H

/* A C++ or Rust name without its parameters, to be freed. NULL if @name is neither. */
char *demangle(const char *name);

#endif /* FAULTLINE_BINARY_DEMANGLE_H */
