/* Cheap tests, on a sample of rows, of whether reordering would pay. */
#ifndef KEEL_ORDERING_SURVEY_H
#define KEEL_ORDERING_SURVEY_H

#include "domain/rows.h"

typedef struct {
    bool partitioning_pays, ordering_pays;
    double remote_share; /* of all entries, those whose column another rank owns */
} keel_survey;

/* Collective. A small matrix is left alone without a look or a message. */
keel_survey keel_survey_rows(keel_context *context, const keel_rows *rows, int block_size);

/* Collective. Whether moving each vertex of a rank to positions[vertex] at least halves the edges
 * that are too long. */
bool keel_ordering_helps(keel_context *context, const keel_rows *graph,
                         const keel_index *positions);

#endif
