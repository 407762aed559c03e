/* The input is an importance matrix, in either format, for a model of two small matrices. */
#include "harness.h"

#include "buffer.h"

static void put_string(struct buffer *out, const char *text)
{
    buffer_put_le(out, strlen(text), 8);
    buffer_put(out, text, strlen(text));
}

/* Both are 2 x 2 x `columns` of bf16, and lie end to end. */
static void put_matrix(struct buffer *out, const char *name, uint64_t columns, uint64_t offset)
{
    enum { RANK = 3, BF16 = 30 };
    put_string(out, name);
    buffer_put_le(out, RANK, 4);
    for (size_t side = 0; side < RANK; side++)
        buffer_put_le(out, side == 0 ? columns : 2, 8);
    buffer_put_le(out, BF16, 4);
    buffer_put_le(out, offset, 8);
}

static const char *write_model(void)
{
    enum { VERSION = 3, TENSORS = 2, KEYS = 1, STRING = 8, ALIGNMENT = 32 };
    AUTO_BUFFER struct buffer file = {0};
    buffer_put(&file, "GGUF", 4);
    buffer_put_le(&file, VERSION, 4);
    buffer_put_le(&file, TENSORS, 8);
    buffer_put_le(&file, KEYS, 8);
    put_string(&file, "general.architecture");
    buffer_put_le(&file, STRING, 4);
    put_string(&file, "llama");
    put_matrix(&file, "blk.0.a.weight", 32, 0);
    put_matrix(&file, "blk.0.b.weight", 256, 256);
    while (file.size % ALIGNMENT != 0)
        buffer_put_le(&file, 0, 1);
    for (unsigned i = 0; i < 4 * (32 + 256); i++)
        buffer_put_le(&file, 0x3c00 + i * 37 % 512 + (i % 3 ? 0 : 0x8000), 2);
    return fuzz_write("model.gguf", file.data, file.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const mixes[] = {"q3_k_m", "q4_k_m", "q5_k_m", "q6_k", "iq4_xs"};
    static char *model;
    if (!model)
        model = strdup(write_model());
    AUTO_FREE char *text = text_format("quant=%s,imatrix=%s", mixes[size % COUNT_OF(mixes)],
                                       fuzz_write("imatrix", data, size));
    return fuzz_open_text(model, text);
}
