// expected output: pairs 6000833
// The twin of pair_sums.nyash.
"use strict";

let seed = 41, pairs = 0;
for (let round = 0; round < 60; ++round) {
  const seen = new Map();
  for (let i = 0; i < 100000; ++i) {
    seed = (seed * 48271) % 2147483647;
    const number = (seed % 50000) * 7;
    pairs += seen.get(350000 - number) ?? 0;
    seen.set(number, (seen.get(number) ?? 0) + 1);
  }
}
console.log(`pairs ${pairs}`);
