/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The manual pages and the shells' completions. They are made from the commands' own tables of
 * options, so they cannot differ from what the commands accept.
 */
#ifndef FAULTLINE_CLI_DESCRIBE_H
#define FAULTLINE_CLI_DESCRIBE_H

#include "cli/command.h"

/* Each list of commands ends with NULL. */
void man_page__overview(struct out *out, const struct command *const *commands);
describe_t man_page__print;

void completion__bash(struct out *out, const struct command *const *commands);
void completion__zsh(struct out *out, const struct command *const *commands);

#endif /* FAULTLINE_CLI_DESCRIBE_H */
