#include "support.h"

#include "base/names.h"
#include "sample/scene.h"

static bool differs(dr_image a, dr_image b, dr_rect part) {
    for (size_t y = part.top; y < part.top + part.height; y++)
        if (memcmp(dr_image_row(a, y) + part.left * 3, dr_image_row(b, y) + part.left * 3, part.width * 3) != 0)
            return true;
    return false;
}

static void boxes_are_exactly_what_the_objects_cover(void **state) {
    (void)state;
    dr_buf street_memory = {0}, scene_memory = {0};
    dr_names classes = {0};
    for (uint64_t frame = 0; frame < 15; frame++) {
        dr_image street, scene;
        dr_scene_object objects[DR_SCENE_MAX_OBJECTS];
        dr_random random = dr_random_make(0, frame);
        assert_ok(dr_image_make(&street_memory, DR_SCENE_HEIGHT, DR_SCENE_WIDTH, &street, &err));
        assert_ok(dr_image_make(&scene_memory, DR_SCENE_HEIGHT, DR_SCENE_WIDTH, &scene, &err));
        dr_scene_paint_street(street, &random);
        memcpy(scene.pixels, street.pixels, street_memory.size);
        size_t count = dr_scene_paint_objects(scene, &random, objects);
        assert_true(count > 0);
        for (size_t i = 0; i < count; i++) {
            dr_rect box = objects[i].box;
            uint32_t number;
            assert_ok(dr_names_add(&classes, objects[i].class_name, &number, &err));
            assert_true(differs(street, scene, (dr_rect){box.top, box.left, 1, box.width}));
            assert_true(differs(street, scene, (dr_rect){box.top + box.height - 1, box.left, 1, box.width}));
            assert_true(differs(street, scene, (dr_rect){box.top, box.left, box.height, 1}));
            assert_true(differs(street, scene, (dr_rect){box.top, box.left + box.width - 1, box.height, 1}));
            for (size_t y = box.top; y < box.top + box.height; y++)
                memcpy(dr_image_row(scene, y) + box.left * 3, dr_image_row(street, y) + box.left * 3, box.width * 3);
        }
        assert_same_image(scene, street);
    }
    assert_int_equal(classes.list.count, 5);
    dr_names_free(&classes);
    dr_buf_free(&street_memory), dr_buf_free(&scene_memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(boxes_are_exactly_what_the_objects_cover)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
