/* An overlay is a .zt file, whatever its name and whatever `-o formats=` allows. */
#include "encoding/cbor.h"
#include "formats/zt/zt.h"
#include "source.h"

int source_parse_overlay(ztfs_model *model, struct file *file, ztfs_error *error)
{
    return zt_parse(model, file, error);
}

ztfs_bytes source_overlay_record(const ztfs_model *overlay, const char *key)
{
    return cbor_get(zt_root_of(overlay)->manifest, key);
}
