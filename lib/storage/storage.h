/*
 * A storage says where a part's bytes lie and how they are stored. Storages stack: a Fortran-order,
 * big-endian member of a compressed .npz is byteswap(strided(slice(deflate(raw)))).
 *
 * One that is computed from several inputs, which may belong to several models, reads them with
 * storage_read() like any other. Advice, checksums and the checks of files then reach them all.
 *
 * A kind of storage is a struct that starts with `ztfs_storage`, and its ops. It lives in its
 * model's arena, and any number of threads may read it at once.
 */
#pragma once

#include "digest.h"
#include "io/file.h"

#include <stdatomic.h>

struct storage_ops {
    const char *encoding; /* as ztfs_locate() reports it; NULL for that of `inner` */

    bool checks_itself;   /* reading it finds damage, with no `checksum` */
    bool verifies_inputs; /* it reads them with storage_read_verified(), each on its own */
    bool read_once;       /* a block that was read whole is spent, as are a stream's last ones */
    bool scattered;       /* other storages' bytes may lie between its own in `inner` */
    bool copies_empty;    /* its own members start as zero, so ztfs_excerpt() can make it anew */

    /* The range is within `size` and not empty. May be storage_read_blocks. */
    int (*read)(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                ztfs_error *error);

    /* Optional, for the cache: fills all `size` bytes of one block. Runs on any thread. */
    int (*decode)(ztfs_storage *storage, uint64_t index, void *out, size_t size, ztfs_error *error);

    /* Optional: as ztfs_borrow(). */
    int (*borrow)(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                  ztfs_error *error);

    /* Optional; by default the same fraction of each input is advised. */
    void (*advise)(ztfs_storage *storage, uint64_t offset, uint64_t length, ztfs_advice advice);

    /*
     * Optional: whether two of this kind make the same of equal inputs. By default the members that
     * follow `ztfs_storage` are compared as bytes, which suits all but pointers and changing state.
     */
    bool (*same)(const ztfs_storage *a, const ztfs_storage *b);

    /* Optional: releases what is not in the arena. */
    void (*destroy)(ztfs_storage *storage);
};

struct ztfs_storage {
    const struct storage_ops *ops;
    ztfs_model *model;
    uint64_t size; /* decoded */
    ztfs_storage *const *inputs;
    size_t input_count;
    ztfs_storage *inner;           /* its input if it has exactly one, or NULL */
    struct file *file;             /* inherited from `inner` */
    struct checksum *checksum;     /* inherited from `inner`, or NULL */
    const struct origins *origins; /* the files and checksums below several inputs, or NULL */
    uint64_t offset;               /* raw: within `file`; slice: within `inner` */
    uint32_t block_size;           /* for storage_read_blocks: of every block but the last */
    uint32_t blocks_ahead;         /* and how many to decode ahead of a sequential reader */
    _Atomic uint64_t last_end;     /* where its latest read ended */
    _Atomic uint64_t streamed;     /* the same for users' reads, unlike those of an outer storage */
    _Atomic uint64_t served;       /* bytes that storage_fetch_ahead() has been told of */
    size_t struct_size;
    ztfs_storage *next_to_destroy;
};

/* ---- Making storages. Each returns NULL after filling the error. --------------------------- */

/* A zeroed struct of `struct_size` bytes with its `ztfs_storage` filled in. */
void *storage_new(ztfs_model *model, size_t struct_size, const struct storage_ops *ops,
                  ztfs_storage *inner, uint64_t size, ztfs_error *error);

/* The same over any number of inputs, whose models must outlive `model`. The array is copied. */
void *storage_new_over(ztfs_model *model, size_t struct_size, const struct storage_ops *ops,
                       ztfs_storage *const *inputs, size_t count, uint64_t size, ztfs_error *error);

/* Bytes of a file as they are. Fails as "truncated" if the file is too short. */
ztfs_storage *storage_raw(ztfs_model *model, struct file *file, uint64_t offset, uint64_t length,
                          ztfs_error *error);

/* A range of another storage; a slice of raw bytes is raw. */
ztfs_storage *storage_slice(ztfs_model *model, ztfs_storage *inner, uint64_t offset,
                            uint64_t length, ztfs_error *error);

/* A copy of a few bytes, kept in the arena. */
ztfs_storage *storage_memory(ztfs_model *model, ztfs_bytes bytes, ztfs_error *error);

/* The pieces, end to end. Each is verified as if it were read alone. */
ztfs_storage *storage_concat(ztfs_model *model, ztfs_storage *const *pieces, size_t count,
                             ztfs_error *error);

/* The piece that holds the byte at `*offset`, which it moves into that. Any other kind is its own.
 */
ztfs_storage *storage_piece_at(ztfs_storage *storage, uint64_t *offset);

/* Reverses each unit of `width` bytes: 2, 4 or 8. */
ztfs_storage *storage_byteswap(ztfs_model *model, ztfs_storage *inner, size_t width,
                               ztfs_error *error);

/*
 * Gathers elements of `width` bytes (1 to 16) into row-major order. `first` and `strides` count
 * elements of `inner`. Refuses a reach past its end, and gives a mere slice where that is enough,
 * in which case `*reordered` is false.
 */
ztfs_storage *storage_strided(ztfs_model *model, ztfs_storage *inner, size_t width, uint64_t first,
                              const uint64_t *shape, const uint64_t *strides, size_t rank,
                              bool *reordered, ztfs_error *error);

/* Declares the digest of the storage's bytes. Storages made from it afterwards inherit it. */
int storage_expect(ztfs_storage *storage, const struct digest *digest, ztfs_error *error);

/* ---- Reading ------------------------------------------------------------------------------- */

/* For a storage that reads its inner one, and for parsers: bounds only, no checksum. */
int storage_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                 ztfs_error *error);

/* Whether it is raw: a range of its file, as that is. */
bool storage_mapped(const ztfs_storage *storage);

/* Whether it is raw, and need not be fetched. */
bool storage_at_hand(const ztfs_storage *storage);

/* The first of its files that is fetched as it is read, or NULL. */
const struct file *storage_sparse_file(const ztfs_storage *storage);

/*
 * Tells of a read, so that a remote file is fetched ahead of it: the further, the more has been
 * read, but never past the storage's end. Raw and concatenated storages do so themselves.
 */
void storage_fetch_ahead(ztfs_storage *storage, uint64_t offset, uint64_t length);

/* A range of a raw storage, as file_range() and file_view() give it. */
const uint8_t *storage_view(const ztfs_storage *storage, void **spare, uint64_t offset,
                            uint64_t length, ztfs_error *error);
const uint8_t *storage_range(const ztfs_storage *storage, uint64_t offset, uint64_t length,
                             ztfs_error *error);

/* What ztfs_read() and ztfs_borrow() do, for a storage that is made of other parts. */
int storage_read_verified(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                          ztfs_error *error);
int storage_borrow_verified(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                            ztfs_error *error);

/* Ends the loan of a range for which storage_borrow_verified() gave bytes. */
void storage_return(ztfs_storage *storage, uint64_t offset, size_t length);

void storage_advise(ztfs_storage *storage, uint64_t offset, uint64_t length, ztfs_advice advice);

/* Hands every byte to `visit`, in order and in bounded pieces, leaving no pages mapped. */
typedef int storage_visitor(void *context, ztfs_bytes piece, ztfs_error *error);
int storage_scan(ztfs_storage *storage, storage_visitor *visit, void *context, ztfs_error *error);

/* The same for a range within the storage, whose last few megabytes stay mapped. */
int storage_scan_range(ztfs_storage *storage, uint64_t offset, uint64_t length,
                       storage_visitor *visit, void *context, ztfs_error *error);

/* Notes a read, and tells whether it continues the one before. */
bool continues_stream(_Atomic uint64_t *stream_end, uint64_t offset, size_t length);

/* A ready `read` for a storage with `decode` and `block_size`: through the cache, and ahead. */
int storage_read_blocks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error);

/* ---- Checking and comparing, through all of its inputs ------------------------------------- */

/* file_check() on each of its files. */
int storage_check_file(const ztfs_storage *storage, ztfs_error *error);

/* The same, and fails if a checksum is known not to match. Reads nothing. */
int storage_health(const ztfs_storage *storage, ztfs_error *error);

/* Verifies each of its checksums that is still unchecked. */
int storage_verify(const ztfs_storage *storage, ztfs_error *error);

/* Keeps its checksums in step with a reader who has reached `end`. `latest`, if any, ends there. */
void storage_follow(const ztfs_storage *storage, uint64_t end, ztfs_bytes latest);

/* Whether damage to any of its stored bytes would be noticed. */
bool storage_is_summed(const ztfs_storage *storage);

/* The same bytes of the same files, computed in the same way. */
bool storage_same(const ztfs_storage *a, const ztfs_storage *b);

/* A ready `same` for a kind whose own members are only state. */
bool storage_has_no_parameters(const ztfs_storage *a, const ztfs_storage *b);

/* Takes over the checksums' verdicts from the same storage of an earlier generation. */
void storage_inherit_verdicts(const ztfs_storage *storage, const ztfs_storage *earlier);
