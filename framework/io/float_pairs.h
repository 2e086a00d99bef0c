/* Tells complex numbers in single precision from real ones in double, where only their bits can. */
#ifndef KEEL_IO_FLOAT_PAIRS_H
#define KEEL_IO_FLOAT_PAIRS_H

#include <keelson/types.h>

/* Each word is a double, or a real part above an imaginary one. True only if they all but surely
 * are pairs; a few distinct values, such as a stencil's constants, are too little evidence. */
bool keel_are_float_pairs(const uint64_t *words, int count);

#endif
