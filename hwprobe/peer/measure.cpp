#include "hwprobe/peer/measure.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <memory>
#include <type_traits>

#include <fmt/format.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/memory.hpp"
#include "hwprobe/peer/findings.hpp"
#include "hwprobe/peer/plan.hpp"
#include "hwprobe/topology/index_list.hpp"
#include "hwprobe/topology/readers.hpp"

namespace fabricsim {
namespace {

/// Both ends of a host copy name the one GPU.
struct CopyEnds {
  int src;
  int dst;
};

std::vector<CopyEnds> copies_of(const Transfer& transfer) {
  if (transfer.peers.empty()) return {{transfer.gpu, transfer.gpu}};
  std::vector<CopyEnds> copies;
  for (const int peer : transfer.peers) {
    copies.push_back({transfer.gpu, peer});
    if (transfer.kind == TransferKind::both_ways) copies.push_back({peer, transfer.gpu});
  }
  return copies;
}

std::size_t byte_count(Bytes size) { return static_cast<std::size_t>(size.count()); }

/// A copy's buffers, and its stream with a stopwatch on the source's GPU.
struct PreparedCopy {
  const GpuRuntime& runtime;
  CopyEnds ends;
  GpuBuffer from, to;
  std::shared_ptr<std::remove_pointer_t<GpuStream>> stream;
  std::shared_ptr<std::remove_pointer_t<GpuEvent>> start, stop;

  PreparedCopy(const GpuRuntime& loaded, CopyEnds gpus, TransferKind kind, std::size_t size)
      : runtime(loaded),
        ends(gpus),
        from(runtime, ends.src, kind == TransferKind::host_to_device, size),
        to(runtime, ends.dst, kind == TransferKind::device_to_host, size) {
    from.select();
    GpuStream made = nullptr;
    runtime.check(runtime.create_stream(&made), "create a stream");
    stream.reset(made, runtime.destroy_stream);
    for (auto* owner : {&start, &stop}) {
      GpuEvent event = nullptr;
      runtime.check(runtime.create_event(&event, 0), "create an event");
      owner->reset(event, runtime.destroy_event);
    }
  }

  /// Also makes its GPU the current one.
  [[nodiscard]] GpuStream select() const {
    from.select();
    return stream.get();
  }

  void record(GpuEvent event) const {
    runtime.check(runtime.record_event(event, select()), "time the copies");
  }

  void enqueue(std::size_t size) const {
    runtime.check(ends.src == ends.dst ? runtime.queue_copy(to.data(), from.data(), size, select())
                                       : runtime.queue_peer_copy(to.data(), ends.dst, from.data(),
                                                                 ends.src, size, select()),
                  "queue a copy");
  }

  [[nodiscard]] Duration elapsed() const {
    float milliseconds = 0;
    from.select();
    runtime.check(runtime.await_event(stop.get()), "finish the copies");
    runtime.check(runtime.get_elapsed(&milliseconds, start.get(), stop.get()), "read the time");
    return 1_ms * milliseconds;
  }
};

/// Lets one GPU reach another's memory while the result lives. Null if the hardware cannot.
std::shared_ptr<const GpuRuntime> map_peer(const GpuRuntime& runtime, int gpu, int peer) {
  int capable = 0;
  runtime.check(runtime.can_access_peer(&capable, gpu, peer), "ask about peer access");
  if (capable == 0) return nullptr;
  runtime.select(gpu);
  runtime.check(runtime.enable_peer(peer), "enable peer access");
  return {&runtime, [gpu, peer](const GpuRuntime* mapper) {
            if (mapper->set_gpu(gpu) == 0) mapper->disable_peer(peer);
          }};
}

/// The copies of one transfer, with peer access mapped for their GPUs alone.
class PreparedTransfer {
 public:
  PreparedTransfer(const GpuRuntime& runtime, const Transfer& transfer) : runtime_(runtime) {
    for (const int peer : transfer.peers) {
      const bool out = mappings_.emplace_back(map_peer(runtime, transfer.gpu, peer)) != nullptr;
      const bool back = mappings_.emplace_back(map_peer(runtime, peer, transfer.gpu)) != nullptr;
      staged_ |= !out || (transfer.kind == TransferKind::both_ways && !back);
    }
    for (const CopyEnds ends : copies_of(transfer)) {
      copies_.emplace_back(runtime, ends, transfer.kind, byte_count(transfer.sizes.back()));
    }
  }

  [[nodiscard]] bool always_held() const { return holding_; }
  [[nodiscard]] bool has_peer_access() const { return !mappings_.empty() && !staged_; }

  /// Gives each source a pattern of its own, and its destination the opposite.
  void fill(std::size_t size) const {
    for (const PreparedCopy& copy : copies_) {
      std::vector<std::byte> pattern = pattern_of(copy, size);
      copy.from.write(0, pattern);
      copy.to.write(0, inverted(std::move(pattern)));
    }
  }

  /// The first copy pays for page mappings and may block the host, so it is not held.
  void warm_up(std::size_t size) { run_batch(size, 1, false); }

  [[nodiscard]] Duration run(std::size_t size, int iterations) {
    // Few enough to fit a runtime's queue; nvbandwidth holds 16.
    constexpr int batch = 32;
    Duration total;
    for (int left = iterations; left > 0; left -= batch)
      total += run_batch(size, std::min(left, batch), holding_);
    return total;
  }

  /// Where the data first went wrong, if it did.
  [[nodiscard]] std::optional<std::size_t> first_wrong_byte(std::size_t size) const {
    std::vector<std::byte> found(size);
    for (const PreparedCopy& copy : copies_) {
      copy.to.read(0, found);
      if (const auto wrong = first_difference(found, pattern_of(copy, size))) return wrong;
    }
    return std::nullopt;
  }

 private:
  /// Until the slowest stream is done. Held streams start together once all is queued, so the
  /// host's cost of issuing copies is not timed.
  Duration run_batch(std::size_t size, int iterations, bool held) {
    const PreparedCopy& first = copies_.front();
    const auto hold = std::make_shared<StreamHold>();
    if (held) {
      runtime_.check(runtime_.queue_hold(first.select(), new std::shared_ptr(hold)),
                     "hold a stream");
    }
    for (const PreparedCopy& copy : copies_) {
      if (&copy != &first)
        runtime_.check(runtime_.queue_wait(copy.select(), first.start.get(), 0), "hold a stream");
      copy.record(copy.start.get());
    }
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (const PreparedCopy& copy : copies_) copy.enqueue(size);
    }
    for (const PreparedCopy& copy : copies_) copy.record(copy.stop.get());
    hold->queued.set_value();
    Duration slowest;
    for (const PreparedCopy& copy : copies_) slowest = std::max(slowest, copy.elapsed());
    if (hold->ran_out) holding_ = false;
    return slowest;
  }

  static std::vector<std::byte> pattern_of(const PreparedCopy& copy, std::size_t size) {
    return test_pattern(size << 16 | static_cast<unsigned>(copy.ends.src << 8 | copy.ends.dst),
                        size);
  }

  const GpuRuntime& runtime_;
  std::vector<std::shared_ptr<const GpuRuntime>> mappings_;
  bool staged_ = false;
  bool holding_ = true;  ///< Until a hold runs out
  std::vector<PreparedCopy> copies_;
};

ProbeTiming time_size(PreparedTransfer& prepared, std::size_t size, const Effort& effort) {
  constexpr int trial_iterations = 3;
  prepared.warm_up(size);
  const int iterations =
      iterations_within(effort, prepared.run(size, trial_iterations) / trial_iterations);
  prepared.fill(size);
  std::vector<Duration> repeats(static_cast<std::size_t>(effort.repeats));
  for (Duration& repeat : repeats) repeat = prepared.run(size, iterations);
  return summarize_repeats(repeats, iterations);
}

LinkClass class_by_runtime(const GpuRuntime& runtime, const Transfer& transfer) {
  if (transfer.peers.empty()) return LinkClass::host;
  const auto direct = [&](int peer) { return runtime.has_direct_link(transfer.gpu, peer); };
  return std::ranges::all_of(transfer.peers, direct) ? LinkClass::direct : LinkClass::unknown;
}

void check_room(const Transfer& transfer, Bytes needed, Bytes room, const std::string& place) {
  if (needed <= room) return;
  throw InputError(fmt::format("{} needs {} on {}, which has {} free; use smaller sizes",
                               route_text(transfer), to_text(needed), place, to_text(room)));
}

void check_transfers(const GpuRuntime& runtime, const std::vector<Transfer>& transfers) {
  const auto gpu_count = std::ssize(runtime.gpus);
  constexpr int host_buffers = 3;  // the pattern, what is read back, and a pinned end
  const Bytes host_room = available_memory();
  for (const Transfer& transfer : transfers) {
    const Bytes largest = transfer.sizes.back();
    std::map<int, Bytes> needs;
    for (const CopyEnds ends : copies_of(transfer)) {
      needs[ends.src] += largest;
      if (ends.dst != ends.src) needs[ends.dst] += largest;
    }
    for (const auto& [gpu, needed] : needs) {
      if (gpu >= gpu_count) {
        throw InputError(fmt::format("{}: there is no GPU {}; the last is {}", route_text(transfer),
                                     gpu, gpu_count - 1));
      }
      std::size_t free = 0, total = 0;
      runtime.select(gpu);
      runtime.check(runtime.get_memory(&free, &total), "ask for free memory");
      check_room(transfer, needed, Bytes(static_cast<double>(free)), fmt::format("GPU {}", gpu));
    }
    check_room(transfer, host_buffers * largest, host_room, "the host");
  }
}

/// Prepares buffers, times each size and compares every byte. A failure goes in the result.
MeasuredTransfer measure_transfer(const GpuRuntime& runtime, const Transfer& transfer,
                                  const Effort& effort) {
  MeasuredTransfer measured{transfer, class_by_runtime(runtime, transfer)};
  try {
    PreparedTransfer prepared(runtime, transfer);
    measured.peer_access = prepared.has_peer_access();
    std::vector<PeerSample> samples;
    for (const Bytes size : transfer.sizes) {
      samples.push_back({size, time_size(prepared, byte_count(size), effort)});
      if (const auto wrong = prepared.first_wrong_byte(byte_count(size))) {
        measured.corrupt = true;
        measured.error = fmt::format("corrupt data at byte {} of {}", *wrong, to_text(size));
        return measured;
      }
    }
    measured.samples = samples;
    measured.verified = true;
    measured.held = prepared.always_held();
  } catch (const Unfinished& error) {
    measured.error = error.what();
  }
  return measured;
}

/// Pinned memory lands on the NUMA node of the thread that asks for it.
void move_near(const PeerDevice& gpu) {
  std::string cpus;
  std::ifstream("/sys/bus/pci/devices/" + gpu.bus_id + "/local_cpulist") >> cpus;
  if (!cpus.empty()) pin_thread(parse_index_list(cpus));
}

}  // namespace

const GpuRuntime& find_gpus(const std::string& wanted) {
  std::string reasons;
  for (const std::string_view name : {"hip", "cuda"}) {
    try {
      if (wanted == "auto" || wanted == name) return gpu_runtime(name);
    } catch (const MissingHardware& error) {
      reasons += fmt::format("\n  {}: {}", name, error.what());
    }
  }
  throw MissingHardware("no GPU to measure" + reasons);
}

void measure_transfers(const GpuRuntime& runtime, const std::vector<Transfer>& transfers,
                       const Effort& effort, const ProbeReport& report) {
  check_transfers(runtime, transfers);
  const NodeTopology node = discover_topology();
  PeerResult result{.host = host_name(),
                    .runtime = runtime.name,
                    .runtime_version = runtime.version,
                    .gpus = runtime.gpus,
                    .library = runtime.library};
  const bool watched = isatty(STDERR_FILENO) != 0;
  for (std::size_t number = 1; const Transfer& transfer : transfers) {
    if (watched) fmt::print(stderr, "transfer {} of {}\r", number++, transfers.size());
    move_near(runtime.gpus[static_cast<std::size_t>(transfer.gpu)]);
    result.transfers = {measure_transfer(runtime, transfer, effort)};
    class_transfers(result, node);
    report(result);
  }
  if (watched) fmt::print(stderr, "\x1b[K");
}

}  // namespace fabricsim
