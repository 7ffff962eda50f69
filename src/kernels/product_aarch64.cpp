// The matrix product's register tile on AArch64, an instruction at a time. Left to itself, GCC
// neither schedules it for an in-order core nor keeps it in the registers that lanes of shorts must
// be in. So this file is compiled with -mgeneral-regs-only, and owns the vector registers:
//
//   v0-v7    operands, two sets. Each register has two words of each of two rows.
//   v8-v11   weights, two sets.
//   v16-v31  sums.
//
// While a word is multiplied, the next one's weights are loaded, and half of the next two words'
// operands, evenly spaced. So it reads a little past the end of both.
#include "kernels/product_job.hpp"
#include "simd/unroll.hpp"

namespace yolo::YOLO_ISA {
namespace {

// A Cortex-A53 cannot multiply in a cycle that loads a vector, and needs two for a whole one. But
// it loads an integer beside a multiplication, and inserts one beside the load of a half. So a
// vector arrives in three steps, for one lost cycle. Later cores do better with whole loads.
constexpr bool kSplitsWeights = YOLO_IN_ORDER;

constexpr std::ptrdiff_t kHalfBytes = 8;
constexpr std::ptrdiff_t kVectorBytes = 16;
constexpr int kTurnWords = 4;

// An offset that is a constant becomes part of the instruction.
template <int Register>
YOLO_INLINE void load_low(const std::byte* from, std::ptrdiff_t offset) {
  asm volatile("ldr d%c0, [%1, %2]" : : "i"(Register), "r"(from), "ri"(offset));
}
YOLO_INLINE std::uint64_t load_integer(const std::byte* from, std::ptrdiff_t offset) {
  std::uint64_t half = 0;
  asm volatile("ldr %0, [%1, %2]" : "=r"(half) : "r"(from), "ri"(offset));
  return half;
}
template <int Register>
YOLO_INLINE void insert_high(std::uint64_t half) {
  asm volatile("ins v%c0.d[1], %1" : : "i"(Register), "r"(half));
}
template <int Register, int Index>
YOLO_INLINE void load(const std::byte* vectors) {
  asm volatile("ldr q%c0, [%1, %2]"
               :
               : "i"(Register), "r"(vectors), "i"(Index * kVectorBytes)
               : "memory");
}
template <int Register, int Index>
YOLO_INLINE void store(std::byte* vectors) {
  asm volatile("str q%c0, [%1, %2]"
               :
               : "i"(Register), "r"(vectors), "i"(Index * kVectorBytes)
               : "memory");
}

template <class Place>
YOLO_INLINE void advance(Place& place, std::ptrdiff_t bytes) {
  asm volatile("add %0, %0, %1" : "+r"(place) : "rI"(bytes));
}

// A word of two shorts takes two steps.
template <int WordValues, int Step, int Sums, int Weights, int Operands, int Word>
YOLO_INLINE void multiply() {
#define YOLO_REGISTERS(lane) : : "i"(Sums), "i"(Weights), "i"(Operands), "i"(lane)
  if constexpr (WordValues == 1) {  // NOLINT(bugprone-branch-clone): the instructions differ.
    asm volatile("fmla v%c0.4s, v%c1.4s, v%c2.s[%c3]" YOLO_REGISTERS(Word));
  } else if constexpr (WordValues == 4) {
    asm volatile("sdot v%c0.4s, v%c1.16b, v%c2.4b[%c3]" YOLO_REGISTERS(Word));
  } else if constexpr (Step == 0) {
    asm volatile("smlal v%c0.4s, v%c1.4h, v%c2.h[%c3]" YOLO_REGISTERS(2 * Word));
  } else {
    asm volatile("smlal2 v%c0.4s, v%c1.8h, v%c2.h[%c3]" YOLO_REGISTERS(2 * Word + 1));
  }
}

template <int WordValues, int Rows, int Vectors>
class Tile {
 public:
  YOLO_INLINE static void run(const Product& product, const Row* rows, Lookahead& ahead) {
    auto* const sums = static_cast<std::byte*>(product.sums);
    if (product.resume) {
      for_each_sum(sums, rows, [](auto number, auto v, std::byte* row) YOLO_LAMBDA {
        load<number.kValue, v.kValue>(row);
      });
    } else {
      for_each<Rows * Vectors>([](auto at) YOLO_LAMBDA {
        asm volatile("movi v%c0.4s, 0" : : "i"(16 + at.kValue));
      });
    }
    Tile tile;
    for_each<Rows>([&](auto row)
                       YOLO_LAMBDA { tile.rows_[row.kValue] = rows[row.kValue].operands; });
    const std::byte* weights = product.weights;
    for (const Span* span = product.pass.spans;
         span != product.pass.spans + product.pass.span_count; ++span) {
      tile.run_span(*span, weights, ahead);
      weights += span->words * Vectors * kVectorBytes;
    }
    for_each_sum(sums, rows, [](auto number, auto v, std::byte* row) YOLO_LAMBDA {
      store<number.kValue, v.kValue>(row);
    });
  }

 private:
  static constexpr int kPairs = (Rows + 1) / 2;
  static constexpr int kProducts = (WordValues == 2 ? 2 : 1) * Rows * Vectors;  // Of one word.

  // A word's loads are the weights, and then its share of the operands.
  static constexpr int loads(int word) { return Vectors + (kPairs + 1 - word % 2) / 2; }
  static constexpr int pair(int word, int load) {
    return word % 2 * ((kPairs + 1) / 2) + load - Vectors;
  }
  static constexpr int target(int word, int load) {
    return load < Vectors ? 8 + (word + 1) % 2 * 2 + load
                          : (word / 2 + 1) % 2 * 4 + pair(word, load);
  }
  static constexpr bool has_high(int word, int load) {
    return load < Vectors ? kSplitsWeights : 2 * pair(word, load) + 1 < Rows;
  }

  template <class Action>
  YOLO_INLINE static void for_each_sum(std::byte* sums, const Row* rows, const Action& action) {
    std::byte* places[Rows];
    for_each<Rows>([&](auto row) YOLO_LAMBDA {
      places[row.kValue] = sums + rows[row.kValue].slot * Vectors * kVectorBytes;
    });
    for_each<Rows * Vectors>([&](auto at) YOLO_LAMBDA {
      action(Constant<16 + at.kValue>(), Constant<at.kValue % Vectors>(),
             places[at.kValue / Vectors]);
    });
  }

  YOLO_INLINE void run_span(const Span& span, const std::byte* weights, Lookahead& ahead) {
    at_ = span.offset + kHalfBytes;
    weights_ = weights;
    fill(span);

    const std::byte* const end =
        weights + span.words / kTurnWords * kTurnWords * Vectors * kVectorBytes;
    while (weights_ != end)
      for_each<kTurnWords>([&](auto word) YOLO_LAMBDA { multiply_word<word.kValue>(ahead); });
    for_each<kTurnWords - 1>([&](auto word) YOLO_LAMBDA {
      if (word.kValue < span.words % kTurnWords) multiply_word<word.kValue>(ahead);
    });
  }

  // A turn starts by completing the last load of the turn before, here for a second time.
  YOLO_INLINE void fill(const Span& span) {
    std::uint64_t highs[kPairs];
    for_each<Rows / 2>([&](auto at) YOLO_LAMBDA {
      highs[at.kValue] = load_integer(rows_[2 * at.kValue + 1], span.offset);
    });
    for_each<kPairs>([&](auto at)
                         YOLO_LAMBDA { load_low<at.kValue>(rows_[2 * at.kValue], span.offset); });
    for_each<Rows / 2>([&](auto at)
                           YOLO_LAMBDA { insert_high<at.kValue>(high_ = highs[at.kValue]); });
    for_each<Vectors>([&](auto v) YOLO_LAMBDA { load<8 + v.kValue, v.kValue>(weights_); });
    if (kPairs == 1) high_ = load_integer(weights_, Vectors * kVectorBytes - kHalfBytes);
  }

  template <int Word>
  YOLO_INLINE void multiply_word(Lookahead& ahead) {
    for_each<loads(Word)>([&](auto index) YOLO_LAMBDA {
      constexpr int kLoad = decltype(index)::kValue;
      constexpr int kLastWord = kLoad > 0 ? Word : (Word + kTurnWords - 1) % kTurnWords;
      constexpr int kLastLoad = (kLoad > 0 ? kLoad : loads(kLastWord)) - 1;
      constexpr bool kIsWeights = kLoad < Vectors;
      const auto base = [&](int half) YOLO_LAMBDA {
        return kIsWeights ? weights_ : rows_[2 * pair(Word, kLoad) + half];
      };
      const auto offset = [&](int half) YOLO_LAMBDA {
        return kIsWeights ? ((Word + 1) * Vectors + kLoad) * kVectorBytes + half * kHalfBytes : at_;
      };
      if constexpr (kIsWeights && !kSplitsWeights) {
        load<target(Word, kLoad), (Word + 1) * Vectors + kLoad>(weights_);
      } else {
        load_low<target(Word, kLoad)>(base(0), offset(0));
      }
      if constexpr (has_high(kLastWord, kLastLoad))
        insert_high<target(kLastWord, kLastLoad)>(high_);
      if constexpr (has_high(Word, kLoad)) high_ = load_integer(base(1), offset(1));

      constexpr int kFirst = kProducts * kLoad / loads(Word);
      for_each<(kLoad + 1) * kProducts / loads(Word) - kFirst>([&](auto more) YOLO_LAMBDA {
        constexpr int kProduct = kFirst + decltype(more)::kValue;
        constexpr int kSum = kProduct % (Rows * Vectors);
        constexpr int kRow = kSum / Vectors;
        multiply<WordValues, kProduct / (Rows * Vectors), 16 + kSum,
                 8 + Word % 2 * 2 + kSum % Vectors, Word / 2 * 4 + kRow / 2,
                 kRow % 2 * 2 + Word % 2>();
        // Bookkeeping hides beside the last products, once the word's loads have their addresses.
        if constexpr (kLoad + 1 == loads(Word)) {
          if (kProduct == kFirst + (kFirst + 1 < kProducts ? 1 : 0)) {
            if (Word % 2 == 0) asm volatile("prfm pldl2keep, [%0]" : : "r"(ahead.at));
            if (Word % 2 == 1) advance(at_, kHalfBytes);
          }
          if (kProduct == kProducts - (kFirst + 2 < kProducts ? 2 : 1)) {
            if (Word % 2 == 0) advance(ahead.at, ahead.step);
            if (Word == kTurnWords - 1) advance(weights_, kTurnWords * Vectors * kVectorBytes);
          }
        }
      });
    });
  }

  const std::byte* rows_[Rows];
  std::ptrdiff_t at_;  // Of the operands to load next.
  const std::byte* weights_;
  std::uint64_t high_;
};

}  // namespace

template <int WordValues, int Rows, int Vectors>
void multiply_by_lanes(const Product& product, const Row* rows, int tiles, Lookahead& shared) {
  std::uint64_t saved[4];  // The caller's halves of v8 to v11.
  asm volatile("st1 {v8.1d, v9.1d, v10.1d, v11.1d}, [%0]" : : "r"(saved) : "memory");
  Lookahead ahead{shared.at, 2 * shared.step};
  for (; tiles > 0; --tiles, rows += Rows)
    Tile<WordValues, Rows, Vectors>::run(product, rows, ahead);
  shared.at = ahead.at;
  asm volatile("ld1 {v8.1d, v9.1d, v10.1d, v11.1d}, [%0]" : : "r"(saved) : "memory");
}

#define YOLO_TILE(values, rows)                                                                  \
  template void multiply_by_lanes<values, rows, 1>(const Product&, const Row*, int, Lookahead&); \
  template void multiply_by_lanes<values, rows, 2>(const Product&, const Row*, int, Lookahead&);
#define YOLO_TILES(values) \
  YOLO_TILE(values, 1)     \
  YOLO_TILE(values, 2)     \
  YOLO_TILE(values, 3)     \
  YOLO_TILE(values, 4)     \
  YOLO_TILE(values, 5) YOLO_TILE(values, 6) YOLO_TILE(values, 7) YOLO_TILE(values, 8)
YOLO_TILES(1)
YOLO_TILES(2)
#if !YOLO_IN_ORDER
YOLO_TILES(4)
#endif

}  // namespace yolo::YOLO_ISA
