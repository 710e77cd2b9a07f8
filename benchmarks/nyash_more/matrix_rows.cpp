// expected output: trace 108509
// The twin of matrix_rows.nyash.
#include <cstdio>
#include <vector>

using Matrix = std::vector<std::vector<long>>;

static Matrix filled(long n, long step) {
    Matrix rows(n);
    for (long i = 0; i < n; ++i) {
        for (long j = 0; j < n; ++j) rows[i].push_back((i * step + j) % 17);
    }
    return rows;
}

static Matrix product(const Matrix& a, const Matrix& b) {
    const long n = a.size();
    Matrix rows(n);
    for (long i = 0; i < n; ++i) {
        for (long j = 0; j < n; ++j) {
            long sum = 0;
            for (long k = 0; k < n; ++k) sum += a[i][k] * b[k][j];
            rows[i].push_back(sum % 1009);
        }
    }
    return rows;
}

int main() {
    Matrix a = filled(200, 3);
    const Matrix b = filled(200, 5);
    long trace = 0;
    for (int round = 0; round < 30; ++round) a = product(a, b);
    for (int i = 0; i < 200; ++i) trace += a[i][i];
    std::printf("trace %ld\n", trace);
}
