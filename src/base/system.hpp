// Every call to the operating system or the processor that the standard library lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace yolo {

/// The cores that this process may run on.
int available_cores();

/// How much more memory this process can take, by the machine, its cgroup and its own limit.
std::uint64_t available_memory();

/// Runs `action` in a copy of this process, which must have one thread, and gives the most bytes
/// that the copy had resident; or nothing, if it failed.
std::optional<std::uint64_t> peak_memory_of(const std::function<void()>& action);

bool stderr_is_terminal();

/// Makes a closed pipe or a limit on file size fail the write, instead of killing the process.
void survive_failed_writes();

/// Keeps other processes that ask the same from a file, until it or the process ends.
class FileLock {
 public:
  /// Makes the file if there is none. A file system that has no locks grants any.
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_;
};

/// Whether this is an AArch64 with `sdot`.
bool has_arm_dot_product();

/// While it lives, this thread takes denormal floats for zero: x86 can be 100 times slower on them.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = 0;
};

/// As `std::malloc`, but a large block lies on huge pages, which spares thousands of page faults.
void* allocate_large(std::size_t bytes);

/// Zeroed memory, aligned for any vector. A large block may lie on huge pages, which are quicker,
/// and round it up.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t bytes, bool may_be_huge = true);

  std::byte* data() const { return block_.get(); }

 private:
  struct Release {
    std::size_t bytes;
    void operator()(std::byte* block) const;
  };
  std::unique_ptr<std::byte, Release> block_;
};

}  // namespace yolo
