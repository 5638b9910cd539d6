// Calls each function 3 times, but operator+=, the constructor and the destructor 6 times, half of those by delete.
#include <string>

#define KEPT __attribute__((noipa))

namespace store {
struct Shelf {
    int total = 0;
    KEPT Shelf() {}
    KEPT virtual ~Shelf() {}
    KEPT void put(int count) { total += count; }
    KEPT void put(const char *name) { put(*name - 'a'); }
    KEPT int size() { return total; }
    KEPT int size() const { return -total; }
    KEPT Shelf &operator+=(long count) { return total += count, *this; }
    KEPT std::string label() const { return "shelf"; }
};

template <class T> KEPT T twice(T value) { return value + value; }

namespace {
KEPT int hidden(int value) { return value + 1; }
}
}

KEPT void discard(store::Shelf *shelf) { delete shelf; }

extern "C" KEPT int weigh(int grams) { return grams; }
KEPT int weigh(double grams) { return grams; }

int main() {
    for (int i = 0; i < 3; i++) {
        store::Shelf shelf;
        const store::Shelf &fixed = shelf;
        shelf.put("b");
        shelf += shelf.size() + fixed.size() + fixed.label().size();
        shelf += 0 * (store::twice(i) + store::twice(1L) + store::hidden(i) + weigh(1) + weigh(1.5));
        discard(new store::Shelf);
    }
}
