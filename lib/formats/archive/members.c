#include "members.h"

#include "formats/tar/tar.h"
#include "formats/zip/zip.h"

/* Each takes some 500 bytes for as long as the model is open. */
#define MAX_MEMBERS 250000

struct lister {
    struct members *members;
    ztfs_model *model;
    struct file *archive;
    ztfs_error *error;
};

static int open_member(struct lister *lister, struct member *member, uint64_t offset, uint32_t crc)
{
    ztfs_model *model = lister->model;
    struct digest digest = digest_of_crc(DIGEST_CRC32, crc);
    member->file = model_window(model, lister->archive, offset, member->size, lister->error);
    if (!member->file || (crc != 0 && storage_expect(member->file->window, &digest, lister->error)))
        return -1;
    member->file->path = (char *)member->name;
    return model_know_file(model, member->file, lister->error);
}

/* A CRC of 0 is none: tar has none, and PyTorch can be told to write zeros. */
static int add_member(struct lister *lister, struct tar_member found, uint32_t crc)
{
    struct members *members = lister->members;
    while (bytes_start_with(found.name, "./"))
        found.name = (ztfs_bytes){found.name.data + 2, found.name.size - 2};
    if (found.name.size == 0 || found.name.data[found.name.size - 1] == '/')
        return 0;
    if (members->count == MAX_MEMBERS)
        return fail(lister->error, EINVAL, "more members than the limit of %d", MAX_MEMBERS);
    struct member member = {model_text(lister->model, found.name), found.obstacle, NULL,
                            found.size};
    if (!member.name ||
        !array_grow(&members->at, &members->capacity, members->count, sizeof member))
        return fail_memory(lister->error);
    if (!member.obstacle && open_member(lister, &member, found.offset, crc) < 0)
        return -1;
    members->at[members->count++] = member;
    return 0;
}

static int list_zip(struct lister *lister)
{
    AUTO_ZIP struct zip zip = {0};
    if (zip_open(&zip, lister->archive, lister->error) < 0)
        return -1;
    for (const struct zip_member *member = zip.members; member < zip.members + zip.count;
         member++) {
        const char *obstacle = member->encrypted       ? "encrypted"
                               : zip_is_stored(member) ? NULL
                                                       : "compressed";
        if (add_member(lister,
                       (struct tar_member){member->name, member->offset, member->size, obstacle},
                       member->crc) < 0)
            return -1;
    }
    lister->members->end = zip.end;
    return 0;
}

static int list_tar(struct lister *lister)
{
    struct tar_reader reader = {.file = lister->archive};
    struct tar_member member;
    int result;
    while ((result = tar_next(&reader, &member, lister->error)) > 0)
        if (add_member(lister, member, 0) < 0)
            return -1;
    lister->members->end = reader.position;
    return result;
}

static int compare_members(const void *left, const void *right)
{
    return strcmp(((const struct member *)left)->name, ((const struct member *)right)->name);
}

int members_list(struct members *members, ztfs_model *model, struct file *archive,
                 ztfs_error *error)
{
    struct lister lister = {members, model, archive, error};
    if ((zip_recognize(archive) ? list_zip : list_tar)(&lister) < 0)
        return -1;
    if (members->count > 1)
        qsort(members->at, members->count, sizeof *members->at, compare_members);
    for (size_t i = 1; i < members->count; i++)
        if (compare_members(&members->at[i - 1], &members->at[i]) == 0)
            return fail(error, EINVAL, "two members are named '%.200s'; unpack it first",
                        members->at[i].name);
    return 0;
}
