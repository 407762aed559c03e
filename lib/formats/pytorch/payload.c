/*
 * Bytes that lie within a pickle. Protocol 3 and later hold them as they are, and so did Python 2.
 * Protocol 2 has no opcode for bytes, so Python 3 writes
 *
 *     _codecs.encode(text, "latin1")
 *
 * in which each byte is a character of UTF-8 text: one byte up to 127, and two from there on.
 */
#include "checkpoint.h"

/* Where each block of text starts in the bytes is noted, so that any range can be read. */
#define TEXT_BLOCK (16 * KIB)

struct latin1 {
    ztfs_storage base;
    size_t block_count;
    uint64_t starts[]; /* and then the size */
};

static size_t block_at(const struct latin1 *latin1, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = latin1->block_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (latin1->starts[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* A character belongs to the block of its last byte, so the byte before the block is read too. */
static int decode_block(ztfs_storage *text, size_t block, uint8_t out[TEXT_BLOCK],
                        ztfs_error *error)
{
    uint8_t in[1 + TEXT_BLOCK] = {0};
    uint64_t start = block * TEXT_BLOCK, size = min_u64(TEXT_BLOCK, text->size - start);
    size_t before = block > 0;
    if (storage_read(text, in + 1 - before, start - before, before + size, error) < 0)
        return -1;
    for (size_t i = 1; i <= size; i++) {
        uint8_t high = -(in[i] >> 7) & in[i - 1] << 6;
        *out = high | in[i];
        out += in[i] < 0xc0;
    }
    return 0;
}

static int read_latin1(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    const struct latin1 *latin1 = (const struct latin1 *)storage;
    uint8_t decoded[TEXT_BLOCK] = {0};
    for (size_t block = block_at(latin1, offset), done = 0; done < length; block++) {
        if (decode_block(storage->inner, block, decoded, error) < 0)
            return -1;
        size_t size = min_u64(length - done, latin1->starts[block + 1] - (offset + done));
        memcpy((uint8_t *)out + done, decoded + (offset + done - latin1->starts[block]), size);
        done += size;
    }
    return 0;
}

/* False unless the text is UTF-8 with no character past 255. */
static bool find_starts(struct latin1 *latin1, ztfs_bytes text)
{
    bool wrong = false, within = false;
    for (size_t block = 0, at = 0; block < latin1->block_count; block++) {
        uint64_t count = latin1->starts[block];
        for (size_t end = min_u64(at + TEXT_BLOCK, text.size); at < end; at++) {
            uint8_t byte = text.data[at];
            wrong |= (within != (byte >> 6 == 2)) | ((byte >= 0xc0) & (byte >> 1 != 0xc2 >> 1));
            within = byte >= 0xc0;
            count += !within;
        }
        latin1->starts[block + 1] = count;
    }
    return !wrong && !within;
}

static ztfs_storage *from_latin1(struct checkpoint *checkpoint, ztfs_storage *stored,
                                 ztfs_bytes text)
{
    static const struct storage_ops ops = {.encoding = "latin-1", .read = read_latin1};
    size_t count = divide_up(text.size, TEXT_BLOCK);
    if (model_reinterpret(checkpoint->model, "bytes that are stored as text", checkpoint->error))
        return NULL;
    struct latin1 *latin1 =
        storage_new(checkpoint->model, sizeof *latin1 + (count + 1) * sizeof(uint64_t), &ops,
                    stored, 0, checkpoint->error);
    if (!latin1)
        return NULL;
    latin1->block_count = count;
    if (!find_starts(latin1, text)) {
        ztfs_error_set(checkpoint->error, EINVAL, "its bytes are text that is not Latin-1");
        return NULL;
    }
    latin1->base.size = latin1->starts[count];
    return &latin1->base;
}

/* A pickle that was inflated is not in the file. */
static ztfs_storage *locate(struct checkpoint *checkpoint, ztfs_bytes text, bool encoded)
{
    struct file *file = checkpoint->file;
    ztfs_storage *stored = file_holds(file, text)
                               ? storage_raw(checkpoint->model, file, file_offset_of(file, text),
                                             text.size, checkpoint->error)
                               : storage_memory(checkpoint->model, text, checkpoint->error);
    return stored && encoded ? from_latin1(checkpoint, stored, text) : stored;
}

static bool is_builtin_call(const struct py *value, const char *name)
{
    return py_is(value, PY_OBJECT) && py_is_builtin(value->object->callable, name);
}

/* Many calls can refer to one long text, which is looked at only once. */
struct payload {
    struct table_link link;
    ztfs_storage *bytes; /* NULL if that failed */
};

ztfs_storage *payload_bytes(struct checkpoint *checkpoint, const struct py *value)
{
    static const struct py empty = {.kind = PY_BYTES};
    if (is_builtin_call(value, "bytearray") || is_builtin_call(value, "bytes"))
        value = py_length(value->object->arguments) <= 1
                    ? py_item(value->object->arguments, 0) ?: &empty
                    : NULL;
    bool encoded = value && py_is_call_of(value, "_codecs", "encode") &&
                   py_is_text(py_item(value->object->arguments, 1), "latin1");
    if (encoded)
        value = py_item(value->object->arguments, 0);
    if (!py_is(value, PY_TEXT) && (encoded || !py_is(value, PY_BYTES))) {
        ztfs_error_set(checkpoint->error, EINVAL, "its bytes are not in the pickle");
        return NULL;
    }

    struct table_key key = {(uintptr_t)value, bytes_of(encoded ? "latin1" : "")};
    struct payload *payload = table_find(&checkpoint->payloads, key);
    if (payload && !payload->bytes)
        ztfs_error_set(checkpoint->error, EINVAL, "its bytes are another's that cannot be read");
    if (payload)
        return payload->bytes;
    if (!(payload = py_alloc(&checkpoint->heap, sizeof *payload)))
        return NULL;
    table_add(&checkpoint->payloads, &payload->link, key, payload);
    payload->bytes = locate(checkpoint, value->text, encoded);
    return payload->bytes;
}
