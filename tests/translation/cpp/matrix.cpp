/* LU decomposition with partial pivoting,
 * on a matrix class that hands out references. */
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <utility>
#include <vector>

template <typename T>
class Matrix {
public:
    Matrix(int rows, int cols) : rows_(rows), cols_(cols), data_(rows * cols) {}
    explicit Matrix(int n) : Matrix(n, n) {
        for (int i = 0; i < n; ++i) (*this)(i, i) = 1;
    }
    T& operator()(int i, int j) { return data_[i * cols_ + j]; }
    const T& operator()(int i, int j) const { return data_[i * cols_ + j]; }
    int rows() const { return rows_; }

private:
    int rows_, cols_;
    std::vector<T> data_;
};

double determinant(Matrix<double> a) {
    double result = 1;
    for (int k = 0; k < a.rows(); ++k) {
        int pivot = k;
        for (int i = k + 1; i < a.rows(); ++i)
            if (std::abs(a(i, k)) > std::abs(a(pivot, k))) pivot = i;
        if (a(pivot, k) == 0) throw std::runtime_error("singular");
        if (pivot != k) {
            for (int j = 0; j < a.rows(); ++j) std::swap(a(k, j), a(pivot, j));
            result = -result;
        }
        for (int i = k + 1; i < a.rows(); ++i)
            for (int j = a.rows() - 1; j >= k; --j) a(i, j) -= a(i, k) / a(k, k) * a(k, j);
        result *= a(k, k);
    }
    return result;
}

template <class T>
T trace(const Matrix<T>& m) {
    T sum{};
    for (int i = 0; i < m.rows(); ++i) sum += m(i, i) / 2;
    return sum;
}

int main() {
    const int n = 4;
    Matrix<double> a(n, n);
    Matrix<int> counts(n);
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) {
            a(i, j) = 1.0 / (n - i + j) + i / 3;
            counts(i, j) -= 3 * i;
        }
    std::printf("%.12e %8.4f %5d%%\n", determinant(a), trace(a), trace(counts));
    try {
        determinant(Matrix<double>(2, 2));
    } catch (const std::exception& error) {
        std::printf("%s\n", error.what());
        return 2;
    }
    return 0;
}
