#include "io/lines.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "io/decimal.h"
#include "transport/message.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { BUFFER = KEEL_LINE_LIMIT + 1 + KEEL_DECIMAL_PADDING, BEST_GZIP_RATIO = 1032 };

/* The file from its start, as rank 0 reads it. */
typedef struct {
    gzFile file; /* zlib passes a plain file through */
    char *buffer;
    keel_gindex next, end; /* the part of the buffer that is still to be handed out */
    keel_gindex passed;    /* bytes that were handed out */
    bool finished;
    char trouble[128]; /* why nothing follows the buffer */
} stream;

struct keel_lines {
    const keel_input *input;
    bool gzipped, started;
    stream stream;
    char *buffer;
    keel_gindex begin, next, end; /* the share: in the file or, if that is gzipped, the buffer */
};

static keel_gindex whole_lines(const char *text, keel_gindex bytes)
{
    const char *last = memrchr(text, '\n', (size_t)bytes);
    return last ? last + 1 - text : 0;
}

static void describe_long_line(char *message, size_t size)
{
    snprintf(message, size, "the line is longer than %d bytes, or its end is not LF or CRLF",
             KEEL_LINE_LIMIT);
}

static void refill(stream *self)
{
    if (self->finished)
        return;
    self->end -= self->next;
    memmove(self->buffer, self->buffer + self->next, (size_t)self->end);
    self->next = 0;
    const int wanted = KEEL_LINE_LIMIT - (int)self->end;
    const int got = gzread(self->file, self->buffer + self->end, (unsigned)wanted);
    self->end += got > 0 ? got : 0;
    int error = Z_OK;
    gzerror(self->file, &error);
    /* zlib unpacks ahead, so it may know of a truncation while it still has text to give. */
    self->finished = got < wanted;
    if (!self->finished && whole_lines(self->buffer, self->end) == 0) {
        describe_long_line(self->trouble, sizeof self->trouble);
        self->finished = true;
    } else if (self->finished && error != Z_OK) {
        snprintf(self->trouble, sizeof self->trouble, "%s",
                 error == Z_BUF_ERROR    ? "the gzipped file is truncated"
                 : error == Z_DATA_ERROR ? "the gzipped data is damaged, here or further on"
                                         : "reading failed");
    } else if (self->finished && self->end > 0 && self->buffer[self->end - 1] != '\n') {
        self->buffer[self->end++] = '\n';
    }
}

static keel_text hand_out(stream *self, keel_gindex bytes)
{
    self->next += bytes;
    self->passed += bytes;
    return (keel_text){self->buffer + self->next - bytes, self->buffer + self->next};
}

static keel_status check_end(const keel_lines *self)
{
    if (!*self->stream.trouble)
        return KEEL_OK;
    return keel_fail(self->input->context, KEEL_BAD_INPUT, "%s", self->stream.trouble);
}

static keel_status prepare(keel_lines *self)
{
    keel_context *context = self->input->context;
    unsigned char head[2] = {0};
    KEEL_TRY(keel_input_read(self->input, 0, keel_min(self->input->bytes, sizeof head), head));
    self->gzipped = keel_is_gzip(head);
    self->buffer = KEEL_NEW(char, BUFFER);
    KEEL_TRY(keel_allocated(context, self->buffer, "reading text"));
    if (context->rank != 0)
        return KEEL_OK;
    const int descriptor = dup(self->input->descriptor); /* zlib closes it */
    self->stream.file = gzdopen(descriptor, "rb");
    if (!self->stream.file && descriptor >= 0)
        close(descriptor);
    self->stream.buffer = KEEL_NEW(char, BUFFER);
    KEEL_TRY(keel_allocated(context, self->stream.file && self->stream.buffer, "reading text"));
    gzbuffer(self->stream.file, 1 << 16);
    refill(&self->stream);
    return KEEL_OK;
}

keel_status keel_lines_open(const keel_input *input, keel_lines **lines)
{
    keel_lines *self = *lines = KEEL_NEW(keel_lines, 1);
    keel_status status = keel_allocated(input->context, self, "reading text");
    if (status == KEEL_OK) {
        self->input = input;
        status = prepare(self);
    }
    return keel_agree(input->context, status);
}

void keel_lines_close(keel_lines *lines)
{
    if (!lines)
        return;
    if (lines->stream.file)
        gzclose(lines->stream.file);
    keel_free(lines->stream.buffer);
    keel_free(lines->buffer);
    keel_free(lines);
}

static keel_gindex first_line(const stream *self)
{
    const char *begin = self->buffer + self->next;
    const char *last = memchr(begin, '\n', (size_t)(self->end - self->next));
    return last ? last + 1 - begin : 0;
}

keel_status keel_lines_read_one(keel_lines *lines, keel_text *line)
{
    if (first_line(&lines->stream) == 0)
        refill(&lines->stream);
    *line = hand_out(&lines->stream, first_line(&lines->stream));
    return line->begin < line->end ? KEEL_OK : check_end(lines);
}

keel_text keel_lines_peek(const keel_lines *lines)
{
    return (keel_text){lines->stream.buffer, lines->stream.buffer + lines->stream.end};
}

double keel_lines_most_bytes(const keel_lines *lines)
{
    const double all = (double)lines->input->bytes * (lines->gzipped ? BEST_GZIP_RATIO : 1);
    return all + 1 - (double)lines->stream.passed;
}

static keel_text unpack_piece(stream *self)
{
    refill(self);
    return hand_out(self, whole_lines(self->buffer + self->next, self->end - self->next));
}

static keel_status deal_pieces(keel_lines *self, bool *dealt)
{
    keel_context *context = self->input->context;
    keel_text piece = context->rank == 0 ? unpack_piece(&self->stream) : (keel_text){0};
    int bytes = context->rank == 0 ? (int)(piece.end - piece.begin) : 0;
    MPI_Bcast(&bytes, 1, MPI_INT, 0, context->communicator);
    *dealt = bytes > 0;
    if (!*dealt)
        return keel_agree(context, check_end(self));
    if (piece.begin) {
        memcpy(self->buffer, piece.begin, (size_t)bytes);
        for (int rank = 1; rank < context->size; rank++) {
            piece = unpack_piece(&self->stream);
            MPI_Send(piece.begin, (int)(piece.end - piece.begin), MPI_CHAR, rank, KEEL_TAG_TEXT,
                     context->communicator);
        }
    } else {
        MPI_Status arrival;
        MPI_Recv(self->buffer, BUFFER, MPI_CHAR, 0, KEEL_TAG_TEXT, context->communicator, &arrival);
        MPI_Get_count(&arrival, MPI_CHAR, &bytes);
    }
    self->end = bytes;
    return KEEL_OK;
}

/* Fills the buffer from an offset, as if the file ended in a line end. */
static keel_status read_at(keel_lines *self, keel_gindex offset, keel_gindex *bytes)
{
    *bytes = keel_min(KEEL_LINE_LIMIT, self->input->bytes - offset);
    KEEL_TRY(keel_input_read(self->input, offset, *bytes, self->buffer));
    if (*bytes < KEEL_LINE_LIMIT && self->buffer[*bytes - 1] != '\n')
        self->buffer[(*bytes)++] = '\n';
    return KEEL_OK;
}

/* A rank takes the lines that begin in its range. */
static keel_status deal_ranges(keel_lines *self)
{
    const keel_context *context = self->input->context;
    keel_gindex header = keel_min(self->stream.passed, self->input->bytes);
    MPI_Bcast(&header, 1, MPI_INT64_T, 0, context->communicator);
    const keel_gindex body = self->input->bytes - header;
    self->begin = header + keel_share_begin(body, context->size, context->rank);
    self->end = header + keel_share_begin(body, context->size, context->rank + 1);
    if (self->begin == header || self->begin == self->end)
        return KEEL_OK;
    keel_gindex bytes = 0;
    KEEL_TRY(read_at(self, self->begin - 1, &bytes));
    /* With no line end in sight, the rank on which the line begins will refuse it. */
    const char *last = memchr(self->buffer, '\n', (size_t)bytes);
    self->begin = last ? self->begin + (last - self->buffer) : self->end;
    return KEEL_OK;
}

keel_status keel_lines_deal(keel_lines *lines, bool *dealt)
{
    keel_status status = KEEL_OK;
    *dealt = !lines->started;
    if (lines->gzipped)
        status = deal_pieces(lines, dealt);
    else if (!lines->started)
        status = keel_agree(lines->input->context, deal_ranges(lines));
    lines->started = true;
    keel_lines_rewind(lines);
    return status;
}

/* The length of the whole lines in the buffer that begin before the share's end. */
static keel_status read_from_range(keel_lines *self, keel_gindex *bytes)
{
    KEEL_TRY(read_at(self, self->next, bytes));
    const keel_gindex left = self->end - self->next;
    const char *last =
        left <= *bytes ? memchr(self->buffer + left - 1, '\n', (size_t)(*bytes - left + 1)) : NULL;
    *bytes = last ? last + 1 - self->buffer : whole_lines(self->buffer, *bytes);
    if (*bytes > 0)
        return KEEL_OK;
    describe_long_line(self->input->context->message, KEEL_MESSAGE_LIMIT);
    return KEEL_BAD_INPUT;
}

keel_status keel_lines_read_piece(keel_lines *lines, keel_text *piece)
{
    keel_gindex bytes = keel_max(lines->end - lines->next, 0);
    if (bytes > 0 && !lines->gzipped)
        KEEL_TRY(read_from_range(lines, &bytes));
    *piece = (keel_text){lines->buffer, lines->buffer + bytes};
    lines->next += bytes;
    return KEEL_OK;
}

void keel_lines_rewind(keel_lines *lines)
{
    lines->next = lines->begin;
}
