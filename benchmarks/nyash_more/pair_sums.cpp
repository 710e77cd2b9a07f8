// expected output: pairs 6000833
// The twin of pair_sums.nyash.
#include <cstdio>
#include <unordered_map>

int main() {
    long seed = 41, pairs = 0;
    for (int round = 0; round < 60; ++round) {
        std::unordered_map<long, long> seen;
        for (int i = 0; i < 100000; ++i) {
            seed = seed * 48271 % 2147483647;
            const long number = seed % 50000 * 7;
            if (const auto other = seen.find(350000 - number); other != seen.end()) pairs += other->second;
            ++seen[number];
        }
    }
    std::printf("pairs %ld\n", pairs);
}
