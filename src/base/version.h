#pragma once

/* The version, with those of the libraries that decide what bytes are written. Work is shared only between equals. */
const char *dr_build_identity(void);
