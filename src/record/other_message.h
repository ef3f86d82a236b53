/* Tells a record of another protobuf type, such as TensorBoard's events, from a broken Example. */
#pragma once

#include "base/common.h"
#include "detrec/example.h"

/* `parsed` is the payload as an Example, or NULL if it could not be parsed as one. */
bool dr_is_other_message(dr_bytes payload, const dr_example *parsed);
