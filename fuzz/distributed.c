/* The input is a checkpoint's .metadata, and after the first "PK\3\4" its one file of items. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *items = size > 0 ? memmem(data, size, "PK\3\4", 4) : NULL;
    size_t head = items ? (size_t)(items - data) : size;
    fuzz_write("__0_0.distcp", items, size - head);
    return fuzz_model(data, head, ".metadata", "pytorch");
}
