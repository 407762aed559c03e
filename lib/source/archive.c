/*
 * A model within a zip or tar archive, as Keras, NeMo, Stable-Baselines3 and torch.export save it.
 *
 * Each member that is a model file goes to its format's parser, where it lies. If there are
 * several, the names in each get the member's own before them.
 */
#include "source.h"

#ifdef ZTFS_WITH_ARCHIVE

#include "arena.h"
#include "encoding/cbor.h"
#include "formats/archive/members.h"
#include "io/names.h"
#include "model/rules.h"
#include "model/tally.h"

#include <fnmatch.h>

/* No vocabulary or graph is larger, so a member past this may be weights of some unknown kind. */
#define MAX_CLUTTER (64 * MIB)

/* Each parser lets even a tiny file take some memory, which must not add up over the members. */
#define MEMORY_BASE (256 * MIB)
#define MEMORY_PER_BYTE 64

enum role {
    ORDINARY,
    MAIN,      /* keeps its names whatever else there is */
    CONSTANTS, /* the same, but is shown only with -o constants */
    NO_WEIGHTS,
};

/* A pattern matches at the top of the archive or in any folder. The first row counts. */
static const struct {
    const char *pattern;
    enum role role;
} known_members[] = {
    {"model.weights.h5", MAIN},   /* Keras */
    {"model_weights.ckpt", MAIN}, /* NeMo */
    {"model_weights/.metadata", MAIN},
    {"data/weights/model_weights_config.json", MAIN}, /* torch.export */
    {"data/weights/model.pt", MAIN},
    {"serialized_state_dict.*", MAIN},
    {"data/constants/model_constants_config.json", CONSTANTS},
    {"data/constants/model.pt", CONSTANTS},
    {"serialized_constants.*", CONSTANTS},
    {"data/sample_inputs/*", NO_WEIGHTS},
    {"serialized_example_inputs.*", NO_WEIGHTS},
    {"._*", NO_WEIGHTS}, /* what macOS adds for each file */
};

static const struct {
    const char *pattern;
    const char *kind;
} foreign_archives[] = {
    {".data/extern_modules", "an archive of torch.package"},
    {"data/aotinductor/*", "an AOTInductor package, whose weights are compiled in"},
    {"saved_model.pb", "a TensorFlow SavedModel"},
    {"*.data-0*-of-0*", "a TensorFlow checkpoint"},
    {"*.tflite", "an archive of TensorFlow Lite models"},
    {"*.mlmodel", "a Core ML package"},
    {".zarray", "a Zarr store"},
    {"zarr.json", "a Zarr store"},
};

/* What one member has given. */
struct finding {
    const struct member *member;
    enum role role;
    ztfs_info info; /* only its objects and skipped entries, whose arrays are from malloc */
    struct buffer attributes;
};

struct archive {
    ztfs_model *model;
    struct members members;
    struct finding *findings;
    size_t count, capacity;
    uint64_t memory_limit, attribute_bytes;
    ztfs_error *error;
};

static bool is_named(const struct member *member, const char *pattern)
{
    for (const char *name = member->name;; name++) {
        if (fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
        if (!(name = strchr(name, '/')))
            return false;
    }
}

static enum role role_of(const struct member *member)
{
    for (size_t i = 0; i < COUNT_OF(known_members); i++)
        if (is_named(member, known_members[i].pattern))
            return known_members[i].role;
    return ORDINARY;
}

static int check_memory(const struct archive *archive)
{
    const ztfs_model *model = archive->model;
    if (arena_size(model->pool.arena) + archive->attribute_bytes +
            model->builder->attribute_entries.size <=
        archive->memory_limit)
        return 0;
    return fail(archive->error, EINVAL,
                "its members expand past the memory limit of %" PRIu64 " MiB",
                archive->memory_limit / MIB);
}

/* ---- Parsing the members ------------------------------------------------------------------- */

static void exchange(ztfs_model *model, struct finding *finding)
{
    const struct finding was = {.info = model->info,
                                .attributes = model->builder->attribute_entries};
    model->info.format = finding->info.format;
    model->info.objects = finding->info.objects;
    model->info.object_count = finding->info.object_count;
    model->info.skipped = finding->info.skipped;
    model->info.skipped_count = finding->info.skipped_count;
    model->builder->attribute_entries = finding->attributes;
    finding->info = was.info;
    finding->attributes = was.attributes;
}

static void finding_free(struct finding *finding)
{
    free((void *)finding->info.objects);
    free((void *)finding->info.skipped);
    buffer_free(&finding->attributes);
}

/* The parser finds the model empty. Its storages stay the model's own. */
static int parse_member(struct archive *archive, const struct member *member, format_parser *parse)
{
    if (!array_grow(&archive->findings, &archive->capacity, archive->count, sizeof(struct finding)))
        return fail_memory(archive->error);
    struct finding finding = {.member = member, .role = role_of(member)};
    member->file->uses++;
    exchange(archive->model, &finding);
    int result = parse(archive->model, member->file, archive->error);
    exchange(archive->model, &finding);
    archive->attribute_bytes += finding.attributes.size;
    if (result == 0)
        archive->findings[archive->count++] = finding;
    else
        finding_free(&finding);
    return result;
}

/* A .zt is appended to, which a member cannot be; and archives could nest without end. */
static bool can_be_member(const struct format *format)
{
    return format && format->matches != is_zt && format->matches != is_archive;
}

static int skip_member(struct archive *archive, const struct member *member, const char *reason)
{
    return model_skip(archive->model, bytes_of(member->name), archive->error, "%s", reason);
}

/* Many a pickle holds no model, so one that cannot be read does not spoil the rest. */
static int parse_pickle(struct archive *archive, const struct member *member)
{
    if (parse_member(archive, member, source_parse_file) == 0)
        return 0;
    const ztfs_error cause = *archive->error;
    if (cause.code != EINVAL)
        return -1;
    size_t path = strlen(member->file->path) + strlen(": ");
    return skip_member(archive, member, cause.message + min_u64(path, strlen(cause.message)));
}

static bool is_untouched(const struct member *member)
{
    return (!member->file || member->file->uses == 0) && role_of(member) != NO_WEIGHTS;
}

/* Members that name others go first, so that those are not taken for models of their own. */
static int parse_members(struct archive *archive, bool lists)
{
    for (size_t i = 0; i < archive->members.count; i++) {
        const struct member *member = &archive->members.at[i];
        const struct file *file = member->file;
        if (!file || !is_untouched(member))
            continue;
        int result = 0;
        if (name_ends_with(member->name, ".json") && is_index(file))
            result = parse_member(archive, member, index_parse);
        else if (lists ? is_exported_list(file) || is_distributed_checkpoint(file)
                       : can_be_member(format_by_content(file)))
            result = parse_member(archive, member, source_parse_file);
        else if (!lists && may_be_pickle(file))
            result = parse_pickle(archive, member);
        if (result < 0 || check_memory(archive) < 0)
            return -1;
    }
    return 0;
}

/* ---- The members that are left ------------------------------------------------------------- */

/* Fails, saying why, if the member may hold weights. */
static int check_clutter(const struct member *member, ztfs_error *why)
{
    bool named = format_by_any_extension(member->name) || role_of(member) != ORDINARY;
    if (member->obstacle && (named || member->size > MAX_CLUTTER))
        return fail(why, EINVAL, "it is %s; unpack the archive to read it", member->obstacle);
    if (member->obstacle || member->size == 0)
        return 0;
    if (format_by_content(member->file))
        return fail(why, EINVAL, "it cannot be read within an archive; unpack that first");
    if (!named && member->size <= MAX_CLUTTER)
        return 0;
    return refuse_mishap(member->file, why) < 0 ? -1 : fail(why, EINVAL, "not of a known format");
}

static const char *foreign_kind(const struct member *member)
{
    for (size_t i = 0; i < COUNT_OF(foreign_archives); i++)
        if (is_named(member, foreign_archives[i].pattern))
            return foreign_archives[i].kind;
    return NULL;
}

static int name_the_rest(struct archive *archive)
{
    struct tally clutter = {0};
    for (size_t i = 0; i < archive->members.count; i++) {
        const struct member *member = &archive->members.at[i];
        ztfs_error why;
        if (member->file && member->file->uses > 0)
            continue;
        int result = 0;
        if (role_of(member) != NO_WEIGHTS && check_clutter(member, &why) < 0)
            result = skip_member(archive, member, why.message);
        else if (foreign_kind(member))
            result = model_skip(archive->model, bytes_of(member->name), archive->error,
                                "part of %s", foreign_kind(member));
        else
            tally_add(&clutter, member->name);
        if (result < 0)
            return -1;
    }
    return tally_note(&clutter, archive->model, archive->error, "members that hold no weights");
}

static int refuse(const struct archive *archive, const struct file *file)
{
    const ztfs_info *info = &archive->model->info;
    const char *container = file_starts_with(file, "PK") ? "zip" : "tar";
    for (size_t i = 0; i < archive->members.count; i++)
        if (foreign_kind(&archive->members.at[i]))
            return fail(archive->error, EINVAL, "%s, which ztfs does not read",
                        foreign_kind(&archive->members.at[i]));
    if (info->skipped_count == 0)
        return fail(archive->error, EINVAL, "a %s archive that holds no model file", container);
    return fail(archive->error, EINVAL, "a %s archive whose member '%.200s' cannot be read: %s",
                container, info->skipped->name, info->skipped->reason);
}

/* ---- Putting the findings together --------------------------------------------------------- */

static int add_objects(struct archive *archive, const struct finding *finding, ztfs_bytes stem)
{
    ztfs_model *model = archive->model;
    const ztfs_info *info = &finding->info;
    AUTO_BUFFER struct buffer name = {0};
    for (size_t i = 0; i < info->object_count + info->skipped_count; i++) {
        const ztfs_object *object = i < info->object_count ? info->objects[i] : NULL;
        ztfs_skipped entry = object
                                 ? (ztfs_skipped){object->name, "a constant; -o constants shows it"}
                                 : info->skipped[i - info->object_count];
        name.size = 0;
        buffer_printf(&name, "%.*s%s%s", (int)stem.size, stem.data, stem.size ? "." : "",
                      entry.name);
        if (name.failed)
            return fail_memory(archive->error);
        if (check_memory(archive) < 0)
            return -1;
        if (!object || (finding->role == CONSTANTS && !model->options.constants)) {
            if (model_skip(model, buffer_bytes(&name), archive->error, "%s", entry.reason) < 0)
                return -1;
            continue;
        }
        ztfs_object *renamed = model_copy(model, object, sizeof *object);
        if (!renamed || !(renamed->name = model_text(model, buffer_bytes(&name))))
            return fail_memory(archive->error);
        if (model_add_object(model, renamed, archive->error) < 0)
            return -1;
    }
    return 0;
}

/* An attribute whose longer key would break the rules for keys is left out. */
static int add_attributes(struct archive *archive, struct finding *finding, ztfs_bytes stem)
{
    struct buffer *out = &archive->model->builder->attribute_entries;
    AUTO_BUFFER struct buffer name = {0};
    cbor_end_map(&finding->attributes, 0);
    if (finding->attributes.failed)
        return fail_memory(archive->error);
    struct cbor_items items = cbor_items(buffer_bytes(&finding->attributes));
    for (ztfs_bytes key, value; cbor_next_entry(&items, &key, &value) && cbor_text(key, &key);) {
        ztfs_error ignored;
        name.size = 0;
        buffer_printf(&name, "%.*s%s", (int)stem.size, stem.data, stem.size ? "." : "");
        buffer_put(&name, key.data, key.size);
        if (stem.size > 0 && name_check(buffer_bytes(&name), "a key", &ignored) < 0)
            continue;
        cbor_put_text(out, buffer_bytes(&name));
        buffer_put(out, value.data, value.size);
        if (check_memory(archive) < 0)
            return -1;
    }
    return name.failed || out->failed ? fail_memory(archive->error) : 0;
}

/* The length of the folders that all members are in. They are sorted, so two of them tell. */
static size_t common_folders(const struct members *members)
{
    const char *first = members->at[0].name, *last = members->at[members->count - 1].name;
    size_t length = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        if (first[i] == '/')
            length = i + 1;
    return length;
}

/* "a/b" for a/b.pth, and "a" for a/.metadata. */
static ztfs_bytes stem_of(const char *name)
{
    const char *file = path_name(name), *dot = strrchr(file, '.');
    if (dot == file && file > name)
        dot--;
    return (ztfs_bytes){(const uint8_t *)name, dot ? (size_t)(dot - name) : strlen(name)};
}

static int add_findings(struct archive *archive)
{
    size_t mains = 0, folders = common_folders(&archive->members);
    for (size_t i = 0; i < archive->count; i++)
        mains += archive->findings[i].role == MAIN;
    for (size_t i = 0; i < archive->count; i++) {
        struct finding *finding = &archive->findings[i];
        bool bare = archive->count == 1 || (mains == 1 && finding->role != ORDINARY);
        ztfs_bytes stem = bare ? bytes_of("") : stem_of(finding->member->name + folders);
        if (add_objects(archive, finding, stem) < 0 || add_attributes(archive, finding, stem) < 0)
            return -1;
    }
    return 0;
}

static int read_archive(struct archive *archive, struct file *file)
{
    if (members_list(&archive->members, archive->model, file, archive->error) < 0 ||
        parse_members(archive, true) < 0 || parse_members(archive, false) < 0 ||
        name_the_rest(archive) < 0)
        return -1;
    if (archive->count == 0)
        return refuse(archive, file);
    if (add_findings(archive) < 0)
        return -1;
    return model_skip_rest(archive->model, file, archive->members.end, "the first archive",
                           archive->error);
}

int archive_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct archive archive = {
        .model = model, .memory_limit = MEMORY_BASE + MEMORY_PER_BYTE * file->size, .error = error};
    int result = read_archive(&archive, file);
    for (size_t i = 0; i < archive.count; i++)
        finding_free(&archive.findings[i]);
    free(archive.findings);
    free(archive.members.at);
    return result;
}

#endif
