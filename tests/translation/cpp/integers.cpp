// Division, remainders and wrap-around.
#include <cstdint>
#include <iostream>
#include <limits>
#include <string>
#include <vector>
using namespace std;

typedef unsigned long long u64;

struct XorShift {
    uint64_t state;
    uint64_t next() {
        state ^= state << 13;
        state ^= state >> 7;
        return state ^= state << 17;
    }
    double uniform() { return (next() >> 11) * (1.0 / (1ULL << 53)); }
};

uint32_t fnv(const string& text) {
    uint32_t hash = 0x811C9DC5u;
    for (char c : text) hash = (hash ^ c) * 16777619;
    return hash;
}

long long euclid(long long a, long long b, long long& x, long long& y) {
    if (!b) {
        x = 1, y = 0;
        return a;
    }
    long long g = euclid(b, a % b, y, x);
    y -= a / b * x;
    return g;
}

int main() {
    for (int a = -7; a <= 7; a += 7)
        for (int b : {-2, 3}) cout << a / b << ' ' << a % b << ' ' << (a >> 1) << ' ' << (a < 1u) << '\n';
    XorShift random{88172645463325252ull};
    for (unsigned i = 3; i-- > 0;) cout << i << " " << random.next() << " " << random.uniform() << "\n";
    long long x, y;
    cout << "gcd " << euclid(240, -46, x, y) << " " << x << " " << y << endl;

    unsigned small = 3;
    small -= 5;
    unsigned char byte = 200;
    byte += 100;
    vector<int> none;
    int minus = -1;
    u64 wide = small;
    wide += small;
    cout << small << " " << int(small) << " " << small / 2 << " " << ~small << " " << int(byte) << " " << wide << "\n";
    cout << none.size() - 1 << " " << (minus < none.size()) << " " << (int)none.size() - 1 << " " << u64(minus) << "\n";
    for (size_t i = 2; i < 5; --i) cout << i;
    int truncated = -2.7;
    truncated *= 1.9;
    short narrow = static_cast<short>(40000 + truncated);
    cout << " " << truncated << " " << narrow << " " << 7 / 2 * 2.0 << " " << fnv("frazil") << " "
         << numeric_limits<int>::min() << " " << char('a' + 2) << " " << 0.1f + 0.2f - 0.3 << '\n';
}
