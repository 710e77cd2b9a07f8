// The twin of number_transform.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

constexpr i64 prime = 998244353;

static i64 power(i64 square, i64 rest) {
  i64 result = 1;
  for (; rest > 0; rest /= 2, square = square * square % prime) {
    if (rest % 2 == 1) result = result * square % prime;
  }
  return result;
}

static void transform(std::vector<i64>& xs) {
  const i64 n = xs.size();
  for (i64 half = n / 2; half > 0; half /= 2) {
    const i64 root = power(3, (prime - 1) / (2 * half));
    std::vector<i64> twiddles = {1};
    for (i64 k = 1; k < half; ++k) twiddles.push_back(twiddles[k - 1] * root % prime);
    for (i64 start = 0; start < n; start += 2 * half) {
      for (i64 k = 0; k < half; ++k) {
        const i64 a = xs[start + k], b = xs[start + k + half];
        xs[start + k] = (a + b) % prime;
        xs[start + k + half] = (a - b + prime) * twiddles[k] % prime;
      }
    }
  }
}

static i64 run(i64 n) {
  std::vector<i64> xs;
  for (i64 i = 0; i < 65536; ++i) xs.push_back(i * i % 1000);
  for (i64 round = 0; round < n; ++round) transform(xs);
  i64 h = 0;
  for (i64 x : xs) h = (h * 31 + x) % 1000000007;
  return h;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
