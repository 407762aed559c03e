#include "merge_kernels.h"

/* The compiler makes these of whatever every processor of the target has. */
#define LANES 4
#define TARGET
#include "merge_lanes.h"

#ifdef __x86_64__
#define LANES 8
#define TARGET __attribute__((target("avx2")))
#include "merge_lanes.h"

#define LANES 16
#define TARGET __attribute__((target("avx512f")))
#include "merge_lanes.h"
#endif

const struct merge_kernels *merge_kernels(size_t index)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && index-- == 0)
        return &kernels_16;
    if (__builtin_cpu_supports("avx2") && index-- == 0)
        return &kernels_8;
#endif
    return index == 0 ? &kernels_4 : NULL;
}
