/*
 * ztfs-fetch, the only program of ztfs that has the network and the credentials.
 *
 *   main.c       takes the library's requests
 *   lookup.c     what a name is and what a folder holds: asked once, and noted for offline use
 *   schedule.c   which ranges to fetch next, and who waits for them
 *   download.c   one range, from the service into the cache
 *   objects.c    the open files
 *   cached.c     the cache's entries: making them, and making them durable
 *   http.c       one exchange, with its redirects and retries
 *   web.c, s3.c, hub.c   what differs between the services
 *
 * A path here is relative to the bucket, the repository or the folder of the URL. A folder's is ""
 * or ends with a slash. Errors leave it to the library to name the file.
 */
#pragma once

#include "buffer.h"
#include "replies.h"

/* The service cannot be reached. Only this lets the cache answer in its place. */
#define UNREACHABLE ENETDOWN

#define LISTING_MAX 20000 /* names in one folder */

struct credentials {
    struct buffer headers; /* each ended by a NUL */
    const char *user, *password;
    bool use_netrc;
};

struct service {
    const char *scheme;
    bool lists_all;       /* its listings are complete, and have each file's record */
    bool states_versions; /* each reply with a file's bytes repeats the record's version */

    /* Sets the name, path, scope and origin of `source`. A NULL among them is lack of memory. */
    int (*connect)(const char *url, ztfs_error *error);
    int (*list)(json_t *listing, const char *folder, ztfs_error *error);

    /* The URL of a file, from malloc. */
    char *(*locate)(const char *path);

    /* Called only for a URL at the service's own origin. */
    int (*authorize)(struct credentials *out, const char *url, ztfs_error *error);

    /* Optional. May put a better cause in the error of a refusal. EAGAIN asks to start over. */
    void (*explain)(const struct reply *reply, ztfs_bytes body, ztfs_error *error);

    /* Optional: a descriptor of another program's whole copy of the file, or -1. */
    int (*open_copy)(const char *path, const char *version);

    /* Optional: a listing of such copies, or NULL, for when nothing else is known of the folder. */
    json_t *(*list_copies)(const char *folder);
};

extern const struct service web_service, s3_service, hub_service;

/* Set while connecting. What may change later is atomic, and its old value is never freed. */
extern struct source {
    const struct service *service;
    char *name;  /* for users: no secret, and no slash at its end */
    char *path;  /* what the name ends with; "" for the top */
    char *scope; /* with a path and a version, it identifies bytes; only its hash is stored */
    const char *snapshot;  /* the commit, at a service that has them, or NULL */
    char *root;            /* the folder beneath which the library may read */
    size_t root_length;    /* of its share of the name */
    char *_Atomic origin;  /* the only one that gets credentials */
    char *certificates;    /* a file, or NULL for the usual ones */
    const char *forbidden; /* why the network may not be used, or NULL */
    atomic_bool offline;

    int store;
    unsigned timeout; /* seconds without progress */
    struct counters_shared *counters;
} source;

/* ---- settings.c ---------------------------------------------------------------------------- */

/* The first of these variables that is set and not empty, or NULL. */
#define setting(...) first_setting((const char *const[]){__VA_ARGS__, NULL})
const char *first_setting(const char *const *names);

/* An absolute path from malloc, with a leading ~ expanded. Gives NULL for NULL. */
char *settle_path(const char *path);

/* Reads the start of a small file, without white space around it. "" if there is none. */
void read_word(char *out, size_t size, const char *path);

/* Percent-encodes all but letters, digits, "-._~" and the bytes of `kept`, and ends with a NUL. */
void put_encoded(struct buffer *out, const char *text, const char *kept);

void put_header(struct credentials *out, const char *name, const char *format, ...)
    ZTFS_PRINTF(3, 4);

/* Hands over the text that was put, or gives NULL if memory ran out. */
char *take_text_of(struct buffer *buffer);

/* The SHA-256 of the text, in hex. */
void hash_text(char out[65], const char *text);

double seconds_now(void);

/* ---- lookup.c ------------------------------------------------------------------------------ */

typedef int question(json_t **answer, const char *subject, ztfs_error *error);

/* Answers from what lies on this machine, if neither the service nor a note can; or gives NULL. */
typedef json_t *last_resort(const char *subject);

/* Asks once, and gives the same answer from then on. Results last as long as the process. */
json_t *recall(const char *kind, const char *subject, question *ask, last_resort *guess,
               ztfs_error *error);

json_t *lookup_folder(const char *folder, ztfs_error *error);

/* At a `glance`, a web server's index of the folder will do, whose records tell only the kind. */
json_t *lookup_record(const char *path, bool glance, ztfs_error *error);
