/* Validation of the values that hold no keys: scalars and lists. */
#ifndef KEEL_DECK_VALUES_H
#define KEEL_DECK_VALUES_H

#include "deck/settings.h"

/* Leaves a message that begins with the value's place and path, and has the value KEEL_BAD_INPUT.
 */
#define keel_refuse(context, value, ...)                                                           \
    (keel_reject(context, value, NULL, __VA_ARGS__), KEEL_BAD_INPUT)

/* Says what the option takes, and what was written instead. */
keel_status keel_refuse_node(keel_context *context, const keel_option *option,
                             const keel_node *node, const keel_settings *value);

/* Fills a value, whose path and place are set, from a node. */
keel_status keel_convert_value(keel_context *context, keel_pool *pool, const keel_option *option,
                               const keel_node *node, keel_settings *value);

#endif
