/* What ls, meta, cat and diff share: finding an object, and spelling it for people. */
#pragma once

#include "cli.h"
#include "util.h"

/* Raw bytes are taken in pieces of this size, which stay in the processor's cache. */
#define PIECE_SIZE ((size_t)256 << 10)

#define TYPE_TEXT_SIZE 64

/*
 * The object called `name` followed by `suffix`. Otherwise NULL, after printing why it was
 * skipped or which name comes nearest.
 */
const ztfs_object *find_object(const ztfs_model *model, const char *source, const char *name,
                               const char *suffix);

uint64_t object_bytes(const ztfs_object *object);
uint64_t object_elements(const ztfs_object *object);
uint64_t saturating_add(uint64_t a, uint64_t b);

/* The part of an object that is a single file in a mount, or NULL. */
const ztfs_part *sole_part(const ztfs_object *object);

/* "bf16", "bool", "q4_k" or "zt.sparse_csr/1"; and "[2,3]". Each returns `out`. */
const char *type_text(char out[TYPE_TEXT_SIZE], const ztfs_object *object);

/* Prints all of the text, safe for a terminal, then spaces up to `width` columns. */
void print_padded(const char *text, size_t width);
size_t printed_width(const char *text);

/* As strcmp(), but runs of digits count as numbers, so that layer 2 comes before layer 10. */
int compare_naturally(const char *a, const char *b);
