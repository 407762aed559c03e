/*
 * The view with one NAME.npy for each dense tensor.
 *
 * A file is a magic string, the version 1.0, a 16-bit length, and that much text: a Python dict,
 * padded with spaces and a newline so that the elements start at a multiple of 64.
 */
#include "numeric/codec.h"
#include "schemes/packings.h"
#include "view.h"

#define MAGIC "\x93NUMPY\x01\x00"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define PREAMBLE_SIZE (MAGIC_SIZE + 2)
#define DATA_ALIGNMENT 64
#define RECENT_HEADERS 256

/* A model has few distinct shapes, so its files can share their headers. */
struct recent_header {
    const ztfs_object *object;
    ztfs_storage *header;
};

static const struct {
    const char *type, *descr;
} descrs[] = {
    {"u8", "|u1"},  {"u16", "<u2"},  {"u32", "<u4"},       {"u64", "<u8"},         {"i8", "|i1"},
    {"i16", "<i2"}, {"i32", "<i4"},  {"i64", "<i8"},       {"f16", "<f2"},         {"f32", "<f4"},
    {"f64", "<f8"}, {"bool", "|b1"}, {"complex64", "<c8"}, {"complex128", "<c16"},
};

static const char *descr_of(const ztfs_part *part)
{
    const char *type = element_type(part);
    for (size_t i = 0; type && i < COUNT_OF(descrs); i++)
        if (strcmp(descrs[i].type, type) == 0)
            return descrs[i].descr;
    return NULL;
}

static ztfs_storage *make_header(ztfs_model *view, const ztfs_object *object, const char *descr,
                                 ztfs_error *error)
{
    AUTO_BUFFER struct buffer dict = {0}, header = {0};
    buffer_printf(&dict, "{'descr': '%s', 'fortran_order': False, 'shape': (", descr);
    for (size_t i = 0; i < object->rank; i++)
        buffer_printf(&dict, "%s%" PRIu64, i > 0 ? ", " : "", object->shape[i]);
    buffer_printf(&dict, "%s), }", object->rank == 1 ? "," : "");

    size_t size = divide_up(PREAMBLE_SIZE + dict.size + 1, DATA_ALIGNMENT) * DATA_ALIGNMENT;
    buffer_put(&header, MAGIC, MAGIC_SIZE);
    buffer_put_le(&header, size - PREAMBLE_SIZE, 2);
    buffer_put(&header, dict.data, dict.size);
    buffer_printf(&header, "%*s\n", (int)(size - PREAMBLE_SIZE - dict.size - 1), "");
    if (dict.failed || header.failed) {
        (void)fail_memory(error);
        return NULL;
    }
    return storage_memory(view, buffer_bytes(&header), error);
}

static ztfs_storage *header_of(ztfs_model *view, struct recent_header *recent,
                               const ztfs_object *object, const char *descr, ztfs_error *error)
{
    struct recent_header *slot = &recent[xxh3_of(shape_bytes(object)) % RECENT_HEADERS];
    if (!slot->header || !bytes_equal(shape_bytes(slot->object), shape_bytes(object)) ||
        strcmp(element_type(slot->object->parts), element_type(object->parts)) != 0)
        *slot = (struct recent_header){object, make_header(view, object, descr, error)};
    return slot->header;
}

static int add_array(ztfs_model *view, struct recent_header *recent, const ztfs_object *object,
                     ztfs_error *error)
{
    const ztfs_part *part = object->parts;
    const char *descr = is_dense(object) ? descr_of(part) : NULL;
    const struct codec *widening = is_dense(object) && !descr ? codec_of_floats(part) : NULL;
    if (!descr && !widening)
        return view_skip(view, object, "NumPy", error);

    ztfs_storage *pieces[2] = {header_of(view, recent, object, widening ? "<f4" : descr, error),
                               part->storage};
    if (pieces[0] && widening)
        pieces[1] =
            storage_decoded(view, part->storage, widening, ZTFS_F32, elements_of(object), error);
    if (!pieces[0] || !pieces[1])
        return fail_within(error, "'%s'", object->name);

    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s.npy", object->name);
    if (path.failed)
        return fail_memory(error);
    return view_add_file(view, (const char *)path.data, pieces, COUNT_OF(pieces), error);
}

/* Widened, such numbers look like weights. */
static int note_unscaled(ztfs_model *view, ztfs_error *error)
{
    const ztfs_info *source = &view->parent->info;
    for (size_t i = 0; i < source->object_count; i++) {
        const ztfs_object *object = source->objects[i];
        const struct packing *packing = NULL;
        if (object->parts->type && codec_of(object) &&
            packing_of(&packing, view->parent, object->name, error))
            return -1;
        if (packing && packing->codes == object)
            return model_note(view, error,
                              "quantized tensors such as '%.200s' are shown unscaled; add -o "
                              "dequant=f32 to apply '%.200s' and the like",
                              object->name, packing_partner(packing)->name);
    }
    return 0;
}

int view_add_arrays(ztfs_model *view, ztfs_error *error)
{
    const ztfs_info *source = &view->parent->info;
    struct recent_header recent[RECENT_HEADERS] = {0};
    for (size_t i = 0; i < source->object_count; i++)
        if (add_array(view, recent, source->objects[i], error))
            return -1;
    return note_unscaled(view, error);
}
