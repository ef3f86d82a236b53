#include <detrec/core.h>

const char *dr_version(void) { return DR_VERSION; }
