// Prints a Markdown table of the enhancement filters' times on one thread, against OpenCV's.
//
// Usage: yolo-bench-filters PICTURE [ISA]
//
// The two take turns, and each gets its least CPU time. OpenCV keeps its buffers between frames,
// works in bytes or float32, and where it would take many passes has one loop, built for this CPU.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <numeric>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "yolo/yolo.hpp"

namespace {

std::uint8_t to_level(double value) {
  return static_cast<std::uint8_t>(std::clamp(value + 1e-9, 0.0, 255.0));
}

cv::Mat make_table(const std::function<double(int)>& function) {
  cv::Mat table(1, 256, CV_8U);
  for (int level = 0; level < 256; ++level) table.data[level] = to_level(function(level));
  return table;
}

cv::Mat gamma_table(double gamma, double gain = 1) {
  return make_table([&](int v) { return 255 * std::pow(to_level(v * gain) / 255.0, gamma); });
}

cv::Mat histogram(const cv::Mat& plane, int bins, float end) {
  const float range[] = {0, end};
  const float* ranges = range;
  const int channel = 0;
  cv::Mat counts;
  cv::calcHist(&plane, 1, &channel, cv::noArray(), counts, 1, &bins, &ranges);
  return counts;
}

int bin_at(const float* counts, double place) {
  int bin = 0;
  while ((place -= counts[bin]) >= 0) ++bin;
  return bin;
}

class OpenCvFilters {
 public:
  void apply(yolo::Filter filter, const cv::Mat& image, cv::Mat& output) {
    if (filter == yolo::Filter::kGc) return cv::LUT(image, gamma_table(1.2), output);
    if (filter == yolo::Filter::kRghs) return rghs(image, output);
    cv::split(image, planes_);
    if (filter == yolo::Filter::kRows) return rows(image, output);
    for (int channel = 0; channel < 3; ++channel) {
      cv::Mat& plane = planes_[channel];
      if (filter == yolo::Filter::kGcClahe) cv::LUT(plane, gamma_table(1.2), plane);
      if (filter == yolo::Filter::kRestoredGcClahe) {
        const double gain = channel == 0 ? 1 : (channel == 1 ? 100 : 127.5) / cv::mean(plane)[0];
        cv::LUT(plane, gamma_table(1.6, gain), plane);
      }
      clahe_->apply(plane, plane);
    }
    cv::merge(planes_, 3, output);
  }

 private:
  void rows(const cv::Mat& image, cv::Mat& output) {
    const cv::Mat window = cv::Mat::ones(9, 9, CV_8U);
    cv::min(planes_[0], planes_[1], least_);
    cv::min(least_, planes_[2], least_);
    cv::erode(least_, dark_, window);
    cv::Point brightest;
    cv::minMaxLoc(dark_, nullptr, nullptr, nullptr, &brightest);
    const cv::Vec3f light = image.at<cv::Vec3b>(brightest);

    // The means of the channels and transmission, and then of their products.
    for (int channel = 0; channel < 3; ++channel) planes_[channel].convertTo(x_[channel], CV_32F);
    product_.create(image.size(), CV_32F);
    const auto count = static_cast<int>(image.total());
    const float* x[] = {x_[0].ptr<float>(), x_[1].ptr<float>(), x_[2].ptr<float>()};
    auto* rough = product_.ptr<float>();
    for (int i = 0; i < count; ++i) {
      const float least = std::min({x[0][i] * light[0], x[1][i] * light[1], x[2][i] * light[2]});
      rough[i] = std::clamp(1 - least * (1.0F / 65025), 0.1F, 0.9F);
    }
    cv::dilate(product_, x_[3], window);
    const cv::Size box(101, 101);
    int moment = 0;
    for (const cv::Mat& plane : planes_) cv::boxFilter(plane, means_[moment++], CV_32F, box);
    cv::blur(x_[3], means_[moment++], box);
    for (int a = 0; a < 3; ++a) {
      for (int b = a; b < 4; ++b) {
        cv::multiply(x_[a], x_[b], product_);
        cv::blur(product_, means_[moment++], box);
      }
    }

    float* m[13];
    for (int index = 0; index < 13; ++index) m[index] = means_[index].ptr<float>();
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      constexpr float kEpsilon = 0.001F * 65025;
      const float r = m[0][i], g = m[1][i], b = m[2][i], t = m[3][i];
      const float rr = m[4][i] - r * r + kEpsilon, rg = m[5][i] - r * g, rb = m[6][i] - r * b;
      const float gg = m[8][i] - g * g + kEpsilon, gb = m[9][i] - g * b;
      const float bb = m[11][i] - b * b + kEpsilon;
      const float rt = m[7][i] - r * t, gt = m[10][i] - g * t, bt = m[12][i] - b * t;
      const float irr = gg * bb - gb * gb, irg = gb * rb - rg * bb, irb = rg * gb - gg * rb;
      const float igg = rr * bb - rb * rb, igb = rb * rg - rr * gb, ibb = rr * gg - rg * rg;
      const float scale = 1 / (irr * rr + irg * rg + irb * rb);
      m[0][i] = (irr * rt + irg * gt + irb * bt) * scale;
      m[1][i] = (irg * rt + igg * gt + igb * bt) * scale;
      m[2][i] = (irb * rt + igb * gt + ibb * bt) * scale;
      m[3][i] = t - m[0][i] * r - m[1][i] * g - m[2][i] * b;
    }
    for (int index = 0; index < 4; ++index) cv::blur(means_[index], means_[4 + index], box);

    std::uint8_t* scene[] = {planes_[0].data, planes_[1].data, planes_[2].data};
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const float t = m[4][i] * x[0][i] + m[5][i] * x[1][i] + m[6][i] * x[2][i] + m[7][i];
      const float gain = 1 / std::min(std::max(t, 0.1F), 0.9F);
      for (int channel = 0; channel < 3; ++channel) {
        const float level = (x[channel][i] - light.val[channel]) * gain + light.val[channel];
        scene[channel][i] = std::min(std::max(static_cast<int>(level), 0), 255);
      }
    }
    cv::merge(planes_, 3, output);
  }

  static cv::Mat stretch_table(const cv::Mat& plane, int channel) {
    const cv::Mat raw = histogram(plane, 256, 256);
    const auto total = static_cast<double>(plane.total());
    const double gain = channel == 0 ? 1 : 127.5 / cv::mean(plane)[0];
    std::array<float, 256> counts{};
    for (int v = 0; v < 256; ++v) counts[to_level(v * gain)] += raw.at<float>(v);
    const auto mode = std::max_element(counts.begin(), counts.end()) - counts.begin();
    const double below = std::accumulate(counts.begin(), counts.begin() + mode, 0.0);
    const double low = bin_at(counts.data(), std::floor(0.001 * below));
    const double high =
        bin_at(counts.data(), total - std::max(std::floor(0.001 * (total - below)), 1.0));
    const double floor = std::min(0.345 * static_cast<double>(mode), low);
    const double left = std::pow(std::array{0.83, 0.95, 0.97}[channel], 4);
    const double ceiling = std::min(high / ((channel == 0 ? 1.1 : 0.9) * left), 255.0);
    return make_table([&](int v) {
      return (to_level(v * gain) - low) * (ceiling - floor) / std::max(high - low, 1.0) + floor;
    });
  }

  void rghs(const cv::Mat& image, cv::Mat& output) {
    cv::split(image, planes_);
    for (int channel = 0; channel < 3; ++channel)
      cv::LUT(planes_[channel], stretch_table(planes_[channel], channel), planes_[channel]);
    cv::merge(planes_, 3, output);
    cv::bilateralFilter(output, smooth_, 5, 25, 25);
    smooth_.convertTo(floats_, CV_32F, 1.0 / 255);
    cv::cvtColor(floats_, lab_, cv::COLOR_RGB2Lab);

    constexpr int kBins = 10100;
    const cv::Mat counts = histogram(lab_, kBins, 101);
    const auto total = static_cast<double>(image.total());
    const float low = static_cast<float>(bin_at(counts.ptr<float>(), total * 0.001)) / 100;
    const float high = static_cast<float>(bin_at(counts.ptr<float>(), total * 0.999)) / 100;
    const float gain = 100 / std::max(high - low, 0.01F);
    const auto stretch = [](float x) {
      const float z = 0.26236426F * (1 - std::abs(x) / 128);  // log(1.3)
      return x * (1 + z * (1 + z * (0.5F + z * (1.0F / 6 + z * (1.0F / 24)))));
    };
    auto* lab = lab_.ptr<float>();
    for (const float* end = lab + 3 * image.total(); lab != end; lab += 3) {
      lab[0] = std::min(std::max((lab[0] - low) * gain, 0.0F), 100.0F);
      lab[1] = stretch(lab[1]);
      lab[2] = stretch(lab[2]);
    }
    cv::cvtColor(lab_, floats_, cv::COLOR_Lab2RGB);
    floats_.convertTo(output, CV_8U, 255);
  }

  cv::Ptr<cv::CLAHE> clahe_ = cv::createCLAHE(4, {8, 8});
  cv::Mat planes_[3];
  cv::Mat x_[4];
  cv::Mat means_[13];
  cv::Mat least_, dark_, product_, smooth_, floats_, lab_;
};

/// The least milliseconds of each, over turns that take about a second in all.
std::array<double, 2> race(const std::array<std::function<void()>, 2>& runners) {
  std::array<double, 2> best = {HUGE_VAL, HUGE_VAL};
  const std::clock_t end = std::clock() + CLOCKS_PER_SEC;
  for (int turn = 0; turn < 4 || std::clock() < end; ++turn) {
    for (int index = 0; index < 2; ++index) {
      const std::clock_t start = std::clock();
      runners[index]();
      best[index] = std::min(best[index], 1e3 * (std::clock() - start) / CLOCKS_PER_SEC);
    }
  }
  return best;
}

void compare(const cv::Mat& image, yolo::Enhancer& enhancer) {
  cv::Mat ours(image.size(), CV_8UC3);
  cv::Mat theirs;
  OpenCvFilters opencv;
  for (const yolo::Filter filter : yolo::kFilters) {
    const auto times = race({[&] {
                               enhancer.apply({image.data, image.cols, image.rows},
                                              {ours.data, image.cols, image.rows}, {filter});
                             },
                             [&] { opencv.apply(filter, image, theirs); }});
    cv::absdiff(ours, theirs, theirs);
    const double apart = cv::countNonZero(theirs.reshape(1) > 1) / (3.0 * image.total());
    std::printf("| `%s` | %dx%d | %.2f | %.2f | %.1f | %.0f | %.3f%% |\n",
                yolo::filter_name(filter), image.cols, image.rows, times[0], times[1],
                times[1] / times[0], cv::norm(theirs, cv::NORM_INF), 100 * apart);
  }
  const auto copies = race({[&] { image.copyTo(ours); }, [&] { image.copyTo(theirs); }});
  std::printf("| A copy | %dx%d | %.2f | | | | |\n", image.cols, image.rows, copies[0]);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw yolo::Error("usage: yolo-bench-filters PICTURE [ISA]");
  yolo::Image picture = yolo::Image::read(argv[1]);
  cv::Mat rgb;
  cv::cvtColor(cv::Mat(picture.height(), picture.width(), CV_8UC4, picture.pixel(0, 0)), rgb,
               cv::COLOR_RGBA2RGB);
  cv::setNumThreads(1);
  yolo::Enhancer enhancer(1, argc == 3 ? argv[2] : "");
  std::printf(
      "| Filter | Size | ms | OpenCV %s, ms | Ratio | Most levels apart | Over one |\n"
      "|---|---|---|---|---|---|---|\n",
      CV_VERSION);
  for (const cv::Size size : {cv::Size(960, 540), cv::Size(1920, 1080)}) {
    cv::Mat image;
    cv::resize(rgb, image, size, 0, 0, cv::INTER_AREA);
    compare(image, enhancer);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
