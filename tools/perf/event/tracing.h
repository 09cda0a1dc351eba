/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoint formats, and the fields of a sample's raw data, through libtraceevent. */
#ifndef FAULTLINE_EVENT_TRACING_H
#define FAULTLINE_EVENT_TRACING_H

#include "base/notes.h"
#include "event/sample.h"

struct tracepoint_field;

struct tracing *tracing__new(void);
void tracing__delete(struct tracing *tracing);

/* Takes a `format` file of the running kernel's, and keeps a copy for the recording's header. */
const struct tracepoint *tracing__add_format(struct tracing *tracing, const char *system,
					     const char *text, struct error *err);

/* The same for tracefs's events/header_page, events/header_event and printk_formats. */
void tracing__set_headers(struct tracing *tracing, const char *header_page,
			  const char *header_event, const char *printk_formats);

/* perf.data's tracing data: every format, and the headers. */
void tracing__encode(const struct tracing *tracing, struct out *out);

/* @notes hears of formats that turn out not to print, so it must outlive the printing. */
int tracing__decode(struct tracing *tracing, struct cursor bytes, struct notes *notes,
		    struct error *err);

/* Gives the name and start of the kernel function at *@address, or NULL: for %ps in a format. */
typedef char *(*tracing_resolver)(void *context, unsigned long long *address, char **module);
void tracing__set_resolver(struct tracing *tracing, tracing_resolver resolve, void *context);

const struct tracepoint *tracing__find(const struct tracing *tracing, u64 id);

u64 tracepoint__id(const struct tracepoint *tracepoint);
const char *tracepoint__system(const struct tracepoint *tracepoint);
const char *tracepoint__name(const struct tracepoint *tracepoint);

/* True if it is the one called "SYSTEM:NAME". @tracepoint may be NULL. */
bool tracepoint__is(const struct tracepoint *tracepoint, const char *name);

/* Prints a sample by the tracepoint's print format, as `perf script` does. */
void tracepoint__print(const struct tracepoint *tracepoint, const struct sample *sample,
		       struct out *out);

/* The fields after the common ones, by name or by position. NULL if there is none such. */
const struct tracepoint_field *tracepoint__field(const struct tracepoint *tracepoint,
						 const char *name);
const struct tracepoint_field *tracepoint__field_at(const struct tracepoint *tracepoint,
						    size_t index);
const char *tracepoint_field__name(const struct tracepoint_field *field);
const char *tracepoint_field__type(const struct tracepoint_field *field);

/* The least width of the field's column in a report. */
size_t tracepoint_field__width(const struct tracepoint_field *field);

/* False if the field is no number, or lies outside the sample's raw data. */
bool tracepoint_field__number(const struct tracepoint_field *field, const struct sample *sample,
			      u64 *value);

/* The same for one element of an array of numbers. */
bool tracepoint_field__element(const struct tracepoint_field *field, const struct sample *sample,
			       size_t index, u64 *value);

/* Prints a field's value, as `perf report --sort FIELD` does. */
void tracepoint_field__print(const struct tracepoint_field *field, const struct sample *sample,
			     struct out *out);

#endif /* FAULTLINE_EVENT_TRACING_H */
