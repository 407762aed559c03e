/* .zt v1. The input is the file, but for its magic. */
#include "harness.h"

#include "buffer.h"
#include "formats/zt/zt.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_put(&file, ZT_V1_MAGIC, ZT_MAGIC_SIZE);
    buffer_put(&file, data, size);
    return fuzz_model(file.data, file.size, "input.zt", "zt");
}
