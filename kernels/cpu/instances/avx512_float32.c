#define SCALAR_BYTES 4
#define KERNELS keel_avx512_float32
#include "cpu/phases.h"
