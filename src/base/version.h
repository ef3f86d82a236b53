#ifndef DR_BASE_VERSION_H
#define DR_BASE_VERSION_H

/* The version, with those of the libraries that decide what bytes are written. Work is shared only between equals. */
const char *dr_build_identity(void);

#endif
