// A radix-2 fast Fourier transform.
#include <array>
#include <complex>
#include <iostream>
#include <vector>

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

enum class Direction { forward = -1, inverse = 1 };

void transform(Signal& a, Direction direction) {
    const size_t n = a.size();
    for (size_t i = 1, j = 0; i < n; i++) {
        size_t bit = n >> 1;
        for (; j & bit; bit >>= 1) j ^= bit;
        j ^= bit;
        if (i < j) std::swap(a[i], a[j]);
    }
    for (size_t length = 2; length <= n; length <<= 1) {
        const Complex turn = std::polar(1.0, static_cast<int>(direction) * 2 * M_PI / length);
        for (size_t i = 0; i < n; i += length) {
            Complex w(1);
            for (size_t j = 0; j < length / 2; j++, w *= turn) {
                Complex &even = a[i + j], odd = a[i + j + length / 2] * w;
                a[i + j + length / 2] = even - odd;
                even += odd;
            }
        }
    }
    if (direction == Direction::inverse)
        for (auto& x : a) x /= n;
}

template <size_t Size>
Signal padded(const std::array<int, Size>& digits) {
    Signal signal;
    for (size_t i = 0; i < Size; ++i) signal.emplace_back(digits[i], 0);
    signal.resize(8);
    return signal;
}

int main() {
    Signal a = padded(std::array<int, 3>{1, 2, 3}), b = padded(std::array<int, 2>{{4, -5}});
    transform(a, Direction::forward);
    transform(b, Direction::forward);
    std::cout << a[1] << ' ' << std::abs(b[3]) << ' ' << std::arg(b[1]) << '\n';
    for (size_t i = 0; i != a.size(); ++i) a[i] *= b[i];
    transform(a, Direction::inverse);
    for (const Complex& x : a) std::cout << std::lround(x.real()) << ' ';
    std::cout << std::endl;
}
