/* Schemas as text for people. */
#ifndef KEEL_CLI_REFERENCE_H
#define KEEL_CLI_REFERENCE_H

#include "context/context.h"

/* Prints each option with its help, what it takes and its default, and then those within it. */
void keel_print_options(const keel_context *context, const keel_option *schema);

#endif
