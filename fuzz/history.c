/*
 * A .zt of several generations, as a model and as an overlay. An input is a series of manifests,
 * each after its length as a u16. Each gets a page of blob before it and a true footer after it.
 */
#include "harness.h"

#include "cursor.h"
#include "formats/zt/history.h"

#define MAX_GENERATIONS 8

static void assemble(struct buffer *file, ztfs_bytes input)
{
    static const uint8_t padding[ZT_ALIGNMENT];
    struct cursor cursor = cursor_over(input);
    buffer_put(file, ZT_MAGIC, ZT_MAGIC_SIZE);
    for (int i = 0; i < MAX_GENERATIONS && cursor_left(&cursor) > 2; i++) {
        size_t length = cursor_u16(&cursor);
        ztfs_bytes manifest = cursor_take(&cursor, min_u64(length, cursor_left(&cursor)));
        buffer_put(file, padding, -file->size % ZT_ALIGNMENT);
        buffer_put(file, padding, sizeof padding);
        uint8_t footer[ZT_FOOTER_SIZE];
        zt_footer_encode(footer, &(struct zt_footer){file->size, manifest.size, xxh3_of(manifest)});
        buffer_put(file, manifest.data, manifest.size);
        buffer_put(file, footer, sizeof footer);
    }
}

struct count {
    uint64_t generations, latest;
};

static void check_generation(void *context, const ztfs_generation *generation)
{
    struct count *count = context;
    fuzz_require(count->generations++ == 0 || generation->number == count->latest + 1);
    count->latest = generation->number;
    for (size_t i = 0; i < generation->change_count; i++)
        fuzz_require(utf8_valid(bytes_of(generation->changes[i].name)));
}

static void read_history(const char *source, const char *overlay)
{
    struct open_options options = {.overlay = overlay};
    struct count count = {0};
    ztfs_model *model;
    ztfs_error error;
    if (ztfs_open_with(&model, source, &options, &error) != 0)
        return;
    bool has_log = ztfs_log(model, check_generation, &count, &error) == 0;
    ztfs_close(model);
    for (uint64_t age = 0; has_log && age < count.generations; age++) {
        options.at = (struct generation_choice){true, (int64_t)(count.latest - age)};
        fuzz_open(source, &options);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char source[] =
        "\x38\0\0\0\0\0\0\0"
        "{\"w\":{\"dtype\":\"U8\",\"shape\":[4],\"data_offsets\":[0,4]}}   "
        "old!";
    AUTO_BUFFER struct buffer file = {0};
    assemble(&file, (ztfs_bytes){data, size});
    AUTO_FREE char *path = strdup(fuzz_write("input.zt", file.data, file.size));
    read_history(path, NULL);
    read_history(fuzz_write("source.safetensors", source, sizeof source - 1), path);
    return 0;
}
