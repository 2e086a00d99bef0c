#define SCALAR_BYTES 8
#define KERNELS keel_avx2_float64
#include "cpu/phases.h"
