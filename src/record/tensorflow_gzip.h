/* TensorFlow reads a gzip file 256 KiB at a time. If its last piece opens with the end of a member, and that gives no
 * more bytes, it takes this for the end of the file and loses all later members in silence. */
#pragma once

#include "io/output.h"
#include "io/pin.h"

/* Appends one of our own members, lengthened where it would end so. */
dr_status dr_gzip_member_write(dr_output *output, dr_bytes member, dr_error *err);
/* Whether TensorFlow would stop early in this gzip file. A damaged file does not count. */
dr_status dr_gzip_cuts_tensorflow(const dr_pin *file, bool *is_cut, dr_error *err);
