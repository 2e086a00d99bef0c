/* The CPU's sparse storage: tiles of 64 rows, each held in the form that suits it.
 * docs/storage.md describes the forms.
 *
 * Padding has the value -0.0, and a stored zero +0.0, so the pattern can be told without a mask.
 * A product reads nothing outside the vector, and a tile nothing outside its reach. */
#ifndef KEEL_SPARSE_TILED_H
#define KEEL_SPARSE_TILED_H

#include "base/arena.h"
#include "sparse/source.h"

enum {
    KEEL_TILE = 64,
    KEEL_SLICE = 8,
    KEEL_WINDOW = 16,
    KEEL_SLOTS = KEEL_TILE + 2 * KEEL_SLICE,
};

/* Row r of the tile has values[r] in column (the row's own number + offset). */
typedef struct {
    void *values;
    int32_t offset;
    bool mirrored; /* the values are those of the opposite diagonal, in earlier rows */
    bool leads;    /* the 64 values in front are a copy of the previous tile's */
} keel_diagonal;

typedef enum { KEEL_WINDOWS, KEEL_NEAR, KEEL_FAR } keel_slice_kind;

/* A slice takes one entry of each of eight rows in a step or, for a long row, eight of its own.
 * The steps' columns follow this header: a keel_window, eight uint16_t or eight uint32_t each. */
typedef struct {
    int32_t steps;
    int32_t base; /* what near and far columns count from */
    uint8_t kind;
    bool is_long;
} keel_slice;

/* Eight columns among the 16 from `first`, in four bits each. */
typedef struct {
    int32_t first;
    uint32_t places;
} keel_window;

typedef struct {
    keel_diagonal *diagonals; /* by ascending offset */
    keel_slice *slices;
    void *slice_values;
    /* Where each row's sum is among the slices' results, which begin at slot 8; slot 0 holds zero.
     * NULL if there are eight slices that take the rows in order. */
    uint8_t *slots;
    keel_index reach_begin, reach_end; /* the columns that a product reads */
    uint8_t diagonal_count, slice_count;
    bool blocked; /* held by the matrix's blocks alone */
} keel_tile;

typedef struct {
    uint32_t own, mirrored; /* where the row begins in each list */
} keel_block_row;

/* A block below the diagonal that is the transpose of an own block above it. */
typedef struct {
    keel_index column;
    uint32_t partner;
} keel_mirrored_block;

/* Square blocks, each stored by columns. A block's column is that of its first entry. */
typedef struct {
    int size;
    keel_block_row *rows; /* one more than there are */
    keel_index *columns;
    void *values;
    keel_mirrored_block *mirrored;
} keel_blocks;

typedef struct {
    keel_scalar scalar;
    keel_index rows, columns, tile_count;
    keel_tile *tiles;
    keel_blocks blocks;
    keel_arena values, indices;
    keel_storage_counts counts;
} keel_tiled;

/* The forms that a build may use. Slices of gathered entries are always allowed. */
typedef struct {
    bool diagonals, blocks, windows, long_rows, mirrors;
    bool in_cache; /* products are bound by instructions, not by memory traffic */
} keel_forms;

/* After a failure the storage is still to be destroyed. */
keel_status keel_tiled_build(keel_tiled *tiled, const keel_sparse_source *source,
                             keel_scalar scalar, keel_forms forms);

/* Takes new values. Where they do not fit, in pattern or in symmetry, the storage is spoilt. */
keel_status keel_tiled_refresh(keel_tiled *tiled, const keel_sparse_source *source, bool *fits);

/* Visits every entry once, in no order. */
void keel_tiled_visit(const keel_tiled *tiled, keel_entry_visitor *visit, void *data);

/* Accepts zeroed storage. */
void keel_tiled_destroy(keel_tiled *tiled);

static inline size_t keel_step_bytes(int kind)
{
    return kind == KEEL_WINDOWS
               ? sizeof(keel_window)
               : KEEL_SLICE * (kind == KEEL_NEAR ? sizeof(uint16_t) : sizeof(uint32_t));
}

static inline keel_slice *keel_next_slice(const keel_slice *slice)
{
    return (keel_slice *)((const char *)(slice + 1) +
                          (size_t)slice->steps * keel_step_bytes(slice->kind));
}

static inline keel_index keel_window_column(keel_window window, int lane)
{
    return window.first + (keel_index)(window.places >> 4 * lane & 15);
}

#endif
