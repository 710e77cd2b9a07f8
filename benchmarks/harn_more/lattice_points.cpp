// The twin of lattice_points.harn.
#include <cstdint>
#include <cstdlib>
#include <iostream>

static int64_t run(int64_t n) {
  int64_t count = 0;
  for (int64_t x = -n; x <= n; ++x)
    for (int64_t y = -n; y <= n; ++y)
      for (int64_t z = -n; z <= n; ++z)
        if (x * x + y * y + z * z <= n * n) ++count;
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << run(std::atoll(argv[1])) << '\n';
}
