/*
 * The input is a tokenizer's files, each after a byte that chooses its name, with SEPARATOR between
 * them. They are read for a model of their own, and again as an adapter's on top of that.
 */
#include "harness.h"

#include "encoding/cbor.h"
#include "tokenizer/tokenizer.h"

#define SEPARATOR "\n--\n"
#define ROWS 12

static const char *const names[] = {
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "vocab.json",
    "merges.txt",
    "vocab.txt",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "special_tokens_map.json",
};

static void put_files(ztfs_model *model, const uint8_t *data, size_t size)
{
    ztfs_error error;
    for (const uint8_t *end = data + size; data < end;) {
        const uint8_t *next = memmem(data + 1, end - data - 1, SEPARATOR, strlen(SEPARATOR));
        ztfs_bytes text = {data + 1, (next ? next : end) - data - 1};
        ztfs_storage *content = storage_memory(model, text, &error);
        fuzz_require(content &&
                     !side_file_put(model, names[*data % COUNT_OF(names)], content, &error));
        data = next ? next + strlen(SEPARATOR) : end;
    }
}

static void translate(struct tokenizer_request request)
{
    ztfs_error error;
    AUTO_BUFFER struct buffer keys = {0};
    if (tokenizer_put_keys(&keys, &request, &error) == 0) {
        cbor_end_map(&keys, 0);
        fuzz_require(cbor_validate(buffer_bytes(&keys), 0, &error) == 0);
        uint64_t tokens = cbor_items(cbor_get(buffer_bytes(&keys), "tokenizer.ggml.tokens")).count;
        fuzz_require(tokens == request.size || (tokens == 0 && request.base));
        fuzz_require(model_merge_attributes(request.model, buffer_bytes(&keys), &error) == 0);
    }
    fuzz_require(model_finish(request.model, &error) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_error error;
    ztfs_model *base = model_new(NULL, NULL, &error);
    fuzz_require(base);
    put_files(base, data, size);
    translate((struct tokenizer_request){base, ROWS, .dialect = size % (DIALECT_GEMMA4 + 1)});

    ztfs_model *adapted = model_derive(base, &error);
    fuzz_require(adapted);
    put_files(adapted, data, size);
    translate((struct tokenizer_request){adapted, ROWS + 2, .pre = "gpt-2", .base = base});
    ztfs_close(adapted);
    ztfs_close(base);
    return 0;
}
