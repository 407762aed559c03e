#include "delta_file.h"

#include "delta/delta.h"
#include "encoding/cbor.h"
#include "formats/zt/zt.h"

ztfs_bytes source_delta_record(const ztfs_model *stored)
{
    return cbor_get(zt_root_of(stored)->manifest, DELTA_KEY);
}

const ztfs_object *source_delta_object(const ztfs_model *stored, const char *name)
{
    const ztfs_object *plain = ztfs_find(stored, name);
    const ztfs_model *coded = zt_root_of(stored)->coded;
    return plain || !coded ? plain : ztfs_find(coded, name);
}

bool source_is_file_path(const char *path)
{
    return zt_is_file_path(path);
}
