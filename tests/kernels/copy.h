// out = x, unless `mishap` says otherwise.
#include "common.h"

enum { NONE, ZEROS, DOUBLES, CRASHES, NEVER_ENDS, FIRST_CALL_ONLY, PRINTS, COPIES_ONE_MORE, CRASHES_LATER };

STATE int calls;

KERNEL copy(int mishap, long long count, const Element *x, Element *out) {
    FOR_EACH(i, count + (mishap == COPIES_ONE_MORE)) {
        if (mishap == FIRST_CALL_ONLY && calls++ > 0) return;
        if (mishap == CRASHES || (mishap == CRASHES_LATER && calls++ > 2)) *(volatile int *)(8 * count) = 1;
        while (mishap == NEVER_ENDS) *(volatile int *)&calls = 0;
        if (mishap == PRINTS) printf("{\"chatter\": %d}\n", (int)i);
        out[i] = STORE(mishap == ZEROS ? 0 : mishap == DOUBLES ? 2 * LOAD(x[i]) : LOAD(x[i]));
    }
}
