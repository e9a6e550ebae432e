#include "hwprobe/net/team.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>
#include <span>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/memory.hpp"
#include "core/names.hpp"
#include "hwprobe/net/libfabric.hpp"
#include "hwprobe/probe_process.hpp"

namespace fabricsim::netprobe {
namespace {

using namespace std::chrono_literals;
using Endpoints = std::span<const std::unique_ptr<Endpoint>>;

Duration steady_now() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return Duration(std::chrono::duration<double>(now).count());
}

void check_team_fits(const std::vector<FabricNic>& nics, const NetRequest& request,
                     const BufferLayout& layout) {
  constexpr Bytes most_buffers = 16_GiB;
  // Checking takes two more copies of a message.
  const Bytes needed(static_cast<double>(nics.size() * (layout.total() + 2 * layout.largest)));
  const Bytes allowed = std::min(most_buffers, available_memory() / 2);
  if (needed > allowed) {
    throw InputError(fmt::format("the buffers need {}, over the limit of {}; use smaller sizes",
                                 to_text(needed), to_text(allowed)));
  }
  const fi_info& info = *nics[0].info;
  if (layout.largest > info.ep_attr->max_msg_size ||
      static_cast<std::size_t>(request.window) > info.rx_attr->size) {
    throw InputError(fmt::format("{} takes messages up to {} bytes and a window up to {}",
                                 nics[0].provider, info.ep_attr->max_msg_size, info.rx_attr->size));
  }
  if (!signals_writes(nics[0]) && request.operations == std::vector{NetOperation::write}) {
    throw MissingHardware(
        fmt::format("{} cannot signal a write's arrival; use --operation send", nics[0].provider));
  }
}

bool pin_near(const FabricNic& nic) { return nic.cpu && pin_thread({*nic.cpu}); }

/// A provider can spin for ever on a lock that a dead peer held, so an orderly exit gets a limit.
void exit_soon(std::string reason) {
  std::thread([reason = std::move(reason)] {
    std::this_thread::sleep_for(3s);
    fmt::print(stderr, "error: {}\n", reason);
    std::_Exit(static_cast<int>(ExitStatus::unfinished));
  }).detach();
}

/// A thread for each endpoint. One that finishes goes on polling until all are stopped,
/// since the peer may still need its provider to answer.
class LaneThreads {
 public:
  LaneThreads(Endpoints endpoints, const std::function<void(std::size_t)>& work)
      : endpoints_(endpoints) {
    for (std::size_t lane = 0; lane < endpoints.size(); ++lane) {
      threads_.emplace_back([this, &work, lane](const std::stop_token& stop) {
        drive(
            *endpoints_[lane], [&] { work(lane); }, stop);
      });
    }
  }

  /// Until all have finished. Throws what a thread threw, or if the peer leaves or nothing moves.
  void supervise(Dialogue& dialogue) {
    std::uint64_t seen = 0;
    for (Duration last_progress = steady_now(); !finishes_within(50ms);) {
      dialogue.throw_if_peer_left();
      std::uint64_t completions = 0;
      for (const auto& endpoint : endpoints_) completions += endpoint->completions();
      if (std::exchange(seen, completions) != completions) last_progress = steady_now();
      if (steady_now() - last_progress <= dialogue.timeout()) continue;
      throw Unfinished(fmt::format(
          "no data moved for {}: the peer at {} has stalled, or a firewall blocks the provider",
          to_text(dialogue.timeout()), dialogue.socket().peer_ip()));
    }
  }

 private:
  bool finishes_within(std::chrono::milliseconds wait) {
    std::unique_lock lock(mutex_);
    const bool over =
        changed_.wait_for(lock, wait, [&] { return failure_ || finished_ == endpoints_.size(); });
    if (failure_) std::rethrow_exception(failure_);
    return over;
  }

  void drive(Endpoint& endpoint, const std::function<void()>& work, const std::stop_token& stop) {
    const auto announce = [&](const std::exception_ptr& failure) {
      const std::scoped_lock lock(mutex_);
      if (!failure) ++finished_;
      if (!failure_) failure_ = failure;
      changed_.notify_one();
    };
    try {
      pin_near(endpoint.nic());
      endpoint.memory().select();
      work();
      announce(nullptr);
      while (!stop.stop_requested()) endpoint.poll();
    } catch (...) {
      announce(std::current_exception());
    }
  }

  Endpoints endpoints_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t finished_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

/// When each lane began and ended each repeat. Lanes begin a repeat together.
class RepeatClock {
 public:
  explicit RepeatClock(const NetStep& step)
      : lanes_(step.nics), spans_(static_cast<std::size_t>(step.repeats), {1e300 * 1_s, 0_s}) {}

  void time_lane(Endpoint& endpoint, Exchange& exchange) {
    for (int repeat = 1; Span & span : spans_) {
      for (++arrived_; arrived_ < repeat * lanes_;) endpoint.poll();
      const Duration start = steady_now();
      exchange.lead();
      const Duration end = steady_now();
      const std::scoped_lock lock(mutex_);
      span = {std::min(span.start, start), std::max(span.end, end)};
      ++repeat;
    }
  }

  [[nodiscard]] std::vector<Duration> times() const {
    std::vector<Duration> times(spans_.size());
    std::ranges::transform(spans_, times.begin(), [](Span span) { return span.end - span.start; });
    return times;
  }

 private:
  struct Span {
    Duration start, end;
  };

  int lanes_;
  std::atomic<int> arrived_ = 0;
  std::mutex mutex_;
  std::vector<Span> spans_;
};

}  // namespace

std::vector<FabricNic> find_nics(const NetRequest& request, const std::string& local_ip,
                                 bool listening) {
  std::vector<FabricNic> nics = list_nics(request.provider, MemoryKind::host, local_ip);
  if (request.memory == MemoryKind::cuda || request.memory == MemoryKind::hip) {
    static_cast<void>(gpu_runtime(name_of(request.memory)));
    // GPU memory is never a reason to change the provider.
    const std::string provider = nics[0].provider;
    try {
      nics = list_nics(provider, request.memory, local_ip);
    } catch (const MissingHardware&) {
      if (!has_rdma_nic(provider)) throw;
      throw NoGpuDirect(
          provider, request.memory,
          fmt::format("{} in {} takes no GPU memory", provider, libfabric().library.path()));
    }
  }
  return choose_nics(nics, request.nics, listening);
}

NicTeam::NicTeam(const NetRequest& request, const std::string& local_ip, bool listening)
    : request_(request), layout_(request.sizes.back(), request.window), listening_(listening) {
  const std::vector<FabricNic> nics = find_nics(request, local_ip, listening);
  request_.provider = nics[0].provider;
  check_team_fits(nics, request, layout_);
  for (const FabricNic& nic : nics) {
    // Memory lands on the NUMA node of the thread that first touches it.
    const auto open = [&] {
      pinned_ &= pin_near(nic);
      return std::make_unique<Endpoint>(
          nic, NetMemory(request.memory, nic.gpu_bus_id, layout_.total()), request.window);
    };
    endpoints_.push_back(std::async(std::launch::async, open).get());
  }
}

const Endpoint& NicTeam::endpoint(int index) const {
  return *endpoints_[static_cast<std::size_t>(index)];
}

Introduction NicTeam::introduction() const {
  Introduction own{host_name(), request_, {}, pinned_, true};
  for (const auto& endpoint : endpoints_) {
    own.endpoints.push_back(endpoint->address());
    own.gpu_direct &= endpoint->gpu_direct();
  }
  return own;
}

void NicTeam::connect(const Introduction& peer, const std::string& peer_ip) {
  if (peer.request.provider != request_.provider || peer.request.memory != request_.memory ||
      peer.endpoints.size() != endpoints_.size()) {
    const auto setup = [](const NetRequest& request, std::size_t nics) {
      return fmt::format("{} on {} NIC(s) with {} memory", request.provider, nics,
                         name_of(request.memory));
    };
    throw Unfinished(fmt::format("the ends differ: {} against {}",
                                 setup(request_, endpoints_.size()),
                                 printable(setup(peer.request, peer.endpoints.size()))));
  }
  for (std::size_t lane = 0; lane < endpoints_.size(); ++lane) {
    endpoints_[lane]->connect(peer.endpoints[lane], peer_ip);
  }
}

std::vector<Duration> NicTeam::run(const NetStep& step, Dialogue& dialogue) {
  const auto lanes = static_cast<std::size_t>(step.nics);
  std::vector<Exchange> exchanges;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    exchanges.emplace_back(*endpoints_[lane], layout_, step, lane, listening_);
  }
  RepeatClock clock(step);
  run_stage("prepared", lanes, dialogue, [&](std::size_t lane) { exchanges[lane].prepare(); });
  run_stage("exchanged", lanes, dialogue, [&](std::size_t lane) {
    if (listening_) return exchanges[lane].answer();
    clock.time_lane(*endpoints_[lane], exchanges[lane]);
  });
  run_stage("verified", lanes, dialogue, [&](std::size_t lane) { exchanges[lane].verify(); });
  return clock.times();
}

void NicTeam::run_stage(const std::string& stage, std::size_t lanes, Dialogue& dialogue,
                        const std::function<void(std::size_t)>& work) {
  LaneThreads threads(Endpoints(endpoints_).first(lanes), work);
  try {
    threads.supervise(dialogue);
    dialogue.meet(stage);
  } catch (const std::exception& error) {
    dialogue.report(current_error());
    exit_soon(error.what());
    for (const auto& endpoint : endpoints_) endpoint->interrupt();
    throw;
  }
}

}  // namespace fabricsim::netprobe
