/* Reading what servers reply. Nothing here touches the network, and no input is trusted. */
#pragma once

#include "remote/protocol.h"

#include <jansson.h>
#include <time.h>

#define UNSTATED UINT64_MAX
#define FIELD_SIZE 256

/* The head of a reply. A text that is absent, or too long for its field, is empty. */
struct reply {
    unsigned status;
    uint64_t length;             /* Content-Length, or UNSTATED */
    uint64_t first, last, total; /* Content-Range; each may be UNSTATED */
    uint64_t pause;              /* the seconds that the server asks to be left alone */
    bool is_encoded, is_html;
    char etag[FIELD_SIZE], modified[FIELD_SIZE];
    char error_code[FIELD_SIZE], region[FIELD_SIZE];
    char location[URL_SIZE], next_page[URL_SIZE];
};

/* Takes one line of the head. A status line starts the reply anew. */
void reply_take_line(struct reply *reply, ztfs_bytes line);

/* What tells this version of a file from others, or "". A weak ETag does not by itself. */
#define VERSION_SIZE (2 * FIELD_SIZE)
const char *reply_version(char out[VERSION_SIZE], const struct reply *reply);

bool is_same_version(const char *a, const char *b);

/*
 * A listing is a JSON object that maps each name in a folder to a record:
 *
 *     {"folder": true}   or   {"size": 5, "version": "...", "sha256": "...", "redirects": true}
 *
 * Each of these adds one page to a listing. `folder` is "" or ends with a slash.
 */
int listing_add_hub_page(json_t *listing, const char *folder, ztfs_bytes page, ztfs_error *error);

/* `*next` gets the token for the next page, from malloc, or NULL after the last. */
int listing_add_s3_page(json_t *listing, char **next, const char *folder, ztfs_bytes page,
                        ztfs_error *error);

/* The links of a web server's index of a folder. The record of a file is empty. */
void listing_add_links(json_t *listing, ztfs_bytes page);

/* The text of each element that holds no other, by its name; or NULL. For AWS's short replies. */
json_t *xml_leaves(ztfs_bytes xml);

/* One of those if it is a plain word, such as the "NoSuchKey" of an error's "Code"; or else "". */
void xml_word(char out[FIELD_SIZE], ztfs_bytes xml, const char *name);

/* As in "2030-01-02T03:04:05.678Z", or with "+01:00" at the end. */
bool parse_time(time_t *out, const char *text);

/* Whether it is exactly so many lower-case hexadecimal digits. Takes NULL. */
bool is_hex(const char *text, size_t digits);

/* Of SHA-1 or of SHA-256. Even that is no digest of a file alone. Takes NULL. */
bool is_git_id(const char *text);

/* Undoes percent-encoding in place. A %00 stays as it is. */
void percent_decode(char *text);
