/* The pickles among the files of a tree, which the user's next program may load. */
#include "catalog.h"
#include "model/imports.h"

#include <unistd.h>

/* As "head.joblib" is, and "table.pkl.gz". */
static bool is_called_pickle(const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (list_has("pkl:pickle:joblib:dill",
                     (ztfs_bytes){(const uint8_t *)dot + 1, strcspn(dot + 1, ".")}))
            return true;
    return false;
}

static bool has_pickle_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return is_called_pickle(name) ||
           (dot && list_has("bin:pt:pth:ckpt:pk:p:sav:dat:data:tar", bytes_of(dot + 1)));
}

/*
 * joblib and pandas unpack zlib, gzip, bzip2, xz, lzma, lz4 and zstd as they load. Some are known
 * by a single byte, which says too little of a file that may be any data.
 */
static bool is_compressed_pickle(const struct file *file)
{
    static const char *const starts[] = {
        "x", "ZF", "\x1f\x8b", "BZ", "\3757zXZ", "\x04\x22M\x18", "\x28\xb5\x2f\xfd"};
    ztfs_bytes start = file_peek(file, 0, 2);
    bool compressed = start.size == 2 && start.data[0] == ']' && start.data[1] == 0;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        compressed |= file_starts_with(file, starts[i]);
    return compressed && is_called_pickle(path_name(file->path));
}

static int screen(struct file *file, ztfs_error *error)
{
    return is_compressed_pickle(file) ? fail(error, EINVAL, "a compressed pickle")
                                      : screen_for_pickle(file, error);
}

int check_no_pickle(const ztfs_entry *entry, ztfs_error *error)
{
    struct file *file;
    if (!has_pickle_name(entry->name))
        return 0;
    if (file_open(&file, entry->store, entry->path, error))
        return -1;
    int result = screen(file, error);
    file_close(file);
    if (result && error->code == EINVAL)
        error->code = EPERM; /* its loader may read what ztfs cannot */
    return result;
}

/* ---- Verifying them ------------------------------------------------------------------------ */

struct pickle_search {
    const ztfs_model *stored;
    ztfs_model *calls;
};

static int fail_unchecked(const struct file *file, const ztfs_error *cause, ztfs_error *error)
{
    return fail(error, cause->code == EINVAL ? EPERM : cause->code,
                "%s: cannot tell whether it is safe to unpickle: %s", file->path, cause->message);
}

/* The screen passes most files unparsed. The parser then names all that the others import. */
static int check_pickle(ztfs_model *pickle, struct file *file, ztfs_error *error)
{
    ztfs_error refusal, fault;
    if (screen(file, &refusal) == 0)
        return 0;
    if (refusal.code != EPERM)
        return fail_unchecked(file, &refusal, error);
    bool strict = pickle->options.strict;
    pickle->options.strict = false; /* it is to judge what the file calls, and not its form */
    int result = parse_imports(pickle, file, &fault);
    pickle->options.strict = strict;
    pickle->info.entry = file->path;
    if (imports_check(pickle, error))
        return -1;
    if (result == 0)
        return 0;
    ztfs_error_prefix(&fault, "%s, and ztfs cannot read it all", refusal.message);
    return fail_unchecked(file, &fault, error);
}

static int check_file(const struct pickle_search *search, const ztfs_entry *entry, const char *path,
                      ztfs_error *error)
{
    const ztfs_model *stored = search->stored;
    ztfs_model *pickle = model_new(&stored->options, stored->pool.cache, error);
    struct file *file;
    bool failed = !pickle || file_open(&file, entry->store, entry->path, error) ||
                  model_add_file(pickle, file, error) || check_pickle(pickle, file, error) ||
                  imports_gather(search->calls, pickle, path, error);
    ztfs_close(pickle);
    return failed ? -1 : 0;
}

static bool is_own_file(const ztfs_model *stored, const char *path)
{
    for (size_t i = 0; i < stored->file_count; i++)
        if (same_text(stored->files[i].file->path, path))
            return true;
    return false;
}

static int check_item(void *context, const struct scan *scan, const struct catalog_item *item,
                      const char *path, ztfs_error *error)
{
    const struct pickle_search *search = context;
    const ztfs_entry *entry = &item->entry;
    if (!entry->path)
        return fail(error, EIO, "%s: cannot look for pickles in '%.200s': %s",
                    search->stored->folder, path, entry->detail);
    /* What this user cannot list, such as lost+found, is no part of the model. */
    if (entry->kind == ZTFS_ENTRY_FOLDER)
        return *entry->name == '.' || (!scan->store && access(entry->path, R_OK)) ? WALK_PAST
                                                                                  : WALK_ON;
    struct stat status;
    if (!has_pickle_name(entry->name) || is_own_file(search->stored, entry->path) ||
        (!scan->store && (stat(entry->path, &status) || !S_ISREG(status.st_mode))))
        return WALK_ON;
    return check_file(search, entry, path, error);
}

int check_pickles(ztfs_model *calls, const ztfs_model *model, ztfs_error *error)
{
    const ztfs_model *stored = model->stored;
    if (imports_check(stored, error) || imports_gather(calls, stored, NULL, error))
        return -1;
    if (!stored->folder)
        return 0;
    /* With this trait, the scan opens no file to find models. */
    ztfs_entry top = {.store = stored->store, .path = stored->folder, .traits = TRAIT_ONE_MODEL};
    return walk_tree((struct scan){.settings = stored}, &top, check_item,
                     &(struct pickle_search){stored, calls}, error);
}
