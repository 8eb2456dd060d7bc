/* MySQL's salted passwords, which Debian's MariaDB does not have. MySQL 9.6 made these hashes. */
#include "states/modules/mysql/password.h"
#include "tests/unit/unit.h"

static void check(struct arena *arena, const char *password, const char *hex)
{
    const char *stored = mysql_unhex(arena, hex);
    assert_int_equal(mysql_password_check(arena, MYSQL_SHA2_PLUGIN, stored, password), MYSQL_MATCHES);
    assert_int_equal(mysql_password_check(arena, MYSQL_SHA2_PLUGIN, stored, password + 1), MYSQL_DIFFERS);
    assert_int_equal(mysql_password_check(arena, MYSQL_SHA2_PLUGIN, "$A$005$", password), MYSQL_DIFFERS);
    assert_int_equal(mysql_password_check(arena, "ed25519", stored, password), MYSQL_CANNOT_TELL);
}

static void salted_passwords_are_recognised(void **state)
{
    check(*state, "short",
          "244124303041247A5910262644321A16065873593A02453D791C0C4B57764A4F6B3946"
          "4E675079772E356F4B624B453972315579375168374C5637522E623232436272493738");
    check(*state, "a password of more than thirty-two bytes, é",
          "24412430304124226834227B66506B61533B154A26521C49606D6E594255505A364E31"
          "2E6D523344614D51414357657076766D487354544B41354B776D664477465041564343");
}

int main(void)
{
    const struct CMUnitTest tests[] = { ARENA_TEST(salted_passwords_are_recognised) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
