#include "measure/run_clock.hpp"

#include <future>
#include <thread>

namespace yolo {

double RunClock::now() const {
  return origin_.count() + Seconds(std::chrono::steady_clock::now() - start_).count();
}

void RunClock::sleep(double seconds) const { std::this_thread::sleep_for(Seconds(seconds)); }

void RunClock::tick_during(double interval, const std::function<void()>& tick,
                           const std::function<void()>& action) const {
  std::future<void> ticker;
  {
    std::promise<void> running;  // Its end, by an exception too, stops the ticker.
    ticker = std::async(std::launch::async, [&, ended = running.get_future()] {
      do {
        tick();
      } while (ended.wait_for(Seconds(interval)) == std::future_status::timeout);
    });
    action();
  }
  ticker.get();
}

}  // namespace yolo
