/* Keeping steps from giving a wrong model where weights are packed. */
#include "model/config.h"
#include "schemes/schemes.h"
#include "step.h"

int step_refuse_packed(const ztfs_model *owner, const char *name, ztfs_error *error)
{
    const struct packing *packing;
    if (packing_of(&packing, owner, name, error))
        return -1;
    if (!packing)
        return 0;
    const ztfs_object *partner = packing_partner(packing);
    return fail(error, EINVAL, "'%.200s' is still quantized, as '%.200s' shows; %s", name,
                (same_text(partner->name, name) ? packing->codes : partner)->name,
                packing->scheme == SCHEME_UNKNOWN ? "ztfs does not know its scheme"
                                                  : "it needs dequant= first");
}

int step_check_quantization(ztfs_model *model, const ztfs_model *owner, ztfs_error *error)
{
    AUTO_QUANTIZATION struct quantization quantization = {0};
    return quantization_check(&quantization, model, owner, error);
}

/* A loader would read a weight that add= brought by the configuration of the model that took it. */
static int check_described(ztfs_model *model, const struct packing *packing, ztfs_error *error)
{
    AUTO_QUANTIZATION struct quantization own = {0}, its = {0};
    ztfs_model *reader = model_derive(model, error); /* a finished model opens no more files */
    if (!reader)
        return -1;
    ztfs_error ignored;
    bool unread = quantization_read(&own, reader, model, &ignored);
    unread |= quantization_read(&its, reader, packing->origin, &ignored) != 0;
    ztfs_close(reader);
    if (!own.config || (own.method && !its.method) ||
        (!unread && json_equal(own.stated, its.stated)))
        return 0;
    ztfs_error_set(error, EINVAL,
                   "'%.200s' of %s is quantized in a way that " CONFIG_NAME
                   " does not describe, so it needs dequant=",
                   packing->codes->name, packing->origin->info.entry);
    return config_defer(model, error);
}

int step_settle_packings(ztfs_model *model, ztfs_error *error)
{
    const struct packings *packings = model_packings(model, error);
    if (!packings)
        return -1;
    struct tally parted = {0};
    const ztfs_object *first_lost = NULL;
    const ztfs_model *checked = NULL;
    for (size_t i = 0; i < packings->count; i++) {
        const struct packing *packing = &packings->list[i];
        if (packing->lost)
            tally_add(&parted, packing->codes->name);
        if (!first_lost)
            first_lost = packing->lost;
        if (packing->origin == checked || model->config_fault)
            continue;
        const ztfs_model *layer = model;
        while (layer && layer != packing->origin)
            layer = layer->parent;
        if (!layer && check_described(model, packing, error))
            return -1;
        checked = packing->origin;
    }
    if (!first_lost)
        return 0;
    return tally_note(&parted, model, error,
                      "without dequant= as the first step, quantized tensors are parted from those "
                      "that they belong with, such as '%.200s'",
                      first_lost->name);
}
