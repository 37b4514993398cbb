// c = a * b. A block computes one square tile of c, from tiles of a and b in shared memory.
template <int TILE>
__global__ void tiled(int m, int n, int k, const float* a, const float* b, float* c) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const long long row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (long long done = 0; done < k; done += TILE) {
        left[y][x] = row < m && done + x < k ? a[row * k + done + x] : 0;
        right[y][x] = column < n && done + y < k ? b[(done + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
