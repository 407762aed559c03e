/* Prints what the fetcher makes of AWS's settings, a line for each, or else why it refuses them. */
#include "fetch/aws.h"
#include "fetch/http.h"

#include <stdio.h>

struct source source;

/* Enough for the plain URLs of the tests, which state their port. */
char *origin_of(const char *url)
{
    const char *host = strstr(url, "://") + 3;
    return strndup(url, host + strcspn(host, "/") - url);
}

int main(void)
{
    ztfs_error error;
    AUTO_FREE char *container = NULL;
    if (aws_start(&error) || aws_container_url(&container, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    const char *const found[] = {aws_endpoint("s3"), aws_endpoint("sts"), aws_region()};
    for (size_t i = 0; i < COUNT_OF(found); i++)
        puts(found[i] ? found[i] : "");
    return EXIT_SUCCESS;
}
