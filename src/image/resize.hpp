// From a picture to a network's input, with the same bits on every machine.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "yolo/image.hpp"
#include "yolo/tensor.hpp"

namespace yolo {

enum class Fit {
  kStretch,
  kLetterbox,  ///< All of the picture, on grey.
  kCrop,       ///< The middle of it, as Darknet's classifiers take.
};

/// The size that a picture is scaled to, before it is centred on the network's input.
Size scaled_size(Size image, Size network, Fit fit);

/// Where the first output's top left corner lies in a picture, and how many pixels an output spans.
struct Sampling {
  double left;
  double top;
  double step_x;
  double step_y;
};

/// Keeps its tables and buffers from one picture to the next.
class Resizer {
 public:
  Resizer();

  /// Writes `shape.count()` values from 0 to 1, in row, column, channel order: RGB, or grey.
  void resize(ImageView image, Fit fit, Resize method, const Shape& shape, float* output);

  /// The same, in RGB, for any part of a picture: bilinear between the pixels' centres, and black
  /// outside. It rounds to whole 255ths, which an 8-bit network then takes without loss.
  void sample(ImageView image, const Sampling& where, Size size, float* output);

 private:
  // An output is a weighted sum of the inputs from `first` to `last`. If those are one and the
  // same, `last_weight` is 0.
  struct Taps {
    int first;
    int last;
    float first_weight;
    float last_weight;
  };
  struct Axis {
    int border = 0;          // Outputs of a letterbox that come before the picture.
    std::vector<Taps> taps;  // For each output in the picture.
    float inner_weight = 0;  // Of any input between a first and a last.

    void plan(int source, int scaled, int outputs, Fit fit, Resize method, bool vertical);
    void plan(int source, double start, double step, int outputs);
  };
  struct Line {
    int y;
    std::vector<float> values;
  };

  static Taps bilinear(int source, int scaled, int at, bool darkens_last);
  static Taps area(int source, int scaled, int at);

  void blend_lines(const ImageView& image, Taps taps, int channels, float* to);
  const float* scaled_line(const ImageView& image, int y, int channels);
  template <int Channels, class Read>
  void scale_line(const std::uint8_t* pixels, int pixel_bytes, float* to, Read read) const;

  std::array<float, 256> levels_{};
  Axis across_;
  Axis down_;
  std::array<Line, 2> lines_{};  // Source rows scaled across; neighbouring outputs share them.
};

}  // namespace yolo
