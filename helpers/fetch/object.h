/*
 * One version of one remote file. It lasts as long as the process, but has its entry open only
 * while it is used, so that a mount of many models stays within its descriptors.
 */
#pragma once

#include "fetcher.h"
#include "remote/cache_folder.h"
#include "table.h"

struct object {
    char *path;
    struct table_link link;
    struct object *older;
    char key[KEY_DIGITS + 1]; /* the entry's name */
    struct file_facts facts;
    const char *version; /* "" if the service states none */
    bool redirects;      /* its bytes come from a signed URL at another origin */

    atomic_uint uses;     /* by requests, wants and parts; only object_use() adds the first */
    atomic_bool was_used; /* since the keeper last looked */
    bool has_entry;
    bool was_handed_out; /* its entry, to the library */

    /* Held to change the entry, and to replace its files, whose numbers then stay the same. */
    pthread_mutex_t writing;
    struct entry entry;
    struct entry readable;          /* of a file without a version, whose entry has no name */
    uint64_t known_up_to;           /* a block; guarded by `writing` */
    _Atomic enum verdict condemned; /* for good, so that no new entry gets more of its bytes */

    pthread_mutex_t hashing; /* guards these three; taken before `writing` */
    struct hasher *hasher;
    uint64_t hashed;     /* blocks */
    uint64_t hashed_tag; /* of the entry with which hashing began */

    pthread_mutex_t locating; /* guards `location` */
    char *location;           /* the signed URL, or NULL */

    /* The schedule's lock guards changes to the rest. */
    uint8_t *claimed; /* for each block, whether it is being fetched */
    unsigned parts;   /* that are being fetched */
    /* For each segment, for how many more seconds it counts as unread or, if negative, as read. */
    _Atomic int8_t *unread;
    bool has_unread; /* or any that count as read */
};

/* ---- objects.c ----------------------------------------------------------------------------- */

/* The parts of a record, which replies.h describes. */
const char *record_version(const json_t *record);
uint64_t record_size(const json_t *record);
bool record_says(const json_t *record, const char *flag);

/* Also gives the key, which identifies this version of the file. False without memory. */
bool record_facts(struct file_facts *out, char key[KEY_DIGITS + 1], const char *path,
                  const json_t *record);

/* Gives the object of that path, which it makes if there is none. */
struct object *object_add(const char *path, const json_t *record, ztfs_error *error);

/* NULL unless it has been added. */
struct object *object_find(const char *path);

/* Opens its entry and adds a use, which the caller is to take away. */
int object_use(struct object *object, ztfs_error *error);

void object_count_progress(const struct object *object, uint64_t bytes);

/* A thread that closes unused entries, writes the note and trims an idle cache. */
void *objects_keep(void *unused);

/* ---- cached.c: the object is in use, or is being opened ------------------------------------ */

/* Opens or makes the entry. */
int cached_open(struct object *object, ztfs_error *error);

/* Opens it once more, for the library to read. */
int cached_hand_out(struct entry *out, struct object *object, ztfs_error *error);

/* Stores up to PIECE_BLOCKS whole blocks, or the file's end, and marks them as present. */
#define PIECE_BLOCKS 4
int cached_write(struct object *object, uint64_t offset, ztfs_bytes bytes, ztfs_error *error);

/* Replaces a damaged entry, and marks the damaged ones among these blocks as absent. */
int cached_repair(struct object *object, uint64_t first, uint64_t end, ztfs_error *error);

/* Records that the segments from `first` to before `end` are being read. */
void cached_touch(struct object *object, uint64_t first, uint64_t end);

/* An entry that the verdict is against also leaves the cache. Needs `writing`. */
void cached_pronounce(struct object *object, enum verdict verdict);

/* ---- checking.c ---------------------------------------------------------------------------- */

/* Hashes a little more of the file, now that a piece has been stored at this block. */
void checking_follow(struct object *object, uint64_t block);

/* Hashes the rest of a file whose verdict is due, unless nobody waits at `asker` any more. */
int checking_finish(struct object *object, int asker, ztfs_error *error);

/* ---- download.c ---------------------------------------------------------------------------- */

/* Fetches the blocks from `first` to before `end`, and calls `arrived` each time some have. */
int download(struct object *object, uint64_t first, uint64_t end, void (*arrived)(void),
             ztfs_error *error);

/* ---- schedule.c: ranges lie within the file ------------------------------------------------ */

#define UNREAD_SECONDS 30 /* for which what was fetched ahead is kept before all else */

/* Takes over `asker`, a pipe that gets the answer. */
void schedule_demand(struct object *object, uint64_t offset, uint64_t length, int asker);

/* The same for a range that nobody waits for yet. */
void schedule_ahead(struct object *object, uint64_t offset, uint64_t length);

/* Tells that the range is being read, which makes room to fetch further ahead. */
void schedule_used(struct object *object, uint64_t offset, uint64_t length);

/* To be called once a second. */
void schedule_age(struct object *object);
