/* Trees of sound files in any arrangement. Each line of the input is a file: a byte for its kind, and one for each
 * folder on its way. */
#include "support.h"

static const char *const folders[] = {"images",    "labels", "train",   "val",     "Annotations", "JPEGImages",
                                      "ImageSets", "Main",   "image_2", "label_2", "labelTxt",    "x"};

#define COCO(path)                                                                                                     \
    "{\"images\": [{\"id\": 1, \"file_name\": \"" path "\"}], \"categories\": [{\"id\": 1, \"name\": \"cat\"}],"       \
    "\"annotations\": [{\"image_id\": 1, \"category_id\": 1, \"bbox\": [1, 2, 3, 4]}]}"

/* NULL for a picture. */
static const struct {
    const char *name, *text;
} files[] = {
    {"a.png", NULL},
    {"A.jpg", NULL},
    {"b.png", NULL},
    {"a.txt", "0 0.5 0.5 0.2 0.2"},
    {"b.txt", ""},
    {"a.txt", "Car 0 0 0 1 2 5 6 0 0 0 0 0 0 0"},
    {"a.txt", "1 1 5 1 5 5 1 5 plane 0"},
    {"a.xml", "<annotation><filename>b.png</filename></annotation>"},
    {"a.json", "{\"shapes\": [], \"imagePath\": \"../a.png\"}"},
    {"all.json", COCO("a.png")},
    {"instances_val.json", COCO("/old/x/b.png")},
    {"test.csv", "filename,class,xmin,ymin,xmax,ymax\na.png,cat,1,2,3,4"},
    {"annotations.xml", "<annotations><image name='a.png' subset='val' width='12' height='8'/></annotations>"},
    {"data.yaml", "train: train\nval: [val.txt, ../images/val]\nnc: 1"},
    {"classes.txt", "cat"},
    {"train.txt", "a\nx/b"},
    {"val.txt", "./images/a.png\n/old/b.png"},
};

enum { MOST_FILES = 12, MOST_FOLDERS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {data, size};
    fuzz_remove("data");
    for (int count = 0; input.size && count < MOST_FILES; count++) {
        size_t kind = fuzz_take_byte(&input) % DR_COUNT(files);
        dr_path path = dr_path_format("data");
        for (int depth = 0; input.size && depth < MOST_FOLDERS; depth++) {
            uint8_t byte = fuzz_take_byte(&input);
            if (byte == '\n') break;
            path = dr_path_join(path.text, folders[byte % DR_COUNT(folders)]);
        }
        path = dr_path_join(path.text, files[kind].name);
        if (files[kind].text)
            fuzz_write(path.text, dr_bytes_of(files[kind].text));
        else
            fuzz_write_images((const char *[]){path.text, NULL});
    }
    fuzz_source(NULL, (dr_bytes){data, size});
    return 0;
}
