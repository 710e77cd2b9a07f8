// The twin of prime_count.harn.
#include <cstdint>
#include <cstdlib>
#include <iostream>

static bool is_prime(int64_t n) {
  for (int64_t d = 2; d * d <= n; ++d)
    if (n % d == 0) return false;
  return true;
}

static int64_t run(int64_t n) {
  int64_t count = 0;
  for (int64_t k = 2; k < n; ++k) count += is_prime(k);
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << run(std::atoll(argv[1])) << '\n';
}
