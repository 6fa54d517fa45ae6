// Integrators behind an interface, and a tree of managed pointers.
#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

class Stepper {
public:
    explicit Stepper(std::string name) : name_(std::move(name)) { ++count; }
    virtual ~Stepper() = default;
    virtual double step(double y, double h) const = 0;
    const std::string& name() const { return name_; }
    static inline int count = 0;

protected:
    static double slope(double y) { return -2 * y; }

private:
    std::string name_;
};

struct Euler : Stepper {
    Euler() : Stepper("euler") {}
    double step(double y, double h) const override { return y + h * slope(y); }
};

struct Midpoint : Stepper {
    Midpoint() : Stepper("midpoint") {}
    double step(double y, double h) const override;
};

double Midpoint::step(double y, double h) const { return y + h * slope(y + h / 2 * slope(y)); }

struct Node {
    double key;
    std::unique_ptr<Node> left, right;
    Node(double key) : key(key) {}
};

void insert(std::unique_ptr<Node>& node, double key) {
    if (!node) node = std::make_unique<Node>(key);
    else if (key < node->key) insert(node->left, key);
    else insert(node->right, key);
}

int depth(const Node* node) {
    return node == nullptr ? 0 : 1 + std::max(depth(node->left.get()), depth(node->right.get()));
}

int main() {
    std::vector<std::unique_ptr<Stepper>> steppers;
    steppers.push_back(std::make_unique<Euler>());
    steppers.emplace_back(new Midpoint);
    std::unique_ptr<Node> root;
    for (const auto& stepper : steppers) {
        double y = 1;
        for (int i = 0; i < 10; ++i) insert(root, y = stepper->step(y, 0.1));
        std::cout << stepper->name() + ": " << y << '\n';
    }
    auto shared = std::make_shared<std::vector<int>>(3, 7);
    auto alias = shared;
    auto copy = *shared;
    (*alias)[0] = 1;
    auto taken = std::move(root);
    std::cout << Stepper::count << depth(taken.get()) << depth(root.get()) << shared->at(0) << copy[0] << '\n';
}
