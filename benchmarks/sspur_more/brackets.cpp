// The twin of brackets.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using i64 = std::int64_t;

static std::string written(int length) {
  std::string text;
  i64 seed = 9;
  for (int i = 0; i < length; ++i) {
    seed = seed * 48271 % 2147483647;
    text += "([)]x("[seed / 5 % 6];
  }
  return text;
}

static i64 score(const std::string& text, i64 start) {
  std::vector<i64> open;
  i64 total = 0;
  for (i64 i = start; i < i64(text.size()); ++i) {
    const i64 mark = text[i];
    if (mark == '(' || mark == '[') {
      open.push_back(mark);
    } else if (mark != 'x' && !open.empty()) {
      if ((open.back() == '(') == (mark == ')')) total += open.size();
      open.pop_back();
    }
  }
  return total;
}

static i64 run(i64 n) {
  const std::string text = written(200000);
  i64 total = 0;
  for (i64 start = 0; start < n; ++start) total += score(text, start);
  return total;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
