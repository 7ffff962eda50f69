// The default saliency model on OpenCV, for pictures whose longer side is from 401 to 800.
//
// It keeps its buffers, stays in bytes while the picture is large, shares the Gabor filters' first
// pass, and looks for peaks in 16 bits.
#pragma once

#include <array>
#include <opencv2/imgproc.hpp>

class OpenCvSaliency {
 public:
  /// From RGB to bytes at a sixteenth of the size.
  const cv::Mat& run(const cv::Mat& picture) {
    halve(picture, half_);
    halve(half_, quarter_);
    make_colour_features();
    for (int level = 0; level < kDepth; ++level) {
      for (int feature = 0; level > 0 && feature < 3; ++feature)
        halve(levels_[level - 1].features[feature], levels_[level].features[feature]);
      make_angle_features(levels_[level]);
    }
    Level& last = levels_[2];
    clear(map_, last);
    clear(orientation_, last);
    add_normalised(sum_of(0, 0), map_, last, kSumFloor);
    add_normalised(sum_of(1, 2), map_, last, kSumFloor);
    for (int angle = 3; angle < 7; ++angle)
      add_normalised(sum_of(angle, angle), orientation_, last, kSumFloor);
    add_normalised(orientation_, map_, last, kSumFloor);
    cv::normalize(map_, bytes_, 255, 0, cv::NORM_INF, CV_8U);
    return bytes_;
  }

 private:
  static constexpr int kDepth = 7;
  static constexpr double kFeatureFloor = 2;
  static constexpr double kSumFloor = 1.0 / 16;
  static constexpr int kBorder = cv::BORDER_REPLICATE;

  struct Level {
    std::array<cv::Mat, 7> features;
    std::array<cv::Mat, 8> work;
    std::array<cv::Mat, 2> padded, enlarged;
    cv::Mat contrast, sum, shorts, bytes, around, mask, peaks;
  };

  static void halve(const cv::Mat& from, cv::Mat& to) { cv::pyrDown(from, to, {}, kBorder); }
  static void clear(cv::Mat& map, const Level& level) {
    map = cv::Mat::zeros(level.features[0].size(), CV_32F);
  }

  void make_colour_features() {
    auto& [r, g, b, first, second, third, inverse, most] = levels_[0].work;
    auto& features = levels_[0].features;
    cv::split(quarter_, planes_.data());
    planes_[0].convertTo(r, CV_32F);
    planes_[1].convertTo(g, CV_32F);
    planes_[2].convertTo(b, CV_32F);
    cv::add(r, g, first);
    cv::addWeighted(first, 1.0 / 3, b, 1.0 / 3, 0, features[0]);
    cv::max(features[0], 0.01, inverse);
    cv::divide(32, inverse, inverse);
    features[0].convertTo(most, -1, 4, -0.4 * cv::norm(features[0], cv::NORM_INF));
    cv::threshold(most, most, 0, 0, cv::THRESH_TOZERO);
    most.convertTo(least_, -1, -1);
    const auto finish = [this](cv::Mat& hue, const cv::Mat& limit, const cv::Mat& scale,
                               cv::Mat& to) {
      cv::min(hue, limit, hue);
      cv::max(hue, least_, hue);
      cv::multiply(hue, scale, to, 1.5);
    };
    // A primary's excess over the other two is 1.5 times its excess over the intensity.
    const auto excess = [](const cv::Mat& over, const cv::Mat& under, cv::Mat& to) {
      cv::subtract(over, under, to);
      cv::threshold(to, to, 0, 0, cv::THRESH_TOZERO);
    };
    excess(r, features[0], first);
    excess(g, features[0], second);
    cv::subtract(first, second, first);
    finish(first, most, inverse, features[1]);
    excess(b, features[0], first);
    cv::min(r, g, third);
    excess(third, b, second);
    cv::scaleAdd(second, -1 / 1.5, first, first);
    finish(first, most, inverse, features[2]);
  }

  static void make_angle_features(Level& level) {
    using Taps = cv::Matx<float, 1, 9>;
    const Taps smooth = Taps(1, 2, 4, 6, 6, 6, 4, 2, 1) * (1.0F / 32);
    const Taps even = Taps(1, 0, -4, 0, 6, 0, -4, 0, 1) * (1.0F / 16);
    const Taps odd = Taps(0, 2, 0, -6, 0, 6, 0, -2, 0) * (1.0F / 16);
    const auto filter = [](const cv::Mat& from, const auto& taps, cv::Mat& to) {
      cv::filter2D(from, to, -1, taps, {-1, -1}, 0, kBorder);
    };
    auto& [s, e, o, ee, oo, eo, oe, spare] = level.work;
    filter(level.features[0], smooth.t(), s);
    filter(level.features[0], even.t(), e);
    filter(level.features[0], odd.t(), o);
    filter(e, smooth, ee);
    filter(o, smooth, oo);
    cv::magnitude(ee, oo, level.features[3]);
    filter(s, even, ee);
    filter(s, odd, oo);
    cv::magnitude(ee, oo, level.features[5]);
    filter(e, even * 0.5F, ee);
    filter(o, odd * 0.5F, oo);
    filter(e, odd * 0.5F, eo);
    filter(o, even * 0.5F, oe);
    cv::subtract(ee, oo, s);
    cv::add(oe, eo, spare);
    cv::magnitude(s, spare, level.features[4]);
    cv::add(ee, oo, s);
    cv::subtract(oe, eo, spare);
    cv::magnitude(s, spare, level.features[6]);
  }

  // The map is not negative.
  static void add_normalised(const cv::Mat& map, cv::Mat& sum, Level& level, double floor) {
    constexpr double kTop = 30000;
    const double top = cv::norm(map, cv::NORM_INF);
    if (top == 0) return;
    map.convertTo(level.shorts, CV_16S, kTop / top);
    cv::dilate(level.shorts, level.around, {});
    cv::max(level.around, kTop / 10, level.around);
    cv::compare(level.shorts, level.around, level.mask, cv::CMP_GE);
    const int count = cv::countNonZero(level.mask);
    level.shorts.convertTo(level.bytes, CV_8U, 255 / kTop);  // A masked sum is slower than this.
    cv::bitwise_and(level.bytes, level.mask, level.bytes);
    const double others = count > 1 ? (cv::sum(level.bytes)[0] / 255 - 1) / (count - 1) : 0;
    cv::scaleAdd(map, (1 - others) * (1 - others) / std::max(top, floor), sum, sum);
  }

  const cv::Mat& sum_of(int first_feature, int last_feature) {
    for (int centre = 0; centre < 3; ++centre) {
      Level& level = levels_[centre];
      centre == 0 ? clear(level.sum, level) : halve(levels_[centre - 1].sum, level.sum);
      for (int feature = first_feature; feature <= last_feature; ++feature) {
        for (const int gap : {3, 4}) add_contrast(level, levels_[centre + gap], feature, gap);
      }
    }
    return levels_[2].sum;
  }

  // `resize` centres a sample on its pixels and `pyrDown` on the first of them, hence the offset.
  static void add_contrast(Level& level, const Level& surround, int feature, int gap) {
    const cv::Mat& centre = level.features[feature];
    const int factor = 1 << gap;
    cv::Mat& padded = level.padded[gap - 3];
    cv::Mat& enlarged = level.enlarged[gap - 3];
    cv::copyMakeBorder(surround.features[feature], padded, 0, 1, 0, 1, kBorder);
    cv::resize(padded, enlarged, {}, factor, factor);
    const cv::Mat around = enlarged(cv::Rect({factor / 2, factor / 2}, centre.size()));
    if (feature >= 3) {
      cv::absdiff(centre, around, level.contrast);
      return add_normalised(level.contrast, level.sum, level, kFeatureFloor);
    }
    cv::subtract(centre, around, level.contrast);
    const double range = std::max(cv::norm(level.contrast, cv::NORM_INF), kFeatureFloor);
    cv::threshold(level.contrast, level.peaks, 0, 0, cv::THRESH_TOZERO);
    add_normalised(level.peaks, level.sum, level, range);
    cv::subtract(level.peaks, level.contrast, level.peaks);
    add_normalised(level.peaks, level.sum, level, range);
  }

  std::array<Level, kDepth> levels_;
  std::array<cv::Mat, 3> planes_;
  cv::Mat half_, quarter_, least_, orientation_, map_, bytes_;
};
