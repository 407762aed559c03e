/* Any name has a safe path that leads back to it. */
#include "tree/path.h"
#include "harness.h"

static void require_leads_back(const char *path, const char *name)
{
    AUTO_FREE char *back = path_unescape(path);
    fuzz_require(path_is_shortened(path) || strcmp(back, name) == 0);
}

static void check_escaped(const char *name, unsigned attempt)
{
    char path[PATH_COMPONENT_MAX + 1];
    path_escape(path, name, attempt);
    const char *extension = strrchr(path, '.');
    fuzz_require(path_is_valid(path) && !strchr(path, '/') && *path != '.');
    fuzz_require(strcmp(path, STAGING_NAME) != 0 && !same_text(extension, SIDECAR_SUFFIX));
    require_leads_back(path, name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *name = strndup((const char *)data, size);
    if (path_is_ordinary(name)) {
        fuzz_require(path_is_valid(name) && !path_is_shortened(name));
        require_leads_back(name, name);
    }
    for (unsigned attempt = 0; attempt < 3; attempt++)
        check_escaped(name, attempt);
    free(path_unescape(name));
    return 0;
}
