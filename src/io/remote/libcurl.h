/* libcurl, loaded at its first use. So reading from a disk does not need it, and a wheel does not carry it. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

#define DR_CURL_FUNCTIONS(X)                                                                                           \
    X(global_init)                                                                                                     \
    X(easy_init)                                                                                                       \
    X(easy_reset)                                                                                                      \
    X(easy_setopt)                                                                                                     \
    X(easy_getinfo)                                                                                                    \
    X(easy_strerror)                                                                                                   \
    X(easy_cleanup)                                                                                                    \
    X(slist_append)                                                                                                    \
    X(slist_free_all)                                                                                                  \
    X(multi_init)                                                                                                      \
    X(multi_setopt)                                                                                                    \
    X(multi_add_handle)                                                                                                \
    X(multi_remove_handle)                                                                                             \
    X(multi_socket_action)                                                                                             \
    X(multi_info_read)                                                                                                 \
    X(multi_cleanup)

#define DR_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
/* dr_curl.easy_init is curl_easy_init, once it is loaded. */
extern struct dr_curl {
    DR_CURL_FUNCTIONS(DR_CURL_MEMBER)
} dr_curl;

dr_status dr_curl_load(dr_error *err);
