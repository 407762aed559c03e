/* The input is an index beside two shards, which both hold a tensor "twin". */
#include "harness.h"

#include "buffer.h"

static void write_shard(const char *file, const char *tensor)
{
    AUTO_BUFFER struct buffer header = {0};
    AUTO_BUFFER struct buffer shard = {0};
    buffer_printf(&header,
                  "{\"%s\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]},"
                  "\"twin\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[1,2]}}",
                  tensor);
    buffer_put_le(&shard, header.size, sizeof(uint64_t));
    buffer_put(&shard, header.data, header.size);
    buffer_put(&shard, "xy", 2);
    fuzz_write(file, shard.data, shard.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct open_options options = {.formats = "safetensors"};
    static char *shard;
    if (!shard) {
        write_shard("a", "first");
        write_shard("b", "second");
        shard = strdup(fuzz_write("c", "\2\0\0\0\0\0\0\0{}", 10));
    }
    fuzz_open(fuzz_write("model.safetensors.index.json", data, size), &options);
    return fuzz_open(shard, &options);
}
