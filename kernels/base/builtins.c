#include "base/builtins.h"

#include "cpu/cpu.h"

const keel_plugin *const keel_kernel_plugins[] = {&keel_cpu_plugin, NULL};
