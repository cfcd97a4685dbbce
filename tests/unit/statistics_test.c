#include "compare/statistics.h"
#include "tests/unit/runner.h"

#include <math.h>

/* As in any printed table of Student's t, two-sided at 95%. */
static const struct {
    int32_t degrees;
    double t;
} quantiles[] = { { 1, 12.7062 }, { 2, 4.3027 },  { 3, 3.1824 },   { 4, 2.7764 },    { 5, 2.5706 },
                  { 9, 2.2622 },  { 30, 2.0423 }, { 120, 1.9799 }, { 99999, 1.9600 } };

START_TEST(t_is_the_tables)
{
    ck_assert_double_eq_tol(student_t95(quantiles[_i].degrees, 1), quantiles[_i].t, 1e-4);
}
END_TEST

/* Five intervals at 99% each. */
START_TEST(t_grows_with_the_number_of_intervals)
{
    ck_assert_double_eq_tol(student_t95(9, 5), 3.2498, 1e-4);
}
END_TEST

START_TEST(interval_of_a_mean)
{
    const struct estimate estimate = estimate_mean((double[]){ 1, 2, 6 }, 3, student_t95(2, 1));

    ck_assert_double_eq_tol(estimate.mean, 3, 1e-12);
    ck_assert_double_eq_tol(estimate.margin, 4.302653 * sqrt(7.0 / 3), 1e-5);
}
END_TEST

START_TEST(equal_values_have_no_margin_at_all)
{
    const struct estimate estimate =
        estimate_mean((double[]){ 0.1, 0.1, 0.1 }, 3, student_t95(2, 1));

    ck_assert_double_eq(estimate.mean, 0.1);
    ck_assert_double_eq(estimate.margin, 0);
}
END_TEST

START_TEST(one_value_has_no_interval_and_a_missing_one_no_mean)
{
    ck_assert_double_nan(estimate_mean((double[]){ 5 }, 1, student_t95(0, 1)).margin);
    ck_assert_double_nan(estimate_mean((double[]){ 5, NAN }, 2, student_t95(1, 1)).mean);
}
END_TEST

SUITE("statistics")
{
    tcase_add_loop_test(tc, t_is_the_tables, 0, COUNT(quantiles));
    tcase_add_test(tc, t_grows_with_the_number_of_intervals);
    tcase_add_test(tc, interval_of_a_mean);
    tcase_add_test(tc, equal_values_have_no_margin_at_all);
    tcase_add_test(tc, one_value_has_no_interval_and_a_missing_one_no_mean);
}
