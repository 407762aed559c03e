/*
 * .zt v2. So that mutations get past the footer and are not spent on padding, an input is a u16
 * length, that many bytes of blobs, and a manifest. Each 256 bytes of blobs are laid at the next
 * multiple of 4096, unless the length's top bit is set, and a true footer is added. An input that
 * starts with the magic is taken as it is.
 */
#include "harness.h"

#include "buffer.h"
#include "cursor.h"
#include "formats/zt/zt.h"

#define SLOT 256
#define IN_ONE_PIECE 0x8000

static void put_blob(struct buffer *file, ztfs_bytes blob)
{
    static const uint8_t padding[ZT_ALIGNMENT];
    buffer_put(file, padding, -file->size % ZT_ALIGNMENT);
    buffer_put(file, blob.data, blob.size);
}

static void assemble(struct buffer *file, ztfs_bytes input)
{
    struct cursor cursor = cursor_over(input);
    uint16_t head = cursor_u16(&cursor);
    buffer_put(file, ZT_MAGIC, ZT_MAGIC_SIZE);
    for (size_t left = min_u64(head & ~IN_ONE_PIECE, cursor_left(&cursor)); left > 0;) {
        size_t length = head & IN_ONE_PIECE ? left : min_u64(left, SLOT);
        put_blob(file, cursor_take(&cursor, length));
        left -= length;
    }
    ztfs_bytes manifest = cursor_take(&cursor, cursor_left(&cursor));
    put_blob(file, manifest);
    uint8_t footer[ZT_FOOTER_SIZE];
    zt_footer_encode(
        footer, &(struct zt_footer){file->size - manifest.size, manifest.size, xxh3_of(manifest)});
    buffer_put(file, footer, sizeof footer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer assembled = {0};
    ztfs_bytes file = {data, size};
    if (!bytes_start_with(file, "\x89ZT2")) {
        assemble(&assembled, file);
        file = buffer_bytes(&assembled);
    }
    fuzz_model(file.data, file.size, "input.zt", "zt");

    ztfs_error error;
    AUTO_GENERATION struct zt_generation generation = {0};
    const char *path = fuzz_write("input.zt", file.data, file.size);
    struct file *opened;
    fuzz_require(file_open(&opened, NULL, path, &error) == 0);
    bool valid = zt_generation_read(&generation, opened, file.size, &error) == 0;
    file_close(opened);
    fuzz_require(valid == (ztfs_verify_manifest(path, NULL, &error) == 0));
    fuzz_require(ztfs_verify_canonical(path, NULL, NULL, &error) != 0 || valid);
    return 0;
}
