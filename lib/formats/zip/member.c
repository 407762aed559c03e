/* The bytes of one zip member, stored or deflated. */
#include "deflate.h"
#include "zip.h"

#define METHOD_STORED 0
#define METHOD_DEFLATE 8

/* The best that deflate can do is a match of 258 bytes in two bits. */
#define DEFLATE_MAX_RATIO 1032

const char *zip_obstacle(const struct zip_member *member)
{
    if (member->encrypted)
        return "encrypted";
    if (member->method != METHOD_STORED && member->method != METHOD_DEFLATE)
        return "compressed by another method than deflate";
    return NULL;
}

bool zip_is_stored(const struct zip_member *member)
{
    return member->method == METHOD_STORED && !member->encrypted &&
           member->size == member->stored_size;
}

static int check_member(const struct zip_member *member, ztfs_error *error)
{
    if (zip_obstacle(member))
        return fail(error, EINVAL, "it is %s", zip_obstacle(member));
    bool possible = member->method == METHOD_STORED
                        ? member->size == member->stored_size
                        : divide_up(member->size, DEFLATE_MAX_RATIO) <= member->stored_size;
    if (!possible)
        return fail(error, EINVAL, "%" PRIu64 " bytes cannot expand to a size of %" PRIu64,
                    member->stored_size, member->size);
    return 0;
}

int zip_read_start(const struct zip *zip, const struct zip_member *member, void *out, size_t length,
                   ztfs_error *error)
{
    if (check_member(member, error) < 0)
        return -1;
    if (member->method == METHOD_STORED)
        return file_read(zip->file, out, member->offset, length, error);
    struct deflated stored = {zip->file, member->offset, member->stored_size};
    return inflate_start(stored, out, length, error);
}

ztfs_storage *zip_storage(ztfs_model *model, const struct zip *zip, const struct zip_member *member,
                          bool checked, ztfs_error *error)
{
    if (check_member(member, error) < 0)
        return NULL;
    ztfs_storage *bytes = storage_raw(model, zip->file, member->offset, member->stored_size, error);
    if (bytes && member->method == METHOD_DEFLATE)
        bytes = storage_deflate(model, bytes, member->size, error);
    struct digest crc = digest_of_crc(DIGEST_CRC32, member->crc);
    if (bytes && checked && storage_expect(bytes, &crc, error) < 0)
        return NULL;
    return bytes;
}
