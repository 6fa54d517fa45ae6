// The heat equation in C's style: macros, arrays and pointers to arrays.
#include <cstdio>
#include <cstring>

#define N 12  // points
#define ALPHA (0.25)

static double grid[N][N];

void step(const double* in, double* out, int n);

void extremes(const double values[], int n, double* low, double* high) {
    *low = *high = values[0];
    for (int i = 1; i < n; i++) {
        if (values[i] < *low) *low = values[i];
        if (values[i] > *high) *high = values[i];
    }
}

int ticket() {
    static int next = 10;
    return next++;
}

int main(void) {
    double* u = new double[N]();
    double* v = new double[N]();
    float weights[4] = {0.1f, 0.7f};
    u[N / 2] = 1;
    for (int t = 0; t < 20; ++t) {
        step(u, v, N);
        double* swapped = u;
        u = v;
        v = swapped;
        weights[t & 3] += weights[(t + 1) & 3] / 3;
    }
    int i, k = 0;
    for (i = 0; i < N; i++) {
        if (u[i] < 0.02) continue;
        grid[1][k++] = u[i];
        if (k == 5) break;
    }
    double low, high;
    extremes(grid[1], k, &low, &high);
    ticket();
    printf("%d %-3d|%10.6f %g %g %.9f %d\n", i, k, low, high, grid[0][0], weights[3], ticket());
    delete[] u;
    delete[] v;
    return 0;
}

void step(const double* in, double* out, int n) {
#pragma omp parallel for schedule(static)
    for (int i = 1; i < n - 1; i++) out[i] = in[i] + ALPHA * (in[i - 1] - 2 * in[i] + in[i + 1]);
}
