// A convolution's block sizes, and its weights packed for its kernel.
#include "runtime/convolution.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/numbers.hpp"
#include "graph/pairs.hpp"
#include "runtime/epilogue.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

// These suit any core with an L2 of 512 KB or more.
constexpr std::ptrdiff_t kBandBytes = 128 << 10;
constexpr std::ptrdiff_t kPassBytes = 128 << 10;
constexpr std::ptrdiff_t kPlanesBytes = 192 << 10;
constexpr std::size_t kCachedWeightBytes = 512 << 10;
constexpr int kLeastStrips = 8;  // For threads to share.

// Follows each vector of bytes with its pairs' factors, and divides them by those.
void split_factors(const std::vector<std::byte>& plain, std::ptrdiff_t vector_bytes,
                   std::byte* to) {
  const auto* from = reinterpret_cast<const std::int8_t*>(plain.data());
  for (const auto* end = from + plain.size(); from < end; from += vector_bytes) {
    auto* const bytes = reinterpret_cast<std::int8_t*>(to);
    auto* const factors = reinterpret_cast<std::int16_t*>(to + vector_bytes);
    for (std::ptrdiff_t at = 0; at < vector_bytes; at += 2) {
      const int factor = pair_factor(from[at], from[at + 1]);
      factors[at / 2] = static_cast<std::int16_t>(factor);
      bytes[at] = static_cast<std::int8_t>(from[at] >> (factor - 1));
      bytes[at + 1] = static_cast<std::int8_t>(from[at + 1] >> (factor - 1));
    }
    to += 2 * vector_bytes;
  }
}

// Its memory holds the epilogue's constants, any wide biases, and then the weights.
class ConvolutionOperator : public Operator {
 public:
  ConvolutionOperator(ConvolutionSpec spec, Algorithm algorithm, std::optional<Curve> residual,
                      const ConvolutionOperator* packed = nullptr)
      : spec_(std::move(spec)),
        algorithm_(algorithm),
        residual_(residual),
        kernels_(spec_.kernels),
        size_(spec_, algorithm),
        epilogue_(spec_.graph, spec_.layer, kernels_.lanes, size_.groups),
        wide_(!spec_.sums_fit()),
        padding_(zero_pixel(spec_.input_format, spec_.input.channels)) {
    job_.window = spec_.conv.window;
    job_.height = spec_.output.height;
    job_.width = spec_.output.width;
    padding_.resize(padding_.size() + kReadAheadBytes);
    job_.padding = padding_.data();
    job_.words = algorithm == Algorithm::kWinograd ? size_.run_words : size_.words();
    const bool by_product = algorithm == Algorithm::kDirect || algorithm == Algorithm::kWinograd;
    const int widest = by_product ? kernels_.max_strip_vectors : 1;
    job_.strip_vectors = job_.panel_vectors =
        divide_up(size_.vectors, divide_up(size_.vectors, widest));
    job_.untransformed = spec_.low_memory && algorithm == Algorithm::kWinograd;

    work_.blocks = divide_up(job_.height, side());
    work_.strips = divide_up(size_.vectors, job_.strip_vectors);
    work_.cycles = estimate_cycles(spec_, algorithm);
    weight_bytes_ = (epilogue_.group_bytes() + wide_bias_bytes() + filter_bytes() * size_.vectors) *
                    size_.groups;
    work_.weights_dominate = weight_bytes_ > spec_.input.count() * kernels_.value_bytes;

    switch (algorithm) {
      case Algorithm::kDirect:
        plan_direct();
        break;
      case Algorithm::kPointwise:
        name_ = "pointwise";
        plan_source();
        break;
      case Algorithm::kStem:
        name_ = "stem";
        plan_band(job_.width + kMaxStemColumns - 1);
        break;
      case Algorithm::kDepthwise:
        name_ = "depthwise";
        break;
      case Algorithm::kWinograd:
        plan_winograd(packed);
        break;
    }
    if (packed == nullptr) return;
    weight_bytes_ = 0;
    use_weights(packed->job_.epilogue, packed->job_.wide_bias, packed->job_.weights);
  }

  std::unique_ptr<Operator> reshaped(ConvolutionSpec spec, std::optional<Curve> residual) const {
    spec.low_memory = spec_.low_memory;
    return std::make_unique<ConvolutionOperator>(std::move(spec), algorithm_, residual, this);
  }

  void pack(std::byte* memory, ThreadPool& pool) override {
    std::byte* const wide_bias = memory + epilogue_.group_bytes() * size_.groups;
    std::byte* const weights = wide_bias + wide_bias_bytes() * size_.groups;
    use_weights(spec_.integers == nullptr ? epilogue_.pack(spec_.conv.bias.data(), memory)
                                          : pack_integer_bias(memory, wide_bias),
                wide_bias, weights);

    std::vector<std::vector<std::byte>> scratch(pool.size());
    pool.run(size_.groups * work_.strips, [&](int strip, int thread) {
      if (spec_.integers == nullptr)
        return pack_strip<float>(spec_.conv.weights, strip, weights, scratch[thread]);
      spec_.integers->with_weights([&](const auto& plain) {
        if (algorithm_ == Algorithm::kWinograd) {
          pack_strip<std::uint8_t>(plain, strip, weights, scratch[thread]);
        } else if (size_.kernel.operand_bytes == 1) {
          pack_strip<std::int8_t>(plain, strip, weights, scratch[thread]);
        } else {
          pack_strip<std::int16_t>(plain, strip, weights, scratch[thread]);
        }
      });
    });
  }

  void run(const Task& whole, const View* /*inputs*/) const override {
    ConvolutionJob job = job_;
    Task task = whole;
    task.input.channels /= size_.groups;
    task.output.channels = size_.filters;
    const std::ptrdiff_t value_bytes = kernels_.value_bytes;
    for (int group = 0; group < size_.groups; ++group) {
      size_.kernel.run(job, task);
      job.weights += filter_bytes() * size_.vectors;
      job.epilogue.constants += epilogue_.group_bytes();
      job.wide_bias += wide_bias_bytes();
      job.padding += size_.channels * value_bytes;
      task.input.data += size_.channels * value_bytes;
      task.other.data += size_.filters * value_bytes;
      task.output.data += size_.filters * value_bytes;
    }
  }

 private:
  int side() const { return spec_.pool ? 2 : 1; }
  std::ptrdiff_t vector_bytes() const { return kWordBytes * kernels_.lanes; }
  std::ptrdiff_t wide_bias_bytes() const { return wide_ ? vector_bytes() * size_.vectors : 0; }

  void use_weights(const Epilogue& epilogue, const std::byte* wide_bias, const std::byte* weights) {
    job_.epilogue = epilogue;
    job_.epilogue.pool = spec_.pool;
    job_.epilogue.residual = residual_.has_value();
    job_.epilogue.second_curve = residual_.value_or(Curve{});
    job_.wide_bias = wide_ ? wide_bias : nullptr;
    job_.weights = weights;
  }

  // The packed weights of one vector of filters.
  std::ptrdiff_t filter_bytes() const {
    if (job_.untransformed) return tap_bytes();
    return size_.word_bytes() * kernels_.lanes * job_.words *
           (algorithm_ == Algorithm::kWinograd ? kTilePositions : 1);
  }

  // The same before Winograd's transform.
  std::ptrdiff_t tap_bytes() const {
    return std::ptrdiff_t{size_.words()} * size_.word_values * kernels_.lanes *
           kernels_.value_bytes;
  }

  // A run's last word may take in the start of the next pixel, which its weights ignore.
  void plan_band(int outputs) {
    const auto& [down, across] = job_.window;
    job_.band = {(outputs - 1) * across.stride + extent(across),
                 std::ptrdiff_t{size_.channels} * size_.kernel.operand_bytes};
    const std::ptrdiff_t line = job_.band.width * job_.band.pitch;
    const auto fitting = static_cast<int>(kBandBytes / (line * down.stride * side()));
    const int enough = divide_up(96, job_.width * side());  // To pay for reading the weights.
    work_.max_task_blocks = std::min(round_up(std::max({fitting, enough, 1}), 2), work_.blocks);
    const int lines = round_up(work_.max_task_blocks * side(), 2);
    work_.scratch_bytes = line * ((lines - 1) * down.stride + extent(down)) + kWordBytes;
  }

  void plan_source() {
    const bool in_place = is_single_pixel(job_.window) && size_.channels % size_.word_values == 0 &&
                          size_.kernel.operand_bytes == kernels_.value_bytes &&
                          !size_.kernel.centres;
    if (!in_place) plan_band(job_.width);
  }

  void plan_direct() {
    const auto& [down, across] = job_.window;
    name_ = wide_ ? "wide direct" : "direct";
    plan_source();

    auto pass_words =
        static_cast<int>(kPassBytes / (size_.word_bytes() * kernels_.lanes * job_.strip_vectors));
    if (wide_) pass_words = std::min(pass_words, longest_safe_pass(spec_));
    const int piece = divide_up(size_.run_words, divide_up(size_.run_words, pass_words));
    for (int tap = 0; tap < size_.taps; tap += size_.run_taps) {
      const std::ptrdiff_t y = std::ptrdiff_t{tap / across.size} * down.dilation;
      const std::ptrdiff_t x = std::ptrdiff_t{tap % across.size} * across.dilation;
      const std::ptrdiff_t offset = (y * job_.band.width + x) * job_.band.pitch;
      for (int word = 0; word < size_.run_words; word += piece) {
        spans_.push_back({offset + word * kWordBytes, std::min(piece, size_.run_words - word)});
      }
    }
    for (const Span& span : spans_) {
      if (passes_.empty() || passes_.back().words + span.words > pass_words) {
        passes_.push_back({&span, 0, 0});
      }
      passes_.back().span_count += 1;
      passes_.back().words += span.words;
    }
    job_.passes = passes_.data();
    job_.pass_count = static_cast<int>(passes_.size());
  }

  void plan_winograd(const ConvolutionOperator* packed) {
    name_ = "winograd";
    const std::ptrdiff_t operands = odd_lines(round_up(job_.words, kernels_.lanes) * kWordBytes);
    const std::ptrdiff_t sums = vector_bytes() * job_.panel_vectors;
    // Each task reads all the weights: where they are many, that matters more than its own planes.
    const auto fitting = static_cast<int>(kPlanesBytes / (kTilePositions * (operands + sums)));
    const int tiles = job_.untransformed ? std::clamp(2 * fitting, kLowMemoryTiles, kMaxTaskTiles)
                      : weight_bytes_ > kCachedWeightBytes ? kMaxTaskTiles
                                                           : std::clamp(fitting, 12, kMaxTaskTiles);
    work_.blocks = divide_up(job_.height, kTileSide) * divide_up(job_.width, kTileSide);
    work_.max_task_blocks = std::min(tiles, work_.blocks);

    const std::ptrdiff_t places = std::ptrdiff_t{kTilePositions} * work_.max_task_blocks;
    const std::ptrdiff_t cache = kernels_.costs.cache_bytes;
    int panels = 1;
    if (packed != nullptr) {
      panels = packed->job_.strip_vectors / job_.panel_vectors;
    } else if (cache > 0 && places * operands > cache && !job_.untransformed) {
      panels = std::clamp(static_cast<int>(cache / (places * sums)), 1,
                          std::max(work_.strips / kLeastStrips, 1));
    }
    job_.strip_vectors *= panels;
    work_.strips = divide_up(size_.vectors, job_.strip_vectors);
    job_.planes = {operands, odd_lines(operands * work_.max_task_blocks),
                   odd_lines(sums * panels * work_.max_task_blocks)};
    work_.scratch_bytes = kTilePositions * (job_.planes.operand_plane + job_.planes.sum_plane +
                                            (job_.untransformed ? sums * job_.words : 0));
  }

  Epilogue pack_integer_bias(std::byte* constants, std::byte* wide_bias) const {
    std::vector<std::int32_t> bias(spec_.conv.filters);
    for (int filter = 0; filter < spec_.conv.filters; ++filter) {
      const ConvolutionSpec::Sums& sums = spec_.sums[filter];
      const int offset = size_.kernel.centres ? kByteOffset : 0;
      auto* wide =
          reinterpret_cast<std::int32_t*>(wide_bias + filter / size_.filters * wide_bias_bytes());
      (wide_ ? wide[filter % size_.filters] : bias[filter]) =
          static_cast<std::int32_t>(sums.bias + sums.weights * offset);
    }
    return epilogue_.pack(bias.data(), constants);
  }

  // From [filter][channel][tap] to [panel][word][filter of the panel][value of the word]. Winograd
  // has such a plane for each tap, of values as tensors hold them.
  template <class Stored, class Weights>
  void pack_strip(const Weights& weights, int strip, std::byte* memory,
                  std::vector<std::byte>& scratch) const {
    constexpr int kOffset = std::is_same_v<Stored, std::uint8_t> ? kByteOffset : 0;
    const bool winograd = algorithm_ == Algorithm::kWinograd;
    const int lanes = kernels_.lanes;
    const int values = size_.word_values;
    const int group = strip / work_.strips;
    const int first_vector = strip % work_.strips * job_.strip_vectors;
    const int vectors = std::min(job_.strip_vectors, size_.vectors - first_vector);
    const std::ptrdiff_t length = std::ptrdiff_t{size_.channels} * size_.taps;
    const std::ptrdiff_t plane = std::ptrdiff_t{job_.words} * vectors * lanes * values;

    std::byte* const packed = memory + filter_bytes() * (group * size_.vectors + first_vector);
    const bool transforms = winograd && !job_.untransformed;
    const bool in_scratch = transforms || size_.kernel.factored;
    if (in_scratch) scratch.assign(tap_bytes() * vectors, {});
    auto* const taps = reinterpret_cast<Stored*>(in_scratch ? scratch.data() : packed);
    if (winograd) std::fill_n(taps, plane * size_.taps, Stored{kOffset});

    const std::ptrdiff_t lane_step = size_.kernel.splits_words ? 1 : values;
    const std::ptrdiff_t value_step = size_.kernel.splits_words ? lanes : 1;
    for (int vector = 0; vector < vectors; ++vector) {
      const int panel = vector - vector % job_.panel_vectors;
      const std::ptrdiff_t word_step =
          std::ptrdiff_t{std::min(job_.panel_vectors, vectors - panel)} * lanes * values;
      Stored* const start =
          taps + (std::ptrdiff_t{panel} * job_.words + vector - panel) * lanes * values;
      const int first = (first_vector + vector) * lanes;
      const int filters = std::min(lanes, size_.filters - first);
      const auto* from = weights.data() + (std::ptrdiff_t{group} * size_.filters + first) * length;
      for (int channel = 0; channel < size_.channels; ++channel) {
        for (int tap = 0; tap < size_.taps; ++tap, ++from) {
          const int place = size_.place(channel, winograd ? 0 : tap);
          Stored* const to = start + (winograd ? tap * plane : 0) + place / values * word_step +
                             place % values * value_step;
          for (int filter = 0; filter < filters; ++filter)
            to[filter * lane_step] = static_cast<Stored>(from[filter * length] + kOffset);
        }
      }
    }
    if (transforms) kernels_.transform_filters(scratch.data(), packed, job_.words * vectors);
    if (size_.kernel.factored) split_factors(scratch, vector_bytes(), packed);
  }

  ConvolutionSpec spec_;
  Algorithm algorithm_;
  std::optional<Curve> residual_;
  const KernelSet& kernels_;
  Extents size_;
  EpilogueBuilder epilogue_;
  bool wide_;
  std::vector<std::byte> padding_;
  ConvolutionJob job_ = {};
  std::vector<Span> spans_;
  std::vector<Pass> passes_;
};

}  // namespace

std::unique_ptr<Operator> make_convolution(ConvolutionSpec spec, Algorithm algorithm,
                                           std::optional<Curve> residual) {
  return std::make_unique<ConvolutionOperator>(std::move(spec), algorithm, residual);
}

std::unique_ptr<Operator> make_convolution(ConvolutionSpec spec, const Operator& packed,
                                           std::optional<Curve> residual) {
  return dynamic_cast<const ConvolutionOperator&>(packed).reshaped(std::move(spec), residual);
}

}  // namespace yolo
