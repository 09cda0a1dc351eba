/* SPDX-License-Identifier: GPL-2.0-only */
/* A PMU as sysfs describes it: its type, the bit fields of its config words, its named events. */
#ifndef FAULTLINE_REQUEST_PMU_H
#define FAULTLINE_REQUEST_PMU_H

#include "request/request.h"

struct pmu {
	const char *root; /* as in struct requests */
	const char *name;
};

/* Adds the names of the PMUs that match @glob. */
void pmu__list(const char *root, const char *glob, struct string_list *names);

/* Sets the request's type, and the CPUs that it is bound to. */
int pmu__prepare(const struct pmu *pmu, struct event_request *request, struct error *err);

/* True for the PMU of one kind of core, on a machine that may have several kinds. */
bool pmu__is_core_kind(const struct pmu *pmu);

/* Sets a field that the format folder names. */
int pmu__set_field(const struct pmu *pmu, const char *field, u64 value,
		   struct perf_event_attr *attr, struct error *err);

/* Returns the bits of attr.config that a field has, or 0 if the PMU lacks it. */
u64 pmu__field_bits(const struct pmu *pmu, const char *field);

/* Reads the number in a file below the PMU's folder, which is in this @base. Returns false if there is none. */
bool pmu__read_number(const struct pmu *pmu, const char *path, int base, u64 *number);

/* The same for a parameter of a kernel module, such as "kvm_intel/parameters/pt_mode". */
bool pmu__read_module_number(const struct pmu *pmu, const char *path, s64 *number);

/* The name of the PMU with this type, to be freed; or NULL. */
char *pmu__name_of(const char *root, u32 type);

/* How many address filters it takes. */
u64 pmu__filter_count(const struct pmu *pmu);

/* A sink is where a trace goes. Its file in the sinks folder holds the ID for config2. */
void pmu__list_sinks(const struct pmu *pmu, struct string_list *names);
int pmu__set_sink(const struct pmu *pmu, const char *name, struct perf_event_attr *attr,
		  struct error *err);
bool pmu__uses_sink(const struct pmu *pmu, const char *name, const struct perf_event_attr *attr);

void pmu__list_events(const struct pmu *pmu, struct string_list *names);

/*
 * The terms of a named event, in any case of letters, to be freed; NULL if there is none such.
 * If @request is given, it gets the event's unit and scale.
 */
char *pmu__event_terms(const struct pmu *pmu, const char *name, struct event_request *request);

#endif /* FAULTLINE_REQUEST_PMU_H */
