/*
 * Verifying a model of any format. Each object, and each whole file that has a digest, is one job.
 * Worker threads take the jobs in order, while the caller's thread reports progress.
 */
#include "io/file_digest.h"
#include "model.h"
#include "profiles.h"
#include "remote/remote.h"
#include "side_files.h"
#include "workers.h"

#include <stdio.h>
#include <time.h>

#define REPORT_NANOSECONDS 100000000

/* Jobs from this size up go first, so that none is left to run alone at the end. */
#define LARGE_JOB (64 * MIB)

/* Up to this size, a scan's system calls would cost more than the hashing. */
#define SMALL_PART (64 * KIB)

struct verify_job {
    const ztfs_object *object; /* or else a whole file: */
    struct file *file;
    ztfs_storage *shard;  /* with its digest */
    struct digest *named; /* or the digest that its name gives; owned */
    uint64_t bytes;
    size_t position;
};

struct verify_run {
    bool deep;
    struct verify_job *jobs;
    size_t job_count, job_capacity;
    uint64_t total;
    atomic_size_t next_job;
    _Atomic uint64_t done;
    atomic_size_t failed_job; /* the first so far, or SIZE_MAX; later jobs give up */
    atomic_bool cancelled;

    pthread_mutex_t lock; /* guards the rest, and changes to `failed_job` */
    pthread_cond_t worker_ended;
    size_t ended_workers;
    ztfs_error failure;
};

/* A pass over one part or file. */
struct verify_pass {
    struct verify_run *run;
    size_t job;
    uint64_t offset;
    ztfs_storage *storage;
    struct element_rules rules;
};

/* ---- Doing one job ------------------------------------------------------------------------- */

/* Counts the bytes up to `offset` as done, and tells whether to give up. */
static int advance(void *context, uint64_t offset, uint64_t size)
{
    struct verify_pass *pass = context;
    (void)size;
    pass->run->done += offset - pass->offset;
    pass->offset = offset;
    return pass->run->cancelled || pass->run->failed_job < pass->job;
}

static int check_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct verify_pass *pass = context;
    uint64_t end = pass->offset + piece.size;
    if (element_rules_check(&pass->rules, pass->offset, piece, error))
        return -1;
    storage_follow(pass->storage, end, (ztfs_bytes){0});
    return advance(pass, end, 0) ? fail(error, ECANCELED, "cancelled") : 0;
}

/* Reading plain bytes that have no digest and no rules would prove nothing. */
static bool is_checkable(const ztfs_storage *storage, const struct element_rules *rules)
{
    return storage->checksum || !storage_mapped(storage) || element_rules_apply(rules);
}

static int check_storage(struct verify_pass pass, ztfs_error *error)
{
    ztfs_storage *storage = pass.storage;
    int result = 0;
    if (storage->size <= SMALL_PART && storage_mapped(storage) && !element_rules_apply(&pass.rules))
        advance(&pass, storage->checksum ? storage->size : 0, 0);
    else if (is_checkable(storage, &pass.rules))
        result = storage_scan(storage, check_piece, &pass, error);
    if (result && error->code != EINVAL)
        return -1;
    /* Damage is the better explanation of a broken rule. */
    return storage_verify(storage, error) ? -1 : result;
}

static int check_object(struct verify_pass pass, const ztfs_object *object, ztfs_error *error)
{
    if (profile_check(object, error))
        return -1;
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        pass.storage = part->storage;
        pass.rules = element_rules_of(object, part);
        if (check_storage(pass, error))
            return object->part_count > 1 ? fail_within(error, "part '%.200s'", part->role) : -1;
    }
    return profile_check_indices(object, error);
}

static int check_named_file(struct verify_pass pass, const struct verify_job *job,
                            ztfs_error *error)
{
    struct digest actual;
    if (file_digest(&actual, job->file, DIGEST_SHA256, &(ztfs_progress){advance, &pass}, error))
        return -1;
    if (!digest_equal(&actual, job->named))
        return fail(error, EIO, "%s is damaged: its SHA-256 digest is not %s", job->file->path,
                    job->file->store ? "the one that the service states"
                                     : "the name of its blob in the cache");
    return 0;
}

static int do_job(struct verify_run *run, size_t index, ztfs_error *error)
{
    const struct verify_job *job = &run->jobs[index];
    struct verify_pass pass = {.run = run, .job = index, .storage = job->shard};
    if (!job->object)
        return job->shard ? check_storage(pass, error) : check_named_file(pass, job, error);
    if (check_object(pass, job->object, error) == 0)
        return 0;
    bool names_file = !job->file || strstr(error->message, job->file->path);
    ztfs_error_prefix(error, "tensor '%.200s'", job->object->name);
    return names_file ? -1 : fail_within(error, "%s", job->file->path);
}

/* ---- Running them all ---------------------------------------------------------------------- */

static void *work(void *context)
{
    struct verify_run *run = context;
    ztfs_error error;
    size_t index;
    bool failed = false;
    while (!failed && (index = run->next_job++) < min_u64(run->job_count, run->failed_job) &&
           !run->cancelled)
        failed = do_job(run, index, &error) != 0;

    pthread_mutex_lock(&run->lock);
    if (failed && index < run->failed_job) {
        run->failed_job = index;
        run->failure = error;
    }
    run->ended_workers++;
    pthread_cond_signal(&run->worker_ended);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

/* Returns when all the workers have ended, or after a short while. */
static bool await_workers(struct verify_run *run, size_t count)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + REPORT_NANOSECONDS) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + REPORT_NANOSECONDS) % 1000000000;
    pthread_mutex_lock(&run->lock);
    int timed_out = 0;
    while (run->ended_workers < count && !timed_out)
        timed_out = pthread_cond_timedwait(&run->worker_ended, &run->lock, &deadline);
    pthread_mutex_unlock(&run->lock);
    return !timed_out;
}

static int run_jobs(struct verify_run *run, const ztfs_progress *progress, ztfs_error *error)
{
    if (progress_report(progress, 0, run->total, error))
        return -1;
    struct workers workers = {0};
    workers_start(&workers, workers_for(run->job_count), work, run);
    if (workers.count == 0)
        work(run);
    while (!run->cancelled && !await_workers(run, workers.count))
        run->cancelled = progress_report(progress, run->done, run->total, error) != 0;
    workers_join(&workers);

    if (run->cancelled)
        return -1;
    if (run->failed_job == SIZE_MAX)
        return progress_report(progress, run->total, run->total, error);
    *error = run->failure;
    return -1;
}

/* ---- Planning ------------------------------------------------------------------------------ */

static int add_job(struct verify_run *run, struct verify_job job, ztfs_error *error)
{
    if (!array_grow(&run->jobs, &run->job_capacity, run->job_count, sizeof job)) {
        free(job.named);
        return fail_memory(error);
    }
    job.position = run->job_count;
    run->jobs[run->job_count++] = job;
    run->total += job.bytes;
    return 0;
}

static int plan_object(struct verify_run *run, ztfs_verify_report *report,
                       const ztfs_object *object, ztfs_error *error)
{
    struct verify_job job = {.object = object, .file = object->parts[0].storage->file};
    bool summed = true;
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        struct element_rules rules = element_rules_of(object, part);
        if (is_checkable(part->storage, &rules))
            job.bytes += part->nbytes;
        summed = summed && storage_is_summed(part->storage);
    }
    report->objects++;
    report->objects_summed += summed;
    return add_job(run, job, error);
}

/* Model caches keep a file as blobs/HEX (Hugging Face) or blobs/sha256-HEX (Ollama). */
static bool digest_from_name(struct digest *out, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    char *slash = real ? strrchr(real, '/') : NULL;
    if (!slash)
        return false;
    *slash = '\0';
    const char *hex = slash + 1;
    if (bytes_start_with(bytes_of(hex), "sha256-"))
        hex += strlen("sha256-");
    char text[DIGEST_TEXT_SIZE + 1];
    snprintf(text, sizeof text, "sha256:%s", hex);
    return same_text(strrchr(real, '/'), "/blobs") && digest_parse(out, bytes_of(text));
}

/* A remote file that is not all in the cache is fetched only for a deep check. */
static bool stated_digest(struct digest *out, const struct file *file, bool deep)
{
    if (!file->store)
        return deep && digest_from_name(out, file->path);
    const struct file_facts *facts = remote_file_facts(file_remote(file));
    *out = facts->digest;
    return facts->has_digest && (deep || file_is_whole(file));
}

static int plan_file(struct verify_run *run, ztfs_verify_report *report,
                     const struct source_file *source, ztfs_error *error)
{
    struct verify_job job = {.file = source->file, .shard = run->deep ? source->whole : NULL};
    job.bytes = source->file->size;
    struct digest digest;
    bool named = stated_digest(&digest, source->file, run->deep);
    report->files_summed += named || job.shard;
    if (job.shard && add_job(run, job, error))
        return -1;
    if (!named)
        return 0;
    job.shard = NULL;
    job.named = malloc(sizeof digest);
    if (!job.named)
        return fail_memory(error);
    *job.named = digest;
    return add_job(run, job, error);
}

static int plan_files(struct verify_run *run, ztfs_verify_report *report, const ztfs_model *model,
                      ztfs_error *error)
{
    for (; model; model = model->parent) {
        for (size_t i = 0; i < model->file_count; i++)
            if (plan_file(run, report, &model->files[i], error))
                return -1;
        if (plan_files(run, report, model->overlay, error) ||
            plan_files(run, report, model->inputs, error) ||
            plan_files(run, report, model->next_input, error))
            return -1;
    }
    return 0;
}

static int compare_jobs(const void *a, const void *b)
{
    const struct verify_job *x = a, *y = b;
    if (x->bytes != y->bytes && max_u64(x->bytes, y->bytes) >= LARGE_JOB)
        return x->bytes > y->bytes ? -1 : 1;
    return (x->position > y->position) - (x->position < y->position);
}

static int plan(struct verify_run *run, ztfs_verify_report *report, const ztfs_model *model,
                ztfs_error *error)
{
    for (size_t i = 0; i < model->info.object_count; i++)
        if (plan_object(run, report, model->info.objects[i], error))
            return -1;
    for (const struct side_file *file = model->side_files; file; file = file->next)
        if (file->content && storage_verify(file->content, error))
            return fail_within(error, "%s", file->path);
    if (plan_files(run, report, model, error))
        return -1;
    if (run->job_count > 1)
        qsort(run->jobs, run->job_count, sizeof *run->jobs, compare_jobs);
    report->bytes = run->total;
    return 0;
}

static int check_nothing_is_hidden(const ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = &model_base(model)->info;
    if (info->skipped_count == 0 || !model_base(model)->skips_only_tensors)
        return 0;
    return fail(error, ENOTSUP, "%s: tensor '%.200s' cannot be verified: %s",
                model_base(model)->files[0].file->path, info->skipped[0].name,
                info->skipped[0].reason);
}

int model_verify(ztfs_verify_report *report, const ztfs_model *model, bool deep,
                 const ztfs_progress *progress, ztfs_error *error)
{
    struct verify_run run = {.deep = deep,
                             .failed_job = SIZE_MAX,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .worker_ended = PTHREAD_COND_INITIALIZER};
    bool failed = plan(&run, report, model, error) || run_jobs(&run, progress, error) ||
                  check_nothing_is_hidden(model, error);
    for (size_t i = 0; i < run.job_count; i++)
        free(run.jobs[i].named);
    free(run.jobs);
    pthread_cond_destroy(&run.worker_ended);
    pthread_mutex_destroy(&run.lock);
    return failed ? -1 : 0;
}
