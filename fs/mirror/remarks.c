/* What the status and the log say of the models that have been used. The latest word counts. */
#include "../tree/failures.h"
#include "../tree/log.h"
#include "state.h"

#include <limits.h>
#include <stdio.h>

enum {
    LINES_MAX = 10000, /* of each kind in the status; the log is told of the rest */
    SKIPPED_MAX = 20,  /* tensors named for one model */
};

#define CONFINED_HINT                                                                              \
    "; if a new link leads there from the folder, mount again, and if the link is deep in a "      \
    "large folder, mount a smaller one"

/* The path from the top of the mount, as text. The top itself has no folder. */
static void spell(char out[PATH_MAX], const struct place *folder, const char *name)
{
    size_t used = 0;
    if (folder && folder->parent) {
        spell(out, folder->parent, folder->entry.name);
        used = min_u64(strlen(out), PATH_MAX - 2);
        out[used++] = '/';
    }
    ztfs_printable(out + used, PATH_MAX - used, name);
}

/* Takes the array over. False if the same has been said already. */
static bool say(struct mirror *mirror, struct remarks *remarks, const char *path, json_t *lines)
{
    lock(mirror);
    if (!remarks->by_name)
        remarks->by_name = json_object();
    json_t *before = json_object_get(remarks->by_name, path);
    bool is_news = !json_equal(before, lines);
    remarks->count -= json_array_size(before);
    json_object_del(remarks->by_name, path);
    if (json_array_size(lines) > 0 && remarks->count < LINES_MAX &&
        json_object_set(remarks->by_name, path, lines) == 0)
        remarks->count += json_array_size(lines);
    json_decref(lines);
    unlock(mirror);
    return is_news;
}

void remark_on_omission(struct mirror *mirror, const struct place *folder, const char *name,
                        const char *reason)
{
    char path[PATH_MAX];
    spell(path, folder, name);
    if (say(mirror, &mirror->skipped, path,
            json_pack("[{s:s, s:s}]", "name", path, "reason", reason)))
        log_line("cannot show '%s': %s", path, reason);
}

void remark_on_failure(struct mirror *mirror, const struct place *folder, const char *name,
                       const ztfs_error *error)
{
    ztfs_error explained;
    ztfs_error_set(&explained, error->code, "%s%s", error->message,
                   error->code == EACCES ? CONFINED_HINT : "");
    remark_on_omission(mirror, folder, name, explained.message);
    failures_add(name, &explained);
}

void remark_on_model(struct mirror *mirror, const struct place *folder, const char *name,
                     const ztfs_info *info)
{
    char path[PATH_MAX];
    spell(path, folder, name);
    json_t *notes = json_array(), *skipped = json_array();
    for (size_t i = 0; i < info->note_count; i++)
        json_array_append_new(notes, json_sprintf("%s: %s", path, info->notes[i]));
    for (size_t i = 0; i < min_u64(info->skipped_count, SKIPPED_MAX); i++)
        json_array_append_new(skipped,
                              json_pack("{s:s++, s:s}", "name", path, ": ", info->skipped[i].name,
                                        "reason", info->skipped[i].reason));
    if (info->skipped_count > SKIPPED_MAX)
        json_array_append_new(
            skipped, json_pack("{s:s, s:o}", "name", path, "reason",
                               json_sprintf("%zu more tensors are skipped; mount it by itself to "
                                            "see them all",
                                            info->skipped_count - SKIPPED_MAX)));
    say(mirror, &mirror->notes, path, notes);
    if (say(mirror, &mirror->skipped, path, skipped) && info->skipped_count > 0)
        log_line("%s: skipped %zu, such as '%.200s': %s", path, info->skipped_count,
                 info->skipped[0].name, info->skipped[0].reason);
}

/* A copy, since the status is written out without the lock. */
static json_t *all_of(const struct remarks *remarks)
{
    json_t *all = json_array();
    for (void *at = json_object_iter(remarks->by_name); all && at;
         at = json_object_iter_next(remarks->by_name, at)) {
        json_t *lines = json_deep_copy(json_object_iter_value(at));
        if (json_array_extend(all, lines)) {
            json_decref(all);
            all = NULL;
        }
        json_decref(lines);
    }
    return all;
}

int mirror_report(struct mirror *mirror, json_t *status)
{
    json_int_t open = 0;
    const struct source *source;
    lock(mirror);
    TAILQ_FOREACH (source, &mirror->open, by_use)
        open += source->entry.kind != ZTFS_ENTRY_FILE;
    json_t *more = json_pack("{s:I, s:o, s:o}", "open_models", open, "notes",
                             all_of(&mirror->notes), "skipped", all_of(&mirror->skipped));
    unlock(mirror);
    return json_object_update_new(status, more);
}
