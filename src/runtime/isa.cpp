#include "runtime/isa.hpp"

#include "base/system.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define YOLO_DECLARE_KERNELS(isa)              \
  namespace yolo::isa {                        \
  extern const KernelSet kFloats;              \
  extern const KernelSet kBytes;               \
  extern const KernelSet kShorts;              \
  extern const StagedKernel kStaged;           \
  extern const enhance::RowKernels kEnhance;   \
  extern const saliency::RowKernels kSaliency; \
  }
YOLO_DECLARE_KERNELS(scalar)
#ifdef __x86_64__
YOLO_DECLARE_KERNELS(sse)
YOLO_DECLARE_KERNELS(avx2)
YOLO_DECLARE_KERNELS(avxvnni)
YOLO_DECLARE_KERNELS(avx512bw)
YOLO_DECLARE_KERNELS(avx512)
#elif defined(__ARM_NEON)
YOLO_DECLARE_KERNELS(neon)
YOLO_DECLARE_KERNELS(neondot)
#endif

namespace yolo {
namespace {

#ifdef __x86_64__
constexpr Kernels kSse = {&sse::kFloats, &sse::kBytes,   &sse::kShorts,
                          &sse::kStaged, &sse::kEnhance, &sse::kSaliency};
constexpr Kernels kAvx2 = {&avx2::kFloats, &avx2::kBytes,   &avx2::kShorts,
                           &avx2::kStaged, &avx2::kEnhance, &avx2::kSaliency};
constexpr Kernels kAvx512Bw = {&avx512bw::kFloats, &avx512bw::kBytes,   &avx512bw::kShorts,
                               &avx512bw::kStaged, &avx512bw::kEnhance, &avx512bw::kSaliency};
constexpr Kernels kAvx512 = {&avx512bw::kFloats, &avx512::kBytes,     &avx512::kShorts,
                             &avx512bw::kStaged, &avx512bw::kEnhance, &avx512bw::kSaliency};

// The builtins also ask whether the operating system saves the wider registers.
void add_tuned(std::vector<Isa>& isas) {
  __builtin_cpu_init();
  isas.push_back({"sse", &kSse});
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  isas.push_back({"avx2", &kAvx2});
#ifdef YOLO_HAS_AVXVNNI
  static constexpr Kernels kAvxVnni = {&avx2::kFloats, &avxvnni::kBytes, &avxvnni::kShorts,
                                       &avx2::kStaged, &avx2::kEnhance,  &avx2::kSaliency};
  unsigned features = 0;
  unsigned other = 0;
  if (__get_cpuid_count(7, 1, &features, &other, &other, &other) != 0 &&
      (features & bit_AVXVNNI) != 0) {
    isas.push_back({"avxvnni", &kAvxVnni});
  }
#endif
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return;
  }
  // The name avx512 is the best that the CPU has at this width.
  const bool vnni = __builtin_cpu_supports("avx512vnni");
  if (vnni) isas.push_back({"avx512bw", &kAvx512Bw});
  isas.push_back({"avx512", vnni ? &kAvx512 : &kAvx512Bw});
}
#elif defined(__ARM_NEON)
void add_tuned(std::vector<Isa>& isas) {
  static constexpr Kernels kNeon = {&neon::kFloats, &neon::kBytes,   &neon::kShorts,
                                    &neon::kStaged, &neon::kEnhance, &neon::kSaliency};
  isas.push_back({"neon", &kNeon});
#ifdef __aarch64__
  static constexpr Kernels kDot = {&neondot::kFloats, &neondot::kBytes,   &neondot::kShorts,
                                   &neondot::kStaged, &neondot::kEnhance, &neondot::kSaliency};
  if (has_arm_dot_product()) isas.push_back({"neondot", &kDot});
#endif
}
#else
void add_tuned(std::vector<Isa>& /*isas*/) {}
#endif

}  // namespace

std::vector<Isa> usable_isas() {
  std::vector<Isa> isas = {{"reference", nullptr}};
  add_tuned(isas);
  return isas;
}

Isa find_isa(const std::string& name) {
  const std::vector<Isa> isas = usable_isas();
  if (name.empty()) return isas.back();
  std::string names;
  for (const Isa& isa : isas) {
    if (isa.name == lowercase(name)) return isa;
    names += (names.empty() ? "" : ", ") + isa.name;
  }
  throw Error("the instruction set " + name + " cannot run here; this CPU has " + names);
}

Isa calibration_isa(const std::string& name) {
  for (const Isa& isa : usable_isas()) {
    if (name.empty() && isa.name == "avx2") return isa;
  }
  return find_isa(name);
}

const enhance::RowKernels& enhance_kernels(const Isa& isa) {
  return isa.kernels != nullptr ? *isa.kernels->enhance : scalar::kEnhance;
}

}  // namespace yolo
