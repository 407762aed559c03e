/* Telling formats apart by their content. None of this needs a format's parser or library. */
#include "cursor.h"
#include "encoding/scanner.h"
#include "io/names.h"
#include "source.h"

/* A zip's directory is at its end. This much of it is sure to name a telling member. */
#define ZIP_TAIL MIB

/* Listing a folder searches pickles up to this size. */
#define SMALL_PICKLE MIB

#define TAR_MAGIC_AT 257

/* An ONNX model's graph follows a handful of short fields. */
#define ONNX_FIELDS_BEFORE_GRAPH 64

/* How much white space may precede a JSON object, and how much of an index its weight_map. */
#define JSON_HEAD (64 * KIB)
#define INDEX_HEAD (64 * MIB)

bool is_zt(const struct file *file)
{
    return file_starts_with(file, "\x89ZT2") || file_starts_with(file, "ZTEN");
}

/* No magic, but a plausible header length before a JSON object is as good. */
bool is_safetensors(const struct file *file)
{
    struct cursor cursor = file_cursor(file);
    uint64_t length = cursor_u64(&cursor);
    if (length < 2 || length > ZTFS_MAX_HEADER)
        return false;
    return json_starts_object(file_peek(file, cursor.position, min_u64(length, JSON_HEAD)));
}

bool is_gguf(const struct file *file)
{
    return file_starts_with(file, "GGUF");
}

enum zip_kind { ZIP_OTHER, ZIP_AGENT, ZIP_NUMPY, ZIP_PYTORCH };

static bool ends_with(ztfs_bytes bytes, const char *text)
{
    size_t length = strlen(text);
    return bytes.size >= length && memcmp(bytes.data + bytes.size - length, text, length) == 0;
}

/* Judges the member whose header is at `at`, given where in that its name's length and name are. */
static enum zip_kind judge_member(const struct file *zip, uint64_t at, size_t length_at,
                                  size_t name_at)
{
    struct cursor cursor = file_cursor(zip);
    cursor_seek(&cursor, at + length_at);
    uint16_t length = cursor_u16(&cursor);
    cursor_seek(&cursor, at + name_at);
    ztfs_bytes name = cursor_take(&cursor, length);
    if (ends_with(name, ".npy"))
        return ZIP_NUMPY;
    const uint8_t *slash = memchr(name.data, '/', name.size);
    if (slash)
        name = (ztfs_bytes){slash + 1, name.data + name.size - slash - 1};
    if (bytes_are(name, "data.pkl") ||
        (slash && (bytes_are(name, "data/0") || bytes_are(name, "tensors/0"))))
        return ZIP_PYTORCH;
    return bytes_are(name, "policy.pth") ? ZIP_AGENT : ZIP_OTHER;
}

/* Where the directory starts in the tail. Archives within members have theirs before that. */
static size_t find_directory(ztfs_bytes tail)
{
    enum { END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56 };
    for (size_t back = END_SIZE; back <= tail.size; back++) {
        size_t end = tail.size - back;
        if (memcmp(tail.data + end, "PK\5\6", 4) != 0)
            continue;
        struct cursor record = cursor_over(tail);
        cursor_seek(&record, end + 12);
        uint64_t size = cursor_u32(&record);
        if (end >= LOCATOR_SIZE && memcmp(tail.data + end - LOCATOR_SIZE, "PK\6\7", 4) == 0)
            size += LOCATOR_SIZE + END64_SIZE;
        return end - min_u64(end, size);
    }
    return 0;
}

/* The first member nearly always tells, and does so in a truncated file too. */
static enum zip_kind judge_zip(const struct file *zip)
{
    if (file_starts_with(zip, "PK\5\6"))
        return ZIP_NUMPY; /* no members, as np.savez writes for no arrays */
    if (!file_starts_with(zip, "PK\3\4"))
        return ZIP_OTHER;
    enum zip_kind kind = judge_member(zip, 0, 26, 30);
    if (kind > ZIP_AGENT)
        return kind;
    ztfs_bytes tail = file_peek(zip, zip->size - min_u64(zip->size, ZIP_TAIL), ZIP_TAIL);
    const uint8_t *header = tail.data + find_directory(tail), *end = tail.data + tail.size;
    for (; (header = memmem(header, end - header, "PK\1\2", 4)); header += 4) {
        enum zip_kind member = judge_member(zip, zip->size - (end - header), 28, 46);
        if (member > kind) /* a checkpoint may carry a .npy, but no .npz carries a data.pkl */
            kind = member;
    }
    return kind;
}

bool is_numpy(const struct file *file)
{
    return file_starts_with(file, "\x93NUMPY") || judge_zip(file) == ZIP_NUMPY;
}

bool may_be_pickle(const struct file *file)
{
    enum { PROTO = 0x80, OLDEST = 2, NEWEST = 5 };
    ztfs_bytes content = file_peek(file, 0, 2);
    return content.size == 2 && content.data[0] == PROTO && content.data[1] >= OLDEST &&
           content.data[1] <= NEWEST;
}

/* A pickle spells out whatever rebuilds its tensors and arrays. */
bool is_pickle_without_tensors(const struct file *file)
{
    static const char *const words[] = {"torch", "reconstruct", "_frombuffer"};
    if (!may_be_pickle(file) || file->size > SMALL_PICKLE || is_safetensors(file))
        return false;
    ztfs_bytes content = file_peek(file, 0, SMALL_PICKLE);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (memmem(content.data, content.size, words[i], strlen(words[i])))
            return false;
    return true;
}

/* A legacy checkpoint starts with a pickle of one magic integer. */
static bool is_legacy_pytorch(const struct file *file)
{
    enum { FRAME = 0x95 };
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    if (!may_be_pickle(file))
        return false;
    struct cursor cursor = file_cursor(file);
    cursor_seek(&cursor, 2);
    struct cursor framed = cursor;
    if (cursor_u8(&framed) == FRAME)
        cursor_take(&cursor, 1 + sizeof(uint64_t));
    return bytes_are(cursor_take(&cursor, strlen(magic)), magic);
}

/* The first versions wrote a tar archive that starts with the member sys_info. */
bool is_tar_pytorch(const struct file *file)
{
    enum { TAR_BLOCK = 512, AFTER_PAX_HEADER = 2 * TAR_BLOCK };
    static const char name[] = "sys_info";
    ztfs_bytes content = file_peek(file, 0, AFTER_PAX_HEADER + TAR_BLOCK);
    return content.size == AFTER_PAX_HEADER + TAR_BLOCK &&
           memcmp(content.data + TAR_MAGIC_AT, "ustar", 5) == 0 &&
           (memcmp(content.data, name, sizeof name) == 0 ||
            memcmp(content.data + AFTER_PAX_HEADER, name, sizeof name) == 0);
}

bool is_exported_list(const struct file *file)
{
    return (name_ends_with(file->path, "_weights_config.json") ||
            name_ends_with(file->path, "_constants_config.json")) &&
           file_starts_with(file, EXPORTED_LIST_START);
}

/* Its pickle starts by naming a class of this module. */
bool is_distributed_checkpoint(const struct file *file)
{
    static const char module[] = "torch.distributed.checkpoint.metadata";
    ztfs_bytes start = file_peek(file, 0, 64);
    return may_be_pickle(file) && memmem(start.data, start.size, module, strlen(module));
}

bool is_pytorch(const struct file *file)
{
    return is_legacy_pytorch(file) || is_tar_pytorch(file) || judge_zip(file) == ZIP_PYTORCH ||
           is_exported_list(file);
}

bool is_agent(const struct file *file)
{
    return judge_zip(file) == ZIP_AGENT;
}

bool is_archive(const struct file *file)
{
    return file_starts_with(file, "PK\3\4") || bytes_are(file_peek(file, TAR_MAGIC_AT, 5), "ustar");
}

/* The signature is at 0, or after a user block of 512 bytes or any greater power of two. */
bool is_hdf5(const struct file *file)
{
    for (uint64_t at = 0; at < file->size; at = at ? at * 2 : 512)
        if (bytes_are(file_peek(file, at, 8), "\x89HDF\r\n\x1a\n"))
            return true;
    return false;
}

static uint64_t take_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A ModelProto starts with a small ir_version, and only fields of its own precede its graph. */
bool is_onnx(const struct file *file)
{
    enum { VARINT = 0, LENGTH = 2, IR_VERSION = 1, MODEL_VERSION = 5, GRAPH = 7, LAST_FIELD = 26 };
    struct cursor cursor = file_cursor(file);
    uint8_t first_tag = cursor_u8(&cursor);
    if (first_tag != (IR_VERSION << 3 | VARINT) || cursor_u8(&cursor) > 0x7f)
        return false;
    for (size_t i = 0; i < ONNX_FIELDS_BEFORE_GRAPH; i++) {
        uint64_t tag = take_varint(&cursor);
        uint64_t value = take_varint(&cursor);
        uint64_t field = tag >> 3;
        if (cursor.failed || field <= IR_VERSION || field > LAST_FIELD ||
            (tag & 7) != (field == MODEL_VERSION ? VARINT : LENGTH))
            return false;
        if (field == GRAPH)
            return true;
        if (field != MODEL_VERSION)
            cursor_skip(&cursor, value);
    }
    return false;
}

bool is_index(const struct file *file)
{
    static const char key[] = "\"weight_map\"";
    if (!json_starts_object(without_bom(file_peek(file, 0, JSON_HEAD))))
        return false;
    ztfs_bytes head = file_peek(file, 0, INDEX_HEAD);
    return memmem(head.data, head.size, key, strlen(key));
}
