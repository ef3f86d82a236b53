/* The man page, made from the tables that the help is made from. */
#include "cli.h"

#include <stdio.h>

static void print_line(const char *request, const char *text) {
    fputs(request, stdout);
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escaped = *text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '\n' ? "\n\\&" : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_entry(const char *term, const char *meaning) {
    print_line(".TP\n.B ", term);
    print_line("", meaning);
}

static void print_flags(const cli_flag *flags, size_t most) {
    for (size_t i = 0; i < most && flags[i].name; i++) print_entry(cli_spell_flag(&flags[i]).text, flags[i].help);
}

void cli_print_manual(const cli_command *const *commands, size_t count) {
    printf(".TH DETREC 1 \"\" \"detrec %s\"\n.SH NAME\n", dr_version());
    puts("detrec \\- prepare object-detection datasets and TFRecords for training");
    print_line(".SH SYNOPSIS\n.B detrec\n", "COMMAND [flags]");
    print_line(
        ".SH DESCRIPTION\n",
        "Turns KITTI, COCO, Pascal VOC, YOLO, Cityscapes, CVAT, LabelMe, DOTA and CSV datasets into TFRecords, and "
        "checks, repairs and draws anybody's. It also splits and exports datasets.\nA path to read may lead into a zip "
        "archive, and records may lie at an https://, http://, s3:// or gs:// URL.\n"
        "Results go to standard output, and progress and warnings to standard error.\nEvery command takes these "
        "flags:");
    print_flags(cli_common_flags, CLI_COMMON_FLAG_COUNT);
    puts(".SH COMMANDS");
    for (size_t i = 0; i < count; i++) {
        printf(".SS detrec %s ", commands[i]->name);
        print_line("", commands[i]->operand);
        print_line("", commands[i]->summary);
        print_flags(commands[i]->flags, CLI_MAX_FLAGS);
    }
    puts(".SH EXIT STATUS");
    print_entry("0", "Done.");
    print_entry("1", "Bad data, a failure to read or write, or an output that is stale or in use.");
    print_entry("2", "Bad usage or a bad config.");
    puts(".SH ENVIRONMENT");
    print_entry("NO_COLOR", "Turns colour off.");
    print_entry("DETREC_SIMD", "0 picks the portable code paths, which give the same bytes.");
    print_entry("TMPDIR",
                "Where images from compressed records wait during a build, and where a zip's shards are inflated.");
    print_entry("AWS_*, GOOGLE_OAUTH_ACCESS_TOKEN",
                "Credentials and endpoints for URLs; see read-zips-and-buckets.md in the manual.");
    puts(".SH EXAMPLES\n.nf");
    print_line("",
               "detrec build path/to/dataset -o out\ndetrec verify out/coco_train\ndetrec report out -o report.html");
    print_line(".fi\n.SH SEE ALSO\n", "The manual, which is installed in share/doc/detrec.");
}
