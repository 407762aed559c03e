/*
 * Whether torch.load(weights_only=True) would refuse a file for what it imports. This only steps
 * from opcode to opcode, in any protocol, so that no pickle which Python runs is too odd for it.
 */
#include "cursor.h"
#include "formats/format.h"
#include "formats/zip/zip.h"
#include "model/imports.h"

#include <ctype.h>
#include <strings.h>

#define MEMBER_MAX (256 * MIB)
#define LEGACY_PICKLES 5 /* the storages follow them */

/* The opcodes, by what follows each. */
static const char with_nothing[] = "().012NQR]abdelostu}\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92"
                                   "\x93\x94\x97\x98";
static const char with_line[] = "FILPSVgp";
static const struct {
    const char *opcodes;
    uint8_t width;
    bool is_length;
} with_number[] = {
    {"Khq\x80\x82", 1, false}, {"M\x83", 2, false},  {"Jjr\x84", 4, false},     {"G\x95", 8, false},
    {"CU\x8a\x8c", 1, true},   {"BTX\x8b", 4, true}, {"\x8d\x8e\x96", 8, true},
};

static const char calling[] = "Rio\x81\x92";
static const char importing_unnamed[] = "\x82\x83\x84\x93";

struct screening {
    char name[IMPORT_NAME_SIZE]; /* of the first import that is refused, if the pickle spells it */
    bool imports;                /* there is one */
    bool runs;                   /* something is called after it */
};

static ztfs_bytes take_line(struct cursor *in)
{
    uint64_t start = in->position, size = 0;
    while (cursor_u8(in) != '\n' && !in->failed)
        size++;
    return (ztfs_bytes){in->data + start, size};
}

static bool is_module_name(ztfs_bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < 0x80 && !isalnum(name.data[i]) && name.data[i] != '_' &&
            name.data[i] != '.' && name.data[i] != '-')
            return false;
    return name.size > 0 && utf8_valid(name);
}

static void take_import(struct screening *found, struct cursor *in)
{
    char name[IMPORT_NAME_SIZE];
    ztfs_bytes module = take_line(in), attribute = take_line(in);
    /* Python stops at a module that it cannot find, and none has such a name. */
    in->failed |= !is_module_name(module);
    if (in->failed || import_judge(name, module, attribute) == IMPORT_ALLOWED)
        return;
    if (!found->imports)
        memcpy(found->name, name, sizeof name);
    found->imports = true;
}

/* False if the opcode has none. */
static bool take_number(struct cursor *in, char opcode)
{
    for (size_t i = 0; i < COUNT_OF(with_number); i++) {
        if (strchr(with_number[i].opcodes, opcode)) {
            uint64_t number = cursor_uint(in, with_number[i].width);
            cursor_skip(in, with_number[i].is_length ? number : 0);
            return true;
        }
    }
    return false;
}

/* False if it is no opcode, or is cut short. */
static bool take_argument(struct screening *found, struct cursor *in, char opcode)
{
    if (opcode == 'c' || opcode == 'i')
        take_import(found, in);
    else if (strchr(with_line, opcode))
        take_line(in);
    else if (!strchr(with_nothing, opcode) && !take_number(in, opcode))
        return false;
    return !in->failed;
}

/* Goes as far as Python could. False if that is not the pickle's end. */
static bool screen_pickle(struct screening *found, struct cursor *in)
{
    for (char opcode; (opcode = (char)cursor_u8(in)) && take_argument(found, in, opcode);) {
        found->imports |= strchr(importing_unnamed, opcode) != NULL;
        found->runs |= found->imports && strchr(calling, opcode);
        if (opcode == '.')
            return true;
    }
    return false;
}

static int refuse(const struct screening *found, ztfs_error *error)
{
    return fail(error, EPERM, "a pickle that imports %s, which torch's weights_only refuses",
                *found->name ? found->name : "a function or a class");
}

static int screen_member(const struct zip *zip, const struct zip_member *member, ztfs_error *error)
{
    if (zip_obstacle(member))
        return fail(error, EINVAL, "a pickle that cannot be checked: %s", zip_obstacle(member));
    AUTO_FREE uint8_t *bytes = malloc(member->size + 1);
    if (!bytes)
        return fail_memory(error);
    if (zip_read_start(zip, member, bytes, member->size, error))
        return -1;
    struct cursor in = cursor_over((ztfs_bytes){bytes, member->size});
    struct screening found = {0};
    screen_pickle(&found, &in);
    return found.imports ? refuse(&found, error) : 0;
}

/* PyTorch finds its members in any letter case. */
static bool is_called(const struct zip_member *member, const char *name)
{
    size_t length = strlen(name), start = member->name.size - length;
    return member->name.size >= length && (start == 0 || member->name.data[start - 1] == '/') &&
           strncasecmp((const char *)member->name.data + start, name, length) == 0;
}

static int screen_zip(struct file *file, ztfs_error *error)
{
    AUTO_ZIP struct zip zip = {0};
    if (zip_open(&zip, file, error))
        return -1;
    if (zip.end < file->size)
        return fail(error, EINVAL,
                    "a zip archive with more after it, which PyTorch may load instead");
    uint64_t total = 0;
    for (const struct zip_member *member = zip.members; member < zip.members + zip.count;
         member++) {
        if (is_called(member, "constants.pkl"))
            return fail(error, EPERM, "TorchScript, which torch's weights_only refuses");
        if (!is_called(member, "data.pkl"))
            continue;
        if ((total += min_u64(member->size, MEMBER_MAX + 1)) > MEMBER_MAX)
            return fail(error, EINVAL, "a pickle that is too large to be checked");
        if (screen_member(&zip, member, error))
            return -1;
    }
    return 0;
}

static bool has_signature(const struct file *file)
{
    ztfs_bytes start = file_peek(file, 0, 2);
    return start.size == 2 && start.data[0] == 0x80 && start.data[1] <= 5;
}

int pytorch_screen(struct file *file, ztfs_error *error)
{
    if (zip_recognize(file))
        return screen_zip(file, error);
    struct screening found = {0};
    struct cursor in = file_cursor(file);
    bool whole = true;
    for (int i = 0; whole && i < LEGACY_PICKLES && !found.imports; i++)
        whole = screen_pickle(&found, &in);
    /* The oldest protocols have no signature, and mere text may read as an import. */
    bool is_pickle = found.runs || has_signature(file);
    return found.imports && is_pickle ? refuse(&found, error) : 0;
}
