/* AWS's settings, keys and signatures, as botocore has them. */
#pragma once

#include "fetcher.h"

/* ---- aws_settings.c: nothing here uses the network ----------------------------------------- */

/* Reads the profile. Fails if a file is malformed, or if what the settings name is missing. */
int aws_start(ztfs_error *error);

/* The variable's value if that is not NULL, or else that of a key of the profile, or else NULL. */
const char *aws_setting(const char *variable, const char *key);

/* Each is NULL unless one is set. `service` is "s3" or "sts". */
const char *aws_region(void);
const char *aws_endpoint(const char *service);
const char *aws_addressing_style(void);

/* Where AWS has the service in that region, from malloc. */
char *aws_usual_endpoint(const char *service, const char *region);

struct aws_key {
    char *id, *secret, *token; /* from malloc */
};

void aws_key_free(struct aws_key *key);
#define AUTO_KEY __attribute__((cleanup(aws_key_free)))

/* Copies up to any white space, since a Kubernetes secret often ends in a newline. */
struct aws_key aws_key_of(const char *id, const char *secret, const char *token);

/* The profile's key, as its files have it now. Without one, the id is NULL. */
int aws_stored_key(struct aws_key *out, ztfs_error *error);

/* Where a container gets its key, from malloc, or NULL if no variable says. Fails if unsafe. */
int aws_container_url(char **out, ztfs_error *error);

/* ---- aws_keys.c ---------------------------------------------------------------------------- */

/* Without a key the id is NULL, and requests are anonymous. A role's is renewed in good time. */
int aws_find_key(struct aws_key *out, ztfs_error *error);

/* Has a role's key renewed at its next use. False if there is none. */
bool aws_forget_role_key(void);

/* ---- aws_sign.c ---------------------------------------------------------------------------- */

/* Signs a GET. The URL's path and query must be in canonical form: encoded, and sorted. */
int aws_sign(struct credentials *out, const char *url, const char *region, ztfs_error *error);
