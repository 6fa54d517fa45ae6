// Shortest paths and a breadth-first search.
#include <functional>
#include <iostream>
#include <limits>
#include <queue>
#include <set>
#include <unordered_map>
#include <vector>

struct Edge {
    int to;
    double weight;
};
using Graph = std::vector<std::vector<Edge>>;

std::vector<double> dijkstra(const Graph& graph, int source) {
    using Entry = std::pair<double, int>;
    std::vector<double> distance(graph.size(), std::numeric_limits<double>::infinity());
    std::priority_queue<Entry, std::vector<Entry>, std::greater<Entry>> frontier;
    frontier.push({distance[source] = 0, source});
    while (!frontier.empty()) {
        auto [d, u] = frontier.top();
        frontier.pop();
        if (d > distance[u]) continue;
        for (const auto& [v, w] : graph[u])
            if (d + w < distance[v]) {
                distance[v] = d + w;
                frontier.emplace(distance[v], v);
            }
    }
    return distance;
}

std::unordered_map<long, int> memo;
int collatz(long n) {
    if (n == 1) return 0;
    auto found = memo.find(n);
    if (found != memo.end()) return found->second;
    return memo[n] = 1 + collatz(n % 2 == 0 ? n / 2 : 3 * n + 1);
}

int main() {
    int n = 9;
    Graph graph(n);
    for (int i = 0; i < n - 1; ++i) {
        graph[i].push_back({(i * 3 + 1) % (n - 1), 1.5 + i});
        graph[i].push_back(Edge{(i + 2) % (n - 1), 2.25});
    }
    for (double d : dijkstra(graph, 0)) std::cout << d << ' ';

    std::vector<int> queue{0};
    std::set<int> seen = {0};
    for (size_t head = 0; head < queue.size(); ++head)
        for (const Edge& edge : graph[queue[head]])
            if (!seen.count(edge.to)) {
                seen.insert(edge.to);
                queue.push_back(edge.to);
            }
    for (auto it = queue.begin(); it != queue.end(); ++it) std::cout << *it;
    std::pair<int, int> best{0, 0};
    for (int start : seen)
        if (start && collatz(start) > best.second) best.first = start, best.second = collatz(start);
    std::cout << ' ' << best.first << ' ' << best.second << ' ' << memo.size() << '\n';
}
