#define SCALAR_BYTES 4
#define KERNELS keel_baseline_float32
#include "cpu/phases.h"
