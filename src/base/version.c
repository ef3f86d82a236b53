/* The version strings, which the build system supplies as macros. */
#include "base/version.h"

#include <detrec/core.h>

const char *dr_version(void) { return DR_VERSION; }

const char *dr_build_identity(void) { return DR_VERSION " (" DR_PLATFORM ", " DR_CODEC_VERSIONS ")"; }
