// The twin of latin_squares.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

static bool fits(const std::vector<i64>& cells, i64 n, i64 symbol) {
  const i64 length = cells.size(), row = length / n, column = length % n;
  for (i64 c = 0; c < column; ++c) {
    if (cells[row * n + c] == symbol) return false;
  }
  for (i64 r = 0; r < row; ++r) {
    if (cells[r * n + column] == symbol) return false;
  }
  return true;
}

static i64 completions(std::vector<i64>& cells, i64 n) {
  if (i64(cells.size()) == n * n) return 1;
  i64 count = 0;
  for (i64 symbol = 0; symbol < n; ++symbol) {
    if (!fits(cells, n, symbol)) continue;
    cells.push_back(symbol);
    count += completions(cells, n);
    cells.pop_back();
  }
  return count;
}

static i64 run(i64 n) {
  std::vector<i64> cells;
  return completions(cells, n);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
