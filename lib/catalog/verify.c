/* Verifying a model: first what its pickles call, and then its bytes. */
#include "catalog.h"
#include "model/imports.h"

/* Takes `calls` over. The model keeps the first list, so that the names last as long as it does. */
static void lend_calls(ztfs_verify_report *report, const ztfs_model *model, ztfs_model *calls)
{
    ztfs_model *kept = NULL;
    if (!atomic_compare_exchange_strong(&((ztfs_model *)model)->calls, &kept, calls))
        ztfs_close(calls);
    const struct imports *imports = imports_of(model->calls);
    report->unknown_calls = imports ? imports->names : NULL;
    report->unknown_call_count = imports ? imports->count : 0;
}

int ztfs_verify(ztfs_verify_report *out, const ztfs_model *model, bool deep,
                const ztfs_progress *progress, ztfs_error *error)
{
    ztfs_verify_report report = {0};
    ztfs_model *calls = model_new(NULL, model->pool.cache, error);
    if (!calls || check_pickles(calls, model, error) ||
        model_verify(&report, model, deep, progress, error)) {
        ztfs_close(calls);
        return -1;
    }
    lend_calls(&report, model, calls);
    *out = report;
    return 0;
}
