/* NumPy: an .npy file is one array (see header.c), and an .npz is a zip archive of such files. */
#include "formats/format.h"
#include "formats/zip/zip.h"
#include "header.h"
#include "model/tally.h"
#include "model/types.h"

/* Enough for the header of most arrays, so that little is inflated at mount. */
#define USUAL_HEADER 128

static ztfs_storage *from_fortran_order(ztfs_model *model, const struct npy_header *header,
                                        ztfs_storage *elements, ztfs_error *error)
{
    uint64_t strides[ZTFS_MAX_RANK] = {1};
    for (size_t i = 1; i < header->rank; i++)
        strides[i] = strides[i - 1] * header->shape[i - 1];
    bool reordered = false;
    elements = storage_strided(model, elements, header->element_size, 0, header->shape, strides,
                               header->rank, &reordered, error);
    if (elements && reordered && model_reinterpret(model, "Fortran order", error) < 0)
        return NULL;
    return elements;
}

static ztfs_storage *from_big_endian(ztfs_model *model, ztfs_dtype dtype, ztfs_storage *elements,
                                     ztfs_error *error)
{
    if (model_reinterpret(model, "big-endian data", error) < 0)
        return NULL;
    return storage_byteswap(model, elements, ztfs_dtype_width(dtype), error);
}

/* `whole` holds the header and the elements. `*excess` is how many bytes follow those. */
static int add_array(ztfs_model *model, ztfs_bytes name, const struct npy_header *header,
                     ztfs_storage *whole, uint64_t *excess, ztfs_error *error)
{
    uint64_t count, size, end;
    if (!shape_elements(&count, header->shape, header->rank) ||
        !checked_mul(&size, count, header->element_size) ||
        !checked_add(&end, header->data_offset, size))
        return fail(error, EINVAL, "the size of its shape overflows");
    if (end > whole->size)
        return fail_truncated(error, end, whole->size);
    *excess = whole->size - end;

    ztfs_storage *elements = storage_slice(model, whole, header->data_offset, size, error);
    if (elements && size > 0 && header->fortran_order)
        elements = from_fortran_order(model, header, elements, error);
    if (elements && size > 0 && header->big_endian && header->element_size > 1)
        elements = from_big_endian(model, header->dtype, elements, error);
    if (!elements)
        return -1;
    struct tensor tensor = {.name = name,
                            .shape = header->shape,
                            .rank = header->rank,
                            .dtype = header->dtype,
                            .type = header->type,
                            .storage = elements};
    return model_add_tensor(model, &tensor, error);
}

/* What the elements are, if the array is to be skipped. */
static const char *unsupported_elements(const ztfs_model *model, const struct npy_header *header)
{
    return header->guessed && model->as_first_release ? "opaque bytes" : header->unsupported;
}

static int note_guesses(ztfs_model *model, const struct tally *guesses, ztfs_error *error)
{
    return tally_note(
        guesses, model, error,
        "the file gives no type for elements of two bytes, so they are shown as bf16");
}

static int parse_npy(ztfs_model *model, struct file *file, ztfs_error *error)
{
    ztfs_bytes name = bytes_of("data");
    struct npy_header header;
    ztfs_bytes start = file_peek(file, 0, NPY_MAX_PREAMBLE + NPY_MAX_DICTIONARY);
    if (npy_read_header(&header, start, file->size, error) < 0)
        return -1;
    const char *unsupported = unsupported_elements(model, &header);
    if (unsupported)
        return model_skip(model, name, error, "an array of %s", unsupported);
    uint64_t excess;
    ztfs_storage *whole = storage_raw(model, file, 0, file->size, error);
    if (!whole || add_array(model, name, &header, whole, &excess, error) < 0 ||
        note_guesses(model, &(struct tally){"data", header.guessed}, error) < 0)
        return -1;
    return model_skip_rest(model, file, file->size - excess, "the first array", error);
}

static ztfs_bytes array_name(ztfs_bytes member_name)
{
    size_t stem = member_name.size - strlen(".npy");
    if (member_name.size > strlen(".npy") && memcmp(member_name.data + stem, ".npy", 4) == 0)
        member_name.size = stem;
    return member_name;
}

static int parse_member(ztfs_model *model, const struct zip *zip, const struct zip_member *member,
                        struct tally *guesses, ztfs_error *error)
{
    ztfs_bytes name = array_name(member->name);
    if (zip_obstacle(member))
        return model_skip(model, name, error, "%s", zip_obstacle(member));

    uint8_t bytes[NPY_MAX_PREAMBLE + NPY_MAX_DICTIONARY];
    ztfs_bytes start = {bytes, min_u64(member->size, USUAL_HEADER)};
    if (zip_read_start(zip, member, bytes, start.size, error) < 0)
        return -1;
    if (!npy_recognize(start))
        return model_skip(model, name, error, "a member that is not an array");
    size_t extent = npy_header_extent(start, member->size);
    if (extent > start.size) {
        start.size = extent;
        if (zip_read_start(zip, member, bytes, start.size, error) < 0)
            return -1;
    }

    struct npy_header header;
    if (npy_read_header(&header, start, member->size, error) < 0)
        return -1;
    const char *unsupported = unsupported_elements(model, &header);
    if (unsupported)
        return model_skip(model, name, error, "an array of %s", unsupported);
    if (header.guessed)
        tally_add_bytes(guesses, model, name);
    uint64_t excess;
    ztfs_storage *whole = zip_storage(model, zip, member, true, error);
    if (!whole || add_array(model, name, &header, whole, &excess, error) < 0)
        return -1;
    if (excess > 0)
        return fail(error, EINVAL,
                    "it expands to %" PRIu64 " bytes more than the size of its array", excess);
    return 0;
}

static bool is_folder(const struct zip_member *member)
{
    return member->size == 0 && member->name.size > 0 &&
           member->name.data[member->name.size - 1] == '/';
}

static int parse_npz(ztfs_model *model, struct file *file, ztfs_error *error)
{
    AUTO_ZIP struct zip zip = {0};
    if (zip_open(&zip, file, error) < 0)
        return -1;
    struct tally guesses = {0};
    for (size_t i = 0; i < zip.count; i++) {
        const struct zip_member *member = &zip.members[i];
        if (!is_folder(member) && parse_member(model, &zip, member, &guesses, error) < 0)
            return fail_within(error, "member '%.*s'", BYTES_ARG(member->name));
    }
    if (note_guesses(model, &guesses, error) < 0)
        return -1;
    return model_skip_rest(model, file, zip.end, "the first archive", error);
}

int numpy_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    if (npy_recognize(file_peek(file, 0, NPY_MAX_PREAMBLE)))
        return parse_npy(model, file, error);
    if (zip_recognize(file))
        return parse_npz(model, file, error);
    return fail(error, EINVAL, "not a NumPy file: it is neither an .npy array nor a zip archive");
}
