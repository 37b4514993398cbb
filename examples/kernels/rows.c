// c = a * b, in the order of loops that lets the compiler vectorise the innermost one.
void rows(int m, int n, int k, const float *restrict a, const float *restrict b, float *restrict c) {
    for (long row = 0; row < m; row++) {
        for (long column = 0; column < n; column++) c[row * n + column] = 0;
        for (long i = 0; i < k; i++) {
            const float factor = a[row * k + i];
            for (long column = 0; column < n; column++) c[row * n + column] += factor * b[i * n + column];
        }
    }
}
