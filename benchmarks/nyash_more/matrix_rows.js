// expected output: trace 108509
// The twin of matrix_rows.nyash.
"use strict";

function filled(n, step) {
  const rows = [];
  for (let i = 0; i < n; ++i) {
    const row = [];
    for (let j = 0; j < n; ++j) row.push((i * step + j) % 17);
    rows.push(row);
  }
  return rows;
}

function product(a, b) {
  const n = a.length, rows = [];
  for (let i = 0; i < n; ++i) {
    const row = [];
    for (let j = 0; j < n; ++j) {
      let sum = 0;
      for (let k = 0; k < n; ++k) sum += a[i][k] * b[k][j];
      row.push(sum % 1009);
    }
    rows.push(row);
  }
  return rows;
}

let a = filled(200, 3), trace = 0;
const b = filled(200, 5);
for (let round = 0; round < 30; ++round) a = product(a, b);
for (let i = 0; i < 200; ++i) trace += a[i][i];
console.log(`trace ${trace}`);
