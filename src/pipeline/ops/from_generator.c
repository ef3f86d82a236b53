/* from_generator: the elements that the caller's callbacks produce. */
#include "pipeline/operation.h"
#include "tensor/spec.h"

typedef struct {
    dr_dataset base;
    dr_generator generator;
} generator_dataset;

typedef struct {
    dr_stage base;
    void *pass;
    bool tried, is_open;
} generator_stage;

static dr_status generator_next(dr_stage *stage, dr_element **out, dr_error *err) {
    generator_stage *s = (generator_stage *)stage;
    const generator_dataset *d = (const generator_dataset *)stage->dataset;
    err->message[0] = 0;
    if (!s->tried) {
        s->tried = true;
        DR_TRY(dr_callback_result(d->generator.open(d->base.closure.data, &s->pass, err), true, err));
        s->is_open = true;
    }
    dr_status st = s->is_open ? d->generator.next(d->base.closure.data, s->pass, out, err) : DR_END;
    if (st == DR_END) return st;
    DR_TRY(dr_callback_result(st, *out != NULL, err));
    st = d->base.spec ? dr_spec_check(d->base.spec, *out, err) : DR_OK;
    return st == DR_OK ? st : dr_fail_within(err, st, "from_generator: an element does not fit the signature");
}

static void generator_close(dr_stage *stage) {
    const generator_stage *s = (const generator_stage *)stage;
    const generator_dataset *d = (const generator_dataset *)stage->dataset;
    if (s->is_open && d->generator.close) d->generator.close(d->base.closure.data, s->pass);
}

static const dr_operation generator_operation = {
    .dataset_size = sizeof(generator_dataset),
    .stage_size = sizeof(generator_stage),
    .opaque = true,
    .next = generator_next,
    .close = generator_close,
};

dr_status dr_dataset_from_generator(dr_generator generator, dr_closure closure, dr_element *spec, dr_dataset **out,
                                    dr_error *err) {
    generator_dataset draft = {.base = {.operation = &generator_operation,
                                        .cardinality = DR_CARDINALITY_UNKNOWN,
                                        .spec = dr_element_retain(spec),
                                        .closure = closure},
                               .generator = generator};
    return dr_dataset_make(&draft.base, NULL, 0, out, err);
}
