/* What must hold of all the remote files of a model together. */
#include "builder.h"
#include "remote/remote.h"

static void gather(struct buffer *files, const ztfs_model *model, const ztfs_store *store)
{
    for (; model; model = model->parent) {
        for (size_t i = 0; i < model->file_count; i++) {
            struct remote_file *file = file_remote(model->files[i].file);
            if (model->files[i].file->store == store)
                buffer_put(files, (const void *)&file, sizeof(struct remote_file *));
        }
        gather(files, model->overlay, store);
        gather(files, model->inputs, store);
        gather(files, model->next_input, store);
    }
}

static int note_costs(ztfs_model *model, struct remote_file *const *files, size_t count,
                      ztfs_error *error)
{
    uint64_t held = 0;
    size_t unversioned = 0;
    for (size_t i = 0; i < count; i++) {
        held += remote_file_held(files[i]);
        unversioned += remote_file_is_sparse(files[i]) && !remote_file_facts(files[i])->has_version;
    }
    if (unversioned > 0 &&
        model_note(model, error, "the server states no version, so each file is fetched whole%s",
                   count > 1 ? ", and nothing shows that they belong together" : ""))
        return -1;
    if (held <= store_capacity(model->store))
        return 0;
    return model_note(model, error,
                      "%" PRIu64 " MiB must be fetched whole, so the cache exceeds its bound while "
                      "the model is open",
                      divide_up(held, MIB));
}

int model_settle_remote(ztfs_model *model, ztfs_error *error)
{
    AUTO_BUFFER struct buffer list = {0};
    gather(&list, model, model->store);
    if (list.failed)
        return fail_memory(error);
    struct remote_file *const *files = (struct remote_file *const *)list.data;
    size_t count = list.size / sizeof(struct remote_file *);
    if (remote_files_confirm(files, count, error))
        return -1;
    return model->parent ? 0 : note_costs(model, files, count, error);
}
