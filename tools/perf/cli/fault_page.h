/* SPDX-License-Identifier: GPL-2.0-only */
/* `faults --html`: what the page needs beyond the tables, gathered in the same pass. */
#ifndef FAULTLINE_CLI_FAULT_PAGE_H
#define FAULTLINE_CLI_FAULT_PAGE_H

#include "cli/result_file.h"
#include "export/page.h"

/* Without a path in @file, these do nothing. */
struct fault_page {
	struct result_file file;
	struct stack_sums sums;
	struct fault_timeline timeline;
};

/* Call it before fault_summary__collect(), and the next one after. */
void fault_page__follow(struct fault_page *page, struct fault_summary *faults);
int fault_page__write(struct fault_page *page, struct fault_summary *faults,
		      const struct recording *recording, struct error *err);
void fault_page__exit(struct fault_page *page);

#endif /* FAULTLINE_CLI_FAULT_PAGE_H */
