// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the records go. As with CoreSight, each sink has a file under sinks/ in
 * sysfs that holds its ID, and config2 takes that ID; 0 means "aux".
 */

#include <linux/device.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "swtrace.h"

enum {
	SINK_DEFAULT,
	SINK_AUX,
	SINK_SAMPLES,
};

struct aux_area {
	void **pages;
	unsigned long size;
	bool overwrite;
};

void *swtrace_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct aux_area *area = kmalloc_obj(*area);

	if (area) {
		area->pages = pages;
		area->size = (unsigned long)nr_pages << PAGE_SHIFT;
		area->overwrite = overwrite;
	}

	return area;
}

void swtrace_free_aux(void *aux)
{
	kfree(aux);
}

/* The area is a stream of bytes: a record may straddle a page, or the area's end. */
static void aux_copy(const struct aux_area *area, unsigned long head, const void *data, size_t size)
{
	while (size) {
		unsigned long offset = head & (area->size - 1);
		size_t part = min(size, PAGE_SIZE - offset_in_page(offset));

		memcpy(area->pages[offset >> PAGE_SHIFT] + offset_in_page(offset), data, part);
		head += part;
		data += part;
		size -= part;
	}
}

/* Each write is a transaction of its own, so a PERF_RECORD_AUX covers one task only. */
static bool aux_write(struct perf_event *event, const struct perf_branch_record *records, size_t nr)
{
	size_t size = nr * sizeof(*records);
	struct perf_output_handle handle;
	struct aux_area *area;
	bool fits;

	/* Several tasks on several CPUs would write at once, and an area takes one writer. */
	if (event->parent && event->cpu == -1)
		return true;

	area = perf_aux_output_begin(&handle, event);
	if (!area)
		return true;

	fits = area->overwrite || size <= handle.size;
	if (!fits) {
		size = rounddown(handle.size, sizeof(*records));
		perf_aux_output_flag(&handle, PERF_AUX_FLAG_TRUNCATED);
	}

	aux_copy(area, handle.head, records, size);
	if (area->overwrite)
		handle.head += size;

	/* The records before aux_head. Pairs with the reader's barrier after loading that. */
	smp_wmb();
	perf_aux_output_end(&handle, size);

	return fits;
}

/* The ring reports its own overflows, as lost samples. */
static bool samples_write(struct perf_event *event, const struct perf_branch_record *records,
			  size_t nr)
{
	perf_branch_drain(event, records, nr);
	return true;
}

const struct swtrace_sink *swtrace_sink_find(u64 id)
{
	static const struct swtrace_sink aux = { .write = aux_write };
	static const struct swtrace_sink samples = { .write = samples_write };

	switch (id) {
	case SINK_DEFAULT:
	case SINK_AUX:
		return &aux;
	case SINK_SAMPLES:
		return &samples;
	default:
		return NULL;
	}
}

static ssize_t aux_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%#x\n", SINK_AUX);
}
static DEVICE_ATTR_RO(aux);

static ssize_t samples_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%#x\n", SINK_SAMPLES);
}
static DEVICE_ATTR_RO(samples);

static struct attribute *sink_attrs[] = {
	&dev_attr_aux.attr,
	&dev_attr_samples.attr,
	NULL,
};

const struct attribute_group swtrace_sinks_group = {
	.name = "sinks",
	.attrs = sink_attrs,
};
