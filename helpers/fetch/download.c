/* Fetching one range. No byte is stored unless the reply says that it is the one asked for. */
#include "http.h"
#include "object.h"

#include <stdio.h>

#define PIECE_SIZE (PIECE_BLOCKS * BLOCK_SIZE) /* stored and announced at once */

struct range {
    struct object *object;
    uint64_t next, end; /* the bytes that are not yet stored */
    uint64_t position;  /* in the file, of the next byte that the reply will bring */
    uint64_t reply_end;
    uint8_t *piece; /* the bytes from `next` up to `position` */
    void (*arrived)(void);
};

static int fail_replaced(ztfs_error *error)
{
    return fail(error, ESTALE,
                "it was replaced or removed on the server; open it again for the new version");
}

static int accept_range(struct exchange *exchange, ztfs_error *error)
{
    struct range *range = exchange->context;
    const struct object *object = range->object;
    const struct reply *reply = &exchange->reply;
    bool partial = reply->status == 206;
    uint64_t size = partial ? reply->total : reply->length;
    char version[VERSION_SIZE];
    if (reply->is_encoded)
        return fail(error, EPROTO, "the server compressed a range, though asked not to");
    if ((size != UNSTATED && size != object->facts.size) ||
        (source.service->states_versions && *object->version &&
         !is_same_version(reply_version(version, reply), object->version)))
        return fail_replaced(error);
    bool wants_all = range->next == 0 && range->end == object->facts.size;
    if (!partial && (reply->status != 200 || !(object->facts.comes_whole || wants_all)))
        return fail(error, EPROTO, "the server ignored the range that was asked for");
    /* A server may send less than was asked for, but must start in the right place. */
    if (partial &&
        (reply->first != range->next || reply->last < reply->first || reply->last >= range->end ||
         (reply->length != UNSTATED && reply->length != reply->last + 1 - reply->first)))
        return fail(error, EPROTO, "the server answered with the wrong range");
    if (partial && !object->facts.has_version && reply->last + 1 != range->end)
        return fail(
            error, EPROTO,
            "the server sends it only in parts, and states no version that ties them together");
    range->position = partial ? reply->first : 0;
    range->reply_end = partial ? reply->last + 1 : object->facts.size;
    return 0;
}

static int store_piece(struct range *range, ztfs_error *error)
{
    uint64_t length = range->position > range->next ? range->position - range->next : 0;
    if (range->position != range->end)
        length -= length % BLOCK_SIZE;
    if (length == 0)
        return 0;
    if (cached_write(range->object, range->next, (ztfs_bytes){range->piece, length}, error))
        return -1;
    range->arrived();
    checking_follow(range->object, range->next / BLOCK_SIZE);
    range->next += length;
    return 0;
}

static int take_bytes(struct exchange *exchange, ztfs_bytes bytes, ztfs_error *error)
{
    struct range *range = exchange->context;
    if (bytes.size > range->reply_end - range->position)
        return fail(error, EPROTO, "the server sent more than the range that it stated");
    object_count_progress(range->object, bytes.size);
    while (bytes.size > 0) {
        /* A server without ranges starts from the beginning each time. */
        bool wanted = range->position >= range->next;
        uint64_t limit = wanted ? min_u64(range->next + PIECE_SIZE, range->end) : range->next;
        size_t length = min_u64(bytes.size, limit - range->position);
        if (wanted)
            memcpy(range->piece + (range->position - range->next), bytes.data, length);
        bytes = (ztfs_bytes){bytes.data + length, bytes.size - length};
        range->position += length;
        if (range->position == limit && store_piece(range, error))
            return -1;
    }
    return 0;
}

/* ---- Signed URLs --------------------------------------------------------------------------- */

static int skip_body(struct exchange *exchange, ztfs_error *error)
{
    (void)exchange, (void)error;
    return SKIP_BODY;
}

/*
 * A URL that is asked for with a range may be signed for that range alone, and each asking counts
 * against the Hub's rate limit. So it is asked for without one, and shared until it is refused.
 */
static int find_location(char **out, struct object *object, const char *refused, ztfs_error *error)
{
    AUTO_FREE char *home = source.service->locate(object->path);
    AUTO_EXCHANGE struct exchange exchange = {.stop_elsewhere = true, .accept = skip_body};
    int result = 0;
    pthread_mutex_lock(&object->locating);
    bool ask = object->redirects && (!object->location || same_text(object->location, refused));
    if (ask && (result = http_get(&exchange, home, error)) == 0) {
        free(object->location);
        object->location = exchange.url;
        exchange.url = NULL;
    }
    const char *url = object->redirects ? object->location : home;
    *out = result == 0 && url ? strdup(url) : NULL;
    pthread_mutex_unlock(&object->locating);
    return result;
}

static int fetch_range(struct range *range, ztfs_error *error)
{
    struct patience patience = {0};
    char spelled[48];
    AUTO_FREE char *refused = NULL;
    AUTO_EXCHANGE struct exchange exchange = {
        .range = spelled, .accept = accept_range, .take = take_bytes, .context = range};
    for (uint64_t furthest = range->next; range->next < range->end;) {
        /* Without a version only one reply will do. What an earlier one gave is compared to it. */
        if (!range->object->facts.has_version)
            range->next = 0;
        range->position = range->next;
        AUTO_FREE char *url = NULL;
        if (find_location(&url, range->object, refused, error))
            return -1;
        snprintf(spelled, sizeof spelled, "%" PRIu64 "-%" PRIu64, range->next, range->end - 1);
        int result = http_try(&exchange, url, error);
        if ((result == 0 || exchange.transient) && store_piece(range, error))
            return -1;
        bool advanced = range->next > furthest;
        if (advanced) {
            furthest = range->next;
            patience = (struct patience){0};
            free(refused);
            refused = NULL;
            if (result == 0)
                continue;
        } else if (result == 0) {
            ztfs_error_set(error, EIO, "the server's reply ended early");
            exchange.transient = true;
        }
        /* Servers tell of an expired URL in many ways. */
        bool renews = !advanced && !refused && (range->object->redirects || error->code == EAGAIN);
        if (renews) {
            refused = url;
            url = NULL;
        }
        if (renews && !exchange.transient)
            source.counters->retries++;
        else if (!http_pause(&patience, &exchange, error))
            return exchange.reply.status == 416 ? fail_replaced(error) : -1;
    }
    return 0;
}

int download(struct object *object, uint64_t first, uint64_t end, void (*arrived)(void),
             ztfs_error *error)
{
    AUTO_FREE uint8_t *piece = malloc(PIECE_SIZE);
    struct range range = {.object = object,
                          .next = first * BLOCK_SIZE,
                          .end = min_u64(end * BLOCK_SIZE, object->facts.size),
                          .piece = piece,
                          .arrived = arrived};
    if (!piece)
        return fail_memory(error);
    if (verdict_check(object->condemned, error) == 0 && fetch_range(&range, error) == 0)
        return 0;
    return error->code == ENOENT ? fail_replaced(error) : -1;
}
