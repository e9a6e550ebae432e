#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <map>
#include <memory>

#include <fmt/core.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/memory.hpp"
#include "hwprobe/gpu/resources.hpp"
#include "hwprobe/peer/plan.hpp"
#include "hwprobe/probe_program.hpp"
#include "hwprobe/sampling.hpp"
#include "hwprobe/topology/index_list.hpp"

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

/// A copy's buffers, and its stream with a stopwatch, on the source's GPU.
struct PreparedCopy {
  CopyEnds ends;
  GpuBuffer from, to;
  GpuHandle<hipStream_t> stream{nullptr, hipStreamDestroy};
  GpuHandle<hipEvent_t> start{nullptr, hipEventDestroy}, stop{nullptr, hipEventDestroy};

  PreparedCopy(CopyEnds gpus, TransferKind kind, std::size_t size)
      : ends(gpus),
        from(ends.src, kind == TransferKind::host_to_device, size),
        to(ends.dst, kind == TransferKind::device_to_host, size) {
    select_gpu(ends.src);
    hipStream_t made = nullptr;
    check_gpu(hipStreamCreateWithFlags(&made, hipStreamNonBlocking), "create a stream");
    stream.reset(made);
    for (auto* owner : {&start, &stop}) {
      hipEvent_t event = nullptr;
      check_gpu(hipEventCreate(&event), "create an event");
      owner->reset(event);
    }
  }

  void record(const GpuHandle<hipEvent_t>& event) const {
    select_gpu(ends.src);
    check_gpu(hipEventRecord(event.get(), stream.get()), "time the copies");
  }

  void enqueue(std::size_t size) const {
    select_gpu(ends.src);
    check_gpu(
        ends.src == ends.dst
            ? hipMemcpyAsync(to.data(), from.data(), size, hipMemcpyDefault, stream.get())
            : hipMemcpyPeerAsync(to.data(), ends.dst, from.data(), ends.src, size, stream.get()),
        "queue a copy");
  }

  [[nodiscard]] Duration elapsed() const {
    float milliseconds = 0;
    check_gpu(hipEventSynchronize(stop.get()), "finish the copies");
    check_gpu(hipEventElapsedTime(&milliseconds, start.get(), stop.get()), "read the time");
    return 1_ms * milliseconds;
  }
};

/// Lets one GPU reach another's memory while the result lives. Null if the hardware cannot.
std::shared_ptr<CopyEnds> map_peer(int gpu, int peer) {
  int capable = 0;
  check_gpu(hipDeviceCanAccessPeer(&capable, gpu, peer), "ask about peer access");
  if (capable == 0) return nullptr;
  select_gpu(gpu);
  check_gpu(hipDeviceEnablePeerAccess(peer, 0), "enable peer access");
  return {new CopyEnds{gpu, peer}, [](const CopyEnds* ends) {
            if (hipSetDevice(ends->src) == hipSuccess)
              static_cast<void>(hipDeviceDisablePeerAccess(ends->dst));
            delete ends;
          }};
}

/// The copies of one transfer, with peer access mapped for their GPUs alone.
class PreparedTransfer {
 public:
  explicit PreparedTransfer(const Transfer& transfer) {
    for (const int peer : transfer.peers) {
      const bool out = mappings_.emplace_back(map_peer(transfer.gpu, peer)) != nullptr;
      const bool back = mappings_.emplace_back(map_peer(peer, transfer.gpu)) != nullptr;
      staged_ |= !out || (transfer.kind == TransferKind::both_ways && !back);
    }
    const std::size_t largest = byte_count(transfer.sizes.back());
    for (const CopyEnds ends : copies_of(transfer))
      copies_.emplace_back(ends, transfer.kind, largest);
  }

  [[nodiscard]] bool has_peer_access() const { return !mappings_.empty() && !staged_; }

  /// Gives each source a pattern of its own, and its destination the opposite.
  void fill(std::size_t size) const {
    for (const PreparedCopy& copy : copies_) {
      std::vector<std::byte> pattern = pattern_of(copy, size);
      copy.from.write(pattern);
      copy.to.write(inverted(std::move(pattern)));
    }
  }

  /// Until the slowest stream is done. The streams are fed in turn, so that they overlap.
  [[nodiscard]] Duration run(std::size_t size, int iterations) const {
    for (const PreparedCopy& copy : copies_) copy.record(copy.start);
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (const PreparedCopy& copy : copies_) copy.enqueue(size);
    }
    for (const PreparedCopy& copy : copies_) copy.record(copy.stop);
    Duration slowest;
    for (const PreparedCopy& copy : copies_) slowest = std::max(slowest, copy.elapsed());
    return slowest;
  }

  /// Where the data first went wrong, if it did.
  [[nodiscard]] std::optional<std::size_t> first_wrong_byte(std::size_t size) const {
    std::vector<std::byte> found(size);
    for (const PreparedCopy& copy : copies_) {
      copy.to.read(found);
      if (const auto wrong = first_difference(found, pattern_of(copy, size))) return wrong;
    }
    return std::nullopt;
  }

 private:
  static std::vector<std::byte> pattern_of(const PreparedCopy& copy, std::size_t size) {
    return test_pattern(size << 16 | static_cast<unsigned>(copy.ends.src << 8 | copy.ends.dst),
                        size);
  }

  std::vector<std::shared_ptr<CopyEnds>> mappings_;
  bool staged_ = false;
  std::vector<PreparedCopy> copies_;
};

ProbeTiming time_size(const PreparedTransfer& prepared, std::size_t size, const Effort& effort) {
  // The first copy pays for page mappings; the next few size the repeats.
  constexpr int trial_iterations = 3;
  static_cast<void>(prepared.run(size, 1));
  const int iterations =
      iterations_within(effort, prepared.run(size, trial_iterations) / trial_iterations);
  prepared.fill(size);
  std::vector<Duration> repeats(static_cast<std::size_t>(effort.repeats));
  for (Duration& repeat : repeats) repeat = prepared.run(size, iterations);
  return summarize_repeats(repeats, iterations);
}

LinkClass class_by_runtime(const Transfer& transfer) {
  if (transfer.peers.empty()) return LinkClass::host;
  const auto direct = [&](int peer) { return has_direct_link(transfer.gpu, peer); };
  return std::ranges::all_of(transfer.peers, direct) ? LinkClass::direct : LinkClass::unknown;
}

void check_room(const Transfer& transfer, Bytes needed, Bytes room, const std::string& place) {
  if (needed <= room) return;
  throw InputError(fmt::format("{} needs {} on {}, which has {} free; use smaller sizes",
                               route_text(transfer), to_text(needed), place, to_text(room)));
}

/// Throws InputError if a transfer names an absent GPU or needs more memory than is free.
void check_transfers(const std::vector<Transfer>& transfers, int gpu_count) {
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
      select_gpu(gpu);
      check_gpu(hipMemGetInfo(&free, &total), "ask for free memory");
      check_room(transfer, needed, Bytes(static_cast<double>(free)), fmt::format("GPU {}", gpu));
    }
    check_room(transfer, host_buffers * largest, host_room, "the host");
  }
}

/// Prepares buffers, times each size and compares every byte. A failure goes in the result.
MeasuredTransfer measure_transfer(const Transfer& transfer, const Effort& effort) {
  MeasuredTransfer measured{transfer, class_by_runtime(transfer)};
  try {
    const PreparedTransfer prepared(transfer);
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
  } catch (const Unfinished& error) {
    measured.error = error.what();
  }
  return measured;
}

PeerDevice describe_gpu(int gpu) {
  constexpr int length = 256;
  std::array<char, length + 1> name{}, bus_id{};
  check_gpu(hipDeviceGetName(name.data(), length, gpu), "name a GPU");
  check_gpu(hipDeviceGetPCIBusId(bus_id.data(), length, gpu), "locate a GPU");
  for (char& digit : bus_id) digit = static_cast<char>(std::tolower(digit));
  return {name.data(), bus_id.data(), gpu};
}

PeerResult describe_gpus() {
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (status != hipSuccess) throw MissingHardware(hipGetErrorString(status));
  if (count == 0) throw MissingHardware("the runtime sees no device");
  PeerResult result{host_name(), gpu_runtime_name};
  check_gpu(hipRuntimeGetVersion(&result.runtime_version), "ask for the runtime's version");
  for (int gpu = 0; gpu < count; ++gpu) result.gpus.push_back(describe_gpu(gpu));
  return result;
}

/// Pinned memory lands on the NUMA node of the thread that asks for it.
void move_near(const PeerDevice& gpu) {
  std::string cpus;
  std::ifstream("/sys/bus/pci/devices/" + gpu.bus_id + "/local_cpulist") >> cpus;
  if (!cpus.empty()) pin_thread(parse_index_list(cpus));
}

std::string answer_peer_request(ChildMessage& request) {
  const auto transfers = request.take<std::vector<Transfer>>();
  const auto effort = request.take<Effort>();
  PeerResult result = describe_gpus();
  check_transfers(transfers, static_cast<int>(result.gpus.size()));
  const bool watched = isatty(STDERR_FILENO) != 0;
  for (const Transfer& transfer : transfers) {
    if (watched) {
      fmt::print(stderr, "transfer {} of {}\r", result.transfers.size() + 1, transfers.size());
    }
    move_near(result.gpus[static_cast<std::size_t>(transfer.gpu)]);
    result.transfers.push_back(measure_transfer(transfer, effort));
  }
  if (watched) fmt::print(stderr, "\x1b[K");
  return to_json_text(result);
}

}  // namespace
}  // namespace fabricsim

int main() { return fabricsim::serve_probe(fabricsim::answer_peer_request); }
