/* pre=NAME: llama.cpp's name for the pre-tokenizer. A translation looks for this in the plan. */
#include "translation.h"

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    if (pass_objects_on(model, error))
        return -1;
    if (cbor_kind(cbor_get(model->info.attributes, "tokenizer.ggml.model")) != CBOR_TEXT)
        return 0;
    AUTO_BUFFER struct buffer key = {0};
    cbor_put_string(&key, "tokenizer.ggml.pre");
    cbor_put_string(&key, given->value);
    cbor_end_map(&key, 0);
    return key.failed ? fail_memory(error)
                      : model_merge_attributes(model, buffer_bytes(&key), error);
}

DEFINE_STEP(.name = "pre", .argument = "NAME",
            .help = "name the pre-tokenizer of a GGUF, as llama.cpp does", .apply = apply)
