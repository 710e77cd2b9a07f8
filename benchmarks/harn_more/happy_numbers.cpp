// The twin of happy_numbers.harn, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

using i64 = std::int64_t;

static i64 squared_digits(i64 rest) {
  i64 sum = 0;
  for (; rest > 0; rest /= 10) sum += (rest % 10) * (rest % 10);
  return sum;
}

static i64 run(i64 n) {
  i64 happy = 0;
  for (i64 start = 1; start <= n; ++start) {
    i64 number = start;
    while (number != 1 && number != 4) number = squared_digits(number);
    happy += number == 1;
  }
  return happy;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
