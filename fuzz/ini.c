/* AWS's settings files. Each section is an object, of text or of objects of text. */
#include "fetch/ini.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ztfs_error error;
    json_auto_t *sections = NULL;
    if (ini_parse(&sections, (ztfs_bytes){data, size}, &error))
        return 0;
    for (void *at = json_object_iter(sections); at; at = json_object_iter_next(sections, at))
        fuzz_require(json_is_object(json_object_iter_value(at)));
    return 0;
}
