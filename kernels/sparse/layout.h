/* How a tile's rows are cut into slices: sorted by length or in order, by a model of their cost. */
#ifndef KEEL_SPARSE_LAYOUT_H
#define KEEL_SPARSE_LAYOUT_H

#include "sparse/builder.h"

/* A slice before it is stored. */
typedef struct {
    keel_slice header;
    int first; /* its first row, as a position in the layout's order */
    const uint32_t *windows;
    const int32_t *steps; /* of the entries in those windows */
} keel_draft;

/* One way to cut a tile into slices. */
typedef struct {
    const keel_sparse_row *rows;
    uint8_t order[KEEL_TILE];
    keel_draft slices[KEEL_TILE];
    int slice_count;
    bool in_order; /* the rows are not sorted */
    keel_gindex cost;
} keel_layout;

static inline keel_index keel_length_at(const keel_layout *cut, int position)
{
    return position < KEEL_TILE ? cut->rows[cut->order[position]].length : 0;
}

/* Sorts 64 rows, longest first. All slices gather. */
void keel_lay_out_by_length(const keel_sparse_row *rows, keel_layout *cut, bool with_long_rows);

/* Returns the cheaper layout of the tile at hand. Its windows lie in the builder's scratch. */
keel_layout *keel_choose_layout(keel_builder *builder, keel_layout room[2]);

#endif
