/* Runs every registered test. Each file is a libcheck test case: CK_RUN_CASE=test_id.c picks it. */
#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own name for asking for nftw */

#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The time-out only ends a hang: no test comes near it, even on a busy machine. */
enum { HANG_SECONDS = 120, OPEN_FOLDERS = 16 };

static struct unit_test *first_test;
static struct unit_test **end_of_tests = &first_test;

void unit_register(struct unit_test *test)
{
    *end_of_tests = test;
    end_of_tests = &test->next;
}

static TCase *add_case(Suite *suite, const char *file)
{
    const char *slash = strrchr(file, '/');
    TCase *test_case = tcase_create(slash ? slash + 1 : file);
    tcase_set_timeout(test_case, HANG_SECONDS);
    tcase_add_checked_fixture(test_case, NULL, unit_teardown);
    suite_add_tcase(suite, test_case);
    return test_case;
}

static Suite *collect_suite(void)
{
    Suite *suite = suite_create("pciwho");
    TCase *test_case = NULL;
    const char *file = "";
    for (const struct unit_test *each = first_test; each; each = each->next) {
        if (strcmp(each->test.file, file) != 0) {
            file = each->test.file;
            test_case = add_case(suite, file);
        }
        tcase_add_loop_test(test_case, &each->test, 0, each->rounds);
    }
    return suite;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int main(void)
{
    char scratch[] = "/tmp/pciwho-unit-XXXXXX";
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    unit_use_scratch(scratch);

    SRunner *runner = srunner_create(collect_suite());
    srunner_run_all(runner, CK_ENV);
    const int ran = srunner_ntests_run(runner);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);

    nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    printf("unit: %d passed, %d failed\n", ran - failed, failed);
    return failed || !ran ? EXIT_FAILURE : EXIT_SUCCESS;
}
