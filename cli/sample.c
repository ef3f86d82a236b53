/* `detrec sample`: writes a generated dataset. */
#include "cli.h"

#include <inttypes.h>
#include <stdio.h>

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    uint64_t frames = 600, seed = 0; /* The detlec preset keeps 500 frames for validation. */
    dr_status st = cli_number(arguments, "--frames", 1, &frames, err);
    if (st == DR_OK) st = cli_number(arguments, "--seed", 0, &seed, err);
    if (st == DR_OK) st = dr_sample_write(arguments->operand, frames, seed, err);
    if (st != DR_OK) return st;
    char folder[1024];
    if (cli_style(arguments) == DR_STYLE_JSON)
        printf("{\"format\": \"kitti\", \"frames\": %" PRIu64 ", \"seed\": %" PRIu64 "}\n", frames, seed);
    else if (!cli_value(arguments, "--quiet"))
        printf("%s: %" PRIu64 " street scenes in KITTI's layout\n",
               dr_printable(arguments->operand, folder, sizeof folder), frames);
    return DR_OK;
}

const cli_command cli_sample = {
    .name = "sample",
    .operand = "DIR",
    .summary = "Write a generated street-scene set in KITTI's layout.",
    .run = run,
    .flags = {{"--frames", "N", "default: 600"}, {"--seed", "N", "another seed gives other scenes (default: 0)"}},
};
