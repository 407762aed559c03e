/*
 * A mount's remote sources. Their fetchers start before the daemon does, which then inherits a
 * socket to each and no secret.
 */
#include "daemon.h"

#include <stdio.h>

int plan_remote(struct plan *plan, char name[PATH_MAX], const char *url, ztfs_error *error)
{
    ztfs_remote_options *remote = &plan->options.model.remote;
    ztfs_store **store = &plan->stores[remote->store_count];
    remote->stores = plan->stores;
    if (ztfs_store_open(store, url, remote, error) < 0)
        return -1;
    remote->store_count++;
    snprintf(name, PATH_MAX, "%s", ztfs_store_name(*store));
    return 0;
}

static void wipe_urls(const char *given)
{
    char *text = (char *)given;
    size_t length = strlen(text);
    hide_url_secrets(text);
    explicit_bzero(text + strlen(text), length - strlen(text));
}

/* unsetenv() alone would leave the value in memory, and in /proc. */
static void wipe_variables(void)
{
    static const char *const secrets[] = {"HF_TOKEN",
                                          "HUGGING_FACE_HUB_TOKEN",
                                          "AWS_ACCESS_KEY_ID",
                                          "AWS_SECRET_ACCESS_KEY",
                                          "AWS_SESSION_TOKEN",
                                          "AWS_SECURITY_TOKEN",
                                          "AWS_CONTAINER_AUTHORIZATION_TOKEN",
                                          "http_proxy",
                                          "HTTP_PROXY",
                                          "https_proxy",
                                          "HTTPS_PROXY",
                                          "all_proxy",
                                          "ALL_PROXY"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        char *value = getenv(secrets[i]);
        if (value)
            explicit_bzero(value, strlen(value));
        unsetenv(secrets[i]);
    }
}

void forget_secrets(const struct fs_options *options)
{
    wipe_variables();
    for (size_t i = 0; i < options->model.step_count; i++)
        if (ztfs_is_remote(options->model.steps[i].value))
            wipe_urls(options->model.steps[i].value);
    for (char **argument = options->arguments; argument && *argument; argument++)
        if (strstr(*argument, "://"))
            wipe_urls(*argument);
}

void close_all_but_plan(const struct plan *plan, int one, int another)
{
    int kept[COUNT_OF(plan->stores) + 3] = {one, another, plan->source_fd};
    size_t count = plan->options.model.remote.store_count;
    for (size_t i = 0; i < count; i++)
        kept[3 + i] = ztfs_store_descriptor(plan->stores[i]);
    close_all_but(kept, 3 + count);
}
