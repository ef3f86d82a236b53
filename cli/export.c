/* `detrec export`. */
#include "configured.h"

static dr_status run(const cli_arguments *arguments, dr_error *err) {
    if (!cli_value(arguments, "--output")) return cli_usage_error(err, "export needs a folder to write: -o DIR");
    if (!cli_value(arguments, "--to"))
        return cli_usage_error(err, "export needs a format: --to coco, yolo, voc or kitti");
    cli_configured job;
    dr_export_options options = {.struct_size = sizeof options,
                                 .to = cli_value(arguments, "--to"),
                                 .task = cli_value(arguments, "--task"),
                                 .link = cli_value(arguments, "--link") != NULL,
                                 .build = &job.options};
    dr_status st = cli_configured_start(&job, arguments, err);
    if (st == DR_OK) st = dr_export(job.config, &options, cli_style(arguments), &job.report, err);
    return cli_configured_finish(&job, arguments, st, "nothing was written");
}

const cli_command cli_export = {
    .name = "export",
    .operand = "PATH",
    .summary = "Write a dataset in another format.\nPATH is a dataset, a config, or a folder of records.",
    .run = run,
    .flags =
        {
            {"--output", "DIR", "a new or empty folder", "-o"},
            {"--to", "FORMAT", "coco, yolo, voc or kitti"},
            {"--task", "TASK", "detect, segment, pose or obb: which shapes to write"},
            {"--link", NULL, "link to the pictures that need no change"},
            CLI_CONFIG_FLAGS,
            {"--force", NULL, "replace an earlier export, with all that its folder holds"},
        },
};
