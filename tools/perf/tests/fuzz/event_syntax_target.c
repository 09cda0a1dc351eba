// SPDX-License-Identifier: GPL-2.0-only
/* The arguments of one -e after another, with a NUL between them. */
#include "request/event_syntax.h"
#include "tests/fuzz/fuzz.h"

static void check_requests(const struct requests *requests)
{
	const struct events *events = requests->events;

	fuzz__require(requests->list.count && requests->list.count == events->list.count);
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = events->list.items[i];

		fuzz__require(requests->list.items[i].event == event);
		/* A group is a run of events that starts with its leader. */
		fuzz__require(event->leader == i ||
			      (i && event->leader == events->list.items[i - 1]->leader));
	}
}

void fuzz__event_syntax(struct cursor input)
{
	struct events events __cleanup(events__exit);
	struct requests requests __cleanup(requests__exit);
	struct error err = {};
	int result;

	events__init(&events);
	requests__init(&requests, &events);
	requests.root = FUZZ_ROOT;
	do {
		char *list __autofree = fuzz__take_text(&input);

		result = event_syntax__parse(&requests, list, &err);
		if (!result)
			check_requests(&requests);
	} while (!result && input.left);
	fuzz__check_result(result, &err);
}
