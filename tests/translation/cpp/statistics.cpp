// Summary statistics with the standard algorithms.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <vector>

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    const auto half = values.size() / 2;
    return values.size() % 2 ? values[half] : (values[half - 1] + values[half]) / 2;
}

std::string percent(double share) {
    std::ostringstream out;
    out << std::fixed << std::setprecision(1) << 100 * share << '%';
    return out.str();
}

int main() {
    std::mt19937 engine(42);
    std::normal_distribution<double> noise(5.0, 2.0);
    std::vector<double> sample(50);
    for (double& x : sample) x = noise(engine);

    const double mean = std::accumulate(sample.begin(), sample.end(), 0.0) / sample.size();
    std::vector<double> deviations;
    std::transform(sample.begin(), sample.end(), std::back_inserter(deviations), [=](auto x) { return x - mean; });
    double variance = std::inner_product(deviations.begin(), deviations.end(), deviations.begin(), 0.0) / 49;
    auto largest = std::max_element(sample.begin(), sample.end());
    std::cout << mean << ' ' << median(sample) << ' ' << sample.front() << ' ' << std::sqrt(variance) << '\n'
              << *largest << " at " << largest - sample.begin() << ", truncated sum "
              << std::accumulate(sample.begin() + 1, sample.end() - 1, 0) << '\n';

    std::vector<int> order(sample.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return sample[a] > sample[b]; });
    std::cout << order[0] << ' ' << order.back() << ' ' << std::boolalpha
              << std::any_of(sample.begin(), sample.end(), [](double x) { return x < 0; }) << ' '
              << std::count_if(order.begin(), order.end(), [](int i) { return i % 7 == 0; }) << '\n';

    std::map<int, int> histogram;
    for (double x : sample) ++histogram[static_cast<int>(std::floor(x / 2))];
    for (const auto& [bin, count] : histogram)
        std::cout << std::setw(3) << bin << std::setw(8) << percent(count / 50.0) << ' ' << std::string(count, '*') << '\n';
    std::cout << std::scientific << std::left << std::setfill('.') << std::setw(16) << mean << "|\n";
}
