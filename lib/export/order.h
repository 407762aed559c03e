/*
 * The order in which to compute the pieces of a file that is made from a remote source. In the
 * order of their sources, a file that is larger than the cache passes through that once.
 */
#pragma once

#include "storage/storage.h"

struct order {
    ztfs_storage *sequence; /* the pieces in that order */
    bool is_changed;        /* or else that is the file itself */

    /* Private. */
    ztfs_model *scratch;
    struct ordered_piece *pieces;
    size_t count;
};

/* To be freed on failure too. */
int order_make(struct order *out, ztfs_storage *content, ztfs_error *error);
void order_free(struct order *order);

#define AUTO_ORDER __attribute__((cleanup(order_free)))

/* Writes bytes of the sequence where they belong in the file. -1 sets errno. */
int order_write(const struct order *order, int fd, const uint8_t *bytes, size_t length,
                uint64_t offset);
