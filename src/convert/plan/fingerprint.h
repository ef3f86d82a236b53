/* Fingerprints say whether what is on disk is what this plan would write. */
#pragma once

#include "convert/plan/plan.h"

/* Goes up whenever the same input and settings give other bytes. It is not the product's version. */
#define DR_OUTPUT_REVISION 1

typedef struct dr_hex {
    char text[17];
} dr_hex;
dr_hex dr_hex_of(uint64_t hash);

/* Sets the fingerprints of a folder and its shards. `stamps` has each planned frame's image stamp. */
dr_status dr_fingerprint_folder(const dr_plan *plan, dr_folder_plan *folder, const uint64_t *stamps, dr_error *err);
/* Writes `fingerprint`, `inputs` and `settings` into detrec.json's open map. */
void dr_fingerprint_write(const dr_plan *plan, const dr_folder_plan *folder, dr_json *json);
bool dr_fingerprint_matches(const dr_value *map, uint64_t fingerprint);
/* Says what differs between the plan and the one that wrote `manifest`. */
dr_status dr_fingerprint_explain(const dr_plan *plan, const dr_folder_plan *folder, const dr_value *manifest,
                                 dr_buf *out, dr_error *err);
