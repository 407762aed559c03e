/*
 * The zip container. All members lie in one folder, whose name does not matter.
 *
 *     data.pkl         the pickle
 *     data/KEY         the elements of each storage
 *     byteorder        "little" or "big"; older files have none, and are little-endian
 *     constants.pkl    TorchScript only: a tuple of the tensors in its code, with constants/KEY
 *
 * PyTorch can be told not to compute CRCs, and then writes zeros.
 */
#include "checkpoint.h"
#include "formats/zip/zip.h"
#include "io/names.h"

#include <libdeflate.h>
#include <stdio.h>

/* A larger pickle may hold arrays, and is used where it lies. A fault there reads megabytes. */
#define MAX_COPIED (256 * KIB)

/* A member of the folder. */
struct torch_record {
    ztfs_bytes name; /* within the folder */
    const struct zip_member *member;
    ztfs_storage *bytes; /* made when first needed, and shared so that it is verified once */
};

struct torch_archive {
    struct checkpoint *checkpoint;
    const struct zip *zip;
    struct torch_record *records; /* in order of name */
    size_t count;
    ztfs_bytes folder;
    const char *storage_folder;
};

static int compare_records(const void *left, const void *right)
{
    return key_compare(((const struct torch_record *)left)->name,
                       ((const struct torch_record *)right)->name);
}

static struct torch_record *find_record(const struct torch_archive *archive, ztfs_bytes name)
{
    struct torch_record wanted = {.name = name};
    return bsearch(&wanted, archive->records, archive->count, sizeof wanted, compare_records);
}

/* The folder, with its slash, of the first member that has this name one level down or none. */
static bool find_folder(ztfs_bytes *out, const struct zip *zip, const char *name)
{
    for (size_t i = 0; i < zip->count; i++) {
        ztfs_bytes path = zip->members[i].name;
        const uint8_t *slash = memchr(path.data, '/', path.size);
        *out = (ztfs_bytes){path.data, slash ? slash + 1 - path.data : 0};
        if (bytes_are((ztfs_bytes){path.data + out->size, path.size - out->size}, name))
            return true;
    }
    return false;
}

static bool is_within(ztfs_bytes path, ztfs_bytes folder)
{
    return path.size > folder.size && memcmp(path.data, folder.data, folder.size) == 0;
}

static int list_records(struct torch_archive *archive)
{
    const struct zip *zip = archive->zip;
    ztfs_error *error = archive->checkpoint->error;
    ztfs_bytes folder;
    if (find_folder(&folder, zip, "model.json") && !find_folder(&folder, zip, "data.pkl"))
        return fail(error, EINVAL,
                    "TorchScript from before PyTorch 1.3 cannot be read; save it with a newer one");
    if (!find_folder(&folder, zip, "data.pkl"))
        return fail(error, EINVAL, "a zip archive without the data.pkl that torch.save writes");

    archive->folder = folder;
    archive->records =
        py_alloc(&archive->checkpoint->heap, zip->count * sizeof(struct torch_record));
    if (!archive->records)
        return -1;
    for (size_t i = 0; i < zip->count; i++) {
        ztfs_bytes path = zip->members[i].name;
        if (is_within(path, folder))
            archive->records[archive->count++] = (struct torch_record){
                {path.data + folder.size, path.size - folder.size}, &zip->members[i], NULL};
    }
    qsort(archive->records, archive->count, sizeof(struct torch_record), compare_records);
    for (size_t i = 1; i < archive->count; i++)
        if (bytes_equal(archive->records[i - 1].name, archive->records[i].name))
            return fail(error, EINVAL, "two zip members are named '%.*s'",
                        BYTES_ARG(archive->records[i].member->name));
    return 0;
}

static int read_whole(struct torch_archive *archive, const struct torch_record *record,
                      ztfs_bytes *out)
{
    struct checkpoint *checkpoint = archive->checkpoint;
    const struct zip_member *member = record->member;
    if (checkpoint->is_item && !zip_is_stored(member))
        return fail(checkpoint->error, EINVAL, "it is compressed, which torch.save never does");
    const uint8_t *bytes;
    if (zip_is_stored(member) && member->size > MAX_COPIED) {
        bytes = file_range(checkpoint->file, member->offset, member->size, checkpoint->error);
    } else {
        uint8_t *copy = py_alloc(&checkpoint->heap, member->size);
        bool done = copy && zip_read_start(archive->zip, member, copy, member->size,
                                           checkpoint->error) == 0;
        bytes = done ? copy : NULL;
    }
    if (!bytes)
        return -1;
    if (member->crc != 0 && checkpoint->model->options.verify != ZTFS_VERIFY_OFF &&
        libdeflate_crc32(0, bytes, member->size) != member->crc)
        return fail(checkpoint->error, EIO,
                    "damaged: its CRC checksum does not match; -o verify=off reads it anyway");
    *out = (ztfs_bytes){bytes, member->size};
    return 0;
}

static int read_byte_order(struct torch_archive *archive)
{
    ztfs_error *error = archive->checkpoint->error;
    const struct torch_record *record = find_record(archive, bytes_of("byteorder"));
    ztfs_bytes order = bytes_of("little");
    if (record && read_whole(archive, record, &order) < 0)
        return fail_within(error, "byteorder");
    if (!bytes_are(order, "little") && !bytes_are(order, "big"))
        return fail(error, EINVAL, "unknown byte order '%.*s'", BYTES_ARG(order));
    archive->checkpoint->big_endian = bytes_are(order, "big");
    return 0;
}

static int locate_storage(struct torch_archive *archive, struct torch_storage *storage)
{
    ztfs_error *error = archive->checkpoint->error;
    char name[sizeof "constants/" + MAX_KEY_BYTES];
    size_t folder_size = snprintf(name, sizeof name, "%s/", archive->storage_folder);
    memcpy(name + folder_size, storage->key.data, storage->key.size);
    ztfs_bytes path = {(uint8_t *)name, folder_size + storage->key.size};

    struct torch_record *record = find_record(archive, path);
    if (!record)
        return fail(error, EINVAL, "storage '%.*s' is missing from the archive", BYTES_ARG(path));
    const struct zip_member *member = record->member;
    if (member->size < storage->size)
        return fail(error, EINVAL, "storage '%.*s' has %" PRIu64 " bytes, but its size is %" PRIu64,
                    BYTES_ARG(path), member->size, storage->size);
    if (!record->bytes)
        record->bytes =
            zip_storage(archive->checkpoint->model, archive->zip, member, member->crc != 0, error);
    storage->bytes = record->bytes;
    return storage->bytes ? 0 : fail_within(error, "storage '%.*s'", BYTES_ARG(path));
}

static struct py *resolve_id(void *context, struct py *id)
{
    struct torch_archive *archive = context;
    struct py *value = storage_from_id(archive->checkpoint, id);
    return value && locate_storage(archive, value->foreign) == 0 ? value : NULL;
}

static struct py *load_record(struct torch_archive *archive, const struct torch_record *record,
                              const char *storage_folder)
{
    ztfs_bytes pickle;
    struct py *root = NULL;
    archive->storage_folder = storage_folder;
    if (read_whole(archive, record, &pickle) == 0) {
        struct cursor in = cursor_over(pickle);
        root = pickle_load(&archive->checkpoint->heap, &in, resolve_id, archive);
    }
    if (!root)
        ztfs_error_prefix(archive->checkpoint->error, "%.*s", BYTES_ARG(record->name));
    return root;
}

/* They are no part of a state_dict, but in a frozen module they are all the weights. */
static int add_constants(struct torch_archive *archive)
{
    struct checkpoint *checkpoint = archive->checkpoint;
    const struct torch_record *record = find_record(archive, bytes_of("constants.pkl"));
    if (!record || !find_record(archive, bytes_of("constants/0")))
        return 0;
    if (!checkpoint->model->options.constants)
        return model_skip(checkpoint->model, bytes_of("constants"), checkpoint->error,
                          "the tensors in the TorchScript code; -o constants shows them");
    struct py *root = load_record(archive, record, "constants");
    return root ? walk_tensors(checkpoint, root, "constants") : -1;
}

/* Another checkpoint may lie in another folder. macOS adds one with no contents of its own. */
static int skip_strays(const struct torch_archive *archive)
{
    const struct checkpoint *checkpoint = archive->checkpoint;
    const struct zip *zip = archive->zip;
    for (const struct zip_member *member = zip->members; member < zip->members + zip->count;
         member++)
        if (member->size > 0 && !is_within(member->name, archive->folder) &&
            !bytes_start_with(member->name, "__MACOSX/") &&
            model_skip(checkpoint->model, member->name, checkpoint->error,
                       "a member outside the checkpoint's folder") < 0)
            return -1;
    for (const struct torch_record *record = archive->records;
         record < archive->records + archive->count; record++)
        if (!record->bytes && record->member->size > 0 && bytes_start_with(record->name, "data/") &&
            model_skip(checkpoint->model, record->member->name, checkpoint->error,
                       "a storage that the pickle does not mention") < 0)
            return -1;
    return 0;
}

static struct py *load(struct torch_archive *archive, struct zip *zip)
{
    struct checkpoint *checkpoint = archive->checkpoint;
    checkpoint->zipped = true;
    archive->zip = zip;
    if (zip_open(zip, checkpoint->file, checkpoint->error) < 0 || list_records(archive) < 0 ||
        read_byte_order(archive) < 0)
        return NULL;
    return load_record(archive, find_record(archive, bytes_of("data.pkl")), "data");
}

struct py *zipped_load(struct checkpoint *checkpoint)
{
    AUTO_ZIP struct zip zip = {0};
    return load(&(struct torch_archive){.checkpoint = checkpoint}, &zip);
}

int zipped_parse(struct checkpoint *checkpoint)
{
    AUTO_ZIP struct zip zip = {0};
    struct torch_archive archive = {.checkpoint = checkpoint};
    struct py *root = load(&archive, &zip);
    if (!root || checkpoint_add(checkpoint, root) < 0 || add_constants(&archive) < 0 ||
        skip_strays(&archive) < 0)
        return -1;
    if (name_ends_with(zip.file->path, ".distcp") &&
        model_note(checkpoint->model, checkpoint->error,
                   "this is one file of a distributed checkpoint; its folder opens all of it") < 0)
        return -1;
    return model_skip_rest(checkpoint->model, zip.file, zip.end, "the first archive",
                           checkpoint->error);
}
