/* Limits that only a file of gigabytes would reach, met in memory at the layer that keeps them. */
#include "unit.h"

#include "encoding/cbor.h"
#include "formats/hdf5/listing.h"
#include "formats/zip/zip.h"
#include "write/plan.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

static ztfs_error error;

/* A sanitizer has reserved terabytes already. */
static void cap_memory(void)
{
#ifndef ZTFS_SANITIZED
    struct rlimit cap = {2048 * MIB, 2048 * MIB};
    ck_assert_int_eq(setrlimit(RLIMIT_DATA, &cap), 0);
#endif
}

static void put_copies(struct buffer *out, const void *piece, size_t size, size_t count)
{
    uint8_t *start = buffer_extend(out, size * count);
    ck_assert_ptr_nonnull(start);
    memcpy(start, piece, size);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(start + done * size, start, min_u64(done, count - done) * size);
}

/* ---- The writer ---------------------------------------------------------------------------- */

/* Encodes the next generation of a manifest, with one more object. */
static int add_one_object(struct buffer *out, ztfs_bytes previous)
{
    ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = 1};
    ztfs_object object = {"the last", "dense", .parts = &part, .part_count = 1};
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, "m.zt", NULL, &error));
    assert_ok(ztfs_writer_add(writer, &object, &(ztfs_input){.bytes = "x"}, NULL, &error));
    writer->objects[0]->blobs[0].owner = writer->objects[0];
    int result = manifest_encode(out, writer, previous, (ztfs_bytes){0}, &error);
    ztfs_writer_free(writer);
    return result;
}

/* Its objects are stubs, named by four characters in rising order. */
static ztfs_bytes manifest_with_objects(struct buffer *out, uint32_t count)
{
    out->size = 0;
    buffer_put(out, "\xa1\x67objects\xba", 10);
    buffer_put_le(out, __builtin_bswap32(count), 4);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t entry[6] = {CBOR_TEXT << 5 | 4};
        for (int digit = 0; digit < 4; digit++)
            entry[4 - digit] = '0' + (i >> 6 * digit) % 64;
        buffer_put(out, entry, sizeof entry);
    }
    ck_assert(!out->failed);
    return buffer_bytes(out);
}

START_TEST(the_writer_stops_just_past_ten_million_objects)
{
    AUTO_BUFFER struct buffer previous = {0}, out = {0};
    assert_ok(add_one_object(&out, manifest_with_objects(&previous, 1000000)));
    ck_assert_uint_eq(cbor_items(cbor_get(buffer_bytes(&out), "objects")).count, 1000001);
    assert_fails(add_one_object(&out, manifest_with_objects(&previous, ZTFS_MAX_OBJECTS)),
                 "m.zt: 10000001 objects are over the limit");
    ck_assert_int_eq(error.code, EFBIG);
}

/* Carries over an unknown key whose value is `size` zeros, which take no memory until copied. */
static int add_beside_zeros(struct buffer *out, uint32_t size)
{
    const uint8_t head[] = {0xa1, 0x61, 'k', 0x5a, size >> 24, size >> 16, size >> 8, size};
    size_t length = sizeof head + size;
    uint8_t *previous =
        mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(previous != MAP_FAILED && mprotect(previous, 1, PROT_READ | PROT_WRITE) == 0);
    memcpy(previous, head, sizeof head);
    int result = add_one_object(out, (ztfs_bytes){previous, length});
    munmap(previous, length);
    return result;
}

START_TEST(the_writer_stops_just_past_a_manifest_of_1_gib)
{
    AUTO_BUFFER struct buffer out = {0};
    ck_assert_ptr_nonnull(buffer_extend(&out, ZTFS_MAX_HEADER + KIB)); /* so it need not double */
    assert_ok(add_beside_zeros(&out, 100 * MIB));
    size_t rest = out.size - 100 * MIB;
    assert_fails(add_beside_zeros(&out, ZTFS_MAX_HEADER - rest + 1),
                 "m.zt: a manifest of 1073741825 bytes is over the limit of 1 GiB");
    ck_assert_int_eq(error.code, EFBIG);
}

START_TEST(a_compressed_part_stops_just_past_16_tib)
{
    uint64_t size = UINT64_C(1) << 44;
    ztfs_part part = {.role = "data", .dtype = ZTFS_U8, .nbytes = size};
    ztfs_object object = {"w", "dense", &size, 1, .parts = &part, .part_count = 1};
    ztfs_input input = {.fd = AT_FDCWD, .path = "never-read"};
    ztfs_encoding zstd = {.zstd = true};
    ztfs_writer *writer = NULL;
    assert_ok(ztfs_writer_create(&writer, "m.zt", NULL, &error));
    assert_ok(ztfs_writer_add(writer, &object, &input, &zstd, &error));
    part.nbytes = ++size;
    assert_fails(ztfs_writer_add(writer, &object, &input, &zstd, &error), "over 16 TiB");
    assert_ok(ztfs_writer_add(writer, &object, &input, NULL, &error));
    ztfs_writer_free(writer);
}

/* ---- Readers ------------------------------------------------------------------------------- */

#ifdef ZTFS_WITH_ZIP

START_TEST(a_zip_directory_stops_just_past_ten_million_members)
{
    static const uint8_t entry[46] = "PK\1\2", end[12] = "PK\5\6";
    size_t count = ZTFS_MAX_OBJECTS + 1;
    AUTO_BUFFER struct buffer content = {0};
    ck_assert_ptr_nonnull(buffer_extend(&content, count * sizeof entry + KIB));
    content.size = 0;
    put_copies(&content, entry, sizeof entry, count);
    buffer_put(&content, end, sizeof end);
    buffer_put_le(&content, count * sizeof entry, 4);
    buffer_put_le(&content, 0, 6); /* the directory's offset, and no comment */

    AUTO_CLOSE int fd = memory_file("zip");
    ck_assert_int_eq(pwrite_all(fd, content.data, content.size, 0), 0);
    buffer_free(&content);
    struct file *file;
    assert_ok(file_open_fd(&file, fd, "m.zip", &error));
    AUTO_ZIP struct zip zip = {0};
    assert_fails(zip_open(&zip, file, &error), "more zip members than the limit of 10000000");
    file_close(file);
}

#endif

#ifdef ZTFS_WITH_HDF5

static int list_too_many_datasets(void *context, int source, int listing, ztfs_error *failure)
{
    (void)context, (void)source, (void)failure;
    static const uint8_t record[5] = {RECORD_UNREADABLE};
    AUTO_BUFFER struct buffer records = {0};
    put_copies(&records, record, sizeof record, ZTFS_MAX_OBJECTS + 1);
    return pwrite_all(listing, records.data, records.size, 0);
}

START_TEST(an_hdf5_listing_stops_just_past_ten_million_datasets)
{
    write_file("m.h5", "\x89HDF\r\n\x1a\n", 8);
    ck_assert_int_eq(truncate("m.h5", MIB), 0);
    ztfs_model *model = NULL;
    struct open_options options = {.run_lister = list_too_many_datasets};
    assert_fails(ztfs_open_with(&model, "m.h5", &options, &error), "limit of 10000000 datasets");
}

#endif

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, cap_memory, NULL);
    tcase_add_test(tests, the_writer_stops_just_past_ten_million_objects);
    tcase_add_test(tests, the_writer_stops_just_past_a_manifest_of_1_gib);
    tcase_add_test(tests, a_compressed_part_stops_just_past_16_tib);
#ifdef ZTFS_WITH_ZIP
    tcase_add_test(tests, a_zip_directory_stops_just_past_ten_million_members);
#endif
#ifdef ZTFS_WITH_HDF5
    tcase_add_test(tests, an_hdf5_listing_stops_just_past_ten_million_datasets);
#endif
}
