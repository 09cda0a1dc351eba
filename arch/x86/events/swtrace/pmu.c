// SPDX-License-Identifier: GPL-2.0-only
/* The PMU "swtrace". An event traces one task, and counts the branches that it records. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/device.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>
#include <linux/slab.h>
#include <linux/swtrace.h>

#include "swtrace.h"

/* By the time that a batch is written, no more than this is known of its branches. */
#define SAMPLE_TYPES                                                                   \
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_TID |    \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_SRC |          \
	 PERF_SAMPLE_WEIGHT_TYPE)

DEFINE_STATIC_KEY_FALSE(swtrace_key);

static DEFINE_HASHTABLE(tasks, 6);
static DEFINE_MUTEX(tasks_mutex);

static struct swtrace_task *swtrace_task_get(struct task_struct *target)
{
	struct swtrace_task *task;

	guard(mutex)(&tasks_mutex);

	hash_for_each_possible(tasks, task, node, (unsigned long)target) {
		if (task->task == target) {
			task->nr_events++;
			return task;
		}
	}

	task = kzalloc_obj(*task);
	if (task) {
		task->task = target;
		task->nr_events = 1;
		task->triggered = true;
		hash_add(tasks, &task->node, (unsigned long)target);
	}

	return task;
}

static void swtrace_task_put(struct swtrace_task *task)
{
	guard(mutex)(&tasks_mutex);

	if (!--task->nr_events) {
		hash_del(&task->node);
		kfree(task);
	}
}

/* Stepping changes how the target runs, so it takes the rights that attr.sigtrap does. */
static bool may_step(struct task_struct *target)
{
	if (perfmon_capable()) {
		guard(rcu)();

		if (ns_capable(__task_cred(target)->user_ns, CAP_KILL))
			return true;
	}

	return ptrace_may_access(target, PTRACE_MODE_ATTACH_REALCREDS);
}

static void swtrace_event_destroy(struct perf_event *event)
{
	struct swtrace_event *tracer = event->pmu_private;

	swtrace_task_put(tracer->task);
	kfree(tracer);
	if (!event->parent)
		static_branch_dec(&swtrace_key);
}

static int swtrace_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct swtrace_sink *sink = swtrace_sink_find(attr->config2);
	struct swtrace_event *tracer;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	if (!event->hw.target || attr->config || attr->config1 || !sink)
		return -EINVAL;
	if (attr->exclude_user || attr->precise_ip || attr->sigtrap ||
	    (attr->sample_type & ~SAMPLE_TYPES))
		return -EOPNOTSUPP;
	if (!event->parent && !may_step(event->hw.target))
		return -EACCES;

	tracer = kzalloc_obj(*tracer);
	if (!tracer)
		return -ENOMEM;

	tracer->sink = sink;
	tracer->task = swtrace_task_get(event->hw.target);
	if (!tracer->task) {
		kfree(tracer);
		return -ENOMEM;
	}

	event->pmu_private = tracer;
	event->destroy = swtrace_event_destroy;

	/* A parent outlives its children. */
	if (!event->parent)
		static_branch_inc(&swtrace_key);

	return 0;
}

static void swtrace_event_start(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	perf_event_addr_filters_sync(event);
	perf_event_itrace_started(event);
	swtrace_attach(event);
	event->hw.state = 0;
}

static void swtrace_event_del(struct perf_event *event, int flags)
{
	swtrace_detach(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/*
 * A stop without an update is the throttling of another event in the group. It
 * can come from an NMI in the middle of a step, and would leave a hole in the
 * trace. The tracer raises no interrupts, so it goes on.
 */
static void swtrace_event_stop(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_UPDATE)
		swtrace_event_del(event, flags);
}

/* The PMU is exclusive, so no other event of the task can be on this CPU. */
static int swtrace_event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		swtrace_event_start(event, flags);

	return 0;
}

/* The count is always up to date. */
static void swtrace_event_read(struct perf_event *event)
{
}

PMU_FORMAT_ATTR(sinkid, "config2:0-31");

static struct attribute *format_attrs[] = {
	&format_attr_sinkid.attr,
	NULL,
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

static const struct attribute_group *attr_groups[] = {
	&format_group,
	&swtrace_sinks_group,
	NULL,
};

static struct pmu swtrace_pmu = {
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = attr_groups,
	.event_init = swtrace_event_init,
	.add = swtrace_event_add,
	.del = swtrace_event_del,
	.start = swtrace_event_start,
	.stop = swtrace_event_stop,
	.read = swtrace_event_read,
	.setup_aux = swtrace_setup_aux,
	.free_aux = swtrace_free_aux,
	.nr_addr_filters = SWTRACE_NR_FILTERS,
	.addr_filters_option = swtrace_filters_option,
	.addr_filters_validate = swtrace_filters_validate,
	.addr_filters_sync = swtrace_filters_sync,
};

static int __init swtrace_init(void)
{
	return perf_pmu_register(&swtrace_pmu, "swtrace", -1);
}
device_initcall(swtrace_init);
