/* The lane type and its primitives, for the instruction set that this file is compiled with.
 * Define SCALAR_BYTES first. These are the only intrinsics in Keelson. */
#ifndef KEEL_CPU_LANES_H
#define KEEL_CPU_LANES_H

#include <keelson/types.h>

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if SCALAR_BYTES == 8
typedef double scalar;
#else
typedef float scalar;
#endif

/* Never more than the eight rows of a slice. */
#if defined(__AVX512F__) || (defined(__AVX2__) && SCALAR_BYTES == 4)
#define LANES 8
#elif defined(__AVX2__) || SCALAR_BYTES == 4
#define LANES 4
#else
#define LANES 2
#endif

typedef scalar lane __attribute__((vector_size(LANES * SCALAR_BYTES)));

/* Sums over many rows are kept in float64 whatever the scalar. */
typedef double wide_lane __attribute__((vector_size(LANES * 8)));

/* Holds a column of a small block, or part of one. */
#if LANES == 2
#define SHORT_LANES 2
#else
#define SHORT_LANES 4
#endif
typedef scalar short_lane __attribute__((vector_size(SHORT_LANES * SCALAR_BYTES)));

#define KERNEL static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")
#define EACH_LANE(k, count) UNROLLED for (int k = 0; (k) < (count); (k)++)

KERNEL lane load(const scalar *from)
{
    lane value;
    memcpy(&value, from, sizeof value);
    return value;
}

KERNEL void store(scalar *to, lane value)
{
    memcpy(to, &value, sizeof value);
}

KERNEL lane splat(scalar value)
{
    return value - (lane){0};
}

/* a * b + c, rounded once where the instruction set can. */
KERNEL lane multiply_add(lane a, lane b, lane c)
{
#if defined(__AVX512F__) && SCALAR_BYTES == 8
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && SCALAR_BYTES == 8
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

KERNEL short_lane short_multiply_add(short_lane a, short_lane b, short_lane c)
{
#if defined(__AVX2__) && SCALAR_BYTES == 8
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

#ifdef __AVX512F__
KERNEL __mmask8 first_lanes(int count)
{
    return (__mmask8)(count >= LANES ? 0xFF : count <= 0 ? 0 : (1U << count) - 1);
}
#elif defined(__AVX2__) && SCALAR_BYTES == 8
KERNEL __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
}
#elif defined(__AVX2__)
KERNEL __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

/* These two touch only the first `count` scalars; the count may be negative or above LANES. */
KERNEL lane load_some(const scalar *from, int count)
{
#if defined(__AVX512F__) && SCALAR_BYTES == 8
    return _mm512_maskz_loadu_pd(first_lanes(count), from);
#elif defined(__AVX512F__)
    return _mm256_maskz_loadu_ps(first_lanes(count), from);
#elif defined(__AVX2__) && SCALAR_BYTES == 8
    return _mm256_maskload_pd(from, first_lanes(count));
#elif defined(__AVX2__)
    return _mm256_maskload_ps(from, first_lanes(count));
#else
    lane value = {0};
    EACH_LANE (k, LANES)
        value[k] = k < count ? from[k] : 0;
    return value;
#endif
}

KERNEL void store_some(scalar *to, lane value, int count)
{
#if defined(__AVX512F__) && SCALAR_BYTES == 8
    _mm512_mask_storeu_pd(to, first_lanes(count), value);
#elif defined(__AVX512F__)
    _mm256_mask_storeu_ps(to, first_lanes(count), value);
#elif defined(__AVX2__) && SCALAR_BYTES == 8
    _mm256_maskstore_pd(to, first_lanes(count), value);
#elif defined(__AVX2__)
    _mm256_maskstore_ps(to, first_lanes(count), value);
#else
    EACH_LANE (k, LANES)
        if (k < count)
            to[k] = value[k];
#endif
}

/* x[at[0]], x[at[1]], ... Separate loads beat the gather instructions on current cores. */
#if LANES == 8
#define GATHER(x, at)                                                                              \
    ((lane){(x)[(at)[0]], (x)[(at)[1]], (x)[(at)[2]], (x)[(at)[3]], (x)[(at)[4]], (x)[(at)[5]],    \
            (x)[(at)[6]], (x)[(at)[7]]})
#elif LANES == 4
#define GATHER(x, at) ((lane){(x)[(at)[0]], (x)[(at)[1]], (x)[(at)[2]], (x)[(at)[3]]})
#else
#define GATHER(x, at) ((lane){(x)[(at)[0]], (x)[(at)[1]]})
#endif

#ifdef __AVX512F__
#define PERMUTES true
#else
#define PERMUTES false
#endif

/* Picks from 16 scalars, by the four-bit numbers in `places`. */
KERNEL lane pick(const scalar *from, uint32_t places)
{
#if defined(__AVX512F__) && SCALAR_BYTES == 8
    const __m512i at = _mm512_srlv_epi64(_mm512_set1_epi32((int)places),
                                         _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm512_permutex2var_pd(load(from), at, load(from + LANES));
#elif defined(__AVX512F__)
    const __m256i at = _mm256_srlv_epi32(_mm256_set1_epi32((int)places),
                                         _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm256_permutex2var_ps(load(from), at, load(from + LANES));
#else
    uint32_t at[LANES];
    EACH_LANE (k, LANES)
        at[k] = places >> 4 * k & 15;
    return GATHER(from, at);
#endif
}

/* Adds by halves. */
KERNEL double sum_lanes(const wide_lane *value)
{
    double sums[LANES];
    memcpy(sums, value, sizeof sums);
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) EACH_LANE (k, half) sums[k] +=
        sums[k + half];
    return sums[0];
}

#endif
