/* Matrix Market files, read by all ranks at once. A rank scans its share without knowing how many
 * lines and entries precede it, and learns that afterwards. */
#include "io/market.h"

#include "base/numbers.h"
#include "transport/message.h"

typedef struct {
    keel_gindex lines, entries;
} tally;

typedef struct {
    const keel_input *input;
    keel_lines *lines;
    keel_powers_of_ten powers;
    keel_market_header header;
    bool transposes;
    tally done;                    /* by all ranks, in earlier rounds */
    keel_gindex triangle_lines[2]; /* as in a scan, but INT64_MAX for nowhere */
    keel_triplets triplets;
    keel_triplets unplaced; /* the values of an array */
} reader;

static keel_status open_reader(const keel_input *input, reader *self)
{
    keel_context *context = input->context;
    *self = (reader){.input = input, .triangle_lines = {INT64_MAX, INT64_MAX}};
    keel_compute_powers_of_ten(&self->powers);
    KEEL_TRY(keel_blame_file(input, 0, keel_lines_open(input, &self->lines)));
    keel_status status = KEEL_OK;
    if (context->rank == 0)
        status = keel_market_read_header(context, self->lines, &self->powers, &self->header);
    KEEL_TRY(keel_agree(context, keel_blame_file(input, self->header.lines, status)));
    MPI_Bcast(&self->header, sizeof self->header, MPI_BYTE, 0, context->communicator);
    self->done.lines = self->header.lines;
    self->triplets.mirror = self->header.mirror;
    return KEEL_OK;
}

static void close_reader(reader *self)
{
    keel_lines_close(self->lines);
    keel_triplets_destroy(&self->triplets);
    keel_triplets_destroy(&self->unplaced);
}

static keel_status scan_share(reader *self, keel_gindex entries_before, keel_market_scan *scan)
{
    *scan = (keel_market_scan){.context = self->input->context,
                               .header = &self->header,
                               .powers = &self->powers,
                               .transposes = self->transposes,
                               .triplets = self->header.array ? &self->unplaced : &self->triplets,
                               .entry_limit = self->header.entries - entries_before};
    keel_lines_rewind(self->lines);
    for (;;) {
        keel_text piece;
        KEEL_TRY(keel_lines_read_piece(self->lines, &piece));
        if (piece.begin == piece.end)
            return KEEL_OK;
        KEEL_TRY(keel_market_scan_text(scan, piece));
    }
}

/* An array runs down its columns; with symmetry, from the diagonal or just below it. */
static keel_gindex top_of_column(const keel_market_header *header, keel_gindex column)
{
    return header->mirror ? column + (header->mirror < 0) : 0;
}

static void place_values(reader *self, keel_gindex entries_before)
{
    const keel_market_header *header = &self->header;
    keel_gindex column = header->mirror ? 0 : entries_before / keel_max(header->rows, 1);
    keel_gindex row = top_of_column(header, 0) + entries_before - column * header->rows;
    keel_triplets_flush(&self->unplaced);
    self->triplets.out_of_memory |= self->unplaced.out_of_memory;
    for (keel_batch batch; keel_triplets_take(&self->unplaced, &batch);)
        for (int at = 0; at < batch.count; at++, row++) {
            while (row >= header->rows)
                row += top_of_column(header, ++column) - header->rows;
            keel_triplets_add(&self->triplets, self->transposes ? column : row,
                              self->transposes ? row : column, batch.values[at]);
        }
}

/* What precedes this rank's share is right up to the first rank that failed, which is the one whose
 * message counts. */
static keel_status read_round(reader *self)
{
    keel_context *context = self->input->context;
    keel_market_scan scan;
    keel_status status = scan_share(self, self->done.entries, &scan);
    const tally own = {scan.lines, scan.entries};
    tally through, all;
    MPI_Scan(&own, &through, 2, MPI_INT64_T, MPI_SUM, context->communicator);
    MPI_Allreduce(&own, &all, 2, MPI_INT64_T, MPI_SUM, context->communicator);
    const tally before = {self->done.lines + through.lines - own.lines,
                          self->done.entries + through.entries - own.entries};
    const keel_gindex room = self->header.entries - before.entries;
    if (room >= 0 && own.entries > room) /* finds the line of the first entry too many */
        status = scan_share(self, before.entries, &scan);
    KEEL_TRY(
        keel_agree(context, keel_blame_file(self->input, before.lines + scan.lines + 1, status)));
    if (self->header.array)
        place_values(self, before.entries);
    for (int side = 0; side < 2; side++)
        if (scan.triangle_lines[side] && self->triangle_lines[side] == INT64_MAX)
            self->triangle_lines[side] = before.lines + scan.triangle_lines[side];
    self->done = (tally){self->done.lines + all.lines, self->done.entries + all.entries};
    return KEEL_OK;
}

static keel_status read_entries(reader *self)
{
    for (bool dealt = true; dealt;) {
        const keel_status status = keel_lines_deal(self->lines, &dealt);
        KEEL_TRY(keel_blame_file(self->input, self->done.lines + 1, status));
        if (dealt)
            KEEL_TRY(read_round(self));
    }
    if (self->done.entries == self->header.entries)
        return KEEL_OK;
    keel_set_message(self->input->context,
                     "the file is truncated: it ends after %" KEEL_PRI_GINDEX
                     " of the %" KEEL_PRI_GINDEX " entries that line %" KEEL_PRI_GINDEX " promises",
                     self->done.entries, self->header.entries, self->header.lines);
    return keel_blame_file(self->input, self->done.lines, KEEL_BAD_INPUT);
}

/* Entries on both sides of the diagonal are harmless only while none meets another's image. */
static keel_status check_triangles(reader *self, keel_gindex merged)
{
    keel_context *context = self->input->context;
    keel_gindex *lines = self->triangle_lines;
    keel_all_reduce(context, lines, 2, MPI_INT64_T, MPI_MIN);
    keel_all_reduce(context, &merged, 1, MPI_INT64_T, MPI_SUM);
    if (merged == 0 || keel_max(lines[0], lines[1]) == INT64_MAX)
        return KEEL_OK;
    keel_set_message(context,
                     "the banner says %ssymmetric, but this line and line %" KEEL_PRI_GINDEX
                     " show that both triangles are stored, so entries would count twice: label "
                     "the file general, or keep one triangle",
                     self->header.mirror < 0 ? "skew-" : "", keel_min(lines[0], lines[1]));
    return keel_blame_file(self->input, keel_max(lines[0], lines[1]), KEEL_BAD_INPUT);
}

static keel_status assemble_matrix(reader *self, keel_rows *rows)
{
    keel_context *context = self->input->context;
    const keel_market_header *header = &self->header;
    const keel_gindex images = header->mirror ? keel_max(header->entries - header->rows, 0) : 0;
    const keel_status shape = keel_check_matrix_shape(context, header->rows, header->columns,
                                                      (double)(header->entries + images));
    KEEL_TRY(keel_blame_file(self->input, header->lines, shape));
    KEEL_TRY(read_entries(self));
    keel_triplets_flush(&self->triplets);
    const keel_gindex given = self->triplets.count;
    const keel_status status =
        keel_triplets_assemble_balanced(context, &self->triplets, header->rows, rows);
    KEEL_TRY(keel_blame_file(self->input, 0, status));
    return check_triangles(self, given - keel_rows_entries(rows));
}

static keel_status assemble_vector(reader *self, const keel_partition *partition, double *values)
{
    keel_context *context = self->input->context;
    const keel_market_header *header = &self->header;
    KEEL_TRY(keel_blame_file(
        self->input, header->lines,
        keel_check_vector_shape(context, header->rows, header->columns, partition)));
    self->transposes = header->columns != 1;
    KEEL_TRY(read_entries(self));
    keel_rows rows;
    KEEL_TRY(keel_blame_file(self->input, 0,
                             keel_triplets_assemble(context, &self->triplets, partition, &rows)));
    for (keel_index row = 0; row < partition->count; row++)
        values[row] = rows.starts[row] < rows.starts[row + 1] ? rows.values[rows.starts[row]] : 0;
    keel_rows_destroy(&rows);
    return KEEL_OK;
}

static keel_status read_matrix(const keel_input *input, const char *place, keel_rows *rows)
{
    (void)place;
    reader self;
    keel_status status = open_reader(input, &self);
    if (status == KEEL_OK)
        status = assemble_matrix(&self, rows);
    close_reader(&self);
    return status;
}

static keel_status read_vector(const keel_input *input, const char *place,
                               const keel_partition *partition, double *values)
{
    (void)place;
    reader self;
    keel_status status = open_reader(input, &self);
    if (status == KEEL_OK)
        status = assemble_vector(&self, partition, values);
    close_reader(&self);
    return status;
}

const keel_format keel_market_format = {read_matrix, read_vector};
