// The twin of clusters.ssp, without its checks.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

struct Point {
  double x, y;
};

static i64 nearest(const std::vector<Point>& centres, Point p) {
  i64 best = 0;
  double least = 1e9;
  for (i64 i = 0; i < i64(centres.size()); ++i) {
    const double dx = centres[i].x - p.x, dy = centres[i].y - p.y;
    if (dx * dx + dy * dy < least) {
      least = dx * dx + dy * dy;
      best = i;
    }
  }
  return best;
}

static i64 run(i64 n) {
  std::vector<Point> points;
  for (i64 i = 0; i < 20000; ++i) points.push_back({double(i * 7919 % 1009), double(i * i % 997)});
  std::vector<Point> centres(points.begin(), points.begin() + 16);
  i64 checksum = 0;
  for (i64 round = 0; round < n; ++round) {
    std::vector<Point> sums(16);
    std::vector<i64> counts(16);
    for (Point p : points) {
      const i64 k = nearest(centres, p);
      sums[k] = {sums[k].x + p.x, sums[k].y + p.y};
      ++counts[k];
    }
    for (int k = 0; k < 16; ++k) {
      const double count = std::max<i64>(counts[k], 1);
      centres[k] = {sums[k].x / count, sums[k].y / count};
      checksum = (checksum * 31 + counts[k]) % 1000000007;
    }
  }
  return checksum;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
