// The twin of pendulums.harn, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

using i64 = std::int64_t;

static i64 crossings(double push) {
  double x = 1.0, speed = 0.0;
  i64 count = 0;
  for (int step = 0; step < 10000; ++step) {
    speed += (push * (1.0 - x * x) * speed - x) * 0.01;
    const double next = x + speed * 0.01;
    count += x * next < 0.0;
    x = next;
  }
  return count;
}

static i64 run(i64 n) {
  i64 total = 0;
  for (i64 i = 0; i < n; ++i) total += crossings(0.5 + i * 0.001);
  return total;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
