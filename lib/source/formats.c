/* The table of formats. Every build recognizes all of them, to refuse by name what it lacks. */
#include "formats/layout.h"
#include "io/names.h"
#include "source.h"

#include <pthread.h>

static const struct format formats[] = {
    {
        .name = "zt",
        .aliases = "ztensor",
        .extensions = "zt",
        .matches = is_zt,
        .parse = zt_parse,
    },
    {
        .name = "safetensors",
        .aliases = "",
        .extensions = "safetensors:safetensor:sft",
        .matches = is_safetensors,
        .indexed = true,
        .view = ZTFS_VIEW_SAFETENSORS,
#ifdef ZTFS_WITH_SAFETENSORS
        .layout = &safetensors_layout,
        .parse = safetensors_parse,
#endif
    },
    {
        .name = "gguf",
        .aliases = "",
        .extensions = "gguf",
        .matches = is_gguf,
        .view = ZTFS_VIEW_GGUF,
#ifdef ZTFS_WITH_GGUF
        .layout = &gguf_layout,
        .parse = gguf_parse,
        .find_first = gguf_find_first_split,
#endif
    },
    {
        .name = "numpy",
        .aliases = "npy:npz",
        .extensions = "npy:npz",
        .matches = is_numpy,
#ifdef ZTFS_WITH_NUMPY
        .parse = numpy_parse,
#endif
    },
    {
        .name = "pytorch",
        .aliases = "pt:pth:torch",
        .extensions = "pt:pth:bin:pkl:ckpt",
        .lesser_extensions = "pdparams",
        .matches = is_pytorch,
        .indexed = true,
#ifdef ZTFS_WITH_PYTORCH
        .parse = pytorch_parse,
#endif
    },
    {
        .name = "archive", /* after the formats that are archives, and before a user block */
        .aliases = "zip:tar",
        .extensions = "",
        .lesser_extensions = "keras:nemo:pt2",
        .matches = is_archive,
#ifdef ZTFS_WITH_ARCHIVE
        .parse = archive_parse,
#endif
    },
    {
        .name = "hdf5",
        .aliases = "h5",
        .extensions = "h5:hdf5:hdf:he5",
        .matches = is_hdf5,
#ifdef ZTFS_WITH_HDF5
        .parse = hdf5_parse,
#endif
    },
    {
        .name = "onnx", /* last, having no magic number */
        .aliases = "",
        .extensions = "onnx",
        .matches = is_onnx,
#ifdef ZTFS_WITH_ONNX
        .parse = onnx_parse,
#endif
    },
};

static const char *built_names[COUNT_OF(formats) + 1];

static void list_built_names(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].parse)
            built_names[count++] = formats[i].name;
}

const char *const *ztfs_formats(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_built_names);
    return built_names;
}

const struct format *format_by_content(const struct file *file)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].matches(file))
            return &formats[i];
    return NULL;
}

const struct format *format_by_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (list_has(formats[i].extensions, bytes_of(dot + 1)))
            return &formats[i];
    return NULL;
}

const struct format *format_by_any_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (formats[i].lesser_extensions &&
            list_has(formats[i].lesser_extensions, bytes_of(dot + 1)))
            return &formats[i];
    return format_by_extension(path);
}

const struct format *format_by_view(ztfs_view view)
{
    for (size_t i = 0; view != ZTFS_VIEW_TENSORS && i < COUNT_OF(formats); i++)
        if (formats[i].view == view)
            return &formats[i];
    return NULL;
}

const char *extension_of_view(ztfs_view view)
{
    const struct format *format = format_by_view(view);
    return format && format->layout ? format->layout->extension : NULL;
}

const struct format *format_by_name(ztfs_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (list_has(formats[i].name, name) || list_has(formats[i].aliases, name))
            return &formats[i];
    return NULL;
}

/* Fails with the cause, a name if there is one, and the names of all formats. */
static int fail_listing_formats(ztfs_error *error, const char *cause, ztfs_bytes name)
{
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", formats[i].name);
    if (list.failed)
        return fail_memory(error);
    return fail(error, EINVAL, "%s%.*s; the formats are %s", cause, BYTES_ARG(name),
                (const char *)list.data);
}

int formats_check(const char *allowed, ztfs_error *error)
{
    for (ztfs_bytes name; allowed && list_next(&allowed, &name);)
        if (!format_by_name(name))
            return fail_listing_formats(error, "-o formats= names an unknown format, ", name);
    return 0;
}

static bool is_allowed(const struct format *format, const char *allowed)
{
    for (ztfs_bytes name; list_next(&allowed, &name);)
        if (format_by_name(name) == format)
            return true;
    return false;
}

/* An .npz may call its members anything. Release 0.1.0 took some archives for a user block. */
static const struct format *archive_or_other(const struct format *archive, const ztfs_model *model,
                                             const struct file *file)
{
    const struct format *named = format_by_extension(file->path);
    if (model->as_first_release && is_hdf5(file))
        return format_by_name(bytes_of("hdf5"));
    return named && named->matches == is_numpy && file_starts_with(file, "PK") ? named : archive;
}

static int detect(const struct format **out, const ztfs_model *model, const struct file *file,
                  ztfs_error *error)
{
    *out = format_by_content(file);
    if (*out && (*out)->matches == is_archive)
        *out = archive_or_other(*out, model, file);
    if (*out)
        return 0;
    if (is_index(file))
        return fail(error, EINVAL, "a shard index, which needs sibling files, is not read here");
    if (refuse_mishap(file, error) < 0)
        return -1;
    *out = format_by_extension(file->path);
    if (!*out && may_be_pickle(file))
        *out = format_by_name(bytes_of("pytorch"));
    if (*out)
        return 0;
    return fail_listing_formats(error, "not a model file of a known format", bytes_of(""));
}

static int permit(const struct format *format, const char *allowed, ztfs_error *error)
{
    if (formats_check(allowed, error) < 0)
        return -1;
    if (allowed && !is_allowed(format, allowed))
        return fail(error, EPERM, "its format is %s, which -o formats=%s does not allow",
                    format->name, allowed);
    if (!format->parse)
        return fail(error, ENOTSUP,
                    "its format is %s, which this build leaves out; add %s to FORMATS and rebuild",
                    format->name, format->name);
    return 0;
}

const struct format *format_of(const ztfs_model *model, const struct file *file, ztfs_error *error)
{
    const struct format *format;
    if (detect(&format, model, file, error) == 0 &&
        permit(format, model->options.formats, error) == 0)
        return format;
    ztfs_error_prefix(error, "%s", file->path);
    return NULL;
}

int format_parse(const struct format *format, ztfs_model *model, struct file *file,
                 ztfs_error *error)
{
    model->info.format = format->name;
    return format->parse(model, file, error) < 0 ? fail_within(error, "%s", file->path) : 0;
}

int source_parse_file(ztfs_model *model, struct file *file, ztfs_error *error)
{
    const struct format *format = format_of(model, file, error);
    return format ? format_parse(format, model, file, error) : -1;
}

const char *ztfs_recognize(int fd, const char *name)
{
    const struct format *claimed = format_by_extension(name);
    struct file *file;
    ztfs_error ignored;
    if (!claimed || file_open_fd(&file, fd, name, &ignored) < 0)
        return NULL;
    bool agree = format_by_content(file) == claimed;
    file_close(file);
    return agree ? claimed->name : NULL;
}

int screen_for_pickle(struct file *file, ztfs_error *error)
{
    if (is_tar_pytorch(file))
        return fail(error, EPERM, "pickles in PyTorch's tar format, which weights_only refuses");
    if (is_archive(file) && !is_pytorch(file))
        return 0;
#ifdef ZTFS_WITH_PYTORCH
    return pytorch_screen(file, error) ? -1 : file_check(file, error);
#else
    return is_pytorch(file) || may_be_pickle(file)
               ? fail(error, EINVAL, "a pickle, which a build without pytorch cannot check")
               : 0;
#endif
}

int parse_imports(ztfs_model *model, struct file *file, ztfs_error *error)
{
    const struct format *pytorch = format_by_name(bytes_of("pytorch"));
    model->only_imports = true;
    if (permit(pytorch, model->options.formats, error) || pytorch->parse(model, file, error))
        return -1;
    return file_check(file, error);
}
