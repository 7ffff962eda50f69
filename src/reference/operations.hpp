// The operations that are the same on floats and on integers.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdlib>
#include <limits>

#include "graph/graph.hpp"
#include "reference/planes.hpp"

namespace yolo::reference {

template <class Number>
struct Operations {
  using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  const Graph& graph;
  const Layer& layer;
  const Number* const* inputs;
  Planes<Number> output;
  Planes<const Number> first = input(0);

  Planes<const Number> input(std::size_t index) const {
    return {inputs[index], graph.shape_of(layer.inputs[index])};
  }

  // A row of outputs is the filters times a matrix that has each output's window as a column.
  template <class Bias>
  void convolve(const Convolution& conv, const Number* all_weights, const Bias& bias) const {
    const Window& window = conv.window;
    const int channels = first.shape.channels / conv.groups;
    const int filters = conv.filters / conv.groups;
    const int taps = window.y.size * window.x.size;
    const Eigen::Map<const Matrix> weights(all_weights, conv.filters,
                                           Eigen::Index{channels} * taps);
    Matrix windows(weights.cols(), output.shape.width);
    Matrix sums;
    for (int group = 0; group < conv.groups; ++group) {
      const int first_filter = group * filters;
      for (int y = 0; y < output.shape.height; ++y) {
        Planes<Number>{windows.data(), {channels, taps, output.shape.width}}.fill(
            [&](int channel, int tap, int x) {
              const int from_y = tap_position(window.y, y, tap / window.x.size);
              const int from_x = tap_position(window.x, x, tap % window.x.size);
              const Number value = first.padded(group * channels + channel, from_y, from_x);
              return !conv.binary ? value : value > 0 ? 1 : -1;
            });
        sums.noalias() = weights.middleRows(first_filter, filters) * windows;
        for (int filter = first_filter; filter < first_filter + filters; ++filter) {
          for (int x = 0; x < output.shape.width; ++x) {
            output(filter, y, x) = sums(filter - first_filter, x) + bias[filter];
          }
        }
      }
    }
  }

  void sum_channels() const {
    const auto pixels = static_cast<Eigen::Index>(first.shape.pixels());
    Eigen::Map<Matrix>(output.data, first.shape.channels, 1) =
        Eigen::Map<const Matrix>(first.data, first.shape.channels, pixels).rowwise().sum();
  }

  /// Sets each output that input `index` overlaps to `combine(channel, output, input)`. Where the
  /// sizes differ, the larger tensor takes part with every n-th row and column.
  template <class Combine>
  void overlay(std::size_t index, const Combine& combine) const {
    const Planes<const Number> source = input(index);
    const int source_step = std::max(source.shape.width / output.shape.width, 1);
    const int step = std::max(output.shape.width / source.shape.width, 1);
    output.fill([&](int channel, int y, int x) {
      const int from_y = y / step * source_step;
      const int from_x = x / step * source_step;
      const bool overlaps = channel < source.shape.channels && y % step == 0 && x % step == 0 &&
                            source.contains(from_y, from_x);
      const Number value = output(channel, y, x);
      return overlaps ? combine(channel, value, source(channel, from_y, from_x)) : value;
    });
  }

  void resample(const Upsample& upsample, Number scale) const {
    const int stride = std::abs(upsample.stride);
    output.fill([&](int channel, int y, int x) {
      if (upsample.stride > 0) return scale * first(channel, y / stride, x / stride);
      Number sum = 0;
      for (int at = 0; at < stride * stride; ++at) {
        sum += first(channel, y * stride + at / stride, x * stride + at % stride);
      }
      return scale * sum;
    });
  }

  void operator()(const MaxPool& pool) const {
    output.fill([&](int channel, int y, int x) {
      Number largest = std::numeric_limits<Number>::lowest();
      first.for_window(pool.window, channel, y, x, [&](int /*tap_y*/, int /*tap_x*/, Number value) {
        largest = std::max(largest, value);
      });
      return largest;
    });
  }

  void operator()(const ChannelMax& pool) const {
    output.fill([&](int channel, int y, int x) {
      Number largest = first(channel, y, x);
      for (int from = channel; from < first.shape.channels; from += pool.channels)
        largest = std::max(largest, first(from, y, x));
      return largest;
    });
  }

  void operator()(const Route& route) const {
    Number* to = output.data;
    for (std::size_t index = 0; index < layer.inputs.size(); ++index) {
      const std::size_t count = input(index).shape.count() / route.groups;
      to = std::copy_n(inputs[index] + count * route.group, count, to);
    }
  }

  void operator()(const Multiply& /*multiply*/) const {
    const Planes<const Number> source = input(1);
    const Shape& shape = first.shape;
    output.fill([&](int channel, int y, int x) {
      return source(channel, y, x) *
             first(channel % shape.channels, y % shape.height, x % shape.width);
    });
  }

  void operator()(const Reorg& reorg) const {
    const int stride = reorg.stride;
    if (reorg.kind == Reorg::Kind::kDepthToSpace) {
      output.fill([&](int channel, int y, int x) {
        const int block = y % stride * stride + x % stride;
        return first(block * output.shape.channels + channel, y / stride, x / stride);
      });
      return;
    }
    Planes<const Number> from = first;
    Planes<Number> to = output;
    if (reorg.kind == Reorg::Kind::kYolov2) {  // The same move, on the buffers under other shapes.
      to.shape = first.shape;
      from.shape = {to.shape.channels / (stride * stride), to.shape.height * stride,
                    to.shape.width * stride};
    }
    to.fill([&](int channel, int y, int x) {
      const int block = channel / from.shape.channels;
      return from(channel % from.shape.channels, y * stride + block / stride,
                  x * stride + block % stride);
    });
  }

  void operator()(const Positive& /*positive*/) const {
    output.fill([&](int channel, int y, int x) { return Number(first(channel, y, x) > 0); });
  }

  void operator()(const Identity& /*identity*/) const {
    std::copy_n(first.data, first.shape.count(), output.data);
  }
};

}  // namespace yolo::reference
