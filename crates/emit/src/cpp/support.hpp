// The support code of translated programs. A program gets only the sections that it uses.
// A section's first line gives the names that it defines, and then the sections above it that it needs.

//// len
template <class Container>
std::int64_t len(const Container& container) {
    return static_cast<std::int64_t>(container.size());
}

//// at needs len
// An item of a list or a string. A negative index counts from the end.
template <class Sequence>
decltype(auto) at(Sequence&& items, std::int64_t index) {
    return items[index < 0 ? index + len(items) : index];
}

//// mod
// The remainder with the sign of the divisor.
template <class T, class U>
T mod(T a, U divisor) {
    const T b = static_cast<T>(divisor);
    T rest;
    if constexpr (std::is_integral_v<T>) {
        if (b == 0) throw std::runtime_error("integer division or modulo by zero");
        rest = a % b;
    } else {
        rest = std::fmod(a, b);
        if (rest == 0) return std::copysign(T{0}, b);
    }
    return rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
}

//// floor_div needs mod
// The quotient, rounded down.
template <class T, class U>
T floor_div(T a, U b) {
    if constexpr (std::is_integral_v<T>) {
        return (a - mod(a, b)) / static_cast<T>(b);
    } else {
        return std::nearbyint((a - mod(a, b)) / b);
    }
}

//// power
template <class T, class U>
T power(T base, U exponent) {
    if constexpr (std::is_integral_v<T>) {
        if (static_cast<std::int64_t>(exponent) < 0) throw std::invalid_argument("an integer to a negative power");
        T result = 1;
        for (; exponent > 0; exponent /= 2) {
            if (exponent % 2 == 1) result *= base;
            if (exponent > 1) base *= base;
        }
        return result;
    } else {
        return exponent == U{2} ? base * base : static_cast<T>(std::pow(base, exponent));
    }
}

//// minimum
// The smaller number, or NaN if either is.
template <class T>
T minimum(T a, T b) {
    return a < b || a != a ? a : b;
}

//// maximum
// The larger number, or NaN if either is.
template <class T>
T maximum(T a, T b) {
    return a > b || a != a ? a : b;
}

//// arguments
inline std::vector<std::string> arguments;

//// clock
inline double clock() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

//// parse_int
inline std::int64_t parse_int(const std::string& text) {
    std::size_t used = 0;
    const std::int64_t value = std::stoll(text, &used);
    if (text.find_first_not_of(" \t\n", used) != text.npos) throw std::invalid_argument("not an integer: " + text);
    return value;
}

//// parse_float
inline double parse_float(const std::string& text) {
    std::size_t used = 0;
    const double value = std::stod(text, &used);
    if (text.find_first_not_of(" \t\n", used) != text.npos) throw std::invalid_argument("not a number: " + text);
    return value;
}

//// format
// A number in the style "f", "e" or "g".
inline std::string format(double value, const char* style, int precision) {
    if (std::isnan(value)) return "nan";
    const char* pattern = *style == 'f' ? "%.*f" : *style == 'e' ? "%.*e" : "%.*g";
    std::string text(std::snprintf(nullptr, 0, pattern, precision, value), ' ');
    std::snprintf(text.data(), text.size() + 1, pattern, precision, value);
    return text;
}

//// repr
// The shortest text that gives the number back, as Python prints it.
template <class T>
std::string repr(T value) {
    if (std::isnan(value)) return "nan";
    const T size = std::abs(value);
    const bool is_plain = size == 0 || (size >= 1e-4 && size < (sizeof(T) == 4 ? 1e6 : 1e16));
    const auto style = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    char digits[32];
    const std::string text(digits, std::to_chars(digits, digits + sizeof digits, value, style).ptr);
    return is_plain && text.find('.') == text.npos ? text + ".0" : text;
}

//// Dict
// A map that keeps its entries in the order of their insertion.
template <class Key, class Value>
class Dict {
public:
    Value& operator[](const Key& key) {
        if (positions.emplace(key, entries.size()).second) entries.emplace_back(key, Value{});
        return at(key);
    }
    Value& at(const Key& key) { return entries[positions.at(key)].second; }
    const Value& at(const Key& key) const { return entries[positions.at(key)].second; }
    std::size_t count(const Key& key) const { return positions.count(key); }
    std::size_t size() const { return entries.size(); }
    void erase(const Key& key) {
        const std::size_t gone = positions.at(key);
        entries.erase(entries.begin() + gone);
        positions.erase(key);
        for (auto& entry : positions) entry.second -= entry.second > gone;
    }
    auto begin() { return entries.begin(); }
    auto end() { return entries.end(); }
    auto begin() const { return entries.begin(); }
    auto end() const { return entries.end(); }

private:
    std::deque<std::pair<Key, Value>> entries;
    std::map<Key, std::size_t> positions;
};

//// Slice none whole
struct Slice {
    std::optional<std::int64_t> start{}, stop{};
    std::int64_t step = 1;

    // The first position that it picks from a sequence of this length, and how many it picks.
    std::pair<std::int64_t, std::int64_t> within(std::int64_t length) const {
        const std::int64_t low = step > 0 ? 0 : -1, high = length + low;
        const auto place = [&](std::int64_t bound) { return std::clamp(bound < 0 ? bound + length : bound, low, high); };
        const std::int64_t first = start ? place(*start) : step > 0 ? low : high;
        const std::int64_t last = stop ? place(*stop) : step > 0 ? high : low;
        return {first, std::max<std::int64_t>(0, (last - first + step - (step > 0 ? 1 : -1)) / step)};
    }
};

inline constexpr std::nullopt_t none = std::nullopt;
inline constexpr Slice whole{};

//// slice needs Slice len
template <class Sequence>
Sequence slice(const Sequence& items, const Slice& range) {
    const auto [first, count] = range.within(len(items));
    Sequence picked;
    for (std::int64_t i = 0; i < count; ++i) picked.push_back(items[first + i * range.step]);
    return picked;
}

//// Array map needs Slice
template <int Rank>
using Shape = std::array<std::int64_t, Rank>;

// Like a NumPy array, this is a view of elements that its copies share. A new one is in row order.
template <class T, int Rank>
struct Array {
    std::shared_ptr<void> owner;
    T* data = nullptr;
    Shape<Rank> shape{}, strides{};

    Array() = default;
    explicit Array(const Shape<Rank>& lengths) : shape(lengths) {
        std::int64_t count = 1;
        for (int axis = Rank - 1; axis >= 0; --axis) {
            if (shape[axis] < 0) throw std::invalid_argument("negative dimensions are not allowed");
            strides[axis] = count;
            count *= shape[axis];
        }
        const std::shared_ptr<T[]> elements(new T[count]);
        data = elements.get();
        owner = elements;
    }

    std::int64_t size() const {
        std::int64_t count = 1;
        for (std::int64_t length : shape) count *= length;
        return count;
    }

    template <class... Index>
    T& operator()(Index... index) const {
        std::int64_t offset = 0;
        int axis = 0;
        ((offset += index * strides[axis++]), ...);
        return data[offset];
    }

    // An element, where a negative index counts from the end.
    template <class... Index>
    T& at(Index... index) const {
        std::int64_t offset = 0;
        int axis = 0;
        ((offset += (index < 0 ? index + shape[axis] : index) * strides[axis], ++axis), ...);
        return data[offset];
    }

    // A part of the array, with an index or a slice for each axis.
    template <class... Key>
    auto view(const Key&... keys) const {
        Array<T, (std::is_same_v<Key, Slice> + ...)> part;
        part.owner = owner;
        part.data = data;
        int axis = 0, kept = 0;
        const auto pick = [&](auto key) {
            if constexpr (std::is_same_v<decltype(key), Slice>) {
                const auto [first, count] = key.within(shape[axis]);
                part.data += count > 0 ? first * strides[axis] : 0;
                part.shape[kept] = count;
                part.strides[kept++] = key.step * strides[axis];
            } else {
                part.data += (key < 0 ? key + shape[axis] : key) * strides[axis];
            }
            ++axis;
        };
        (pick(keys), ...);
        return part;
    }

    Array copy() const;
    template <class Value>
    void assign(const Value& value) const;
    template <class Value> void operator+=(const Value& value) const { assign(*this + value); }
    template <class Value> void operator-=(const Value& value) const { assign(*this - value); }
    template <class Value> void operator*=(const Value& value) const { assign(*this * value); }
    template <class Value> void operator/=(const Value& value) const { assign(*this / value); }
};

template <class T>
struct Traits {
    using Element = T;
    static constexpr int rank = 0;
};

template <class T, int Rank>
struct Traits<Array<T, Rank>> {
    using Element = T;
    static constexpr int rank = Rank;
};

template <class T, int Rank>
struct Cursor {
    T* data;
    Shape<Rank> strides;
};

// Walks a number or an array as if it had this shape, by NumPy's rule of broadcasting.
template <int Rank, class Value>
auto broadcast(const Value& value, const Shape<Rank>& shape) {
    constexpr int own = Traits<Value>::rank;
    if constexpr (own == 0) {
        return Cursor<const Value, Rank>{&value, {}};
    } else {
        Cursor<typename Traits<Value>::Element, Rank> cursor{value.data, {}};
        for (int axis = 0; axis < own; ++axis) {
            if (value.shape[axis] == 1) continue;
            if (value.shape[axis] != shape[Rank - own + axis]) throw std::invalid_argument("the shapes differ");
            cursor.strides[Rank - own + axis] = value.strides[axis];
        }
        return cursor;
    }
}

template <int Rank, int Axis = 0, class Visit, class... T>
void for_each(const Shape<Rank>& shape, const Visit& visit, Cursor<T, Rank>... cursors) {
    for (std::int64_t i = 0; i < shape[Axis]; ++i) {
        if constexpr (Axis + 1 == Rank) {
            visit(cursors.data[i * cursors.strides[Axis]]...);
        } else {
            for_each<Rank, Axis + 1>(shape, visit, Cursor<T, Rank>{cursors.data + i * cursors.strides[Axis], cursors.strides}...);
        }
    }
}

// A new array, with the result of a function for each element of the operands.
template <class Function, class... Value>
auto map(const Function& function, const Value&... operands) {
    constexpr int rank = std::max({Traits<Value>::rank...});
    Shape<rank> shape;
    shape.fill(1);
    const auto widen = [&](const auto& operand) {
        constexpr int own = Traits<std::decay_t<decltype(operand)>>::rank;
        if constexpr (own > 0) {
            for (int axis = 0; axis < own; ++axis) {
                if (operand.shape[axis] != 1) shape[rank - own + axis] = operand.shape[axis];
            }
        }
    };
    (widen(operands), ...);
    Array<decltype(function(typename Traits<Value>::Element{}...)), rank> result(shape);
    const auto store = [&](auto& out, auto... in) { out = function(in...); };
    for_each<rank>(shape, store, broadcast<rank>(result, shape), broadcast<rank>(operands, shape)...);
    return result;
}

template <class T, int Rank>
Array<T, Rank> Array<T, Rank>::copy() const {
    return map([](T x) { return x; }, *this);
}

template <class T, int Rank>
template <class Value>
void Array<T, Rank>::assign(const Value& value) const {
    const auto store = [](T& out, T in) { out = in; };
    if constexpr (Traits<Value>::rank > 0) {
        // The value may be a view of these very elements.
        const Value source = value.owner == owner ? value.copy() : value;
        for_each<Rank>(shape, store, broadcast<Rank>(*this, shape), broadcast<Rank>(source, shape));
    } else {
        for_each<Rank>(shape, store, broadcast<Rank>(*this, shape), broadcast<Rank>(T(value), shape));
    }
}

// The element type of an operation, of which at least one operand must be an array.
template <class A, class B>
using Element = std::enable_if_t<(Traits<A>::rank + Traits<B>::rank > 0),
                                 typename Traits<std::conditional_t<(Traits<A>::rank > 0), A, B>>::Element>;

#define PY_OPERATOR(symbol, Result)                                          \
    template <class A, class B, class T = Element<A, B>>                     \
    auto operator symbol(const A& a, const B& b) {                           \
        return map([](T x, T y) -> Result { return x symbol y; }, a, b);     \
    }
PY_OPERATOR(+, T) PY_OPERATOR(-, T) PY_OPERATOR(*, T) PY_OPERATOR(/, T)
PY_OPERATOR(==, bool) PY_OPERATOR(<, bool) PY_OPERATOR(<=, bool) PY_OPERATOR(&&, bool)
PY_OPERATOR(!=, bool) PY_OPERATOR(>, bool) PY_OPERATOR(>=, bool) PY_OPERATOR(||, bool)
#undef PY_OPERATOR

template <class T, int Rank>
Array<T, Rank> operator-(const Array<T, Rank>& array) {
    return map([](T x) -> T { return -x; }, array);
}

template <int Rank>
Array<bool, Rank> operator!(const Array<bool, Rank>& array) {
    return map([](bool x) { return !x; }, array);
}

//// full needs Array
template <class T, class... Length>
Array<T, sizeof...(Length)> full(T value, Length... lengths) {
    Array<T, sizeof...(Length)> result(Shape<sizeof...(Length)>{lengths...});
    result.assign(value);
    return result;
}

//// array needs Array len
template <class T>
Array<T, 1> array(const std::vector<T>& items) {
    Array<T, 1> result(Shape<1>{len(items)});
    std::copy(items.begin(), items.end(), result.data);
    return result;
}

//// to_list needs Array
template <class T>
std::vector<T> to_list(const Array<T, 1>& values) {
    std::vector<T> items;
    for (std::int64_t i = 0; i < values.shape[0]; ++i) items.push_back(values(i));
    return items;
}

//// astype needs Array
template <class To, class From, int Rank>
Array<To, Rank> astype(const Array<From, Rank>& values) {
    return map([](From x) { return static_cast<To>(x); }, values);
}

//// reshape needs Array
// A view with another shape if the elements lie in row order, and else a copy.
template <class T, int Rank, class... Length>
Array<T, sizeof...(Length)> reshape(Array<T, Rank> values, Length... lengths) {
    std::int64_t count = 1;
    for (int axis = Rank - 1; axis >= 0; count *= values.shape[axis--]) {
        if (values.shape[axis] > 1 && values.strides[axis] != count) values = values.copy();
    }
    Array<T, sizeof...(Length)> result;
    result.owner = values.owner;
    result.data = values.data;
    result.shape = {lengths...};
    if (result.size() != count) throw std::invalid_argument("the new shape has another size");
    count = 1;
    for (int axis = sizeof...(Length) - 1; axis >= 0; count *= result.shape[axis--]) result.strides[axis] = count;
    return result;
}

//// transpose needs Array
template <class T, int Rank>
Array<T, Rank> transpose(Array<T, Rank> values) {
    std::reverse(values.shape.begin(), values.shape.end());
    std::reverse(values.strides.begin(), values.strides.end());
    return values;
}

//// expand_dims needs Array
// A view with one more axis, of length 1.
template <class T, int Rank>
Array<T, Rank + 1> expand_dims(const Array<T, Rank>& values, int position) {
    Array<T, Rank + 1> result;
    result.owner = values.owner;
    result.data = values.data;
    result.shape[position] = 1;
    for (int axis = 0; axis < Rank; ++axis) {
        result.shape[axis + (axis >= position)] = values.shape[axis];
        result.strides[axis + (axis >= position)] = values.strides[axis];
    }
    return result;
}

//// fold needs Array
template <class T, int Rank, class Combine>
T fold(const Array<T, Rank>& values, T result, const Combine& combine) {
    for_each<Rank>(values.shape, [&](T x) { result = combine(result, x); }, broadcast<Rank>(values, values.shape));
    return result;
}

//// sum needs fold
template <class T, int Rank>
T sum(const Array<T, Rank>& values) {
    return fold(values, T{0}, [](T a, T b) { return a + b; });
}

//// prod needs fold
template <class T, int Rank>
T prod(const Array<T, Rank>& values) {
    return fold(values, T{1}, [](T a, T b) { return a * b; });
}

//// amin needs fold minimum
template <class T, int Rank>
T amin(const Array<T, Rank>& values) {
    if (values.size() == 0) throw std::invalid_argument("an empty array has no minimum");
    return fold(values, *values.data, minimum<T>);
}

//// amax needs fold maximum
template <class T, int Rank>
T amax(const Array<T, Rank>& values) {
    if (values.size() == 0) throw std::invalid_argument("an empty array has no maximum");
    return fold(values, *values.data, maximum<T>);
}

//// any needs fold
template <int Rank>
bool any(const Array<bool, Rank>& values) {
    return fold(values, false, [](bool a, bool b) { return a || b; });
}

//// all needs fold
template <int Rank>
bool all(const Array<bool, Rank>& values) {
    return fold(values, true, [](bool a, bool b) { return a && b; });
}

//// along needs Array
// Reduces each line of an array that runs along an axis.
template <class T, int Rank>
Array<T, Rank - 1> along(T (*reduce)(const Array<T, 1>&), const Array<T, Rank>& values, int position) {
    Shape<Rank - 1> shape;
    Cursor<T, Rank - 1> starts{values.data, {}};
    for (int axis = 0; axis < Rank - 1; ++axis) {
        shape[axis] = values.shape[axis + (axis >= position)];
        starts.strides[axis] = values.strides[axis + (axis >= position)];
    }
    Array<T, 1> line;
    line.shape = {values.shape[position]};
    line.strides = {values.strides[position]};
    Array<T, Rank - 1> result(shape);
    const auto store = [&](T& out, T& start) {
        line.data = &start;
        out = reduce(line);
    };
    for_each<Rank - 1>(shape, store, broadcast<Rank - 1>(result, shape), starts);
    return result;
}
