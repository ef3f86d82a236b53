/* The whole public API. */
#ifndef DETREC_DETREC_H
#define DETREC_DETREC_H

#include <detrec/build.h>
#include <detrec/core.h>
#include <detrec/dataset.h>
#include <detrec/element.h>
#include <detrec/encode.h>
#include <detrec/example.h>
#include <detrec/explore.h>
#include <detrec/export.h>
#include <detrec/inspect.h>
#include <detrec/iterator.h>
#include <detrec/job.h>
#include <detrec/load.h>
#include <detrec/parse.h>
#include <detrec/record.h>
#include <detrec/remote.h>
#include <detrec/store.h>
#include <detrec/store_writer.h>
#include <detrec/table.h>
#include <detrec/verify.h>

#endif
