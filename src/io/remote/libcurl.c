/* Opens the system's libcurl, and finds its functions. */
#include "io/remote/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>

struct dr_curl dr_curl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static dr_error failure;

#define SYMBOL(function) {.name = "curl_" #function, .address = &dr_curl.function},

static void load(void) {
    static const struct {
        const char *name;
        void *address;
    } symbols[] = {DR_CURL_FUNCTIONS(SYMBOL)};
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != NULL;
    for (size_t i = 0; is_whole && i < DR_COUNT(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        memcpy(symbols[i].address, (const void *)&function, sizeof function);
        is_whole = function != NULL;
    }
    if (!is_whole)
        dr_error_set(&failure, DR_ERR_SERVER, "reading a URL needs libcurl (Debian's libcurl4): %s", dlerror());
    else if (dr_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        dr_error_set(&failure, DR_ERR_SERVER, "libcurl fails to start");
}

dr_status dr_curl_load(dr_error *err) {
    pthread_once(&once, load);
    return failure.status == DR_OK ? DR_OK : dr_fail(err, failure.status, "%s", failure.message);
}
