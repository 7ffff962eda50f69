// Usage: yolo-bench-saliency [PICTURE]
//
// Prints a Markdown table of saliency's CPU time on one thread, against the same model on OpenCV.
// The contenders take turns, and each gets its median.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <functional>

#include "saliency_opencv.hpp"
#include "yolo/model.hpp"
#include "yolo/saliency.hpp"

namespace {

struct Contender {
  std::string name;
  std::function<void()> run;
  std::vector<double> times = {};

  double median() {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }
};

yolo::ImageView view_of(const cv::Mat& rgb) { return {rgb.data, rgb.cols, rgb.rows}; }

cv::Mat matrix_of(const yolo::ImageView& view, int type) {
  return {view.height, view.width, type, const_cast<std::uint8_t*>(view.pixels)};
}

double cpu_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

void race(std::vector<Contender>& contenders) {
  for (int round = 0; round < 20; ++round) {
    for (Contender& contender : contenders) {
      for (int repeat = 0; repeat < 10; ++repeat) {
        const double start = cpu_milliseconds();
        contender.run();
        contender.times.push_back(cpu_milliseconds() - start);
      }
    }
  }
}

void measure(const char* path) {
  const yolo::Image image = yolo::Image::read(path);
  cv::Mat rgb;
  cv::cvtColor(matrix_of(image, CV_8UC4), rgb, cv::COLOR_RGBA2RGB);
  const auto scaled = [&](int width, int height) {
    cv::Mat picture;
    cv::resize(rgb, picture, {width, height}, 0, 0, cv::INTER_AREA);
    return picture;
  };
  const auto ours = [](const cv::Mat& picture, int levels, const std::string& isa, bool full) {
    return [=, saliency = std::make_shared<yolo::Saliency>(yolo::SaliencyOptions{levels, 1, isa})] {
      saliency->analyse(view_of(picture));
      if (full) saliency->map();
    };
  };

  cv::setNumThreads(0);
  const cv::Mat frame = scaled(640, 480);
  OpenCvSaliency peer;
  cv::Mat full;
  const auto theirs = [&](bool ipp, bool enlarges) {
    return [&, ipp, enlarges] {
      cv::ipp::setUseIPP(ipp);  // Which is faster depends on the CPU.
      const cv::Mat& map = peer.run(frame);
      if (enlarges) cv::resize(map, full, frame.size());
    };
  };
  std::vector<Contender> contenders = {{"OpenCV " CV_VERSION, theirs(true, false)},
                                       {"OpenCV without IPP", theirs(false, false)},
                                       {"The same, with the full-size map", theirs(false, true)}};
  for (const std::string& isa : yolo::instruction_sets()) {
    if (isa != "reference") contenders.push_back({isa, ours(frame, 9, isa, false)});
  }
  contenders.push_back({"With the full-size map", ours(frame, 9, "", true)});
  contenders.push_back({"5 levels", ours(frame, 5, "", false)});
  contenders.push_back({"160x120", ours(scaled(160, 120), 9, "", false)});
  contenders.push_back({"1920x1080", ours(scaled(1920, 1080), 9, "", false)});
  contenders.push_back({"6000x4000", ours(scaled(6000, 4000), 9, "", false)});
  race(contenders);

  std::printf("| 640x480 RGB, unless stated | ms |\n|---|---|\n");
  for (Contender& contender : contenders)
    std::printf("| %s | %.2f |\n", contender.name.c_str(), contender.median());

  yolo::Saliency saliency;
  saliency.analyse(view_of(frame));
  cv::Mat correlation;
  cv::matchTemplate(matrix_of(saliency.coarse_map(), CV_8U), peer.run(frame), correlation,
                    cv::TM_CCOEFF_NORMED);
  std::printf("\nThe two maps correlate at %.3f.\n", correlation.at<float>(0));
}

}  // namespace

int main(int argc, char** argv) try {
  measure(argc > 1 ? argv[1] : YOLO_SOURCE_DIR "/weights/scenes/scene-1.jpg");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
