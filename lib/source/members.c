/* What the name of a file says about the model that it belongs to. */
#include "io/names.h"
#include "source.h"

#include <ctype.h>
#include <stdio.h>

static void cut_out(char out[NAME_MAX + 1], const char *name, const char *start, const char *end)
{
    snprintf(out, NAME_MAX + 1, "%.*s%s", (int)(start - name), name, end);
}

/* x-00001.zt or x-00001.1.zt, of x.zt */
static bool zt_root_name(char entry[NAME_MAX + 1], const char *name)
{
    const char *dash = strrchr(name, '-');
    if (!dash || !name_ends_with(name, ".zt") || strspn(dash + 1, "0123456789") < SPLIT_DIGITS)
        return false;
    const char *extension = strrchr(name, '.');
    cut_out(entry, name, dash, extension);
    return dash + 1 + strspn(dash + 1, "0123456789.") == extension + 1;
}

/* Shards of safetensors and PyTorch have such names too, but only an index makes them one model. */
static bool is_split(struct split_name *split, const char *name)
{
    const struct format *format = format_by_extension(name);
    return split_name_parse(split, name) && !(format && format->indexed);
}

bool name_of_entry(char entry[NAME_MAX + 1], const char *name)
{
    struct split_name split;
    if (is_split(&split, name)) {
        snprintf(entry, NAME_MAX + 1, "%.*s%0*d%s", (int)split.number_at, name, SPLIT_DIGITS, 1,
                 name + split.number_at + SPLIT_DIGITS);
        return split.number > 1;
    }
    if (name_ends_with(name, ".distcp")) {
        memcpy(entry, DISTRIBUTED_ENTRY, sizeof DISTRIBUTED_ENTRY);
        return true;
    }
    const char *data = strstr(name, ".onnx_data");
    if (!data && !(data = strstr(name, ".onnx.data")))
        return zt_root_name(entry, name);
    cut_out(entry, name, data + strlen(".onnx"), "");
    return true;
}

bool is_shard_name(const char *name)
{
    const char *of = strstr(name, "-of-");
    char *end;
    return of && of > name && isdigit((unsigned char)of[-1]) && isdigit((unsigned char)of[4]) &&
           strtoul(of + 4, &end, 10) > 1 && *end == '.';
}

/* Takes one of the words between the dots of a name out of it, if it is there. */
static bool erase(char *name, const char *word)
{
    for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *end = strchrnul(dot + 1, '.');
        if (list_has(word, (ztfs_bytes){(uint8_t *)dot + 1, (size_t)(end - dot - 1)})) {
            memmove(dot, end, strlen(end) + 1);
            return true;
        }
    }
    return false;
}

void name_stem(char stem[NAME_MAX + 1], const char *name)
{
    struct split_name split;
    cut_out(stem, name, strrchr(name, '.') ? strrchr(name, '.') : strchr(name, '\0'), "");
    if (strcmp(name, DISTRIBUTED_ENTRY) == 0) {
        memcpy(stem, "model", sizeof "model");
    } else if (is_split(&split, name)) {
        stem[split.number_at - 1] = '\0';
    } else if (is_index_name(name)) {
        erase(stem, "index");
        if (!erase(stem, "safetensors"))
            erase(stem, "bin");
    } else if (name_ends_with(name, ".tar")) {
        erase(stem, "pth:pt:ckpt");
    }
}
