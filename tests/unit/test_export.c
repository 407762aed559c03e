/* Exporting through the library, with the world changing between the plan and its end. */
#include "writing.h"

static ztfs_error error;

/* The plan outlives the model that it was made from. */
static ztfs_export *plan_to(const char *path, ztfs_view view)
{
    create_seed("m.zt");
    ztfs_model *model;
    ztfs_export *plan;
    assert_ok(ztfs_open_with(&model, "m.zt", &(struct open_options){.view = view}, &error));
    assert_ok(ztfs_export_plan(&plan, model, path, NULL, &error));
    ztfs_close(model);
    return plan;
}

static int cancel(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    ck_assert(done <= total);
    return 1;
}

START_TEST(a_view_is_exported_as_that_view_unless_it_is_cancelled)
{
    ztfs_export *plan = plan_to("out/", ZTFS_VIEW_NPY);
    ck_assert_ptr_nonnull(ztfs_find(ztfs_export_files(plan), "old.npy"));
    ck_assert_int_eq(ztfs_export_commit(plan, &(ztfs_progress){.report = cancel}, &error), -1);
    ck_assert_int_eq(error.code, ECANCELED);
    ck_assert_uint_eq(count_files(), 1);

    assert_ok(ztfs_export_commit(plan, NULL, &error));
    ck_assert_int_eq(status_of("out/old.npy").st_size, 128 + strlen(OLD_TEXT));
    assert_fails(ztfs_export_commit(plan, NULL, &error), "absent or empty");
    ztfs_export_free(plan);
}

START_TEST(a_source_that_is_cut_short_is_not_exported)
{
    ztfs_export *plan = plan_to("out/", ZTFS_VIEW_TENSORS);
    ck_assert_int_eq(truncate("m.zt", 100), 0);
    assert_fails(ztfs_export_commit(plan, NULL, &error), "cut short");
    ck_assert_uint_eq(count_files(), 1);
    ztfs_export_free(plan);
}

START_TEST(a_zt_whose_footer_is_cut_off_meanwhile_comes_out_as_it_was)
{
    ztfs_export *plan = plan_to("out/", ZTFS_VIEW_TENSORS);
    ztfs_buffer before = read_whole_file("m.zt");
    ck_assert_int_eq(truncate("m.zt", before.size - 8), 0);
    assert_ok(ztfs_export_commit(plan, NULL, &error));
    ztfs_buffer after = read_whole_file("out/m.zt");
    ck_assert(after.size == before.size && memcmp(after.data, before.data, after.size) == 0);
    free(before.data);
    free(after.data);
    ztfs_export_free(plan);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_view_is_exported_as_that_view_unless_it_is_cancelled);
    tcase_add_test(tests, a_source_that_is_cut_short_is_not_exported);
    tcase_add_test(tests, a_zt_whose_footer_is_cut_off_meanwhile_comes_out_as_it_was);
}
