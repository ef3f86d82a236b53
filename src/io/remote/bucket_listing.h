/* Lists a folder of a bucket, page by page. */
#pragma once

#include "io/file_system.h"
#include "io/remote/site.h"

/* `url` has no slash at its end. A name may come more than once. The object that some tools make for an empty folder
 * comes as a file called "". */
dr_status dr_bucket_list(dr_site *site, const char *url, dr_entry_visitor visit, void *context, dr_error *err);

typedef struct dr_listing_page {
    const char *prefix;
    dr_entry_visitor visit;
    void *context;
    bool is_truncated;
    dr_buf token; /* For the next page. */
} dr_listing_page;

/* The XML of one page. The message of DR_ERR_SERVER has the cause only. */
dr_status dr_listing_page_read(dr_listing_page *page, dr_bytes xml, dr_error *err);
