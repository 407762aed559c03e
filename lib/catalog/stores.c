/*
 * Stores keep models under names of their own making. These are the names that their users know.
 *
 *   Hugging Face   models--ORG--NAME/snapshots/REVISION/      ORG/NAME/
 *   ollama         manifests/HOST/USER/NAME/TAG, and blobs/   NAME/TAG.gguf
 */
#include "catalog.h"

#include <jansson.h>
#include <stdio.h>

#define MANIFEST_DEPTH 4
#define MANIFEST_MAX MIB   /* they are a kilobyte or two */
#define GGUF_LAYERS_MAX 16 /* a model has one, and perhaps a projector and an adapter */
#define DIGEST_PREFIX "sha256:"
#define DIGEST_DIGITS 64

/* ---- Hugging Face -------------------------------------------------------------------------- */

/* False if the name spells no path. */
static bool repository_id(char id[NAME_MAX + 1], const char *name)
{
    if (!bytes_start_with(bytes_of(name), REPOSITORY_PREFIX))
        return false;
    const char *first = name + strlen(REPOSITORY_PREFIX), *dashes = strstr(first, "--");
    const char *last = dashes ? dashes + 2 : first;
    snprintf(id, NAME_MAX + 1, "%.*s%s%s", dashes ? (int)(dashes - first) : 0, first,
             dashes ? "/" : "", last);
    return dashes != first && *first != '.' && *last != '.' && *last;
}

bool is_repository(const struct scan *scan, const char *name)
{
    char id[NAME_MAX + 1], snapshots[PATH_MAX + NAME_MAX];
    if (!repository_id(id, name))
        return false;
    snprintf(snapshots, sizeof snapshots, "%s/%s/snapshots", scan->folder, name);
    return path_is_folder(scan->store, snapshots);
}

void offer_repository(struct scan *scan, const char *name)
{
    char id[NAME_MAX + 1];
    if (repository_id(id, name) && bytes_start_with(bytes_of(id), scan->within) &&
        is_repository(scan, name))
        scan_offer(scan, id, ZTFS_ENTRY_FOLDER, scan_text(scan, "%s/%s", scan->folder, name));
}

/* ---- ollama -------------------------------------------------------------------------------- */

/* The layers that are GGUF files, and what follows the tag in their names. */
static const struct {
    const char *media_type, *ending;
} layer_kinds[] = {
    {"application/vnd.ollama.image.model", ".gguf"},
    {"application/vnd.ollama.image.projector", ".mmproj.gguf"},
    {"application/vnd.ollama.image.adapter", ".adapter.gguf"},
};

static json_t *read_manifest(ztfs_store *store, const char *path)
{
    struct file *file;
    ztfs_error ignored;
    if (file_open(&file, store, path, &ignored))
        return NULL;
    ztfs_bytes text = file_peek(file, 0, MANIFEST_MAX);
    json_t *manifest = json_loadb((const char *)text.data, text.size, 0, NULL);
    file_close(file);
    return manifest;
}

static bool offer_layer(struct scan *scan, const char *shown, const json_t *layer)
{
    const char *type = json_string_value(json_object_get(layer, "mediaType"));
    const char *digest = json_string_value(json_object_get(layer, "digest"));
    if (!digest || !bytes_start_with(bytes_of(digest), DIGEST_PREFIX))
        return false;
    digest += strlen(DIGEST_PREFIX);
    if (strspn(digest, "0123456789abcdefABCDEF") != DIGEST_DIGITS || digest[DIGEST_DIGITS])
        return false;
    for (size_t i = 0; i < COUNT_OF(layer_kinds); i++) {
        if (!same_text(type, layer_kinds[i].media_type))
            continue;
        scan_offer(scan, scan_text(scan, "%s%s", shown, layer_kinds[i].ending), ZTFS_ENTRY_MODEL,
                   scan_text(scan, "%s/blobs/sha256-%s", scan->folder, digest));
        return true;
    }
    return false;
}

static const char *without(const char *text, const char *prefix)
{
    return bytes_start_with(bytes_of(text), prefix) ? text + strlen(prefix) : text;
}

/* A manifest is shown itself if it names no GGUF file, as for a model in the cloud, or too many. */
static void offer_manifest(struct scan *scan, const char *path, const char *name)
{
    const char *shown = without(name, "registry.ollama.ai/");
    if (shown != name)
        shown = without(shown, "library/");
    bool is_here = same_text(path_name(shown), without(shown, scan->within));
    json_t *manifest = is_here ? read_manifest(scan->store, path) : NULL;
    const json_t *layers = json_object_get(manifest, "layers");
    size_t offered = 0;
    for (size_t i = 0; i < json_array_size(layers) && offered < GGUF_LAYERS_MAX; i++)
        offered += offer_layer(scan, shown, json_array_get(layers, i));
    json_decref(manifest);
    if (offered == 0 || offered == GGUF_LAYERS_MAX)
        scan_offer(scan, shown, ZTFS_ENTRY_FILE, path);
}

/* `top` is the length of the path of manifests/, with its slash. Returns how many there are. */
static size_t offer_manifests(struct scan *scan, const char *folder, size_t top, unsigned depth)
{
    AUTO_LISTING struct listing listing = {0};
    size_t count = 0;
    if (listing_read(&listing, scan->store, folder, NULL))
        return 0;
    for (size_t i = 0; i < listing.count; i++) {
        AUTO_FREE char *path = path_join(folder, listing.names[i]);
        if (!path) {
            scan->failed = true;
        } else if (depth > 1) {
            count += offer_manifests(scan, path, top, depth - 1);
        } else if (!path_is_folder(scan->store, path)) {
            offer_manifest(scan, path, path + top);
            count++;
        }
    }
    return count;
}

bool offer_ollama(struct scan *scan)
{
    const char *manifests = scan_text(scan, "%s/manifests/", scan->folder);
    if (!path_is_folder(scan->store, manifests) ||
        !path_is_folder(scan->store, scan_text(scan, "%s/blobs", scan->folder)))
        return false;
    scan->unwatched = true;
    return offer_manifests(scan, manifests, strlen(manifests), MANIFEST_DEPTH) > 0;
}
