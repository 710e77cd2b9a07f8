// The twin of radix_sort.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

static std::vector<i64> by_digit(const std::vector<i64>& xs, i64 scale) {
  std::vector<i64> starts(257), out(xs.size());
  for (i64 x : xs) ++starts[x / scale % 256 + 1];
  for (int digit = 0; digit < 256; ++digit) starts[digit + 1] += starts[digit];
  for (i64 x : xs) out[starts[x / scale % 256]++] = x;
  return out;
}

static i64 run(i64 n) {
  i64 seed = 3, checksum = 0;
  for (i64 round = 0; round < n; ++round) {
    std::vector<i64> xs;
    for (int i = 0; i < 200000; ++i) xs.push_back(seed = seed * 48271 % 2147483647);
    for (i64 scale : {1, 256, 65536, 16777216}) xs = by_digit(xs, scale);
    checksum = (checksum * 31 + xs[1000] + xs[100000]) % 1000000007;
  }
  return checksum;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
