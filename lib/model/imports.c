#include "imports.h"

#include <fnmatch.h>
#include <stdio.h>

#define NAMES_SIZE_MAX 700 /* bytes of each kind in an error */

static const char *const allowed[] = {
    "_codecs.encode",
    "builtins.bytearray",
    "builtins.complex",
    "builtins.set",
    "collections.Counter",
    "collections.OrderedDict",
    "torch._tensor._rebuild_from_type_v2",
    "torch.nn.parameter.Parameter",
    "torch.serialization._get_layout",
    "torch.storage.TypedStorage",
    "torch.storage.UntypedStorage",
};

/* The rest of what it allows, as words between spaces after a start. */
#define TENSOR_CLASSES                                                                             \
    "BFloat16Tensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor IntTensor "          \
    "LongTensor ShortTensor"
#define DENSE_CLASSES                                                                              \
    TENSOR_CLASSES " BoolTensor BFloat16Storage BoolStorage ByteStorage CharStorage "              \
                   "ComplexDoubleStorage ComplexFloatStorage DoubleStorage FloatStorage "          \
                   "HalfStorage IntStorage LongStorage ShortStorage"

static const struct {
    const char *start, *words;
} allowed_groups[] = {
    {"torch.", DENSE_CLASSES},
    {"torch.cuda.", DENSE_CLASSES},
    {"torch.sparse.", TENSOR_CLASSES},
    {"torch.cuda.sparse.", TENSOR_CLASSES},
    {"torch.", "Size Tensor device QInt32Storage QInt8Storage QUInt2x4Storage QUInt4x2Storage "
               "QUInt8Storage bfloat16 bits16 bits1x8 bits2x4 bits4x2 bits8 bool complex128 "
               "complex32 complex64 qint32 qint8 quint2x4 quint4x2 quint8"},
    {"torch.float", "16 32 64 4_e2m1fn_x2 8_e4m3fn 8_e4m3fnuz 8_e5m2 8_e5m2fnuz 8_e8m0fnu"},
    {"torch.int", "1 2 3 4 5 6 7 8 16 32 64"},
    {"torch.uint", "1 2 3 4 5 6 7 8 16 32 64"},
    {"torch.per_", "channel_affine channel_affine_float_qparams channel_symmetric tensor_affine "
                   "tensor_symmetric"},
    {"torch._utils._rebuild_",
     "device_tensor_from_cpu_tensor device_tensor_from_numpy meta_tensor_no_storage nested_tensor "
     "parameter parameter_with_state qtensor sparse_tensor tensor tensor_v2 tensor_v3 "
     "wrapper_subclass"},
};

/* All of these modules. They count within a name too, since `torch.os.system` finds them. */
static const char harmful_modules[] =
    "os posix nt sys subprocess _posixsubprocess commands popen2 pty shutil glob tempfile "
    "fileinput "
    "linecache mmap fcntl signal ctypes _ctypes cffi multiprocessing threading _thread asyncio "
    "concurrent importlib imp _imp _frozen_importlib _frozen_importlib_external zipimport pkgutil "
    "runpy code codeop marshal pickle _pickle cPickle shelve dbm sqlite3 pdb bdb profile cProfile "
    "timeit trace doctest pydoc site venv ensurepip pip distutils setuptools lib2to3 idlelib "
    "py_compile compileall gc inspect atexit zipfile tarfile gzip bz2 lzma socket _socket "
    "socketserver ssl http httplib urllib urllib2 urllib3 requests httpx aiohttp ftplib smtplib "
    "imaplib poplib telnetlib xmlrpc webbrowser paramiko";

/* Words that do harm wherever they stand in a name. */
static const char harmful_words[] =
    "eval exec execfile compile open file input breakpoint getattr setattr delattr globals locals "
    "vars apply __import__ __builtins__ __globals__ __subclasses__ __getattribute__ __code__ "
    "__dict__ attrgetter methodcaller FunctionType LambdaType CodeType FileIO system popen "
    "load loads unsafe_load save dump runstring";

static const char *const harmful_names[] = {
    "torch.hub.*",
    "torch.utils.cpp_extension.*",
    "torch.utils.collect_env.*",
    "torch.utils.bottleneck.*",
    "torch._inductor.codecache.*",
    "torch.package.*",
    "torch.ops.*",
    "torch.from_file",
    "torch.fx.graph_module.reduce_*",
    "torch.serialization._l*",
    "torch.jit.unsupported_tensor_ops.*",
    "numpy*.f2py.*",
    "numpy*.fromfile",
    "numpy*.memmap",
    "numpy*.loadtxt",
    "numpy*.genfromtxt",
    "numpy*.savetxt",
    "numpy*.savez*",
    "pandas*.read_*",
    "logging*FileHandler",
    "logging.config.*",
    "logging.handlers.*",
    "pathlib*Path.*",
    "dill*._create_code",
    "dill*._create_function",
    "dill*._create_filehandle",
    "dill*._import_module",
    "dill*._eval_repr",
    "dill*._get_attr",
    "cloudpickle*._make_function",
    "cloudpickle*.subimport",
    "torch_utils.persistence._reconstruct_persistent_obj",
};

static bool has_word(const char *words, const char *word, size_t length)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == length && memcmp(words, word, length) == 0)
            return true;
    }
    return false;
}

static bool is_allowed(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (strcmp(allowed[i], name) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(allowed_groups); i++) {
        size_t start = strlen(allowed_groups[i].start);
        if (strncmp(name, allowed_groups[i].start, start) == 0 &&
            has_word(allowed_groups[i].words, name + start, strlen(name + start)))
            return true;
    }
    return false;
}

/* A name with dots walks from attribute to attribute. */
static bool has_harmful_word(ztfs_bytes name)
{
    for (size_t start = 0, end = 0; end <= name.size; end++) {
        if (end < name.size && name.data[end] != '.')
            continue;
        const char *word = (const char *)name.data + start;
        if (has_word(harmful_words, word, end - start) ||
            (end < name.size && has_word(harmful_modules, word, end - start)))
            return true;
        start = end + 1;
    }
    return false;
}

enum import_risk import_judge(char spelled[IMPORT_NAME_SIZE], ztfs_bytes module, ztfs_bytes name)
{
    if (bytes_are(module, "__builtin__"))
        module = bytes_of("builtins");
    int length =
        snprintf(spelled, IMPORT_NAME_SIZE, "%.*s.%.*s", BYTES_ARG(module), BYTES_ARG(name));
    /* No real name is this long or has a NUL, and it could hide anything. */
    if (length >= IMPORT_NAME_SIZE || (size_t)length != module.size + 1 + name.size)
        return IMPORT_HARMFUL;
    if (is_allowed(spelled))
        return IMPORT_ALLOWED;
    bool harmful =
        has_word(harmful_modules, spelled, strcspn(spelled, ".")) || has_harmful_word(name);
    for (size_t i = 0; !harmful && i < COUNT_OF(harmful_names); i++)
        harmful = fnmatch(harmful_names[i], spelled, 0) == 0;
    return harmful ? IMPORT_HARMFUL : IMPORT_UNKNOWN;
}

/* ---- Those of a model ---------------------------------------------------------------------- */

struct imports *imports_of(const ztfs_model *stored)
{
    return model_state(stored, allowed);
}

/* `text` starts with the name that the key holds. */
static int record(ztfs_model *model, struct table_key key, const char *text, ztfs_error *error)
{
    struct imports *all = imports_of(model);
    if (table_find(&model->states, key))
        return 0;
    if (!all && (!(all = model_alloc(model, 1, sizeof *all)) ||
                 model_keep_state(model, allowed, all, error)))
        return fail_memory(error);
    if ((all->overflowed = all->count == IMPORTS_MAX))
        return 0;
    struct table_link *link = model_alloc(model, 1, sizeof *link);
    const char *kept = model_text(model, bytes_of(text));
    if (!link || !kept)
        return fail_memory(error);
    key.bytes.data = (const uint8_t *)kept;
    table_add(&model->states, link, key, link);
    all->names[all->count++] = kept;
    return 0;
}

int model_add_import(ztfs_model *model, ztfs_bytes module, ztfs_bytes name, ztfs_error *error)
{
    char spelled[IMPORT_NAME_SIZE], printable[IMPORT_NAME_SIZE];
    enum import_risk risk = import_judge(spelled, module, name);
    if (risk == IMPORT_ALLOWED)
        return 0;
    ztfs_printable(printable, sizeof printable, spelled);
    return record(model, (struct table_key){risk, bytes_of(printable)}, printable, error);
}

int imports_gather(ztfs_model *into, const ztfs_model *stored, const char *path, ztfs_error *error)
{
    const struct imports *found = imports_of(stored);
    char place[IMPORT_NAME_SIZE], text[3 * IMPORT_NAME_SIZE];
    ztfs_printable(place, sizeof place, path ? path : "");
    for (size_t i = 0; found && i < found->count; i++) {
        const char *name = found->names[i];
        snprintf(text, sizeof text, "%s%s%s", name, path ? " in " : "", place);
        if (record(into, (struct table_key){IMPORT_UNKNOWN, bytes_of(name)}, text, error))
            return -1;
    }
    return 0;
}

static bool is_harmful(const ztfs_model *stored, const char *name)
{
    return table_find(&stored->states, (struct table_key){IMPORT_HARMFUL, bytes_of(name)}) ||
           (imports_of(stored)->unread_pickles > 0 && same_text(name, NESTED_LOADER));
}

/* Returns how many there are. */
static size_t put_names(struct buffer *out, const ztfs_model *stored, bool harmful)
{
    size_t count = 0, named = 0;
    for (size_t i = 0; i < imports_of(stored)->count; i++) {
        if (is_harmful(stored, imports_of(stored)->names[i]) != harmful)
            continue;
        if (out->size < NAMES_SIZE_MAX)
            buffer_printf(out, "%s%s", named++ > 0 ? ", " : "", imports_of(stored)->names[i]);
        count++;
    }
    if (named < count)
        buffer_printf(out, " and %zu more", count - named);
    return count;
}

int imports_check(const ztfs_model *stored, ztfs_error *error)
{
    if (!imports_of(stored))
        return 0;
    AUTO_BUFFER struct buffer harmful = {0}, unknown = {0};
    bool any_harmful = put_names(&harmful, stored, true) > 0;
    bool any_unknown = put_names(&unknown, stored, false) > 0;
    const char *path = stored->info.entry;
    if (harmful.failed || unknown.failed)
        return fail_memory(error);
    if (any_harmful)
        return fail(error, EPERM,
                    "%s: unsafe to unpickle: it calls %s, which can run code, touch files or reach "
                    "the network%s%s",
                    path, (const char *)harmful.data, any_unknown ? "; it also calls " : "",
                    any_unknown ? (const char *)unknown.data : "");
    if (imports_of(stored)->overflowed)
        return fail(error, EPERM, "%s: its pickles name more than the limit of %d functions", path,
                    IMPORTS_MAX);
    if (any_unknown && stored->options.strict)
        return fail(error, EPERM, "%s: it calls %s, which weights_only and -o strict refuse", path,
                    (const char *)unknown.data);
    return 0;
}
