/* The kernels of kernels.py. Each array is passed as its address and then its lengths. */
#include <math.h>

void jacobi_loops(double *a, long n, long an, double *b, long bm, long bn, long steps) {
    for (long step = 0; step < steps; step++) {
        for (long i = 1; i < n - 1; i++)
            for (long j = 1; j < n - 1; j++)
                b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]);
        double *older = a;
        a = b;
        b = older;
    }
}

void jacobi_slices(double *a, long n, long an, double *b, long bm, long bn, long steps) {
    jacobi_loops(a, n, an, b, bm, bn, steps);
}

void fused_expression(double *x, long n, double *y, long yn, double *out, long on, long steps) {
    for (long step = 0; step < steps; step++)
        for (long i = 0; i < n; i++) out[i] = sqrt(x[i] * x[i] + y[i] * y[i]) * 0.5 + 3.0 * x[i] - y[i] / 7.0;
}

void pairwise_distances(double *points, long n, long dimensions, double *out, long om, long on, long steps) {
    for (long step = 0; step < steps; step++)
        for (long i = 0; i < n; i++)
            for (long j = 0; j < n; j++) {
                double total = 0;
                for (long k = 0; k < dimensions; k++) {
                    double difference = points[i * dimensions + k] - points[j * dimensions + k];
                    total += difference * difference;
                }
                out[i * n + j] = sqrt(total);
            }
}

void mandelbrot(double *xs, long width, double *ys, long height, long *counts, long cm, long cn, long steps) {
    for (long i = 0; i < height; i++)
        for (long j = 0; j < width; j++) {
            double re = 0, im = 0;
            long count = 0;
            for (; count < steps && re * re + im * im <= 4.0; count++) {
                double next = re * re - im * im + xs[j];
                im = 2.0 * re * im + ys[i];
                re = next;
            }
            counts[i * width + j] = count;
        }
}

void floyd_warshall(double *distance, long n, long dn, long steps) {
    for (long step = 0; step < steps; step++)
        for (long k = 0; k < n; k++)
            for (long i = 0; i < n; i++)
                for (long j = 0; j < n; j++) {
                    double through = distance[i * n + k] + distance[k * n + j], direct = distance[i * n + j];
                    distance[i * n + j] = through < direct ? through : direct;
                }
}
