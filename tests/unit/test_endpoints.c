/* The URLs of the live services. libcurl is not linked here, so nothing can be sent to them. */
#include "unit.h"

#ifdef ZTFS_WITH_REMOTE

#include "fetch/http.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

struct source source;
static char *asked;

char *origin_of(const char *url)
{
    return strdup(url);
}

int http_get(struct exchange *exchange, const char *url, ztfs_error *error)
{
    (void)error;
    free(asked);
    asked = strdup(url);
    const char *body = strstr(url, "/revision/") ? "{\"sha\": \"" COMMIT "\"}"
                       : strstr(url, "/tree/")   ? "[]"
                                                 : "<ListBucketResult/>";
    buffer_put(&exchange->body, body, strlen(body));
    return 0;
}

void exchange_free(struct exchange *exchange)
{
    buffer_free(&exchange->body);
}

json_t *recall(double *seen, const char *kind, const char *subject, question *ask,
               last_resort *guess, ztfs_error *error)
{
    static json_t *answer;
    (void)seen, (void)kind, (void)guess;
    return ask(&answer, subject, error) ? NULL : answer;
}

static const struct {
    const char *url, *region, *file, *listing;
} cases[] = {
    {"s3://models/x", "", "https://models.s3.us-east-1.amazonaws.com/a%20b/c%3D",
     "https://models.s3.us-east-1.amazonaws.com/?delimiter=%2F&list-type=2&prefix=a%20b%2Fc%2F"},
    {"s3://my.models", "cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn/my.models/a%20b/c%3D",
     "https://s3.cn-north-1.amazonaws.com.cn/"
     "my.models?delimiter=%2F&list-type=2&prefix=a%20b%2Fc%2F"},
    {"hf://org/m", "", "https://huggingface.co/org/m/resolve/" COMMIT "/a%20b/c%3D",
     "https://huggingface.co/api/models/org/m/tree/" COMMIT "/a%20b%2Fc"},
    {"hf://datasets/org/m@v1", "",
     "https://huggingface.co/datasets/org/m/resolve/" COMMIT "/a%20b/c%3D",
     "https://huggingface.co/api/datasets/org/m/tree/" COMMIT "/a%20b%2Fc"},
};

START_TEST(files_and_listings_are_where_the_real_clients_look)
{
    ztfs_error error;
    AUTO_FREE char *home = getcwd(NULL, 0);
    clearenv();
    setenv("HOME", home, true);
    setenv("AWS_REGION", cases[_i].region, true);
    const struct service *service = cases[_i].url[0] == 's' ? &s3_service : &hub_service;
    assert_ok(service->connect(cases[_i].url, &error));
    AUTO_FREE char *file = service->locate("a b/c=");
    ck_assert_str_eq(file, cases[_i].file);
    assert_ok(service->list(NULL, "a b/c/", &error));
    ck_assert_str_eq(asked, cases[_i].listing);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, files_and_listings_are_where_the_real_clients_look, 0,
                        COUNT_OF(cases));
}

#else

void add_tests(TCase *tests)
{
    (void)tests;
}

#endif
