/* Requests, through libcurl. Any number of threads may make them at once. */
#pragma once

#include "fetcher.h"

enum { SKIP_BODY = 1 };

struct exchange {
    const char *range;   /* as in "0-99", or NULL */
    bool stop_elsewhere; /* at a redirect to another origin, which then counts as success */

    /* A request for a role's key gets none of the service's credentials, and follows no redirect.
     */
    bool for_key, without_proxy;
    const char *form;          /* to be posted, or NULL */
    const char *authorization; /* or NULL */

    /* Optional. Judges the head of a successful reply: 0, SKIP_BODY, or -1 with the error. */
    int (*accept)(struct exchange *exchange, ztfs_error *error);

    /* Optional. Takes its body piece by piece, which otherwise gathers in `body`. */
    int (*take)(struct exchange *exchange, ztfs_bytes piece, ztfs_error *error);
    void *context;

    /* Results. */
    struct reply reply;
    struct buffer body;
    char *url;      /* where the redirects led */
    bool elsewhere; /* that is not the service's origin */
    bool transient; /* the failure may pass */
};

void exchange_free(struct exchange *exchange);
#define AUTO_EXCHANGE __attribute__((cleanup(exchange_free)))

int http_start(ztfs_error *error);

/* As in "https://host:443", from malloc. NULL unless it is a URL of HTTP or HTTPS. */
char *origin_of(const char *url);

/* Makes one attempt. Fails unless the status is 2xx. A NULL `url` stands for lack of memory. */
int http_try(struct exchange *exchange, const char *url, ztfs_error *error);

/* The failures since the last progress. Start from zero. */
struct patience {
    unsigned failures;
    double since; /* the first of them */
};

/* After a failed attempt: pauses and is true, or is false if it is time to give up. */
bool http_pause(struct patience *patience, const struct exchange *exchange, ztfs_error *error);

/* Attempts until it succeeds or gives up, which is soon if nothing answers at all. */
int http_get(struct exchange *exchange, const char *url, ztfs_error *error);
