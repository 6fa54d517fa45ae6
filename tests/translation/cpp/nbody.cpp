// Three bodies under gravity, with a small vector class.
#include <cmath>
#include <iomanip>
#include <iostream>
#include <vector>

struct Vec3 {
    double x = 0, y = 0, z = 0;
    Vec3 operator-(const Vec3& o) const { return {x - o.x, y - o.y, z - o.z}; }
    Vec3& operator+=(const Vec3& o) {
        x += o.x; y += o.y; z += o.z;
        return *this;
    }
    double norm() const { return std::sqrt(x * x + y * y + z * z); }
};
Vec3 operator*(double s, const Vec3& v) { return Vec3{s * v.x, s * v.y, s * v.z}; }
Vec3 operator*(const Vec3& v, double s) { return s * v; }
std::ostream& operator<<(std::ostream& os, const Vec3& v) { return os << '(' << v.x << ", " << v.y << ")"; }

struct Body {
    Vec3 position, velocity;
    double mass;  // in suns
};

void advance(std::vector<Body>& bodies, double dt) {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        Body& a = bodies[i];
        for (std::size_t j = i + 1; j < bodies.size(); ++j) {
            Vec3 d = a.position - bodies[j].position;
            const double pull = dt / std::pow(d.norm(), 3);
            a.velocity += d * (-bodies[j].mass * pull);
            bodies[j].velocity += a.mass * pull * d;
        }
    }
    for (auto& body : bodies) body.position += dt * body.velocity;
}

int main() {
    std::vector<Body> bodies = {{{0, 0, 0}, {}, 1.0}, {{1, 0, 0}, {0, 1, 0}, 1e-3}, {{0, 2, 0.1}, {-0.7, 0, 0}, 2e-3}};
    const auto start = bodies;
    for (int step = 0; step < 100; step++) advance(bodies, 0.01);
    std::cout << std::fixed << std::setprecision(9);
    for (Body body : bodies) {
        body.mass = 0;
        std::cout << body.position << '\n';
    }
    std::cout << start[1].position << " " << bodies[1].mass << std::endl;
}
