/* Which file of a folder is the model: the one that the usual loaders would take. */
#include "io/names.h"
#include "source.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#define STANDARD_STEMS "model:pytorch_model:diffusion_pytorch_model:adapter_model:adapters"

/* What trainers save beside the weights: how a name starts, or any part of a pickle's. */
static const char *const training_state[] = {
    "optimizer", "optim_states", "scheduler", "training_args", "rng_state", "random_states",
};

#define SUBFOLDER_DEPTH 2   /* how far down to look for models to suggest */
#define MAX_SUGGESTED 12    /* so many commands fit in an error */
#define MAX_SEARCHED 100000 /* entries in which to look for a sign of many models */
#define MAX_REQUESTED 250   /* folders to search at a service, where each is a request */
#define MAX_REVISION 128    /* a commit's hash has 40 or 64 digits */

/* ---- Ranking names ------------------------------------------------------------------------- */

/* A rank is a sum of these faults, the gravest first. The lowest rank wins. */
enum {
    NOT_A_MODEL = 1 << 10,
    OLDER_INDEX = 1 << 9,        /* its variant comes before ".index", as diffusers once named it */
    LESSER = 1 << 8,             /* by its extension, as .keras beside the .h5 that it came from */
    UNUSUAL = 1 << 7,            /* neither an index nor a standard name */
    NOT_WEIGHTS_FORMAT = 1 << 6, /* neither safetensors nor .bin */
    OTHER_VARIANT = 1 << 5,
    FP16_VARIANT = 1 << 4,
    BIN = 1 << 3,
    NOT_AN_INDEX = 1 << 2,
    OTHER_STEM = 1 << 1,
};

/* The dot before the variant in STEM.EXTENSION.VARIANT.index.json, or NULL for another name. */
static const char *older_index_variant(const char *name)
{
    if (!name_ends_with(name, ".index.json"))
        return NULL;
    const char *dot = memrchr(name, '.', strlen(name) - strlen(".index.json"));
    const char *extension = dot ? memrchr(name, '.', (size_t)(dot - name)) : NULL;
    bool known =
        extension && (strncasecmp(extension, ".safetensors.", strlen(".safetensors.")) == 0 ||
                      strncasecmp(extension, ".bin.", strlen(".bin.")) == 0);
    return known ? dot : NULL;
}

bool is_index_name(const char *name)
{
    return name_ends_with(name, ".json") &&
           (strcasestr(name, ".safetensors.index.") || strcasestr(name, ".bin.index.") ||
            older_index_variant(name));
}

static bool has_standard_stem(const char *name)
{
    return list_has(STANDARD_STEMS, (ztfs_bytes){(const uint8_t *)name, strcspn(name, ".")});
}

/* Judges what lies between two dots of a name, which are one dot if it has no variant. */
static int rank_variant(const char *before, const char *after)
{
    return before == after ? 0 : strncasecmp(before, ".fp16.", 6) ? OTHER_VARIANT : FP16_VARIANT;
}

/* STEM.EXTENSION.index[.VARIANT].json, or the older name */
static int rank_index(const char *name)
{
    const char *index = strcasestr(name, ".index."), *older = older_index_variant(name);
    int variant = older ? OLDER_INDEX + rank_variant(older, index)
                        : rank_variant(index + strlen(".index"), strrchr(name, '.'));
    return variant + (strcasestr(name, older ? ".bin." : ".bin.index.") ? BIN : 0) +
           (has_standard_stem(name) ? 0 : OTHER_STEM);
}

static bool is_no_model(const char *name)
{
    const struct format *format = format_by_extension(name);
    bool pickled = format && format->matches == is_pytorch;
    for (size_t i = 0; i < COUNT_OF(training_state); i++) {
        const char *word = strcasestr(name, training_state[i]);
        if (word == name || (word && pickled))
            return true;
    }
    return name_ends_with(name, ".overlay.zt") || strcmp(name, "scaler.pt") == 0;
}

/* Most such files are no model, but Stable-Baselines3 saves x.zip, and many trainers x.pth.tar. */
static bool is_archive_name(const char *name)
{
    return name_ends_with(name, ".zip") || name_ends_with(name, ".tar");
}

/* STEM[.VARIANT].EXTENSION. A name without a dot is judged by its file's content, later. */
static int rank_name(const char *name)
{
    const char *first_dot = strchr(name, '.');
    const char *last_dot = strrchr(name, '.');
    if (is_no_model(name))
        return NOT_A_MODEL;
    if (is_index_name(name))
        return rank_index(name);
    if (last_dot && !format_by_extension(name))
        return format_by_any_extension(name) || is_archive_name(name) ? LESSER : NOT_A_MODEL;
    if (!last_dot || !has_standard_stem(name) || strcasestr(name, "-of-"))
        return UNUSUAL;
    bool bin = name_ends_with(name, ".bin");
    if (bin || name_ends_with(name, ".safetensors"))
        return rank_variant(first_dot, last_dot) + (bin ? BIN : 0) + NOT_AN_INDEX;
    return first_dot == last_dot ? NOT_WEIGHTS_FORMAT : UNUSUAL;
}

int name_preference(const char *a, const char *b)
{
    return rank_name(b) - rank_name(a);
}

/* ---- Files with unusual names -------------------------------------------------------------- */

/* Whether the listing has `name` without the bytes from `start` to `end`. */
static bool has_without(const struct listing *listing, const char *name, const char *start,
                        const char *end)
{
    char shorter[NAME_MAX + 1];
    snprintf(shorter, sizeof shorter, "%.*s%s", (int)(start - name), name, end);
    return listing_has(listing, shorter);
}

/* x-00001.zt or x-00001.1.zt beside x.zt */
static bool is_zt_shard(const struct listing *listing, const char *name)
{
    const char *dash = strrchr(name, '-');
    const char *end = dash ? dash + 1 + strspn(dash + 1, "0123456789") : NULL;
    if (dash && end[0] == '.' && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, "0123456789");
    return dash && end > dash + 1 && strcmp(end, ".zt") == 0 &&
           has_without(listing, name, dash, end);
}

/* x.fp16.safetensors beside x.safetensors */
static bool is_variant(const struct listing *listing, const char *name)
{
    const char *variant = strstr(name, ".fp16.");
    return variant && format_by_extension(name)->indexed &&
           has_without(listing, name, variant, variant + strlen(".fp16"));
}

static bool same_split_set(const char *a, const char *b)
{
    struct split_name x, y;
    return split_name_parse(&x, a) && split_name_parse(&y, b) && x.count == y.count &&
           x.number_at == y.number_at && strncmp(a, b, x.number_at) == 0;
}

static bool is_in_doubt(const char *name)
{
    return rank_name(name) == UNUSUAL || is_archive_name(name);
}

/*
 * Much that is no model is called .bin or .pkl, or has no extension. `closely` rules out pickles of
 * labels and the like too, which a mirror must pass through.
 */
static bool holds_model(ztfs_store *store, const char *path, bool closely)
{
    bool named = format_by_extension(path);
    if (named && !name_ends_with(path, ".bin") && !name_ends_with(path, ".pkl"))
        return true;
    struct file *file;
    ztfs_error ignored;
    if (file_open(&file, store, path, &ignored) < 0) /* a server's failure is not absence */
        return store && ignored.code != ENOENT && ignored.code != EISDIR;
    const struct format *format = format_by_content(file);
    bool holds = is_archive_name(path)
                     ? is_pytorch(file) || is_agent(file)
                     : (format && format->matches != is_archive) ||
                           (named && (is_lfs_pointer(file) || may_be_pickle(file)));
    holds = holds && !(closely && is_pickle_without_tensors(file));
    holds |= file_check(file, &ignored) < 0; /* then opening it says why */
    file_close(file);
    return holds;
}

static bool lists_distributed(ztfs_store *store, const char *path)
{
    struct file *file;
    ztfs_error ignored;
    if (file_open(&file, store, path, &ignored) < 0)
        return false;
    bool lists = is_distributed_checkpoint(file);
    file_close(file);
    return lists;
}

bool is_model_file(ztfs_store *store, const char *path)
{
    const char *name = path_name(path);
    if (*name == '.')
        return strcmp(name, DISTRIBUTED_ENTRY) == 0 && lists_distributed(store, path);
    if (is_index_name(name) && index_is_stale(store, path))
        return false;
    return rank_name(name) != NOT_A_MODEL && (!is_in_doubt(name) || holds_model(store, path, true));
}

static bool stands_alone(const struct listing *listing, size_t at, bool any_safetensors)
{
    const char *name = listing->names[at];
    return !(any_safetensors && name_ends_with(name, ".bin")) && !is_zt_shard(listing, name) &&
           !is_variant(listing, name) && !(at && same_split_set(listing->names[at - 1], name));
}

/* ---- Choosing ------------------------------------------------------------------------------ */

/* The first few of the paths found, and how many there were. */
struct choices {
    char *paths[MAX_SUGGESTED];
    size_t count;
    size_t enough; /* unless 0, finding more of one rank than this is not worth the time */
};

static void choices_free(struct choices *choices)
{
    for (size_t i = 0; i < min_u64(choices->count, MAX_SUGGESTED); i++)
        free(choices->paths[i]);
    choices->count = 0;
}

#define AUTO_CHOICES __attribute__((cleanup(choices_free)))

/* Takes `*path` over if there is room. */
static void choices_add(struct choices *choices, char **path)
{
    if (choices->count < MAX_SUGGESTED) {
        choices->paths[choices->count] = *path;
        *path = NULL;
    }
    choices->count++;
}

static bool may_be_model(const char *name)
{
    return rank_name(name) != NOT_A_MODEL;
}

/* Trainers put small pickles beside a distributed checkpoint. One that has edits stays the model.
 */
static void prefer_distributed(struct choices *choices, ztfs_store *store, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, DISTRIBUTED_ENTRY);
    if (path && lists_distributed(store, path) &&
        !(choices->count == 1 && has_own_overlay(store, choices->paths[0]))) {
        choices_free(choices);
        choices_add(choices, &path);
    }
}

/* This settles only what is otherwise open, so that no folder loses its model, and its overlay. */
static int prefer_older_index(struct choices *choices, const struct listing *listing,
                              const char *folder, ztfs_error *error)
{
    int best = NOT_A_MODEL;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->names[i];
        if (!older_index_variant(name) || rank_index(name) > best)
            continue;
        AUTO_FREE char *path = path_join(folder, name);
        if (!path)
            return fail_memory(error);
        if (rank_index(name) < best)
            choices_free(choices);
        best = rank_index(name);
        choices_add(choices, &path);
    }
    return 0;
}

bool folder_has(ztfs_store *store, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return path && ztfs_stat(store, path, &(struct stat){0}) == 0;
}

/* Finds the files of the best rank that has any. */
static int find_models(struct choices *choices, ztfs_store *store, const char *folder,
                       ztfs_error *error)
{
    AUTO_LISTING struct listing listing = {0};
    if (listing_read(&listing, store, folder, may_be_model) < 0)
        return fail_errno(error, "cannot list %s", folder);
    bool any_safetensors = false;
    for (size_t i = 0; i < listing.count; i++)
        any_safetensors |= name_ends_with(listing.names[i], ".safetensors");

    int best = LESSER;
    for (size_t i = 0; i < listing.count; i++) {
        int rank = rank_name(listing.names[i]);
        if (rank == best && choices->enough && choices->count >= choices->enough)
            continue;
        if (rank > best || (rank == UNUSUAL && !stands_alone(&listing, i, any_safetensors)))
            continue;
        AUTO_FREE char *path = path_join(folder, listing.names[i]);
        if (!path)
            return fail_memory(error);
        if (path_is_folder(store, path) ||
            (is_in_doubt(listing.names[i]) && !holds_model(store, path, false)))
            continue;
        if (is_index_name(listing.names[i]) && index_is_stale(store, path))
            continue;
        /* A checkpoint beside a pipeline is a copy of it. One that has edits stays the model. */
        if (rank >= UNUSUAL && folder_has(store, folder, PIPELINE_INDEX) &&
            !has_own_overlay(store, path))
            continue;
        if (rank < best)
            choices_free(choices);
        best = rank;
        choices_add(choices, &path);
    }
    if (best < UNUSUAL)
        return 0;
    prefer_distributed(choices, store, folder);
    return choices->count == 1 ? 0 : prefer_older_index(choices, &listing, folder, error);
}

static size_t count_models(ztfs_store *store, const char *folder, size_t enough)
{
    AUTO_CHOICES struct choices choices = {.enough = enough};
    AUTO_FREE char *home = NULL;
    ztfs_error ignored;
    if (folder_home(&home, store, folder, &ignored) < 0 ||
        find_models(&choices, store, home, &ignored) < 0)
        return 0;
    return choices.count;
}

/* For a suggestion only, so what cannot be listed is passed over. */
static void find_subfolders(struct choices *choices, ztfs_store *store, const char *folder,
                            unsigned depth, size_t *allowance)
{
    AUTO_LISTING struct listing listing = {0};
    if (depth == 0 || listing_read(&listing, store, folder, NULL) < 0)
        return;
    for (size_t i = 0; i<listing.count && * allowance> 0; i++) {
        AUTO_FREE char *path = path_join(folder, listing.names[i]);
        if (!path || strcmp(listing.names[i], "blobs") == 0 || !path_is_folder(store, path))
            continue;
        --*allowance;
        if (count_models(store, path, 1) > 0)
            choices_add(choices, &path);
        else
            find_subfolders(choices, store, path, depth - 1, allowance);
    }
}

/* Looks in the nearest folders first, and stops at the first model. */
static bool has_models_beneath(ztfs_store *store, const char *top)
{
    AUTO_LISTING struct listing queue = {0};
    size_t capacity = 0, searched = 0;
    for (size_t next = 0; next <= queue.count && searched < MAX_SEARCHED; next++) {
        const char *folder = next == 0 ? top : queue.names[next - 1];
        AUTO_LISTING struct listing listing = {0};
        listing_read(&listing, store, folder, NULL);
        for (size_t i = 0; i < listing.count && searched++ < MAX_SEARCHED; i++) {
            AUTO_FREE char *path = path_join(folder, listing.names[i]);
            if (!path || !path_is_folder(store, path))
                continue;
            if (count_models(store, path, 1) > 0)
                return true;
            if ((store && queue.count == MAX_REQUESTED) ||
                !array_grow(&queue.names, &capacity, queue.count, sizeof(char *)))
                return false;
            queue.names[queue.count++] = path;
            path = NULL;
        }
    }
    return false;
}

static void put_shell_word(struct buffer *out, const char *word)
{
    bool plain = true;
    for (const char *c = word; *c; c++)
        plain &= isalnum((unsigned char)*c) || strchr("/._-+,:@=", *c);
    buffer_printf(out, "%s%s", word[0] == '-' ? "./" : "", plain ? "" : "'");
    for (const char *c = word; *c; c++)
        buffer_printf(out, *c == '\'' ? "%c\\''" : "%c", *c);
    buffer_printf(out, "%s", plain ? "" : "'");
}

static int fail_suggesting(ztfs_error *error, const char *cause, const struct choices *choices)
{
    AUTO_BUFFER struct buffer list = {0};
    size_t shown = 0;
    while (shown < min_u64(choices->count, MAX_SUGGESTED) &&
           list.size < sizeof error->message * 2 / 3) {
        buffer_printf(&list, "%s`ztfs ", shown ? ", " : "");
        put_shell_word(&list, choices->paths[shown++]);
        buffer_printf(&list, " MOUNTPOINT`");
    }
    if (shown < choices->count)
        buffer_printf(&list, ", and %zu more", choices->count - shown);
    if (list.failed)
        return fail_memory(error);
    return fail(error, EINVAL, "%s; mount it to see them all, or choose one: %s", cause,
                (const char *)list.data);
}

static int choose_in(char **entry, ztfs_store *store, const char *folder, ztfs_error *error)
{
    AUTO_CHOICES struct choices choices = {0};
    if (find_models(&choices, store, folder, error) < 0)
        return -1;
    if (choices.count > 1)
        return fail_suggesting(error, "holds several models", &choices);
    if (choices.count == 1) {
        *entry = choices.paths[--choices.count];
        return 0;
    }
    find_subfolders(&choices, store, folder, SUBFOLDER_DEPTH,
                    &(size_t){store ? MAX_REQUESTED : SIZE_MAX});
    if (choices.count)
        return fail_suggesting(error, "has models only in its subfolders", &choices);
    if (has_models_beneath(store, folder))
        return fail(error, EINVAL, "has models only in its subfolders; mount it to see them all");
    return fail(error, ENOENT, "the folder holds no model file");
}

/* ---- The hub's cache: refs/main holds the name of a folder of snapshots/ ------------------- */

static int read_revision(char revision[MAX_REVISION + 1], ztfs_store *store, const char *path,
                         ztfs_error *error)
{
    struct file *file;
    if (file_open(&file, store, path, error) < 0)
        return -1;
    size_t length = min_u64(file->size, MAX_REVISION);
    int result = file_read(file, revision, 0, length, error);
    file_close(file);
    if (result < 0)
        return -1;
    while (length && isspace((unsigned char)revision[length - 1]))
        length--;
    revision[length] = '\0';
    if (length == 0 || length == MAX_REVISION || strcspn(revision, "/.") != length)
        return fail(error, EINVAL, "refs/main does not name a snapshot");
    return 0;
}

/* The snapshot that refs/main names, or failing that the only one, or else the folder itself. */
int folder_home(char **home, ztfs_store *store, const char *folder, ztfs_error *error)
{
    AUTO_FREE char *snapshots = path_join(folder, "snapshots");
    AUTO_FREE char *ref = path_join(folder, "refs/main");
    AUTO_FREE char *blobs = path_join(folder, "blobs");
    if (!snapshots || !ref || !blobs)
        return fail_memory(error);
    AUTO_LISTING struct listing listing = {0};
    if (path_is_folder(store, snapshots) && ztfs_stat(store, ref, &(struct stat){0}) == 0) {
        char revision[MAX_REVISION + 1];
        if (read_revision(revision, store, ref, error) < 0)
            return -1;
        *home = path_join(snapshots, revision);
    } else if (path_is_folder(store, blobs) &&
               listing_read(&listing, store, snapshots, NULL) == 0) {
        *home = listing.count == 1 ? path_join(snapshots, listing.names[0]) : strdup(snapshots);
    } else {
        *home = strdup(folder);
    }
    return *home ? 0 : fail_memory(error);
}

int folder_choose(char **entry, char **home, ztfs_store *store, const char *folder,
                  ztfs_error *error)
{
    if (folder_home(home, store, folder, error) < 0 || choose_in(entry, store, *home, error) < 0)
        return fail_within(error, "%s", folder);
    return 0;
}

bool ztfs_holds_many(ztfs_store *store, const char *folder)
{
    AUTO_FREE char *home = NULL;
    ztfs_error ignored;
    if (!path_is_folder(store, folder) || folder_home(&home, store, folder, &ignored) < 0)
        return false;
    size_t count = count_models(store, home, 2);
    return count > 1 || (count == 0 && has_models_beneath(store, home));
}

char *folder_find_index(ztfs_store *store, const char *shard, bool *complete)
{
    AUTO_FREE char *folder = path_beside(shard, ".");
    AUTO_LISTING struct listing listing = {0};
    if (!folder || listing_read(&listing, store, folder, is_index_name) < 0)
        return NULL;
    char *found = NULL;
    for (size_t i = 0; i < listing.count; i++) {
        if (found && rank_index(listing.names[i]) >= rank_index(path_name(found)))
            continue;
        char *path = path_beside(shard, listing.names[i]);
        enum index_verdict verdict =
            path ? index_judge(store, path, path_name(shard)) : INDEX_UNRELATED;
        if (verdict == INDEX_UNRELATED) {
            free(path);
            continue;
        }
        free(found);
        found = path;
        *complete = verdict == INDEX_COMPLETE;
    }
    return found;
}
