/* Footers, generations and names. zt.h draws the layout. */
#include "cursor.h"
#include "encoding/cbor.h"
#include "manifest.h"

#define SECTOR_SIZE 512

static bool is_magic(const uint8_t *bytes)
{
    return memcmp(bytes, ZT_MAGIC, ZT_MAGIC_SIZE) == 0;
}

int zt_footer_decode(struct zt_footer *out, const uint8_t bytes[ZT_FOOTER_SIZE], ztfs_error *error)
{
    if (!is_magic(bytes + ZT_FOOTER_SIZE - ZT_MAGIC_SIZE))
        return fail(error, EINVAL,
                    "no .zt footer at the end: the file is truncated, or an append was "
                    "interrupted; download it again, or let `ztfs repair` return it to its last "
                    "whole generation");
    struct cursor cursor = cursor_over((ztfs_bytes){bytes, ZT_FOOTER_SIZE});
    struct zt_footer footer;
    footer.manifest_offset = cursor_u64(&cursor);
    footer.manifest_length = cursor_u64(&cursor);
    footer.manifest_hash = cursor_u64(&cursor);
    uint32_t version = cursor_u32(&cursor);
    if (version != ZT_VERSION)
        return fail(error, EINVAL, "unsupported .zt version %" PRIu32, version);
    *out = footer;
    return 0;
}

void zt_footer_encode(uint8_t out[ZT_FOOTER_SIZE], const struct zt_footer *footer)
{
    uint64_t words[] = {htole64(footer->manifest_offset), htole64(footer->manifest_length),
                        htole64(footer->manifest_hash), htole64(ZT_VERSION), 0};
    memcpy(&words[4], ZT_MAGIC, sizeof words[4]);
    memcpy(out, words, ZT_FOOTER_SIZE);
}

static int check_manifest_blob(const struct zt_footer *footer, const struct file *file,
                               uint64_t data_size, ztfs_error *error)
{
    uint64_t offset = footer->manifest_offset, length = footer->manifest_length;
    if (length == 0 && (offset != 0 || footer->manifest_hash != 0))
        return fail(error, EINVAL, "the footer of a data shard must have zero offset and hash");
    if (length == 0)
        return 0;
    if (length > ZTFS_MAX_HEADER)
        return fail(error, EINVAL, "the manifest of %" PRIu64 " bytes is over the limit of 1 GiB",
                    length);
    if (offset == 0 || offset % ZT_ALIGNMENT != 0)
        return fail(error, EINVAL, "the manifest is misaligned, at offset %" PRIu64, offset);
    if (!range_within(offset, length, data_size))
        return fail(error, EINVAL, "the manifest lies outside the file's data");
    if (xxh3_of(file_peek(file, offset, length)) != footer->manifest_hash)
        return fail(error, EINVAL, "the manifest is damaged: its hash does not match the footer's");
    return 0;
}

int zt_generation_locate(struct zt_generation *out, const struct file *file, uint64_t end,
                         ztfs_error *error)
{
    if (file->size >= ZT_MAGIC_SIZE && !file_starts_with(file, ZT_MAGIC))
        return fail(error, EINVAL, "not a .zt v2 file: wrong magic");
    if (end > file->size || end < ZT_MAGIC_SIZE + ZT_FOOTER_SIZE)
        return fail_truncated(error, max_u64(end, ZT_MAGIC_SIZE + ZT_FOOTER_SIZE), file->size);

    struct zt_generation found = {.end = end};
    uint64_t data_size = end - ZT_FOOTER_SIZE;
    memcpy(found.footer_bytes, file_peek(file, data_size, ZT_FOOTER_SIZE).data, ZT_FOOTER_SIZE);
    if (zt_footer_decode(&found.footer, found.footer_bytes, error) ||
        check_manifest_blob(&found.footer, file, data_size, error))
        return -1;
    uint64_t length = found.footer.manifest_length;
    found.used = length ? found.footer.manifest_offset + length : data_size;
    *out = found;
    return 0;
}

static int check_manifest(struct zt_generation *generation, ztfs_error *error)
{
    ztfs_model *arena = model_new(NULL, NULL, error);
    if (!arena)
        return -1;
    AUTO_MANIFEST struct zt_manifest manifest = {0};
    int result =
        zt_manifest_decode(&manifest, arena, zt_manifest_of(generation), generation, error);
    ztfs_close(arena);
    return result;
}

int zt_generation_read(struct zt_generation *out, const struct file *file, uint64_t end,
                       ztfs_error *error)
{
    struct zt_generation found;
    if (zt_generation_locate(&found, file, end, error))
        return -1;
    if (found.footer.manifest_length > 0) {
        struct buffer copy = {0};
        ztfs_bytes stored =
            file_peek(file, found.footer.manifest_offset, found.footer.manifest_length);
        buffer_put(&copy, stored.data, stored.size);
        if (buffer_finish(&copy, &found.manifest, error) || check_manifest(&found, error)) {
            zt_generation_free(&found);
            return -1;
        }
    }
    *out = found;
    return 0;
}

void zt_generation_free(struct zt_generation *generation)
{
    free(generation->manifest.data);
    generation->manifest = (ztfs_buffer){0};
}

bool zt_generation_is_settled(const struct zt_generation *generation)
{
    return generation->end - ZT_FOOTER_SIZE - generation->used < SECTOR_SIZE;
}

ztfs_bytes zt_part_place(ztfs_bytes part, uint64_t *offset, uint64_t *length)
{
    struct cbor_items blob = cbor_items(cbor_get(part, "blob"));
    ztfs_bytes first, second;
    *offset = *length = 0;
    if (cbor_next(&blob, &first) && cbor_next(&blob, &second)) {
        cbor_uint(first, offset);
        cbor_uint(second, length);
    }
    return cbor_get(part, "shard");
}

/* ---- Names --------------------------------------------------------------------------------- */

bool zt_is_file_path(const char *path)
{
    return *path && !strchr("./", *path) && !strstr(path, "/.") && !strstr(path, "//") &&
           !text_ends_with(path, "/");
}

const char *zt_file_path(const char *name)
{
    size_t length = strlen(ZT_FILE_PREFIX);
    return strncmp(name, ZT_FILE_PREFIX, length) == 0 && zt_is_file_path(name + length)
               ? name + length
               : NULL;
}

const char *zt_file_of(const ztfs_object *object)
{
    return object->part_count == 1 && same_text(object->layout, ZT_FILE_LAYOUT)
               ? zt_file_path(object->name)
               : NULL;
}

bool zt_file_is_removed(ztfs_bytes attributes)
{
    bool removed;
    return cbor_bool(cbor_get(attributes, "removed"), &removed) && removed;
}

int zt_check_shard_name(ztfs_bytes name, ztfs_error *error)
{
    bool valid = name.size > 0 && name.size <= ZT_MAX_SHARD_NAME && name.data[0] != '.';
    for (size_t i = 0; valid && i < name.size; i++) {
        uint8_t c = name.data[i], letter = c | 0x20;
        valid = (letter >= 'a' && letter <= 'z') || (c >= '0' && c <= '9') || c == '.' ||
                c == '_' || c == '-';
    }
    if (!valid)
        return fail(error, EINVAL,
                    "bad shard name '%.*s': it must be 1 to %d letters, digits, '.', '_' or '-', "
                    "and not start with a dot",
                    BYTES_ARG(name), ZT_MAX_SHARD_NAME);
    return 0;
}
