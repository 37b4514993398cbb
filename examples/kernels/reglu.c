#include <stdint.h>

// y = max(gate, 0) * up
void reglu(int64_t count, const float *restrict gate, const float *restrict up, float *restrict y) {
    for (int64_t i = 0; i < count; i++) y[i] = (gate[i] < 0 ? 0 : gate[i]) * up[i];
}
