// The twin of bouncing_balls.ssp, without its checks.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using i64 = std::int64_t;

struct Ball {
  double x, y, dx, dy;
};

static Ball moved(const Ball& ball) {
  const double x = ball.x + ball.dx * 0.01, y = ball.y + ball.dy * 0.01;
  return {x, y, x < 0.0 || x > 100.0 ? -ball.dx : ball.dx, y < 0.0 ? -ball.dy : ball.dy - 0.098};
}

static i64 run(i64 n) {
  std::vector<Ball> balls;
  for (int i = 0; i < 2000; ++i) balls.push_back({double(i % 100), double(10 + i % 37), double(i % 13 - 6), 0.0});
  for (i64 step = 0; step < n; ++step) {
    for (Ball& ball : balls) ball = moved(ball);
  }
  i64 count = 0;
  for (const Ball& ball : balls) count += ball.y > 12.0 && ball.x < 50.0;
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::printf("%lld\n", static_cast<long long>(run(std::atoll(argv[1]))));
}
