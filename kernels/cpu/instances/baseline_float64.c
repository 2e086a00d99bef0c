#define SCALAR_BYTES 8
#define KERNELS keel_baseline_float64
#include "cpu/phases.h"
