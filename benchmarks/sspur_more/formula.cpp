// The twin of formula.ssp, without its checks.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

using i64 = std::int64_t;

struct Term {
  enum { Number, Variable, Sum, Product, Larger } kind;
  i64 value;
  std::unique_ptr<Term> left, right;
};

static std::unique_ptr<Term> grown(int depth, i64 seed) {
  if (depth == 0) return std::make_unique<Term>(Term{seed % 3 == 0 ? Term::Variable : Term::Number, seed % 100});
  auto left = grown(depth - 1, seed * 48271 % 2147483647), right = grown(depth - 1, seed * 16807 % 2147483647);
  const auto kind = seed % 3 == 0 ? Term::Sum : seed % 3 == 1 ? Term::Product : Term::Larger;
  return std::make_unique<Term>(Term{kind, 0, std::move(left), std::move(right)});
}

static i64 worth(const Term& term, i64 x) {
  switch (term.kind) {
    case Term::Number: return term.value;
    case Term::Variable: return x;
    case Term::Sum: return (worth(*term.left, x) + worth(*term.right, x)) % 1000003;
    case Term::Product: return worth(*term.left, x) * worth(*term.right, x) % 1000003;
    default: return std::max(worth(*term.left, x), worth(*term.right, x));
  }
}

static i64 run(i64 n) {
  const auto term = grown(12, 77);
  i64 total = 0;
  for (i64 x = 0; x < n; ++x) total += worth(*term, x);
  return total;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
