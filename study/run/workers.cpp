#include "study/run/workers.hpp"

#include <algorithm>
#include <list>
#include <thread>
#include <vector>

#include <poll.h>
#include <sched.h>

#include "core/child_process.hpp"
#include "core/lists.hpp"

namespace fabricsim {
namespace {

/// What a worker says. It hears a task's number, or an empty message that grants its memory.
enum class WorkerNews : std::uint8_t { reserve, progress, returned };

void serve_tasks(const WorkerPool& pool, const ChildChannel& parent) {
  const auto reserve = [&](Bytes memory) {
    parent.send(ChildMessage::of(WorkerNews::reserve, memory));
    static_cast<void>(parent.receive());
  };
  const TaskLink link{
      reserve, [&](double share) { parent.send(ChildMessage::of(WorkerNews::progress, share)); }};
  while (std::optional<ChildMessage> task = parent.receive()) {
    parent.send(ChildMessage::of(WorkerNews::returned, pool.work(task->take<std::size_t>(), link)));
  }
}

class Dispatcher {
 public:
  Dispatcher(const WorkerPool& pool, std::span<const std::size_t> tasks)
      : pool_(pool), waiting_(tasks) {}

  void run() {
    const auto stopped = [this] { return pool_.stop && pool_.stop(); };
    while (!stopped()) {
      while (!waiting_.empty() && workers_.size() < pool_.workers)
        assign(workers_.emplace_back(pool_));
      if (workers_.empty()) return;
      std::vector<pollfd> sockets;
      for (const Worker& worker : workers_) sockets.push_back({worker.process.socket(), POLLIN, 0});
      constexpr int tick_ms = 200;
      poll(sockets.data(), sockets.size(), tick_ms);
      // A scheduler's SIGTERM ends the workers too, which is no crash of theirs.
      if (stopped()) return;

      auto worker = workers_.begin();
      for (const pollfd& socket : sockets) {
        worker = socket.revents == 0 || hear(*worker) ? std::next(worker) : workers_.erase(worker);
      }
      grant_memory();
      if (pool_.tick) pool_.tick(sum_of(workers_, &Worker::progress));
    }
  }

 private:
  struct Worker {
    explicit Worker(const WorkerPool& pool)
        : process("a worker", [&pool](const ChildChannel& parent) { serve_tasks(pool, parent); }) {}

    ChildProcess process;
    std::size_t task = 0;
    double progress = 0;
    Bytes memory;
    bool granted = false;
  };

  void assign(Worker& worker) {
    worker.task = waiting_.front();
    waiting_ = waiting_.subspan(1);
    worker.progress = 0;
    worker.granted = false;
    worker.process.send(ChildMessage::of(worker.task));
  }

  /// Acts on what a worker says. Returns whether to keep the worker.
  bool hear(Worker& worker) {
    TaskEnd end{worker.task};
    try {
      ChildMessage message = worker.process.receive();
      switch (message.take<WorkerNews>()) {
        case WorkerNews::progress:
          worker.progress = message.take<double>();
          return true;
        case WorkerNews::reserve:
          worker.memory = message.take<Bytes>();
          worker.granted = false;
          asking_.push_back(&worker);
          return true;
        case WorkerNews::returned:
          end.text = message.take<std::string>();
      }
    } catch (const std::exception&) {
      end.error = current_error();
    }
    const bool reusable = !end.error && !pool_.fresh_process;
    asking_.remove(&worker);
    if (!pool_.ended(std::move(end))) waiting_ = {};
    if (!reusable || waiting_.empty()) return false;
    assign(worker);
    return true;
  }

  /// In the order of asking, so that small tasks cannot starve a large one.
  void grant_memory() {
    Bytes reserved;
    for (const Worker& worker : workers_) reserved += worker.granted ? worker.memory : Bytes();
    for (; !asking_.empty(); asking_.pop_front()) {
      Worker& next = *asking_.front();
      if (reserved > Bytes() && reserved + next.memory > pool_.memory) return;
      reserved += next.memory;
      next.granted = true;
      next.process.send({});
    }
  }

  const WorkerPool& pool_;
  std::span<const std::size_t> waiting_;
  std::list<Worker> workers_;
  std::list<Worker*> asking_;
};

}  // namespace

unsigned available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void WorkerPool::run(std::span<const std::size_t> tasks) const { Dispatcher(*this, tasks).run(); }

}  // namespace fabricsim
