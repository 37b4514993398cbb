// Double buffering, twice over. The next tiles travel from memory while the present ones are used, which
// also halves the barriers, and the next term's values leave shared memory while this one's are multiplied.
#include "common.cuh"

constexpr int THREADS = 32 * (BM / WM) * (BN / WN);
constexpr int LANES_DOWN = 32 / LANES_ACROSS, ROWS = WM / LANES_DOWN, COLUMNS = WN / LANES_ACROSS;
// Four spare floats keep the transposing stores off each other's banks.
constexpr int A_STRIDE = BM + 4, STAGE = BK * (A_STRIDE + BN);
constexpr int A_LOADS = BM * BK / (4 * THREADS), B_LOADS = BN * BK / (4 * THREADS);

// A thread's share of the next tiles, on its way.
struct InFlight {
    const float *a, *b;
    size_t a_gap, b_gap;
    int a_place, b_place;
    float4 from_a[A_LOADS], from_b[B_LOADS];

    __device__ InFlight(const float *a_rows, const float *b_columns, int n, int k) {
        int first = 4 * threadIdx.x;
        a = a_rows + (size_t)(first / BK) * k + first % BK;
        b = b_columns + (size_t)(first / BN) * n + first % BN;
        a_gap = (size_t)(4 * THREADS / BK) * k;
        b_gap = (size_t)(4 * THREADS / BN) * n;
        a_place = first % BK * A_STRIDE + first / BK;
        b_place = BK * A_STRIDE + first;
    }

    __device__ void fetch() {
#pragma unroll
        for (int i = 0; i < A_LOADS; i++) from_a[i] = *(const float4 *)(a + i * a_gap);
#pragma unroll
        for (int i = 0; i < B_LOADS; i++) from_b[i] = *(const float4 *)(b + i * b_gap);
        a += BK;
        b += B_LOADS * b_gap;
    }

    __device__ void deliver(float *stage) const {
#pragma unroll
        for (int i = 0; i < A_LOADS; i++) scatter4(&stage[a_place + i * 4 * THREADS / BK], A_STRIDE, from_a[i]);
#pragma unroll
        for (int i = 0; i < B_LOADS; i++) *(float4 *)&stage[b_place + i * 4 * THREADS] = from_b[i];
    }
};

// Two blocks share a multiprocessor whenever their registers allow it.
__global__ void __launch_bounds__(THREADS, BM * BN <= 128 * 128 ? 2 : 1) double_buffered(SGEMM_PARAMETERS) {
    extern __shared__ float4 memory[];
    float *stage = (float *)memory, *other = stage + STAGE;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int top = warp / (BN / WN) * WM + lane / LANES_ACROSS * 4;
    int left = warp % (BN / WN) * WN + lane % LANES_ACROSS * 4;
    float sums[ROWS][COLUMNS] = {}, column[2][ROWS], row[2][COLUMNS];
    auto read_term = [&](int term) {
        read_runs<4, 4 * LANES_DOWN>(column[term % 2], &stage[term * A_STRIDE + top]);
        read_runs<4, 4 * LANES_ACROSS>(row[term % 2], &stage[BK * A_STRIDE + term * BN + left]);
    };

    InFlight next(a + (size_t)blockIdx.y * BM * k, b + blockIdx.x * BN, n, k);
    next.fetch();
    next.deliver(stage);
    __syncthreads();
    read_term(0);
#pragma unroll 1
    for (int terms_left = k; terms_left > 0; terms_left -= BK) {
        if (terms_left > BK) next.fetch();
#pragma unroll
        for (int term = 0; term < BK; term++) {
            // The last term is already in registers, so its products hide the change of tiles.
            if (term == BK - 1) {
                next.deliver(other);
                __syncthreads();
                float *used = stage;
                stage = other, other = used;
            }
            read_term((term + 1) % BK);
            add_outer_product(sums, column[term % 2], row[term % 2]);
        }
    }
    write_runs<4, 4 * LANES_DOWN, 4, 4 * LANES_ACROSS>(&c[((size_t)blockIdx.y * BM + top) * n + blockIdx.x * BN + left], n, sums);
}
