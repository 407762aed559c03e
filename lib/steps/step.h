/*
 * What a step is, and what steps share.
 *
 * A step derives a model from the one before it, and knows nothing else of the pipeline. It lives
 * in one file that ends with DEFINE_STEP, which is all that the options, the help text and the
 * confinement need. A step computes nothing itself: it stacks storages, which compute when read.
 */
#pragma once

#include "follow.h"
#include "model/tally.h"
#include "numeric/floats.h"

#include <jansson.h>

struct step {
    const char *name;
    const char *argument; /* for the help text, as in "PATH[:SCALE]" */
    const char *help;
    bool together;     /* adjacent ones apply as one; see step_run_length() */
    bool computes;     /* with values, so the model's quantization must be wholly understood */
    bool needs_gguf;   /* a model of transformers is first translated for llama.cpp */
    bool reads_input;  /* its value is a path or a URL, */
    bool takes_number; /* and that may be followed by a colon and a number */

    /*
     * Optional. Fills `parsed_size` zeroed bytes, which may point into the value, or refuses a
     * value that no model could make sense of. The error is the cause alone.
     */
    int (*parse)(void *parsed, const char *value, ztfs_error *error);
    size_t parsed_size;

    /*
     * Adds the objects of `model`, which has none yet, from those of `model->parent`, and keeps its
     * configuration true, as config_follow() does. The error is the cause alone.
     */
    int (*apply)(ztfs_model *model, const struct planned_step *given, ztfs_error *error);

    struct step *next; /* see steps_known() */
};

void step_register(struct step *step);

#define DEFINE_STEP(...)                                                                           \
    __attribute__((constructor(101))) static void define_step(void)                                \
    {                                                                                              \
        static struct step step = {__VA_ARGS__};                                                   \
        step_register(&step);                                                                      \
    }

/* ---- The plan (plan.c) --------------------------------------------------------------------- */

/* The first of the steps that this build knows, in order of name; and one of them, or NULL. */
const struct step *steps_known(void);
const struct step *step_named(const char *name);

/* Parses a value, which must last as long as the options, and appends the step to their plan. */
int step_plan(struct open_options *options, const struct step *step, const char *value,
              ztfs_error *error);

/* The last step of this name in the model's plan, or NULL. */
const struct planned_step *step_find(const ztfs_model *model, const char *name);

/* The same among the steps that come before `given`. */
const struct planned_step *step_before(const ztfs_model *model, const struct planned_step *given,
                                       const char *name);

/* How many steps from `given` on apply as one. That is 1 unless the step has `together`. */
size_t step_run_length(const ztfs_model *model, const struct planned_step *given);

/* ---- Inputs (inputs.c) --------------------------------------------------------------------- */

/*
 * Opens the model that a step names, and decodes its packings if a dequant= came before. It lives
 * as long as `model`, which lists its files too.
 */
const ztfs_model *step_open_input(ztfs_model *model, const struct planned_step *given,
                                  ztfs_error *error);

/*
 * The same, but for a component this opens the component of that name in the other model. If that
 * has none, it is a miss, and the result is a model without tensors.
 */
const ztfs_model *step_open_counterpart(ztfs_model *model, const struct planned_step *given,
                                        ztfs_error *error);

/* ---- What is not found (misses.c) ---------------------------------------------------------- */

/*
 * With `error` filled, says that the model lacks something, such as a match for a glob. That fails
 * a model that stands alone. One in a tree goes on without it, and the tree fails with that error
 * if all its models miss the same `key`.
 */
int step_miss(ztfs_model *model, const char *key, ztfs_error *error);

/* A miss of the whole step, which has added nothing yet. It passes the parent's objects on. */
int step_skip(ztfs_model *model, ztfs_error *error);

/* ---- Names (naming.c) ---------------------------------------------------------------------- */

/* Replaces `*name` with one that lives as long as the model, or with NULL to leave it out. */
typedef int name_mapper(ztfs_model *model, const char **name, void *context, ztfs_error *error);

/* Adds the parent's objects under new names, and renames its skipped entries. Refuses a clash. */
int step_map_names(ztfs_model *model, name_mapper *map, void *context, ztfs_error *error);

/* As the shell matches, except that `*` crosses dots and slashes. A name also matches itself. */
bool step_matches(const char *glob, const char *name);

/* A step_miss() of "`what` matches no name", with an example of the parent's names. */
int step_fail_unmatched(ztfs_model *model, ztfs_bytes what, ztfs_error *error);

/* ---- Quantized weights (packed.c, dequant.c, quantized_experts.c) -------------------------- */

/* Fails if `name`, which need not exist, is a quantized weight of `owner` or one of its scales. */
int step_refuse_packed(const ztfs_model *owner, const char *name, ztfs_error *error);

/* Fails, naming the key or the tensor, if `owner` is quantized in a way that is not known. */
int step_check_quantization(ztfs_model *model, const ztfs_model *owner, ztfs_error *error);

/* After the last step: deals with packings that are parted, or that came without their scheme. */
int step_settle_packings(ztfs_model *model, ztfs_error *error);

/* What dequant= makes of a finished model's tensors. The configuration stays as it is. */
ztfs_model *step_dequantized(ztfs_model *parent, ztfs_dtype dtype, ztfs_error *error);

/* Once dequant= has added all its objects: deals with experts that a quantizer took apart. */
int step_restore_experts(ztfs_model *model, const json_t *config, const struct codec *codec,
                         ztfs_error *error);

/* ---- Values (values.c) --------------------------------------------------------------------- */

/*
 * A computed tensor is shown rounded, so that every step gives a whole model. But that rounding is
 * provisional: the next step gets the f32 values behind it, and so only the last one takes effect.
 * A storage of such values is only ever read in whole elements, into aligned memory.
 */

/* The f32 elements of a tensor of `owner`, to compute with. Refuses weights that are packed. */
ztfs_storage *step_values(ztfs_model *model, const ztfs_model *owner, const ztfs_object *object,
                          ztfs_error *error);

/* The f32 behind a provisional rounding, or NULL if the tensor is what its bytes say. */
ztfs_storage *step_unrounded(const ztfs_object *object);

/* Adds `like` with new values, provisionally in its own type; but FP8 widens, and blocks are Q8_0.
 */
int step_add_values(ztfs_model *model, const ztfs_object *like, ztfs_storage *values,
                    ztfs_error *error);

/* The same in any type. `rounded`, unless NULL, is a quicker way to the bytes of that type. */
int step_add_values_as(ztfs_model *model, const ztfs_object *like, ztfs_storage *values,
                       const struct codec *codec, ztfs_storage *rounded, ztfs_error *error);

/* The smallest run of a row that can be moved: one element, or one block. */
struct grain {
    uint64_t elements, bytes;
};

typedef ztfs_storage *rearranger(ztfs_model *model, ztfs_storage *source, struct grain grain,
                                 const void *context, ztfs_error *error);

/* Adds `like`, a copy of a tensor with a new name or shape, made of that tensor's own elements. */
int step_add_rearranged(ztfs_model *model, const ztfs_object *like, rearranger *rearrange,
                        const void *context, ztfs_error *error);

/* After the last step: tells the user of provisional roundings that lose much. */
int step_note_roundings(ztfs_model *model, ztfs_error *error);
