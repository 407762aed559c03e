/* AWS's settings and signatures, as botocore has them. */
#pragma once

#include "fetcher.h"

/* Finds the profile and its two files. Fails if one was asked for by name and is in neither. */
int aws_start(ztfs_error *error);

/* A key of the profile in the config file, from malloc, or NULL. */
char *aws_config(const char *key);

/* Whether there is a key to sign with. Without one, requests are anonymous. */
bool aws_has_key(void);

/* Signs a GET. The URL's path and query must be in canonical form: encoded, and sorted. */
int aws_sign(struct credentials *out, const char *url, const char *region, ztfs_error *error);
