// Copies against references, and control flow that Python lacks.
#include <iostream>
#include <vector>

using Grid = std::vector<std::vector<int>>;

struct Counter {
    int value;
    std::vector<int> history;
};

void advance(Grid& grid) {
    Grid next = grid;
    const int rows = grid.size(), columns = grid[0].size();
    for (int r = 0; r < rows; ++r)
        for (int c = 0; c < columns; ++c) {
            int around = -grid[r][c];
            for (int d = 0; d < 9; ++d) around += grid[(r + d / 3 - 1 + rows) % rows][(c + d % 3 - 1 + columns) % columns];
            switch (around) {
                case 2: break;
                case 3: next[r][c] = 1; break;
                default: next[r][c] = 0;
            }
        }
    grid = next;
}

int weight(int kind) {
    int total = 0;
    switch (kind) {
        case 0:
        case 1: total += 1;  // falls through
        default: total += 10; break;
        case 3: return -1;
    }
    return total;
}

int noisy(int x) {
    std::cout << '<' << x << '>';
    return x;
}

void bump(Counter copy, Counter& original) {
    original.history.push_back(++original.value);
    copy.value *= 100;
    std::cout << copy.value << ' ' << copy.history.size() << ' ';
}

int main() {
    Grid grid(5, std::vector<int>(6));
    grid[0][1] = grid[1][2] = grid[2][0] = grid[2][1] = grid[2][2] = 1;
    for (int generation = 4; generation > 0; generation--) advance(grid);
    int r = 0;
    for (auto& row : grid) {
        for (int cell : row)
            if (cell && r++ == 3) goto done;
        for (int r = 0; r < 6; ++r) std::cout << (row[r] ? '#' : '.');
        std::cout << '\n';
    }
done:
    Counter a{1, {}}, b{7, {1, 2}};
    Counter& same = a;
    bump(a, a);
    a = b;
    b.history.clear();
    int k = 0;
    int& first = same.history[k];
    k = 1;
    first = 9;
    std::cout << r << same.value << a.history[0] << a.history[k] << " " << noisy(1) << noisy(2) << '\n';
    for (int kind = 0, n = 4; kind < n; ++kind) std::cout << weight(kind) << ' ';
    for (int i = 0; i < k; ++i) k += i < 3;
    std::cout << k << '\n';
}
