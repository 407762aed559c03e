/* lora=PATH[:SCALE]: merges an adapter. It finds a place for every tensor, and then adds them up.
 */
#include "adapters/adapter.h"
#include "encoding/cbor.h"
#include "numeric/merge.h"
#include "step.h"

#include <math.h>

#define HEAD "lm_head.weight"

/* A language model that stores no head uses one of these as its head too. */
static const struct {
    const char *name, *module;
} embeddings[] = {
    {"model.embed_tokens.weight", "embed_tokens"},
    {"model.language_model.embed_tokens.weight", "embed_tokens"},
    {"model.decoder.embed_tokens.weight", "embed_tokens"},
    {"transformer.wte.weight", "wte"},
    {"wte.weight", "wte"},
    {"transformer.word_embeddings.weight", "word_embeddings"},
};

/* What happens to one tensor of the result. */
struct change {
    const char *name;
    const ztfs_object *base;  /* of the model, or NULL for a new tensor */
    const ztfs_object *saved; /* of the adapter, to take its place; or NULL */
    const struct lora_module *module;
    bool is_bias; /* the module adds its bias here, not its product */
    struct table_link link;
};

struct merge {
    ztfs_model *model;
    const ztfs_model *input;
    struct adapter adapter;
    struct places places;
    double strength;
    bool squares_transposed;
    struct change *changes; /* with room for all */
    size_t change_count;
    struct table by_name;
};

/* ---- Finding places ------------------------------------------------------------------------ */

static struct change *change_of(struct merge *merge, const char *name, const ztfs_object *base)
{
    struct change *change = table_find(&merge->by_name, key_of_text(name));
    if (!change) {
        change = &merge->changes[merge->change_count++];
        *change = (struct change){.name = name, .base = base};
        table_add(&merge->by_name, &change->link, key_of_text(name), change);
    }
    return change;
}

static int refuse_homeless(const struct merge *merge, const char *name, const ztfs_object *tensor,
                           ztfs_error *error)
{
    const ztfs_model *base = merge->model->parent;
    if (step_refuse_packed(base, name, error))
        return -1;
    bool has_gguf_names = ztfs_find(base, "token_embd.weight");
    const char *advice = "";
    if (has_gguf_names && merge->adapter.kind == ADAPTER_PEFT)
        advice = "; for a GGUF, write names=hf,lora=PATH,names=gguf";
    else if (!has_gguf_names && merge->adapter.kind == ADAPTER_GGUF)
        advice = "; put names=gguf first";
    else if (merge->adapter.kind == ADAPTER_KOHYA)
        advice = "; `ztfs convert -o only=GLOB` can make an adapter for one part of a pipeline";
    return fail(error, ENOENT, "'%.200s' has no place, since the model has no '%.200s'%s",
                tensor->name, name, advice);
}

static int place_module(struct merge *merge, const struct lora_module *module, bool is_bias,
                        ztfs_error *error)
{
    AUTO_FREE char *name = text_format("%s.%s", module->path, is_bias ? "bias" : "weight");
    AUTO_FREE char *attention = text_format("%s.in_proj_weight", module->path);
    if (!name || !attention)
        return fail_memory(error);
    const ztfs_object *base, *piece = module->pieces[is_bias ? PIECE_UP_BIAS : PIECE_DOWN];
    if (places_find(&base, &merge->places, merge->adapter.kind, name, error))
        return -1;
    /* PyTorch's MultiheadAttention has its three projections in one weight of that name. */
    if (!base && !is_bias &&
        places_find(&base, &merge->places, merge->adapter.kind, attention, error))
        return -1;
    if (!base && !same_text(name, HEAD))
        return refuse_homeless(merge, name, piece, error);
    struct change *change = change_of(merge, base ? base->name : HEAD, base);
    if (change->module)
        return fail(error, EINVAL, "'%.200s' and '%.200s' are both for '%.200s'",
                    change->module->path, module->path, change->name);
    change->module = module;
    change->is_bias = is_bias;
    return 0;
}

static bool is_wrapped(const ztfs_object *saved)
{
    return strstr(saved->name, ".modules_to_save.") != NULL;
}

/* The model may lack a head that was trained whole, such as a classifier. */
static int place_saved(struct merge *merge, const struct saved_tensor *saved, ztfs_error *error)
{
    const ztfs_object *base;
    if (places_find(&base, &merge->places, merge->adapter.kind, saved->name, error))
        return -1;
    ztfs_bytes top = {(const uint8_t *)saved->name, strcspn(saved->name, ".")};
    if (!base && !same_text(saved->name, HEAD) && !peft_saves(&merge->adapter, top))
        return refuse_homeless(merge, saved->name, saved->object, error);
    struct change *change = change_of(merge, base ? base->name : saved->name, base);
    /* With bias="all", PEFT writes a saved module's bias twice, and loads the plainer name. */
    bool is_twin = change->saved && is_wrapped(change->saved) != is_wrapped(saved->object);
    if (is_twin && is_wrapped(saved->object))
        return 0;
    if (change->saved && !is_twin)
        return fail(error, EINVAL, "'%.200s' and '%.200s' are both for '%.200s'",
                    change->saved->name, saved->object->name, change->name);
    change->saved = saved->object;
    return 0;
}

/*
 * Where the head is the embedding, an adapter that changes either of the two parts them. Some
 * models store a copy as their head, which a loader ignores for as long as the two are tied.
 */
static int untie(struct merge *merge, const ztfs_object *embedding, const char *module,
                 ztfs_error *error)
{
    const struct adapter *adapter = &merge->adapter;
    const struct change *input = table_find(&merge->by_name, key_of_text(embedding->name));
    const char *task = json_string_value(json_object_get(adapter->config, "task_type"));
    bool trained_whole = input && input->saved && peft_saves(adapter, bytes_of(module));
    bool parted = input && (input->module || trained_whole) &&
                  !peft_flag(adapter, "ensure_weight_tying") &&
                  (!task || same_text(task, "CAUSAL_LM"));
    if (!parted && !table_find(&merge->by_name, key_of_text(HEAD)))
        return 0;
    json_auto_t *config = NULL;
    if (side_file_json(&config, merge->model, merge->model, "config.json", error))
        return -1;
    bool has_head = ztfs_find(merge->model->parent, HEAD);
    const json_t *tied = json_object_get(config, "tie_word_embeddings");
    if (json_is_false(tied) || (has_head && !config))
        return 0;
    if (config_set(merge->model, "tie_word_embeddings", "false", error))
        return -1;
    if (!has_head) {
        struct change *head = change_of(merge, HEAD, NULL);
        head->base = embedding;
        if (!head->saved && input && !trained_whole)
            head->saved = input->saved;
    }
    return model_note(merge->model, error,
                      "'" HEAD "' is no longer tied to '%s', since the adapter changes them apart",
                      embedding->name);
}

static int place_all(struct merge *merge, ztfs_error *error)
{
    const struct adapter *adapter = &merge->adapter;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct lora_module *module = &adapter->modules[i];
        if (place_module(merge, module, false, error) ||
            (module->pieces[PIECE_UP_BIAS] && place_module(merge, module, true, error)))
            return -1;
    }
    for (size_t i = 0; i < adapter->saved_count; i++)
        if (place_saved(merge, &adapter->saved[i], error))
            return -1;
    const ztfs_model *base = merge->model->parent;
    for (size_t i = 0; i < COUNT_OF(embeddings); i++) {
        const ztfs_object *embedding = ztfs_find(base, embeddings[i].name);
        if (embedding)
            return untie(merge, embedding, embeddings[i].module, error);
    }
    return 0;
}

/* ---- Shapes -------------------------------------------------------------------------------- */

/* The inputs of a convolution are its channels times its kernel, which the down factor has too. */
static bool fits(const ztfs_object *weight, const struct lora_module *module, bool transposed)
{
    const ztfs_object *down = module->pieces[PIECE_DOWN], *up = module->pieces[PIECE_UP];
    if (weight->rank < 2 || (transposed && weight->rank != 2) || elements_of(weight) == 0)
        return false;
    uint64_t outputs = weight->shape[transposed], inputs = elements_of(weight) / outputs;
    return up->shape[0] == outputs && elements_of(up) / outputs == module->rank &&
           down->shape[!module->down_transposed] == weight->shape[!transposed] &&
           elements_of(down) / module->rank == inputs;
}

/*
 * PEFT transposes by the class of each layer, and fan_in_fan_out records only the last that it
 * met. So shapes decide, and square weights follow the others; the flag is the last resort.
 */
static bool are_squares_transposed(const struct merge *merge)
{
    bool any_upright = false;
    for (size_t i = 0; merge->adapter.kind == ADAPTER_PEFT && i < merge->change_count; i++) {
        const struct change *change = &merge->changes[i];
        if (!change->module || !change->base || change->is_bias || change->module->embedding)
            continue;
        bool upright = fits(change->base, change->module, false);
        bool transposed = fits(change->base, change->module, true);
        if (transposed && !upright)
            return true;
        any_upright |= upright && !transposed && !same_text(change->name, HEAD);
    }
    return !any_upright && peft_flag(&merge->adapter, "fan_in_fan_out");
}

/* Tokens or labels may have been added, so an embedding or a head may have other rows. */
static bool can_replace(const ztfs_object *saved, const ztfs_object *base)
{
    static const char *const words[] = {"embed", "wte", "shared", "head", "score", "classifier"};
    size_t free_axes = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        free_axes |= strstr(base->name, words[i]) != NULL;
    bool same = saved->rank == base->rank;
    for (size_t axis = free_axes; same && axis < base->rank; axis++)
        same = saved->shape[axis] == base->shape[axis];
    return same;
}

static int refuse_shape(const ztfs_object *tensor, const ztfs_object *place, ztfs_error *error)
{
    return fail(error, EINVAL, "'%.200s' has the shape %s, which does not fit '%.200s' of %s",
                tensor->name, SHAPE_TEXT(tensor), place->name, SHAPE_TEXT(place));
}

/* ---- Adding up ----------------------------------------------------------------------------- */

static ztfs_storage *piece_values(const struct merge *merge, const struct lora_module *module,
                                  enum piece piece, ztfs_error *error)
{
    return storage_values(merge->model, module->pieces[piece], error);
}

static int add_term(ztfs_storage **values, const struct merge *merge, const struct change *change,
                    struct low_rank term, ztfs_error *error)
{
    if (!term.left || !term.right)
        return -1;
    term.scale = (float)(merge->strength * change->module->scale);
    if (!isfinite(term.scale))
        return fail(error, ERANGE, "the scale of '%.200s' overflows", change->module->path);
    *values = storage_plus_low_rank(merge->model, *values, &term, error);
    return *values ? 0 : fail_within(error, "'%.200s'", change->name);
}

/* A bias is one row, to which the adapter's is added as a product of rank 1. */
static int add_bias(ztfs_storage **values, const struct merge *merge, const struct change *change,
                    const ztfs_object *like, ztfs_error *error)
{
    static const float one = 1;
    const ztfs_object *bias = change->module->pieces[PIECE_UP_BIAS];
    if (!bytes_equal(shape_bytes(bias), shape_bytes(like)) || elements_of(like) == 0)
        return refuse_shape(bias, like, error);
    struct low_rank term = {
        .rows = 1,
        .columns = elements_of(like),
        .rank = 1,
        .left =
            storage_memory(merge->model, (ztfs_bytes){(const uint8_t *)&one, sizeof one}, error),
        .right = piece_values(merge, change->module, PIECE_UP_BIAS, error),
    };
    return add_term(values, merge, change, term, error);
}

static int add_product(ztfs_storage **values, const struct merge *merge,
                       const struct change *change, const ztfs_object *like, ztfs_error *error)
{
    const struct lora_module *module = change->module;
    const ztfs_object *magnitude = module->pieces[PIECE_MAGNITUDE];
    bool transposed = module->embedding || (merge->squares_transposed && fits(like, module, true) &&
                                            !same_text(change->name, HEAD));
    if (!fits(like, module, transposed))
        return fail(error, EINVAL,
                    "the factors of '%.200s', %s by %s, do not fit the shape of '%.200s', %s",
                    module->path, SHAPE_TEXT(module->pieces[PIECE_UP]),
                    SHAPE_TEXT(module->pieces[PIECE_DOWN]), like->name, SHAPE_TEXT(like));
    if (magnitude && elements_of(magnitude) != like->shape[transposed])
        return refuse_shape(magnitude, like, error);
    struct low_rank term = {
        .rows = like->shape[0],
        .columns = elements_of(like) / like->shape[0],
        .rank = module->rank,
        .left = piece_values(merge, module, transposed ? PIECE_DOWN : PIECE_UP, error),
        .right = piece_values(merge, module, transposed ? PIECE_UP : PIECE_DOWN, error),
        .left_transposed = transposed && !module->down_transposed,
        .right_transposed = transposed,
    };
    if (add_term(values, merge, change, term, error))
        return -1;
    if (!magnitude)
        return 0;
    ztfs_storage *lengths = piece_values(merge, module, PIECE_MAGNITUDE, error);
    if (!lengths ||
        !(*values = storage_normalized(merge->model, *values, lengths, transposed, error)))
        return fail_within(error, "'%.200s'", change->name);
    return 0;
}

static int add_changed(const struct merge *merge, const struct change *change, ztfs_error *error)
{
    ztfs_model *model = merge->model;
    const ztfs_object *base = change->base, *start = change->saved ? change->saved : base;
    if (!start)
        return refuse_homeless(merge, change->name, change->module->pieces[PIECE_DOWN], error);
    if (base && step_refuse_packed(model->parent, base->name, error))
        return -1;
    if (base && !can_replace(start, base))
        return refuse_shape(start, base, error);

    /* The result has the model's own type, and is stored bytes where those are of that type. */
    bool as_stored = !change->module && (!base || codec_of(base) == codec_of(start));
    ztfs_object *like = model_copy(model, base && !as_stored ? base : start, sizeof *like);
    if (!like || !(like->name = model_text(model, bytes_of(change->name))))
        return fail_memory(error);
    if (as_stored)
        return model_add_object(model, like, error);
    if (!codec_of(like))
        return fail(error, EINVAL, "'%.200s' does not hold floats", like->name);
    like->shape = start->shape;
    ztfs_storage *values =
        step_values(model, change->saved ? merge->input : model->parent, start, error);
    if (!values || (change->module && (change->is_bias ? add_bias : add_product)(
                                          &values, merge, change, like, error)))
        return -1;
    return step_add_values(model, like, values, error);
}

static int add_all(struct merge *merge, ztfs_error *error)
{
    const ztfs_info *base = &merge->model->parent->info;
    for (size_t i = 0; i < base->object_count; i++)
        if (!table_find(&merge->by_name, key_of_text(base->objects[i]->name)) &&
            model_add_object(merge->model, base->objects[i], error))
            return -1;
    struct tally added = {0}, resized = {0}, muted = {0};
    merge->squares_transposed = are_squares_transposed(merge);
    for (size_t i = 0; i < merge->change_count; i++) {
        const struct change *change = &merge->changes[i];
        if (add_changed(merge, change, error))
            return -1;
        if (!change->base)
            tally_add(&added, change->name);
        else if (change->saved && elements_of(change->saved) != elements_of(change->base))
            tally_add(&resized, change->name);
        if (change->module && change->module->scale == 0)
            tally_add(&muted, change->name);
    }
    if (tally_note(&merge->places.by_other_name, merge->model, error,
                   "the adapter's names have a level more or fewer than the model's") ||
        tally_note(&muted, merge->model, error, "an alpha of 0 makes the adapter add nothing to") ||
        tally_note(&added, merge->model, error, "the adapter adds tensors that the model lacks"))
        return -1;
    return tally_note(&resized, merge->model, error, "the adapter changes the number of rows of");
}

/* ---- The step ------------------------------------------------------------------------------ */

static int configure(struct merge *merge, ztfs_error *error)
{
    struct adapter *adapter = &merge->adapter;
    if (adapter->kind == ADAPTER_GGUF) {
        ztfs_bytes own = cbor_get(merge->model->info.attributes, "general.architecture");
        ztfs_bytes its = cbor_get(merge->input->info.attributes, "general.architecture");
        if (own.size > 0 && its.size > 0 && !bytes_equal(own, its))
            return fail(error, EINVAL, "its general.architecture is not that of the model");
    }
    if (adapter->kind != ADAPTER_PEFT)
        return 0;
    if (side_file_json(&adapter->config, merge->model, merge->input, PEFT_CONFIG, error))
        return -1;
    if (!adapter->config)
        return fail(error, ENOENT, "its scale is unknown, since no " PEFT_CONFIG " is beside it");
    return peft_configure(adapter, error) ? fail_within(error, PEFT_CONFIG) : 0;
}

static int run(struct merge *merge, ztfs_error *error)
{
    if (adapter_read(&merge->adapter, merge->input, error) || configure(merge, error))
        return -1;
    /* One for each of its tensors is enough, and one for a head that is untied. */
    merge->changes = calloc(merge->input->info.object_count + 1, sizeof *merge->changes);
    if (!merge->changes)
        return fail_memory(error);
    if (place_all(merge, error) || add_all(merge, error))
        return -1;
    return config_follow_vocabulary(merge->model, error);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    struct merge merge = {.model = model,
                          .places.model = model->parent,
                          .strength = isnan(given->number) ? 1 : given->number};
    if (!(merge.input = step_open_input(model, given, error)))
        return -1;
    int result = run(&merge, error);
    table_clear(&merge.by_name, NULL);
    free(merge.changes);
    places_free(&merge.places);
    adapter_free(&merge.adapter);
    return result ? fail_within(error, "%s", merge.input->info.entry) : 0;
}

DEFINE_STEP(.name = "lora", .argument = "PATH[:SCALE]",
            .help = "merge an adapter of PEFT, kohya or llama.cpp", .computes = true,
            .reads_input = true, .takes_number = true, .apply = apply)
