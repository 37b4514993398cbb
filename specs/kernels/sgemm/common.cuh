// Every rung computes c = a·b for row-major a [m, k] and b [k, n].
#pragma once

#define SGEMM_PARAMETERS \
    int m, int n, int k, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c

__device__ inline void copy4(float *to, const float *from) { *(float4 *)to = *(const float4 *)from; }

// Writes four neighbours down a column.
__device__ inline void scatter4(float *to, int stride, float4 values) {
    to[0] = values.x;
    to[stride] = values.y;
    to[2 * stride] = values.z;
    to[3 * stride] = values.w;
}

template <int ROWS, int COLUMNS>
__device__ inline void add_outer_product(float (&sums)[ROWS][COLUMNS], const float (&column)[ROWS], const float (&row)[COLUMNS]) {
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) sums[i][j] += column[i] * row[j];
}

// Copies ROWS × DEPTH of a to shared memory transposed, and DEPTH × COLUMNS of b as it is, in fours.
template <int ROWS, int COLUMNS, int DEPTH, int COPIERS>
__device__ inline void stage_tiles(float *a_tile, float *b_tile, const float *a, const float *b, int n, int k) {
#pragma unroll
    for (int first = 0; first < ROWS * DEPTH; first += 4 * COPIERS) {
        int i = first + 4 * threadIdx.x, row = i / DEPTH, term = i % DEPTH;
        scatter4(&a_tile[term * ROWS + row], ROWS, *(const float4 *)&a[(size_t)row * k + term]);
    }
#pragma unroll
    for (int first = 0; first < DEPTH * COLUMNS; first += 4 * COPIERS) {
        int i = first + 4 * threadIdx.x, term = i / COLUMNS, column = i % COLUMNS;
        copy4(&b_tile[term * COLUMNS + column], &b[(size_t)term * n + column]);
    }
}

// Reads COUNT values that lie in runs of RUN, one run every STRIDE.
template <int RUN, int STRIDE, int COUNT>
__device__ inline void read_runs(float (&values)[COUNT], const float *from) {
#pragma unroll
    for (int i = 0; i < COUNT; i += 4) {
        float4 four = *(const float4 *)&from[i / RUN * STRIDE + i % RUN];
        scatter4(&values[i], 1, four);
    }
}

// Writes a thread's sums, whose rows and columns lie in such runs.
template <int ROW_RUN, int ROW_STRIDE, int COLUMN_RUN, int COLUMN_STRIDE, int ROWS, int COLUMNS>
__device__ inline void write_runs(float *c, int n, const float (&sums)[ROWS][COLUMNS]) {
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        float *row = c + (size_t)(i / ROW_RUN * ROW_STRIDE + i % ROW_RUN) * n;
#pragma unroll
        for (int j = 0; j < COLUMNS; j += 4)
            *(float4 *)&row[j / COLUMN_RUN * COLUMN_STRIDE + j % COLUMN_RUN] =
                make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
    }
}
