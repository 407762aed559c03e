#include "tally.h"

#include <stdarg.h>
#include <stdio.h>

void tally_add_bytes(struct tally *tally, ztfs_model *model, ztfs_bytes name)
{
    const char *text = tally->count == 0 ? model_text(model, name) : NULL;
    tally_add(tally, text ? text : "");
}

int tally_note(const struct tally *tally, ztfs_model *model, ztfs_error *error, const char *what,
               ...)
{
    if (tally->count == 0)
        return 0;
    char text[1024], others[48] = "";
    va_list arguments;
    va_start(arguments, what);
    vsnprintf(text, sizeof text, what, arguments);
    va_end(arguments);
    if (tally->count > 1)
        snprintf(others, sizeof others, " and %zu more", tally->count - 1);
    return model_note(model, error, "%s: '%.200s'%s", text, tally->first, others);
}
