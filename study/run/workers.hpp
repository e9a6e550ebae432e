#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/errors.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// The processors that this process may use.
[[nodiscard]] unsigned available_cores();

/// A task's line to the process that started it.
struct TaskLink {
  /// Waits until this much memory is not reserved by other tasks, or no other has any.
  std::function<void(Bytes memory)> reserve;
  std::function<void(double share)> progress;
};

struct TaskEnd {
  std::size_t task = 0;
  std::string text;            ///< What the task returned
  std::optional<Error> error;  ///< Or what it threw, or how its process ended
};

/// Runs numbered tasks in forked processes, so that one that crashes takes no other with it.
/// No process outlives run(), or the caller however that ends.
struct WorkerPool {
  unsigned workers = 1;
  Bytes memory;                ///< For the tasks to reserve
  bool fresh_process = false;  ///< For each task; otherwise a process takes one after another

  /// Runs in a worker.
  std::function<std::string(std::size_t task, const TaskLink& link)> work;
  /// Runs in the caller. Returning false starts no further task.
  std::function<bool(TaskEnd end)> ended;
  /// Runs in the caller, often, with the sum of the shares that the running tasks have done.
  std::function<void(double under_way)> tick;
  /// Asked in the caller before any task starts, and then often. True ends the running tasks too.
  std::function<bool()> stop;

  void run(std::span<const std::size_t> tasks) const;
};

}  // namespace fabricsim
