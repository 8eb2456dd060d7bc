#include "tests/unit/unit.h"

#include "states/core/plan.h"

static int count_run(struct host *host, struct step *step, struct err *err)
{
    int *runs = step->data;
    return ++*runs == 2 ? err_sys(err, ENOSPC, "write", "/second") : 0;
}

static struct plan *three_steps(struct arena *arena, int *runs)
{
    struct plan *plan = plan_new(job_new(arena, dict_new(arena), NULL), arena, NULL);
    for (int number = 1; number <= 3; number++) {
        struct step *step = plan_check(plan, count_run, runs);
        dict_set_bool(step->changes, arena_printf(arena, "step%d", number), true);
        step->dry_comment = arena_printf(arena, "would do %d", number);
    }
    return plan;
}

static void describing_runs_nothing(void **state)
{
    int runs = 0;
    struct outcome outcome = plan_describe(three_steps(*state, &runs));
    assert_int_equal(runs, 0);
    assert_int_equal(outcome.verdict, VERDICT_PENDING);
    assert_string_equal(outcome.comment, "would do 1\nwould do 2\nwould do 3");
    assert_repr(*state, outcome.changes, "{'step1': True, 'step2': True, 'step3': True}");
}

static void failure_stops_and_reports_the_steps_that_ran(void **state)
{
    int runs = 0;
    struct outcome outcome = plan_apply(three_steps(*state, &runs));
    assert_int_equal(runs, 2);
    assert_int_equal(outcome.verdict, VERDICT_FAILED);
    assert_string_equal(outcome.comment, "write /second: No space left on device");
    assert_repr(*state, outcome.changes, "{'step1': True}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(describing_runs_nothing),
        ARENA_TEST(failure_stops_and_reports_the_steps_that_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
