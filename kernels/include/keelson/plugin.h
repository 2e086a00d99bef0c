/* The table that describes a plugin of any kind. */
#ifndef KEELSON_PLUGIN_H
#define KEELSON_PLUGIN_H

#include <keelson/options.h>

/* Changes whenever a table of operations or a schema changes its layout. */
#define KEEL_PLUGIN_ABI 1

typedef struct {
    int abi;          /* KEEL_PLUGIN_ABI */
    const char *kind; /* "krylov", "preconditioner", ... */
    const char *name;
    const char *summary;        /* one line */
    const keel_option *options; /* NULL for none */
    const void *operations;     /* the table that the kind defines */
} keel_plugin;

#endif
