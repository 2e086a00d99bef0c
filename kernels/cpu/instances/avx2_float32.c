#define SCALAR_BYTES 4
#define KERNELS keel_avx2_float32
#include "cpu/phases.h"
