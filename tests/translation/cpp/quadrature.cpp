// Integration and root finding, with functions as values.
#include <cmath>
#include <functional>
#include <iostream>
#include <optional>
#include <tuple>

namespace numerics {
constexpr double tolerance = 1e-12;

template <typename F>
double simpson(F f, double a, double b, int n = 100) {
    const double h = (b - a) / n;
    double sum = f(a) + f(b);
    for (int i = 1; i < n; i++) sum += f(a + i * h) * (i % 2 ? 4 : 2);
    return sum * h / 3;
}

std::optional<double> bisect(const std::function<double(double)>& f, double low, double high) {
    if (f(low) * f(high) > 0) return std::nullopt;
    do {
        double middle = (low + high) / 2;
        if (f(middle) * f(low) > 0) low = middle; else high = middle;
    } while (high - low > tolerance);
    return low;
}

std::tuple<double, int> newton(double (*f)(double), double x) {
    int steps = 0;
    for (; std::fabs(f(x)) > tolerance && ++steps < 50;) x -= f(x) * 1e-6 / (f(x + 1e-6) - f(x));
    return {x, steps};
}
}  // namespace numerics

static double cubic(double x) { return x * x * x - 2 * x - 5; }

auto scaled(double factor) {
    return [factor](double x) { return factor * std::exp(-x * x); };
}

int main() {
    using namespace numerics;
    int calls = 0;
    double shift = 1;
    auto counted = [&calls, shift](double x) {
        ++calls;
        return std::sin(x) + shift;
    };
    shift = 100;
    std::cout.precision(12);
    std::cout << simpson(counted, 0, M_PI) << ' ' << calls << ' ' << simpson(scaled(2), -5, 5, 40) << '\n';
    if (auto root = numerics::bisect(cubic, 2, 3)) std::cout << *root << '\n';
    std::cout << bisect([](double x) { return x * x + 1; }, 0, 1).value_or(-1) << '\n';
    auto [root, steps] = newton(cubic, 2);
    std::function<long(int)> fibonacci = [&](int n) -> long { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); };
    std::cout << root << " after " << steps << ", " << fibonacci(15) << '\n';
}
