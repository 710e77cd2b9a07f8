// The twin of fibonacci.harn.
#include <cstdint>
#include <cstdlib>
#include <iostream>

static int64_t fib(int64_t n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static int64_t run(int64_t n) { return fib(n); }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << run(std::atoll(argv[1])) << '\n';
}
