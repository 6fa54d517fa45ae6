// Each loop's remark says why it is, or is not, given a directive.
#include <cstdio>

#include "grid.h"

void fill(double* a, int rows) {
    double t;
    for (int i = 0; i < rows; i++)  // fills
        for (int j = 0; j < N; j++) {
            t = i + j;
            const double square = SQUARE(t);
            a[i * N + j] = square;
        }
}

void add_to(double* sum, const double* a) {
    for (int i = 0; i < N; ++i) *sum += a[i];  // sums through a pointer
}

int main() {
    double a[3 * N], total = 0;
    fill(a, 3);
    for (int i = 3 * N - 1; i >= 0; --i) total += a[i];  // sums
    for (int i = 1; i < N; ++i) a[i] += a[i - 1];        // is a recurrence
    if (total > 0) for (int i = 0; i < N; ++i) a[i] *= 2;  // shares a line
    add_to(&total, a);
    std::printf("%.1f\n", total);
}
