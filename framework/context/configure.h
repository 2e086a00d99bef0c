/* The options of a context, which every deck takes too. */
#ifndef KEEL_CONTEXT_CONFIGURE_H
#define KEEL_CONTEXT_CONFIGURE_H

#include "deck/settings.h"

extern const keel_option keel_context_options[];

/* Not collective. Loads the shared objects under a document's `plugins`. That comes before
 * validation, since the rest of the document may name what they register. */
keel_status keel_context_load_plugins(keel_context *context, keel_document *document);

/* Collective. Sets the backend, threads and network from settings that hold keel_context_options.
 */
keel_status keel_context_configure(keel_context *context, const keel_settings *settings);

#endif
