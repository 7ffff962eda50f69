// What the runtime and the kernels say to each other: plain data, because the two are compiled for
// different instruction sets.
//
// A kernel computes a vector of output channels at a time. The few vectors that one register tile
// spans are a strip. Along the sum, operands come in 32-bit words: one float, or as many integers
// as one lane of a dot-product instruction takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/window.hpp"
#include "kernels/costs.hpp"

namespace yolo {

/// A tensor in row, column, channel order. It may be some of the channels of a wider one.
struct View {
  std::byte* data;
  int channels;
  int height;
  int width;
  std::ptrdiff_t pitch;  ///< Bytes from one pixel to the next.
  int row_mask = -1;     ///< In a ring of a few rows, row y lies at `y & row_mask`.
};

/// Kernels may read this far past their operands and weights, all of which the runtime allocates.
constexpr std::size_t kReadAheadBytes = 64;

struct Range {
  int begin;
  int end;
};

/// One thread's share of an operation.
struct Task {
  View input;
  View other;  ///< The second operand, or a convolution's residual.
  View output;
  Range blocks;  ///< Output rows; for Winograd, tiles.
  Range strips;
  std::byte* scratch;
};

/// An activation that has vector code.
struct Curve {
  enum class Kind { kRamp, kLogistic, kSwish, kMish, kPrelu };
  Kind kind;
  float slope;  ///< A ramp is min(max(x, slope * x), ceiling).
  float ceiling;
};

/// Tensors hold an 8-bit integer with this added, since x86 multiplies unsigned bytes by signed.
constexpr int kByteOffset = 128;

/// With this shift, a byte and all that is rounded away from it fit in 32 bits.
constexpr int kNarrowShift = 23;
constexpr int kTableSegmentBits = 6;

/// What takes one vector of integer sums to outputs.
template <class Lanes>
struct ChannelConstants {
  Lanes bias;        ///< With the inputs' zero points folded in.
  Lanes lowest_sum;  ///< Sums beyond these give the same outputs as these.
  Lanes highest_sum;
  Lanes multiplier;
  Lanes negative_multiplier;
  Lanes table_multiplier;
  Lanes lowest;  ///< Of outputs, before `zero` is added.
  Lanes highest;
  Lanes zero;  ///< As tensors hold it.
};

struct Rescaling {
  bool narrow;  ///< Bytes at kNarrowShift without a table, where the bounded sums never saturate.
  int shift;
  const std::int16_t* table;  ///< Or none.
  int table_shift;
};

/// What becomes of a finished sum, in this order.
struct Epilogue {
  bool pool;  ///< The maximum of 2x2 sums stands for them all.
  /// For each vector of output channels, its float biases or its ChannelConstants.
  const std::byte* constants;

  // For floats.
  Curve curve;
  std::ptrdiff_t slopes;  ///< Bytes from a channel's bias to its PReLU's slope.
  bool residual;          ///< The task's `other` is added...
  Curve second_curve;     ///< ...and this ramp applied.

  // For integers.
  Rescaling rescaling;
};

/// A run of operands, counted from a window's first.
struct Span {
  std::ptrdiff_t offset;  ///< In bytes.
  int words;
};

/// Spans whose weights fit in cache together, and are summed without leaving the registers.
struct Pass {
  const Span* spans;
  int span_count;
  int words;
};

/// A padded copy of the input rows that a task reads, at the start of its scratch.
struct Band {
  int width;  ///< In pixels; 0 if the input is read where it lies.
  std::ptrdiff_t pitch;
};

/// The planes that Winograd keeps in scratch: 36 of operands, 36 of sums, and perhaps of weights.
struct TilePlanes {
  std::ptrdiff_t operand_pitch;  ///< Bytes from one tile to the next.
  std::ptrdiff_t operand_plane;
  std::ptrdiff_t sum_plane;
};

struct ConvolutionJob {
  Window window;
  int height;  ///< Of the output before pooling.
  int width;
  const std::byte* weights;  ///< In the order that the kernel reads them.
  int strip_vectors;
  int panel_vectors;         ///< What one register tile spans; only Winograd has wider strips.
  int words;                 ///< Of one filter; for Winograd, at one position.
  const std::byte* padding;  ///< A pixel of what lies outside the input.
  Epilogue epilogue;

  Band band;
  const Pass* passes;
  int pass_count;
  /// If set, only one pass's sums are sure to fit in 32 bits; their totals start from these.
  const std::byte* wide_bias;
  TilePlanes planes;
  /// Winograd's weights are 9 taps as tensors hold values, and each task transforms them.
  bool untransformed;
};

struct ElementwiseJob {
  Epilogue epilogue;
  int step;  ///< It reads every step-th row and column of its second operand.
  /// For integers, a pair of int16 for each channel: a sum's weights, or a product's zero points.
  /// For a float sum, perhaps a pair of vectors of weights for each vector of channels.
  const std::byte* operands;
};

struct QuantizeJob {
  float gain;
  float lowest;  ///< Of outputs, before `zero` is added.
  float highest;
  int zero;
};

/// Winograd F(4x4, 3x3) makes 4x4 outputs from products at 6x6 positions.
constexpr int kTileSide = 4;
constexpr int kTilePoints = 6;
constexpr int kTilePositions = kTilePoints * kTilePoints;
constexpr int kMaxTaskTiles = 64;

/// The stem kernel's tile is two rows of at most this many outputs.
constexpr int kMaxStemColumns = 8;

template <class Job>
using Kernel = void (*)(const Job&, const Task&);

struct ConvolutionKernel {
  Kernel<ConvolutionJob> run;  ///< None if this type of number lacks the algorithm.
  int operand_bytes;           ///< Of a packed weight, and of a value in a band.
  bool centres;                ///< It takes kByteOffset off its inputs.
  bool splits_words;  ///< A vector of weights has its words' first values, and then their second.
  bool factored;      ///< A vector of weights is followed by an int16 factor for each pair of them.
};

/// The algorithms that multiply the weights as they are.
struct DenseKernels {
  ConvolutionKernel direct;
  ConvolutionKernel pointwise;
  ConvolutionKernel stem;
};

/// The kernels for one type of number.
struct KernelSet {
  int lanes;
  int max_strip_vectors;
  int value_bytes;  ///< In a tensor.
  Costs costs;
  DenseKernels dense;
  DenseKernels factored;  ///< Faster, where the CPU has them and the weights allow.
  ConvolutionKernel depthwise;
  ConvolutionKernel winograd;
  /// From 9 planes of `vectors` each, one for each tap, to Winograd's 36. The taps are as tensors
  /// hold values.
  void (*transform_filters)(const std::byte* taps, std::byte* positions, int vectors);
  Kernel<Window> max_pool;
  Kernel<Window> window_average;  ///< Only for floats.
  Kernel<ElementwiseJob> average_pool;
  Kernel<ElementwiseJob> add;
  Kernel<ElementwiseJob> multiply;
  Kernel<QuantizeJob> quantize;
};

struct StagedKernel;
namespace enhance {
struct RowKernels;
}
namespace saliency {
struct RowKernels;
}

/// Everything that one instruction set supplies.
struct Kernels {
  const KernelSet* floats;
  const KernelSet* bytes;
  const KernelSet* shorts;
  const StagedKernel* staged;
  const enhance::RowKernels* enhance;
  const saliency::RowKernels* saliency;
};

}  // namespace yolo
