// The twin of collatz.harn.
#include <cstdint>
#include <cstdlib>
#include <iostream>

static int64_t run(int64_t n) {
  int64_t best = 0, longest = 0;
  for (int64_t start = 1; start < n; ++start) {
    int64_t steps = 0;
    for (int64_t x = start; x != 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
    if (steps > longest) longest = steps, best = start;
  }
  return best;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << run(std::atoll(argv[1])) << '\n';
}
