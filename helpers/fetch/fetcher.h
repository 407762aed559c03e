/*
 * ztfs-fetch, the only program of ztfs that has the network and the credentials.
 *
 *   main.c       takes the library's requests, and starts a successor after a kill
 *   answers.c    answers them
 *   lookup.c     what a name is and what a folder holds
 *   recall.c     asks each such question once; notes.c keeps the answers
 *   objects.c    the files that have been found
 *   schedule.c   which ranges to fetch next, and who waits for them
 *   download.c   one range, from the service into the cache
 *   cached.c     the cache's entries; checking.c compares them with a service's SHA-256
 *   room.c       the cache's bound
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

#define LIBRARY STDIN_FILENO
#define LISTING_MAX 20000 /* names in one folder */

struct credentials {
    struct buffer headers; /* each ended by a NUL */
    const char *user, *password;
    bool use_netrc;
};

struct service {
    const char *scheme;
    bool lists_all;       /* its listings are complete, and have each file's record */
    bool has_commits;     /* so all that it says of a source is of one version */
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

/* What a successor inherits, in memory that is shared with it. */
struct kept {
    char url[URL_SIZE];
    bool is_file;
    atomic_bool connected, offline;
};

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

    char *directory;             /* the caller's working one, or NULL */
    char *cache_folder;          /* NULL for the usual one */
    uint64_t cache_size;         /* 0 for the default */
    unsigned timeout;            /* seconds without progress */
    uint64_t unique;             /* random */
    _Atomic uint64_t unread_max; /* segments that may be fetched ahead and not yet read */
    atomic_bool is_tight;        /* this process has had to evict */

    struct kept *kept;
    struct counters_shared *counters;
    int counters_file, journal;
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

/* ---- answers.c ----------------------------------------------------------------------------- */

/* Connects to `source.kept->url`. A successor does so without asking the service. */
int source_connect(ztfs_error *error);

/* Takes over `asker`, the pipe for the answer, which is -1 for a request that has none. */
void answer_request(const struct request *request, int asker);

/* Answers with the error, or with a success if that is NULL, and closes the pipe. */
void answer_with(int asker, const ztfs_error *error);

bool has_hung_up(int asker);

/* ---- recall.c ------------------------------------------------------------------------------ */

typedef int question(json_t **answer, const char *subject, ztfs_error *error);

/* Answers from what lies on this machine, if neither the service nor a note can; or gives NULL. */
typedef json_t *last_resort(const char *subject);

/* Takes over what a predecessor was told. */
int recall_start(ztfs_error *error);

/*
 * Asks once, and gives the same answer from then on. It lasts as long as the process. `seen`, which
 * may be NULL, gets its time. Only a denial is asked about again.
 */
json_t *recall(double *seen, const char *kind, const char *subject, question *ask,
               last_resort *guess, ztfs_error *error);

/* Calls `confirm`, unless that has succeeded for this path at some time after `since`. */
typedef int confirmer(const char *path, ztfs_error *error);
int recall_confirm(const char *path, double since, confirmer *confirm, ztfs_error *error);

/* These write the note, if there is anything new. */
void recall_save(void);
void recall_save_if_short(void);

#define CONFIRMATION '~' /* starts the key of such an outcome */
bool outcome_is_denial(const json_t *outcome);

/* ---- notes.c: each takes or gives an object of outcomes, as recall.c has it ---------------- */

bool journal_add(const json_t *outcomes);
json_t *journal_read(void);

/* NULL if there is none. */
json_t *note_read(void);
void note_write(json_t *outcomes);

/* ---- lookup.c ------------------------------------------------------------------------------ */

json_t *lookup_folder(const char *folder, ztfs_error *error);

/* At a `glance`, a web server's index of the folder will do, whose records tell only the kind. */
json_t *lookup_record(double *seen, const char *path, bool glance, ztfs_error *error);

/* Fails unless an object still had its version at some time after `since`. */
int lookup_confirm(const char *path, double since, ztfs_error *error);

/* ---- room.c -------------------------------------------------------------------------------- */

/* Makes the cache's folder, and settles its bound. */
int room_start(ztfs_error *error);

/*
 * Opens the folder, which it makes anew if need be, and locks it against all threads and processes
 * until the descriptor is closed. The calls below take that lock.
 */
int room_lock(ztfs_error *error);

/* To be called for what is written to the cache. It may evict. */
void room_reserve(uint64_t bytes);

/* Evicts down to the bound, leaving no room to work in. */
void room_trim(void);

/* For a full disk. False if nothing could be evicted. */
bool room_halve(void);

/* The time by which segments are evicted, in milliseconds. */
uint64_t room_clock(void);
