/* Opens a command's output file without overwriting an input, and returns its report to the caller. */
#include "inspect/results.h"

#include "base/words.h"

#include <unistd.h>

static dr_status check_path(const char *path, dr_listing inputs, bool may_replace, dr_error *err) {
    bool exists = access(path, F_OK) == 0;
    for (size_t i = 0; exists && i < inputs.count; i++)
        if (dr_same_file(path, inputs.names[i]))
            return dr_fail(err, DR_ERR_ARGUMENT, "%s: is the same file as %s, and an input is never changed", path,
                           inputs.names[i]);
    if (exists && !dr_is_file(path))
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: exists and is no regular file; name a file to write", path);
    if (dr_path_exists(path) && !may_replace)
        return dr_fail(err, DR_ERR_CONFLICT, "%s: exists; choose another name, or replace it with --force", path);
    return DR_OK;
}

dr_status dr_result_check_ending(const char *path, const char *ending, dr_error *err) {
    DR_TRY(dr_check_writable(path, err));
    return dr_ends_with_nocase(path, ending)
               ? DR_OK
               : dr_fail(err, DR_ERR_ARGUMENT, "%s: the output's name must end in %s", path, ending);
}

dr_status dr_result_open(dr_output *output, const char *path, dr_listing inputs, bool may_replace, dr_error *err) {
    DR_TRY(dr_folder_make(dr_path_parent(path).text, err));
    DR_TRY(check_path(path, inputs, may_replace, err)); /* Only now does a path such as new/../file lead anywhere. */
    return dr_output_open(output, path, err);
}

dr_status dr_result_return(dr_status status, dr_buf *text, char **report, dr_error *err) {
    if (report) *report = NULL;
    if (report && status == DR_OK) status = dr_buf_take_text(text, report, err);
    dr_buf_free(text);
    return status;
}
