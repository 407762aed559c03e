/* What people find under a model's name when a download or a clone went wrong. */
#include "encoding/scanner.h"
#include "format.h"

#include <ctype.h>
#include <strings.h>

#define SAMPLE_SIZE 512 /* of the start of a file, by which it is judged */
#define QUOTE_SIZE 100  /* of a text, enough for a server's complaint */

#define UNPACK "; unpack it first"
#define OLD_GGML ", the format before GGUF; get the model as GGUF, or convert it with llama.cpp"

static const struct signature {
    size_t offset;
    const char *magic;
    const char *what;
} signatures[] = {
    {0, "/annex/objects/", "a git-annex pointer, not the model; fetch that with `git annex get`"},
    {0, "../../blobs/",
     "a cache's symbolic link that was copied as text; copy the cache with `cp -a`"},
    {0, "lmgg", "an old ggml file" OLD_GGML},
    {0, "fmgg", "an old ggml file (GGMF)" OLD_GGML},
    {0, "tjgg", "an old ggml file (GGJT)" OLD_GGML},
    {0, "algg", "an old ggml adapter (GGLA)" OLD_GGML},
    {0, "\x1f\x8b\x08", "compressed with gzip" UNPACK},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd" UNPACK},
    {0, "\3757zXZ", "compressed with xz" UNPACK},
    {0, "\x04\x22\x4d\x18", "compressed with lz4" UNPACK},
    {4, "1AY&SY", "compressed with bzip2" UNPACK},
    {0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive" UNPACK},
    {0, "Rar!\x1a\x07", "a RAR archive" UNPACK},
    {257, "ustar", "a tar archive" UNPACK},
    {4, "TFL3", "a TensorFlow Lite model, a format that ztfs does not read"},
    {0, "\x0e\x03\x13\x01", "an HDF4 file; convert it to HDF5 with h4toh5"},
};

bool is_lfs_pointer(const struct file *file)
{
    return bytes_start_with(without_bom(file_peek(file, 0, SAMPLE_SIZE)),
                            "version https://git-lfs");
}

static bool is_all_zeros(ztfs_bytes sample)
{
    return sample.data[0] == 0 && memcmp(sample.data, sample.data + 1, sample.size - 1) == 0;
}

/* In any encoding that extends ASCII. */
static bool is_text(ztfs_bytes sample)
{
    for (size_t i = 0; i < sample.size; i++)
        if (sample.data[i] < ' ' && !isspace(sample.data[i]))
            return false;
    return true;
}

/* The start of a text, on one line. */
static void quote(char out[QUOTE_SIZE + 1], ztfs_bytes text)
{
    size_t length = 0;
    for (size_t i = 0; i < text.size && length < QUOTE_SIZE; i++)
        if (!isspace(text.data[i]))
            out[length++] = (char)text.data[i];
        else if (length && out[length - 1] != ' ')
            out[length++] = ' ';
    out[length - (length && out[length - 1] == ' ')] = '\0';
}

static int refuse_text(ztfs_bytes text, ztfs_error *error)
{
    char start[QUOTE_SIZE + 1];
    quote(start, text);
    if (start[0] == '<' && (strncasecmp(start, "<?xml", 5) != 0 || strcasestr(start, "html")))
        return fail(error, EINVAL,
                    "an HTML page, not a model; the download saved a web or error page, so check "
                    "its address and your access");
    const char *kind = start[0] == '<' ? "XML" : start[0] == '{' ? "JSON" : "text";
    return fail(error, EINVAL, "holds %s, not a model; it starts: %s", kind, start);
}

int refuse_mishap(const struct file *file, ztfs_error *error)
{
    ztfs_bytes sample = file_peek(file, 0, SAMPLE_SIZE);
    if (sample.size == 0)
        return fail(error, EINVAL, "the file is empty; download or copy it again");
    if (is_lfs_pointer(file))
        return fail(error, EINVAL,
                    "a Git LFS pointer, not the model; fetch that with `git lfs pull`");
    for (const struct signature *s = signatures; s < signatures + COUNT_OF(signatures); s++)
        if (range_within(s->offset, strlen(s->magic), sample.size) &&
            memcmp(sample.data + s->offset, s->magic, strlen(s->magic)) == 0)
            return fail(error, EINVAL, "%s", s->what);

    if (sample.size == SAMPLE_SIZE && is_all_zeros(sample))
        return fail(error, EINVAL, "starts with zeros, as an unfinished download does");
    /* Less than this may be the start of a magic number, which its parser calls truncated. */
    if (sample.size > 4 && is_text(sample))
        return refuse_text(without_bom(sample), error);
    return 0;
}
