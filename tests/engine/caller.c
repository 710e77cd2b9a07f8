/* Calls into two objects. It is both C and C++. */
#include <stdio.h>
#include <string.h>

#include "kit.h"
#include "score.h"

typedef void Function(const uint64_t *, uint64_t *, uint8_t *);

static void show(Function *function, int64_t a, int64_t b) {
    uint64_t args[2] = {(uint64_t)a, (uint64_t)b}, ret = 99;
    uint8_t status = 99;
    function(args, &ret, &status);
    printf("%d %lld\n", status, (long long)ret);
}

int main(void) {
    double real = -2.5;
    uint64_t bits;
    uint8_t status;

    show(harn_scalar_score, 12, 3);
    show(harn_scalar_add, -5, 2);
    show(harn_scalar_divide, 1, 0);
    show(harn_scalar_add, INT64_MAX, 1);
    show(harn_scalar_pick, 1, 8);
    show(harn_scalar_is_even, 4, 0);
    show(harn_scalar_depth, 500, 0);
    show(harn_scalar_depth, -1, 0);

    memcpy(&bits, &real, sizeof bits);
    harn_scalar_same(&bits, &bits, &status);
    memcpy(&real, &bits, sizeof bits);
    printf("%d %g\n", status, real);
    return 0;
}
