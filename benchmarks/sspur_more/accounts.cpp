// The twin of accounts.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

struct Account {
  i64 id, balance, moves;
};

static i64 run(i64 n) {
  std::vector<Account> accounts;
  for (i64 id = 0; id < 5000; ++id) accounts.push_back({id, 1000 + id % 700, 0});
  i64 seed = 11;
  for (i64 day = 0; day < n; ++day) {
    for (int i = 0; i < 2000; ++i) {
      seed = seed * 48271 % 2147483647;
      const i64 payer = seed % 5000, payee = seed / 5000 % 5000, amount = seed % 97;
      if (accounts[payer].balance >= amount) {
        accounts[payer].balance -= amount;
        accounts[payee].balance += amount;
        ++accounts[payer].moves;
      }
    }
    for (Account& a : accounts) a.balance += a.balance / 1000 - 1;
  }
  i64 h = 0;
  for (const Account& a : accounts) h = (h * 31 + std::llabs(a.balance) + a.moves + a.id) % 1000000007;
  return h;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
