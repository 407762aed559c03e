/* What of .zt only a program can reach: its own descriptions, old generations, and cancelling. */
#include "unit.h"

#include "formats/zt/zt.h"
#include "model/builder.h"
#include "model/profiles.h"

#include <fcntl.h>

static ztfs_error error;

START_TEST(a_caller_may_list_parts_in_any_order)
{
    ztfs_part parts[] = {{"values", ZTFS_F32, .nbytes = 8}, {"coords", ZTFS_U32, .nbytes = 8}};
    ztfs_object object = {.layout = LAYOUT_COO,
                          .shape = (uint64_t[ZTFS_MAX_RANK + 1]){9},
                          .rank = 1,
                          .parts = parts,
                          .part_count = 2};
    assert_ok(ztfs_validate(&object, &error));
    parts[0].nbytes = ZTFS_SIZE_UNSTATED;
    assert_fails(ztfs_validate(&object, &error), "need 8");

    object.layout = "acme.x/1";
    assert_ok(ztfs_validate(&object, &error));
    parts[0].role = "coords";
    assert_fails(ztfs_validate(&object, &error), "two parts");
    object.attributes = bytes_of("\xa1\x61");
    assert_fails(ztfs_validate(&object, &error), "attributes: CBOR");
    parts[0].dtype = (ztfs_dtype)12;
    assert_fails(ztfs_validate(&object, &error), "dtype");
    parts[0].role = "\xff";
    assert_fails(ztfs_validate(&object, &error), "UTF-8");
    object.rank = ZTFS_MAX_RANK + 1;
    assert_fails(ztfs_validate(&object, &error), "rank 65");
    object.layout = NULL;
    assert_fails(ztfs_validate(&object, &error), "layout");
}
END_TEST

START_TEST(data_rules_apply_to_any_storage)
{
    ztfs_model *model = model_new(NULL, NULL, &error);
    ztfs_part part = {"data", ZTFS_U8, "bool", .nbytes = 3};
    ztfs_object object = {
        .layout = LAYOUT_DENSE, .shape = &part.nbytes, .rank = 1, .parts = &part, .part_count = 1};
    part.storage = storage_memory(model, bytes_of("\1\1\1"), &error);
    assert_ok(profile_check_data(&object, &error));
    part.storage = storage_memory(model, bytes_of("\1\1\3"), &error);
    assert_fails(profile_check_data(&object, &error), "part 'data': a bool must be 0 or 1");
    ztfs_close(model);
}
END_TEST

static const char empty[] = "\xa1\x67objects\xa0";

/* Returns the generation's end. */
static uint64_t append_generation(struct buffer *file, const char *manifest)
{
    struct zt_footer footer = {.manifest_length = strlen(manifest),
                               .manifest_hash = xxh3_of(bytes_of(manifest))};
    while (file->size % ZT_ALIGNMENT != 0)
        buffer_put_le(file, 0, 1);
    footer.manifest_offset = file->size;
    buffer_put(file, manifest, strlen(manifest));
    zt_footer_encode(buffer_extend(file, ZT_FOOTER_SIZE), &footer);
    return file->size;
}

START_TEST(each_generation_is_judged_by_its_own_footer)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_put(&file, ZT_MAGIC, ZT_MAGIC_SIZE);
    uint64_t first = append_generation(&file, empty), second = append_generation(&file, "\xa0");

    AUTO_GENERATION struct zt_generation found = {0};
    struct file *opened;
    write_file("m.zt", file.data, file.size);
    assert_ok(file_open(&opened, NULL, "m.zt", &error));
    assert_fails(zt_generation_read(&found, opened, second, &error), "'objects' is missing");
    assert_fails(zt_generation_read(&found, opened, second + 1, &error), "truncated");
    assert_fails(zt_generation_read(&found, opened, first - 1, &error), "no .zt footer");
    assert_ok(zt_generation_read(&found, opened, first, &error));
    ck_assert(bytes_are((ztfs_bytes){found.manifest.data, found.manifest.size}, empty));
    ck_assert(found.end == first && found.used == first - ZT_FOOTER_SIZE);
    file_close(opened);
}
END_TEST

static const uint8_t *footer_to_finish;

/* Lets a writer finish its footer while the reader checks the half that it saw. */
uint64_t __real_xxh3_of(ztfs_bytes bytes);
uint64_t __wrap_xxh3_of(ztfs_bytes bytes);

uint64_t __wrap_xxh3_of(ztfs_bytes bytes)
{
    if (footer_to_finish && bytes_are(bytes, empty)) {
        AUTO_CLOSE int fd = open("m.zt", O_WRONLY);
        ck_assert(lseek(fd, -ZT_FOOTER_SIZE, SEEK_END) > 0);
        ck_assert_int_eq(write(fd, footer_to_finish, ZT_FOOTER_SIZE), ZT_FOOTER_SIZE);
        footer_to_finish = NULL;
    }
    return __real_xxh3_of(bytes);
}

START_TEST(a_footer_that_is_being_overwritten_gets_a_second_look)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_put(&file, ZT_MAGIC, ZT_MAGIC_SIZE);
    append_generation(&file, empty);
    uint8_t *footer = file.data + file.size - ZT_FOOTER_SIZE;
    footer[16] ^= 1;
    write_file("m.zt", file.data, file.size);
    ck_assert_int_eq(utimensat(AT_FDCWD, "m.zt", (struct timespec[2]){0}, 0), 0);
    ztfs_model *model;
    assert_fails(ztfs_open(&model, "m.zt", NULL, &error), "hash");

    footer[16] ^= 1;
    footer_to_finish = footer;
    assert_ok(ztfs_open(&model, "m.zt", NULL, &error));
    ztfs_close(model);
}
END_TEST

/* A part that would take years to read, so that only cancelling ends its check. */
static int read_zeros(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *unused)
{
    (void)storage, (void)offset, (void)unused;
    memset(out, 0, length);
    return 0;
}

static int cancel_once_under_way(void *caller, uint64_t done, uint64_t total)
{
    ck_assert(pthread_equal(*(pthread_t *)caller, pthread_self()));
    ck_assert(done < total && total == UINT64_C(1) << 60);
    return done > 0;
}

START_TEST(verifying_can_be_cancelled_within_a_part)
{
    static const struct storage_ops ops = {.encoding = "zeros", .read = read_zeros};
    ztfs_model *model = model_new(NULL, NULL, &error);
    uint64_t size = UINT64_C(1) << 60;
    struct tensor tensor = {bytes_of("w"), &size, 1, ZTFS_U8,
                            .storage =
                                storage_new(model, sizeof(ztfs_storage), &ops, NULL, size, &error)};
    assert_ok(model_add_tensor(model, &tensor, &error));

    pthread_t caller = pthread_self();
    ztfs_progress progress = {cancel_once_under_way, &caller};
    ztfs_verify_report report;
    ck_assert_int_eq(ztfs_verify(&report, model, false, &progress, &error), -1);
    ck_assert_int_eq(error.code, ECANCELED);
    ztfs_close(model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_caller_may_list_parts_in_any_order);
    tcase_add_test(tests, data_rules_apply_to_any_storage);
    tcase_add_test(tests, each_generation_is_judged_by_its_own_footer);
    tcase_add_test(tests, a_footer_that_is_being_overwritten_gets_a_second_look);
    tcase_add_test(tests, verifying_can_be_cancelled_within_a_part);
}
