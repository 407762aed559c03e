/* Noticing when a step parts a packed weight from its scales, after which no name shows it. */
#include "step.h"

/* Whether both new names have one stem, and the endings that they had. */
static bool share_stem(const char *a, const char *a_ending, const char *b, const char *b_ending)
{
    if (!a || !b || !text_ends_with(a, a_ending))
        return false;
    size_t stem = strlen(a) - strlen(a_ending);
    return strncmp(a, b, stem) == 0 && strcmp(b + stem, b_ending) == 0;
}

int step_part_renamed(ztfs_model *model, const char *const *names, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    for (size_t i = 0; i < all->object_count; i++) {
        const ztfs_object *codes = all->objects[i];
        struct packed packed;
        if (!is_dense(codes) || !packed_find(&packed, model->parent, codes))
            continue;
        size_t unseen = packed.kin_count - 1;
        for (const char *const *ending = packed_endings; unseen > 0 && *ending; ending++) {
            const ztfs_object *part = packed_sibling(&packed, *ending);
            unseen -= part != NULL;
            if (!part || !is_dense(part))
                continue;
            const char *name = names[packed_index_of(&packed, part)];
            if (share_stem(names[i], codes->name + packed.stem_length, name, *ending))
                continue;
            if ((names[i] && packed_part(model, codes->parts->storage, part, error)) ||
                (name && packed_part(model, part->parts->storage, codes, error)))
                return -1;
        }
    }
    return 0;
}

int step_note_parted(ztfs_model *model, ztfs_error *error)
{
    struct tally parted = {0};
    const ztfs_object *first_partner = NULL;
    for (size_t i = 0; i < model->info.object_count; i++) {
        const ztfs_object *partner = packed_parted_from(model, model->info.objects[i]);
        if (partner)
            tally_add(&parted, model->info.objects[i]->name);
        if (!first_partner)
            first_partner = partner;
    }
    if (!first_partner)
        return 0;
    return tally_note(&parted, model, error,
                      "without dequant= as the first step, quantized tensors are parted from those "
                      "that they belong with, such as '%.200s'",
                      first_partner->name);
}
