/* What a name is, and what a folder holds. */
#include "http.h"
#include "object.h"

#define REPEATS_MAX 2 /* of one listing on the way to a folder, before that counts as a loop */
#define ABSENT_NAME "no-such-file-for-ztfs"

static const char *leaf_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* ---- Folders ------------------------------------------------------------------------------- */

/* A web server follows links without saying so. One to a folder above shows that folder again. */
static int refuse_loop(const json_t *listing, const char *folder, ztfs_error *error)
{
    unsigned repeats = 0;
    for (size_t length = strlen(source.root); folder[length];
         length += strcspn(folder + length, "/") + 1) {
        AUTO_FREE char *above = strndup(folder, length);
        ztfs_error ignored;
        repeats += above && json_equal(listing, lookup_folder(above, &ignored));
    }
    return repeats < REPEATS_MAX ? 0
                                 : fail(error, ELOOP, "it is a link to a folder that it lies in");
}

static int ask_listing(json_t **answer, const char *folder, ztfs_error *error)
{
    json_auto_t *listing = json_object();
    if (!listing)
        return fail_memory(error);
    if (source.service->list(listing, folder, error))
        return -1;
    if (json_object_size(listing) > LISTING_MAX)
        return fail(error, E2BIG, "the folder has more than the limit of %d names", LISTING_MAX);
    if (!source.service->lists_all && source.root && strlen(folder) > strlen(source.root) &&
        refuse_loop(listing, folder, error))
        return -1;
    *answer = json_incref(listing);
    return 0;
}

json_t *lookup_folder(const char *folder, ztfs_error *error)
{
    return recall(NULL, "folder", folder, ask_listing, source.service->list_copies, error);
}

/* The listing of the folder that holds the path. */
static json_t *lookup_above(double *seen, const char *path, ztfs_error *error)
{
    AUTO_FREE char *folder = strndup(path, leaf_of(path) - path);
    if (folder)
        return recall(seen, "folder", folder, ask_listing, source.service->list_copies, error);
    (void)fail_memory(error);
    return NULL;
}

/* One may be allowed to read a file but not to list its folder. */
static bool is_unlistable(const ztfs_error *error)
{
    return error->code == EACCES || error->code == E2BIG || error->code == ENOTSUP;
}

/* ---- Files --------------------------------------------------------------------------------- */

/* Reading the one byte keeps the connection. */
static int accept_probe(struct exchange *exchange, ztfs_error *error)
{
    (void)error;
    return exchange->reply.length <= 1 ? 0 : SKIP_BODY;
}

/* With GET, since a signed URL is good for one method only. */
static int probe(struct exchange *exchange, const char *path, ztfs_error *error)
{
    *exchange = (struct exchange){.range = "0-0", .accept = accept_probe};
    AUTO_FREE char *url = source.service->locate(path);
    return http_get(exchange, url, error);
}

static bool is_refusal(const struct exchange *exchange, const ztfs_error *error)
{
    return error->code == EACCES || (error->code == EPROTO && exchange->reply.status == 400);
}

static int ask_whether_absence_is_refused(json_t **answer, const char *path, ztfs_error *error)
{
    AUTO_EXCHANGE struct exchange exchange = {0};
    bool failed = probe(&exchange, path, error) != 0;
    if (failed && (exchange.transient || exchange.reply.status == 0))
        return -1;
    *answer = json_boolean(failed && is_refusal(&exchange, error));
    return 0;
}

/*
 * Many servers refuse what they lack, and a signed URL opens only its own file. So a refused name
 * is absent if the folder's listing lacks it or, without one, if a made-up name is refused too.
 */
static void explain_refusal(const char *path, unsigned status, ztfs_error *error)
{
    ztfs_error why = {.code = ENOTSUP};
    const char *name = leaf_of(path);
    const json_t *listing = *name == '.' ? NULL : lookup_above(NULL, path, &why);
    bool absent = !json_object_get(listing, name);
    if (!listing && !is_unlistable(&why)) {
        *error = why;
        return;
    }
    if (json_object_size(listing) == 0 && status != 400) {
        AUTO_FREE char *other = text_format("%.*s" ABSENT_NAME, (int)(name - path), path);
        absent = other && json_is_true(recall(NULL, "absence", other,
                                              ask_whether_absence_is_refused, NULL, &why));
    }
    if (absent)
        ztfs_error_set(error, ENOENT, "the server has no such file, or hides it (HTTP %u)", status);
}

static bool led_to_folder(const struct exchange *exchange)
{
    size_t length = exchange->url ? strcspn(exchange->url, "?#") : 0;
    return length > 0 && exchange->url[length - 1] == '/' && !exchange->elsewhere;
}

static int ask_record(json_t **answer, const char *path, ztfs_error *error)
{
    AUTO_EXCHANGE struct exchange exchange = {0};
    const struct reply *reply = &exchange.reply;
    bool failed = probe(&exchange, path, error), is_empty = failed && reply->status == 416;
    if (led_to_folder(&exchange) && (!failed || error->code == EACCES)) {
        *answer = json_pack("{s:b}", "folder", true);
        return 0;
    }
    if (failed && is_refusal(&exchange, error) && strcmp(path, source.path) != 0)
        explain_refusal(path, reply->status, error);
    if (failed && !is_empty)
        return -1;
    uint64_t size = is_empty ? 0 : reply->status == 206 ? reply->total : reply->length;
    if (size == UNSTATED || (reply->is_encoded && !is_empty))
        return fail(error, EPROTO, "the server %s, so no range of it can be read",
                    reply->is_encoded ? "compresses it" : "does not tell its size");
    char version[VERSION_SIZE];
    *answer = json_pack("{s:I, s:s, s:b, s:b}", "size", (json_int_t)size, "version",
                        size > 0 ? reply_version(version, reply) : "empty", "redirects",
                        exchange.elsewhere, "no_ranges", reply->status != 206);
    return 0;
}

json_t *lookup_record(double *seen, const char *path, bool glance, ztfs_error *error)
{
    if (source.service->lists_all || (glance && strcmp(path, source.path) != 0)) {
        json_t *listing = lookup_above(seen, path, error);
        json_t *record = json_object_get(listing, leaf_of(path));
        if (listing && !record)
            ztfs_error_set(error, ENOENT, "there is no such file or folder");
        if (listing || !is_unlistable(error))
            return record;
    }
    return recall(seen, "file", path, ask_record, NULL, error);
}

static int confirm_version(const char *path, ztfs_error *error)
{
    const struct object *object = object_find(path);
    json_auto_t *record = NULL;
    if (ask_record(&record, path, error) && error->code != ENOENT)
        return -1;
    if (record && record_size(record) == object->facts.size &&
        (object->facts.size == 0 || is_same_version(record_version(record), object->version)))
        return 0;
    return fail(error, ESTALE,
                "it was replaced on the server while the model was being opened; open it again");
}

int lookup_confirm(const char *path, double since, ztfs_error *error)
{
    return recall_confirm(path, since, confirm_version, error);
}
