// SPDX-License-Identifier: GPL-2.0-only
/* Runs intel_pmu_drain_bts_buffer() on a made-up debug store, and reads the ring. */

#include <kunit/test.h>
#include <linux/perf_event.h>
#include <linux/static_call.h>

#include "../perf_event.h"
#include "../../../../kernel/events/internal.h"

#define USER_A 0x0000000000401000ULL
#define USER_B 0x00007f0000002000ULL
#define KERNEL_A 0xffffffff81003000ULL
#define KERNEL_B 0xffffffffc0004000ULL

struct sample {
	struct perf_event_header header;
	u64 ip;
	u64 addr;
};

/* In the hardware's layout: source, target, flags. */
static const u64 store[][3] = {
	{ USER_A, USER_B },   { USER_B, KERNEL_A }, { KERNEL_A, KERNEL_B },
	{ KERNEL_B, USER_A }, { USER_B, USER_A },
};

static const u16 cpumodes[ARRAY_SIZE(store)] = {
	PERF_RECORD_MISC_USER,	 PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL,
	PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER,
};

static void release_event(void *data)
{
	struct perf_event *event = data;
	struct perf_buffer *rb = event->rb;

	event->rb = NULL;
	perf_event_release_kernel(event);
	if (rb)
		ring_buffer_put(rb);
}

/* An event that never fires by itself, with a ring of one page. */
static struct perf_event *open_event(struct kunit *test, bool exclude_kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR,
		.exclude_kernel = exclude_kernel,
	};
	struct perf_event *event;
	struct perf_buffer *rb;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_event, event), 0);

	rb = rb_alloc(1, 0, -1, RING_BUFFER_WRITABLE);
	KUNIT_ASSERT_NOT_NULL(test, rb);
	event->rb = rb;

	/* Only perf_event_open() works this out. */
	event->header_size = sizeof(struct sample) - sizeof(struct perf_event_header);

	return event;
}

/* Lends this CPU the debug store for as long as it takes to drain it. */
static void drain(struct kunit *test, struct perf_event *event)
{
	struct debug_store *ds = kunit_kzalloc(test, sizeof(*ds), GFP_KERNEL);
	struct cpu_hw_events *cpuc;
	bool was_active;
	int handled;

	KUNIT_ASSERT_NOT_NULL(test, ds);
	ds->bts_buffer_base = (unsigned long)store;
	ds->bts_index = (unsigned long)store + sizeof(store);

	local_irq_disable();
	cpuc = this_cpu_ptr(&cpu_hw_events);
	was_active = x86_pmu.bts_active;
	x86_pmu.bts_active = 1;
	swap(cpuc->ds, ds);
	swap(cpuc->events[INTEL_PMC_IDX_FIXED_BTS], event);

	handled = intel_pmu_drain_bts_buffer();

	swap(cpuc->events[INTEL_PMC_IDX_FIXED_BTS], event);
	swap(cpuc->ds, ds);
	x86_pmu.bts_active = was_active;
	local_irq_enable();

	KUNIT_EXPECT_EQ(test, handled, 1);
	KUNIT_EXPECT_EQ(test, ds->bts_index, ds->bts_buffer_base);
}

/* The ring holds the records whose bits are set in @records, and nothing else. */
static void expect_samples(struct kunit *test, struct perf_event *event, unsigned long records)
{
	struct perf_buffer *rb = event->rb;
	const struct sample *sample = rb->data_pages[0];
	unsigned int i;

	KUNIT_ASSERT_EQ(test, rb->user_page->data_head, hweight_long(records) * sizeof(*sample));

	for_each_set_bit(i, &records, ARRAY_SIZE(store)) {
		KUNIT_EXPECT_EQ(test, sample->header.type, PERF_RECORD_SAMPLE);
		KUNIT_EXPECT_EQ(test, sample->header.size, sizeof(*sample));
		KUNIT_EXPECT_EQ_MSG(test, sample->header.misc, cpumodes[i], "record %u", i);
		KUNIT_EXPECT_EQ(test, sample->ip, store[i][0]);
		KUNIT_EXPECT_EQ(test, sample->addr, store[i][1]);
		sample++;
	}
}

static void cpumode_follows_the_source(struct kunit *test)
{
	struct perf_event *event = open_event(test, false);

	drain(test, event);
	expect_samples(test, event, GENMASK(4, 0));
}

static void exclude_kernel_leaks_no_address(struct kunit *test)
{
	struct perf_event *event = open_event(test, true);

	drain(test, event);
	expect_samples(test, event, BIT(0) | BIT(4));
}

#ifdef CONFIG_GUEST_PERF_EVENTS
static unsigned int in_guest(void)
{
	return PERF_GUEST_ACTIVE;
}

static void guest_state_relabels_nothing(struct kunit *test)
{
	typeof(&in_guest) state = static_call_query(__perf_guest_state);
	struct perf_event *event = open_event(test, false);

	static_call_update(__perf_guest_state, in_guest);
	drain(test, event);
	static_call_update(__perf_guest_state, state);

	expect_samples(test, event, GENMASK(4, 0));
}
#endif

static struct kunit_case bts_drain_cases[] = { KUNIT_CASE(cpumode_follows_the_source),
					       KUNIT_CASE(exclude_kernel_leaks_no_address),
#ifdef CONFIG_GUEST_PERF_EVENTS
					       KUNIT_CASE(guest_state_relabels_nothing),
#endif
					       {} };

static struct kunit_suite bts_drain_suite = {
	.name = "intel_bts_drain",
	.test_cases = bts_drain_cases,
};

kunit_test_suite(bts_drain_suite);
