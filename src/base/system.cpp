#include "base/system.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include "base/files.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t bytes_to_huge_page(const void* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % kHugePage;
}

// The rest of the first line that starts with `key`.
std::istringstream line_of(const std::filesystem::path& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key, 0) == 0) return std::istringstream(line.substr(key.size()));
  }
  return {};
}

std::optional<std::uint64_t> number_in(const std::filesystem::path& path,
                                       const std::string& key = {}) {
  std::uint64_t number = 0;
  return line_of(path, key) >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::uint64_t available_memory() {
  constexpr std::uint64_t kKib = 1024;
  std::uint64_t available =
      number_in("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX / kKib) * kKib;
  const auto keep_within = [&](std::optional<std::uint64_t> limit, const char* used) {
    if (limit)
      available = std::min(
          available,
          *limit - std::min(*limit, kKib * number_in("/proc/self/status", used).value_or(0)));
  };
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) keep_within(limit.rlim_cur, "VmSize:");
  keep_within(number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"), "VmRSS:");
  std::filesystem::path group = "/sys/fs/cgroup";
  for (const auto& part : std::filesystem::path("./" + line_of("/proc/self/cgroup", "0::/").str()))
    keep_within(number_in((group /= part) / "memory.max"), "VmRSS:");
  return available;
}

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::optional<std::uint64_t> peak_memory_of(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      action();
    } catch (...) {
      _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) return std::nullopt;
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

void survive_failed_writes() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

FileLock::FileLock(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(path, last_error());
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error({path.string()}, "is being written by another process");
  }
}

FileLock::~FileLock() { close(descriptor_); }

bool has_arm_dot_product() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

#ifdef __x86_64__
FlushDenormals::FlushDenormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}
FlushDenormals::~FlushDenormals() { _mm_setcsr(saved_); }
#else  // ARM's vector units take no longer over them.
FlushDenormals::FlushDenormals() = default;
FlushDenormals::~FlushDenormals() = default;
#endif

void* allocate_large(std::size_t bytes) {
  auto* block = static_cast<std::byte*>(std::malloc(bytes));
  if (block != nullptr && bytes >= 4 * kHugePage) {
    const std::size_t head = bytes_to_huge_page(block);
    madvise(block + head, (bytes - head) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return block;
}

Pages::Pages(std::size_t bytes, bool may_be_huge) {
  // Huge pages must be aligned: map one more than needed, and give back the ends.
  const bool huge = may_be_huge && bytes >= kHugePage / 2;
  const std::size_t slack = huge ? kHugePage : 0;
  const std::size_t length = huge ? round_up(bytes, kHugePage) : std::max<std::size_t>(bytes, 1);
  void* mapped =
      mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    throw Error(text("out of memory: ", bytes >> 20, " MiB more is needed"));
  auto* start = static_cast<std::byte*>(mapped);
  if (huge) {
    const std::size_t head = bytes_to_huge_page(mapped);
    if (head > 0) munmap(start, head);
    start += head;
    munmap(start + length, slack - head);
    madvise(start, length, MADV_HUGEPAGE);
  }
  block_ = {start, Release{length}};
}

void Pages::Release::operator()(std::byte* block) const { munmap(block, bytes); }

}  // namespace yolo
