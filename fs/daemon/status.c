/* .ztfs/status */
#include "../tree/failures.h"
#include "../tree/tree.h"
#include "filesystem.h"
#include "requests.h"
#include "util.h"

#include <limits.h>

/* A path need not be UTF-8, and JSON must. */
static json_t *json_path(const char *path)
{
    json_t *text = path ? json_string(path) : json_null();
    if (text)
        return text;
    char printable[4 * PATH_MAX];
    ztfs_printable(printable, sizeof printable, path);
    return json_string(printable);
}

/* Takes both over, and gives NULL once memory has run out. */
static json_t *appended(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *skipped_entries(const ztfs_info *info)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < info->skipped_count; i++)
        array = appended(array, json_pack("{s:s, s:s}", "name", info->skipped[i].name, "reason",
                                          info->skipped[i].reason));
    return array;
}

static json_t *notes(const ztfs_info *info)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < info->note_count; i++)
        array = appended(array, json_string(info->notes[i]));
    return array;
}

static json_t *counters(struct counters *counted, ztfs_cache_stats cache)
{
    const struct {
        const char *key;
        uint64_t value;
    } rows[] = {
        {"opens", counted->opens},
        {"reads", counted->reads},
        {"bytes_read", counted->bytes_read},
        {"read_errors", counted->read_errors},
        {"evictions", counted->evictions},
        {"cache_bytes", cache.used},
        {"cache_capacity", cache.capacity},
        {"cache_hits", cache.hits},
        {"cache_misses", cache.misses},
        {"passthrough_opens", counted->passthrough_opens},
        {"dropped_bytes", ztfs_dropped().bytes},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (json_object_set_new(object, rows[i].key, json_integer((json_int_t)rows[i].value))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *status_of_volume(struct filesystem *fs)
{
    ztfs_model *model = tree_model(fs->volume->tree);
    const ztfs_info *info = ztfs_model_info(model);
    const char *target = ztfs_model_info(ztfs_tensors(model))->target;
    /* clang-format off */
    json_t *status = json_pack("{s:s, s:i, s:o, s:s, s:o, s:o, s:I, s:I, s:s, s:o, s:o, s:o, s:[]}",
        "version", ZTFS_VERSION,
        "pid", (int)getpid(),
        "source", json_path(info->entry),
        "format", info->format,
        "overlay", json_path(info->overlay),
        "target", json_path(fs->mount.options->read_only ? NULL : target),
        "generation", (json_int_t)fs->volume->generation,
        "tensors", (json_int_t)info->object_count,
        "confinement", fs->confinement ? fs->confinement : "",
        "notes", notes(info),
        "skipped", skipped_entries(info),
        "counters", counters(&fs->mount.counters, ztfs_model_cache_stats(model)),
        "pending");
    /* clang-format on */
    ztfs_close(model);
    return status;
}

static json_t *status_of_mirror(struct filesystem *fs)
{
    struct mirror *mirror = fs->mount.mirror;
    /* clang-format off */
    json_t *status = json_pack("{s:s, s:i, s:o, s:s, s:o}",
        "version", ZTFS_VERSION,
        "pid", (int)getpid(),
        "source", json_path(fs->mount.options->source),
        "confinement", fs->confinement ? fs->confinement : "",
        "counters", counters(&fs->mount.counters, mirror_cache_stats(mirror)));
    /* clang-format on */
    if (status && mirror_report(mirror, status) == 0)
        return status;
    json_decref(status);
    return NULL;
}

/* Returns 0, or -1 without memory. */
static int report_remote(json_t *status, const ztfs_remote_options *remote)
{
    if (remote->store_count == 0)
        return 0;
    ztfs_remote_stats stats = {0};
    for (size_t i = 0; i < remote->store_count; i++)
        ztfs_store_add_statistics(&stats, remote->stores[i]);
    /* clang-format off */
    return json_object_set_new(status, "remote", json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}",
        "bytes_fetched", (json_int_t)stats.bytes_fetched,
        "requests", (json_int_t)stats.requests,
        "retries", (json_int_t)stats.retries,
        "cache_bytes", (json_int_t)stats.cache_used,
        "cache_capacity", (json_int_t)stats.cache_capacity,
        "pid", (json_int_t)stats.pid));
    /* clang-format on */
}

static const char *fate_of_source_pages(const struct fs_options *options)
{
    if (!fs_drops_behind(options))
        return options->direct_io ? "kept, since with direct_io they are the only copy"
                                  : "kept, as evict=none asks";
    if (ztfs_dropped().hidden_files > 0)
        return "kept for some files, since the kernel does not tell this user what is cached";
    return "dropped behind a reader, unless they were cached already";
}

static json_t *reading(struct filesystem *fs)
{
    int kib = supervisor_read_ahead(fs->supervisor);
    uint64_t read_ahead = kib < 0 ? fs->read_ahead : (uint64_t)kib * KIB;
    return json_pack("{s:I, s:s, s:o}", "readahead", (json_int_t)read_ahead, "source_pages",
                     fate_of_source_pages(fs->mount.options), "files",
                     shortcuts_report(&fs->mount));
}

/* A mount has wiped the secrets from the URLs among these. */
static json_t *steps(const struct open_options *options)
{
    json_t *array = json_array();
    for (size_t i = 0; array && i < options->step_count; i++) {
        AUTO_FREE char *text =
            text_format("%s=%s", options->steps[i].name, options->steps[i].value);
        array = appended(array, text ? json_path(text) : NULL);
    }
    return array;
}

bool status_render(ztfs_buffer *out, struct mount *mount)
{
    struct filesystem *fs = filesystem_of(mount);
    json_t *status = mount->mirror ? status_of_mirror(fs) : status_of_volume(fs);
    const struct open_options *options = &mount->options->model;
    char *text = NULL;
    /* In ASCII, no name can act on the terminal of whoever cats the status. */
    if (status && report_remote(status, &options->remote) == 0 &&
        json_object_set_new(status, "steps", steps(options)) == 0 &&
        json_object_set_new(status, "view", json_string(view_names[options->view])) == 0 &&
        json_object_set_new(status, "errors", failures_report()) == 0 &&
        json_object_set_new(status, "reading", reading(fs)) == 0 &&
        (!fs->staging || staging_report(fs->staging, status) == 0))
        text = json_dumps(status, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(status);
    if (!text)
        return false;
    *out = (ztfs_buffer){(uint8_t *)text, strlen(text) + 1};
    out->data[out->size - 1] = '\n';
    return true;
}
